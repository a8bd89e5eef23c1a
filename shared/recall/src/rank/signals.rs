//! The second pass: the signals of each candidate. docs/recall.md explains each.

use std::ops::{Index, IndexMut, Range};

use rustc_hash::FxHashMap;
use strum::{EnumCount, EnumIter, IntoStaticStr};

use super::question::{Keyword, Question};
use super::scan::Match;
use super::{Place, Ranking};
use crate::dates::{self, Period};
use crate::index::Row;
use crate::text::english::{Cues, Wanted};
use crate::text::is_question;

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd, EnumCount, EnumIter, IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum Signal {
    // How the item matches.
    Meaning,
    BestMeaning,
    Keyword,
    Phrase,
    OnlyAsks,
    // How the turns around it match.
    NearbyMeaning,
    NearbyKeywords,
    Answers,
    Replies,
    Continues,
    Session,
    // Who and when.
    Speaker,
    DateSaid,
    DateMentioned,
    // What sort of text it is.
    TellsWhen,
    AnswerType,
    AboutSelf,
    AboutListener,
    Dated,
    Figures,
    Substance,
    Length,
    Opening,
    // Priors. Labelled conversations hold too little of these to fit them.
    Identifier,
    Memory,
    Importance,
    Recency,
    Use,
}

/// How many signals, from the first, have fitted weights.
pub const FITTED: usize = Signal::Identifier as usize;

/// A number for each signal.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Values(pub [f32; Signal::COUNT]);

impl Index<Signal> for Values {
    type Output = f32;

    fn index(&self, signal: Signal) -> &f32 {
        &self.0[signal as usize]
    }
}

impl IndexMut<Signal> for Values {
    fn index_mut(&mut self, signal: Signal) -> &mut f32 {
        &mut self.0[signal as usize]
    }
}

/// Describes the candidates of one ranking.
pub struct Judge<'a> {
    ranking: &'a Ranking<'a>,
    question: &'a Question,
    /// What matches are measured against: the best of them, unless that is itself weak.
    best_meaning: f32,
    best_keyword: f32,
    /// The best meaning in each session seen so far, by the address of its turns.
    sessions: FxHashMap<*const u32, f32>,
}

impl<'a> Judge<'a> {
    pub fn describe(ranking: &'a Ranking, places: Vec<Place<'a>>) -> Vec<(Place<'a>, Values)> {
        let (meaning, keyword) = ranking.best();
        let mut judge = Self {
            ranking,
            question: &ranking.question,
            best_meaning: meaning.max(0.5),
            best_keyword: keyword.max(0.3),
            sessions: FxHashMap::default(),
        };
        let describe = |place| Some((place, judge.values(place)?));
        let mut described: Vec<_> = places.into_iter().filter_map(describe).collect();
        let nearby = described.iter().map(|(_, values)| values[Signal::NearbyKeywords]);
        let best = nearby.fold(0.3, f32::max);
        described.iter_mut().for_each(|(_, values)| values[Signal::NearbyKeywords] /= best);
        described
    }

    fn values(&mut self, place: Place) -> Option<Values> {
        let own = place.scan.items[place.slot].as_ref()?;
        let (row, passage) = place.scan.best_passage(place.slot)?;
        let mut values = Values::default();
        self.match_signals(place, own, &mut values);
        if (passage.exact & !self.question.speakers).count_ones() >= 2 {
            values[Signal::Phrase] = self.phrase(place, row) / self.best_keyword;
        }
        self.time_signals(place, row, &mut values);
        self.text_signals(place, row, &mut values);
        match place.scan.index.session(place.slot) {
            Some((turns, at)) => self.conversation_signals(place, own, turns, at, &mut values),
            None => self.standalone_signals(place, own, &mut values),
        }
        Some(values)
    }

