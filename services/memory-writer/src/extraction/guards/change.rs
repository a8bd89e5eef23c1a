//! Whether the user's words bear out that a new statement replaces an old one.

use keepsake_recall::{MemoryType, Origin};
use keepsake_runtime::embedders::EmbedError;
use keepsake_store::memories::NewMemory;

use super::cues::{
    ADDITION, CHANGE, ENDING, HEDGE, KIN, MANY, NEGATION, NUMBER, ONE, SPEAKER, SWAP,
    share_an_attribute,
};
use super::meaning::{CLOSE, Meanings};
use super::statement::{Frame, adds_nothing, names, same_subject};
use crate::extraction::evidence::Words;
use crate::extraction::plan::{Link, Shown};

/// A model's claim on how `new` stands to `old`.
pub struct Claim<'a> {
    pub new: &'a NewMemory,
    /// The sentences that `new` rests on.
    pub said: &'a str,
    pub old: &'a Shown,
}

impl Claim<'_> {
    /// What holds of the `claimed` link.
    pub async fn link(
        &self,
        claimed: Link,
        meanings: &mut Meanings<'_>,
    ) -> Result<Link, EmbedError> {
        let (new, old) = (&self.new.text, &self.old.text);
        match claimed {
            Link::New => Ok(Link::New),
            _ if !self.shares_audience() => Ok(Link::New),
            Link::Same if adds_nothing(new, old) => Ok(Link::Same),
            Link::Same => Ok(Link::New),
            _ if old.eq_ignore_ascii_case(new) => Ok(Link::Same),
            _ => {
                self.contest(claimed == Link::Supersedes && self.could_supersede(), meanings).await
            }
        }
    }

    /// What no wording and no opinion changes: an assistant's or a tool's word retires nothing, and
    /// a passing state no lasting fact.
    pub fn could_supersede(&self) -> bool {
        self.new.origin == Origin::User && self.shares_audience() && !self.is_passing()
    }

    /// What one agent keeps to itself must neither change nor take a memory of the others.
    fn shares_audience(&self) -> bool {
        self.new.labels.audience() == self.old.labels.audience()
    }

    fn is_passing(&self) -> bool {
        self.new.expires_at.is_some() && !self.old.expires
    }

    /// Unless a replacement is borne out, both stay current: in conflict if they are on one
    /// subject, and else unrelated.
    async fn contest(
        &self,
        may_replace: bool,
        meanings: &mut Meanings<'_>,
    ) -> Result<Link, EmbedError> {
        let (new, old) = (&self.new.text, &self.old.text);
        let can_both_hold = self.can_both_hold();
        if may_replace && !can_both_hold && self.is_borne_out(meanings).await? {
            return Ok(Link::Supersedes);
        }
        let is_disputed = self.old.origin == Origin::Backend
            || (!can_both_hold
                && (Words::of(new).share_in(old) > 0.0
                    || share_an_attribute(&[new, old])
                    || meanings.closeness(new, old).await? >= CLOSE));
        Ok(if is_disputed { Link::Conflicts } else { Link::New })
    }

    fn can_both_hold(&self) -> bool {
        let (new, old, said) = (&self.new.text, &self.old.text, self.said);
        // "My sister moved" tells nothing of where the user lives.
        let tells_of_another = !SPEAKER.is_match(said)
            && KIN.find(said).is_some_and(|kin| Words::of(kin.as_str()).share_in(old) == 0.0)
            && !names(said).any(|name| old.starts_with(name));
        let is_one_more = (ADDITION.is_match(said) || MANY.is_match(old))
            && !(self.marks_change() || NEGATION.is_match(said) || self.changes_a_number());
        (self.is_fact() && (tells_of_another || !same_subject(new, old)))
            || is_one_more
            || self.is_passing()
    }

    async fn is_borne_out(&self, meanings: &mut Meanings<'_>) -> Result<bool, EmbedError> {
        let (new, old, said) = (&self.new.text, &self.old.text, self.said);
        // "If you would, reply in English" is an instruction all the same.
        if self.is_fact() && HEDGE.is_match(said) {
            return Ok(false);
        }
        let takes_its_place = self.marks_change() && (!MANY.is_match(old) || SWAP.is_match(said));

        // "I moved to Porto", or just "I live in Porto".
        if let Some(frame) = Frame::of(new, old)
            && Words::of(&frame.new_value).share_in(said) >= 0.5
            && !frame.old_value.is_empty()
        {
            let is_restated = Words::of(&frame.shared).share_in(said) >= 0.5
                && self.new.memory_type != MemoryType::Episodic
                && (self.changes_a_number() || (ONE.is_match(old) && ONE.is_match(new)));
            if is_restated || takes_its_place {
                return Ok(true);
            }
        }

        if self.ends_it_by_name() {
            return meanings.is_closest(old, new).await;
        }

        // "I've gone vegan", of a pescatarian.
        if !takes_its_place || Words::of(new).without(&Words::of(old)).share_in(said) == 0.0 {
            return Ok(false);
        }
        Ok(share_an_attribute(&[new, old, said])
            || (meanings.is_closest(old, new).await?
                && meanings.closeness(old, said).await? >= CLOSE / 2.0))
    }

    /// "I sold the Corolla" or "I don't like jazz", within one clause.
    fn ends_it_by_name(&self) -> bool {
        let (new, old) = (&self.new.text, &self.old.text);
        // "I stopped playing oboe" shares only its verb with "Plays cello".
        let named = Words::of(&MANY.replace(old, "")).and(&Words::of(new));
        let ends = |text: &str| ENDING.is_match(text) || SWAP.is_match(text);
        let denies = |clause: &str| {
            NEGATION.find_iter(clause).any(|not| {
                let next: Vec<_> = clause[not.end()..].split_whitespace().take(2).collect();
                Words::of(old).share_in(&next.join(" ")) > 0.0
            })
        };
        let is_reversed = NEGATION.is_match(new) != NEGATION.is_match(old);
        let clauses = self.said.split([',', ';', '，']).flat_map(|part| part.split(" but "));
        clauses.filter(|clause| named.share_in(clause) > 0.0).any(|clause| {
            (ends(clause) && (ends(new) || is_reversed)) || (denies(clause) && is_reversed)
        })
    }

    fn is_fact(&self) -> bool {
        self.old.memory_type != MemoryType::Procedural
    }

    fn marks_change(&self) -> bool {
        [&CHANGE, &ENDING, &SWAP].iter().any(|cue| cue.is_match(self.said))
    }

    fn changes_a_number(&self) -> bool {
        let is_number = |value: &str| value.split(' ').all(|word| NUMBER.is_match(word));
        Frame::of(&self.new.text, &self.old.text)
            .is_some_and(|frame| is_number(&frame.new_value) && is_number(&frame.old_value))
    }
}
