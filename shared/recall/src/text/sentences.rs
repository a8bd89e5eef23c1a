//! Sentence boundaries. Unicode's rules do not serve chat: they never break before a lower-case
//! letter, and always break after "Dr.".

use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

static END: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"[.!?…]+["'”’)\]*]*[ \t\r\n]+|[。！？।؟]+[”」』）]*[ \t\r\n]*|\n[ \t\r\n]*"#)
        .expect("the pattern is valid")
});

const ABBREVIATIONS: [&str; 9] = ["mr", "mrs", "ms", "dr", "prof", "st", "vs", "e.g", "i.e"];

/// The byte ranges of the sentences and lines of `text`, trimmed.
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let mut found = Vec::new();
    let mut start = 0;
    for end in END.find_iter(text) {
        if end.as_str() != ". " || !continues(&text[start..end.start()]) {
            found.push(trim(text, start..end.end()));
            start = end.end();
        }
    }
    found.push(trim(text, start..text.len()));
    found.retain(|range| !range.is_empty());
    found
}

/// Whether `text` asks something.
pub fn is_question(text: &str) -> bool {
    text.as_bytes().contains(&b'?') || (!text.is_ascii() && text.contains(['？', '؟']))
}

/// Whether a full stop after `before` belongs to an abbreviation, an initial or a list number.
fn continues(before: &str) -> bool {
    let word = before.rsplit([' ', '(']).next().unwrap_or_default();
    ABBREVIATIONS.iter().any(|short| short.eq_ignore_ascii_case(word))
        || matches!(word.as_bytes(), [b'A'..=b'H' | b'J'..=b'Z'])
        || (!before.is_empty() && before.bytes().all(|byte| byte.is_ascii_digit()))
}

fn trim(text: &str, range: Range<usize>) -> Range<usize> {
    let rest = text[range.clone()].trim_start();
    let start = range.end - rest.len();
    start..start + rest.trim_end().len()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn split(text: &str) -> Vec<&str> {
        sentences(text).into_iter().map(|range| &text[range]).collect()
    }

    #[test]
    fn splits_chat_lists_and_unspaced_scripts() {
        assert_eq!(
            split(" I see Dr. Halm. it costs 3.50! ok"),
            ["I see Dr. Halm.", "it costs 3.50!", "ok"]
        );
        assert_eq!(split("1. Mix\n\n2. Bake"), ["1. Mix", "2. Bake"]);
        assert_eq!(split("我有猫。它叫豆包！"), ["我有猫。", "它叫豆包！"]);
        assert!(split(" \n ").is_empty());
    }
}
