//! Removes the `<think>` block that some servers leave at the start of a reasoning model's answer.

use std::mem::take;

const OPEN: &str = "<think>";
const CLOSE: &str = "</think>";

#[derive(Default)]
pub(super) struct ThinkFilter {
    state: State,
    held: String,
}

#[derive(Default, PartialEq)]
enum State {
    #[default]
    Undecided,
    Thinking,
    AfterThinking,
    Answering,
}

impl ThinkFilter {
    /// Takes the next piece of the answer and returns what is now known to be visible.
    pub fn push(&mut self, piece: &str) -> String {
        self.held.push_str(piece);
        if self.state == State::Undecided {
            if self.held.trim_start().starts_with(OPEN) {
                self.state = State::Thinking;
            } else if !OPEN.starts_with(self.held.trim_start()) {
                self.state = State::Answering;
            }
        }
        if self.state == State::Thinking {
            let thought = match self.held.find(CLOSE) {
                Some(at) => {
                    self.state = State::AfterThinking;
                    at + CLOSE.len()
                }
                // The tail may be the start of the closing tag.
                None => self.held.floor_char_boundary(self.held.len().saturating_sub(CLOSE.len())),
            };
            self.held.drain(..thought);
        }
        if self.state == State::AfterThinking {
            self.held = self.held.trim_start().to_owned();
            if !self.held.is_empty() {
                self.state = State::Answering;
            }
        }
        if self.state == State::Answering { take(&mut self.held) } else { String::new() }
    }

    /// What was held back and turned out not to be thinking.
    pub fn finish(self) -> String {
        if self.state == State::Undecided { self.held } else { String::new() }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_leading_block_is_removed_however_the_text_is_split() {
        for (answer, visible) in [
            ("\n<think>豆 < 包</think>\n\nHello <think>", "Hello <think>"),
            ("<think>never finished", ""),
            (" <thin", " <thin"),
            ("<things> </think>", "<things> </think>"),
        ] {
            for size in 1..20 {
                let mut filter = ThinkFilter::default();
                let chars: Vec<char> = answer.chars().collect();
                let text: String =
                    chars.chunks(size).map(|it| filter.push(&String::from_iter(it))).collect();
                assert_eq!(text + &filter.finish(), visible);
            }
        }
    }
}
