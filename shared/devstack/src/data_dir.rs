//! The folder that holds one stack's data.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::files;

/// PostgreSQL has room for paths of 1,024 bytes, its own names included, and crashes beyond.
const LONGEST_PATH: usize = 800;

/// A data folder that this process alone uses, until it drops this or dies.
pub struct DataDir {
    path: PathBuf,
    _lock: File,
}

impl DataDir {
    /// Creates the folder if need be and takes it, failing if another process has it.
    pub fn open(path: &Path) -> Result<Self> {
        let lock = files::create_private_dir(path)
            .and_then(|()| files::open_private(&path.join("lock")))
            .context("name a data folder that you can write to with --data-dir")?;
        let path = path.canonicalize()?;
        ensure!(
            path.as_os_str().len() <= LONGEST_PATH,
            "the data folder's path is too long for PostgreSQL: name one of at most \
             {LONGEST_PATH} bytes with --data-dir"
        );
        ensure!(
            files::try_lock(&lock)?,
            "the data folder {} is in use by another `keepsake dev`: stop that one, or name \
             another folder with --data-dir",
            path.display()
        );
        Ok(Self { path, _lock: lock })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes a file that stays locked until the handle closes, however this process ends. So a
    /// reader can tell whether it is still true.
    pub fn announce(&self, name: &str, text: &str) -> Result<File> {
        let mut file = files::open_private(&self.path.join(name))?;
        file.set_len(0)?;
        file.write_all(text.as_bytes())?;
        file.lock()?;
        Ok(file)
    }

    /// Reads the secret kept under `name`, first making it if there is none.
    pub fn keep_secret(&self, name: &str, make: impl FnOnce() -> String) -> Result<String> {
        files::keep_secret(&self.path.join(name), make)
    }
}
