//! From text to lexemes, in two steps so that an index can cache the second: `words` cuts the
//! text, and `analyse` turns one word into its lexemes.

use std::collections::HashSet;

use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

use super::english::{self, Cues};

/// Longer lexemes are cut to this many characters.
const LONGEST: usize = 48;

/// The content words of `text`: folded, stemmed, and without English stop words.
///
/// An identifier gives its parts and their join (`QX-4417`: `qx`, `4417`, `qx4417`). An unspaced
/// script gives pairs of characters, and single characters where those carry meaning.
pub fn lexemes(text: &str) -> Vec<String> {
    let mut found = Vec::new();
    for word in words(text) {
        analyse(word, &mut found);
    }
    found
}

/// Finds which of `wanted` are among the lexemes of each of many texts. Most of the time of
/// [`lexemes`] is stemming, which this does once for each word.
pub fn lexemes_among(wanted: HashSet<String>) -> impl FnMut(&str) -> HashSet<String> {
    let mut analysed = FxHashMap::<Box<str>, Vec<String>>::default();
    move |text| {
        let mut found = HashSet::new();
        for word in words(text) {
            if let Some(known) = analysed.get(word) {
                found.extend(known.iter().cloned());
                continue;
            }
            let mut lexemes = Vec::new();
            analyse(word, &mut lexemes);
            lexemes.retain(|lexeme| wanted.contains(lexeme));
            found.extend(lexemes.iter().cloned());
            analysed.insert(word.into(), lexemes);
        }
        found
    }
}

/// Runs of letters and digits with the punctuation inside them, and single symbols.
pub fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut rest = text;
    std::iter::from_fn(move || {
        // Most of any text is plain words between spaces, and indexing is mostly this loop.
        rest = rest.strip_prefix(' ').unwrap_or(rest);
        let plain = rest.bytes().take_while(u8::is_ascii_alphanumeric).count();
        if plain > 0 && rest.as_bytes().get(plain) == Some(&b' ') {
            let word;
            (word, rest) = rest.split_at(plain);
            return Some(word);
        }
        rest = rest.trim_start_matches(|c| !is_letter(c) && !is_symbol(c));
        let first = rest.chars().next()?;
        let length = if is_letter(first) { word_length(rest, first) } else { first.len_utf8() };
        let word;
        (word, rest) = rest.split_at(length);
        Some(word)
    })
}

fn word_length(text: &str, first: char) -> usize {
    let unspaced = is_unspaced(first);
    let belongs = |c| is_letter(c) && is_unspaced(c) == unspaced;
    let mut end = 0;
    loop {
        if !unspaced {
            end += text.as_bytes()[end..].iter().take_while(|b| b.is_ascii_alphanumeric()).count();
        }
        let mut ahead = text[end..].chars();
        match ahead.next() {
            Some(c) if belongs(c) => end += c.len_utf8(),
            Some(c @ ('-' | '_' | '.' | '\'' | '’')) if ahead.next().is_some_and(belongs) => {
                end += c.len_utf8();
            }
            Some('+') if end == 1 && text[end..].starts_with("++") => return end + 2,
            Some('#') if end == 1 => return end + 1,
            _ => return end,
        }
    }
}

/// Appends the lexemes of one of `words` to `found`, and returns its cues.
pub fn analyse(word: &str, found: &mut Vec<String>) -> Cues {
    if word.starts_with(is_unspaced) {
        character_pairs(word, found);
        return Cues::default();
    }
    let word = match word.rsplit_once(['\'', '’']) {
        Some((head, "t" | "T")) if head.ends_with(['n', 'N']) => return Cues::default(),
        Some((head, "s" | "S" | "m" | "d" | "ll" | "re" | "ve")) => head,
        _ => word,
    };
    let parts = parts(word);
    found.extend(parts.iter().filter_map(|part| lexeme(part)));
    if parts.len() > 1 {
        found.extend(lexeme(&parts.concat()));
    }
    Cues::of(&word.to_ascii_lowercase())
}

/// Whether a word is a code, a version or a name from a program, and so means only itself.
pub fn is_identifier(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let is_ordinal = digits + 2 == word.len() && word.ends_with(['t', 'd', 'h']);
    let is_year = digits == 4 && word.len() == 4 && ["19", "20"].contains(&&word[..2]);
    let is_compound = !word.contains(['-', '\'', '’']) && parts(word).len() > 1;
    word.len() >= 4 && !is_ordinal && !is_year && (digits > 1 || is_compound)
}

/// Splits at punctuation, between letters and digits, and at the humps of camel case.
fn parts(word: &str) -> Vec<&str> {
    let mut parts = Vec::new();
    for piece in word.split(['-', '_', '.', '\'', '’']) {
        let mut start = 0;
        for (before, (at, c)) in piece.chars().zip(piece.char_indices().skip(1)) {
            if before.is_numeric() != c.is_numeric() || (before.is_lowercase() && c.is_uppercase())
            {
                parts.push(&piece[start..at]);
                start = at;
            }
        }
        parts.push(&piece[start..]);
    }
    parts
}

