//! The file format: one history a line, with its turns and its labelled questions.

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use chrono::{DateTime, Utc};
use flate2::read::MultiGzDecoder;
use keepsake_recall::Role;
use serde::{Deserialize, Deserializer};
use serde_json::Value;

#[derive(Deserialize)]
pub struct History {
    pub turns: Vec<Turn>,
    pub questions: Vec<Question>,
}

/// Ids and sessions are numbers or strings.
#[derive(Deserialize)]
pub struct Turn {
    pub id: Value,
    pub session: Value,
    pub time: DateTime<Utc>,
    #[serde(deserialize_with = "role")]
    pub role: Role,
    pub speaker: Option<String>,
    pub text: String,
}

#[derive(Deserialize)]
pub struct Question {
    pub text: String,
    pub asked_at: DateTime<Utc>,
    /// The ids of the turns that answer it.
    pub evidence: HashSet<Value>,
}

fn role<'de, D: Deserializer<'de>>(from: D) -> Result<Role, D::Error> {
    let role = String::deserialize(from)?.parse();
    role.map_err(|_| serde::de::Error::custom("a role must be user, assistant or tool"))
}

pub fn read(path: &Path) -> Result<Vec<History>> {
    let read = || {
        let file = File::open(path)?;
        if path.extension().is_some_and(|extension| extension == "gz") {
            parse(BufReader::new(MultiGzDecoder::new(file)))
        } else {
            parse(BufReader::new(file))
        }
    };
    read().with_context(|| format!("cannot read {}", path.display()))
}

fn parse(lines: impl BufRead) -> Result<Vec<History>> {
    let mut histories = Vec::new();
    for (line, number) in lines.lines().zip(1..) {
        let line = line?;
        if !line.trim().is_empty() {
            histories.push(history(&line).with_context(|| format!("line {number}"))?);
        }
    }
    histories.retain(|history| !history.questions.is_empty());
    ensure!(!histories.is_empty(), "it holds no questions");
    Ok(histories)
}

fn history(line: &str) -> Result<History> {
    let history: History = serde_json::from_str(line)?;
    let mut ids = HashSet::new();
    if let Some(turn) = history.turns.iter().find(|turn| !ids.insert(&turn.id)) {
        bail!("two turns have the id {}", turn.id);
    }
    for (question, number) in history.questions.iter().zip(1..) {
        ensure!(!question.evidence.is_empty(), "question {number} has no evidence");
        if let Some(id) = question.evidence.iter().find(|id| !ids.contains(id)) {
            bail!("question {number} cites {id}, which is no turn's id");
        }
    }
    Ok(history)
}

#[cfg(test)]
mod tests {
    use super::*;

    const LINE: &str = r#"{"turns": [{"id": 1, "session": "a", "time": "2025-01-01T00:00:00Z", "role": "user", "text": "hi"}], "questions": [{"text": "?", "asked_at": "2025-01-02T00:00:00Z", "evidence": [1]}]}"#;

    #[test]
    fn a_fault_is_named_with_its_line() {
        assert_eq!(parse(format!("{LINE}\n\n{LINE}").as_bytes()).unwrap().len(), 2);
        for (from, to, expected) in [
            ("[1]", "[7]", "line 2: question 1 cites 7"),
            ("[1]", "[]", "line 2: question 1 has no evidence"),
            ("user", "bot", "line 2: a role must be"),
            ("asked_at", "at", "line 2: missing field `asked_at`"),
        ] {
            let text = format!("{LINE}\n{}", LINE.replace(from, to));
            let error = format!("{:#}", parse(text.as_bytes()).err().unwrap());
            assert!(error.starts_with(expected), "{error}");
        }
        assert!(parse(&b"\n"[..]).is_err());
    }
}
