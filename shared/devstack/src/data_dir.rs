//! The folder that holds one stack's data.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use crate::files;

/// A data folder that this process alone uses, until it drops this or dies.
pub struct DataDir {
    path: PathBuf,
    _lock: File,
}

impl DataDir {
    /// Where the data goes unless the user names a folder.
    pub fn default_path() -> Result<PathBuf> {
        let base = dirs::data_local_dir().context("no home folder: name one with --data-dir")?;
        Ok(base.join("keepsake"))
    }

    /// Creates the folder if need be and takes it, failing if another process has it.
    pub fn open(path: &Path) -> Result<Self> {
        files::create_private_dir(path)?;
        let path = path.canonicalize()?;
        let lock = files::open_private(&path.join("lock"))?;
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

    /// Reads the secret kept under `name`, first making it if there is none.
    pub fn keep_secret(&self, name: &str, make: impl FnOnce() -> String) -> Result<String> {
        files::keep_secret(&self.path.join(name), make)
    }
}