    fn match_signals(&self, place: Place, own: &Match, values: &mut Values) {
        let question = self.question;
        values[Signal::Meaning] = damp(own.meaning);
        values[Signal::BestMeaning] = own.meaning / self.best_meaning;
        values[Signal::Keyword] = own.keyword / self.best_keyword;
        values[Signal::Speaker] = own.speaker;
        let uniqueness = question.each(own.exact).map(|keyword| keyword.uniqueness);
        values[Signal::Identifier] =
            uniqueness.fold(0.0, f32::max) * question.coverage(own.exact).sqrt();
        if place.item().turn().is_some() {
            values[Signal::OnlyAsks] =
                question.coverage(own.asked & !own.stated) / self.best_keyword;
            // The best of many passages matches well by chance.
            values[Signal::Length] = (place.scan.index.entries[place.slot].rows.len() as f32).ln();
        }
    }

    /// The weight of the keywords that stand as close together in the passage as in the question.
    fn phrase(&self, place: Place, row: &Row) -> f32 {
        let keywords = &self.question.keywords;
        let (mut recent, mut pairs, mut total) = ([None::<&Keyword>; 2], Vec::new(), 0.0);
        place.scan.index.keywords.read(&place.item().text[row.range()], |term| {
            let found = keywords.iter().find(|keyword| keyword.term == term);
            for (before, after) in recent.iter().filter_map(|before| before.zip(found)) {
                let pair =
                    (before.position.min(after.position), before.position.max(after.position));
                if (1..=2).contains(&(pair.1 - pair.0)) && !pairs.contains(&pair) {
                    pairs.push(pair);
                    total += before.weight.min(after.weight);
                }
            }
            recent = [recent[1], found];
        });
        total
    }

    fn time_signals(&self, place: Place, row: &Row, values: &mut Values) {
        let (item, question) = (place.item(), self.question);
        let said = item.time.with_timezone(&self.ranking.query.zone).date_naive();
        let age = (question.today - said).num_days().max(0);
        values[Signal::Recency] = 0.5f32.powf(age as f32 / 90.0);
        if question.periods.is_empty() {
            return;
        }
        let happened = item.memory().and_then(|memory| memory.occurred_on);
        values[Signal::DateSaid] = question.nearness(happened.unwrap_or(said));
        let mut mentioned = Vec::from_iter(happened.map(Period::day));
        if row.wording.cues.has(Cues::TIME) {
            mentioned.extend(dates::read(&item.text[row.range()], said).0);
        }
        let pairs = mentioned.iter().flat_map(|a| question.periods.iter().map(|&b| a.likeness(b)));
        values[Signal::DateMentioned] = pairs.fold(0.0, f32::max);
    }

    fn text_signals(&self, place: Place, row: &Row, values: &mut Values) {
        let item = place.item();
        let text = &item.text[row.range()];
        let is_dated = item.memory().is_some_and(|memory| memory.occurred_on.is_some());
        values[Signal::Dated] = f32::from(is_dated || row.wording.cues.has(Cues::TIME));
        values[Signal::Figures] = f32::from(text.bytes().any(|byte| byte.is_ascii_digit()));
        match self.question.wanted {
            Some(Wanted::Time) => values[Signal::TellsWhen] = values[Signal::Dated],
            Some(Wanted::Number) => values[Signal::AnswerType] = values[Signal::Figures],
            Some(Wanted::Name) => {
                let is_name =
                    |w: &&[u8]| matches!(w, [b'a'..=b'z' | b',', b' ', b'A'..=b'Z', b'a'..=b'z']);
                let names = text.as_bytes().windows(4).filter(is_name).take(2).count();
                values[Signal::AnswerType] = names as f32 / 2.0;
            }
            None => {}
        }
        if item.turn().is_some() {
            let wording = row.wording;
            values[Signal::AboutSelf] =
                f32::from(self.is_personal() && wording.cues.has(Cues::SELF));
            let addressing = 4.0 * f32::from(wording.yous) / (f32::from(wording.length) + 2.5);
            values[Signal::AboutListener] = addressing.min(1.0);
        }
    }

