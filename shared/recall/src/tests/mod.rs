//! Tests through the crate's public API, with vectors placed at chosen cosines to the query.

mod context;
mod dates;
mod history;
mod index;
mod ranking;

use chrono::{DateTime, TimeDelta, Utc};
use half::f16;
use proptest::test_runner::{Config, RngSeed};
use uuid::Uuid;

use crate::*;

const DIMENSIONS: usize = 384;

pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() }
}

/// A Wednesday.
fn now() -> DateTime<Utc> {
    "2025-06-18T12:00:00Z".parse().unwrap()
}

fn days_ago(days: i64) -> DateTime<Utc> {
    now() - TimeDelta::days(days)
}

fn id(number: u32) -> Uuid {
    Uuid::from_u128(number.into())
}

fn item(number: u32, text: &str, kind: Kind) -> Item {
    Item { seq: number.into(), ..Item::new(id(number), text.into(), days_ago(30), kind) }
}

fn turn(number: u32, session: &str, role: Role, text: &str) -> Item {
    let turn = Turn { session: session.into(), role, speaker: String::new(), outdated: false };
    item(number, text, Kind::Turn(turn))
}

/// A user's turn in a session of its own.
fn said(number: u32, text: &str) -> Item {
    turn(number, &number.to_string(), Role::User, text)
}

fn fact(number: u32, text: &str) -> Item {
    item(number, text, Kind::Memory(Box::default()))
}

fn chunk(number: u32, text: &str) -> Item {
    let chunk = Chunk {
        document_id: "handbook".into(),
        title: "Handbook".into(),
        headings: vec!["Leave".into(), "Sabbaticals".into()],
        context: String::new(),
    };
    item(number, text, Kind::Chunk(Box::new(chunk)))
}

impl Item {
    /// Embeds every passage at `cosine` to the query, and otherwise apart from other items.
    fn at(mut self, cosine: f32) -> Self {
        let embed = |(range, _)| {
            let mut vector = vec![f16::ZERO; DIMENSIONS];
            let other = 1 + self.seq as usize % (DIMENSIONS - 1);
            vector[0] = f16::from_f32(-cosine);
            vector[other] = f16::from_f32((1.0 - cosine * cosine).sqrt());
            Passage { range, vector }
        };
        self.passages = passages(&self).into_iter().map(embed).collect();
        self
    }

    fn on(self, time: DateTime<Utc>) -> Self {
        Self { time, ..self }
    }

    fn with(mut self, change: impl FnOnce(&mut Memory)) -> Self {
        let Kind::Memory(memory) = &mut self.kind else { panic!("not a memory") };
        change(memory);
        self
    }

    fn by(mut self, speaker: &str) -> Self {
        let Kind::Turn(turn) = &mut self.kind else { panic!("not a turn") };
        turn.speaker = speaker.into();
        self
    }
}

fn index(items: impl IntoIterator<Item = Item>) -> Index {
    Index::build(items, 0)
}

fn query(text: &str) -> Query {
    Query::new(text, now())
}

fn find_in(indexes: &[&Index], query: &Query) -> Found {
    let mut vector = vec![0.0; DIMENSIONS];
    vector[0] = -1.0;
    let (vector, calibration) = (Some(&vector[..]), &Calibration::default());
    let sources: Vec<_> =
        indexes.iter().map(|index| Source { index, vector, calibration }).collect();
    search(&sources, query)
}

fn find(index: &Index, query: &Query) -> Found {
    find_in(&[index], query)
}

fn numbers(hits: &[Hit]) -> Vec<i64> {
    hits.iter().map(|hit| hit.item.seq).collect()
}

fn top(index: &Index, text: &str) -> Vec<i64> {
    numbers(&find(index, &query(text)).hits)
}
