//! 32 clients use 2 gateways and 2 writers while faults strike, two at a time. A ledger of what was
//! acknowledged checks every answer, every prompt and, in the end, the tables.
//!
//! `FAULT_RUN_SECONDS` (20) is the least length: the run goes on until every fault and every action
//! has occurred. `FAULT_RUN_SEED` (1) settles the faults and each client's dice, but not the timing.

mod caller;
mod client;
mod havoc;
mod ledger;
mod planted;

use std::sync::Arc;
use std::time::Duration;

use keepsake_tests::PATIENCE;
use keepsake_tests::fake::ChatRequest;
use keepsake_tests::prelude::*;
use rand::prelude::*;
use strum::VariantArray;
use tokio::time::{Instant, sleep};
use tokio_util::sync::CancellationToken;

use caller::{Caller, World};
use client::{ACTIONS, Client};
use havoc::Havoc;
use ledger::{Breach, FACT, Owner, Place, REPLY, named, sentence, word};

const PROJECTS: usize = 4;
const USERS_A_PROJECT: usize = 4;
const CLIENTS_A_USER: usize = 2;

struct Run {
    stack: Stack,
    embedder: FakeEmbeddings,
    world: Arc<World>,
}

#[tokio::test]
async fn nothing_is_lost_doubled_crossed_or_revived_under_faults() {
    let number = |name, default| std::env::var(name).map_or(default, |it| it.parse().expect(name));
    let (seconds, seed) = (number("FAULT_RUN_SECONDS", 20), number("FAULT_RUN_SEED", 1));
    let (length, mut random) = (Duration::from_secs(seconds), StdRng::seed_from_u64(seed));
    let longest_fault = (length / 75).clamp(Duration::from_secs(2), Duration::from_secs(8));

    let mut run = Run::start(Setup::default().own_postgres().proxied().writers(2)).await;
    let (stop, started) = (CancellationToken::new(), Instant::now());
    let clients = owners().flat_map(|owner| [owner; CLIENTS_A_USER]);
    let clients =
        clients.map(|owner| Client::new(run.caller(owner), StdRng::from_rng(&mut random)));
    let clients = Vec::from_iter(clients.map(|client| client.run(stop.clone())));
    let havoc = async {
        let (mut deck, mut faults) = (Vec::new(), 0);
        while faults < Havoc::VARIANTS.len() || started.elapsed() < length {
            if deck.is_empty() {
                deck = Havoc::VARIANTS.to_vec();
                deck.shuffle(&mut random);
            }
            sleep(longest_fault.mul_f64(random.random_range(0.2..0.6))).await;
            let mut hits = Vec::new();
            for havoc in deck.split_off(deck.len().saturating_sub(2)) {
                hits.push(run.inflict(havoc, &mut random).await);
            }
            sleep(longest_fault.mul_f64(random.random_range(0.1..1.0))).await;
            run.mend(&hits).await;
            faults += hits.len();
        }
        for (action, _) in ACTIONS {
            let occurred =
                async || run.world.ledger.lock().tally.contains_key(&format!("{action:?}"));
            eventually("every action has occurred", occurred).await;
        }
        stop.cancel();
        faults
    };
    let (faults, _) = tokio::join!(havoc, futures::future::join_all(clients));
    let lasted = started.elapsed();

    run.audit().await;
    let ledger = run.world.ledger.lock();
    println!("seed {seed}, {lasted:.0?}, {faults} faults\n{ledger}");
    assert!(ledger.breaches.is_empty(), "{:#?}", ledger.breaches);
}

fn owners() -> impl Iterator<Item = Owner> {
    (0..PROJECTS).flat_map(|project| (0..USERS_A_PROJECT).map(move |user| Owner { project, user }))
}

/// The fact that a chat's prompt ends with.
fn asked(request: &ChatRequest) -> usize {
    named(FACT, &request.message).pop().expect("every message is a fact")
}

