//! The ranker. `scan` matches every passage cheaply, `pool` picks the candidates, `signals`
//! describes each of them in full, and `weights` turns that description into a score.

pub mod fit;
mod pool;
mod question;
pub mod rephrase;
mod scan;
pub mod signals;
pub mod weights;

use self::question::Question;
use self::scan::Scan;
use self::signals::{Judge, Values};
use crate::{Item, Query, Source};

/// A query, matched against everything in its sources.
pub struct Ranking<'a> {
    question: Question,
    scans: Vec<Scan<'a>>,
    query: &'a Query,
}

/// An item in one of a ranking's sources.
#[derive(Clone, Copy)]
pub struct Place<'a> {
    pub scan: &'a Scan<'a>,
    pub slot: usize,
}

impl<'a> Place<'a> {
    pub fn item(self) -> &'a Item {
        self.scan.index.item(self.slot)
    }
}

impl<'a> Ranking<'a> {
    pub fn new(sources: &[Source<'a>], query: &'a Query) -> Self {
        let question = Question::new(sources, query);
        let scans = sources.iter().map(|source| Scan::new(source, query, &question)).collect();
        Self { question, scans, query }
    }

    /// The items worth scoring, with their signals; none if the query is off topic.
    pub fn candidates(&self) -> Vec<(Place<'_>, Values)> {
        Judge::describe(self, pool::gather(self))
    }

    /// Every item that the query admits.
    fn places(&self) -> impl Iterator<Item = (Place<'_>, &scan::Match)> {
        self.scans.iter().flat_map(|scan| {
            let items = scan.items.iter().enumerate();
            items.filter_map(move |(slot, item)| Some((Place { scan, slot }, item.as_ref()?)))
        })
    }

    /// The best match of any item, by meaning and by keyword.
    fn best(&self) -> (f32, f32) {
        let scans = self.scans.iter();
        scans.fold((0.0, 0.0), |best, scan| (scan.best.0.max(best.0), scan.best.1.max(best.1)))
    }
}
