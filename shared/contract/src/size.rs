//! How large a request may be. A few bytes on the wire can decode to a large struct, so values
//! are counted too, before anything is decoded.

use prost::encoding::{DecodeContext, decode_key, decode_varint, skip_field};
use prost_reflect::{Kind, MessageDescriptor};

use crate::{Fault, Reason};

/// Over gRPC or HTTP.
pub const MAX_REQUEST_BYTES: usize = 16 << 20;
pub const MAX_REQUEST_VALUES: usize = 200_000;

pub fn too_many_bytes() -> Fault {
    Reason::RequestTooLarge.because(format!("a request may have {MAX_REQUEST_BYTES} bytes at most"))
}

/// Counts the fields of an encoded message. What is malformed is left for the decoder to name.
pub fn check_protobuf(descriptor: &MessageDescriptor, bytes: &[u8]) -> Result<(), Fault> {
    let mut values = 0;
    count_fields(descriptor, bytes, &mut values);
    within_limit(values)
}

pub fn check_json(json: &[u8]) -> Result<(), Fault> {
    within_limit(count_json(json))
}

fn count_json(json: &[u8]) -> usize {
    let (mut values, mut in_string, mut escaped) = (1, false, false);
    for &byte in json {
        match byte {
            _ if escaped => escaped = false,
            b'\\' => escaped = true,
            b'"' => in_string = !in_string,
            b',' | b'[' | b'{' if !in_string => values += 1,
            _ => {}
        }
    }
    values
}

/// No request's type holds itself, so the depth is bounded by the contract.
fn count_fields(
    descriptor: &MessageDescriptor,
    mut bytes: &[u8],
    values: &mut usize,
) -> Option<()> {
    while !bytes.is_empty() && *values <= MAX_REQUEST_VALUES {
        *values += 1;
        let (number, wire_type) = decode_key(&mut bytes).ok()?;
        match descriptor.get_field(number).map(|field| field.kind()) {
            // The decoder reads a map's entry by its length, whatever the wire type says.
            Some(Kind::Message(inner)) => {
                let length = decode_varint(&mut bytes).ok()?.try_into().ok()?;
                count_fields(&inner, bytes.split_off(..length)?, values)?;
            }
            _ => skip_field(wire_type, number, &mut bytes, DecodeContext::default()).ok()?,
        }
    }
    Some(())
}

fn within_limit(values: usize) -> Result<(), Fault> {
    let refusal = || format!("a request may hold {MAX_REQUEST_VALUES} values at most");
    (values <= MAX_REQUEST_VALUES)
        .then_some(())
        .ok_or_else(|| Reason::RequestTooLarge.because(refusal()))
}

#[cfg(test)]
mod tests {
    use prost::Message;
    use prost_reflect::{DynamicMessage, ReflectMessage, Value};

    use super::*;
    use crate::v1::{CaptureRequest, Filter, RecallRequest};

    #[test]
    fn nested_values_count_and_text_does_not() {
        let check = |request: RecallRequest| {
            check_protobuf(&request.descriptor(), &request.encode_to_vec())
        };
        let with_tags = |tags| RecallRequest {
            filter: Some(Filter { tags: vec![String::new(); tags], ..Filter::default() }),
            ..RecallRequest::default()
        };
        assert!(check(with_tags(MAX_REQUEST_VALUES - 1)).is_ok());
        assert!(check(with_tags(MAX_REQUEST_VALUES)).is_err());

        let many = "{},".repeat(MAX_REQUEST_VALUES);
        assert!(check_json(format!(r#"{{"text": "\"{many}"}}"#).as_bytes()).is_ok());
        assert!(
            check_json(format!(r#"{{"text": "\\", "turns": [{many}{{}}]}}"#).as_bytes()).is_err()
        );
    }

    fn json_values(json: &serde_json::Value) -> usize {
        let items = json.as_array().into_iter().flatten();
        let fields = json.as_object().into_iter().flat_map(|object| object.values());
        1 + items.chain(fields).map(json_values).sum::<usize>()
    }

    fn decoded_values(value: &Value) -> usize {
        match value {
            Value::List(items) => items.iter().map(decoded_values).sum(),
            Value::Map(entries) => entries.len(),
            Value::Message(it) => 1 + it.fields().map(|it| decoded_values(it.1)).sum::<usize>(),
            _ => 1,
        }
    }

    /// A scan never counts fewer values than decoding makes.
    #[test]
    fn fuzz_request_size() {
        let descriptor = CaptureRequest::default().descriptor();
        let json = br#"{"turns": [{"text": "\\\",{", "time": "2026-01-01T00:00:00Z"}, {}],
            "tags": ["a", ""], "metadata": {"k": "v"}, "wait": true}"#;
        let protobuf = crate::json::decode(descriptor.clone(), json).unwrap().encode_to_vec();
        let mistyped_entry = b"\x51\x00\x4a\x00\x4a\x00\x4a\x00\x4a\x00";
        keepsake_fuzz::bytes(&[&json[..], &protobuf, mistyped_entry], move |bytes| {
            let parsed = serde_json::from_slice(bytes).map_or(0, |json| json_values(&json));
            assert!(count_json(bytes) >= parsed);
            let mut counted = 1;
            count_fields(&descriptor, bytes, &mut counted);
            if let Ok(message) = DynamicMessage::decode(descriptor.clone(), bytes) {
                assert!(counted >= decoded_values(&Value::Message(message)));
            }
        });
    }
}
