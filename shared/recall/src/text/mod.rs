//! Words, sentences and token counts.

pub(crate) mod english;
mod sentences;
mod tokens;
pub(crate) mod words;

pub(crate) use sentences::is_question;
pub use sentences::sentences;
pub use tokens::tokens;
pub(crate) use tokens::{clip, word_pieces};
pub use words::{lexemes, lexemes_among};
