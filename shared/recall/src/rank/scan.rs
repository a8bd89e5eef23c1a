//! The first pass: how well every item of one source matches, by meaning and by keyword.

use rustc_hash::FxHashSet;

use super::question::{Mask, Question};
use crate::index::vector::Vector;
use crate::{Index, Query, Source};

/// BM25's saturation and length normalisation.
const K1: f32 = 0.9;
const B: f32 = 0.4;

#[derive(Clone, Copy, Default)]
pub struct Match {
    /// The calibrated cosine; for a passage without one, a guess from its keywords.
    pub meaning: f32,
    /// BM25, where 1 is every keyword once in a passage of average length.
    pub keyword: f32,
    pub keywords: Mask,
}

pub struct Scan<'a> {
    pub index: &'a Index,
    pub query: &'a Query,
    /// By row.
    pub passages: Vec<Match>,
    /// The best of each item's passages, by slot; `None` for an item that the query rules out.
    pub items: Vec<Option<Match>>,
}

impl<'a> Scan<'a> {
    pub fn new(source: &Source<'a>, query: &'a Query, question: &Question) -> Self {
        let index = source.index;
        let mut passages = vec![Match::default(); index.rows.capacity()];
        for (bit, keyword) in question.keywords.iter().enumerate() {
            for posting in index.keywords.postings(keyword.term) {
                let length = f32::from(index.rows[posting.row()].wording.length);
                let damping = K1 * (1.0 - B + B * length / question.mean_length);
                let passage = &mut passages[posting.row()];
                passage.keyword +=
                    keyword.weight * posting.count() * (K1 + 1.0) / (posting.count() + damping);
                passage.keywords |= 1 << bit;
            }
        }

        let mut items = vec![None; index.entries.capacity()];
        let excluded: FxHashSet<_> = query.exclude.iter().collect();
        for (slot, entry) in &index.entries {
            let item = &entry.item;
            if query.filter.admits(item)
                && query.moment().includes(item)
                && !excluded.contains(&item.id)
            {
                items[slot] = Some(Match::default());
            }
        }

        let vector = Vector::new(source.vector.unwrap_or_default());
        for (key, row) in &index.rows {
            let Some(item) = &mut items[row.entry as usize] else { continue };
            let passage = &mut passages[key];
            passage.meaning = match vector.cosine(&row.vector) {
                Some(cosine) => source.calibration.scale(cosine),
                None => passage.keyword,
            };
            item.meaning = item.meaning.max(passage.meaning);
            item.keyword = item.keyword.max(passage.keyword);
            item.keywords |= passage.keywords;
        }
        Self { index, query, passages, items }
    }

    /// The items that the query admits, by slot.
    pub fn matches(&self) -> impl Iterator<Item = (usize, Match)> {
        self.items.iter().enumerate().filter_map(|(slot, item)| Some((slot, (*item)?)))
    }

    /// The row of the item that matches best.
    pub fn best_passage(&self, slot: usize) -> Option<usize> {
        let strength = |key: usize| self.passages[key].meaning + self.passages[key].keyword;
        let keys = self.index.rows_of(slot).map(|(key, _)| key);
        keys.reduce(|best, key| if strength(key) > strength(best) { key } else { best })
    }
}
