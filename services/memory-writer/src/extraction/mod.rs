//! The job that forms memories from a session's new turns: read, ask the model, check, apply.

pub(crate) mod answer;
pub mod eval;
pub(crate) mod evidence;
pub(crate) mod guards;
mod plan;
pub(crate) mod prompt;
mod related;

use keepsake_models::{Reply, Stop};
use keepsake_recall::{Item, Kind, Role};
use keepsake_store::jobs::{Job, Report};
use keepsake_store::memories::Relation;
use keepsake_store::snapshot::Head;
use keepsake_store::{Labels, Write};
use uuid::Uuid;

use crate::Workshop;
use crate::failure::{Failure, Result};
use plan::{Link, Plan, Target};
use prompt::{Batch, Room};

const EARLIER_TURNS: u32 = 4;
const MIN_ROOM_BYTES: usize = 1000;
const MAX_ANSWER_TOKENS: u32 = 16_000;

pub(crate) fn role(item: &Item) -> Role {
    match &item.kind {
        Kind::Turn(turn) => turn.role,
        _ => Role::Tool,
    }
}

impl Workshop {
    pub(crate) async fn extract(&self, job: &mut Job, session: &str) -> Result<()> {
        let mut room = Room::default();
        while !job.item_ids.is_empty() {
            let project = self.project_within_cap(job).await?;
            let Some((head, batch, ids)) = self.read_batch(job, session, room).await? else {
                break;
            };
            let mut plan = Plan::default();
            if !batch.turns.is_empty() {
                let reply =
                    match self.ask(job, &prompt::prompt(&batch, &project.settings, room)).await? {
                        Err(error) if error.is_too_long() && room.bytes > MIN_ROOM_BYTES => {
                            room.bytes /= 2;
                            continue;
                        }
                        reply => reply?,
                    };
                let Some(answer) = answer::parse(&reply.text).filter(|_| reply.stop == Stop::Done)
                else {
                    room = retry_in(room, &batch, &reply)?;
                    continue;
                };
                let categories = prompt::categories(&project.settings);
                let embedding = self.embedders.get(head.model_id).await?;
                let trust = self.settings.trust_changes;
                plan = Plan::new(&answer, &batch, &categories, &embedding, trust).await?;
            }

            let mut write = self.store.write(&job.owner).await?;
            let shown =
                write.memories(&batch.known.iter().map(|m| m.id).collect::<Vec<_>>()).await?;
            if write.epoch != head.epoch || shown.iter().any(|memory| memory.version > head.version)
            {
                return Err(keepsake_store::Error::Changed.into());
            }
            write.traceparent = keepsake_runtime::telemetry::traceparent();
            let report = apply(&mut write, plan).await?;
            write.commit_step(job, &ids, report).await?;
        }
        Ok(())
    }

    /// The job's next turns that fit the room and share an audience, and the ids that they settle.
    async fn read_batch(
        &self,
        job: &Job,
        session: &str,
        room: Room,
    ) -> Result<Option<(Head, Batch, Vec<Uuid>)>> {
        let mut ids: Vec<_> = job.item_ids.iter().take(room.turns).copied().collect();
        let mut read = self.store.read(&job.owner).await?;
        let heads = read.heads().await?;
        let Some(head) = heads.user else { return Ok(None) };

        let mut turns = read.items(&ids).await?;
        turns.retain(|turn| !turn.text.trim().is_empty());
        let labels = turns.first().map(Labels::of).unwrap_or_default();
        let mut bytes = 0;
        let left_out = turns.iter().position(|turn| {
            bytes += room.bytes_for(turn);
            bytes > room.bytes || Labels::of(turn).audience() != labels.audience()
        });
        let later = turns.split_off(left_out.unwrap_or(turns.len()));
        ids.retain(|id| later.iter().all(|turn| turn.id != *id));

        // What is learned here must not rest on what its audience may not see.
        let visible = |item: &Item| !item.private || item.agent.as_deref() == labels.audience();
        let mut earlier =
            read.turns_before(session, turns.first().map_or(0, |t| t.seq), EARLIER_TURNS).await?;
        let mut memories = read.current_memories(head.model_id).await?;
        drop(read);
        earlier.retain(visible);
        memories.retain(|memory| visible(memory) && !turns.is_empty());
        let known = self.related(memories, &turns, head.model_id).await?;
        Ok(Some((
            head,
            Batch { known, earlier, turns, zone: heads.time_zone.unwrap_or_default() },
            ids,
        )))
    }
}

/// After an answer that was cut off or unreadable: fewer turns, or more room for one.
fn retry_in(room: Room, batch: &Batch, reply: &Reply) -> Result<Room> {
    match reply.stop {
        Stop::Length | Stop::Refused if batch.turns.len() > 1 => {
            Ok(Room { turns: batch.turns.len() / 2, ..room })
        }
        Stop::Length if room.answer_tokens < MAX_ANSWER_TOKENS => {
            Ok(Room { answer_tokens: MAX_ANSWER_TOKENS, ..room })
        }
        Stop::Length => Err(Failure::Strike("the model's answer was cut off".into())),
        Stop::Refused => Err(Failure::Strike("the model refused to answer".into())),
        Stop::Done | Stop::Invalid => Err(Failure::unreadable()),
    }
}

#[tracing::instrument(name = "upsert", skip_all)]
async fn apply(write: &mut Write, plan: Plan) -> Result<Report> {
    let mut report = Report::new();
    let mut count = |name: &str, more: u32| {
        if more > 0 {
            *report.entry(name.into()).or_default() += more;
        }
    };
    count("unknown_targets", plan.unknown_targets);
    count("overruled", plan.overruled);
    let mut stored: Vec<Option<Uuid>> = Vec::new();
    let id_of = |target: Target, stored: &[Option<Uuid>]| match target {
        Target::Known(id) => Some(id),
        Target::Planned(at) => stored[at],
    };

    for planned in plan.memories {
        let Some(planned) = planned else {
            count("unsupported", 1);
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
        count(effect.into(), 1);
        stored.push(Some(id));
    }
    for request in plan.withdrawals {
        let targets: Vec<_> = request.targets.iter().filter_map(|&t| id_of(t, &stored)).collect();
        count(
            "withdrawn",
            write.withdraw(&request.topic, &targets, &request.request, &request.labels).await?,
        );
    }
    let memories: Vec<_> = stored.into_iter().flatten().collect();
    if !memories.is_empty() {
        write.embed(memories).await?;
    }
    Ok(report)
}
