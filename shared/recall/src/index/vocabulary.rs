//! The words that an index has seen. They outlast their passages, but then match nothing.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use super::keywords::{Term, term};
use crate::text::english::Cues;
use crate::text::words::analyse;

/// Letters that two forms of a word share at least, and letters that are always enough.
const SHORTEST_ROOT: usize = 4;
const SURE_ROOT: usize = 5;

#[derive(Default)]
pub struct Vocabulary {
    /// The analysis of each word that has at most one lexeme, by the word's hash. Stemming every
    /// word anew would take most of the time of building an index.
    analysed: FxHashMap<Term, (Option<Term>, Cues)>,
    /// The lexemes that may have other forms, each after the hash of its root.
    by_root: BTreeSet<(Term, Box<str>)>,
}

impl Vocabulary {
    /// Gives the terms of a word, and returns its cues.
    pub fn learn(&mut self, word: &str, mut each: impl FnMut(Term)) -> Cues {
        let key = term(word);
        if let Some(&(term, cues)) = self.analysed.get(&key) {
            term.into_iter().for_each(each);
            return cues;
        }
        let mut lexemes = Vec::new();
        let cues = analyse(word, &mut lexemes);
        if lexemes.len() <= 1 {
            self.analysed.insert(key, (lexemes.first().map(|lexeme| term(lexeme)), cues));
        }
        for lexeme in lexemes {
            each(term(&lexeme));
            if let Some(root) = root(&lexeme).map(term) {
                self.by_root.insert((root, lexeme.into()));
            }
        }
        cues
    }

    /// As `learn`, without remembering the word.
    pub fn read(&self, word: &str, each: impl FnMut(Term)) {
        if let Some((term, _)) = self.analysed.get(&term(word)) {
            return term.iter().copied().for_each(each);
        }
        let mut lexemes = Vec::new();
        analyse(word, &mut lexemes);
        lexemes.iter().map(|lexeme| term(lexeme)).for_each(each);
    }

    /// The lexemes that start as `lexeme` does. This joins what the stemmer leaves apart
    /// ("allergy", "allergic"), and stands in for a stemmer in other languages ("кошка", "кошки").
    pub fn variants(&self, lexeme: &str) -> impl Iterator<Item = &str> {
        let from = |root: Term| {
            let after = self.by_root.range((root, Box::default())..);
            after.take_while(move |(other, _)| *other == root).map(|(_, lexeme)| &**lexeme)
        };
        root(lexeme).map(term).into_iter().flat_map(from).filter(move |other| {
            let shared = lexeme.chars().zip(other.chars()).take_while(|(a, b)| a == b).count();
            let shorter = lexeme.chars().count().min(other.chars().count());
            // Unstemmed, a short word of another alphabet may differ in its last letter.
            let ending = usize::from(!lexeme.is_ascii());
            *other != lexeme && shared >= SURE_ROOT.min(shorter - ending)
        })
    }

    pub fn bytes(&self) -> usize {
        super::map_bytes(&self.analysed) + 52 * self.by_root.len()
    }
}

/// The first letters of a lexeme that is a word of some length.
fn root(lexeme: &str) -> Option<&str> {
    let (at, last) = lexeme.char_indices().nth(SHORTEST_ROOT - 1)?;
    (!lexeme.contains(char::is_numeric)).then(|| &lexeme[..at + last.len_utf8()])
}
