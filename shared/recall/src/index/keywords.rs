//! The inverted index: which passages hold each lexeme.

use std::hash::BuildHasher;
use std::num::NonZeroU64;

use rustc_hash::{FxBuildHasher, FxHashMap};

use super::vocabulary::Vocabulary;
use crate::text::english::Cues;
use crate::text::words::words;
use crate::text::{is_question, sentences};

/// A lexeme's hash.
pub type Term = NonZeroU64;

pub fn term(lexeme: &str) -> Term {
    NonZeroU64::MIN | FxBuildHasher.hash_one(lexeme)
}

/// A passage's slot, above two flags and three bits that count the lexeme in it.
#[derive(Clone, Copy)]
pub struct Posting(u32);

const COUNT: u32 = 7;
const STATED: u32 = 8;
const ASKED: u32 = 16;
const ROW_SHIFT: u32 = 5;

impl Posting {
    pub fn row(self) -> usize {
        (self.0 >> ROW_SHIFT) as usize
    }

    pub fn count(self) -> f32 {
        (self.0 & COUNT) as f32
    }

    /// The lexeme occurs outside a question.
    pub fn is_stated(self) -> bool {
        self.0 & STATED != 0
    }

    /// The lexeme occurs in a question.
    pub fn is_asked(self) -> bool {
        self.0 & ASKED != 0
    }
}

/// What a passage's words say of it.
#[derive(Clone, Copy, Default)]
pub struct Wording {
    /// Lexemes, repeats included.
    pub length: u16,
    /// Words of the second person.
    pub yous: u8,
    pub cues: Cues,
}

#[derive(Default)]
pub struct Keywords {
    postings: FxHashMap<Term, Vec<Posting>>,
    vocabulary: Vocabulary,
    posting_bytes: usize,
}

impl Keywords {
    /// Takes a passage's heading and its text.
    pub fn add(&mut self, row: usize, texts: [&str; 2]) -> Wording {
        let mut wording = Wording::default();
        for text in texts {
            if !is_question(text) {
                self.add_words(row, text, STATED, &mut wording);
                continue;
            }
            for sentence in sentences(text).into_iter().map(|range| &text[range]) {
                let flag = if is_question(sentence) { ASKED } else { STATED };
                self.add_words(row, sentence, flag, &mut wording);
            }
        }
        wording
    }

    fn add_words(&mut self, row: usize, text: &str, flag: u32, wording: &mut Wording) {
        for word in words(text) {
            let cues = self.vocabulary.learn(word, |term| {
                wording.length = wording.length.saturating_add(1);
                let list = self.postings.entry(term).or_default();
                match list.last_mut() {
                    Some(last) if last.row() == row => {
                        last.0 = (last.0 | flag) + u32::from(last.0 & COUNT < COUNT);
                    }
                    _ => {
                        let before = list.capacity();
                        list.reserve_exact(super::growth(list.len(), before));
                        list.push(Posting((row as u32) << ROW_SHIFT | flag | 1));
                        self.posting_bytes += (list.capacity() - before) * size_of::<Posting>();
                    }
                }
            });
            wording.cues.add(cues);
            wording.yous = wording.yous.saturating_add(cues.has(Cues::YOU).into());
        }
    }

    /// Takes the texts that `add` was given.
    pub fn remove(&mut self, row: usize, texts: [&str; 2]) {
        let mut terms = Vec::new();
        texts.into_iter().for_each(|text| self.read(text, |term| terms.push(term)));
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

    /// Gives the terms of `text`, in order.
    pub fn read(&self, text: &str, mut each: impl FnMut(Term)) {
        words(text).for_each(|word| self.vocabulary.read(word, &mut each));
    }

    /// The first and last lexemes of a name.
    pub fn name(&mut self, name: &str) -> Option<[Term; 2]> {
        let mut ends = None;
        for word in words(name) {
            self.vocabulary.learn(word, |term| ends.get_or_insert([term; 2])[1] = term);
        }
        ends
    }

    pub fn postings(&self, term: Term) -> &[Posting] {
        self.postings.get(&term).map_or(&[], Vec::as_slice)
    }

    /// The terms that are probably other forms of `lexeme`.
    pub fn variants(&self, lexeme: &str) -> impl Iterator<Item = Term> {
        self.vocabulary.variants(lexeme).map(term)
    }

    pub fn bytes(&self) -> usize {
        self.posting_bytes + super::map_bytes(&self.postings) + self.vocabulary.bytes()
    }
}
