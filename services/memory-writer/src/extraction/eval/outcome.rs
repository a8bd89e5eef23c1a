//! What a plan would leave in the store, held against a case's labels.

use anyhow::Result;
use chrono_tz::Tz;
use keepsake_store::erasure::Topic;
use keepsake_store::memories::{NewMemory, State};
use regex::{Regex, RegexBuilder};

use super::case::{Case, Expected};
use crate::extraction::plan::{Link, Plan, Target};
use crate::extraction::prompt::Batch;

pub struct Outcome<'a> {
    known: Vec<State>,
    /// The new memories that are current.
    added: Vec<&'a NewMemory>,
    /// Those among them that dispute another.
    disputed: Vec<&'a str>,
    zone: Tz,
}

impl<'a> Outcome<'a> {
    pub fn of(plan: &'a Plan, batch: &Batch) -> Self {
        let planned =
            || plan.memories.iter().zip(0..).filter_map(|(p, at)| Some((p.as_ref()?, at)));
        let state = |target: Target, text: &str| {
            let mut withdrawals = plan.withdrawals.iter();
            if withdrawals
                .any(|w| w.targets.contains(&target) || Topic::new(&w.topic).is_named_in(text))
            {
                State::Withdrawn
            } else if planned().any(|(p, _)| p.links.contains(&(Link::Supersedes, target))) {
                State::Superseded
            } else {
                State::Current
            }
        };
        let known = batch.known.iter().map(|old| state(Target::Known(old.id), &old.text)).collect();
        let (mut added, mut disputed) = (Vec::new(), Vec::new());
        for (planned, at) in planned() {
            let text = planned.memory.text.as_str();
            let has = |link| planned.links.iter().any(|&(other, _)| other == link);
            let is_twin = batch.known.iter().any(|old| old.text.eq_ignore_ascii_case(text));
            if !has(Link::Same) && !is_twin && state(Target::Planned(at), text) == State::Current {
                added.push(&planned.memory);
                disputed.extend(has(Link::Conflicts).then_some(text));
            }
        }
        Self { known, added, disputed, zone: batch.zone }
    }

    /// The faults, and how many true memories are lost.
    pub fn judge(&self, case: &Case) -> Result<(Vec<String>, usize)> {
        let (mut faults, mut lost) = (Vec::new(), 0);
        for ((text, &state), number) in case.known.iter().zip(&self.known).zip(1..) {
            let right: &[State] = match number {
                n if case.retire.contains(&n) => &[State::Superseded],
                n if case.withdraw.contains(&n) => &[State::Withdrawn],
                n if case.either.contains(&n) => &[State::Current, State::Superseded],
                _ => &[State::Current],
            };
            if !right.contains(&state) {
                lost += usize::from(right.contains(&State::Current));
                faults.push(format!("{text:?} is {}", <&str>::from(state)));
            }
        }
        for expected in &case.keep {
            let says = pattern(&expected.says)?;
            if !self.added.iter().any(|new| says.is_match(&new.text) && self.meets(new, expected)) {
                faults.push(format!("no memory says /{}/ as labelled", expected.says));
            }
        }
        let never = case.never.as_deref().map(pattern).transpose()?;
        for NewMemory { text, .. } in &self.added {
            if case.nothing || never.as_ref().is_some_and(|never| never.is_match(text)) {
                faults.push(format!("{text:?} should not be kept"));
            }
        }
        if case.either.is_empty() {
            faults.extend(self.disputed.iter().map(|text| format!("{text:?} raised a conflict")));
        }
        Ok((faults, lost))
    }

    fn meets(&self, new: &NewMemory, expected: &Expected) -> bool {
        let last_day = new.expires_at.map(|end| end.with_timezone(&self.zone).date_naive());
        let expires_right = match expected.expires {
            Some([first, last]) => last_day.is_some_and(|day| (first..=last).contains(&day)),
            None => last_day.is_none() || last_day >= expected.date && expected.date.is_some(),
        };
        let is_dated = |day| new.occurred_on == Some(day) || new.text.contains(&format!("{day}"));
        expires_right
            && expected.date.is_none_or(is_dated)
            && expected.standing.is_none_or(|standing| standing == new.standing)
            && expected
                .memory_type
                .as_deref()
                .is_none_or(|name| name == <&str>::from(new.memory_type))
    }
}

fn pattern(source: &str) -> Result<Regex> {
    Ok(RegexBuilder::new(source).case_insensitive(true).build()?)
}
