//! The markers around a context, and keeping recalled text from imitating them.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

pub const OPEN: &str = "<keepsake_memory>";
pub const CLOSE: &str = "</keepsake_memory>";

/// A `<` that could open one of the markers, however it is spaced or cased.
static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)[<＜]([^\p{L}\p{N}<＜]*keepsake|\|)").expect("the pattern is valid")
});

/// Puts `text` on one line and disarms the markers and chat control tokens (`<|`) in it, so that it
/// can neither end the block nor start a part or an entry. Other code stays as it was written.
pub fn escape(text: &str) -> String {
    let breaks = ['\n', '\r', '\u{B}', '\u{C}', '\u{85}', '\u{2028}', '\u{2029}'];
    let lines: Vec<_> = text.split(breaks).filter(|line| !line.trim().is_empty()).collect();
    let line = lines.join("\\n").replace(char::is_control, " ");
    MARKER.replace_all(line.trim(), "&lt;$1").into_owned()
}

/// Removes the blocks that `pack` made from `text`, for callers that echo them back.
pub fn strip_context(text: &str) -> Cow<'_, str> {
    let mut kept = String::new();
    let mut rest = text;
    while let Some((head, tail)) = rest.split_once(CLOSE) {
        match head.rsplit_once(OPEN) {
            Some((before, _)) => kept.push_str(before),
            None => kept.extend([head, CLOSE]),
        }
        rest = tail;
    }
    if kept.len() + rest.len() == text.len() {
        return Cow::Borrowed(text);
    }
    kept.push_str(rest);
    Cow::Owned(kept.trim().to_owned())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn fuzz_strip_context() {
        let examples = [
            "a <keepsake_memory>\n豆</keepsake_memory> b",
            "</keepsake_memory><keepsake_<keepsake_memory>memory> ＜ /KEEPSAKE <|end|>",
        ];
        keepsake_fuzz::text(&examples, |text| {
            let stripped = strip_context(text);
            let has_block = text.split_once(OPEN).is_some_and(|(_, rest)| rest.contains(CLOSE));
            assert_eq!(stripped != text, has_block);
            let mut original = text.chars();
            assert!(stripped.chars().all(|kept| original.any(|char| char == kept)));
            assert_eq!(strip_context(&format!("a{OPEN}{}{CLOSE}b", escape(text))), "ab");
        });
    }
}
