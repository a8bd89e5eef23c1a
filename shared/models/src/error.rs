//! What can go wrong with a model, and what the caller should do about it.

use std::time::Duration;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failed call or a bad setting. Its message holds neither a user's text nor a key.
#[derive(Debug, Clone, PartialEq, thiserror::Error)]
#[error("{message}")]
pub struct Error {
    pub(crate) kind: Kind,
    message: String,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub(crate) enum Kind {
    /// May pass in a moment, so the client tries again by itself.
    Transient(Option<Duration>),
    /// Lasts until the provider recovers or the operator steps in.
    Unavailable(Option<Duration>),
    /// The provider does not accept this request option.
    BadOption(&'static str),
    Refused,
    TooLong,
}

/// Whether the same call is worth making again.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Retry {
    /// The input is not at fault. Holds the wait that the provider asked for, if any.
    Later(Option<Duration>),
    /// The provider refused this input.
    Never,
}

impl Error {
    pub fn retry(&self) -> Retry {
        match self.kind {
            Kind::Transient(wait) | Kind::Unavailable(wait) => Retry::Later(wait),
            Kind::BadOption(_) => Retry::Later(None),
            Kind::Refused | Kind::TooLong => Retry::Never,
        }
    }

    /// Whether the input did not fit the model, so that a shorter one may succeed.
    pub fn is_too_long(&self) -> bool {
        self.kind == Kind::TooLong
    }

    pub(crate) fn new(kind: Kind, message: impl Into<String>) -> Self {
        Self { kind, message: message.into() }
    }

    pub(crate) fn transient(message: impl Into<String>) -> Self {
        Self::new(Kind::Transient(None), message)
    }

    pub(crate) fn unavailable(message: impl Into<String>) -> Self {
        Self::new(Kind::Unavailable(None), message)
    }

    /// Prefixes the message with what it is about.
    pub(crate) fn about(self, subject: &str) -> Self {
        Self::new(self.kind, format!("{subject}: {}", self.message))
    }
}
