//! Holds what the model says against the words in the turns.

use std::collections::HashSet;
use std::ops::Range;

use keepsake_recall::text::{lexemes, sentences};
use keepsake_recall::{Item, Origin, Role};
use keepsake_store::Span;

use super::answer::Quote;
use super::prompt::Batch;
use super::role;

/// Content words, cut short so that "allergy" meets "allergic" in any language.
pub struct Words(HashSet<String>);

impl Words {
    pub fn of(text: &str) -> Self {
        let words = lexemes(text).into_iter().filter(|word| word != "user");
        let cut = |word: String| match word.contains(char::is_numeric) {
            true => word,
            false => word.chars().take(4).collect(),
        };
        Self(words.map(cut).collect())
    }

    /// The share of these words that `text` holds.
    pub fn share_in(&self, text: &str) -> f32 {
        self.0.intersection(&Self::of(text).0).count() as f32 / self.0.len().max(1) as f32
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn and(&self, other: &Self) -> Self {
        Self(&self.0 & &other.0)
    }

    pub fn without(&self, other: &Self) -> Self {
        Self(&self.0 - &other.0)
    }
}

/// A stretch of a turn's text.
pub struct Said<'a> {
    text: &'a str,
    /// The whole sentences that it lies in, so that no quote can leave out an "if" or a "not".
    bounds: Range<usize>,
}

impl<'a> Said<'a> {
    pub fn new(text: &'a str, range: Range<usize>) -> Self {
        let Range { start, end } = range;
        let touched = sentences(text).into_iter().filter(|s| s.start < end && start < s.end);
        let bounds = touched.reduce(|first, last| first.start..last.end).unwrap_or(start..end);
        Self { text, bounds }
    }

    /// The sentences, less what they quote at length: a pasted letter is someone else's words.
    pub fn own_words(&self) -> String {
        const LONGEST_TITLE_WORDS: usize = 5;
        let is_mark = |c| "\"“”„«»「」".contains(c);
        let (mut own, mut start) = (String::new(), 0);
        for (at, piece) in self.text.split_inclusive(is_mark).enumerate() {
            let shared = self.bounds.start.max(start)..self.bounds.end.min(start + piece.len());
            if at % 2 == 0 || piece.split(' ').count() <= LONGEST_TITLE_WORDS {
                own += self.text.get(shared).unwrap_or_default();
            }
            start += piece.len();
        }
        own
    }
}

/// The words that support a statement, and whose they are.
pub struct Evidence<'a> {
    pub origin: Origin,
    pub spans: Vec<Span>,
    /// The last turn that says it.
    pub turn: &'a Item,
}

impl<'a> Evidence<'a> {
    /// The words in the last turn that says it.
    pub fn said(&self) -> Said<'a> {
        let ranges = self.spans.iter().filter(|span| span.turn == self.turn.id);
        let all = ranges.map(|span| span.range.clone());
        let range = all.reduce(|a, b| a.start.min(b.start)..a.end.max(b.end)).unwrap_or_default();
        Said::new(&self.turn.text, range)
    }
}

/// `None` when no cited turn has anything to do with the statement. The user's words come first.
pub fn find<'a>(statement: &str, quotes: &[Quote], batch: &'a Batch) -> Option<Evidence<'a>> {
    let words = Words::of(statement);
    let cited = quotes.iter().filter_map(|quote| Some((turn_of(quote, batch)?, quote)));
    let mut support = Vec::new();
    for (at, quote) in cited {
        let turn = &batch.turns[at];
        if let Some(range) = saying(&words, &quote.quote, &turn.text) {
            support.push((turn, vec![Span { turn: turn.id, range }]));
        } else if let Some(question) = answered_question(&words, at, batch) {
            support.push((turn, vec![question, Span { turn: turn.id, range: 0..turn.text.len() }]));
        }
    }

    let speakers = [
        (Role::User, Origin::User),
        (Role::Tool, Origin::Tool),
        (Role::Assistant, Origin::Assistant),
    ];
    speakers.into_iter().find_map(|(speaker, origin)| {
        let theirs = || support.iter().filter(|(turn, _)| role(turn) == speaker);
        let turn = theirs().map(|(turn, _)| *turn).max_by_key(|turn| turn.seq)?;
        Some(Evidence {
            origin,
            turn,
            spans: theirs().flat_map(|(_, spans)| spans.clone()).collect(),
        })
    })
}

/// The turn that holds the quote; weak models often miscount.
pub fn turn_of(quote: &Quote, batch: &Batch) -> Option<usize> {
    let numbered = quote.turn.checked_sub(1).filter(|&at| at < batch.turns.len());
    let mut candidates = numbered.into_iter().chain(0..batch.turns.len());
    candidates.find(|&at| locate(&quote.quote, &batch.turns[at].text).is_some()).or(numbered)
}

/// Where a quote stands in a text, whatever its case.
pub fn locate(quote: &str, text: &str) -> Option<Range<usize>> {
    let quote = quote.trim().trim_end_matches('.').to_ascii_lowercase();
    let start = text.to_ascii_lowercase().find(&quote).filter(|_| !quote.is_empty())?;
    Some(start..start + quote.len())
}

/// The quote if it bears on the statement, or else the sentence that does so most.
fn saying(words: &Words, quote: &str, text: &str) -> Option<Range<usize>> {
    let share = |range: &Range<usize>| words.share_in(&text[range.clone()]);
    let quoted = locate(quote, text).filter(|range| share(range) > 0.0);
    quoted.or_else(|| {
        let best = sentences(text).into_iter().map(|range| (share(&range), range));
        best.max_by(|a, b| a.0.total_cmp(&b.0))
            .filter(|(share, _)| *share > 0.3)
            .map(|(_, range)| range)
    })
}

/// The assistant's question about the statement, if the user's turn is a short answer to it.
fn answered_question(words: &Words, at: usize, batch: &Batch) -> Option<Span> {
    const SHORT_ANSWER_BYTES: usize = 40;
    let answer = &batch.turns[at];
    let asked = batch.turns[..at].last().or(batch.earlier.last())?;
    let range = sentences(&asked.text).pop()?;
    let question = &asked.text[range.clone()];
    let answers = role(answer) == Role::User
        && answer.text.len() <= SHORT_ANSWER_BYTES
        && question.ends_with(['?', '？', '؟'])
        && words.share_in(question) >= 0.5;
    answers.then_some(Span { turn: asked.id, range })
}
