//! Finds the `keepsake dev` that this user runs, by the files in its data folder.

use std::fs::{self, File, TryLockError};
use std::io::read_to_string;
use std::net::IpAddr;
use std::path::{Path, PathBuf};

use tonic::transport::Uri;

use crate::{Error, Result};

/// Holds the key that `dev` made.
pub const KEY_FILE: &str = "api-key";
/// Holds its gRPC address, and is locked for as long as it serves.
pub const ADDRESS_FILE: &str = "address";

/// Where `dev` keeps its data, unless it is told otherwise.
pub fn default_folder() -> Result<PathBuf> {
    let base = dirs::data_local_dir();
    let homeless = || Error::Settings("there is no home folder: set KEEPSAKE_DATA_DIR".into());
    Ok(base.ok_or_else(homeless)?.join("keepsake"))
}

/// The address and key of the `dev` on `folder`. The key is for this machine only, and only while
/// `dev` runs, since afterwards any other user's program may listen on its port.
pub(crate) fn find(folder: &Path, addr: Option<String>) -> Result<(String, String)> {
    if let Some(addr) = addr.as_deref().filter(|addr| !is_local(addr)) {
        return Err(Error::Settings(format!(
            "set KEEPSAKE_API_KEY to a key of the server at {addr}"
        )));
    }
    let own_addr = address(folder).ok_or_else(|| Error::Unreachable {
        addr: "`keepsake dev`".into(),
        cause: format!("none is serving the data folder {}", folder.display()),
    })?;
    let key = fs::read_to_string(folder.join(KEY_FILE)).map_err(|_| {
        Error::Settings("set KEEPSAKE_API_KEY to the key that `keepsake dev` was given".into())
    })?;
    Ok((addr.unwrap_or(own_addr), key))
}

fn address(folder: &Path) -> Option<String> {
    let file = File::open(folder.join(ADDRESS_FILE)).ok()?;
    let is_serving = matches!(file.try_lock_shared(), Err(TryLockError::WouldBlock));
    read_to_string(file).ok().filter(|_| is_serving)
}

fn is_local(addr: &str) -> bool {
    let uri: Uri = addr.parse().unwrap_or_default();
    let host = uri.host().unwrap_or_default();
    let ip = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || ip.is_ok_and(|ip| ip.is_loopback() || ip.is_unspecified())
}

#[cfg(test)]
mod tests {
    use super::is_local;

    #[test]
    fn only_this_machine_is_local() {
        assert!(
            ["localhost:1", "https://127.0.0.1:1", "[::1]:1", "0.0.0.0:1"]
                .into_iter()
                .all(is_local)
        );
        assert!(!["localhost.example:1", "192.0.2.1:1", "a b", ""].into_iter().any(is_local));
    }
}
