//! Yes-or-no questions on pairs of texts, mixed with planted pairs whose answers are known. Only a
//! model that gets every planted pair right is believed about the others.

use keepsake_models::Prompt;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::json::{list, object};

pub struct Quiz {
    pub prompt: Prompt,
    /// In the order of the prompt.
    pairs: Vec<Pair>,
}

#[derive(Clone, Copy)]
enum Pair {
    /// Its place among the caller's pairs.
    Real(usize),
    Planted {
        yes: bool,
    },
}

#[derive(Deserialize)]
struct Planted {
    yes: bool,
    #[serde(flatten)]
    texts: Map<String, Value>,
}

#[derive(Deserialize)]
pub struct Answer {
    yes: Vec<usize>,
}

impl Quiz {
    /// `instructions` ask for the numbers of pairs under `yes`. `planted` is JSON Lines: pairs like
    /// the `real` ones, each with a flag `yes`.
    pub fn new(instructions: &str, planted: &str, real: Vec<Value>) -> Self {
        let salt = Sha256::new_with_prefix(json!(real).to_string());
        let planted = planted.lines().map(|line| {
            let Planted { yes, texts } = serde_json::from_str(line).expect("the pair is valid");
            (Value::Object(texts), Pair::Planted { yes })
        });
        let mut all: Vec<_> = real.into_iter().zip((0..).map(Pair::Real)).chain(planted).collect();
        // No place gives an answer away, and the same pairs always make the same request.
        all.sort_by_cached_key(|(texts, _)| {
            salt.clone().chain_update(texts.to_string()).finalize().to_vec()
        });
        let (mut shown, pairs): (Vec<_>, _) = all.into_iter().unzip();
        shown.iter_mut().zip(1..).for_each(|(texts, number)| texts["pair"] = json!(number));
        let prompt = Prompt {
            system: instructions.into(),
            message: json!({ "pairs": shown }).to_string(),
            schema: Some(object(json!({ "yes": list(&json!({ "type": "integer" })) }))),
            ..Prompt::default()
        };
        Self { prompt, pairs }
    }

    /// The places of the real pairs that got a yes, or `None` if the model is not to be believed.
    pub fn agreed(&self, answer: &Answer) -> Option<Vec<usize>> {
        let mut agreed = Vec::new();
        for (&pair, number) in self.pairs.iter().zip(1..) {
            match (pair, answer.yes.contains(&number)) {
                (Pair::Planted { yes }, given) if given != yes => return None,
                (Pair::Real(at), true) => agreed.push(at),
                _ => {}
            }
        }
        Some(agreed)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const PLANTED: &str = r#"{"a": "right", "yes": true}
        {"a": "wrong", "yes": false}"#;

    fn number_of(text: &str, quiz: &Quiz) -> usize {
        let shown: Value = quiz.prompt.message.parse().unwrap();
        let pair = shown["pairs"].as_array().unwrap().iter().find(|pair| pair["a"] == text);
        pair.unwrap()["pair"].as_u64().unwrap() as usize
    }

    #[test]
    fn one_wrong_planted_pair_voids_the_answer() {
        let quiz = Quiz::new("", PLANTED, vec![json!({"a": "first"}), json!({"a": "second"})]);
        let agreed = |texts: &[&str]| {
            quiz.agreed(&Answer { yes: texts.iter().map(|text| number_of(text, &quiz)).collect() })
        };
        assert_eq!(agreed(&["right", "second"]), Some(vec![1]));
        assert_eq!(agreed(&["second"]), None);
        assert_eq!(agreed(&["right", "wrong", "second"]), None);
        assert!(!quiz.prompt.message.contains("yes"));
    }

    #[test]
    fn a_planted_pair_has_no_fixed_place() {
        let place = |n: u32| number_of("right", &Quiz::new("", PLANTED, vec![json!({"a": n})]));
        assert_eq!((0..40).map(place).collect::<std::collections::HashSet<_>>().len(), 3);
    }
}
