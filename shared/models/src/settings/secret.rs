//! An API key that cannot be printed by accident.

use std::fmt;

use reqwest::header::HeaderValue;

use crate::{Error, Result};

#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// Refuses a key that no HTTP header can carry, without quoting it as clap would.
    pub(super) fn checked<'a>(key: &'a Option<Self>, setting: &str) -> Result<Option<&'a Self>> {
        match key {
            Some(Self(key)) if key.is_empty() || !key.bytes().all(|it| it.is_ascii_graphic()) => {
                Err(Error::unavailable(format!("{setting} must be printable ASCII without spaces")))
            }
            _ => Ok(key.as_ref()),
        }
    }

    pub(super) fn starts_with(&self, prefix: &str) -> bool {
        self.0.starts_with(prefix)
    }

    pub(crate) fn bearer(&self) -> HeaderValue {
        let mut value = HeaderValue::try_from(format!("Bearer {}", self.0))
            .expect("the key was checked when the provider was built");
        value.set_sensitive(true);
        value
    }
}

/// Trims the newline that a key read from a file ends in.
impl From<String> for Secret {
    fn from(key: String) -> Self {
        Self(key.trim().to_owned())
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[hidden]")
    }
}
