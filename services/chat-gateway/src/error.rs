//! The one place where the layers' errors become what callers see.

use std::time::Duration;

use keepsake_contract::{Fault, Reason};
use keepsake_models::Retry;

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug)]
pub struct Error(pub Fault);

/// For a call that hangs: all else that it waits for has a shorter deadline than the database.
pub fn overdue() -> Error {
    let fault = Reason::StoreUnavailable.because("the database did not answer in time");
    Error(fault.retry_after(Duration::from_secs(1)))
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self(fault)
    }
}

impl From<Error> for tonic::Status {
    fn from(error: Error) -> Self {
        error.0.into()
    }
}

impl From<keepsake_store::Error> for Error {
    fn from(error: keepsake_store::Error) -> Self {
        use keepsake_store::Error::*;
        Self(match &error {
            NotFound(_) => Reason::NotFound.because(error.to_string()),
            WrongState(_) => Reason::WrongState.because(error.to_string()),
            Changed => Reason::VersionMismatch.because(error.to_string()),
            RequestIdReused => {
                Reason::RequestIdReused.in_field("requestId", "was already used for other content")
            }
            Unavailable(_) | Cache(_) => {
                tracing::warn!(%error, "a call failed");
                Reason::StoreUnavailable
                    .because("the database is unavailable")
                    .retry_after(Duration::from_secs(1))
            }
            Query(_) | Setup(_) | LeaseLost => {
                tracing::error!(%error, "a call failed");
                Reason::Internal.because("an internal error; the gateway's log has the cause")
            }
        })
    }
}

impl From<keepsake_models::Error> for Error {
    fn from(error: keepsake_models::Error) -> Self {
        tracing::warn!(%error, "the model failed");
        Self(match error.retry() {
            Retry::Later(delay) => Reason::ModelUnavailable
                .because(error.to_string())
                .retry_after(delay.unwrap_or(Duration::from_secs(1))),
            Retry::Never => Fault {
                is_too_long: error.is_too_long(),
                ..Reason::ModelRefused.because(error.to_string())
            },
        })
    }
}
