//! The first pass: how well every item of one source matches, by meaning and by keyword.

use chrono::Offset;

use super::question::{Keyword, Mask, Question};
use crate::index::vector::Vector;
use crate::index::{Outline, Row};
use crate::text::english::Cues;
use crate::{Index, Query, Role, Source};

/// BM25's saturation and length normalisation.
const K1: f32 = 0.9;
const B: f32 = 0.3;

#[derive(Clone, Copy, Default)]
pub struct Match {
    /// The calibrated cosine, from 0; for a passage without one, a guess from its keywords.
    pub meaning: f32,
    /// BM25, where 1 is every keyword once in a passage of average length.
    pub keyword: f32,
    /// The keywords that occur, not counting their variants.
    pub exact: Mask,
    /// The keywords that occur in any form, outside a question and in one.
    pub stated: Mask,
    pub asked: Mask,
    /// For an item: how far it comes from whom the question is about, and from the time named.
    pub speaker: f32,
    pub time: f32,
}

impl Match {
    pub fn keywords(&self) -> Mask {
        self.stated | self.asked
    }
}

pub struct Scan<'a> {
    pub index: &'a Index,
    /// By row.
    pub passages: Vec<Match>,
    /// The best of each item's passages, by slot; `None` for an item that the query rules out.
    pub items: Vec<Option<Match>>,
    /// The highest `meaning` and `keyword` among the items.
    pub best: (f32, f32),
}

impl<'a> Scan<'a> {
    pub fn new(source: &Source<'a>, query: &Query, question: &Question) -> Self {
        let index = source.index;
        let mut passages = vec![Match::default(); index.rows.capacity()];
        let mut counts = vec![0.0; passages.len()];
        for (keyword, bit) in question.keywords.iter().zip(0..) {
            match_keyword(index, question, (keyword, 1 << bit), &mut passages, &mut counts);
        }
        let mut items = admit(index, query, question);
        let mut best = (0f32, 0f32);
        let vector = Vector::new(source.vector.unwrap_or_default());
        for (key, row) in &index.rows {
            let Some(item) = &mut items[row.entry as usize] else { continue };
            let passage = &mut passages[key];
            passage.meaning = match vector.cosine(&row.vector) {
                Some(cosine) => source.calibration.scale(cosine).max(0.0),
                None => passage.keyword.sqrt(),
            };
            item.meaning = item.meaning.max(passage.meaning);
            item.keyword = item.keyword.max(passage.keyword);
            item.exact |= passage.exact;
            item.stated |= passage.stated;
            item.asked |= passage.asked;
            best = (best.0.max(passage.meaning), best.1.max(passage.keyword));
        }
        Self { index, passages, items, best }
    }

    /// The passage of an item that matches best, and how; `None` for a blank item.
    pub fn best_passage(&self, slot: usize) -> Option<(&'a Row, &Match)> {
        let strength = |passage: &Match| passage.meaning + passage.keyword;
        let rows = self.index.rows_of(slot).map(|(key, row)| (row, &self.passages[key]));
        rows.reduce(|best, next| if strength(next.1) > strength(best.1) { next } else { best })
    }
}

/// Adds one keyword's BM25 to the passages that hold it. `counts` is left as it came: all zero.
fn match_keyword(
    index: &Index,
    question: &Question,
    (keyword, bit): (&Keyword, Mask),
    passages: &mut [Match],
    counts: &mut [f32],
) {
    let forms = || [&keyword.term].into_iter().chain(&keyword.variants);
    for &term in forms() {
        let is_exact = term == keyword.term;
        for posting in index.keywords.postings(term) {
            let passage = &mut passages[posting.row()];
            counts[posting.row()] += if is_exact { posting.count() } else { 0.5 };
            passage.exact |= bit * Mask::from(is_exact);
            passage.stated |= bit * Mask::from(posting.is_stated());
            passage.asked |= bit * Mask::from(posting.is_asked());
        }
    }
    for posting in forms().flat_map(|&term| index.keywords.postings(term)) {
        let count = std::mem::take(&mut counts[posting.row()]);
        let length = f32::from(index.rows[posting.row()].wording.length);
        let damping = K1 * (1.0 - B + B * length / question.mean_length);
        passages[posting.row()].keyword += keyword.weight * count * (K1 + 1.0) / (count + damping);
    }
}

/// The items that pass the query's filters, matched so far only by speaker and time.
fn admit(index: &Index, query: &Query, question: &Question) -> Vec<Option<Match>> {
    let mut items = vec![None; index.entries.capacity()];
    let is_open = query.filter.is_open() && query.as_of.is_none();
    // Today's offset is at most an hour off, and far cheaper than a look-up for every item.
    let offset = query.now.with_timezone(&query.zone).offset().fix();
    // Items come in runs of one day.
    let mut last = None;
    let mut nearness = |day| match last {
        Some((same, nearness)) if same == day => nearness,
        _ => last.insert((day, question.nearness(day))).1,
    };
    for (slot, outline) in &index.outlines {
        let item = (!(is_open && outline.is_plain)).then(|| index.item(slot));
        if item.is_none_or(|item| query.filter.admits(item) && query.moment().includes(item)) {
            let mut time = 0.0;
            if !question.periods.is_empty() {
                let happened = item.and_then(|item| item.memory()?.occurred_on);
                let said = || outline.time.with_timezone(&offset).date_naive();
                time = nearness(happened.unwrap_or_else(said));
            }
            items[slot] =
                Some(Match { speaker: speaker(outline, question), time, ..Match::default() });
        }
    }
    query.exclude.iter().filter_map(|&id| index.slot(id)).for_each(|slot| items[slot] = None);
    items
}

/// A name points to its speaker. Less surely, "I" points to the user and "you" to the assistant.
/// Memories and documents have no speaker, which must not count against them.
fn speaker(outline: &Outline, question: &Question) -> f32 {
    let has = |cue| question.cues.has(cue);
    let is_meant = match outline.role {
        Some(_) if question.speakers != 0 => return question.is_about(outline.speaker),
        None if question.speakers != 0 => true,
        Some(Role::User) => has(Cues::I) || has(Cues::WE),
        Some(_) => has(Cues::YOU) || has(Cues::WE),
        None => has(Cues::I) || has(Cues::YOU) || has(Cues::WE),
    };
    0.6 * f32::from(is_meant)
}
