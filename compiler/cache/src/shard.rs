//! One folder of entries, kept within its bound. Processes share it without locks.

use std::fs::{self, File};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use rustix::fs::{Mode, OFlags};
use rustix::process::{Resource, getrlimit};

use crate::{check_folder, check_private, make_folder};

/// What files take on disk is counted in these.
const BLOCK: u64 = 4096;
/// A file with one byte for each block in use. Appending is atomic, so racing writers all count.
const LEDGER: &str = "ledger";
const EXTENSION: &str = "entry";
/// A hit renews an entry that is older than this, which spares most hits a write.
const RENEWAL_AGE: Duration = Duration::from_secs(3600);

pub struct Shard {
    pub folder: PathBuf,
    pub max_bytes: u64,
}

/// An entry, or what a killed writer left of one.
pub struct StoredFile {
    path: PathBuf,
    pub bytes: u64,
    used: SystemTime,
}

impl Shard {
    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.join(name).with_extension(EXTENSION)
    }

    pub fn read(&self, name: &str) -> io::Result<Vec<u8>> {
        check_folder(&self.folder)?;
        let flags = OFlags::RDONLY | OFlags::CLOEXEC | OFlags::NOFOLLOW | OFlags::NONBLOCK;
        let mut file = File::from(rustix::fs::open(self.path(name), flags, Mode::empty())?);
        // The open file is checked too, since a folder higher up may have been swapped meanwhile.
        let metadata = file.metadata()?;
        check_private(&metadata)?;
        if !metadata.is_file() || metadata.len() > self.max_bytes {
            return Err(io::ErrorKind::InvalidData.into());
        }
        if metadata.modified()?.elapsed().is_ok_and(|age| age > RENEWAL_AGE) {
            file.set_modified(SystemTime::now()).ok();
        }
        let mut contents = Vec::new();
        file.read_to_end(&mut contents)?;
        Ok(contents)
    }

    /// Nothing is synced: an entry that a power cut tears fails its checksum.
    pub fn write(&self, name: &str, contents: &[u8]) -> io::Result<()> {
        let bytes = (contents.len() as u64).next_multiple_of(BLOCK);
        // Writing past the process's limit on file size would raise a signal that ends it.
        let file_limit = getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX);
        if bytes > self.max_bytes || bytes + self.max_bytes / BLOCK > file_limit {
            return Err(io::ErrorKind::FileTooLarge.into());
        }
        make_folder(&self.folder)?;
        self.reserve(bytes)?;
        let suffix = format!(".{EXTENSION}");
        let mut file = tempfile::Builder::new().suffix(&suffix).tempfile_in(&self.folder)?;
        file.write_all(contents)?;
        file.persist(self.path(name))?;
        Ok(())
    }

    fn ledger(&self) -> io::Result<File> {
        File::options().append(true).create(true).mode(0o600).open(self.folder.join(LEDGER))
    }

    fn reserve(&self, bytes: u64) -> io::Result<()> {
        let mut ledger = self.ledger()?;
        let used = ledger.metadata()?.len().saturating_mul(BLOCK);
        // An empty ledger may have been deleted, so the files are counted again.
        if used == 0 || used > self.max_bytes - bytes {
            self.shrink_to((self.max_bytes / 4 * 3).min(self.max_bytes - bytes))?;
        }
        ledger.write_all(&vec![0; (bytes / BLOCK) as usize])
    }

    pub fn files(&self) -> Vec<StoredFile> {
        let describe = |item: fs::DirEntry| {
            let path = Some(item.path()).filter(|path| path.extension() == Some(EXTENSION.as_ref()))?;
            let metadata = item.metadata().ok().filter(|metadata| !metadata.is_dir())?;
            Some(StoredFile {
                path,
                bytes: metadata.len().next_multiple_of(BLOCK),
                used: metadata.modified().ok()?,
            })
        };
        fs::read_dir(&self.folder).into_iter().flatten().flatten().filter_map(describe).collect()
    }

    /// Removes the entries that were used longest ago.
    pub fn shrink_to(&self, bytes: u64) -> io::Result<()> {
        let mut files = self.files();
        files.sort_unstable_by_key(|file| file.used);
        let mut used: u64 = files.iter().map(|file| file.bytes).sum();
        for file in &files {
            if used <= bytes && bytes > 0 {
                break;
            }
            match fs::remove_file(&file.path) {
                Err(error) if error.kind() != io::ErrorKind::NotFound => return Err(error),
                _ => used -= file.bytes,
            }
        }
        self.ledger()?.set_len(used / BLOCK)
    }
}
