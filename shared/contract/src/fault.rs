//! The errors that callers see.

use std::collections::HashMap;
use std::time::Duration;

use strum::{EnumIter, IntoStaticStr};
use tonic::{Code, Status};
use tonic_types::{ErrorDetails, StatusExt};

/// The stable cause of an error, sent as `ErrorInfo.reason`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum Reason {
    FieldMissing,
    FieldTooLarge,
    FieldInvalid,
    RequestTooLarge,
    RequestIdReused,
    KeyInvalid,
    KeyNotAllowed,
    NotFound,
    WrongState,
    VersionMismatch,
    Erased,
    ErasedMeanwhile,
    ModelNotConfigured,
    ModelRefused,
    ModelUnavailable,
    JobDead,
    StillWorking,
    RateLimited,
    Overloaded,
    StoreUnavailable,
    Internal,
}

impl Reason {
    pub fn code(self) -> Code {
        match self {
            Self::FieldMissing
            | Self::FieldTooLarge
            | Self::FieldInvalid
            | Self::RequestTooLarge
            | Self::RequestIdReused => Code::InvalidArgument,
            Self::KeyInvalid => Code::Unauthenticated,
            Self::KeyNotAllowed => Code::PermissionDenied,
            Self::NotFound => Code::NotFound,
            Self::WrongState
            | Self::Erased
            | Self::ModelNotConfigured
            | Self::ModelRefused
            | Self::JobDead => Code::FailedPrecondition,
            Self::VersionMismatch | Self::ErasedMeanwhile => Code::Aborted,
            Self::StillWorking => Code::DeadlineExceeded,
            Self::RateLimited | Self::Overloaded => Code::ResourceExhausted,
            Self::ModelUnavailable | Self::StoreUnavailable => Code::Unavailable,
            Self::Internal => Code::Internal,
        }
    }

    pub fn because(self, message: impl Into<String>) -> Fault {
        Fault {
            reason: self,
            message: message.into(),
            field: None,
            retry_after: None,
            is_too_long: false,
        }
    }

    /// A fault of one field; `complaint` continues a sentence that starts with its name.
    pub fn in_field(self, field: &str, complaint: impl std::fmt::Display) -> Fault {
        Fault { field: Some(field.to_owned()), ..self.because(format!("{field} {complaint}")) }
    }
}

/// A failed call. Its message never holds what a user said.
#[derive(Clone, Debug)]
pub struct Fault {
    pub reason: Reason,
    pub message: String,
    pub field: Option<String>,
    pub retry_after: Option<Duration>,
    /// The input does not fit the model.
    pub is_too_long: bool,
}

impl Fault {
    #[must_use]
    pub fn retry_after(self, delay: Duration) -> Self {
        Self { retry_after: Some(delay), ..self }
    }
}

impl From<Fault> for Status {
    fn from(fault: Fault) -> Self {
        let reason: &str = fault.reason.into();
        let mut details = ErrorDetails::with_error_info(reason, "keepsake", HashMap::new());
        if let Some(field) = fault.field {
            details.add_bad_request_violation(field, &fault.message);
        }
        if fault.retry_after.is_some() {
            details.set_retry_info(fault.retry_after);
        }
        Status::with_error_details(fault.reason.code(), fault.message, details)
    }
}
