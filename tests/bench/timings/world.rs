//! A project of one size, and the things in it that calls are made on.

use std::time::Duration;

use keepsake_tests::fake::ChatRequest;
use keepsake_tests::prelude::*;
use sqlx::PgPool;

use crate::corpus::Corpus;
use crate::crowd::copy_user;

pub const USER: &str = "mira";

pub struct World<'a> {
    pub stack: Stack,
    pub scale: usize,
    pub admin: PgPool,
    corpus: &'a Corpus,
    /// How many names and turns have been given out.
    given: usize,
}

/// Makes a memory of one turn in five.
fn some_turns(request: &ChatRequest) -> Value {
    let all = each_turn(request)["memories"].take();
    facts(all.as_array().unwrap().iter().step_by(5).cloned())
}

impl<'a> World<'a> {
    /// For each step of `scale`: the user has 100 turns with their memories, a document and 10
    /// keys of state, and the project has 10 more users with 25 turns each.
    pub async fn fill(corpus: &'a Corpus, scale: usize) -> Self {
        let stack = Setup::default().format(ChatFormat::OpenAi).own_postgres().start().await;
        stack.model.extraction.answer_with(some_turns);
        corpus.store(&stack, USER, 100 * scale).await;
        corpus.store(&stack, "jon", 25).await;
        let admin = PgPool::connect(stack.admin_url()).await.unwrap();
        let mut world = Self { stack, scale, admin, corpus, given: 100 * scale };
        for n in 0..scale {
            world.document(&n.to_string(), 2000).await;
        }
        for _ in 0..10 * scale {
            world.state_key().await;
        }
        world.idle().await;
        copy_user(&world.stack, "jon", 10 * scale as u64).await;
        world.stack.execute("VACUUM ANALYZE").await;
        world
    }

    /// Waits until no job is running or due.
    pub async fn idle(&self) {
        let open =
            "SELECT FROM jobs WHERE state = 'running' OR state = 'queued' AND run_at <= now()";
        while sqlx::query(open).fetch_optional(&self.admin).await.unwrap().is_some() {
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
    }

    pub fn name(&mut self) -> String {
        self.given += 1;
        format!("n{}", self.given)
    }

    pub fn question(&self) -> String {
        self.corpus.question()
    }

    /// A turn's text that has not been stored yet.
    pub fn sentence(&mut self) -> String {
        let turn = &self.corpus.turns[self.given % self.corpus.turns.len()];
        format!("{} ({})", turn["text"].as_str().unwrap(), self.name())
    }

    pub fn turns(&mut self, count: usize) -> Vec<Value> {
        (0..count).map(|_| json!({"role": "user", "text": self.sentence()})).collect()
    }

    pub fn markdown(&mut self, bytes: usize) -> String {
        let mut text = String::new();
        while text.len() < bytes {
            let section = Vec::from_iter((0..8).map(|_| self.sentence())).join("\n\n");
            text += &format!("## {}\n\n{section}\n\n", self.name());
        }
        text
    }

    /// Makes a call for the user.
    pub async fn post(&self, rpc: &str, mut request: Value) -> Value {
        request["userId"] = json!(USER);
        self.stack.post(rpc, request).await
    }

    pub async fn document(&mut self, id: &str, bytes: usize) {
        let request = json!({"documentId": id, "format": "markdown", "text": self.markdown(bytes)});
        self.post("PutDocument", request).await;
    }

    pub async fn state_key(&mut self) -> String {
        let (key, value) = (self.name(), self.sentence());
        self.post("SetState", json!({"key": key, "value": value})).await;
        key
    }

    /// A new session of five turns, and the memory that was formed from it.
    pub async fn session(&mut self) -> (String, Value) {
        let (session, turns) = (self.name(), self.turns(5));
        self.post("Capture", json!({"sessionId": session, "turns": turns, "wait": true})).await;
        (session, self.newest_memory().await)
    }

    pub async fn newest_memory(&self) -> Value {
        self.post("ListMemories", json!({"pageSize": 1})).await["memories"][0]["id"].take()
    }

    /// Another user who has all the turns and memories that this one has.
    pub async fn twin(&mut self) -> String {
        let name = self.name();
        self.idle().await;
        crate::crowd::copy_as(&self.stack, USER, &name, 1).await;
        format!("{name}1")
    }
}
