//! Commands that work on the database, and so take its URL and no API key.

pub mod migrate;
pub mod project;
pub mod reembed;
