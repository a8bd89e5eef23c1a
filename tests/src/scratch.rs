//! Folders that are removed when the test process ends, however it ends.

use std::fs::Permissions;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::LazyLock;

/// Waits for its input to close and for PostgreSQL to shut down, then removes the folder.
const JANITOR: &str = r#"
    read -r _
    for _ in 1 2 3 4 5 6 7 8 9 10; do
        sleep 1
        [ -n "$(find "$1" -maxdepth 5 -name postmaster.pid)" ] || break
    done
    rm -rf "$1""#;

static ROOT: LazyLock<(PathBuf, Child)> = LazyLock::new(|| {
    let root = private_dir_in(&std::env::temp_dir());
    let mut janitor = Command::new("/bin/sh");
    janitor.args(["-c", JANITOR, "janitor"]).arg(&root).process_group(0);
    janitor.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    (root, janitor.spawn().expect("sh runs"))
});

/// A new folder that only this user can enter, with a space in its path.
pub fn new_dir() -> PathBuf {
    private_dir_in(&ROOT.0)
}

fn private_dir_in(parent: &Path) -> PathBuf {
    let mut builder = tempfile::Builder::new();
    builder.prefix("keepsake test ").permissions(Permissions::from_mode(0o700));
    builder.tempdir_in(parent).expect("the temporary folder is writable").keep()
}
