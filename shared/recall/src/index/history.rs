//! How items relate: turns to their session, and memories to their sources and successors.

use std::cmp::Reverse;

use chrono::{DateTime, Utc};

use super::Index;
use crate::filter::Moment;
use crate::{Filter, Hit, Item};

impl Index {
    /// The standing memories, then the most important of the other current ones.
    pub fn profile(&self, filter: &Filter, now: DateTime<Utc>, limit: usize) -> Vec<Hit> {
        let mut memories = self.memories(Moment { now, as_of: None }, |item| filter.admits(item));
        memories.truncate(limit);
        let hit = |item: &Item| match item.memory() {
            Some(memory) if !item.is_standing() => {
                let score = memory.importance;
                Hit { score, signals: vec![("importance", score)], ..Hit::given(item, "") }
            }
            _ => Hit::given(item, "standing"),
        };
        memories.into_iter().map(hit).collect()
    }

    /// The current memories that are `wanted`: standing, then important, then new ones first.
    pub(crate) fn memories(&self, moment: Moment, wanted: impl Fn(&Item) -> bool) -> Vec<&Item> {
        let items = self.memories.iter().map(|&slot| self.item(slot as usize));
        let mut memories: Vec<_> =
            items.filter(|item| wanted(item) && moment.includes(item)).collect();
        memories.sort_by_key(|item| {
            let importance = item.memory().map(|memory| (memory.importance * 1e6) as u32);
            Reverse((item.is_standing(), importance, item.order()))
        });
        memories
    }

    /// The turns of the session that an item is in, and its place among them.
    pub(crate) fn session(&self, slot: usize) -> Option<(&[u32], usize)> {
        /// Up to this many slots are compared sooner than a few items are fetched from memory.
        const SHORT: usize = 500;
        let item = self.item(slot);
        let turns = self.sessions.get(&item.turn()?.session)?;
        let seen = turns.iter().take(SHORT).position(|&other| other as usize == slot);
        Some((turns, seen.unwrap_or_else(|| self.place(turns, item))))
    }

    /// The memories that rest on a turn.
    pub(crate) fn citing(&self, turn: &Item) -> impl Iterator<Item = &Item> {
        self.citations.get(&turn.id).into_iter().flatten().map(|&slot| self.item(slot as usize))
    }

    /// The turn that first stated a memory, of those that the asker may see.
    pub(crate) fn source(&self, memory: &Item, filter: &Filter) -> Option<&Item> {
        let turns = memory.memory()?.sources.iter().filter_map(|&id| self.get(id));
        turns.filter(|turn| filter.may_see(turn)).min_by_key(|turn| turn.order())
    }

    pub(crate) fn is_outdated(&self, item: &Item, moment: Moment) -> bool {
        item.turn().is_some_and(|turn| turn.outdated)
            || self.citing(item).filter_map(Item::memory).any(|memory| moment.has_ended(memory))
    }

    /// The current memories that replaced those which rested on a turn.
    pub(crate) fn replacements(&self, turn: &Item, moment: Moment) -> Vec<&Item> {
        let has_ended = |item: &&Item| item.memory().is_some_and(|memory| moment.has_ended(memory));
        let successor = |item: &&Item| self.get(item.memory()?.superseded_by?);
        let mut current: Vec<_> = (self.citing(turn).filter(has_ended))
            .filter_map(|old| {
                // The bound ends a chain that loops.
                let mut chain = std::iter::successors(Some(old), successor).take(self.len());
                chain.find(|item| moment.includes(item))
            })
            .collect();
        current.sort_by_key(|item| item.order());
        current.dedup_by_key(|item| item.id);
        current
    }

    pub(super) fn link(&mut self, slot: u32, item: &Item) {
        if let Some(turn) = item.turn() {
            let place = self.sessions.get(&turn.session).map(|turns| self.place(turns, item));
            match self.sessions.get_mut(&turn.session).zip(place) {
                Some((turns, place)) => turns.insert(place, slot),
                None => drop(self.sessions.insert(turn.session.clone(), vec![slot])),
            }
        }
        self.memories.extend(item.memory().map(|_| slot));
        for &source in item.memory().iter().flat_map(|memory| &memory.sources) {
            self.citations.entry(source).or_default().push(slot);
        }
    }

    pub(super) fn unlink(&mut self, slot: u32) {
        let item = &self.entries[slot as usize].item;
        let emptied = |slots: &mut Vec<u32>| {
            slots.retain(|&other| other != slot);
            slots.is_empty()
        };
        if let Some(turn) = item.turn()
            && self.sessions.get_mut(&turn.session).is_some_and(emptied)
        {
            self.sessions.remove(&turn.session);
        }
        self.memories.remove(&slot);
        for source in item.memory().iter().flat_map(|memory| &memory.sources) {
            if self.citations.get_mut(source).is_some_and(emptied) {
                self.citations.remove(source);
            }
        }
    }

    fn place(&self, turns: &[u32], item: &Item) -> usize {
        let is_earlier = |&slot: &u32| self.item(slot as usize).order() < item.order();
        // Turns nearly always arrive in order.
        if turns.last().is_some_and(is_earlier) {
            turns.len()
        } else {
            turns.partition_point(is_earlier)
        }
    }
}
