//! The index, the ranker and context packing, free of I/O.
//!
//! An [`Item`] is cut into [`passages`], embedded by the caller and put in an [`Index`]. [`search`]
//! ranks one or more indexes for a [`Query`], and [`pack`] words what it found for a prompt.

mod calibration;
mod context;
mod dates;
mod filter;
mod index;
mod item;
mod passages;
mod query;
mod rank;
mod search;
#[cfg(test)]
mod tests;
pub mod text;

pub use calibration::Calibration;
pub use context::{Context, follow_up, pack, strip_context, window};
pub use filter::Filter;
pub use index::{Index, Statistics};
pub use item::{Chunk, Item, Kind, Memory, MemoryType, Origin, Passage, Role, Turn};
pub use passages::passages;
pub use query::{Found, Hit, Query, Source};
pub use rank::fit::{Example, fit};
pub use rank::rephrase::text_to_embed;
pub use rank::weights::Weights;
pub use search::search;
