//! Certificates for tests of TLS.

use std::fs;

use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tonic::transport::{Certificate, ClientTlsConfig, Identity};

use crate::new_dir;

/// The files of a new authority, and of a certificate that it issued for this machine.
pub struct Pki {
    pub ca: String,
    pub certificate: String,
    pub key: String,
}

impl Pki {
    pub fn issue() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, "test authority");
        let ca = CertifiedIssuer::self_signed(params, KeyPair::generate().expect("a key"))
            .expect("an authority");
        let key = KeyPair::generate().expect("a key");
        let params = CertificateParams::new(["127.0.0.1", "localhost"].map(String::from))
            .expect("a valid name");
        let certificate = params.signed_by(&key, &ca).expect("a certificate");
        let dir = new_dir();
        let write = |name: &str, pem: String| {
            fs::write(dir.join(name), pem).expect("the folder is writable");
            dir.join(name).display().to_string()
        };
        Self {
            ca: write("ca.pem", ca.pem()),
            certificate: write("certificate.pem", certificate.pem()),
            key: write("key.pem", key.serialize_pem()),
        }
    }

    pub fn trust(&self) -> ClientTlsConfig {
        ClientTlsConfig::new().ca_certificate(Certificate::from_pem(read(&self.ca)))
    }

    pub fn identity(&self) -> Identity {
        Identity::from_pem(read(&self.certificate), read(&self.key))
    }
}

fn read(path: &str) -> Vec<u8> {
    fs::read(path).expect("the file was written")
}
