//! What commands show and ask. Results go to standard output, and all else to standard error.

use std::fmt::{Display, Write as _};
use std::io::{self, ErrorKind, IsTerminal, Write, stderr, stdin, stdout};

use anyhow::{Result, ensure};
use comfy_table::{ColumnConstraint, ContentArrangement, Table, presets};
use keepsake_contract::time::from_wire;
use prost_reflect::ReflectMessage;
use prost_types::Timestamp;

use crate::exit::Ending;

#[derive(clap::Args)]
pub struct Output {
    /// Print JSON, for scripts
    #[arg(long, global = true)]
    pub json: bool,
}

impl Output {
    /// Prints an answer as the HTTP API gives it, or else as `for_people` does.
    pub fn show<Answer: ReflectMessage>(
        &self,
        answer: &Answer,
        for_people: impl FnOnce(&Answer) -> io::Result<()>,
    ) -> Result<()> {
        Ok(match self.json {
            true => print_json(&keepsake_contract::json::encode(&answer.transcode_to_dynamic())),
            false => for_people(answer),
        }?)
    }
}

/// Text for a terminal, without the control characters that could drive it.
pub fn printable(text: &str) -> String {
    text.replace(|c| drives_terminal(c) && c != '\n' && c != '\t', "")
}

/// Control characters, and those that turn the direction of what follows.
fn drives_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{202A}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Work goes on if the reader has gone, so that the exit code still tells how it went.
pub fn print(text: impl Display) -> io::Result<()> {
    match writeln!(stdout(), "{}", printable(&text.to_string())) {
        Err(error) if error.kind() == ErrorKind::BrokenPipe => Ok(()),
        outcome => outcome,
    }
}

pub fn print_json(json: &str) -> io::Result<()> {
    writeln!(stdout(), "{}", json_for_terminal(json))
}

/// The same line of JSON, with escapes for what JSON allows and a terminal would obey.
pub fn json_for_terminal(json: &str) -> String {
    let mut line = String::with_capacity(json.len());
    for c in json.chars() {
        match drives_terminal(c) {
            true => write!(line, "\\u{:04x}", u32::from(c)).expect("it is a string"),
            false => line.push(c),
        }
    }
    line
}

/// A remark. Work goes on if nobody reads it.
pub fn note(text: impl Display) {
    writeln!(stderr(), "{}", printable(&text.to_string())).ok();
}

/// One line a row, but that a terminal wraps the last column. With no rows it says `empty`.
pub fn table<const N: usize>(
    header: [&str; N],
    rows: impl IntoIterator<Item = [String; N]>,
    empty: &str,
) -> io::Result<()> {
    let mut table = Table::new();
    table.load_style(presets::NOTHING).set_content_arrangement(ContentArrangement::Dynamic);
    table.set_header(header).add_rows(rows.into_iter().map(|row| row.map(|it| excerpt(&it))));
    if table.is_empty() {
        note(empty);
        return Ok(());
    }
    table.set_constraints(vec![ColumnConstraint::ContentWidth; N - 1]);
    for column in table.column_iter_mut() {
        column.set_padding((0, 2));
    }
    print(table.trim_fmt())
}

/// The start of a text, on one line, so that it cannot pass for other rows.
pub fn excerpt(text: &str) -> String {
    const MOST_CHARACTERS: usize = 400;
    let mut line = printable(text).split_whitespace().collect::<Vec<_>>().join(" ");
    if let Some((end, _)) = line.char_indices().nth(MOST_CHARACTERS) {
        line.replace_range(end.., "…");
    }
    line
}

/// In UTC.
pub fn day(time: Option<Timestamp>) -> String {
    from_wire(time).map(|time| time.format("%F").to_string()).unwrap_or_default()
}

pub fn can_ask() -> bool {
    stdin().is_terminal() && stderr().is_terminal()
}

/// Only a typed yes is one.
pub async fn ask(question: &str) -> Result<bool> {
    write!(stderr(), "{} [y/N] ", printable(question))?;
    let answer = tokio::task::spawn_blocking(|| stdin().lines().next().transpose()).await??;
    Ok(answer.is_some_and(|it| ["y", "yes"].contains(&&*it.trim().to_lowercase())))
}

/// Fails unless `yes` is set or the user agrees to the question, which is worked out only then.
pub async fn confirm(yes: bool, question: impl Future<Output = Result<String>>) -> Result<()> {
    if !yes {
        ensure!(can_ask(), Ending::Unconfirmed);
        ensure!(ask(&question.await?).await?, Ending::Declined);
    }
    Ok(())
}
