//! Sends records in batches of one owner each.

use std::collections::VecDeque;
use std::fmt;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use keepsake_contract::v1::{GetJobRequest, ImportRequest};
use prost::Message;
use tokio::time::sleep;
use tonic::{Code, Response, Status};

use super::Numbered;
use crate::client::{Client, plain, printable};

const RECORDS_A_BATCH: usize = 500;
/// Also keeps a batch's values within the limit of a request.
const BYTES_A_BATCH: usize = 256 << 10;
/// More would make the project's live turns wait behind the import's for their vectors.
const JOBS_AHEAD: usize = 4;
const ATTEMPTS: u32 = 8;
const DIFFERING_LINES_NAMED: usize = 10;

pub struct Upload {
    client: Client,
    batch: ImportRequest,
    /// Of the batch's records.
    lines: Vec<u64>,
    bytes: usize,
    /// The embedding jobs to wait for, if they are waited for.
    jobs: Option<VecDeque<GetJobRequest>>,
    pub tally: Tally,
}

#[derive(Default)]
pub struct Tally {
    added: u64,
    present: u64,
    held_turns: u64,
    differing: u64,
    first_differing: Vec<String>,
}

impl Upload {
    pub fn new(client: Client, wait: bool) -> Self {
        let (batch, lines, bytes, tally) = Default::default();
        Self { client, batch, lines, bytes, jobs: wait.then(VecDeque::new), tally }
    }

    pub async fn add(&mut self, (line, record): Numbered) -> Result<()> {
        let bytes = record.encoded_len();
        let is_full = self.lines.len() == RECORDS_A_BATCH || self.bytes + bytes > BYTES_A_BATCH;
        if is_full || record.user_id != self.batch.user_id {
            self.send().await?;
            self.await_jobs(JOBS_AHEAD).await?;
        }
        self.batch.user_id.clone_from(&record.user_id);
        self.batch.project_wide = record.project_wide;
        self.batch.records.push(record);
        self.lines.push(line);
        self.bytes += bytes;
        Ok(())
    }

    pub async fn finish(&mut self) -> Result<()> {
        self.send().await?;
        self.await_jobs(0).await
    }

    async fn send(&mut self) -> Result<()> {
        let (batch, lines) = (std::mem::take(&mut self.batch), std::mem::take(&mut self.lines));
        self.bytes = 0;
        if lines.is_empty() {
            return Ok(());
        }
        let answer = patiently(async || self.client.import(batch.clone()).await).await;
        let answer = answer.map_err(|status| blame(status, &lines))?;

        let tally = &mut self.tally;
        tally.added += u64::from(answer.added);
        tally.present += u64::from(answer.present);
        tally.held_turns += u64::from(answer.held_turns);
        tally.differing += answer.differing.len() as u64;
        let differing = answer.differing.iter().filter_map(|&at| lines.get(at as usize));
        tally.first_differing.extend(differing.map(u64::to_string));
        tally.first_differing.truncate(DIFFERING_LINES_NAMED);
        if let Some(jobs) = self.jobs.as_mut().filter(|_| !answer.job_id.is_empty()) {
            jobs.push_back(GetJobRequest { user_id: batch.user_id, job_id: answer.job_id });
        }
        Ok(())
    }

    /// Waits until no more than `open` are left.
    async fn await_jobs(&mut self, open: usize) -> Result<()> {
        let Some(jobs) = &mut self.jobs else { return Ok(()) };
        let mut told = String::new();
        while jobs.len() > open {
            let job = match patiently(async || self.client.get_job(jobs[0].clone()).await).await {
                // Its user has been erased since.
                Err(status) if status.code() == Code::NotFound => None,
                answer => answer.map_err(plain)?.job,
            };
            let Some(job) = job.filter(|job| job.state != "done") else {
                jobs.pop_front();
                continue;
            };
            let error = printable(&job.error);
            ensure!(job.state != "dead", "the embedding job {} is dead: {error}", job.id);
            if !error.is_empty() && error != told {
                eprintln!("Waiting for the embedder: {error}");
                told = error;
            }
            sleep(Duration::from_millis(50)).await;
        }
        Ok(())
    }
}

/// Repeats a call while its failure may pass.
async fn patiently<T>(
    mut call: impl AsyncFnMut() -> Result<Response<T>, Status>,
) -> Result<T, Status> {
    const PASSING: [Code; 3] = [Code::Unavailable, Code::ResourceExhausted, Code::DeadlineExceeded];
    for attempt in 1..ATTEMPTS {
        match call().await {
            Err(status) if PASSING.contains(&status.code()) => {
                sleep(Duration::from_millis(100 << attempt)).await;
            }
            outcome => return outcome.map(Response::into_inner),
        }
    }
    call().await.map(Response::into_inner)
}

/// The refusal of a batch, in terms of the file's lines.
fn blame(status: Status, lines: &[u64]) -> anyhow::Error {
    let named = status.message().strip_prefix("records[").and_then(|rest| rest.split_once(']'));
    let named = named.and_then(|(at, rest)| Some((lines.get(at.parse::<usize>().ok()?)?, rest)));
    match named {
        Some((line, rest)) => match rest.strip_prefix('.') {
            Some(of_a_field) => anyhow!("line {line}: {of_a_field}"),
            None => anyhow!("line {line}: the record{rest}"),
        },
        None => anyhow!("from line {} on: {}", lines[0], plain(status)),
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { added, present, held_turns, differing, first_differing } = self;
        writeln!(f, "Added: {added}. There already: {present}.")?;
        if *differing > 0 {
            let lines = first_differing.join(", ");
            writeln!(f, "Left out, as the store has something else: {differing} (line {lines}).")?;
        }
        if *held_turns > 0 {
            writeln!(f, "Turns that wait for Backfill to form their memories: {held_turns}.")?;
        }
        Ok(())
    }
}
