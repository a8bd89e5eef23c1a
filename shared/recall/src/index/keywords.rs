//! The inverted index: which passages hold each lexeme.

use std::hash::BuildHasher;

use rustc_hash::{FxBuildHasher, FxHashMap};

use crate::text::english::Cues;
use crate::text::words::{analyse, words};

/// A lexeme's hash.
pub type Term = u64;

pub fn term(lexeme: &str) -> Term {
    FxBuildHasher.hash_one(lexeme)
}

/// A passage's slot, above four bits that count the lexeme in it.
#[derive(Clone, Copy)]
pub struct Posting(u32);

impl Posting {
    pub fn row(self) -> usize {
        (self.0 >> 4) as usize
    }

    pub fn count(self) -> f32 {
        (self.0 & 15) as f32
    }
}

/// What a passage's words say of it.
#[derive(Clone, Copy, Default)]
pub struct Wording {
    /// Lexemes, repeats included.
    pub length: u16,
    pub cues: Cues,
}

#[derive(Default)]
pub struct Keywords {
    postings: FxHashMap<Term, Vec<Posting>>,
    /// The analysis of each word seen that has at most one lexeme, by the word's hash. Stemming
    /// every word anew would take most of the time of building an index.
    analysed: FxHashMap<u64, (Option<Term>, Cues)>,
    posting_bytes: usize,
}

impl Keywords {
    pub fn add(&mut self, row: usize, texts: [&str; 2]) -> Wording {
        let mut length = 0u16;
        let mut cues = Cues::default();
        let Self { postings, analysed, posting_bytes } = self;
        for word in texts.into_iter().flat_map(words) {
            cues.add(terms_of(word, analysed, |term| {
                length = length.saturating_add(1);
                let list = postings.entry(term).or_default();
                match list.last_mut() {
                    Some(last) if last.row() == row => last.0 += u32::from(last.0 & 15 < 15),
                    _ => {
                        let before = list.capacity();
                        list.reserve_exact(super::growth(list.len(), before));
                        list.push(Posting((row as u32) << 4 | 1));
                        *posting_bytes += (list.capacity() - before) * size_of::<Posting>();
                    }
                }
            }));
        }
        Wording { length, cues }
    }

    /// Takes the texts that `add` was given.
    pub fn remove(&mut self, row: usize, texts: [&str; 2]) {
        let mut terms = Vec::new();
        for word in texts.into_iter().flat_map(words) {
            terms_of(word, &mut self.analysed, |term| terms.push(term));
        }
        terms.sort_unstable();
        terms.dedup();
        for term in terms {
            let Some(list) = self.postings.get_mut(&term) else { continue };
            if let Some(at) = list.iter().rposition(|posting| posting.row() == row) {
                list.remove(at);
            }
            if list.is_empty() {
                self.posting_bytes -= list.capacity() * size_of::<Posting>();
                self.postings.remove(&term);
            }
        }
    }

    /// The first and last lexemes of a name.
    pub fn name(&mut self, name: &str) -> Option<[Term; 2]> {
        let mut ends = None;
        for word in words(name) {
            terms_of(word, &mut self.analysed, |term| ends.get_or_insert([term; 2])[1] = term);
        }
        ends
    }

    pub fn postings(&self, term: Term) -> &[Posting] {
        self.postings.get(&term).map_or(&[], Vec::as_slice)
    }

    pub fn bytes(&self) -> usize {
        self.posting_bytes + super::map_bytes(&self.postings) + super::map_bytes(&self.analysed)
    }
}

fn terms_of(
    word: &str,
    analysed: &mut FxHashMap<u64, (Option<Term>, Cues)>,
    mut each: impl FnMut(Term),
) -> Cues {
    let key = term(word);
    if let Some(&(term, cues)) = analysed.get(&key) {
        term.into_iter().for_each(each);
        return cues;
    }
    let mut lexemes = Vec::new();
    let cues = analyse(word, &mut lexemes);
    lexemes.iter().for_each(|lexeme| each(term(lexeme)));
    if lexemes.len() <= 1 {
        analysed.insert(key, (lexemes.first().map(|lexeme| term(lexeme)), cues));
    }
    cues
}
