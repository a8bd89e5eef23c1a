//! Sends batches, those of different owners side by side, and waits for their embedding.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use futures::future::try_join_all;
use indicatif::ProgressBar;
use keepsake_client::{Client, Error, Reason};
use keepsake_contract::v1::{GetJobRequest, ImportRequest};
use tokio::sync::mpsc::{self, Receiver};
use tokio::task::spawn_blocking;

use super::batches::{Batch, Batches};
use super::report::Tally;
use crate::terminal::note;

const LANES: usize = 4;
/// How many passages of a lane may await their vectors. More would make the project's live turns
/// wait behind the import's.
const PASSAGES_AHEAD: usize = 1500;
const BYTES_A_PASSAGE: usize = 1000;

pub struct Upload<'a> {
    pub client: &'a Client,
    /// The options of every request.
    pub request: ImportRequest,
    pub wait: bool,
    pub progress: ProgressBar,
    pub tally: &'a RefCell<Tally>,
}

impl Upload<'_> {
    /// `read` runs on a thread of its own, a few batches ahead.
    pub async fn run(
        &self,
        read: impl FnOnce(&mut Batches) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let (senders, lanes): (Vec<_>, Vec<_>) = (0..LANES).map(|_| mpsc::channel(2)).unzip();
        let reading = spawn_blocking(move || {
            let mut batches = Batches::new(senders);
            read(&mut batches).and_then(|()| batches.flush())
        });
        try_join_all(lanes.into_iter().map(|lane| self.lane(lane))).await?;
        reading.await?
    }

    async fn lane(&self, mut batches: Receiver<Batch>) -> Result<()> {
        let (mut pending, mut ahead) = (VecDeque::new(), 0);
        while let Some(Batch { records, places, bytes }) = batches.recv().await {
            let (user_id, project_wide) = (records[0].user_id.clone(), records[0].project_wide);
            let request = ImportRequest { user_id, project_wide, records, ..self.request.clone() };
            let answer = self.client.call(request.clone()).await;
            let answer = answer.map_err(|error| blame(error, &places))?;
            self.tally.borrow_mut().add(&request.records, &places, &answer);
            if self.wait && !answer.job_ids.is_empty() {
                let passages = places.len() + bytes / BYTES_A_PASSAGE;
                pending.push_back((request.user_id, answer.job_ids, passages));
                ahead += passages;
            }
            while let Some((user, jobs, passages)) =
                pending.pop_front_if(|_| ahead > PASSAGES_AHEAD)
            {
                self.await_jobs(&user, jobs).await?;
                ahead -= passages;
            }
        }
        for (user, jobs, _) in pending {
            self.progress.set_message("Embedding");
            self.await_jobs(&user, jobs).await?;
        }
        Ok(())
    }

    async fn await_jobs(&self, user: &str, jobs: Vec<String>) -> Result<()> {
        let mut told = String::new();
        for job_id in jobs {
            let request = GetJobRequest { user_id: user.into(), job_id };
            loop {
                let job = match self.client.call(request.clone()).await {
                    // Its user has been erased since.
                    Err(error) if error.reason() == Some(Reason::NotFound) => None,
                    answer => answer?.job,
                };
                let Some(job) = job.filter(|job| job.state != "done") else { break };
                ensure!(job.state != "dead", "the embedding job {} is dead: {}", job.id, job.error);
                if !job.error.is_empty() && job.error != told {
                    told = job.error;
                    self.progress
                        .suspend(|| note(format_args!("Waiting for the embedder: {told}")));
                }
                tokio::time::sleep(Duration::from_millis(50)).await;
            }
        }
        Ok(())
    }
}

/// The refusal of a batch, in terms of the file's places.
fn blame(error: Error, places: &[String]) -> anyhow::Error {
    let message = if let Error::Call(failure) = &error { &*failure.message } else { "" };
    let named = message.strip_prefix("records[").and_then(|rest| rest.split_once(']'));
    let named = named.and_then(|(at, rest)| Some((places.get(at.parse::<usize>().ok()?)?, rest)));
    match named {
        Some((place, rest)) => match rest.strip_prefix('.') {
            Some(of_a_field) => anyhow!("{place}: {of_a_field}"),
            None => anyhow!("{place}: the record{rest}"),
        },
        None => anyhow::Error::from(error).context(format!("from {} on", places[0])),
    }
}
