//! One collection's items in memory, kept up to date item by item.

mod history;
pub(crate) mod keywords;
pub(crate) mod vector;
mod vocabulary;

use std::collections::HashMap;
use std::ops::Range;

use chrono::{DateTime, Utc};
use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;
use uuid::Uuid;

use self::keywords::{Keywords, Term, Wording, term};
use self::vector::Vector;
use crate::passages::{heading, passages};
use crate::{Item, Kind, Role};

#[derive(Default)]
pub struct Index {
    pub(crate) entries: Slab<Entry>,
    /// With the same keys as `entries`.
    pub(crate) outlines: Slab<Outline>,
    pub(crate) rows: Slab<Row>,
    pub(crate) keywords: Keywords,
    /// Lexemes in all rows.
    pub(crate) total_length: usize,
    statistics: Option<Statistics>,
    slots: FxHashMap<Uuid, u32>,
    /// Each session's turns, oldest first.
    sessions: FxHashMap<String, Vec<u32>>,
    memories: FxHashSet<u32>,
    /// The memories that cite each turn, which need not be here itself.
    citations: FxHashMap<Uuid, Vec<u32>>,
    /// How many turns' speakers have each lexeme in their name.
    speakers: FxHashMap<Term, usize>,
    entry_bytes: usize,
}

/// Counts from a whole collection, for an index that holds only a query's candidates from it.
#[derive(Clone, Debug, Default)]
pub struct Statistics {
    pub passages: usize,
    /// Lexemes in all of them.
    pub length: usize,
    /// In how many passages each of the query's lexemes occurs.
    pub frequencies: HashMap<String, usize>,
    /// How many passages were said by each speaker that the query may name.
    pub speakers: HashMap<String, usize>,
}

pub(crate) struct Entry {
    /// Its passages have become `rows`.
    pub item: Item,
    pub rows: Box<[u32]>,
}

/// What every search reads of every item, packed so that it stays in the processor's cache.
pub(crate) struct Outline {
    pub time: DateTime<Utc>,
    /// `None` unless it is a turn.
    pub role: Option<Role>,
    pub speaker: Option<[Term; 2]>,
    /// It is neither private nor a memory, so only a filter can rule it out.
    pub is_plain: bool,
}

/// A passage.
pub(crate) struct Row {
    pub entry: u32,
    range: Range<u32>,
    pub wording: Wording,
    pub vector: Vector,
}

impl Row {
    pub fn range(&self) -> Range<usize> {
        self.range.start as usize..self.range.end as usize
    }
}

impl Index {
    /// Indexes a whole collection, which is expected to have so many passages.
    pub fn build(items: impl IntoIterator<Item = Item>, passages: usize) -> Self {
        let mut index = Self::default();
        index.entries.reserve_exact(passages);
        index.outlines.reserve_exact(passages);
        index.rows.reserve_exact(passages);
        items.into_iter().for_each(|item| index.upsert(item));
        index.entries.shrink_to_fit();
        index.outlines.shrink_to_fit();
        index.rows.shrink_to_fit();
        index
    }

    /// Weighs keywords by their rarity in the whole collection rather than in this index.
    pub fn with_statistics(mut self, statistics: Statistics) -> Self {
        self.speakers.extend(statistics.speakers.iter().map(|(name, &said)| (term(name), said)));
        self.statistics = Some(statistics);
        self
    }

    pub fn upsert(&mut self, mut item: Item) {
        self.remove(item.id);
        item.text.shrink_to_fit();
        let slot = self.entries.vacant_key() as u32;
        let heading = heading(&item);
        let rows = take_passages(&mut item).into_iter().map(|(range, vector)| {
            let texts = [heading.as_str(), &item.text[range.clone()]];
            let wording = self.keywords.add(self.rows.vacant_key(), texts);
            self.total_length += usize::from(wording.length);
            let range = range.start as u32..range.end as u32;
            self.rows.reserve_exact(growth(self.rows.len(), self.rows.capacity()));
            self.rows.insert(Row { entry: slot, range, wording, vector }) as u32
        });
        let rows = rows.collect();
        let speaker = item.speaker().and_then(|name| self.keywords.name(name));
        for &term in speaker.iter().flatten() {
            *self.speakers.entry(term).or_default() += 1;
        }
        self.link(slot, &item);
        self.slots.insert(item.id, slot);
        let (time, role) = (item.time, item.turn().map(|turn| turn.role));
        let is_plain = !item.private && item.memory().is_none();
        self.outlines.reserve_exact(growth(self.outlines.len(), self.outlines.capacity()));
        self.outlines.insert(Outline { time, role, speaker, is_plain });
        let entry = Entry { item, rows };
        self.entry_bytes += self.weigh(&entry);
        self.entries.reserve_exact(growth(self.entries.len(), self.entries.capacity()));
        self.entries.insert(entry);
    }

