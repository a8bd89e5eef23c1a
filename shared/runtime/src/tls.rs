//! Certificates and keys from PEM files.

use std::path::Path;

use anyhow::{Context, Result};
use tonic::transport::{Certificate, Identity};

pub fn identity(certificate: &Path, key: &Path) -> Result<Identity> {
    Ok(Identity::from_pem(read(certificate)?, read(key)?))
}

pub fn authority(certificate: &Path) -> Result<Certificate> {
    Ok(Certificate::from_pem(read(certificate)?))
}

fn read(path: &Path) -> Result<Vec<u8>> {
    std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))
}
