//! The job that gives items their vectors.

use half::f16;
use keepsake_recall::{Item, Passage};
use keepsake_store::jobs::{Job, Report};

use crate::Workshop;
use crate::failure::Result;

/// Each step is committed, so that a retry repeats little and memory stays small.
pub(crate) const ITEMS_A_STEP: usize = 128;

impl Workshop {
    pub(crate) async fn embed(&self, job: &mut Job) -> Result<()> {
        while !job.item_ids.is_empty() {
            let ids: Vec<_> = job.item_ids.iter().take(ITEMS_A_STEP).copied().collect();
            let mut read = self.store.read(&job.owner).await?;
            let Some(head) = read.heads().await?.user else { return Ok(()) };
            let mut items = read.unembedded(&ids, head.model_id).await?;
            drop(read);

            self.fill_passages(&mut items, head.model_id).await?;
            let mut write = self.store.write(&job.owner).await?;
            if write.model_id == head.model_id {
                let passages = write.save_vectors(items, head.model_id).await?;
                write.commit_step(job, &ids, Report::from([("passages".into(), passages)])).await?;
            }
        }
        Ok(())
    }

    /// Cuts the items into passages and embeds them all in one call.
    pub(crate) async fn fill_passages(&self, items: &mut [Item], model: i16) -> Result<()> {
        let cut: Vec<_> = items.iter().map(keepsake_recall::passages).collect();
        let texts = cut.iter().flatten().map(|(_, text)| text.clone()).collect();
        let mut vectors = self.embedders.get(model).await?.documents(texts).await?.into_iter();
        for (item, pieces) in items.iter_mut().zip(cut) {
            let passage = |((range, _), vector): (_, Vec<f32>)| Passage {
                range,
                vector: vector.into_iter().map(f16::from_f32).collect(),
            };
            item.passages = pieces.into_iter().zip(&mut vectors).map(passage).collect();
        }
        Ok(())
    }
}
