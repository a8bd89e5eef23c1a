//! The index, the ranker and context packing, free of I/O.

mod item;

pub use item::{Chunk, Item, Kind, Memory, MemoryType, Origin, Passage, Role, Turn};
