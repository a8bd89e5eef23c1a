//! What the ranker reads in a query's text.

use chrono::NaiveDate;
use rustc_hash::FxHashSet;

use crate::dates::{Period, periods};
use crate::index::keywords::{Term, term};
use crate::text::english::Cues;
use crate::text::words::{analyse, is_identifier, words};
use crate::{Query, Source};

/// A set of a question's keywords, a bit for each.
pub type Mask = u64;

const MOST_PERIODS: usize = 8;

pub struct Keyword {
    pub term: Term,
    /// Its share of the question's inverse document frequency.
    pub weight: f32,
}

pub struct Question {
    pub keywords: Vec<Keyword>,
    /// The keywords that are the whole of an identifier.
    pub identifiers: Mask,
    /// The keywords that name a speaker.
    pub speakers: Mask,
    pub periods: Vec<Period>,
    pub cues: Cues,
    pub asks_when: bool,
    pub today: NaiveDate,
    /// Lexemes in an average passage.
    pub mean_length: f32,
}

impl Question {
    /// Rarity is counted over all the sources together, so that their scores compare.
    pub fn new(sources: &[Source], query: &Query) -> Self {
        let (mut lexemes, mut identifiers, mut cues) = (Vec::new(), Vec::new(), Cues::default());
        for word in words(&query.text) {
            cues.add(analyse(word, &mut lexemes));
            identifiers.extend(lexemes.last().filter(|_| is_identifier(word)).map(|l| term(l)));
        }
        let mut seen = FxHashSet::default();
        lexemes.retain(|lexeme| seen.insert(term(lexeme)));

        let indexes = || sources.iter().map(|source| source.index);
        let passages: usize = indexes().map(|index| index.collection_size()).sum();
        let is_speaker = |term| indexes().any(|index| index.has_speaker(term));
        let mut total = 0.0;
        let mut keywords = Vec::new();
        for lexeme in &lexemes {
            let term = term(lexeme);
            let frequency: usize = indexes().map(|index| index.frequency(lexeme)).sum();
            let rarity = ((passages.max(frequency) + 1) as f32 / (frequency as f32 + 0.5)).ln();
            let weight = if is_speaker(term) { 0.1 * rarity.min(3.0) } else { rarity };
            total += weight;
            if frequency > 0 || is_speaker(term) {
                keywords.push(Keyword { term, weight });
            }
        }
        keywords.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        keywords.truncate(Mask::BITS as usize);
        keywords.iter_mut().for_each(|keyword| keyword.weight /= total);

        let mask = |wanted: &dyn Fn(Term) -> bool| {
            let bits = keywords.iter().enumerate();
            bits.map(|(bit, keyword)| Mask::from(wanted(keyword.term)) << bit).sum()
        };
        let today = query.now.with_timezone(&query.zone).date_naive();
        let mut periods = periods(&query.text, today);
        periods.truncate(MOST_PERIODS);
        let rows: usize = indexes().map(|index| index.passage_count()).sum();
        let length: usize = indexes().map(|index| index.total_length).sum();
        let text = query.text.to_lowercase();
        Self {
            identifiers: mask(&|term| identifiers.contains(&term)),
            speakers: mask(&is_speaker),
            keywords,
            periods,
            cues,
            asks_when: ["when ", "how long"].iter().any(|opening| text.starts_with(opening)),
            today,
            mean_length: length.max(1) as f32 / rows.max(1) as f32,
        }
    }

    /// The share of the question's weight that these keywords carry.
    pub fn coverage(&self, mut mask: Mask) -> f32 {
        let mut total = 0.0;
        while mask != 0 {
            total += self.keywords[mask.trailing_zeros() as usize].weight;
            mask &= mask - 1;
        }
        total
    }

    pub fn names(&self, speaker: [Term; 2]) -> bool {
        let mut keywords = self.keywords.iter().enumerate();
        self.speakers != 0 && keywords.any(|(_, keyword)| speaker.contains(&keyword.term))
    }
}
