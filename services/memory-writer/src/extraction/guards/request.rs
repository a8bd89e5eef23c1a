//! Whether the user asked to forget, and what.

use std::ops::Range;

use keepsake_recall::text::sentences;
use keepsake_recall::{Item, Role};
use keepsake_runtime::embedders::EmbedError;
use keepsake_store::{Labels, Span};

use super::cues::{
    EVERYTHING, FILLER, FORGET, FORGET_FROM, NEGATION, NEVER_MIND, share_an_attribute,
};
use super::meaning::{Meanings, VERY_CLOSE};
use super::statement::names;
use crate::extraction::answer::Request;
use crate::extraction::evidence::{self, Said, Words};
use crate::extraction::plan::{Shown, Target, Withdrawal};
use crate::extraction::prompt::Batch;
use crate::extraction::role;

/// Words of the user's that the model takes for an order to forget.
pub struct Order<'a> {
    request: &'a Request,
    batch: &'a Batch,
    turn: &'a Item,
    range: Range<usize>,
    /// The whole sentences.
    pub words: String,
}

impl<'a> Order<'a> {
    /// `None` unless the request quotes a turn of the user's.
    pub fn quoted(request: &'a Request, batch: &'a Batch) -> Option<Self> {
        let turn = &batch.turns[evidence::turn_of(&request.asked, batch)?];
        let range = evidence::locate(&request.asked.quote, &turn.text)?;
        let words = Said::new(&turn.text, range.clone()).own_words();
        (role(turn) == Role::User).then_some(Self { request, batch, turn, range, words })
    }

    /// One for each topic, with those of `targets` that it covers. The topic is read from the
    /// order, since a model that cut "Dr Halm" to "Dr" would hide every doctor.
    pub async fn withdrawals(
        &self,
        targets: &[Shown],
        meanings: &mut Meanings<'_>,
    ) -> Result<Vec<Withdrawal>, EmbedError> {
        let order = &self.words;
        let object = sentences(order).into_iter().find_map(|range| object_of(&order[range]));
        let Some(object) = object else { return Ok(Vec::new()) };
        let mut topics: Vec<_> = object.split(" and ").map(without_filler).collect();
        // In "forget Rui and tell me a joke" the second part is no topic.
        let first = topics.remove(0);
        topics.retain(|topic| Words::of(topic).share_in(&self.request.topic) == 1.0);
        let is_everything = first.is_empty() && EVERYTHING.is_match(order);
        let points_back = first.is_empty() && !is_everything;
        topics.push(if points_back { said_before(self.turn, self.batch) } else { first });

        let mut withdrawals = Vec::new();
        for topic in topics.into_iter().filter(|topic| is_everything || !topic.is_empty()) {
            let mut covered = Vec::new();
            for memory in targets {
                let is_covered = match points_back {
                    true => Words::of(&memory.text).share_in(topic) >= 0.5,
                    false => is_everything || covers(topic, &memory.text, meanings).await?,
                };
                if is_covered {
                    covered.push(memory.target);
                }
            }
            withdrawals.push(self.withdrawal(topic, covered));
        }
        Ok(withdrawals)
    }

    pub fn withdrawal(&self, topic: &str, targets: Vec<Target>) -> Withdrawal {
        let request = Span { turn: self.turn.id, range: self.range.clone() };
        Withdrawal { topic: topic.into(), targets, request, labels: Labels::of(self.turn) }
    }
}

/// What a sentence orders to forget.
fn object_of(sentence: &str) -> Option<&str> {
    if let Some(topic) = FORGET_FROM.captures(sentence).and_then(|found| found.name("topic")) {
        let is_negated = NEGATION.is_match(&sentence[..topic.start()]);
        return (!is_negated).then_some(topic.as_str());
    }
    let verb = FORGET.find(sentence).filter(|_| !NEVER_MIND.is_match(sentence))?;
    let ends_clause = |c| ",;:!?，。！？".contains(c);
    let before = sentence[..verb.start()].rsplit(ends_clause).next()?;
    let before = if verb.as_str().starts_with(ends_clause) { "" } else { before };
    let after = sentence[verb.end()..].split(ends_clause).next()?.trim_end_matches('.');
    // German negates after the verb; in English a later "not" belongs to the topic.
    let is_english = verb.as_str().to_lowercase().contains("forget");
    if NEGATION.is_match(before) || (!is_english && NEGATION.is_match(after)) {
        return None;
    }
    // Japanese and Korean put the verb last.
    let is_verb_last = !verb.as_str().is_ascii() && !after.contains(char::is_alphanumeric);
    Some(if is_verb_last { before } else { after })
}

fn without_filler(topic: &str) -> &str {
    let mut topic = topic.trim();
    while let Some(filler) =
        FILLER.find_iter(topic).find(|word| word.start() == 0 || word.end() == topic.len())
    {
        let rest =
            if filler.start() == 0 { &topic[filler.end()..] } else { &topic[..filler.start()] };
        topic = rest.trim();
    }
    topic
}

/// What "that" is: the last sentence of the user's turn before.
fn said_before<'a>(turn: &Item, batch: &'a Batch) -> &'a str {
    let turns = batch.earlier.iter().chain(&batch.turns).rev();
    let mut earlier = turns.filter(|other| other.seq < turn.seq && role(other) == Role::User);
    earlier.next().and_then(|turn| Some(&turn.text[sentences(&turn.text).pop()?])).unwrap_or("")
}

async fn covers(
    topic: &str,
    memory: &str,
    meanings: &mut Meanings<'_>,
) -> Result<bool, EmbedError> {
    if Words::of(topic).share_in(memory) > 0.5 {
        return Ok(true);
    }
    let phrase = format!("about {topic}");
    let name = names(&phrase).last();
    match name {
        Some(name) => Ok(Words::of(name).share_in(memory) == 1.0),
        None => Ok(share_an_attribute(&[topic, memory])
            || (meanings.is_closest(memory, topic).await?
                && meanings.closeness(memory, topic).await? >= VERY_CLOSE)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_topic_is_read_from_the_order() {
        for (sentence, topic) in [
            ("Forget about Dr. Halm, please.", Some("Dr. Halm")),
            ("Can you forget what I said about my sister's debt?", Some("my sister's debt")),
            ("Remove my address from your memory", Some("my address")),
            ("Bitte vergiss alles über Jonas.", Some("Jonas")),
            ("田中さんのことは忘れてください。", Some("田中さん")),
            ("Please forget that I said that.", Some("")),
            ("Forget the refund, just replace it.", None),
            ("Vergiss Jonas nicht!", None),
            ("N'oublie pas Rui", None),
            ("Don't you forget my birthday", None),
        ] {
            let found = object_of(sentence).map(without_filler);
            assert_eq!(found, topic, "{sentence}");
        }
    }
}
