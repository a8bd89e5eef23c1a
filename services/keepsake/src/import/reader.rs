//! What the readers of all formats share: the options, and where their findings go.

use std::collections::{BTreeSet, HashMap};

use anyhow::{Context, Result, ensure};
use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use clap::builder::NonEmptyStringValueParser;
use encoding_rs::Encoding;
use indicatif::ProgressBar;
use keepsake_contract::v1::Record;

use super::fields::{Alias, alias};
use crate::dates::{Dates, Order, cut};

/// So many rows without a user, before any with one, show that the file names none.
const MOST_OWNERLESS: u64 = 100;
const UNUSED_NAMED: usize = 32;
pub const NO_USER: &str = "it names no user; pass --user ID, or --column user=NAME";

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Reading")]
pub struct Options {
    /// [default: worked out from the file]
    #[arg(long, value_enum)]
    pub format: Option<Format>,
    /// Store a file of one user, or of none, under this id
    #[arg(long, value_name = "ID", value_parser = NonEmptyStringValueParser::new())]
    pub user: Option<String>,
    /// Store memories or documents for all the project's users
    #[arg(long, conflicts_with = "user")]
    pub project_wide: bool,
    /// What the rows are [default: turns if they have a role or a speaker]
    #[arg(long = "as", value_enum, value_name = "KIND")]
    pub kind: Option<Kind>,
    /// Read a field from a column of another name, such as text=Remark
    #[arg(long = "column", value_name = "FIELD=NAME", value_parser = alias)]
    pub aliases: Vec<Alias>,
    /// How to read 03/04/2025 [default: as the file's other dates show]
    #[arg(long, value_enum, value_name = "ORDER")]
    pub date_order: Option<Order>,
    /// The zone of times that have no offset, such as Europe/Lisbon [default: UTC]
    #[arg(long, value_name = "ZONE")]
    pub time_zone: Option<Tz>,
    /// Such as windows-1252 [default: UTF-8, or what a byte order mark says]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,
    /// What the ids of documents start with [default: their folder's name and a slash]
    #[arg(long, value_name = "TEXT")]
    pub prefix: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum)]
pub enum Format {
    /// What `keepsake export` writes
    Keepsake,
    /// A ChatGPT or Claude export, a mem0 dump, or rows as JSON or JSON Lines
    #[value(aliases = ["chatgpt", "claude", "mem0", "jsonl"])]
    Json,
    /// Rows under a header, divided by commas, semicolons, tabs or bars
    #[value(alias = "tsv")]
    Csv,
    /// Text, Markdown and code files
    Documents,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Kind {
    Memories,
    Turns,
}

fn encoding(label: &str) -> Result<&'static Encoding> {
    Encoding::for_label_no_replacement(label.as_bytes()).context("it is no encoding's name")
}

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
        if self.unused.len() < UNUSED_NAMED && !column.trim().is_empty() {
            self.unused.insert(cut(column.trim()).into());
        }
    }
}
