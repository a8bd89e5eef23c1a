//! Writes a plan to the store.

use keepsake_store::Write;
use keepsake_store::jobs::Report;
use keepsake_store::memories::Relation;
use uuid::Uuid;

use super::plan::{Link, Plan, Target};
use crate::count;
use crate::failure::Result;

#[tracing::instrument(name = "upsert", skip_all)]
pub async fn apply(write: &mut Write, plan: Plan) -> Result<Report> {
    let mut report = Report::new();
    count(&mut report, "unknown_targets", plan.unknown_targets);
    count(&mut report, "overruled", plan.overruled);
    count(&mut report, "confirmed", plan.confirmed);
    let mut stored: Vec<Option<Uuid>> = Vec::new();
    let id_of = |target: Target, stored: &[Option<Uuid>]| match target {
        Target::Known(id) => Some(id),
        Target::Planned(at) => stored[at],
    };

    for planned in plan.memories {
        let Some(planned) = planned else {
            count(&mut report, "unsupported", 1);
            stored.push(None);
            continue;
        };
        let relation = |&(link, target): &(Link, Target)| {
            id_of(target, &stored).map(|id| match link {
                Link::New => Relation::New,
                Link::Same => Relation::Same(id),
                Link::Supersedes => Relation::Supersedes(id),
                Link::Conflicts => Relation::Conflicts(id),
            })
        };
        let relations: Vec<_> = planned.links.iter().filter_map(relation).collect();
        let first = relations.first().copied().unwrap_or(Relation::New);
        let (id, effect) = write.upsert_memory(&planned.memory, first).await?;
        for relation in relations.into_iter().skip(1) {
            write.upsert_memory(&planned.memory, relation).await?;
        }
        count(&mut report, effect.into(), 1);
        stored.push(Some(id));
    }
    for request in plan.withdrawals {
        let targets: Vec<_> = request.targets.iter().filter_map(|&t| id_of(t, &stored)).collect();
        let withdrawn = write.withdraw(&request.topic, &targets, &request.request, &request.labels);
        count(&mut report, "withdrawn", withdrawn.await?);
    }
    let memories: Vec<_> = stored.into_iter().flatten().collect();
    if !memories.is_empty() {
        write.embed(memories).await?;
    }
    Ok(report)
}
