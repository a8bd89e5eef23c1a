//! Chooses the stored memories that the model must see beside new turns.

use std::collections::HashSet;

use chrono::Utc;
use keepsake_recall::{Filter, Index, Item, Query, Role, Source};

use super::role;
use crate::Workshop;
use crate::failure::Result;

const SHOWN: usize = 60;
/// How many of them are the standing and most important ones, related or not.
const FROM_PROFILE: usize = 15;

impl Workshop {
    pub(super) async fn related(
        &self,
        memories: Vec<Item>,
        turns: &[Item],
        model: i16,
    ) -> Result<Vec<Item>> {
        if memories.len() <= SHOWN {
            return Ok(memories);
        }
        let embedding = self.embedders.get(model).await?;
        let said = turns.iter().filter(|turn| role(turn) == Role::User).map(|turn| &turn.text);
        let said: Vec<&str> = said
            .flat_map(|text| {
                keepsake_recall::text::sentences(text).into_iter().map(|range| &text[range])
            })
            .take(200)
            .collect();
        let vectors = embedding.documents(said.iter().map(|&text| text.into()).collect()).await?;

        let (now, agent) = (Utc::now(), turns[0].agent.clone());
        let index = Index::build(memories.iter().cloned(), memories.len());
        let filter = Filter { agent, ..Filter::default() };
        let mut ranked: Vec<_> =
            index.profile(&filter, now, FROM_PROFILE).iter().map(|hit| (0, hit.item.id)).collect();
        for (text, vector) in said.into_iter().zip(&vectors) {
            let source = Source {
                index: &index,
                vector: Some(vector),
                calibration: &embedding.model.calibration,
            };
            let query = Query { filter: filter.clone(), ..Query::new(text, now) };
            let hits = keepsake_recall::search(&[source], &query).hits;
            ranked.extend(hits.iter().enumerate().map(|(rank, hit)| (rank, hit.item.id)));
        }

        // Every sentence's best match comes before any sentence's second best.
        ranked.sort_by_key(|&(rank, _)| rank);
        let mut chosen = HashSet::new();
        for (_, id) in ranked {
            if chosen.len() < SHOWN {
                chosen.insert(id);
            }
        }
        Ok(memories.into_iter().filter(|memory| chosen.contains(&memory.id)).collect())
    }
}
