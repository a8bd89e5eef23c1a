//! The model's answer, which a server without schemas may have left loose.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

#[derive(Debug, Deserialize)]
pub struct Answer {
    pub memories: Vec<Offered>,
    #[serde(default, deserialize_with = "or_default")]
    pub forget: Vec<Request>,
}

/// A memory as the model offers it; nothing in it is trusted yet.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Offered {
    pub text: String,
    pub evidence: Vec<Quote>,
    #[serde(rename = "type", deserialize_with = "or_default")]
    pub memory_type: String,
    #[serde(deserialize_with = "or_default")]
    pub category: String,
    #[serde(deserialize_with = "or_default")]
    pub importance: Option<f32>,
    #[serde(deserialize_with = "or_default")]
    pub standing: bool,
    #[serde(deserialize_with = "or_default")]
    pub date: String,
    #[serde(deserialize_with = "or_default")]
    pub expires: String,
    #[serde(deserialize_with = "or_default")]
    pub relation: String,
    #[serde(deserialize_with = "or_default")]
    pub targets: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Quote {
    #[serde(deserialize_with = "or_default")]
    pub turn: usize,
    #[serde(deserialize_with = "or_default")]
    pub quote: String,
}

/// The user's request to forget.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Request {
    #[serde(flatten)]
    pub asked: Quote,
    #[serde(deserialize_with = "or_default")]
    pub topic: String,
    #[serde(deserialize_with = "or_default")]
    pub targets: Vec<String>,
}

/// A detail of the wrong type costs that detail, not the memory.
fn or_default<'de, D: Deserializer<'de>, T: DeserializeOwned + Default>(
    input: D,
) -> Result<T, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(input)?).unwrap_or_default())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    fn parse(text: &str) -> Option<super::Answer> {
        crate::json::parse(text)
    }

    #[test]
    fn a_cut_answer_is_no_answer() {
        assert!(
            parse(r#"{"memories": [{"text": "Sails", "evidence": []}, {"text": "Ro"#).is_none()
        );
        assert!(parse("null").is_none());
    }

    #[test]
    fn loose_details_cost_no_memory() {
        let answer =
            parse(r#"{"memories": [{"text": "Sails", "date": null, "importance": "high"}]}"#);
        let memory = &answer.unwrap().memories[0];
        assert_eq!(memory.text, "Sails");
        assert_eq!((memory.date.as_str(), memory.importance), ("", None));
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]
        #[test]
        fn an_answer_is_found_in_any_wrapping(
            before in "(Sure |\\{ok\\}|```json\n|[{}\":]){0,8}",
            text in ".{0,40}",
            after in ".{0,20}",
        ) {
            let answer = json!({ "memories": [{ "text": text }] });
            let found = parse(&format!("{before}{answer}{after}")).unwrap();
            prop_assert_eq!(&found.memories[0].text, &text);
        }
    }

    #[test]
    fn fuzz_extraction_answer() {
        let examples = [
            r#"{"memories": [{"text": "Sails", "evidence": [{"turn": 1, "quote": "I sail"}]}]}"#,
            r#"<think>{}</think>```json {"memories": [{"importance": 1e99, "targets": ["m1"]}]}"#,
            r#"Sure {ok}: {"memories": [], "forget": [{"turn": -1, "topic": "\u00e9"}]}"#,
        ];
        keepsake_fuzz::text(&examples, |text| {
            // What follows a whole answer changes nothing.
            let (alone, followed) = (parse(text), parse(&format!("{text}\nThat is all.")));
            assert_eq!(format!("{alone:?}"), format!("{followed:?}"));
        });
    }
}
