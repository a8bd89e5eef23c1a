//! Options that several commands share.

use chrono::{DateTime, Utc};
use clap::builder::NonEmptyStringValueParser;

use crate::dates::Dates;

#[derive(clap::Args)]
pub struct Whose {
    /// Whose memory to use
    #[arg(long, global = true, default_value = "me", value_name = "ID")]
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    user: String,
    /// Use what all the project's users share
    #[arg(long, global = true, conflicts_with = "user")]
    project_wide: bool,
}

impl Whose {
    /// A request's `user_id` and `project_wide`.
    pub fn fields(&self) -> (String, bool) {
        (if self.project_wide { String::new() } else { self.user.clone() }, self.project_wide)
    }
}

/// A time as an import reads it, unless it is ambiguous.
pub fn time(text: &str) -> Result<DateTime<Utc>, String> {
    let mut dates = Dates::default();
    let time = dates.read(text).map_err(|error| error.to_string())?;
    dates.order().map(|_| time).map_err(|_| "it is ambiguous; write it as YYYY-MM-DD".into())
}
