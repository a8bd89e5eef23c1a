//! Reads CSV. The header is the line, and the separator the one, that give the most known names.

use std::cmp::Reverse;
use std::io::BufRead;

use anyhow::{Context, Result, bail, ensure};

use super::cells::Cells;
use super::fields::{Alias, Column, Field, Row, column};
use super::{Finding, NO_USER, Reader};

/// How far down the header may be.
const FIRST_LINES: usize = 30;
const ABOVE: &str = "lines above the header";

pub struct Header {
    line: u64,
    separator: Option<u8>,
    /// How many of its names are known.
    pub known: usize,
    /// No title stands above it.
    pub is_first: bool,
}

pub fn find_header(head: &str, aliases: &[Alias]) -> Option<Header> {
    let head = keepsake_chunking::normalise(head);
    // Excel's own way to name the separator.
    let named = head.trim_start_matches('"').strip_prefix("sep=").and_then(|it| it.bytes().next());
    let separators = named.map_or(b",;\t|".to_vec(), |named| vec![named]);
    let is_above = |line: &&str| line.trim().is_empty() || line.contains("sep=");
    let first = head.lines().take_while(is_above).count() as u64 + 1;
    let header = |(text, line): (&str, u64), separator: u8| {
        let (_, names) = Cells::new(text.as_bytes(), Some(separator)).next_row().ok()??;
        let columns = Vec::from_iter(names.iter().filter_map(|name| column(name, aliases)));
        let separator = (names.len() > 1).then_some(separator);
        let has_text = columns.iter().any(|column| column.field == Field::Text);
        // Where names are unknown, a lone "Note" further down is a value rather than a header.
        let (known, is_first) = (columns.len(), line <= first);
        (has_text && (is_first || known > 1)).then_some(Header { line, separator, known, is_first })
    };
    let lines = head.lines().zip(1..).take(FIRST_LINES);
    let found = lines.flat_map(|line| separators.iter().filter_map(move |&it| header(line, it)));
    found.min_by_key(|it| (Reverse(it.known), it.line, it.separator.is_none()))
}

pub fn read(reader: &mut Reader, head: &str, text: impl BufRead) -> Result<()> {
    let aliases = &reader.options.aliases;
    let header = find_header(head, aliases).context(
        "no header names a column of text (such as text, memory, content or message); \
         add one, or pass --column text=NAME",
    )?;
    let mut cells = Cells::new(text, header.separator);
    let mut names = loop {
        match cells.next_row()?.context("the header is inside a quoted cell")? {
            (line, names) if line >= header.line => break names,
            (_, cells) if cells[0].starts_with("sep=") => {}
            (line, _) => reader.found(&format!("line {line}"), Finding::Omitted(ABOVE))?,
        }
    };
    while names.pop_if(|name| name.trim().is_empty()).is_some() {}
    let columns = best_columns(&names, aliases);
    for (name, _) in names.iter().zip(&columns).filter(|(_, column)| column.is_none()) {
        reader.note_unused(name);
    }
    let has = |field| columns.iter().flatten().any(|column| column.field == field);
    ensure!(has(Field::User) || reader.has_owner(), NO_USER);
    if let Some(alias) = aliases.iter().find(|alias| !has(alias.field)) {
        bail!("the header lacks the name of --column {}", alias.field.name());
    }

    while let Some((line, values)) = cells.next_row()? {
        let (place, width) = (format!("line {line}"), names.len());
        if values == ["```"] {
            continue;
        }
        // Cells that are too few or too many may all be in the wrong columns.
        if values.len() < width || values[width..].iter().any(|it| !it.trim().is_empty()) {
            let count = values.len();
            let cause = "a cell with a separator or a line break in it needs quotes";
            reader.skip(&place, format!("it has {count} cells and the header {width}; {cause}"))?;
        } else if values[..width] == names[..] {
            reader.found(&place, Finding::Omitted("repeats of the header"))?;
        } else {
            let mut row = Row::default();
            for (column, value) in columns.iter().zip(values) {
                column.iter().for_each(|&column| row.put(column, value.as_str().into()));
            }
            reader.row(&place, &row)?;
        }
    }
    Ok(())
}

/// What each name stands for, where no other stands better for the same.
fn best_columns(names: &[String], aliases: &[Alias]) -> Vec<Option<Column>> {
    let all = Vec::from_iter(names.iter().map(|name| column(name, aliases)));
    let known = || all.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?)));
    let best = |field| known().filter(|it| it.1.field == field).min_by_key(|it| it.1.rank);
    let is_best = |at, column: &Column| best(column.field).is_some_and(|best| best.0 == at);
    all.iter().enumerate().map(|(at, it)| it.filter(|column| is_best(at, column))).collect()
}
