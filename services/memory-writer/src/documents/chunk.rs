//! The job that cuts a document where its subject changes.

use keepsake_chunking::meaning::{self, Drift};
use keepsake_store::documents::MOST_PASSAGES;
use keepsake_store::jobs::{Job, Report};
use tokio::task::spawn_blocking;
use uuid::Uuid;

use crate::Workshop;
use crate::failure::{Failure, Result};

const UNITS_A_CALL: usize = 128;

impl Workshop {
    pub(crate) async fn chunk(&self, job: &mut Job, revision: Uuid) -> Result<()> {
        let mut read = self.store.read(&job.owner).await?;
        let uncut = read.document_at(revision).await?.filter(|document| document.passages == 0);
        let Some((document, head)) = uncut.zip(read.heads().await?.user) else { return Ok(()) };
        let text = read.document_text(&document.document_id, None).await?;
        drop(read);

        let how = document.chunking.clone();
        let units = spawn_blocking(move || (meaning::units(&text, &how), text));
        let (units, text) = units.await.expect("chunking does not panic");
        let (embedding, mut drift) = (self.embedders.get(head.model_id).await?, Drift::default());
        for units in units.chunks(UNITS_A_CALL) {
            let texts = units.iter().map(|unit| text[unit.clone()].to_owned()).collect();
            embedding.documents(texts).await?.into_iter().for_each(|vector| drift.push(vector));
        }
        let chunks = meaning::chunks(&text, &document.chunking, MOST_PASSAGES, &units, &drift);
        let too_many = format!("the document gives more than {MOST_PASSAGES} passages");
        let chunks = chunks.ok_or(Failure::Strike(too_many))?;

        let mut write = self.store.write(&job.owner).await?;
        if write.document_at(revision).await?.is_some() {
            write.set_passages(&document, &text, &chunks).await?;
            let report = Report::from([("passages".into(), chunks.len() as u32)]);
            write.commit_step(job, &[], report).await?;
        }
        Ok(())
    }
}
