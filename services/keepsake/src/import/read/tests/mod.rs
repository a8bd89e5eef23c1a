//! The readers, from bytes to records.

mod dates;
mod exports;
mod rows;

use std::path::Path;

use indicatif::ProgressBar;
use keepsake_contract::time::from_wire;
use keepsake_contract::v1::Record;
use keepsake_contract::v1::record::Body;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::input::read_text;
use super::{Finding, Options, Reader};

fn seeded() -> ProptestConfig {
    ProptestConfig { rng_seed: RngSeed::Fixed(1), cases: 96, ..ProptestConfig::default() }
}

#[derive(Debug, Default, PartialEq)]
struct Found {
    records: Vec<Record>,
    /// Each as `place: cause`.
    skipped: Vec<String>,
    omitted: Vec<&'static str>,
}

impl Found {
    /// Each record as `user, role or "memory", time, text`.
    fn lines(&self) -> Vec<String> {
        let line = |record: &Record| {
            let (what, time, text) = match &record.body {
                Some(Body::Turn(turn)) => (&*turn.role, turn.said_at, &turn.text),
                Some(Body::Memory(memory)) => ("memory", memory.said_at, &memory.text),
                other => panic!("{other:?}"),
            };
            let time = from_wire(time).unwrap().format("%F %R");
            format!("{}, {what}, {time}, {text}", record.user_id)
        };
        self.records.iter().map(line).collect()
    }

    fn texts(&self) -> Vec<String> {
        self.lines().iter().map(|line| line.splitn(4, ", ").last().unwrap().into()).collect()
    }
}

fn read(name: &str, bytes: impl AsRef<[u8]>, flags: &[&str]) -> Result<Found, String> {
    #[derive(clap::Parser)]
    struct Flags {
        #[command(flatten)]
        options: Options,
    }
    let Flags { options } = clap::Parser::parse_from([&["import"], flags].concat());
    let mut found = Found::default();
    let mut sink = |place, finding| {
        match finding {
            Finding::Record(record) => found.records.push(*record),
            Finding::Skipped(cause) => found.skipped.push(format!("{place}: {cause}")),
            Finding::Omitted(what) => found.omitted.push(what),
        }
        Ok(())
    };
    let mut reader = Reader::new(&options, ProgressBar::hidden(), &mut sink);
    reader.file_time = Default::default();
    read_text(&mut reader, Path::new(name), &mut bytes.as_ref()).map_err(|it| format!("{it:#}"))?;
    Ok(found)
}

proptest! {
    #![proptest_config(seeded())]
    #[test]
    fn no_mixture_of_syntax_panics(
        parts in prop::collection::vec(prop::sample::select(&[
            "{", "}", "[", "]", ",", ":", "\"", "\\", "\n", "\r", " ", ";", "é", "/", "7", "text", "\"text\":",
            "\"mapping\":", "\"messages\":", "\"results\":", "\"parent\":", "\"a\"", "{}", "sep=", "\\ud83d",
        ][..]), 0..24),
    ) {
        for (name, start) in [("a.json", "[{"), ("a.jsonl", "{"), ("a.csv", "text,date\n"), ("a", "")] {
            if let Err(error) = read(name, format!("{start}{}", parts.concat()), &["--user", "ada"]) {
                prop_assert!(start.is_empty() || error.starts_with("line "), "{}", error);
            }
        }
    }
}
