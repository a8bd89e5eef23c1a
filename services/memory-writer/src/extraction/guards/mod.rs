//! A model's word alone never takes a memory out of recall: the user's words must bear it out.

pub mod change;
mod cues;
mod meaning;
pub mod request;
pub mod statement;

pub use meaning::Meanings;
