//! Cuts CSV into cells. The `csv` crate would read a quote after a space as text, and would take
//! all the rest of a file into one cell after a quote that is never closed.

use std::io::BufRead;

use anyhow::{Context, Result, bail, ensure};

use super::text::{LineCount, as_utf8};

const MAX_ROW_BYTES: usize = 4 << 20;
const MOST_CELLS: usize = 20_000;
const OPEN_QUOTE: &str = "a quote opens in this row and is not closed where a cell ends";

pub struct Cells<Text> {
    text: Text,
    /// `None` in a file of one column.
    separator: Option<u8>,
    lines: LineCount,
}

#[derive(Clone, Copy, PartialEq)]
enum Within {
    Start,
    Bare,
    Quoted,
    /// After a quote, which either ends the cell or is doubled.
    Closed,
}

impl<Text: BufRead> Cells<Text> {
    pub fn new(text: Text, separator: Option<u8>) -> Self {
        Self { text, separator, lines: LineCount::default() }
    }

    /// The next row that is not blank, and the line where it starts.
    pub fn next_row(&mut self) -> Result<Option<(u64, Vec<String>)>> {
        while !self.text.fill_buf()?.is_empty() {
            let line = self.lines.current();
            let cells = self.cells().with_context(|| format!("line {line}"))?;
            if cells.iter().any(|cell| !cell.trim().is_empty()) {
                return Ok(Some((line, cells)));
            }
        }
        Ok(None)
    }

    fn cells(&mut self) -> Result<Vec<String>> {
        let (mut cells, mut cell, mut within) = (Vec::new(), Vec::new(), Within::Start);
        for _ in 0..MAX_ROW_BYTES {
            let byte = self.text.fill_buf()?.first().copied();
            if let Some(byte) = byte {
                self.text.consume(1);
                self.lines.pass(byte);
            }
            match (within, byte) {
                (Within::Quoted, None) => bail!(OPEN_QUOTE),
                (Within::Quoted, Some(b'"')) => within = Within::Closed,
                (Within::Quoted, Some(byte)) => cell.push(byte),
                (_, None | Some(b'\n' | b'\r')) => {
                    cells.push(as_utf8(&cell)?.to_owned());
                    return Ok(cells);
                }
                _ if byte == self.separator => {
                    ensure!(cells.len() < MOST_CELLS, "a row may have {MOST_CELLS} cells at most");
                    cells.push(as_utf8(&cell)?.to_owned());
                    cell.clear();
                    within = Within::Start;
                }
                (Within::Start, Some(b' ')) => {}
                (Within::Start, Some(b'"')) => within = Within::Quoted,
                (Within::Closed, Some(b'"')) => {
                    cell.push(b'"');
                    within = Within::Quoted;
                }
                (Within::Closed, Some(b' ')) if self.is_before_end()? => {}
                // The quotes were part of the text, as in: "Hi" she said.
                (Within::Closed, Some(byte)) => {
                    let is_one_cell = |byte: &u8| !b"\r\n".contains(byte);
                    ensure!(cell.iter().all(is_one_cell), OPEN_QUOTE);
                    cell = [b"\"", &cell[..], b"\"", &[byte]].concat();
                    within = Within::Bare;
                }
                (Within::Start | Within::Bare, Some(byte)) => {
                    cell.push(byte);
                    within = Within::Bare;
                }
            }
        }
        bail!("a row may have {MAX_ROW_BYTES} bytes at most; perhaps {OPEN_QUOTE}")
    }

    /// Whether a space or the end of the cell comes next.
    fn is_before_end(&mut self) -> Result<bool> {
        let next = self.text.fill_buf()?.first().copied();
        Ok(next == self.separator || next.is_none_or(|byte| b" \r\n".contains(&byte)))
    }
}
