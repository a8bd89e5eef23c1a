//! What the ranker reads in a query's text.

use chrono::NaiveDate;
use rustc_hash::FxHashSet;

use crate::dates::{self, Period};
use crate::index::keywords::{Term, term};
use crate::text::english::{Cues, Wanted};
use crate::text::lexemes;
use crate::text::words::{analyse, is_identifier, words};
use crate::{Index, Query, Source};

/// A set of a question's keywords, a bit for each. A long query keeps its rarest ones.
pub type Mask = u32;

const MOST_PERIODS: usize = 8;
/// How much it counts that a speaker is named, but after another.
const NAMED_LATER: f32 = 0.55;
/// Passages without any keyword, assumed beside the real ones: a few tell nothing of rarity.
const UNSEEN_PASSAGES: usize = 20;

pub struct Keyword {
    pub term: Term,
    /// Other forms of the word in the sources, which count half.
    pub variants: Vec<Term>,
    /// Its share of the question's inverse document frequency.
    pub weight: f32,
    /// Its place among the question's distinct lexemes.
    pub position: usize,
    /// For an identifier, how nearly it points to one passage; otherwise 0.
    pub uniqueness: f32,
}

pub struct Question {
    /// Those that occur in the sources.
    pub keywords: Vec<Keyword>,
    /// The keywords that are identifiers.
    pub identifiers: Mask,
    /// The keywords that name a speaker.
    pub speakers: Mask,
    /// The first of those, who is most likely the one asked about.
    protagonist: Mask,
    /// How many lexemes say what it is about, rather than when or who.
    pub subjects: usize,
    pub periods: Vec<Period>,
    pub cues: Cues,
    pub wanted: Option<Wanted>,
    pub today: NaiveDate,
    /// Passages in all the sources.
    pub passages: usize,
    /// Lexemes in an average passage.
    pub mean_length: f32,
}

/// The part that a lexeme plays in a question.
#[derive(Clone, Copy, PartialEq)]
enum Part {
    Subject,
    Identifier,
    Date,
    Speaker,
}

impl Question {
    /// Rarity is counted over all the sources together, so that their scores compare.
    pub fn new(sources: &[Source], query: &Query) -> Self {
        let indexes: Vec<&Index> = sources.iter().map(|source| source.index).collect();
        let total = |count: &dyn Fn(&Index) -> usize| indexes.iter().map(|i| count(i)).sum();
        let today = query.now.with_timezone(&query.zone).date_naive();
        let (mut periods, date_words) = dates::read(&query.text, today);
        periods.truncate(MOST_PERIODS);
        let (parts, cues) = read(&query.text, &date_words, &indexes);
        let passages: usize = total(&Index::collection_size);

        let (mut keywords, mut all) = (Vec::new(), 0.0);
        for (position, (lexeme, part)) in parts.iter().enumerate() {
            let forms = indexes.iter().flat_map(|index| index.keywords.variants(lexeme));
            let mut variants: Vec<_> = forms.take_while(|_| *part == Part::Subject).collect();
            variants.sort_unstable();
            variants.dedup();
            let forms = |index: &Index| {
                let others = variants.iter().map(|&term| index.keywords.postings(term).len());
                index.frequency(lexeme) + others.sum::<usize>()
            };
            let frequency: usize = total(&forms);
            let size = passages.max(frequency) + UNSEEN_PASSAGES;
            let rarity = (size as f32 / (frequency as f32 + 0.5)).ln().powf(1.25);
            // Dates and speakers have signals of their own. As keywords they mislead: "Ana" is
            // what others call Ana, and "yesterday" was said on another day.
            let (weight, counted) = match part {
                Part::Date => (0.1 * rarity, 0.3 * rarity),
                Part::Speaker => (0.3, 0.3),
                Part::Subject | Part::Identifier => (rarity, rarity),
            };
            all += counted;
            let term = term(lexeme);
            if frequency > 0 || has_speaker(&indexes, term) {
                let uniqueness =
                    f32::from(*part == Part::Identifier) / (frequency.max(1) as f32).sqrt();
                keywords.push(Keyword { term, variants, weight, position, uniqueness });
            }
        }
        keywords.sort_by(|a, b| b.weight.total_cmp(&a.weight));
        keywords.truncate(Mask::BITS as usize);
        keywords.iter_mut().for_each(|keyword| keyword.weight /= all);

        let mask = |wanted: &dyn Fn(&Keyword) -> bool| {
            keywords.iter().zip(0..).map(|(keyword, bit)| Mask::from(wanted(keyword)) << bit).sum()
        };
        let is_subject = |part: &Part| matches!(part, Part::Subject | Part::Identifier);
        let length: usize = total(&Index::collection_length);
        let named = keywords.iter().filter(|keyword| has_speaker(&indexes, keyword.term));
        let first_named = named.map(|keyword| keyword.position).min();
        Self {
            protagonist: mask(&|keyword| Some(keyword.position) == first_named),
            identifiers: mask(&|keyword| keyword.uniqueness > 0.0),
            speakers: mask(&|keyword| has_speaker(&indexes, keyword.term)),
            keywords,
            subjects: parts.iter().filter(|(_, part)| is_subject(part)).count(),
            periods,
            cues,
            wanted: Wanted::by(&query.text),
            today,
            passages,
            mean_length: length.max(1) as f32 / passages.max(1) as f32,
        }
    }

