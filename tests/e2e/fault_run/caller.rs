//! One user's calls, as a careful backend makes them: again and again until there is an answer.

use std::sync::Arc;
use std::time::Duration;

use keepsake_contract::json::http_path;
use keepsake_tests::PATIENCE;
use keepsake_tests::prelude::*;
use parking_lot::Mutex;
use tokio::time::{Instant, sleep};

use super::ledger::{Breach, Ledger, Owner, Place};

const PASSING: [&str; 4] = ["UNAVAILABLE", "RESOURCE_EXHAUSTED", "ABORTED", "DEADLINE_EXCEEDED"];
/// Shorter than some faults, so that requests are given up while a gateway still holds them.
const FIRST_TIMEOUT: Duration = Duration::from_secs(1);

/// What a run's clients share.
pub struct World {
    pub ledger: Mutex<Ledger>,
    /// The gateways' HTTP addresses, which change when they restart.
    pub gateways: Mutex<Vec<String>>,
    /// With each project's key.
    pub projects: Vec<Api>,
}

pub struct Caller {
    pub world: Arc<World>,
    pub owner: Owner,
}

impl Caller {
    /// The answer, or `None` if the call was refused with the reason `excuse`.
    pub async fn call(&self, rpc: &str, body: &Value, excuse: &str) -> Option<Value> {
        let (started, mut timeout) = (Instant::now(), FIRST_TIMEOUT);
        loop {
            let since = self.world.ledger.lock().now();
            let answer = self.send(rpc, body, timeout).await;
            let failure = match &answer {
                Ok(text) => {
                    self.world.ledger.lock().check_read(rpc, self.owner, since, text);
                    let last = text.lines().rfind(|line| line.contains('{')).unwrap_or_default();
                    let last: Value = last.trim_start_matches("data: ").parse().expect(text);
                    match (last["error"]["status"].as_str(), last["error"]["reason"].as_str()) {
                        (None, _) => return Some(last),
                        (_, Some(reason)) if reason == excuse => return None,
                        (Some(status), Some(reason)) if PASSING.contains(&status) => reason.into(),
                        _ => {
                            let what = format!("{rpc}: {last}");
                            self.world.ledger.lock().report(Breach::WrongAnswer, what);
                            "a wrong answer".to_owned()
                        }
                    }
                }
                Err(error) if error.is_timeout() => {
                    timeout *= 2;
                    "a timeout".into()
                }
                Err(_) => "a broken connection".into(),
            };
            self.world.ledger.lock().count(format!("retries after {failure}"));
            assert!(started.elapsed() < 2 * PATIENCE, "{rpc} never succeeded: {answer:?}");
            sleep(Duration::from_millis(400)).await;
        }
    }

    async fn send(&self, rpc: &str, body: &Value, timeout: Duration) -> reqwest::Result<String> {
        let (mut api, mut body) = (self.world.projects[self.owner.project].clone(), body.clone());
        api.http = {
            let mut gateways = self.world.gateways.lock();
            gateways.rotate_left(1);
            gateways[0].clone()
        };
        // The same names in every project.
        body["userId"] = json!(format!("user{}", self.owner.user));
        let method = keepsake_contract::gateway_service().methods().find(|it| it.name() == rpc);
        let request = api.request(reqwest::Method::POST, &http_path(&method.expect(rpc)));
        request.json(&body).timeout(timeout).send().await?.text().await
    }

    async fn list(&self, rpc: &str, mut body: Value, field: &str) -> Vec<Value> {
        let mut all = Vec::new();
        loop {
            let page = self.call(rpc, &body, "").await.expect("nothing is excused");
            all.extend_from_slice(page[field].as_array().expect("a list"));
            if page["nextPageToken"] == "" {
                return all;
            }
            body["pageToken"] = page["nextPageToken"].clone();
        }
    }

    /// Reads a session back and holds it against the ledger.
    pub async fn audit_session(&self, session: &str) {
        let since = self.world.ledger.lock().now();
        let turns = self.list("ListTurns", json!({"sessionId": session}), "turns").await;
        for (role, place) in
            [("user", Place::Turns(session)), ("assistant", Place::Replies(session))]
        {
            let said = texts(&turns.iter().filter(|turn| turn["role"] == role).cloned().collect());
            self.world.ledger.lock().check_stored(self.owner, place, since, &said.join(" "));
        }
    }

    /// Reads all sessions back, and the memories, of which those in `place` must be there.
    pub async fn audit_user(&self, place: Place<'_>) {
        let sessions = self.world.ledger.lock().sessions(self.owner);
        for session in sessions {
            self.audit_session(&session).await;
        }
        let since = self.world.ledger.lock().now();
        let memories = texts(&self.list("ListMemories", json!({}), "memories").await.into());
        self.world.ledger.lock().check_stored(self.owner, place, since, &memories.join(" "));
    }
}