    /// A short turn leans on those around it. A long one speaks for itself.
    fn conversation_signals(
        &mut self,
        place: Place,
        own: &Match,
        turns: &[u32],
        at: usize,
        values: &mut Values,
    ) {
        let (scan, question, best_keyword) = (place.scan, self.question, self.best_keyword);
        let slot = |offset: isize| Some(*turns.get(at.checked_add_signed(offset)?)? as usize);
        let near = |offset| scan.items[slot(offset)?].as_ref();
        let rows = scan.index.rows_of(place.slot);
        let length: f32 = rows.map(|(_, row)| f32::from(row.wording.length)).sum();
        values[Signal::Substance] = length.min(60.0).ln_1p() / 3.0;
        values[Signal::Opening] = 2.0 / (2.0 + at as f32);

        let shares = [(-2, 0.4), (-1, 0.7), (0, 1.0), (1, 0.4), (2, 0.2)].into_iter();
        let (sum, total) = shares
            .filter_map(|(offset, share)| Some((share * damp(near(offset)?.meaning), share)))
            .fold((0.0, 0.0), |(sum, total), (part, share)| (sum + part, total + share));
        values[Signal::NearbyMeaning] = sum / total;
        let window = |offsets: Range<isize>| {
            question.coverage(offsets.filter_map(near).fold(0, |all, near| all | near.keywords()))
        };
        values[Signal::NearbyKeywords] = (window(-2..1) + window(-2..3) + window(-5..5)) / 3.0;

        let strength = |of: &Match| of.meaning + of.keyword / best_keyword;
        let shortness = 1.0 / (1.0 + length / 20.0);
        let lead = |of: &Match| (strength(of) - strength(own)).max(0.0) * shortness;
        if let Some((before, slot)) = near(-1).zip(slot(-1)) {
            values[Signal::Answers] =
                question.coverage(before.asked & !own.keywords()) / best_keyword;
            values[Signal::Replies] =
                lead(before) * f32::from(is_question(&scan.index.item(slot).text));
        }
        values[Signal::Continues] = near(-2).map_or(0.0, lead);
        values[Signal::Session] = *self.sessions.entry(turns.as_ptr()).or_insert_with(|| {
            let admitted = turns.iter().filter_map(|&slot| scan.items[slot as usize].as_ref());
            damp(admitted.map(|turn| turn.meaning).fold(0.0, f32::max))
        });
    }

    /// A memory or a document's passage is its own context, and is written to be understood
    /// alone. It gets what a turn of substance would get amid turns that match as well as it does.
    fn standalone_signals(&self, place: Place, own: &Match, values: &mut Values) {
        values[Signal::NearbyMeaning] = values[Signal::Meaning];
        values[Signal::Session] = values[Signal::Meaning];
        values[Signal::NearbyKeywords] = self.question.coverage(own.keywords());
        values[Signal::AboutSelf] = f32::from(self.is_personal());
        values[Signal::Substance] = 1.0;
        values[Signal::Opening] = 0.5;
        if own.exact & self.question.speakers != 0 {
            values[Signal::Speaker] = 1.0;
        }
        if let Some(memory) = place.item().memory() {
            // In proportion to the match, so that a weak memory does not pass a strong turn.
            values[Signal::Memory] = values[Signal::BestMeaning].max(values[Signal::Keyword]);
            values[Signal::Importance] = memory.importance;
            values[Signal::Use] = 1.0 - 5.0 / (5.0 + memory.uses as f32);
        }
    }

    /// Whether the question is about someone's own life.
    fn is_personal(&self) -> bool {
        let cues = self.question.cues;
        self.question.speakers != 0 || (cues.has(Cues::I) && !cues.has(Cues::YOU))
    }
}

/// Beyond that of a typical answer, a closer meaning tells less and less.
fn damp(meaning: f32) -> f32 {
    (2.0 * meaning).ln_1p()
}
