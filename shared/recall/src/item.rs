//! What can be recalled: turns, memories and document chunks.

use std::collections::BTreeMap;
use std::ops::Range;

use chrono::{DateTime, NaiveDate, Utc};
use half::f16;
use strum::{EnumString, IntoStaticStr};
use uuid::Uuid;

#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    pub id: Uuid,
    /// Rises with each item stored for a user; orders items that share a time.
    pub seq: i64,
    pub text: String,
    /// When it was said or written.
    pub time: DateTime<Utc>,
    pub external_id: Option<String>,
    pub agent: Option<String>,
    /// Visible to `agent` alone.
    pub private: bool,
    pub tags: Vec<String>,
    pub metadata: BTreeMap<String, String>,
    pub kind: Kind,
    /// Empty until the item is embedded.
    pub passages: Vec<Passage>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Turn(Turn),
    Memory(Box<Memory>),
    Chunk(Box<Chunk>),
}

impl Item {
    /// Open to all, with no labels, and not embedded.
    pub fn new(id: Uuid, text: String, time: DateTime<Utc>, kind: Kind) -> Self {
        let (seq, external_id, agent, private, tags, metadata, passages) = Default::default();
        Self { id, seq, text, time, external_id, agent, private, tags, metadata, kind, passages }
    }

    pub fn turn(&self) -> Option<&Turn> {
        if let Kind::Turn(turn) = &self.kind { Some(turn) } else { None }
    }

    pub fn memory(&self) -> Option<&Memory> {
        if let Kind::Memory(memory) = &self.kind { Some(memory) } else { None }
    }

    /// Who said it, if a question can be about them. A tool's name ("weather") is a subject.
    pub fn speaker(&self) -> Option<&str> {
        self.turn().filter(|turn| turn.role != Role::Tool).map(|turn| turn.speaker.as_str())
    }

    /// A disputed memory is no instruction to follow.
    pub fn is_standing(&self) -> bool {
        self.memory().is_some_and(|memory| memory.standing && memory.conflicts_with.is_none())
    }

    /// Oldest first, and the same however the items were loaded.
    pub(crate) fn order(&self) -> (DateTime<Utc>, i64, Uuid) {
        (self.time, self.seq, self.id)
    }
}

impl Kind {
    /// What the API calls it.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Turn(_) => "turn",
            Self::Memory(_) => "memory",
            Self::Chunk(_) => "passage",
        }
    }
}

/// A stretch of an item's text, short enough to embed whole.
#[derive(Clone, Debug, PartialEq)]
pub struct Passage {
    /// In bytes.
    pub range: Range<usize>,
    /// Of unit length.
    pub vector: Vec<f16>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Turn {
    pub session: String,
    pub role: Role,
    /// Empty when the caller named none.
    pub speaker: String,
    /// It stated a memory that has stopped being true and is no longer at hand to say so.
    pub outdated: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Memory {
    pub memory_type: MemoryType,
    /// From 0 to 1.
    pub importance: f32,
    pub category: String,
    pub origin: Origin,
    /// Belongs in every context, whatever the query.
    pub standing: bool,
    pub pinned: bool,
    /// How often it had been recalled at the last maintenance run.
    pub uses: u32,
    pub occurred_on: Option<NaiveDate>,
    pub expires_at: Option<DateTime<Utc>>,
    pub superseded_at: Option<DateTime<Utc>>,
    /// Absent on a superseded memory once its successor is erased.
    pub superseded_by: Option<Uuid>,
    /// A memory that this one disputes, until a caller settles which holds.
    pub conflicts_with: Option<Uuid>,
    /// The turns that state or repeat it; they are outdated whenever it is.
    pub sources: Vec<Uuid>,
}

impl Default for Memory {
    /// A current fact of middling importance, on the user's word.
    fn default() -> Self {
        Self {
            memory_type: MemoryType::Semantic,
            importance: 0.5,
            category: String::new(),
            origin: Origin::User,
            standing: false,
            pinned: false,
            uses: 0,
            occurred_on: None,
            expires_at: None,
            superseded_at: None,
            superseded_by: None,
            conflicts_with: None,
            sources: Vec::new(),
        }
    }
}

/// A piece of a document.
#[derive(Clone, Debug, PartialEq)]
pub struct Chunk {
    pub document_id: String,
    pub title: String,
    /// The headings above it, outermost first.
    pub headings: Vec<String>,
    /// A model's line on where the chunk stands in its document; may be empty.
    pub context: String,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Role {
    User,
    Assistant,
    Tool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum MemoryType {
    /// A fact.
    Semantic,
    /// An event, or how a task ended.
    Episodic,
    /// How to behave.
    Procedural,
}

/// Whose word a memory rests on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub enum Origin {
    Backend,
    User,
    Assistant,
    Tool,
    /// A model's summary of a session.
    Summary,
}
