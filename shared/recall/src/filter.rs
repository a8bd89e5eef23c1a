//! Which items a caller may see, and asks to see.

use std::collections::BTreeMap;

use chrono::{DateTime, Utc};

use crate::{Item, Kind, Memory, MemoryType};

/// Empty fields match everything.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    /// The asker, who also sees its own private items.
    pub agent: Option<String>,
    /// Only what this agent stored.
    pub by_agent: Option<String>,
    /// Any of "turn", "memory" and "passage".
    pub kinds: Vec<String>,
    /// Only memories, of any of these types.
    pub memory_types: Vec<MemoryType>,
    /// Only memories, in any of these categories.
    pub categories: Vec<String>,
    /// All of these.
    pub tags: Vec<String>,
    pub metadata: BTreeMap<String, String>,
    /// Only turns, of this session.
    pub session: Option<String>,
    /// Inclusive.
    pub after: Option<DateTime<Utc>>,
    /// Exclusive.
    pub before: Option<DateTime<Utc>>,
}

impl Filter {
    pub fn admits_kind(&self, name: &str) -> bool {
        self.kinds.is_empty() || self.kinds.iter().any(|kind| kind == name)
    }

    pub(crate) fn may_see(&self, item: &Item) -> bool {
        !item.private || (item.agent.is_some() && item.agent == self.agent)
    }

    /// Whether it admits all that the asker may see.
    pub(crate) fn is_open(&self) -> bool {
        *self == Self { agent: self.agent.clone(), ..Self::default() }
    }

    pub(crate) fn admits(&self, item: &Item) -> bool {
        let memory = item.memory();
        self.may_see(item)
            && (self.by_agent.is_none() || self.by_agent == item.agent)
            && self.admits_kind(item.kind.name())
            && (self.memory_types.is_empty()
                || memory.is_some_and(|memory| self.memory_types.contains(&memory.memory_type)))
            && (self.categories.is_empty()
                || memory.is_some_and(|memory| self.categories.contains(&memory.category)))
            && self.tags.iter().all(|tag| item.tags.contains(tag))
            && self.metadata.iter().all(|(key, value)| item.metadata.get(key) == Some(value))
            && (self.session.is_none()
                || self.session.as_ref() == item.turn().map(|turn| &turn.session))
            && self.after.is_none_or(|after| item.time >= after)
            && self.before.is_none_or(|before| item.time < before)
    }
}

/// The time at which memories are judged current.
#[derive(Clone, Copy)]
pub(crate) struct Moment {
    pub now: DateTime<Utc>,
    pub as_of: Option<DateTime<Utc>>,
}

impl Moment {
    /// A superseded memory stays so whatever `now` says; only `as_of` looks into the past.
    pub fn has_ended(self, memory: &Memory) -> bool {
        let is_superseded = match (self.as_of, memory.superseded_at) {
            (Some(as_of), Some(at)) => at <= as_of,
            (_, at) => at.is_some() || memory.superseded_by.is_some(),
        };
        is_superseded || memory.expires_at.is_some_and(|at| at <= self.as_of.unwrap_or(self.now))
    }

    pub fn includes(self, item: &Item) -> bool {
        self.as_of.is_none_or(|as_of| item.time <= as_of)
            && !matches!(&item.kind, Kind::Memory(memory) if self.has_ended(memory))
    }
}
