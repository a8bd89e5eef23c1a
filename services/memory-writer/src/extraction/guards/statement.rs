//! What can be told of two statements from their words.

use super::cues::{ENDING, KIN, NEGATION, NUMBER};
use crate::extraction::evidence::Words;

/// Words that open a statement without being its subject or its verb.
const OPENERS: [&str; 12] = [
    "the",
    "user",
    "user's",
    "i",
    "my",
    "now",
    "currently",
    "recently",
    "always",
    "never",
    "no",
    "longer",
];

/// Lower-case words without their punctuation; in Chinese and Japanese, characters.
fn tokens(text: &str) -> Vec<String> {
    let spaced: String = (text.to_lowercase().chars())
        .flat_map(
            |c| if ('\u{3040}'..='\u{9FFF}').contains(&c) { vec![' ', c, ' '] } else { vec![c] },
        )
        .collect();
    let words = spaced.split_whitespace().map(|word| word.trim_matches(['.', ',', ':', '!', '。']));
    words.filter(|word| !word.is_empty()).map(Into::into).collect()
}

fn body(text: &str) -> Vec<String> {
    tokens(text).into_iter().skip_while(|word| OPENERS.contains(&word.as_str())).collect()
}

/// Equal for texts with the same words in the same order, articles and "the user" aside. Tense,
/// negation and prepositions count: "flies to Rome" is not "flies from Rome".
pub fn gist(text: &str) -> Vec<String> {
    let mut words = tokens(text);
    let person = |word: &&String| ["the", "user", "user's", "i", "my"].contains(&word.as_str());
    words.drain(..words.iter().take_while(person).count());
    // A closing "A" is a name: vitamin A.
    let last = words.pop();
    words.retain(|word| !["a", "an", "the"].contains(&word.as_str()));
    words.extend(last);
    words
}

/// Whether calling `new` the same as `old` loses nothing.
pub fn adds_nothing(new: &str, old: &str) -> bool {
    Words::of(new).share_in(old) == 1.0 && is_negative(new) == is_negative(old)
}

/// Whether they can say the same in other words: no name, number, person or "not" parts them.
pub fn may_be_same(a: &str, b: &str) -> bool {
    let holds_particulars = |text: &str, other: &str| {
        let numbers = |text| NUMBER.find_iter(text).map(|n| n.as_str().to_lowercase());
        names(text).all(|name| Words::of(name).share_in(other) > 0.0)
            && numbers(text).all(|number| numbers(other).any(|other| other == number))
    };
    holds_particulars(a, b)
        && holds_particulars(b, a)
        && is_negative(a) == is_negative(b)
        && same_subject(a, b)
}

fn is_negative(text: &str) -> bool {
    NEGATION.is_match(text) || ENDING.is_match(text)
}

/// The capitalised words after the first.
pub fn names(text: &str) -> impl Iterator<Item = &str> {
    let is_name = |word: &&str| word.starts_with(char::is_uppercase) && !Words::of(word).is_empty();
    text.split_whitespace().skip(1).filter(is_name)
}

/// Whether both are about the same person or thing. "Lives in Riga" is not about Pia.
pub fn same_subject(a: &str, b: &str) -> bool {
    let (ours, theirs) = (Words::of(&subject(a)), Words::of(&subject(b)));
    match (ours.is_empty(), theirs.is_empty()) {
        (true, true) => true,
        (false, true) => ours.share_in(b) > 0.0,
        (true, false) => theirs.share_in(a) > 0.0,
        (false, false) => ours.share_in(b) == 1.0 || theirs.share_in(a) == 1.0,
    }
}

/// What stands before an English verb, or else an opening relative; empty for the user.
fn subject(text: &str) -> String {
    let words = body(text);
    let is_verb = |word: &String| {
        ["are", "were", "had", "will", "can"].contains(&word.as_str())
            || (word.ends_with('s') && !word.ends_with("'s"))
            || word.ends_with("ed")
            || is_negative(word)
    };
    let opening = words[..words.len().min(2)].join(" ");
    let relative = KIN.find(&opening).filter(|_| !words.first().is_some_and(is_verb));
    match words.iter().take(4).position(is_verb) {
        Some(verb) if verb > 0 => words[..verb].join(" "),
        _ => relative.map_or(String::new(), |relative| relative.as_str().into()),
    }
}

/// Two statements that differ in one stretch: "Lives in" Ghent, or Porto.
pub struct Frame {
    pub shared: String,
    pub new_value: String,
    pub old_value: String,
}

impl Frame {
    pub fn of(new: &str, old: &str) -> Option<Self> {
        let (new, old) = (body(new), body(old));
        let head = new.iter().zip(&old).take_while(|(a, b)| a == b).count();
        let ends = new[head..].iter().rev().zip(old[head..].iter().rev());
        let tail = ends.take_while(|(a, b)| a == b).count();
        let join = |words: &[String]| words.join(" ");
        let shared = join(&[&new[..head], &new[new.len() - tail..]].concat());
        let is_most = head + tail >= 2 && 3 * (head + tail) >= new.len().min(old.len());
        (is_most && !Words::of(&shared).is_empty()).then(|| Self {
            shared,
            new_value: join(&new[head..new.len() - tail]),
            old_value: join(&old[head..old.len() - tail]),
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gist_ignores_articles_and_keeps_all_that_changes_the_sense() {
        assert_eq!(gist("The user keeps the hens."), gist("keeps hens"));
        for (a, b) in [
            ("Flies to Rome", "Flies from Rome"),
            ("Lives in Ghent", "Lived in Ghent"),
            ("Ana owes Rui", "Rui owes Ana"),
            ("Eats fish", "Never eats fish"),
            ("Balance is 7", "Balance is -7"),
            ("Lacks vitamin A", "Lacks vitamin"),
        ] {
            assert_ne!(gist(a), gist(b));
        }
    }

    #[test]
    fn people_are_told_apart() {
        for (a, b, same) in [
            ("Lives in Riga", "Pia lives in Oslo", false),
            ("Son Leo is 9", "Son Teo is 7", false),
            ("Wohnt in Köln", "Schwester Eva wohnt in Ulm", false),
            ("Ana moved to Turin", "Sister Ana lives in Leeds", true),
            ("No longer drinks coffee", "The user drinks coffee", true),
        ] {
            assert_eq!(same_subject(a, b), same, "{a} / {b}");
        }
    }

    #[test]
    fn a_lookalike_is_not_the_same() {
        assert!(adds_nothing("Owns a kayak", "Owns a red kayak"));
        assert!(!adds_nothing("Likes black tea", "Likes green tea"));
        assert!(!adds_nothing("Does not eat fish", "Eats fish"));
        assert!(may_be_same("Has a dog named Miso", "Owns a dog called Miso"));
        assert!(!may_be_same("Has two dogs", "Has three dogs"));
    }
}
