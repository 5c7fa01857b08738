//! The disk cache: one file for each entry, named `VERSION-KEY.rdna`.
//!
//! A file is a payload and then a 128-bit hash of the file's name and that payload. It is written under another name
//! and renamed, so nobody takes a lock. Nothing is synced: whatever a crash leaves behind fails its hash. Any failure is a miss.

use std::fs::{self, File};
use std::io::{self, Read as _};
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::{Duration, SystemTime};

use xxhash_rust::xxh3::{xxh3_64, xxh3_128_with_seed};

use super::key::Digest;
use super::settings::DiskSettings;
use super::sharing::lock;

/// A hash of the recompiler's sources and its compiler.
const VERSION: &str = include_str!(concat!(env!("OUT_DIR"), "/version.txt"));
const EXTENSION: &str = ".rdna";
const BLOCK_BYTES: u64 = 4096;
/// Eviction goes by the time of last use, which a hit refreshes only this often.
const REFRESH_AFTER: Duration = Duration::from_secs(3600);

pub struct Disk {
    folder: PathBuf,
    max_bytes: u64,
    /// What this cache may still write before it looks at the folder's size again.
    allowance: Mutex<u64>,
}

impl Disk {
    pub fn new(settings: DiskSettings) -> Self {
        // The program may change its directory later.
        let folder = std::path::absolute(&settings.folder).unwrap_or(settings.folder);
        Self { folder, max_bytes: settings.max_bytes, allowance: Mutex::new(0) }
    }

    pub fn read(&self, key: Digest) -> Option<Vec<u8>> {
        let _span = tracing::info_span!("read cache entry").entered();
        let name = name(key);
        let path = self.folder.join(&name);
        let mut file = File::open(&path).ok()?;
        let metadata = file.metadata().ok().filter(|metadata| metadata.len() <= self.max_bytes)?;
        let mut bytes = vec![0; usize::try_from(metadata.len()).ok()?];
        file.read_exact(&mut bytes).ok()?;
        let length = bytes.split_last_chunk().filter(|(payload, stored)| **stored == checksum(&name, payload))?.0.len();
        bytes.truncate(length);
        if metadata.modified().is_ok_and(|used| used.elapsed().is_ok_and(|age| age > REFRESH_AFTER)) {
            _ = File::options().write(true).open(&path).and_then(|file| file.set_modified(SystemTime::now()));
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
        let bytes = [payload, &checksum(name, payload)].concat();
        let size = (bytes.len() as u64).next_multiple_of(BLOCK_BYTES);
        if size > self.max_bytes / 4 {
            return Ok(());
        }
        fs::create_dir_all(&self.folder)?;
        self.reserve(size)?;
        let partial = self.folder.join(format!("{name}.{}-{}", std::process::id(), SERIAL.fetch_add(1, Relaxed)));
        let written = fs::write(&partial, bytes).and_then(|()| fs::rename(&partial, self.folder.join(name)));
        written.inspect_err(|_| _ = fs::remove_file(&partial))
    }

    /// Makes room for an eighth of the cap at a time, so that listing the folder is rare.
    fn reserve(&self, size: u64) -> io::Result<()> {
        let mut allowance = lock(&self.allowance);
        if *allowance < size {
            let wanted = size.max(self.max_bytes / 8);
            self.evict_down_to(self.max_bytes - wanted)?;
            *allowance = wanted;
        }
        *allowance -= size;
        Ok(())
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
