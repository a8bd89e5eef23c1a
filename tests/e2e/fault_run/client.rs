//! What a client does, and tells the ledger of.

use std::time::Duration;

use keepsake_tests::prelude::*;
use parking_lot::MutexGuard;
use rand::prelude::*;
use tokio_util::sync::CancellationToken;

use super::caller::Caller;
use super::ledger::{FACT, Ledger, Place, Scope, named, sentence};

#[derive(Clone, Copy, Debug)]
pub enum Action {
    Capture,
    Chat,
    ChatStream,
    Remember,
    Recall,
    ForgetMemory,
    ForgetSession,
    ForgetUser,
    /// Sends an earlier request again, which may be from before an erasure.
    StaleRetry,
}

/// With their weights.
pub const ACTIONS: [(Action, u32); 9] = [
    (Action::Capture, 18),
    (Action::Chat, 12),
    (Action::ChatStream, 8),
    (Action::Remember, 10),
    (Action::Recall, 25),
    (Action::ForgetMemory, 7),
    (Action::ForgetSession, 5),
    (Action::ForgetUser, 2),
    (Action::StaleRetry, 13),
];
const SESSIONS: u32 = 3;
const LONGEST_PAUSE_MS: u64 = 2500;

pub struct Client {
    caller: Caller,
    random: StdRng,
    /// Each write that has ended, with its fact.
    written: Vec<(&'static str, Value, Option<usize>)>,
    /// The ids of memories that it has seen, with their facts.
    memories: Vec<(Value, usize)>,
}

impl Client {
    pub fn new(caller: Caller, random: StdRng) -> Self {
        Self { caller, random, written: Vec::new(), memories: Vec::new() }
    }

    pub async fn run(mut self, stop: CancellationToken) {
        loop {
            let pause = Duration::from_millis(self.random.random_range(0..LONGEST_PAUSE_MS));
            if stop.run_until_cancelled(tokio::time::sleep(pause)).await.is_none() {
                return;
            }
            let action = ACTIONS.choose_weighted(&mut self.random, |it| it.1).unwrap().0;
            let session = format!("session{}", self.random.random_range(0..SESSIONS));
            if self.act(action, &session).await.is_some() {
                self.ledger().count(format!("{action:?}"));
            }
        }
    }

    /// `None` if there was nothing to act on.
    pub async fn act(&mut self, action: Action, session: &str) -> Option<()> {
        match action {
            Action::Capture => self.capture(session).await,
            Action::Chat => self.chat("Chat", session).await,
            Action::ChatStream => self.chat("ChatStream", session).await,
            Action::Remember => self.remember().await,
            Action::Recall => self.recall().await?,
            Action::ForgetMemory => {
                let (id, fact) = self.memories.pop()?;
                self.forget(Scope::Fact(fact), json!({"memoryId": id})).await?;
            }
            // What is about to go is read back first, so that an erasure hides no loss.
            Action::ForgetSession => {
                self.caller.audit_session(session).await;
                self.forget(Scope::Session(session.into()), json!({"sessionId": session})).await?;
            }
            Action::ForgetUser => {
                self.caller.audit_user(Place::Remembered).await;
                self.forget(Scope::User, json!({"all": true})).await?;
            }
            Action::StaleRetry => {
                let (rpc, body, fact) = self.written.choose(&mut self.random)?.clone();
                self.deliver(rpc, &body, fact).await;
            }
        }
        Some(())
    }

    fn ledger(&self) -> MutexGuard<'_, Ledger> {
        self.caller.world.ledger.lock()
    }

    fn new_fact(&self, session: Option<&str>) -> usize {
        self.ledger().send(self.caller.owner, session)
    }

    async fn capture(&mut self, session: &str) {
        let count = self.random.random_range(1..=3);
        let facts = Vec::from_iter((0..count).map(|_| self.new_fact(Some(session))));
        let turns = facts.iter().map(|&fact| json!({"role": "user", "text": sentence(fact)}));
        let body = json!({"sessionId": session, "turns": Value::from_iter(turns)});
        self.write("Capture", body, Some(facts[0])).await;
        facts.into_iter().for_each(|fact| self.ledger().acknowledge(fact, false));
    }

    async fn chat(&mut self, rpc: &'static str, session: &str) {
        let fact = self.new_fact(Some(session));
        let body = json!({"sessionId": session, "message": sentence(fact)});
        let answer = self.write(rpc, body, Some(fact)).await;
        self.ledger().acknowledge(fact, answer.is_some());
    }

    async fn remember(&mut self) {
        let fact = self.new_fact(None);
        let answer = self.write("Remember", json!({"text": sentence(fact)}), Some(fact)).await;
        self.ledger().acknowledge(fact, false);
        self.memories.extend(answer.map(|answer| (answer["memory"]["id"].clone(), fact)));
    }

    /// Asks for a fact of its own, which may have been erased, and for anybody's.
    async fn recall(&mut self) -> Option<()> {
        let (own, facts) = (self.written.choose(&mut self.random)?.2?, self.ledger().facts());
        let query = [own, self.random.random_range(0..facts)].map(sentence).join(" ");
        let answer = self.caller.call("Recall", &json!({"query": query}), "").await?;
        if answer["degraded"] == true {
            self.ledger().count("recalls by keywords alone");
        }
        let memory = answer["items"].as_array()?.iter().find(|item| item["kind"] == "memory");
        let seen = |item: &Value| (item["id"].clone(), named(FACT, &item["text"].to_string())[0]);
        self.memories.extend(memory.map(seen));
        Some(())
    }

    async fn forget(&mut self, scope: Scope, body: Value) -> Option<()> {
        let began = self.ledger().begin_erasure(self.caller.owner, scope);
        let receipt = self.write("Forget", body, None).await;
        self.ledger().end_erasure(began, receipt.is_some());
        receipt.map(drop)
    }

    async fn write(
        &mut self,
        rpc: &'static str,
        mut body: Value,
        fact: Option<usize>,
    ) -> Option<Value> {
        body["requestId"] = json!(self.random.random::<u64>().to_string());
        let answer = self.deliver(rpc, &body, fact).await;
        self.written.push((rpc, body, fact));
        answer
    }

    /// Another erasure may have taken the request's fact, or the memory that it is to forget.
    async fn deliver(&self, rpc: &str, body: &Value, fact: Option<usize>) -> Option<Value> {
        let answer = self.caller.call(rpc, body, fact.map_or("NOT_FOUND", |_| "ERASED")).await;
        if let (None, Some(fact)) = (&answer, fact) {
            self.ledger().hear_erased(fact);
            self.ledger().count("requests refused as erased");
        }
        answer
    }
}
