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

/// One consistent view of a large collection, to search it.
pub struct Search(pub Read);

impl Store {
    pub async fn search(&self, owner: &Owner) -> Result<Search> {
        let mut search = Search(self.read(owner).await?);
        // A plan made for the average user can read all of a large one.
        search
            .set("SET LOCAL plan_cache_mode = force_custom_plan; SET LOCAL enable_seqscan = off")
            .await?;
        Ok(search)
    }
}

impl Search {
    async fn set(&mut self, statements: &'static str) -> Result<()> {
        sqlx::Executor::execute(&mut *self.0.tx, statements).await?;
        Ok(())
    }
}

/// What the owner's lexemes start with. Two owners with one tag only share their posting lists.
fn tag(owner: &Owner) -> String {
    hex::encode(
        &Sha256::new().chain_update(owner.project).chain_update(&owner.user).finalize()[..3],
    )
}
