//! Answers for the fake extraction model.

use serde_json::{Value, json};

use crate::fake::ChatRequest;

/// A new memory that quotes a turn, numbered from 1. Set other fields on the result.
pub fn fact(text: &str, turn: usize, quote: &str) -> Value {
    json!({
        "evidence": [{"turn": turn, "quote": quote}], "text": text, "type": "semantic",
        "category": "other", "importance": 0.5, "standing": false, "date": "", "expires": "",
        "relation": "new", "targets": [],
    })
}

/// A whole answer.
pub fn facts(memories: impl IntoIterator<Item = Value>) -> Value {
    json!({"memories": Vec::from_iter(memories), "forget": []})
}

/// For `answer_with`: makes a memory of each of the user's turns, word for word.
pub fn each_turn(request: &ChatRequest) -> Value {
    let shown: Value = request.message.parse().expect("the prompt is JSON");
    let turns = shown["turns"].as_array().expect("it has turns").iter().zip(1..);
    facts(turns.filter(|(turn, _)| turn["role"] == "user").map(|(turn, number)| {
        let text = turn["text"].as_str().unwrap_or_default();
        fact(text, number, text)
    }))
}
