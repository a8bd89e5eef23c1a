//! Turns files into records, with no server. `input` picks a file's reader:
//!
//! - `table` (over `cells`) and `json` (over `scanner`) give rows of `fields`, of which `rows`
//!   makes turns and memories. A chat's `messages` first go through `conversation`.
//! - `documents` and `export` give records directly.
//!
//! All of them report to one [`Reader`].

mod cells;
mod conversation;
mod documents;
mod export;
mod fields;
mod input;
mod json;
mod messages;
mod options;
mod rows;
mod scanner;
mod table;
#[cfg(test)]
mod tests;
mod text;

use std::collections::{BTreeSet, HashMap};

use anyhow::{Result, ensure};
use chrono::{DateTime, Utc};
use indicatif::ProgressBar;
use keepsake_contract::v1::Record;

use crate::dates::{Dates, cut};
pub use documents::{FOLDER_KEY, Folder, Sources};
pub use input::{Input, read_all};
pub use options::Options;
use options::{Format, Kind};

/// So many rows without a user, before any with one, show that the file names none.
const MOST_OWNERLESS: u64 = 100;
const UNUSED_NAMED: usize = 32;
pub const NO_USER: &str = "it names no user; pass --user ID, or --column user=NAME";

pub enum Finding {
    Record(Box<Record>),
    /// A row with a fault, and its cause.
    Skipped(String),
    /// What imports leave out on purpose, named in the plural.
    Omitted(&'static str),
}

/// Takes each finding with its place. An error stops the reading.
pub type Sink<'a> = &'a mut dyn FnMut(String, Finding) -> Result<()>;

pub struct Reader<'a> {
    pub options: &'a Options,
    sink: Sink<'a>,
    pub progress: ProgressBar,
    /// Named in places, where an import has several files.
    pub file: String,
    /// The time of rows that have none.
    pub file_time: DateTime<Utc>,
    pub dates: Dates,
    /// Where `dates` met the first ambiguous one.
    pub ambiguous_at: Option<String>,
    pub undated: u64,
    pub unused: BTreeSet<String>,
    /// How often each turn without an id has occurred, by its hash.
    pub repeats: HashMap<u64, u32>,
    pub sources: Sources,
    first_owner: Option<String>,
    ownerless: u64,
}

impl<'a> Reader<'a> {
    pub fn new(options: &'a Options, progress: ProgressBar, sink: Sink<'a>) -> Self {
        Self {
            options,
            sink,
            progress,
            file: String::new(),
            file_time: Utc::now(),
            dates: Dates::new(options.date_order, options.time_zone.unwrap_or_default()),
            ambiguous_at: None,
            undated: 0,
            unused: BTreeSet::new(),
            repeats: HashMap::new(),
            sources: Sources::default(),
            first_owner: None,
            ownerless: 0,
        }
    }

    pub fn found(&mut self, place: &str, finding: Finding) -> Result<()> {
        let place = match (&*self.file, place) {
            (name, "") | ("", name) => name.to_owned(),
            (file, place) => format!("{file}, {place}"),
        };
        if self.dates.ambiguous.is_some() {
            self.ambiguous_at.get_or_insert_with(|| place.clone());
        }
        (self.sink)(place, finding)
    }

    pub fn skip(&mut self, place: &str, cause: impl ToString) -> Result<()> {
        self.found(place, Finding::Skipped(cause.to_string()))
    }

    /// Passes on a record that is within the contract's limits.
    pub fn emit(&mut self, place: &str, mut record: Record) -> Result<()> {
        let checked = keepsake_contract::check(&mut record);
        match checked.and_then(|_| keepsake_contract::records::check_body(&record)) {
            Ok(()) => self.found(place, Finding::Record(Box::new(record))),
            Err(fault) => self.skip(place, fault.message),
        }
    }

    pub fn has_owner(&self) -> bool {
        self.options.user.is_some() || self.options.project_wide
    }

    /// An empty record of whoever is to have a row that the file gives to `named`, if anyone is.
    /// Two people's rows never go to one.
    pub fn owned(&mut self, place: &str, named: &str) -> Result<Option<Record>> {
        let Options { user, project_wide, .. } = self.options;
        if !named.is_empty() {
            let is_only = self.first_owner.get_or_insert_with(|| named.into()) == named;
            ensure!(!project_wide, "{place}: it names a user, so it cannot be --project-wide");
            ensure!(
                is_only || user.is_none(),
                "{place}: --user needs a file of one user, and this holds more"
            );
        } else if !self.has_owner() {
            self.ownerless += 1;
            ensure!(self.first_owner.is_some() || self.ownerless < MOST_OWNERLESS, NO_USER);
            return Ok(None);
        }
        let user_id = user.clone().unwrap_or_else(|| named.into());
        Ok(Some(Record { user_id, project_wide: *project_wide, ..Record::default() }))
    }

    pub fn note_unused(&mut self, column: &str) {
        // mem0's hash of the text holds nothing that could be missed.
        if self.unused.len() < UNUSED_NAMED && !["", "hash"].contains(&column.trim()) {
            self.unused.insert(cut(column.trim()).into());
        }
    }
}