    pub fn remove(&mut self, id: Uuid) {
        let Some(slot) = self.slots.remove(&id) else { return };
        self.unlink(slot);
        let entry = self.entries.remove(slot as usize);
        self.entry_bytes -= self.weigh(&entry);
        for &term in self.outlines.remove(slot as usize).speaker.iter().flatten() {
            self.speakers.entry(term).and_modify(|turns| *turns -= 1);
        }
        let heading = heading(&entry.item);
        for &key in &entry.rows {
            let row = self.rows.remove(key as usize);
            self.total_length -= usize::from(row.wording.length);
            self.keywords.remove(key as usize, [&heading, &entry.item.text[row.range()]]);
        }
    }

    /// The item, without its passages.
    pub fn get(&self, id: Uuid) -> Option<&Item> {
        self.slot(id).map(|slot| self.item(slot))
    }

    pub fn len(&self) -> usize {
        self.entries.len()
    }

    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    pub fn passage_count(&self) -> usize {
        self.rows.len()
    }

    /// The memory that it holds, text included.
    pub fn bytes(&self) -> usize {
        size_of::<Self>()
            + self.entry_bytes
            + self.entries.capacity() * size_of::<Entry>()
            + self.outlines.capacity() * size_of::<Outline>()
            + self.rows.capacity() * size_of::<Row>()
            + self.keywords.bytes()
            + map_bytes(&self.slots)
            + map_bytes(&self.sessions)
            + self.memories.capacity() * 6
            + map_bytes(&self.citations)
            + map_bytes(&self.speakers)
    }

    /// Passages in the collection.
    pub(crate) fn collection_size(&self) -> usize {
        self.statistics.as_ref().map_or(0, |whole| whole.passages).max(self.rows.len())
    }

    /// Lexemes in the collection.
    pub(crate) fn collection_length(&self) -> usize {
        self.statistics.as_ref().map_or(0, |whole| whole.length).max(self.total_length)
    }

    /// In how many of the collection's passages a lexeme occurs.
    pub(crate) fn frequency(&self, lexeme: &str) -> usize {
        let counted = self.statistics.as_ref().and_then(|whole| whole.frequencies.get(lexeme));
        self.keywords.postings(term(lexeme)).len().max(counted.copied().unwrap_or(0))
    }

    pub(crate) fn has_speaker(&self, term: Term) -> bool {
        self.speakers.get(&term).is_some_and(|&turns| turns > 0)
    }

    pub(crate) fn slot(&self, id: Uuid) -> Option<usize> {
        self.slots.get(&id).map(|&slot| slot as usize)
    }

    pub(crate) fn item(&self, slot: usize) -> &Item {
        &self.entries[slot].item
    }

    /// The slots and rows of an item's passages, in order.
    pub(crate) fn rows_of(&self, slot: usize) -> impl Iterator<Item = (usize, &Row)> + Clone {
        self.entries[slot].rows.iter().map(|&key| (key as usize, &self.rows[key as usize]))
    }

    fn weigh(&self, entry: &Entry) -> usize {
        let item = &entry.item;
        let strings = |strings: &[String]| strings.iter().map(|s| 24 + s.len()).sum::<usize>();
        let kind = match &item.kind {
            Kind::Turn(turn) => turn.session.len() + turn.speaker.len() + 2 * size_of::<u32>(),
            Kind::Memory(memory) => {
                size_of_val(&**memory) + memory.category.len() + 32 * memory.sources.len()
            }
            Kind::Chunk(chunk) => {
                let names = chunk.document_id.len() + chunk.title.len() + chunk.context.len();
                size_of_val(&**chunk) + names + strings(&chunk.headings)
            }
        };
        let vectors = entry.rows.iter().map(|&key| 4 + self.rows[key as usize].vector.bytes());
        let pairs = item.metadata.iter().map(|(key, value)| key.len() + value.len());
        // A B-tree allocates room for eleven pairs at once.
        let metadata = item.metadata.len().div_ceil(11) * 544 + pairs.sum::<usize>();
        let names = [&item.external_id, &item.agent].into_iter().flatten().map(String::len);
        item.text.capacity()
            + kind
            + metadata
            + strings(&item.tags)
            + names.chain(vectors).sum::<usize>()
    }
}

/// The item's embedded passages, or if it has none that fit its text, the same without vectors.
fn take_passages(item: &mut Item) -> Vec<(Range<usize>, Vector)> {
    let embedded = std::mem::take(&mut item.passages);
    if embedded.is_empty() || embedded.iter().any(|p| item.text.get(p.range.clone()).is_none()) {
        return passages(item).into_iter().map(|(range, _)| (range, Vector::default())).collect();
    }
    embedded.into_iter().map(|p| (p.range, Vector::from_halves(&p.vector))).collect()
}

/// The room to add to a list before a push. Doubling would leave up to half of it empty.
fn growth(length: usize, capacity: usize) -> usize {
    if length < capacity { 0 } else { length / 4 + 4 }
}

fn map_bytes<K, V>(map: &FxHashMap<K, V>) -> usize {
    map.capacity() * 8 / 7 * (size_of::<(K, V)>() + 1)
}
