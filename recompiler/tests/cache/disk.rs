//! The disk cache.

#[path = "../../build/version.rs"]
mod version;

use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::thread;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rdna_recompiler::cache::{Cache, DiskSettings};
use tempfile::tempdir;

use crate::lookups::{Lookup, counts, store};

const BLOCK: u64 = 4096;
/// An entry ends with the time of its last use, which its hash leaves out.
const USED_BYTES: usize = 8;

fn open(folder: &Path, blocks: u64) -> Cache {
    Cache::with_disk(DiskSettings { folder: folder.to_owned(), max_bytes: blocks * BLOCK })
}

fn files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.filter(|path| !path.ends_with("rdna-tally")).collect()
}

fn age(path: &Path, days: u32) {
    let time = SystemTime::now() - Duration::from_secs(86_400) * days;
    let mut bytes = fs::read(path).unwrap();
    if let Some(used_s) = bytes.last_chunk_mut::<USED_BYTES>() {
        *used_s = time.duration_since(UNIX_EPOCH).unwrap().as_secs().to_le_bytes();
    }
    fs::write(path, bytes).unwrap();
    File::options().write(true).open(path).unwrap().set_modified(time).unwrap();
}

#[test]
fn a_later_run_reads_what_an_earlier_one_compiled() {
    let parent = tempdir().unwrap();
    let [earlier, later] = [(); 2].map(|()| open(&parent.path().join("new/folder"), 100));
    let ids = [&earlier, &later].map(|cache| Lookup::storing(1).checked(cache).id());
    assert_eq!((ids[0], counts(&earlier), counts(&later)), (ids[1], [0, 0, 1], [0, 1, 0]));
}

#[test]
fn a_long_entry_is_read_whole() {
    let folder = tempdir().unwrap();
    let lookup = Lookup::of(&("v_mul_lo_u32 v0, v0, v0\n".repeat(2000) + &store(1)));
    let [earlier, later] = [(); 2].map(|()| open(folder.path(), 100));
    assert!(size_of_val(lookup.checked(&earlier).words()) > 32 << 10);
    lookup.checked(&later);
    assert_eq!(counts(&later), [0, 1, 0]);
}

#[test]
fn a_plan_from_disk_is_decoded_once_while_in_use() {
    let folder = tempdir().unwrap();
    let plans = |cache: &Cache| [1, 1, 2].map(|value| cache.plan(&Lookup::storing(value).shader).unwrap());
    let made = plans(&open(folder.path(), 100));
    let cache = open(folder.path(), 100);
    let loaded = plans(&cache);
    assert!(*loaded[0] == *made[0] && loaded.iter().all(|plan| std::ptr::eq(&**plan, &*loaded[0])));
    assert_eq!((cache.statistics().plans_made, cache.statistics().plans_decoded), (0, 1));
    drop(loaded);
    plans(&cache);
    assert_eq!(cache.statistics().plans_decoded, 2);
}

#[test]
fn a_damaged_entry_costs_one_recompile() {
    let (folder, other) = (tempdir().unwrap(), tempdir().unwrap());
    let lookup = Lookup::storing(1);
    lookup.checked(&open(folder.path(), 100));
    Lookup::storing(2).checked(&open(other.path(), 100));
    let path = &files(folder.path())[0];
    let whole = fs::read(path).unwrap();

    let hashed = whole.len() - USED_BYTES;
    let flipped = (0..hashed).step_by(29).map(|at| [&whole[..at], &[whole[at] ^ 4], &whole[at + 1..]].concat());
    let cut = [0, 15, 16, whole.len() / 2, whole.len() - 1].map(|length| whole[..length].to_vec());
    let replaced = [vec![0; whole.len()], whole.repeat(2), fs::read(&files(other.path())[0]).unwrap()];
    for damaged in flipped.chain(cut).chain(replaced) {
        fs::write(path, damaged).unwrap();
        let cache = open(folder.path(), 100);
        lookup.checked(&cache);
        assert_eq!((counts(&cache), &fs::read(path).unwrap()[..hashed]), ([0, 0, 1], &whole[..hashed]));
    }
}

#[test]
fn concurrent_writers_leave_whole_entries() {
    let folder = tempdir().unwrap();
    let run = || {
        let cache = open(folder.path(), 1000);
        (0..40).for_each(|value| _ = Lookup::storing(value).checked(&cache));
        counts(&cache)
    };
    thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(run)));
    assert_eq!((run(), files(folder.path()).len()), ([0, 40, 0], 40));
}

