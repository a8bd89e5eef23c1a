//! The request to the model. Its system part is the same for a whole project, so it is cached.

use chrono_tz::Tz;
use keepsake_models::Prompt;
use keepsake_recall::{Item, Kind};
use keepsake_store::projects::ProjectSettings;
use serde_json::{Value, json};

use crate::json::{clip, list, object};

const INSTRUCTIONS: &str = include_str!("instructions.md");
const CATEGORIES: [&str; 10] = [
    "identity",
    "people",
    "health",
    "work",
    "preferences",
    "plans",
    "events",
    "possessions",
    "instructions",
    "other",
];

/// What one model call looks at.
pub struct Batch {
    pub known: Vec<Item>,
    pub earlier: Vec<Item>,
    pub turns: Vec<Item>,
    pub zone: Tz,
}

/// How much one call may take in and give out. It shrinks and grows when a call does not fit.
#[derive(Clone, Copy)]
pub struct Room {
    pub turns: usize,
    /// For all the turns together.
    pub bytes: usize,
    pub answer_tokens: u32,
}

impl Default for Room {
    fn default() -> Self {
        Self { turns: 60, bytes: 48_000, answer_tokens: 4000 }
    }
}

impl Room {
    /// The user's words are what memories come from; a reply or a tool's output needs less room.
    pub fn bytes_for(&self, turn: &Item) -> usize {
        let share = if super::role(turn) == keepsake_recall::Role::User { 1 } else { 12 };
        turn.text.len().min(self.bytes / share)
    }
}

pub fn categories(project: &ProjectSettings) -> Vec<&str> {
    match &project.categories[..] {
        [] => CATEGORIES.to_vec(),
        own => own.iter().map(String::as_str).collect(),
    }
}

pub fn prompt(batch: &Batch, project: &ProjectSettings, room: Room) -> Prompt {
    let categories = categories(project);
    let mut system = format!("{INSTRUCTIONS}\n# Categories\n\n{}\n", categories.join(", "));
    if !project.extraction_instructions.is_empty() {
        system += &format!("\n# From the operator\n\n{}\n", project.extraction_instructions);
    }

    let day = |item: &Item, format| item.time.with_timezone(&batch.zone).format(format).to_string();
    let turn = |item: &Item, bytes| {
        let mut shown =
            json!({ "role": <&str>::from(super::role(item)), "day": day(item, "%A %F") });
        if let Kind::Turn(turn) = &item.kind
            && !turn.speaker.is_empty()
        {
            shown["speaker"] = json!(turn.speaker);
        }
        shown["text"] = json!(clip(&item.text, bytes));
        shown
    };
    let known = batch.known.iter().zip(1..).map(|(memory, n)| {
        json!({ "id": format!("m{n}"), "said": day(memory, "%F"), "text": clip(&memory.text, 600) })
    });
    let turns = batch.turns.iter().zip(1..).map(|(item, n)| {
        let mut shown = turn(item, room.bytes_for(item));
        shown["turn"] = json!(n);
        shown
    });
    let message = json!({
        "known": known.collect::<Vec<_>>(),
        "earlier": batch.earlier.iter().map(|item| turn(item, 600)).collect::<Vec<_>>(),
        "turns": turns.collect::<Vec<_>>(),
    });
    let (message, schema) = (message.to_string(), Some(schema(&categories)));
    Prompt { system, message, schema, max_tokens: room.answer_tokens, ..Prompt::default() }
}

/// Only keywords that every provider accepts; bounds are checked when the answer is read.
fn schema(categories: &[&str]) -> Value {
    let one_of = |values: &[&str]| json!({ "type": "string", "enum": values });
    let (string, integer) = (json!({ "type": "string" }), json!({ "type": "integer" }));
    let memory = object(json!({
        "evidence": list(&object(json!({ "turn": integer, "quote": string }))),
        "text": string,
        "type": one_of(&["semantic", "episodic", "procedural"]),
        "category": one_of(categories),
        "importance": { "type": "number" },
        "standing": { "type": "boolean" },
        "date": string,
        "expires": string,
        "relation": one_of(&["new", "same", "supersedes", "conflicts"]),
        "targets": list(&string),
    }));
    let forget = object(
        json!({ "turn": integer, "quote": string, "topic": string, "targets": list(&string) }),
    );
    object(json!({ "memories": list(&memory), "forget": list(&forget) }))
}
