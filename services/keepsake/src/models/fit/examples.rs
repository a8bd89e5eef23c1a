//! Puts a history through the same steps as the services do: cut, embed, index, rank.

use std::collections::HashMap;

use anyhow::Result;
use keepsake_recall::{
    Calibration, Example, Index, Item, Kind, Passage, Query, Source, Turn, passages, text_to_embed,
};
use uuid::Uuid;

use super::cache::{CachedEmbedder, widen};
use super::histories::{self, History};

pub async fn calibrate(embedder: &mut CachedEmbedder) -> Result<Calibration> {
    let (questions, answers) = Calibration::probes();
    let mut queries = Vec::new();
    for question in questions {
        queries.push(embedder.query(question).await?);
    }
    let documents: Vec<_> = embedder.documents(&answers).await?.iter().map(|v| widen(v)).collect();
    Ok(Calibration::measure(&queries, &documents))
}

pub async fn of(
    history: History,
    embedder: &mut CachedEmbedder,
    calibration: &Calibration,
) -> Result<Vec<Example>> {
    let items: Vec<_> = history.turns.iter().zip(0..).map(|(turn, seq)| item(turn, seq)).collect();
    let ids: HashMap<_, _> =
        history.turns.iter().zip(&items).map(|(turn, item)| (&turn.id, item.id)).collect();
    let index = &index(items, embedder).await?;
    let mut examples = Vec::new();
    for question in &history.questions {
        let vector = embedder.query(&text_to_embed(&[index], &question.text)).await?;
        let source = Source { index, vector: Some(&vector), calibration };
        let query = Query::new(&question.text, question.asked_at);
        let evidence: Vec<_> = question.evidence.iter().map(|id| ids[id]).collect();
        examples.push(Example::new(&[source], &query, &evidence));
    }
    Ok(examples)
}

async fn index(items: Vec<Item>, embedder: &mut CachedEmbedder) -> Result<Index> {
    let cut: Vec<_> = items.iter().map(passages).collect();
    let texts: Vec<_> = cut.iter().flatten().map(|(_, text)| text.as_str()).collect();
    let mut vectors = embedder.documents(&texts).await?.into_iter();
    let mut index = Index::default();
    for (item, pieces) in items.into_iter().zip(cut) {
        let embedded = pieces.into_iter().zip(&mut vectors);
        let passages = embedded.map(|((range, _), vector)| Passage { range, vector }).collect();
        index.upsert(Item { passages, ..item });
    }
    Ok(index)
}

fn item(turn: &histories::Turn, seq: i64) -> Item {
    let kind = Kind::Turn(Turn {
        session: turn.session.to_string(),
        role: turn.role,
        speaker: turn.speaker.clone().unwrap_or_default(),
        outdated: false,
    });
    Item { seq, ..Item::new(Uuid::from_u128(seq as u128), turn.text.clone(), turn.time, kind) }
}
