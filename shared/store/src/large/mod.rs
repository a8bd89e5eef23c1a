//! Collections too large for a gateway's memory.
//!
//! `tier` moves a collection over and back, `mirror` keeps its vectors and lexemes in the indexed
//! tables, `candidates` searches those, and `surroundings` reads what the ranker needs beside.

mod candidates;
mod mirror;
mod surroundings;
mod tier;

use sha2::{Digest, Sha256};

use crate::{Owner, Read, Result, Store};

/// The most that an HNSW index takes. The ranker still sees all of a longer vector.
const INDEXED_DIMENSIONS: usize = 4000;
/// Marks the lexemes of a speaker's name. No word's lexeme starts so.
const SPEAKER: char = '@';

/// Planning would take a third of a search. One plan serves every collection if it keeps to the
/// indexes and their order: any other, made for the average user, can read all of a large one.
const SETTINGS: &str = "SET LOCAL plan_cache_mode = force_generic_plan; \
    SET LOCAL enable_sort = off; \
    SET LOCAL hnsw.ef_search = 100; SET LOCAL hnsw.iterative_scan = relaxed_order";

/// One consistent view of a large collection, to search it.
pub struct Search(pub Read);

impl Store {
    pub async fn search(&self, owner: &Owner) -> Result<Search> {
        Ok(Search(self.read_with(owner, SETTINGS).await?))
    }
}

/// What the owner's lexemes start with. Two owners with one tag only share their posting lists.
fn tag(owner: &Owner) -> String {
    hex::encode(
        &Sha256::new().chain_update(owner.project).chain_update(&owner.user).finalize()[..3],
    )
}
