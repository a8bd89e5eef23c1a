//! Checks that need no model, of whether the user's words bear out a claim on a stored memory.

pub mod change;
mod cues;
mod meaning;
pub mod request;
pub mod statement;

pub use meaning::Meanings;
