//! The ranker. `scan` matches every passage cheaply, `signals` describes the best candidates in
//! full, and `weights` turns that description into a score.

pub mod question;
pub mod scan;
pub mod signals;
pub mod weights;

use self::question::Question;
use self::scan::Scan;
use self::signals::Candidate;
use crate::{Query, Source};

/// Everything that a query's candidates are judged by.
pub struct Ranking<'a> {
    pub question: Question,
    pub scans: Vec<Scan<'a>>,
}

impl<'a> Ranking<'a> {
    pub fn new(sources: &[Source<'a>], query: &'a Query) -> Self {
        let question = Question::new(sources, query);
        let scans = sources.iter().map(|source| Scan::new(source, query, &question)).collect();
        Self { question, scans }
    }

    /// The items worth scoring, with their signals; none if the query is off topic.
    pub fn candidates(&self, limit: usize) -> Vec<Candidate<'_>> {
        signals::describe(&self.question, &self.scans, limit)
    }
}
