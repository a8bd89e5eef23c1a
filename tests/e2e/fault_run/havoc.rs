//! The faults, and putting everything right again.

use keepsake_devstack::Signal;
use keepsake_tests::prelude::*;
use rand::prelude::*;

use super::{Run, extract_faithfully};

#[derive(Clone, Copy, Debug, PartialEq, strum::VariantArray)]
pub enum Havoc {
    KillGateway,
    FreezeGateway,
    KillWriter,
    FreezeWriter,
    StopPostgres,
    CrashPostgres,
    CutPostgres,
    StallPostgres,
    KillRedis,
    FlushRedis,
    CutRedis,
    StallRedis,
    ModelFails,
    ModelStalls,
    ModelRubbish,
    EmbedderFails,
    EmbedderStalls,
    EmbedderRubbish,
}

use Havoc::*;

/// A fault that is in force, and the replica that it hit.
pub type Hit = (Havoc, usize);

impl Run {
    pub async fn inflict(&mut self, havoc: Havoc, random: &mut StdRng) -> Hit {
        let (stack, replica) = (&mut self.stack, random.random_range(0..2));
        let mut any = |faults: &[Fault]| *faults.choose(random).unwrap();
        let refusals =
            [Fault::Status(500), Fault::Status(401), Fault::RateLimit(1), Fault::SpendLimit];
        let model = |fault| {
            stack.model.chat.fail(fault);
            stack.model.extraction.fail(fault);
        };
        match havoc {
            KillGateway => stack.gateways[replica].kill().await,
            FreezeGateway => stack.gateways[replica].freeze(),
            KillWriter => stack.writers[replica].kill().await,
            FreezeWriter => stack.writers[replica].freeze(),
            StopPostgres => stack.postgres().await.stop().await.unwrap(),
            // Every process quits at once with no checkpoint, so the next start replays the log.
            CrashPostgres => stack.postgres().await.process().signal(Signal::SIGQUIT).unwrap(),
            CutPostgres => stack.postgres_link().cut(),
            StallPostgres => stack.postgres_link().stall(),
            KillRedis => stack.redis.stop().await.unwrap(),
            // When the others are undone, so that Redis is up.
            FlushRedis => {}
            CutRedis => stack.redis_link().cut(),
            StallRedis => stack.redis_link().stall(),
            ModelFails => model(any(&refusals)),
            ModelStalls => model(any(&[Fault::Stall, Fault::StallMidStream])),
            ModelRubbish if replica == 0 => {
                model(any(&[Fault::Rubbish, Fault::Cut, Fault::ErrorEvent]));
            }
            ModelRubbish => stack.model.extraction.answer_with(|_| "{\"memories\": [{\"te"),
            EmbedderFails => self.embedder.fail(any(&refusals)),
            EmbedderStalls => self.embedder.fail(Fault::Stall),
            EmbedderRubbish => {
                self.embedder.fail(any(&[Fault::Rubbish, Fault::WrongCount, Fault::ZeroVector]));
            }
        }
        self.world.ledger.lock().count(format!("faults: {havoc:?}"));
        (havoc, replica)
    }

    pub async fn mend(&mut self, hits: &[Hit]) {
        let stack = &mut self.stack;
        let was = |havoc| hits.iter().find(|hit| hit.0 == havoc).map(|hit| hit.1);
        stack.postgres_link().restore();
        stack.redis_link().restore();
        stack.model.chat.heal();
        stack.model.extraction.heal();
        extract_faithfully(stack);
        self.embedder.heal();
        stack.gateways.iter_mut().chain(&mut stack.writers).for_each(|service| service.thaw());
        if was(StopPostgres).or(was(CrashPostgres)).is_some() {
            stack.postgres().await.restart().await.unwrap();
        }
        if was(KillRedis).is_some() {
            stack.redis.restart().await.unwrap();
        }
        if was(FlushRedis).is_some() {
            stack.redis_command::<()>(&["FLUSHALL"]).await;
        }
        if let Some(replica) = was(KillGateway) {
            stack.gateways[replica] = stack.try_start("chat-gateway", &[]).await.unwrap();
            *self.world.gateways.lock() = stack.gateways.iter().map(|it| it.http.clone()).collect();
        }
        if let Some(replica) = was(KillWriter) {
            // The gateways look for the first where it was.
            let addr = if replica == 0 { &stack.writers[0].grpc } else { "127.0.0.1:0" };
            let writer = stack.try_start("memory-writer", &[("KEEPSAKE_WRITER_ADDR", addr)]).await;
            stack.writers[replica] = writer.unwrap();
        }
    }
}
