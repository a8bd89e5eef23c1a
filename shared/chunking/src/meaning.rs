//! Cutting where the subject changes. The caller embeds a text's [`units`], passes the vectors in
//! order to a [`Drift`], and gets the [`chunks`].

use std::collections::VecDeque;
use std::ops::Range;

use keepsake_recall::text::sentences;

use crate::split::{by_size, fits, shifted};
use crate::{Chunk, Chunking, assemble, parts};

/// A unit of fewer bytes says too little to be embedded alone.
const SHORTEST_UNIT: usize = 24;
/// How many units on each side of a gap are compared.
const REACH: usize = 2;
/// The share of a document's gaps that count as a change of subject.
const CHANGES: f32 = 0.1;

/// The sentences of `text`, with very short ones joined and very long ones cut.
pub fn units(text: &str, how: &Chunking) -> Vec<Range<usize>> {
    let mut all = Vec::new();
    for part in parts(text, how.format) {
        let first = all.len();
        for sentence in shifted(sentences(&text[part.range.clone()]), part.range.start) {
            let words = &text[sentence.clone()];
            match all[first..].last_mut() {
                Some(Range { start, end })
                    if *end - *start < SHORTEST_UNIT
                        && fits(&text[*start..sentence.end], how.size) =>
                {
                    *end = sentence.end;
                }
                _ if fits(words, how.size) => all.push(sentence),
                _ => all.extend(shifted(by_size(words, how.size, 0), sentence.start)),
            }
        }
    }
    all
}

/// How alike the text is across each gap between units. It keeps only the last few vectors.
#[derive(Default)]
pub struct Drift {
    recent: VecDeque<Vec<f32>>,
    /// For the gap before each unit, the sum and the number of the cosines across it.
    gaps: Vec<(f32, f32)>,
}

impl Drift {
    /// Takes the next unit's vector, of unit length.
    pub fn push(&mut self, vector: Vec<f32>) {
        let at = self.gaps.len();
        self.gaps.push((0.0, 0.0));
        for (back, earlier) in (1..).zip(&self.recent) {
            let cosine: f32 = earlier.iter().zip(&vector).map(|(a, b)| a * b).sum();
            let across = (at + 1 - back).max((at + 1).saturating_sub(REACH));
            for (sum, count) in &mut self.gaps[across..=at.min(at - back + REACH)] {
                (*sum, *count) = (*sum + cosine, *count + 1.0);
            }
        }
        self.recent.push_front(vector);
        self.recent.truncate(2 * REACH - 1);
    }
}

/// Cuts at the gaps that are among the least alike in the document, and wherever a chunk would
/// grow too long, at the least alike gap of its second half.
pub fn chunks(
    text: &str,
    how: &Chunking,
    most: usize,
    units: &[Range<usize>],
    drift: &Drift,
) -> Option<Vec<Chunk>> {
    let likeness: Vec<_> = drift.gaps.iter().map(|(sum, count)| sum / count.max(1.0)).collect();
    let mut sorted: Vec<_> = likeness.iter().skip(1).copied().collect();
    sorted.sort_by(f32::total_cmp);
    let usual = sorted.get((sorted.len() as f32 * CHANGES) as usize + 1).copied();
    let is_change = |at: usize| {
        let around = &likeness[(at - 1).max(1)..likeness.len().min(at + 2)];
        usual.is_some_and(|usual| likeness[at] < usual) && around.iter().all(|&l| likeness[at] <= l)
    };

    let mut first = 0;
    assemble(text, how, most, |part| {
        let end = units.partition_point(|unit| unit.start < part.end);
        let mut cut = Vec::new();
        while first < end {
            let start = units[first].start;
            let overflows = |at: &usize| !fits(&text[start..units[*at].end], how.size);
            let next = match (first + 1..end).find(|at| overflows(at) || is_change(*at)) {
                Some(at) if !is_change(at) => {
                    let gaps = (first.midpoint(at) + 1..=at).rev();
                    gaps.min_by(|&a, &b| likeness[a].total_cmp(&likeness[b])).unwrap_or(at)
                }
                change => change.unwrap_or(end),
            };
            cut.push(start - part.start..units[next - 1].end - part.start);
            first = next;
        }
        cut
    })
}
