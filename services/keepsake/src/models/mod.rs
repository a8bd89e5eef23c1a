//! Commands that need models only, and no server or database.

pub mod eval;
pub mod fetch;
pub mod fit;