/// Repeats two things that the model was shown, so that erasure has replies to follow.
fn reply(request: &ChatRequest) -> String {
    let mut shown = named(FACT, &request.raw.to_string());
    shown.retain(|&fact| fact != asked(request));
    let repeated = shown.first().into_iter().chain(shown.last()).map(|&fact| sentence(fact));
    format!("Answering {}. {}", word(REPLY, asked(request)), Vec::from_iter(repeated).join(" "))
}

/// Every turn of a user's becomes a memory.
fn extract_faithfully(stack: &Stack) {
    stack.model.extraction.answer_with(each_turn);
}

impl Run {
    async fn start(setup: Setup) -> Self {
        let embedder = FakeEmbeddings::start(EmbeddingFormat::OpenAi, 32).await;
        let settings = [
            ("KEEPSAKE_EXTRACT_IDLE", "1s"),
            // Users grow into the search in PostgreSQL, and shrink out of it.
            ("KEEPSAKE_LARGE_PASSAGES", "30"),
            ("KEEPSAKE_JOB_LEASE", "4s"),
            ("KEEPSAKE_JOB_BACKOFF", "300ms"),
            ("KEEPSAKE_QUERY_EMBED_TIMEOUT", "1s"),
            ("KEEPSAKE_CHAT_TIMEOUT", "4s"),
            ("KEEPSAKE_EXTRACTION_TIMEOUT", "4s"),
        ];
        let setup = settings.into_iter().fold(setup, |setup, (name, value)| setup.env(name, value));
        let mut stack = setup.embeddings(&embedder).start().await;
        stack.add_gateway().await;
        stack.model.chat.answer_with(reply);
        extract_faithfully(&stack);
        let mut projects = Vec::new();
        for project in 0..PROJECTS {
            projects.push(stack.new_project(&project.to_string()).await);
        }
        let gateways = Vec::from_iter(stack.gateways.iter().map(|it| it.http.clone())).into();
        let world = Arc::new(World { ledger: Default::default(), gateways, projects });
        Self { stack, embedder, world }
    }

    fn caller(&self, owner: Owner) -> Caller {
        Caller { world: self.world.clone(), owner }
    }

    /// The checks that need the clients to have stopped.
    async fn audit(&self) {
        self.audit_jobs().await;
        for owner in owners() {
            self.caller(owner).audit_user(Place::Memories).await;
        }
        let rows = "SELECT name::int AS project, right(user_id, 1)::int AS user, text
                    FROM items JOIN projects USING (project_id)";
        let rows = self.stack.sql(rows).await;
        let mut ledger = self.world.ledger.lock();
        let now = ledger.now();
        for row in rows {
            let [project, user] = ["project", "user"].map(|it| row[it].as_u64().unwrap() as usize);
            ledger.check_read("a table", Owner { project, user }, now, &row["text"].to_string());
        }
        for request in self.stack.model.chat.requests() {
            ledger.count("prompts");
            ledger.check_prompt("a chat prompt", asked(&request), &request.raw.to_string());
        }
        for request in self.stack.model.extraction.requests() {
            // It is read in one snapshot, which holds its newest fact.
            if let Some(newest) = named(FACT, &request.message).into_iter().max() {
                ledger.count("prompts");
                ledger.check_prompt("an extraction prompt", newest, &request.message);
            }
        }
    }

    async fn audit_jobs(&self) {
        let started = Instant::now();
        while started.elapsed() < PATIENCE
            && self.stack.count("jobs WHERE state IN ('queued', 'running')").await > 0
        {
            sleep(Duration::from_millis(250)).await;
        }
        let unfinished = "SELECT id, kind, state, error FROM jobs WHERE state <> 'done' UNION ALL
            SELECT id, kind, 'has no vector', text FROM items i WHERE text <> '' AND NOT EXISTS (
                SELECT FROM vectors v
                WHERE (v.project_id, v.user_id, item_id) = (i.project_id, i.user_id, i.id))";
        for job in self.stack.sql(unfinished).await {
            self.world.ledger.lock().report(Breach::JobUnfinished, job.to_string());
        }
    }
}
