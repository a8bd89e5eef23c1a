//! The options that say how to read.

use anyhow::{Context, Result};
use chrono_tz::Tz;
use clap::builder::NonEmptyStringValueParser;
use encoding_rs::Encoding;

use super::fields::{Alias, alias};
use crate::dates::Order;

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
