//! Finds the sentences that would give a memory away once it is gone.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use keepsake_recall::text::{lexemes, lexemes_among, sentences};
use uuid::Uuid;

use crate::Span;

type Words = HashSet<String>;

/// The content words of a statement.
pub struct Topic(Words);

impl Topic {
    pub fn new(text: &str) -> Self {
        // Memories may call the user "the user"; turns do not.
        Self(lexemes(text).into_iter().filter(|word| word != "user").collect())
    }

    pub fn is_named_in(&self, text: &str) -> bool {
        self.share_in(&lexemes(text).into_iter().collect()) == 1.0
    }

    fn share_in(&self, words: &Words) -> f32 {
        self.0.intersection(words).count() as f32 / self.0.len().max(1) as f32
    }
}

#[derive(sqlx::FromRow)]
pub(super) struct Turn {
    pub id: Uuid,
    pub text: String,
    pub from_user: bool,
    /// It was written with the subject in view.
    pub informed: bool,
}

#[derive(Default)]
pub(super) struct Subject {
    pub statements: Vec<String>,
    /// The words known to state it.
    pub spans: Vec<Span>,
    /// What else the user or a tool said that goes with it.
    pub erased_texts: Vec<String>,
    /// Memories that stay.
    pub kept_texts: Vec<String>,
}

struct Sentence<'a> {
    turn: &'a Turn,
    range: Range<usize>,
    words: Words,
    /// The most that it holds of any one statement.
    share: f32,
}

/// The subject's own spans, and the sentences that repeat it.
///
/// The user's sentence repeats a statement when it holds all its words. For a reply most of them
/// are enough, or a telltale: a word of the subject that nothing left of the user's holds.
pub(super) fn find(subject: &Subject, turns: &[Turn]) -> Vec<Span> {
    let topics: Vec<_> = subject.statements.iter().map(|text| Topic::new(text)).collect();
    let sources: HashSet<_> = subject.spans.iter().map(|span| span.turn).collect();
    let mut telltales: Words = topics.iter().flat_map(|topic| topic.0.iter().cloned()).collect();
    telltales.extend(subject.erased_texts.iter().flat_map(|text| lexemes(text)));

    let (mut telltales_in, mut suspects) = (lexemes_among(telltales.clone()), Vec::new());
    for turn in turns {
        let text = without(turn, &subject.spans);
        for range in sentences(&text) {
            let words = telltales_in(&text[range.clone()]);
            if !words.is_empty() {
                let share = topics.iter().map(|topic| topic.share_in(&words)).fold(0.0, f32::max);
                suspects.push(Sentence { turn, range, words, share });
            }
        }
    }

    let is_users_own = |s: &Sentence| s.turn.from_user && !sources.contains(&s.turn.id);
    let kept = suspects.iter().filter(|s| is_users_own(s) && s.share < 1.0);
    let kept = kept.flat_map(|s| s.words.iter().cloned());
    for word in kept.chain(subject.kept_texts.iter().flat_map(|text| telltales_in(text))) {
        telltales.remove(&word);
    }

    // A reply may quote an erased sentence at second hand, with no link to it.
    let erased = subject.erased_texts.iter();
    let erased =
        erased.flat_map(|text| sentences(text).into_iter().map(|at| Topic::new(&text[at])));
    let erased: Vec<_> = erased.filter(|said| said.0.len() > 1).collect();
    let mut by_telltale = HashMap::<_, Vec<_>>::new();
    for said in &erased {
        said.0
            .intersection(&telltales)
            .for_each(|it| by_telltale.entry(it).or_default().push(said));
    }
    let quotes = |words: &Words| {
        let mut near = words.iter().filter_map(|word| by_telltale.get(word)).flatten();
        near.any(|said| said.share_in(words) > 0.5)
    };

    let repeats = |s: &Sentence| {
        let in_view = s.turn.informed || sources.contains(&s.turn.id);
        match is_users_own(s) {
            true => s.share == 1.0,
            false if s.words.is_disjoint(&telltales) => s.share > 0.7,
            false => in_view || s.share >= 0.5 || quotes(&s.words),
        }
    };
    let echoes = suspects.into_iter().filter(repeats);
    let echoes = echoes.map(|s| Span { turn: s.turn.id, range: s.range });
    subject.spans.iter().cloned().chain(echoes).collect()
}

/// The turn's text with `spans` blanked, so that offsets stay the same.
fn without(turn: &Turn, spans: &[Span]) -> String {
    let mut text = turn.text.clone();
    for span in spans.iter().filter(|span| span.turn == turn.id) {
        if text.get(span.range.clone()).is_some() {
            text.replace_range(span.range.clone(), &" ".repeat(span.range.len()));
        }
    }
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    fn turn(from_user: bool, informed: bool, text: &str) -> Turn {
        Turn { id: Uuid::now_v7(), text: text.into(), from_user, informed }
    }

    fn found<'a>(subject: &Subject, turns: &'a [Turn]) -> Vec<&'a str> {
        let text = |id| &turns.iter().find(|turn| turn.id == id).unwrap().text;
        find(subject, turns).into_iter().map(|span| &text(span.turn)[span.range]).collect()
    }

    #[test]
    fn takes_the_statement_and_its_echoes_and_leaves_the_rest() {
        let turns = [
            turn(true, false, "I live in Ghent and I keep hens."),
            turn(false, true, "Ghent is lovely. Hens are fun."),
            turn(true, false, "My sister lives by the sea."),
            turn(false, false, "As you live in Ghent, take the tram. Puffins live on cliffs."),
        ];
        let subject = Subject {
            statements: vec!["The user lives in Ghent".into()],
            spans: vec![Span { turn: turns[0].id, range: 0..15 }],
            ..Subject::default()
        };
        let expected =
            ["I live in Ghent", "Ghent is lovely.", "As you live in Ghent, take the tram."];
        assert_eq!(found(&subject, &turns), expected);
    }

    #[test]
    fn leaves_a_lookalike() {
        let turns =
            [turn(true, false, "I like black tea."), turn(true, false, "I like green tea!")];
        let subject = Subject { statements: vec!["Likes green tea".into()], ..Subject::default() };
        assert_eq!(found(&subject, &turns), ["I like green tea!"]);
    }
}
