//! The disk cache of machine code. It is disposable: whatever goes wrong is a miss, and only costs time.

pub mod entry;
mod shard;

use std::fs::{DirBuilder, Metadata};
use std::io;
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};

use ferrocl_abi::settings;
use shard::Shard;

/// A digest of everything that changes the code, but for the driver's build.
pub type Key = [u8; 32];

const DEFAULT_MEBIBYTES: u64 = 512;
/// Each shard has an equal part of the bound, so that making room never reads the whole cache.
const SHARDS: u8 = 16;

/// Looks in the user's cache.
pub fn load(key: &Key) -> Option<Vec<u8>> {
    Cache::of_user()?.load(key)
}

/// Adds to the user's cache, if it can.
pub fn store(key: &Key, code: &[u8]) {
    if let Some(cache) = Cache::of_user() {
        cache.store(key, code).ok();
    }
}

/// Writes a program's text into the user's cache, if it can, and gives the file.
pub fn keep_source(text: &[u8]) -> Option<PathBuf> {
    let cache = Cache::of_user()?;
    let (shard, name) = cache.locate(blake3::hash(text).as_bytes());
    let name = &name.to_hex()[..16];
    make_folder(&cache.folder).and_then(|()| shard.write(name, text)).ok()?;
    std::path::absolute(shard.path(name)).ok()
}

#[derive(Clone, Debug)]
pub struct Cache {
    pub folder: PathBuf,
    pub max_bytes: u64,
    /// Tells this build of the driver from every other.
    pub build: &'static [u8],
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    pub entries: u64,
    pub bytes: u64,
}

impl Cache {
    /// The cache that the settings name, unless they turn it off.
    pub fn of_user() -> Option<Cache> {
        let mebibytes =
            Some(settings::CACHE_SIZE.number().unwrap_or(DEFAULT_MEBIBYTES)).filter(|&size| size > 0)?;
        Some(Cache {
            folder: settings::CACHE_DIR.path().or_else(|| Some(dirs::cache_dir()?.join("ferrocl")))?,
            max_bytes: mebibytes.saturating_mul(1 << 20),
            build: buildid::build_id()?,
        })
    }

    pub fn load(&self, key: &Key) -> Option<Vec<u8>> {
        let (shard, name) = self.locate(key);
        check_folder(&self.folder).ok()?;
        entry::open(name.as_bytes(), shard.read(&name.to_hex()).ok()?)
    }

    pub fn store(&self, key: &Key, code: &[u8]) -> io::Result<()> {
        let (shard, name) = self.locate(key);
        make_folder(&self.folder)?;
        shard.write(&name.to_hex(), &entry::seal(name.as_bytes(), code))
    }

    pub fn usage(&self) -> Usage {
        let files = self.shards().flat_map(|shard| shard.files());
        files.fold(Usage::default(), |sum, file| Usage {
            entries: sum.entries + 1,
            bytes: sum.bytes + file.bytes,
        })
    }

    /// Removes the entries of every build, and nothing else that the folder holds.
    pub fn clear(&self) -> io::Result<()> {
        self.shards().filter(|shard| shard.folder.exists()).try_for_each(|shard| {
            // Another user's links could lead to any file of this one's.
            check_folder(&self.folder)?;
            check_folder(&shard.folder)?;
            shard.shrink_to(0)
        })
    }

    fn locate(&self, key: &Key) -> (Shard, blake3::Hash) {
        let name = blake3::keyed_hash(key, self.build);
        (self.shard(name.as_bytes()[0] % SHARDS), name)
    }

    fn shard(&self, number: u8) -> Shard {
        Shard {
            folder: self.folder.join(format!("code-{number:x}")),
            max_bytes: self.max_bytes / u64::from(SHARDS),
        }
    }

    fn shards(&self) -> impl Iterator<Item = Shard> {
        (0..SHARDS).map(|number| self.shard(number))
    }
}

/// Code that another user could have written would run as this one.
fn check_private(metadata: &Metadata) -> io::Result<()> {
    if metadata.uid() == rustix::process::geteuid().as_raw() && metadata.mode() & 0o022 == 0 {
        Ok(())
    } else {
        Err(io::Error::new(io::ErrorKind::PermissionDenied, "another user can write to the cache"))
    }
}

fn check_folder(folder: &Path) -> io::Result<()> {
    check_private(&folder.metadata()?)
}

fn make_folder(folder: &Path) -> io::Result<()> {
    check_folder(folder).or_else(|_| {
        DirBuilder::new().recursive(true).mode(0o700).create(folder)?;
        check_folder(folder)
    })
}
