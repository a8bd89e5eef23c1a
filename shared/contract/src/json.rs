//! Messages as proto3 JSON.

use http::StatusCode;
use prost_reflect::{DynamicMessage, MessageDescriptor, MethodDescriptor, SerializeOptions};
use tonic::Code;

use crate::{Fault, Reason};

/// Where a call is served over HTTP: `GetJob` at `/v1/get-job`.
pub fn http_path(method: &MethodDescriptor) -> String {
    format!("/v1/{}", heck::AsKebabCase(method.name()))
}

pub fn http_status(code: Code) -> StatusCode {
    match code {
        Code::InvalidArgument | Code::FailedPrecondition | Code::OutOfRange => {
            StatusCode::BAD_REQUEST
        }
        Code::Unauthenticated => StatusCode::UNAUTHORIZED,
        Code::PermissionDenied => StatusCode::FORBIDDEN,
        Code::NotFound => StatusCode::NOT_FOUND,
        Code::Aborted | Code::AlreadyExists => StatusCode::CONFLICT,
        Code::ResourceExhausted => StatusCode::TOO_MANY_REQUESTS,
        Code::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        Code::DeadlineExceeded => StatusCode::GATEWAY_TIMEOUT,
        _ => StatusCode::INTERNAL_SERVER_ERROR,
    }
}

/// Refuses unknown fields, so that a misspelt one is not silently ignored.
pub fn decode(descriptor: MessageDescriptor, json: &[u8]) -> Result<DynamicMessage, Fault> {
    crate::size::check_json(json)?;
    let mut parser = serde_json::Deserializer::from_slice(json);
    let mut track = serde_path_to_error::Track::new();
    let tracked = serde_path_to_error::Deserializer::new(&mut parser, &mut track);
    let parsed = DynamicMessage::deserialize(descriptor, tracked);
    parsed.and_then(|message| parser.end().map(|()| message)).map_err(|error| {
        let path = track.path();
        let field = if path.iter().next().is_some() { path.to_string() } else { "body".into() };
        Reason::FieldInvalid
            .in_field(&field, format_args!("is not valid: {:.200}", error.to_string()))
    })
}

/// Writes empty lists and zero counts too, so that readers need no defaults.
pub fn encode(message: &DynamicMessage) -> String {
    let mut writer = serde_json::Serializer::new(Vec::new());
    let options = SerializeOptions::new().skip_default_fields(false);
    message.serialize_with_options(&mut writer, &options).expect("our messages have a JSON form");
    String::from_utf8(writer.into_inner()).expect("JSON is UTF-8")
}
