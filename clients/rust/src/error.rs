//! Errors that a program can tell apart without reading their messages.

use std::error::Error as _;
use std::time::Duration;

use keepsake_contract::Reason;
use strum::IntoEnumIterator;
use tonic::{Code, Status};
use tonic_types::StatusExt;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The address, the key or the certificate cannot be used.
    #[error("{0}")]
    Settings(String),
    #[error("cannot reach {addr}: {cause}")]
    Unreachable { addr: String, cause: String },
    #[error(transparent)]
    Call(#[from] Failure),
}

impl Error {
    /// The stable cause, if the gateway answered.
    pub fn reason(&self) -> Option<Reason> {
        match self {
            Self::Call(failure) => failure.reason,
            _ => None,
        }
    }
}

/// A call that failed.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{message} ({code:?})")]
#[non_exhaustive]
pub struct Failure {
    /// `Unavailable` also when the connection broke.
    pub code: Code,
    /// `None` when the gateway did not answer, or is newer than this client.
    pub reason: Option<Reason>,
    pub message: String,
    /// The field at fault, such as `turns[3].text`.
    pub field: Option<String>,
    pub retry_after: Option<Duration>,
}

impl Failure {
    /// Whether the same request may succeed later.
    pub fn may_pass(&self) -> bool {
        matches!(self.code, Code::Unavailable | Code::ResourceExhausted | Code::DeadlineExceeded)
    }

    /// Whether the gateway turned the call away before it did anything.
    pub(crate) fn did_nothing(&self) -> bool {
        matches!(self.reason, Some(Reason::RateLimited | Reason::Overloaded))
    }
}

impl From<Status> for Failure {
    fn from(status: Status) -> Self {
        let details = status.get_error_details();
        let named = |name: &str| Reason::iter().find(|&reason| <&str>::from(reason) == name);
        let violation = details.bad_request().and_then(|bad| bad.field_violations.first());
        Self {
            // Only a status made on this side has a source, which is the transport's error.
            code: if status.source().is_some() { Code::Unavailable } else { status.code() },
            reason: details.error_info().and_then(|info| named(&info.reason)),
            message: status.message().into(),
            field: violation.map(|violation| violation.field.clone()),
            retry_after: details.retry_info().and_then(|info| info.retry_delay),
        }
    }
}

impl From<Status> for Error {
    fn from(status: Status) -> Self {
        Self::Call(status.into())
    }
}
