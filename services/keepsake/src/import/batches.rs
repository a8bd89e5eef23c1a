//! Gathers records into batches of one owner each, however the file interleaves its owners.

use std::collections::HashMap;
use std::hash::{BuildHasher, RandomState};

use anyhow::{Context, Result};
use keepsake_contract::v1::Record;
use prost::Message;
use tokio::sync::mpsc::Sender;

const RECORDS_A_BATCH: usize = 500;
/// Also keeps a batch's values within the limit of a request.
const BYTES_A_BATCH: usize = 256 << 10;
/// Of all the batches that are not full yet.
const OPEN_BYTES: usize = 24 << 20;
/// What a record takes in memory beside its text.
const RECORD_BYTES: usize = 1 << 10;

#[derive(Default)]
pub struct Batch {
    pub records: Vec<Record>,
    /// Of each record.
    pub places: Vec<String>,
    pub bytes: usize,
}

/// Each owner has one lane, on which their batches stay in order.
pub struct Batches {
    lanes: Vec<Sender<Batch>>,
    hasher: RandomState,
    open: HashMap<String, Batch>,
    open_bytes: usize,
}

impl Batches {
    pub fn new(lanes: Vec<Sender<Batch>>) -> Self {
        Self { lanes, hasher: RandomState::new(), open: HashMap::new(), open_bytes: 0 }
    }

    pub fn add(&mut self, place: String, record: Record) -> Result<()> {
        let (owner, bytes) = (record.user_id.clone(), record.encoded_len());
        let is_full =
            |it: &Batch| it.records.len() == RECORDS_A_BATCH || it.bytes + bytes > BYTES_A_BATCH;
        match self.open.get(&owner).map(is_full) {
            Some(true) => self.open.remove(&owner).map_or(Ok(()), |batch| self.send(batch))?,
            None if is_exported(&record) => self.flush()?,
            _ if self.open_bytes > OPEN_BYTES => self.flush()?,
            _ => {}
        }
        let batch = self.open.entry(owner).or_default();
        batch.records.push(record);
        batch.places.push(place);
        batch.bytes += bytes;
        self.open_bytes += bytes + RECORD_BYTES;
        Ok(())
    }

    pub fn flush(&mut self) -> Result<()> {
        std::mem::take(&mut self.open).into_values().try_for_each(|batch| self.send(batch))
    }

    fn send(&mut self, batch: Batch) -> Result<()> {
        self.open_bytes -= batch.bytes + batch.records.len() * RECORD_BYTES;
        let first = &batch.records[0];
        let lane = if is_exported(first) { 0 } else { self.hasher.hash_one(&first.user_id) };
        let lane = &self.lanes[lane as usize % self.lanes.len()];
        lane.blocking_send(batch).ok().context("the upload has stopped")
    }
}

/// Keepsake's own export is sent in its order: its settings must come before any user.
fn is_exported(record: &Record) -> bool {
    record.source_id.is_empty()
}
