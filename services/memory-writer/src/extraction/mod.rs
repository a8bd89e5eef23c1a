//! The job that forms memories from a session's new turns.
//!
//! `prompt` asks the model, `checking` makes a `plan` of what the turns bear out of its `answer`,
//! `second_opinion` settles what the checks left in doubt, and `apply` writes the plan.

mod answer;
mod apply;
mod checking;
pub mod eval;
pub(crate) mod evidence;
pub(crate) mod guards;
mod memory;
mod plan;
mod prompt;
mod related;
mod second_opinion;

use std::time::Instant;

use keepsake_models::{Reply, Stop};
use keepsake_recall::{Item, Role};
use keepsake_store::Labels;
use keepsake_store::jobs::Job;
use keepsake_store::snapshot::Head;
use uuid::Uuid;

use crate::failure::{Failure, Result};
use crate::{Workshop, json};
use plan::Plan;
use prompt::{Batch, Room};

const EARLIER_TURNS: u32 = 4;
const MIN_ROOM_BYTES: usize = 1000;
const MAX_ANSWER_TOKENS: u32 = 16_000;

pub(crate) fn role(item: &Item) -> Role {
    item.turn().map_or(Role::Tool, |turn| turn.role)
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
                let asked = Instant::now();
                let reply =
                    match self.ask(job, &prompt::prompt(&batch, &project.settings, room)).await? {
                        Err(error) if error.is_too_long() && room.bytes > MIN_ROOM_BYTES => {
                            room.bytes /= 2;
                            continue;
                        }
                        reply => reply?,
                    };
                let Some(answer) = json::parse(&reply.text).filter(|_| reply.stop == Stop::Done)
                else {
                    room = retry_in(room, &batch, &reply)?;
                    continue;
                };
                let categories = prompt::categories(&project.settings);
                let embedding = self.embedders.get(head.model_id).await?;
                plan = checking::plan(&answer, &batch, &categories, &embedding).await?;
                self.settle_doubts(job, &mut plan, asked.elapsed()).await;
            }

            let mut write = self.store.write(&job.owner).await?;
            let shown =
                write.memories(&batch.known.iter().map(|m| m.id).collect::<Vec<_>>()).await?;
            if write.epoch != head.epoch || shown.iter().any(|memory| memory.version > head.version)
            {
                return Err(keepsake_store::Error::Changed.into());
            }
            write.traceparent = keepsake_runtime::telemetry::traceparent();
            let report = apply::apply(&mut write, plan).await?;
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
