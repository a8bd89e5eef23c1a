//! Calls to the extraction model: metered, and within the project's daily cap.

use std::time::Duration;

use keepsake_models::{Prompt, Reply, Stop};
use keepsake_store::jobs::Job;
use keepsake_store::projects::Project;
use serde::de::DeserializeOwned;

use crate::failure::{Failure, Result};
use crate::{Workshop, json};

impl Workshop {
    pub(crate) async fn project_within_cap(&self, job: &Job) -> Result<Project> {
        self.model.as_ref().ok_or(Failure::NoModel)?;
        let project = self.store.project(job.owner.project).await?;
        if project.is_over_cap() {
            let why = "the project's daily token cap is reached".into();
            return Err(Failure::Outage(why, Some(Duration::from_secs(300))));
        }
        Ok(project)
    }

    /// One metered model call. The inner error is the model's.
    pub(crate) async fn ask(
        &self,
        job: &Job,
        prompt: &Prompt,
    ) -> Result<keepsake_models::Result<Reply>> {
        let reply = self.model.as_ref().ok_or(Failure::NoModel)?.complete(prompt).await;
        if let Ok(Reply { usage, .. }) = &reply {
            keepsake_runtime::metrics::tokens_used(job.task.kind(), *usage);
            self.store
                .meter(job.owner.project, job.task.kind(), usage.input_tokens, usage.output_tokens)
                .await?;
        }
        Ok(reply)
    }

    /// One metered call, whose whole answer must be a `T`.
    pub(crate) async fn ask_for_json<T: DeserializeOwned>(
        &self,
        job: &Job,
        prompt: &Prompt,
    ) -> Result<T> {
        let reply = self.ask(job, prompt).await??;
        let answer = json::parse(&reply.text).filter(|_| reply.stop == Stop::Done);
        answer.ok_or_else(Failure::unreadable)
    }
}
