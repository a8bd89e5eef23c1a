//! What an import found and did.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use keepsake_contract::time::from_wire;
use keepsake_contract::v1::record::Body;
use keepsake_contract::v1::{ImportResponse, Record};
use serde::Serialize;

use super::erasures::LastActive;
use super::read::Sources;

/// How many places a summary names.
const PLACES_NAMED: usize = 10;
const SKIPS_LISTED: usize = 1000;

/// What reading alone shows.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Survey {
    pub records: u64,
    pub skipped: u64,
    first_skipped: Vec<Skip>,
    pub omitted: BTreeMap<&'static str, u64>,
    pub unused_columns: BTreeSet<String>,
    pub undated: u64,
    pub assumed_utc: bool,
    #[serde(skip)]
    pub sources: Sources,
    #[serde(skip)]
    pub last_active: LastActive,
}

#[derive(Serialize)]
struct Skip {
    place: String,
    cause: String,
}

impl Survey {
    pub fn count(&mut self, record: Record) {
        self.records += 1;
        if let Some(Body::User(user)) = record.body {
            self.last_active.insert(record.user_id, from_wire(user.last_active_at));
        }
    }

    pub fn skip(&mut self, place: String, cause: String) {
        self.skipped += 1;
        if self.first_skipped.len() < SKIPS_LISTED {
            self.first_skipped.push(Skip { place, cause });
        }
    }
}

/// What the store answered.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tally {
    added: u64,
    present: u64,
    updated: u64,
    erased: u64,
    differing: u64,
    first_differing: Vec<String>,
    /// The documents of an imported folder that have no file any more.
    pub fileless: Vec<String>,
    /// Whether those were erased.
    pub pruned: bool,
    pub held_turns: u64,
    pub queued_turns: u64,
    /// Of the held turns from other systems.
    pub extraction: Estimate,
    #[serde(skip)]
    pub can_extract: bool,
}

impl Tally {
    pub fn add(&mut self, records: &[Record], places: &[String], answer: &ImportResponse) {
        self.added += u64::from(answer.added);
        self.present += u64::from(answer.present);
        self.updated += u64::from(answer.updated);
        self.erased += u64::from(answer.erased);
        self.differing += answer.differing.len() as u64;
        let differing = answer.differing.iter().filter_map(|&at| places.get(at as usize));
        self.first_differing.extend(differing.cloned());
        self.first_differing.truncate(PLACES_NAMED);
        self.held_turns += answer.held.len() as u64;
        self.extraction.add(answer.held.iter().filter_map(|&at| records.get(at as usize)));
        self.can_extract = answer.can_extract;
    }
}

/// What forming memories from turns would cost.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Estimate {
    pub turns: u64,
    calls: u64,
    input_tokens: u64,
}

impl Estimate {
    // As the writer fills its prompts, with room for its instructions and the known memories.
    const TURNS_A_CALL: u64 = 60;
    const BYTES_A_CALL: u64 = 48_000;
    const BYTES_A_REPLY: u64 = Self::BYTES_A_CALL / 12;
    const TOKENS_A_CALL: u64 = 2000;
    const TOKENS_A_TURN: u64 = 20;
    const BYTES_A_TOKEN: u64 = 4;

    /// The turns of one batch, where each session has a job of its own.
    fn add<'a>(&mut self, records: impl Iterator<Item = &'a Record>) {
        let mut sessions = BTreeMap::<_, (u64, u64)>::new();
        for record in records.filter(|record| !record.source_id.is_empty()) {
            let Some(Body::Turn(turn)) = &record.body else { continue };
            let most = if turn.role == "user" { Self::BYTES_A_CALL } else { Self::BYTES_A_REPLY };
            let (turns, bytes) = sessions.entry(&turn.session_id).or_default();
            (*turns, *bytes) = (*turns + 1, *bytes + most.min(turn.text.len() as u64));
        }
        for (turns, bytes) in sessions.into_values() {
            let calls = turns.div_ceil(Self::TURNS_A_CALL).max(bytes.div_ceil(Self::BYTES_A_CALL));
            self.turns += turns;
            self.calls += calls;
            self.input_tokens += calls * Self::TOKENS_A_CALL + turns * Self::TOKENS_A_TURN;
            self.input_tokens += bytes / Self::BYTES_A_TOKEN;
        }
    }
}

impl fmt::Display for Estimate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { turns, calls, input_tokens } = self;
        write!(f, "Forming memories would take about {input_tokens} input tokens")?;
        write!(f, " (turns: {turns}, model calls: {calls}).")
    }
}

impl fmt::Display for Survey {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { skipped, undated, .. } = self;
        if *skipped > 0 {
            write!(f, "\nSkipped for a fault: {skipped}.")?;
        }
        if !self.omitted.is_empty() {
            let omitted = self.omitted.iter().map(|(what, count)| format!("{what} ({count})"));
            write!(f, "\nLeft out on purpose: {}.", Vec::from_iter(omitted).join(", "))?;
        }
        if !self.unused_columns.is_empty() {
            let names = Vec::from_iter(self.unused_columns.iter().map(|name| format!("{name:?}")));
            write!(f, "\nColumns that are not used: {}.", names.join(", "))?;
        }
        if *undated > 0 {
            write!(f, "\nRows without a time, which take the file's: {undated}.")?;
        }
        if self.assumed_utc {
            write!(f, "\nTimes without an offset are read as UTC; --time-zone names another.")?;
        }
        Ok(())
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { added, present, updated, erased, differing, held_turns, queued_turns, .. } =
            self;
        write!(f, "Added: {added}. There already: {present}.")?;
        if *updated > 0 {
            write!(f, "\nOther versions of what was there: {updated}.")?;
        }
        if *erased > 0 {
            write!(f, "\nLeft out, as they were erased after an earlier import: {erased}.")?;
        }
        if *differing > 0 {
            let places = self.first_differing.join("; ");
            write!(f, "\nLeft out, as the store has something else: {differing} ({places}).")?;
        }
        if !self.fileless.is_empty() {
            let count = self.fileless.len();
            let first = self.fileless[..count.min(PLACES_NAMED)].join("; ");
            let fate = if self.pruned { "They are erased" } else { "--prune erases them" };
            write!(f, "\nDocuments whose file is gone: {count} ({first}). {fate}.")?;
        }
        if *held_turns > 0 {
            write!(f, "\nTurns that wait for Backfill to form their memories: {held_turns}.")?;
        }
        if *queued_turns > 0 {
            write!(f, "\nTurns whose memories are being formed: {queued_turns}.")?;
        }
        Ok(())
    }
}

/// It shows only on a terminal.
pub fn progress(step: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{msg:9} {wide_bar} {percent:>3}% {elapsed}");
    let bar = ProgressBar::no_length().with_style(style.expect("the template is valid"));
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar.with_message(step).with_finish(ProgressFinish::AndClear)
}
