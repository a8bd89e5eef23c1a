//! What a chat's recent turns contribute to the prompt and to the search.

use crate::Role;
use crate::text::english::Cues;
use crate::text::words::{analyse, words};
use crate::text::{clip, tokens};

/// What a provider adds around each message.
const MESSAGE_TOKENS: usize = 4;
/// Word pieces that each recent turn adds to a follow-up.
const RECENT_PIECES: usize = 60;

/// The indexes of the latest turns that fit the budget, oldest first. Blank turns are left out,
/// and the window starts on a user's turn, so no tool result is parted from its call.
pub fn window(turns: &[(Role, &str)], budget_tokens: usize) -> Vec<usize> {
    let mut total = 0;
    let mut kept: Vec<usize> = (0..turns.len())
        .rev()
        .filter(|&at| !turns[at].1.trim().is_empty())
        .take_while(|&at| {
            total += tokens(turns[at].1) + MESSAGE_TOKENS;
            total <= budget_tokens
        })
        .collect();
    while kept.pop_if(|at| turns[*at].0 != Role::User).is_some() {}
    kept.reverse();
    kept
}

/// The text to search for: `message`, followed by the last exchange if it cannot stand alone.
/// `recent` is oldest first, and does not hold the message.
pub fn follow_up(message: &str, recent: &[(Role, &str)]) -> String {
    if stands_alone(message) {
        return message.to_owned();
    }
    let mut spoken = recent.iter().rev().filter(|(_, text)| !text.trim().is_empty()).take(8);
    let reply = spoken.clone().find(|(role, _)| *role == Role::Assistant);
    let subject = (spoken.clone().find(|(role, text)| *role == Role::User && stands_alone(text)))
        .or_else(|| spoken.find(|(role, _)| *role == Role::User));
    let context = [subject, reply].into_iter().flatten().map(|(_, text)| clip(text, RECENT_PIECES));
    [message].into_iter().chain(context).collect::<Vec<_>>().join("\n")
}

/// A message leans on the last ones when it has few content words and points back, or has none.
/// Pointing is known only in English; in any language a very short message is taken to lean.
fn stands_alone(message: &str) -> bool {
    let (mut lexemes, mut cues) = (Vec::new(), Cues::default());
    words(message).for_each(|word| cues.add(analyse(word, &mut lexemes)));
    let opening = words(message).take(2).collect::<Vec<_>>().join(" ").to_lowercase();
    let continues = opening.starts_with("and ") || opening.ends_with(" about");
    match lexemes.len() {
        0 => false,
        1..=3 if continues || cues.has(Cues::POINTER) => false,
        _ => cues.has(Cues::SELF) || tokens(message) > 6,
    }
}
