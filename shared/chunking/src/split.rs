//! Cutting by size, and running a splitter in linear time.

use std::ops::Range;

use text_splitter::{ChunkConfig, TextSplitter};

/// How many chunks' worth of text a splitter sees at once.
const CHUNKS_A_WINDOW: usize = 16;

/// Cuts at paragraphs if it can, else at lines, sentences, words or characters.
pub fn by_size(text: &str, size: usize, overlap: usize) -> Vec<Range<usize>> {
    let config = ChunkConfig::new(size).with_overlap(overlap);
    let splitter = TextSplitter::new(config.expect("the overlap is less than the size"));
    windowed(text, size, |window| ranges(splitter.chunk_indices(window)))
}

/// The splitters look over all the remaining text for each chunk, so they get it a window at a
/// time. A window's last chunks are cut again with the next, from an unindented line if possible.
pub fn windowed(
    text: &str,
    size: usize,
    split: impl Fn(&str) -> Vec<Range<usize>>,
) -> Vec<Range<usize>> {
    let (mut all, mut from) = (Vec::new(), 0);
    while from < text.len() {
        let length = text[from..].char_indices().nth(size * CHUNKS_A_WINDOW);
        let end = length.map_or(text.len(), |(length, _)| from + length);
        let mut cut = shifted(split(&text[from..end]), from);
        let is_late = |chunk: &Range<usize>| end < text.len() && chunk.start > from.midpoint(end);
        let is_unindented = |chunk: &Range<usize>| {
            text[..chunk.start].ends_with('\n') && !text[chunk.start..].starts_with([' ', '\t'])
        };
        let again = cut.iter().rposition(|chunk| is_late(chunk) && is_unindented(chunk));
        let again = again.or_else(|| cut.iter().rposition(is_late));
        from = again.map_or(end, |at| cut[at].start);
        cut.truncate(again.unwrap_or(cut.len()));
        all.append(&mut cut);
    }
    all
}

pub fn ranges<'a>(chunks: impl Iterator<Item = (usize, &'a str)>) -> Vec<Range<usize>> {
    let chunks = chunks.filter(|(_, chunk)| !chunk.trim().is_empty());
    chunks.map(|(at, chunk)| at..at + chunk.len()).collect()
}

pub fn shifted(ranges: Vec<Range<usize>>, by: usize) -> Vec<Range<usize>> {
    ranges.into_iter().map(|range| range.start + by..range.end + by).collect()
}

/// Whether `text` has at most `size` characters, in time that does not grow with it.
pub fn fits(text: &str, size: usize) -> bool {
    text.len() <= size || text.chars().nth(size).is_none()
}
