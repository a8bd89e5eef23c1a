//! The options that say whose memory is meant.

use clap::builder::NonEmptyStringValueParser;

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
