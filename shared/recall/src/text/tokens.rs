//! Token counts without a tokenizer. Both estimates err on the high side.

/// An estimate of the tokens that a language model reads in `text`.
pub fn tokens(text: &str) -> usize {
    costs(text, 5).map(|(at, cost)| cost + usize::from(text.as_bytes()[at] == b'\n')).sum()
}

/// An estimate for a small WordPiece vocabulary, which cuts foreign words and code finely.
pub fn word_pieces(text: &str) -> usize {
    costs(text, 3).map(|(_, cost)| cost).sum()
}

/// The longest start of `text` within `limit` word pieces, and so within as many tokens of words.
pub fn clip(text: &str, limit: usize) -> &str {
    let mut total = 0;
    let over = costs(text, 3).find(|(_, cost)| {
        total += cost;
        total > limit
    });
    over.map_or(text, |(at, _)| text[..at].trim_end())
}

/// Each character's offset and the tokens that start at it.
fn costs(text: &str, letters_per_token: u8) -> impl Iterator<Item = (usize, usize)> {
    // How many more lower-case letters, and digits, the current token can take.
    let (mut letters, mut digits) = (0, 0);
    text.char_indices().map(move |(at, c)| {
        let cost;
        (cost, letters, digits) = match c {
            'a'..='z' if letters > 0 => (0, letters - 1, 0),
            '0'..='9' if digits > 0 => (0, 0, 0),
            'a'..='z' | 'A'..='Z' => (1, letters_per_token - 1, 0),
            '0'..='9' => (1, 0, 1),
            // Hangul syllables are split into their letters.
            '\u{AC00}'..='\u{D7A3}' => (3, 0, 0),
            _ if c.is_whitespace() => (0, 0, 0),
            _ => (c.len_utf8().max(2) - 1, 0, 0),
        };
        (at, cost)
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dense_text_costs_more_than_prose() {
        assert_eq!(tokens("The cat sat on the mat."), 7);
        assert_eq!(tokens("a\nb"), 3);
        assert!(tokens("9f86d081884c7d659a2f") >= 10);
        assert!(tokens("我的猫叫豆包") >= 6);
    }

    #[test]
    fn clipping_keeps_whole_characters() {
        assert_eq!(clip("one two six", 2), "one two");
        assert_eq!(clip("豆包豆包", 5), "豆包");
        assert_eq!(clip("one", 5), "one");
    }
}
