//! The disk cache: one file for each entry, named `VERSION-KEY.rdna`.
//!
//! A file is a payload, a 128-bit hash of the file's name and that payload, and the second of its last use. It is written
//! under another name and renamed, so nobody takes a lock. Nothing is synced: whatever a crash leaves behind fails its
//! hash. Any failure is a miss.

use std::fs::{self, File};
use std::io::{self, Read as _, Seek as _, SeekFrom, Write as _};
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::time::UNIX_EPOCH;

use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::key::Digest;
use super::settings::DiskSettings;

/// A hash of the recompiler's sources and its compiler.
const VERSION: &str = include_str!(concat!(env!("OUT_DIR"), "/version.txt"));
const EXTENSION: &str = ".rdna";
/// All writers append to this file a byte for each block that they add, until one of them makes room again.
const TALLY: &str = "rdna-tally";
const BLOCK_BYTES: u64 = 4096;
/// Most entries come whole with a first read of this size.
const FIRST_READ_BYTES: usize = 16 << 10;
/// Eviction goes by when a file was last written, which a hit refreshes only this often. The file says when that was,
/// since asking the system would take a seventh of a small hit's time.
const REFRESH_AFTER_S: u64 = 3600;

pub struct Disk {
    folder: PathBuf,
    max_bytes: u64,
    /// Until this cache has made room once, the folder may have been filled under a higher cap.
    has_made_room: AtomicBool,
}

impl Disk {
    pub fn new(settings: DiskSettings) -> Self {
        // The program may change its directory later.
        let folder = std::path::absolute(&settings.folder).unwrap_or(settings.folder);
        Self { folder, max_bytes: settings.max_bytes, has_made_room: AtomicBool::new(false) }
    }

    pub fn read(&self, key: Digest) -> Option<Vec<u8>> {
        let _span = tracing::info_span!("read cache entry").entered();
        let name = name(key);
        let path = self.folder.join(&name);
        let mut bytes = self.read_whole(&path)?;
        let (rest, &used_s) = bytes.split_last_chunk()?;
        let length = rest.split_last_chunk().filter(|(payload, stored)| **stored == checksum(&name, payload))?.0.len();
        if now_s().abs_diff(u64::from_le_bytes(used_s)) > REFRESH_AFTER_S {
            _ = mark_used(&path, rest.len() as u64);
        }
        bytes.truncate(length);
        Some(bytes)
    }

    /// A short read is taken for the file's end. If it was not, the hash fails.
    fn read_whole(&self, path: &Path) -> Option<Vec<u8>> {
        let mut file = File::open(path).ok()?;
        let mut first = [0; FIRST_READ_BYTES];
        let length = file.read(&mut first).ok()?;
        let mut bytes = first[..length].to_vec();
        if length == FIRST_READ_BYTES {
            file.metadata().ok().filter(|metadata| metadata.len() <= self.max_bytes)?;
            file.read_to_end(&mut bytes).ok()?;
        }
        Some(bytes)
    }

    pub fn write(&self, key: Digest, payload: &[u8]) {
        let _span = tracing::info_span!("write cache entry").entered();
        if let Err(error) = self.try_write(&name(key), payload) {
            tracing::warn!(%error, "the shader cache cannot be written");
        }
    }

    fn try_write(&self, name: &str, payload: &[u8]) -> io::Result<()> {
        static SERIAL: AtomicU64 = AtomicU64::new(0);
        let bytes = [payload, &checksum(name, payload), &now_s().to_le_bytes()].concat();
        let size = (bytes.len() as u64).next_multiple_of(BLOCK_BYTES);
        if size > self.max_bytes / 4 {
            return Ok(());
        }
        fs::create_dir_all(&self.folder)?;
        let partial = self.folder.join(format!("{name}.{}-{}", std::process::id(), SERIAL.fetch_add(1, Relaxed)));
        let written = fs::write(&partial, bytes).and_then(|()| fs::rename(&partial, self.folder.join(name)));
        written.inspect_err(|_| _ = fs::remove_file(&partial))?;
        self.keep_to_cap(size)
    }

    /// Makes room for an eighth of the cap at a time, so that listing the folder is rare.
    fn keep_to_cap(&self, added_bytes: u64) -> io::Result<()> {
        let (path, room) = (self.folder.join(TALLY), self.max_bytes / 8);
        let mut tally = File::options().append(true).create(true).open(&path)?;
        tally.write_all(&vec![0; (added_bytes / BLOCK_BYTES) as usize])?;
        if self.has_made_room.swap(true, Relaxed) && tally.metadata()?.len().saturating_mul(BLOCK_BYTES) <= room {
            return Ok(());
        }
        // Emptied first, so that each entry is either in the listing or in the new tally.
        File::create(path)?;
        self.evict_down_to(self.max_bytes - room)
    }

    /// Removes the entries that were used longest ago: of any version, and those that a kill left unfinished.
    fn evict_down_to(&self, limit: u64) -> io::Result<()> {
        let describe = |entry: fs::DirEntry| {
            let metadata = entry.metadata().ok().filter(|_| entry.file_name().to_str().is_some_and(is_entry))?;
            Some((metadata.modified().ok()?, metadata.len().max(1).next_multiple_of(BLOCK_BYTES), entry.path()))
        };
        let mut entries: Vec<_> = fs::read_dir(&self.folder)?.flatten().filter_map(describe).collect();
        entries.sort_unstable();
        let mut total: u64 = entries.iter().map(|entry| entry.1).sum();
        for (_, size, path) in entries {
            if total <= limit {
                break;
            }
            // Another process may have been first.
            _ = fs::remove_file(path);
            total -= size;
        }
        Ok(())
    }
}

fn now_s() -> u64 {
    UNIX_EPOCH.elapsed().unwrap_or_default().as_secs()
}

fn mark_used(path: &Path, offset: u64) -> io::Result<()> {
    let mut file = File::options().write(true).open(path)?;
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(&now_s().to_le_bytes())
}

fn name(key: Digest) -> String {
    format!("{VERSION}-{key}{EXTENSION}")
}

fn is_entry(name: &str) -> bool {
    let is_hex = |text: &str, length| text.len() == length && text.bytes().all(|byte| byte.is_ascii_hexdigit());
    let parts = name.split_once(EXTENSION).and_then(|(stem, _)| stem.split_once('-'));
    parts.is_some_and(|(version, key)| is_hex(version, VERSION.len()) && is_hex(key, 32))
}

fn checksum(name: &str, payload: &[u8]) -> [u8; 16] {
    xxh3_128_with_seed(payload, xxh3_64(name.as_bytes())).to_le_bytes()
}
