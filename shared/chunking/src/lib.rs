//! Cuts documents into chunks, free of I/O.
//!
//! A document is first divided into parts at its headings, and no chunk crosses from one part into
//! the next. Neighbouring chunks of a part then share a section, which a recall can return.

mod code;
mod markdown;
pub mod meaning;
mod split;
#[cfg(test)]
mod tests;

use std::ops::Range;

use serde::{Deserialize, Serialize};
use strum::{EnumString, IntoStaticStr};

/// The most bytes in a section of several chunks.
const LONGEST_SECTION: usize = 8000;
/// In characters.
const LONGEST_HEADING: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Format {
    Text,
    Markdown,
    Code,
}

#[derive(Clone, Copy, Debug, PartialEq, EnumString, IntoStaticStr, Serialize, Deserialize)]
#[strum(serialize_all = "lowercase")]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    Size,
    Structure,
    Meaning,
}

/// How a document is read and cut.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Chunking {
    pub format: Format,
    /// Of code: a language's name or file extension.
    pub language: String,
    pub strategy: Strategy,
    /// The most characters in a chunk.
    pub size: usize,
    /// The most characters that a chunk cut by size repeats of the one before; less than `size`.
    pub overlap: usize,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Chunk {
    /// In bytes.
    pub range: Range<usize>,
    /// Outermost first. In code, the lines that open the blocks around the chunk.
    pub headings: Vec<String>,
    /// The stretch around the chunk, in bytes.
    pub section: Range<usize>,
}

/// A stretch of a document under one path of headings.
struct Part {
    range: Range<usize>,
    headings: Vec<String>,
}

/// Drops a byte order mark, and ends every line with `\n`.
pub fn normalise(text: &str) -> String {
    text.trim_start_matches('\u{FEFF}').replace("\r\n", "\n").replace('\r', "\n")
}

/// Cuts a normalised text by structure if `how` says so, and otherwise by size. For meaning, see
/// [`meaning`]. Gives `None` as soon as there are more than `most` chunks.
pub fn chunks(text: &str, how: &Chunking, most: usize) -> Option<Vec<Chunk>> {
    assemble(text, how, most, |part| {
        let text = &text[part];
        match (how.strategy, how.format) {
            (Strategy::Structure, Format::Markdown) => markdown::split(text, how.size),
            (Strategy::Structure, Format::Code) => code::split(text, &how.language, how.size),
            (Strategy::Structure, Format::Text) => split::by_size(text, how.size, 0),
            _ => split::by_size(text, how.size, how.overlap),
        }
    })
}

/// `cut` is given each part in turn, and gives ranges within it.
fn assemble(
    text: &str,
    how: &Chunking,
    most: usize,
    mut cut: impl FnMut(Range<usize>) -> Vec<Range<usize>>,
) -> Option<Vec<Chunk>> {
    let mut chunks = Vec::new();
    for part in parts(text, how.format) {
        let ranges = split::shifted(cut(part.range.clone()), part.range.start);
        let mut rest = &ranges[..];
        while let [first, others @ ..] = rest {
            let fitting =
                others.iter().take_while(|next| next.end - first.start <= LONGEST_SECTION);
            let siblings;
            (siblings, rest) = rest.split_at(1 + fitting.count());
            let section = first.start..siblings[siblings.len() - 1].end;
            chunks.extend(siblings.iter().map(|range| Chunk {
                range: range.clone(),
                headings: part.headings.clone(),
                section: section.clone(),
            }));
        }
        if chunks.len() > most {
            return None;
        }
    }
    if how.format == Format::Code {
        code::add_headings(text, &mut chunks);
    }
    Some(chunks)
}

fn parts(text: &str, format: Format) -> Box<dyn Iterator<Item = Part> + '_> {
    match format {
        Format::Markdown => Box::new(markdown::parts(text)),
        _ => Box::new(std::iter::once(Part { range: 0..text.len(), headings: Vec::new() })),
    }
}

fn heading(line: &str) -> String {
    line.trim().chars().take(LONGEST_HEADING).collect()
}