    pub fn each(&self, mut mask: Mask) -> impl Iterator<Item = &Keyword> {
        std::iter::from_fn(move || {
            let keyword = self.keywords.get(mask.trailing_zeros() as usize)?;
            mask &= mask - 1;
            Some(keyword)
        })
    }

    /// The share of the question's weight that these keywords carry.
    pub fn coverage(&self, mask: Mask) -> f32 {
        self.each(mask).fold(0.0, |total, keyword| total + keyword.weight)
    }

    /// How far the question is about this speaker.
    pub fn is_about(&self, speaker: Option<[Term; 2]>) -> f32 {
        let is_among = |names| {
            speaker.is_some_and(|name| self.each(names).any(|key| name.contains(&key.term)))
        };
        if is_among(self.protagonist) {
            1.0
        } else {
            NAMED_LATER * f32::from(is_among(self.speakers))
        }
    }

    /// 1 within a period that the question names. Things are told for days after they happen,
    /// and seldom long before.
    pub fn nearness(&self, day: NaiveDate) -> f32 {
        let nearness = |period: &Period| match period.gap(Period::day(day)) {
            60.. => 0.0,
            gap => (-gap as f32 / if day > period.last { 7.0 } else { 2.0 }).exp(),
        };
        self.periods.iter().map(nearness).fold(0.0, f32::max)
    }
}

/// The distinct lexemes of `text` with their parts, and its cues.
fn read(text: &str, date_words: &str, indexes: &[&Index]) -> (Vec<(String, Part)>, Cues) {
    let dates: FxHashSet<_> = lexemes(date_words).into_iter().collect();
    let (mut parts, mut cues, mut seen) = (Vec::new(), Cues::default(), FxHashSet::default());
    for word in words(text) {
        let mut found = Vec::new();
        cues.add(analyse(word, &mut found));
        let whole = found.len();
        for (lexeme, count) in found.into_iter().zip(1..) {
            let part = if dates.contains(&lexeme) {
                Part::Date
            } else if is_speakers_name(word, &lexeme, indexes) {
                Part::Speaker
            } else if count == whole && is_identifier(word) {
                Part::Identifier
            } else {
                Part::Subject
            };
            if seen.insert(term(&lexeme)) {
                parts.push((lexeme, part));
            }
        }
    }
    (parts, cues)
}

/// Only a capital tells Bill from the bill.
pub fn is_speakers_name(word: &str, lexeme: &str, indexes: &[&Index]) -> bool {
    word.starts_with(char::is_uppercase) && has_speaker(indexes, term(lexeme))
}

fn has_speaker(indexes: &[&Index], term: Term) -> bool {
    indexes.iter().any(|index| index.has_speaker(term))
}
