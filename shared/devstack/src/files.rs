//! Private files, locks and walks.

use std::fs::{self, DirBuilder, File, Metadata, TryLockError};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::Path;
use std::time::Duration;

use anyhow::{Context, Result};

/// Creates a folder that only its owner can enter. One that exists is left as it is.
pub fn create_private_dir(path: &Path) -> Result<()> {
    let created = DirBuilder::new().recursive(true).mode(0o700).create(path);
    created.with_context(|| format!("cannot create the folder {}", path.display()))
}

/// Opens for appending a file that only its owner can read, creating it if need be.
pub fn open_private(path: &Path) -> Result<File> {
    let opened = File::options().create(true).append(true).mode(0o600).open(path);
    opened.with_context(|| format!("cannot write {}", path.display()))
}

/// Replaces a private file, whole or not at all.
fn write_private(path: &Path, text: &str) -> Result<()> {
    let draft = path.with_extension("new");
    let mut file = open_private(&draft)?;
    file.set_len(0)?;
    file.write_all(text.as_bytes())?;
    file.sync_all()?;
    Ok(fs::rename(draft, path)?)
}

/// Reads the secret in a file, first making it if there is none.
pub fn keep_secret(path: &Path, make: impl FnOnce() -> String) -> Result<String> {
    if !path.exists() {
        write_private(path, &make())?;
    }
    let text = fs::read_to_string(path);
    Ok(text.with_context(|| format!("cannot read {}", path.display()))?.trim().to_owned())
}

/// Locks a file unless another holds it. The lock ends when the last handle on `file` closes.
pub fn try_lock(file: &File) -> Result<bool> {
    match file.try_lock() {
        Ok(()) => Ok(true),
        Err(TryLockError::WouldBlock) => Ok(false),
        Err(TryLockError::Error(error)) => Err(error).context("cannot lock a file"),
    }
}

/// Waits for a file's lock. It polls, so that the wait can be cancelled.
pub async fn lock(file: &File) -> Result<()> {
    while !try_lock(file)? {
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
    Ok(())
}

/// Removes a folder with all in it, if it exists.
pub fn remove_dir(path: &Path) -> Result<()> {
    if path.exists() {
        fs::remove_dir_all(path).with_context(|| format!("cannot remove {}", path.display()))?;
    }
    Ok(())
}

/// Visits everything in a folder and then the folder itself, passing over symbolic links.
pub fn walk(path: &Path, visit: &impl Fn(&Path, &Metadata) -> io::Result<()>) -> io::Result<()> {
    let metadata = path.symlink_metadata()?;
    if metadata.is_dir() {
        fs::read_dir(path)?.try_for_each(|entry| walk(&entry?.path(), visit))?;
    }
    if metadata.is_symlink() { Ok(()) } else { visit(path, &metadata) }
}
