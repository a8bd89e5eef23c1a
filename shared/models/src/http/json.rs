//! JSON as models write it, which may hold escapes that Rust or PostgreSQL cannot store.

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::{Error, Result};

/// Parses a provider's JSON. The error leaves out serde's message, which quotes the input.
pub(crate) fn parse<T: DeserializeOwned>(json: &str) -> Result<T> {
    serde_json::from_str(&repair(json)).map_err(|_| malformed())
}

pub(crate) fn malformed() -> Error {
    Error::transient("the answer is not in the provider's format")
}

/// A request without its unset options, because providers refuse a null.
pub(crate) fn without_nulls(mut request: Value) -> Value {
    if let Some(fields) = request.as_object_mut() {
        fields.retain(|_, value| !value.is_null());
    }
    request
}

/// Drops `\u0000` escapes, and turns the escape of a lone surrogate into U+FFFD. A broken
/// `\u` escape becomes plain text.
pub(crate) fn repair(json: &str) -> String {
    let mut repaired = String::with_capacity(json.len());
    let mut rest = json;
    while let Some(backslash) = rest.find('\\') {
        repaired.push_str(&rest[..backslash]);
        rest = &rest[backslash..];
        let (length, replacement) = match code_unit(rest) {
            Some(0) => (6, Some("")),
            Some(0xD800..=0xDBFF) if matches!(code_unit(&rest[6..]), Some(0xDC00..=0xDFFF)) => {
                (12, None)
            }
            Some(0xD800..=0xDFFF) => (6, Some("\u{FFFD}")),
            // Dropping a NUL from inside a broken escape could leave a whole one.
            None if rest.starts_with(r"\u") => (2, Some(r"\\u")),
            _ if rest.starts_with(r"\\") => (2, None),
            _ => (1, None),
        };
        repaired.push_str(replacement.unwrap_or(&rest[..length]));
        rest = &rest[length..];
    }
    repaired + rest
}

/// The value of the `\uXXXX` escape that `text` starts with.
fn code_unit(text: &str) -> Option<u16> {
    u16::from_str_radix(text.strip_prefix(r"\u")?.get(..4)?, 16).ok()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn any_run_of_escapes_reads_as_lossy_utf16(
            units in prop::collection::vec(
                prop_oneof![Just(0u16), 0xD800..=0xDFFFu16, any::<u16>()],
                0..8,
            )
        ) {
            let escapes: String = units.iter().map(|unit| format!(r"\u{unit:04x}")).collect();
            let text: String = parse(&format!("\"{escapes}\""))?;
            prop_assert_eq!(text, String::from_utf16_lossy(&units).replace('\0', ""));
        }

        #[test]
        fn valid_text_is_unchanged(text in r#"(\\|u0000|ud83d|"|\PC){0,12}"#) {
            prop_assert_eq!(parse::<String>(&serde_json::to_string(&text)?)?, text);
        }
    }

    #[test]
    fn fuzz_json_mending() {
        let examples = [
            r#""a\u0000b\ud83d\udc1d\ud83d\\u0000""#,
            r#"{"é\u00e9": ["\udc1d\n", 1]}"#,
            r#""\u00\u000000""#,
        ];
        keepsake_fuzz::text(&examples, |text| {
            let mended = repair(text);
            assert_eq!(repair(&mended), mended);
            if let Ok(valid) = serde_json::from_str::<String>(text) {
                assert_eq!(parse(text), Ok(valid.replace('\0', "")));
            }
            assert!(!parse::<String>(text).unwrap_or_default().contains('\0'));
        });
    }
}
