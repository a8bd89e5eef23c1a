//! What a search takes and gives.

use std::ops::Range;
use std::sync::Arc;

use chrono::{DateTime, Utc};
use chrono_tz::Tz;
use uuid::Uuid;

use crate::filter::Moment;
use crate::{Calibration, Filter, Index, Item, Weights};

/// One of the collections that a search ranks together.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub index: &'a Index,
    /// The unit vector of the query's [`text_to_embed`](crate::text_to_embed).
    /// Without it the search goes by keywords.
    pub vector: Option<&'a [f32]>,
    pub calibration: &'a Calibration,
}

#[derive(Clone, Debug)]
pub struct Query {
    pub text: String,
    pub now: DateTime<Utc>,
    pub zone: Tz,
    pub limit: usize,
    /// Search what was known and true at this time.
    pub as_of: Option<DateTime<Utc>>,
    /// Drops lower scores. At 0 nothing is dropped, not even for an off-topic query.
    pub min_score: Option<f32>,
    pub filter: Filter,
    /// Memories to put first, whatever they score and even beyond `limit`.
    pub forced: Vec<Uuid>,
    /// Skip searching.
    pub only_forced: bool,
    /// Turns that are already in the prompt.
    pub exclude: Vec<Uuid>,
    /// Turns that still await extraction.
    pub newest: Vec<Uuid>,
    pub weights: Arc<Weights>,
}

impl Query {
    pub fn new(text: impl Into<String>, now: DateTime<Utc>) -> Self {
        Self {
            text: text.into(),
            now,
            zone: Tz::UTC,
            limit: 10,
            as_of: None,
            min_score: None,
            filter: Filter::default(),
            forced: Vec::new(),
            only_forced: false,
            exclude: Vec::new(),
            newest: Vec::new(),
            weights: Weights::shipped(),
        }
    }

    /// The times that the text names, each to a day after its end: things are told afterwards.
    pub fn periods(&self) -> Vec<Range<DateTime<Utc>>> {
        let now = self.now.with_timezone(&self.zone);
        let offset = now.naive_local() - now.naive_utc();
        let start =
            |day: chrono::NaiveDate| day.and_time(chrono::NaiveTime::MIN).and_utc() - offset;
        let periods = crate::dates::read(&self.text, now.date_naive()).0.into_iter();
        periods.map(|it| start(it.first)..start(it.last) + chrono::TimeDelta::days(2)).collect()
    }

    pub(crate) fn moment(&self) -> Moment {
        Moment { now: self.now, as_of: self.as_of }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Found {
    /// Every standing memory that the asker may see, whatever the filter; those that match the
    /// query come first, and the others score 0. None of them is among `hits`.
    pub standing: Vec<Hit>,
    /// Best first.
    pub hits: Vec<Hit>,
    /// Oldest first. One that matches the query is also among `hits`.
    pub newest: Vec<Hit>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Hit {
    /// Without its passages.
    pub item: Item,
    /// From 0 to 1; 1 for what is included whatever the query.
    pub score: f32,
    /// What each signal added to the score, or took from it. The shares sum to the score.
    pub signals: Vec<(&'static str, f32)>,
    /// The passage of the item's text that matters.
    pub quote: Range<usize>,
    /// A turn that stated something that is no longer true.
    pub outdated: bool,
    /// The memories that now hold in place of what an outdated turn stated.
    pub current: Vec<Item>,
    /// The turn that goes with it: the question it answers, its answer, or a memory's source.
    pub neighbour: Option<Box<Hit>>,
}

impl Hit {
    /// A hit that owes its place to `reason` alone.
    pub(crate) fn given(item: &Item, reason: &'static str) -> Self {
        Self {
            item: item.clone(),
            score: 1.0,
            signals: vec![(reason, 1.0)],
            quote: 0..item.text.len(),
            outdated: false,
            current: Vec::new(),
            neighbour: None,
        }
    }
}
