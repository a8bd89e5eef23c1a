//! The job stream: gateways say what is due, and hear how it went.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use futures::stream::BoxStream;
use keepsake_contract::Reason;
use keepsake_contract::v1::memory_writer_server::{MemoryWriter, MemoryWriterServer};
use keepsake_contract::v1::stream_jobs_request::Message;
use keepsake_contract::v1::{JobProgress, StreamJobsRequest, StreamJobsResponse, UseBatch};
use subtle::ConstantTimeEq;
use tokio_util::sync::CancellationToken;
use tonic::{Request, Response, Status, Streaming};
use uuid::Uuid;

use crate::runner::Runner;

pub struct Service {
    runner: Arc<Runner>,
    authorization: String,
    stop: CancellationToken,
}

pub fn service(
    runner: Arc<Runner>,
    token: String,
    stop: CancellationToken,
) -> MemoryWriterServer<Service> {
    MemoryWriterServer::new(Service { runner, authorization: format!("Bearer {token}"), stop })
}

#[tonic::async_trait]
impl MemoryWriter for Service {
    type StreamJobsStream = BoxStream<'static, Result<StreamJobsResponse, Status>>;

    /// The next message is read only once the last is answered, so a gateway that sends too fast,
    /// or reads too slowly, is held back by the stream's flow control.
    async fn stream_jobs(
        &self,
        request: Request<Streaming<StreamJobsRequest>>,
    ) -> Result<Response<Self::StreamJobsStream>, Status> {
        let shown =
            request.metadata().get("authorization").map_or(&[][..], |value| value.as_bytes());
        if !bool::from(shown.ct_eq(self.authorization.as_bytes())) {
            return Err(Reason::KeyInvalid.because("only gateways may call the writer").into());
        }

        let (runner, stop, mut inbound) =
            (self.runner.clone(), self.stop.clone(), request.into_inner());
        let mut progress = runner.progress.subscribe();
        // Another writer may take a job, so entries must lapse by themselves.
        let announced = moka::sync::Cache::<Uuid, ()>::builder()
            .max_capacity(10_000)
            .eviction_policy(moka::policy::EvictionPolicy::lru())
            .time_to_live(Duration::from_secs(600))
            .build();
        let answer = |job: Uuid, progress: JobProgress| {
            Ok(StreamJobsResponse { job_id: job.to_string(), progress: progress.into() })
        };
        Ok(Response::new(Box::pin(async_stream::stream! {
            loop {
                tokio::select! {
                    () = stop.cancelled() => break,
                    Ok((job, progress)) = progress.recv() => if announced.contains_key(&job) {
                        yield answer(job, progress);
                    },
                    received = inbound.message() => match received.map(|r| r.map(|r| r.message)) {
                        Ok(Some(Some(Message::Job(notice)))) => {
                            let job = notice.job_id.parse().unwrap_or_default();
                            announced.insert(job, ());
                            runner.wake(&notice.lane);
                            yield answer(job, JobProgress::Accepted);
                        }
                        Ok(Some(Some(Message::Uses(batch)))) => count_uses(&runner, batch).await,
                        // From a newer gateway.
                        Ok(Some(None)) => {}
                        Ok(None) | Err(_) => break,
                    },
                }
            }
        })))
    }
}

async fn count_uses(runner: &Runner, batch: UseBatch) {
    let mut by_project = HashMap::<Uuid, Vec<_>>::new();
    for used in batch.uses {
        if let (Ok(project), Ok(memory)) = (used.project_id.parse(), used.memory_id.parse()) {
            by_project.entry(project).or_default().push((
                used.user_id,
                memory,
                used.count.cast_signed(),
            ));
        }
    }
    for (project, uses) in by_project {
        if let Err(error) = runner.workshop.store.count_uses(project, &uses).await {
            tracing::warn!(%error, "some uses were not counted");
        }
    }
}
