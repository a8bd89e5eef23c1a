//! How an item is cut for embedding.

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use crate::text::{clip, sentences, word_pieces};
use crate::{Item, Kind};

/// Estimated word pieces in a passage with its heading. The smallest embedder reads 256.
const CAPACITY: usize = 220;
const HEADING_CAPACITY: usize = 80;

static WORD: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\S{1,24}").expect("the pattern is valid"));

/// The passages of `item`: where each lies in its text, and the string to embed for it.
pub fn passages(item: &Item) -> Vec<(Range<usize>, String)> {
    let heading = heading(item);
    cut(&item.text, CAPACITY - word_pieces(&heading))
        .into_iter()
        .map(|range| (range.clone(), format!("{heading}{}", &item.text[range])))
        .collect()
}

/// A chunk's place in its document, which is embedded and searched with each of its passages.
/// A turn gets no speaker's name: the name would outweigh what a short turn says.
pub(crate) fn heading(item: &Item) -> String {
    let Kind::Chunk(chunk) = &item.kind else { return String::new() };
    let parts = [&chunk.title].into_iter().chain(&chunk.headings).chain([&chunk.context]);
    let heading = parts.filter(|part| !part.is_empty()).cloned().collect::<Vec<_>>().join(" > ");
    if heading.is_empty() { heading } else { format!("{}: ", clip(&heading, HEADING_CAPACITY)) }
}

/// Cuts `text` into pieces of about equal size, at paragraphs if it can, else at sentences.
fn cut(text: &str, capacity: usize) -> Vec<Range<usize>> {
    let units = units(text, capacity);
    let mut left: usize = units.iter().map(|(_, cost)| cost).sum();
    let mut pieces: Vec<Range<usize>> = Vec::new();
    let mut size = 0;
    for (unit, cost) in units {
        let rest = size + left;
        let share = rest / rest.div_ceil(capacity).max(1);
        let is_full = |piece: &Range<usize>| {
            let at_paragraph = text[piece.end..unit.start].contains("\n\n");
            let has_share = size >= share || (at_paragraph && size * 4 >= share * 3);
            size + cost > capacity || (rest > capacity && has_share)
        };
        match pieces.last_mut() {
            Some(piece) if !is_full(piece) => piece.end = unit.end,
            _ => {
                pieces.push(unit);
                size = 0;
            }
        }
        size += cost;
        left -= cost;
    }
    pieces
}

/// Sentences with their sizes; one that is too long gives its words instead.
fn units(text: &str, capacity: usize) -> Vec<(Range<usize>, usize)> {
    let mut units = Vec::new();
    for sentence in sentences(text) {
        let cost = word_pieces(&text[sentence.clone()]);
        if cost <= capacity {
            units.push((sentence, cost));
        } else {
            units.extend(WORD.find_iter(&text[sentence.clone()]).map(|word| {
                let range = sentence.start + word.start()..sentence.start + word.end();
                (range, word_pieces(word.as_str()))
            }));
        }
    }
    units
}
