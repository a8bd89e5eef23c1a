//! People say "I", and questions about them say their names.

use std::borrow::Cow;

use super::question::is_speakers_name;
use crate::Index;
use crate::text::english::Cues;
use crate::text::lexemes;
use crate::text::words::words;

/// The text to embed for a query: one that names a speaker is put as that speaker would put it.
/// "Where did Ana take her dog?" becomes "Where did I take my dog?", which lies closer to the
/// answer and further from every "Hi Ana!". Other queries, and other languages, stay as they are.
pub fn text_to_embed<'a>(indexes: &[&Index], query: &'a str) -> Cow<'a, str> {
    let name = |word: &str| {
        let lexeme = word.starts_with(char::is_uppercase).then(|| lexemes(word))?.pop()?;
        is_speakers_name(word, &lexeme, indexes).then_some(lexeme)
    };
    let is_english = |word: &str| Cues::of(&word.to_lowercase()).has(Cues::ENGLISH);
    let Some(subject) = words(query).find_map(name).filter(|_| words(query).any(is_english)) else {
        return Cow::Borrowed(query);
    };
    let (mut text, mut copied) = (String::new(), 0);
    // Where the name just before was written, and whether it was the subject's.
    let mut last_name: Option<(usize, bool)> = None;
    for word in words(query) {
        let start = word.as_ptr().addr() - query.as_ptr().addr();
        let gap = &query[copied..start];
        copied = start + word.len();
        text.push_str(gap);
        // A surname joins the name before it.
        let joined = last_name.take().filter(|_| gap == " ");
        last_name = name(word).map(|name| joined.unwrap_or((text.len(), name == subject)));
        text.truncate(last_name.map_or(text.len(), |(at, _)| at));
        let owns = word.ends_with("'s") || word.ends_with("’s");
        text.push_str(match (last_name, word) {
            (Some((_, true)), _) if owns => "my",
            (Some((_, false)), _) if owns => "your",
            (Some((_, true)), _) | (None, "he" | "she") => "I",
            (Some((_, false)), _) => "you",
            (None, "his" | "her") => "my",
            (None, _) => word,
        });
    }
    Cow::Owned(text + &query[copied..])
}