fn lexeme(part: &str) -> Option<String> {
    let folded = fold(part);
    // "US" and "IT" are names, and French "thé" is no article.
    let is_acronym = matches!(part, "US" | "IT" | "WHO");
    if folded.is_empty() || (part.is_ascii() && !is_acronym && english::is_stop_word(&folded)) {
        return None;
    }
    let is_plain = folded.bytes().all(|byte| byte.is_ascii_lowercase());
    Some(if is_plain { english::stem(&folded) } else { folded })
}

/// Lower case, without accents or the optional vowel points of Hebrew and Arabic.
fn fold(part: &str) -> String {
    if part.is_ascii() {
        return part[..part.len().min(LONGEST)].to_ascii_lowercase();
    }
    let mut folded = String::new();
    for c in part.nfkd().flat_map(char::to_lowercase).take(LONGEST) {
        match c {
            '\u{300}'..='\u{36F}' | '\u{591}'..='\u{5C7}' | '\u{64B}'..='\u{65F}' => {}
            '\u{FE00}'..='\u{FE0F}' | ' ' => {}
            'ß' => folded.push_str("ss"),
            'æ' => folded.push_str("ae"),
            'œ' => folded.push_str("oe"),
            'ø' => folded.push('o'),
            'ł' => folded.push('l'),
            'đ' => folded.push('d'),
            'ı' => folded.push('i'),
            'ς' => folded.push('σ'),
            _ => folded.push(c),
        }
    }
    folded
}

fn character_pairs(run: &str, found: &mut Vec<String>) {
    let characters: Vec<char> = run.nfkc().filter(|&c| is_letter(c)).collect();
    let stands_alone = |c: &&char| characters.len() == 1 || is_ideograph_or_syllable(**c);
    found.extend(characters.iter().filter(stands_alone).map(char::to_string));
    found.extend(characters.windows(2).map(String::from_iter));
}

fn is_letter(c: char) -> bool {
    c.is_ascii_alphanumeric() || (!c.is_ascii() && (c.is_alphanumeric() || is_combining_mark(c)))
}

/// Currency signs and emoji.
fn is_symbol(c: char) -> bool {
    matches!(c, '$' | '£' | '¥' | '₠'..='₿' | '\u{2600}'..='\u{27BF}' | '\u{1F300}'..='\u{1FAFF}')
}

fn is_ideograph_or_syllable(c: char) -> bool {
    matches!(c, '\u{3400}'..='\u{9FFF}' | '\u{AC00}'..='\u{D7A3}' | '\u{F900}'..='\u{FAFF}' | '\u{20000}'..='\u{323AF}')
}

/// Chinese, Japanese, Korean (whose particles join their noun), Thai, Lao, Burmese and Khmer.
fn is_unspaced(c: char) -> bool {
    !c.is_ascii()
        && (is_ideograph_or_syllable(c)
            || matches!(c, '\u{E00}'..='\u{EFF}' | '\u{1000}'..='\u{109F}' | '\u{1780}'..='\u{17FF}')
            || matches!(c, '々' | '\u{3040}'..='\u{30FF}' | '\u{FF66}'..='\u{FF9F}'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn folds_stems_and_drops_stop_words() {
        assert_eq!(lexemes("I've bought Zoë's CAFÉS, didn't I?"), lexemes("buy zoe cafe"));
        assert_eq!(lexemes("Straße ＡＢＣ"), lexemes("strasse abc"));
        assert!(lexemes("of the \\").is_empty());
    }

    #[test]
    fn keeps_identifiers_symbols_and_digits() {
        assert_eq!(lexemes("QX-4417"), ["qx", "4417", "qx4417"]);
        assert_eq!(lexemes("qx4417"), lexemes("QX-4417"));
        assert_eq!(lexemes("getUserId"), lexemes("get_user_id"));
        assert_eq!(lexemes("C++ or C#, 7 € 🐝"), ["c++", "c#", "7", "€", "🐝"]);
    }

    #[test]
    fn keeps_other_languages() {
        assert_eq!(lexemes("猫叫x"), ["猫", "叫", "猫叫", "x"]);
        assert_eq!(lexemes("thé"), ["the"]);
        assert_eq!(lexemes("Кошки हिन्दी"), ["кошки", "हिन्दी"]);
    }

    #[test]
    fn tells_identifiers_from_words() {
        assert!(["QX-4417", "user_id", "v1.2", "useState", "8420"].into_iter().all(is_identifier));
        assert!(!["hip-hop", "2023", "21st", "O'Neil", "cat"].into_iter().any(is_identifier));
    }
}
