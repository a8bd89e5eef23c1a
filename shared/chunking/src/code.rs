//! Source code: by its syntax tree where there is a grammar, and otherwise by its indentation.

use std::ops::Range;

use text_splitter::CodeSplitter;

use crate::split::{by_size, fits, ranges, shifted, windowed};
use crate::{Chunk, heading};

/// How many levels of blocks are opened, and named in a chunk's headings.
const DEEPEST: usize = 4;

pub fn split(text: &str, language: &str, size: usize) -> Vec<Range<usize>> {
    let grammar = match language.to_ascii_lowercase().as_str() {
        "go" => tree_sitter_go::LANGUAGE,
        "java" => tree_sitter_java::LANGUAGE,
        "python" | "py" => tree_sitter_python::LANGUAGE,
        "rust" | "rs" => tree_sitter_rust::LANGUAGE,
        "typescript" | "ts" => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
        "javascript" | "js" | "mjs" | "jsx" | "tsx" => tree_sitter_typescript::LANGUAGE_TSX,
        _ => return by_indentation(text, size, DEEPEST),
    };
    let splitter = CodeSplitter::new(grammar, size).expect("the grammars suit this tree-sitter");
    windowed(text, size, |window| ranges(splitter.chunk_indices(window)))
}

/// Packs whole blocks into chunks, and opens a block that is too long for one.
fn by_indentation(text: &str, size: usize, levels: usize) -> Vec<Range<usize>> {
    let mut chunks: Vec<Range<usize>> = Vec::new();
    for block in blocks(text) {
        let inside = &text[block.clone()];
        match chunks.last_mut() {
            Some(last) if fits(&text[last.start..block.end], size) => last.end = block.end,
            _ if fits(inside, size) => chunks.push(block),
            _ if levels == 0 => chunks.extend(shifted(by_size(inside, size, 0), block.start)),
            _ => chunks.extend(shifted(by_indentation(inside, size, levels - 1), block.start)),
        }
    }
    chunks
}

/// Divides `text` before the least indented of the lines that follow a blank one.
fn blocks(text: &str) -> Vec<Range<usize>> {
    let gap = |at: usize| &text[text[..at].trim_end().len()..at];
    let follows_blank = |at: usize| gap(at).matches('\n').count() > 1;
    let openers = || lines(text).skip(1).filter(|(at, _)| follows_blank(*at));
    let outermost = openers().map(|(_, line)| indentation(line)).min();
    let starts = openers().filter(|(_, line)| Some(indentation(line)) == outermost);
    let starts = lines(text).take(1).chain(starts).map(|(at, _)| at);
    let bounds: Vec<_> = starts.chain([text.len()]).collect();
    bounds.windows(2).map(|at| at[0]..at[0] + text[at[0]..at[1]].trim_end().len()).collect()
}

/// Gives each chunk the less indented lines above it, such as its class's and its function's.
pub fn add_headings(text: &str, chunks: &mut [Chunk]) {
    let mut chunks = chunks.iter_mut().peekable();
    let mut open: Vec<&str> = Vec::new();
    for (at, line) in lines(text) {
        // A line such as `{` or `) -> bool {` goes on with the one that opened its block.
        let continues = line.trim_start().starts_with(['{', ')']);
        let depth = indentation(line) + usize::from(continues);
        while open.pop_if(|above| indentation(above) >= depth).is_some() {}
        while let Some(chunk) = chunks.next_if(|chunk| chunk.range.start < at + line.len()) {
            let above = open.iter().take(DEEPEST);
            chunk.headings = above.map(|line| heading(line.trim_end_matches(['{', ':']))).collect();
        }
        if !continues {
            open.push(line);
        }
    }
}

/// The lines that are not blank, with their offsets.
fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let lines = text
        .split_inclusive('\n')
        .scan(0, |next, line| Some((std::mem::replace(next, *next + line.len()), line.trim_end())));
    lines.filter(|(_, line)| !line.is_empty())
}

fn indentation(line: &str) -> usize {
    line.bytes().take(200).take_while(|byte| matches!(byte, b' ' | b'\t')).count()
}