#[test]
fn a_folder_that_cannot_be_written_costs_only_recompiles() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let cache = open(&file.path().join("below a file"), 100);
    (0..2).for_each(|_| _ = Lookup::storing(1).checked(&cache));
    assert_eq!(counts(&cache), [0, 0, 2]);
}

#[test]
fn the_cap_holds_and_only_old_entries_go() {
    let folder = tempdir().unwrap();
    let favorite = Lookup::storing(1000);
    favorite.checked(&open(folder.path(), 16));
    age(&files(folder.path())[0], 9);
    let stale = format!("{:016x}-{:032x}.rdna", 1, 2);
    let [other_version, left_by_a_kill, foreign] = [&stale, &format!("{stale}.77-0"), "notes.rdna"].map(|name| {
        let path = folder.path().join(name);
        fs::write(&path, "content").unwrap();
        age(&path, 5);
        path
    });

    let cache = open(folder.path(), 16);
    favorite.checked(&cache);
    for value in 0..60 {
        Lookup::storing(value).checked(&cache);
        assert!(files(folder.path()).len() <= 16 + 1);
        if value == 13 {
            assert!(!other_version.exists() || !left_by_a_kill.exists());
            favorite.checked(&cache);
            assert_eq!(counts(&cache), [0, 2, 14], "a hit makes an entry new again");
        }
    }
    assert!(!other_version.exists() && !left_by_a_kill.exists());
    assert!(foreign.exists() && files(folder.path()).len() > 12);
}

#[test]
fn writers_share_one_cap() {
    let folder = tempdir().unwrap();
    let caches = [(); 5].map(|()| open(folder.path(), 32));
    for (value, cache) in (0..80).zip(caches.iter().cycle()) {
        Lookup::storing(value).module(cache).unwrap();
        assert!(files(folder.path()).len() <= 32);
    }
    Lookup::storing(80).module(&open(folder.path(), 8)).unwrap();
    assert_eq!(files(folder.path()).len(), 7, "a lower cap holds from its first write");
}

#[test]
fn another_versions_entry_is_not_read() {
    let folder = tempdir().unwrap();
    Lookup::storing(1).checked(&open(folder.path(), 100));
    let path = &files(folder.path())[0];
    let name = path.file_name().unwrap().to_str().unwrap();
    let key = name.strip_prefix(include_str!(concat!(env!("OUT_DIR"), "/version.txt"))).unwrap();
    fs::rename(path, folder.path().join(format!("{:016x}{key}", 1))).unwrap();
    let cache = open(folder.path(), 100);
    Lookup::storing(1).checked(&cache);
    assert_eq!(counts(&cache), [0, 0, 1]);
}

#[test]
fn the_version_follows_the_sources_and_not_their_place() {
    let version = |deep_source: &str, toolchain: &str| {
        let package = tempdir().unwrap();
        fs::create_dir_all(package.path().join("src/passes")).unwrap();
        fs::write(package.path().join("src/passes/fold.rs"), deep_source).unwrap();
        version::SOURCES[1..].iter().for_each(|name| fs::write(package.path().join(name), "").unwrap());
        version::of(package.path(), &toolchain).unwrap()
    };
    assert_eq!(version("a", "1.95"), version("a", "1.95"));
    assert_ne!(version("a", "1.95"), version("b", "1.95"));
    assert_ne!(version("a", "1.95"), version("a", "1.96"));
}

#[test]
fn variables_move_the_cache_or_turn_it_off() {
    let home = std::env::temp_dir();
    let with = |name: &str, value: &str| {
        let variable = |asked: &str| {
            if asked == "HOME" { Some(home.clone().into()) } else { (asked == name).then(|| value.into()) }
        };
        DiskSettings::from_variables(variable)
            .map(|settings| settings.map(|s| (s.folder, s.max_bytes)))
            .map_err(|error| error.to_string())
    };
    let usual = home.join(".cache/rdna-recompiler");
    assert_eq!(with("RDNA_RECOMPILER_CACHE_DIR", ""), Ok(Some((usual.clone(), 1_000_000_000))));
    assert_eq!(with("RDNA_RECOMPILER_CACHE_DIR", "elsewhere"), Ok(Some(("elsewhere".into(), 1_000_000_000))));
    assert_eq!(with("RDNA_RECOMPILER_CACHE_MB", "5"), Ok(Some((usual, 5_000_000))));
    assert_eq!(with("RDNA_RECOMPILER_CACHE", "0"), Ok(None));
    assert_eq!(with("RDNA_RECOMPILER_CACHE", "no").unwrap_err(), "RDNA_RECOMPILER_CACHE=\"no\": expected 0 or 1");
    assert!(with("RDNA_RECOMPILER_CACHE_MB", "1G").unwrap_err().contains("a whole number of megabytes"));
}
