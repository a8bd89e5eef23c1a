//! Reads a provider's error answer. Providers echo keys and input, so none of its words are kept:
//! it is only matched against known phrases.

use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::HeaderMap;
use serde_json::Value;

use crate::Error;
use crate::error::Kind;

const SPEND_LIMIT: &[&str] =
    &["spend_limit", "spend limit", "usage limit", "credit balance", "insufficient_quota"];
const TOO_LONG: &[&str] = &[
    "too long",
    "too large",
    "too many tokens",
    "context length",
    "context_length",
    "context size",
    "context window",
    "maximum input length",
    "max allowed tokens",
    "tokens per request",
];
const UNKNOWN_MODEL: &[&str] =
    &["model_not_found", "model is required", "invalid model", "supported models"];
/// Options that come from the settings or the code, never from a user.
const OPTIONS: &[&str] = &[
    "max_completion_tokens",
    "max_tokens",
    "temperature",
    "effort",
    "dimension",
    "response_format",
    "output_config",
    "stream_options",
    "anthropic-version",
];
const UNSUPPORTED: &[&str] =
    &["unsupported", "not support", "not permitted", "not allowed", "unrecognized", "unknown"];
const LONGEST_WAIT: Duration = Duration::from_secs(3600);

/// An unsuccessful HTTP response.
pub(crate) struct Refusal {
    status: StatusCode,
    headers: HeaderMap,
    /// In lower case.
    body: String,
}

impl Refusal {
    pub fn new(status: StatusCode, headers: HeaderMap, body: &str) -> Self {
        Self { status, headers, body: body.to_lowercase() }
    }

    fn says(&self, phrases: &[&'static str]) -> Option<&'static str> {
        phrases.iter().copied().find(|phrase| self.body.contains(phrase))
    }
}

/// The error that a refusal stands for.
pub(crate) fn of_response(refusal: &Refusal) -> Error {
    let header = |name| refusal.headers.get(name).and_then(|value| value.to_str().ok());
    let wait = header("retry-after")
        .and_then(|seconds| Duration::try_from_secs_f64(seconds.parse().ok()?).ok())
        .map(|wait| wait.min(LONGEST_WAIT));
    let lasting = Kind::Unavailable(wait);
    let passing = match header("x-should-retry") {
        Some("false") => lasting,
        _ => Kind::Transient(wait),
    };

    let says = |phrases| refusal.says(phrases);
    let status = refusal.status.as_u16();
    let error = |kind, cause: &str| Error::new(kind, format!("{cause} (HTTP {status})"));
    match status {
        400 | 402 | 403 | 429 if status == 402 || says(SPEND_LIMIT).is_some() => {
            error(lasting, "the account's spend limit is reached")
        }
        401 | 403 => error(lasting, "the API key was not accepted"),
        // llama-server answers an over-long embedding input with 500.
        400 | 413 | 422 | 500 if status == 413 || says(TOO_LONG).is_some() => {
            error(Kind::TooLong, "the input is too long for the model")
        }
        400 | 422 if says(UNKNOWN_MODEL).is_some() => error(lasting, "the model name is unknown"),
        400 | 422 => match says(OPTIONS) {
            Some(option) => {
                error(Kind::BadOption(option), &format!("the option `{option}` was refused"))
            }
            None => error(Kind::Refused, "the input was refused"),
        },
        429 => error(passing, "the rate limit is reached"),
        501 => error(lasting, "the server does not offer this call"),
        408 | 409 | 500.. => error(passing, "the provider failed"),
        _ => error(lasting, "nothing is served under this base URL and model name"),
    }
}

/// The same for an app's own request, whose options are its own fault. One of `dispensable` that
/// the provider does not support at all is a [`Kind::BadOption`].
pub(crate) fn of_relayed(
    refusal: &Refusal,
    mut dispensable: impl Iterator<Item = &'static str>,
) -> Error {
    let error = of_response(refusal);
    if !matches!(error.kind, Kind::BadOption(_) | Kind::Refused) {
        return error;
    }
    let Some(option) = dispensable.find(|option| refusal.body.contains(option)) else {
        return Error::new(Kind::Refused, error.to_string());
    };
    let kind = refusal.says(UNSUPPORTED).map_or(Kind::Refused, |_| Kind::BadOption(option));
    Error::new(kind, format!("the option `{option}` was refused"))
}

/// The error that a provider reports after it has already answered 200.
pub(crate) fn of_event(error: &Value) -> Error {
    let status = match error["type"].as_str() {
        Some("invalid_request_error") => Some(400),
        Some("rate_limit_error") => Some(429),
        _ => error["code"].as_u64().and_then(|code| u16::try_from(code).ok()),
    };
    let status = status.and_then(|status| StatusCode::from_u16(status).ok());
    let status = status.unwrap_or(StatusCode::INTERNAL_SERVER_ERROR);
    of_response(&Refusal::new(status, HeaderMap::new(), &error.to_string()))
}
