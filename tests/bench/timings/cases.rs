//! What is timed, and the request of each case.

use futures::{StreamExt, stream};
use keepsake_tests::prelude::*;
use uuid::Uuid;

use super::world::{USER, World};

/// Each starts with its call. Those that read come first, so that they meet the store as filled.
pub const CASES: [&str; 60] = [
    "Recall",
    "SearchMemories",
    "PreviewContext",
    "GetProfile",
    "ListMemories",
    "GetMemory",
    "ListDocuments",
    "ListUsers",
    "SearchUsers",
    "GetUser",
    "ListSessions",
    "ListTurns",
    "GetState",
    "ListState",
    "GetStateHistory",
    "Watch, to its first message",
    "Export, the user",
    "PreviewForget, the user",
    "GetEmbedding",
    "GetJob",
    "ListJobs",
    "GetQueue",
    "GetCaller",
    "GetProject",
    "GetUsage",
    "RunMaintenance, a dry run",
    "Chat",
    "ChatStream",
    "Capture, 1 to 100 turns",
    "Capture, the same with `wait`",
    "Remember",
    "Remember, replacing one",
    "EditMemory, its importance",
    "EditMemory, its text",
    "ArchiveMemory",
    "RestoreMemory",
    "ResolveConflict",
    "SetState",
    "DeleteState",
    "Recall, after a write",
    "Recall, after an erasure",
    "Capture, a tool's `forget`",
    "Forget, a memory",
    "Forget, a session",
    "ListErasures",
    "Forget, the user",
    "MergeUsers, the user into another",
    "PutDocument, 2 to 200 KB",
    "GetDocument, the same",
    "DeleteDocument, the same",
    "Import, 10 to 1,000 turns",
    "Import, 10 to 1,000 keys",
    "RequeueJob",
    "Backfill, 1 to 100 jobs",
    "UpdateProject",
    "CreateKey",
    "ListKeys",
    "RotateKey",
    "RevokeKey",
    "EraseProject, 2 to 200 users",
];

pub fn rpc(case: &str) -> &str {
    case.split(',').next().unwrap()
}

impl World<'_> {
    /// Sets a case up, and gives its request with the project to send it to.
    pub async fn prepare(&mut self, case: &str) -> (Api, Value) {
        if rpc(case) == "EraseProject" {
            return self.other_project().await;
        }
        let request = match self.about_the_project(case).await {
            Some(request) => request,
            None => {
                let mut request = self.about_the_user(case).await;
                request.as_object_mut().unwrap().entry("userId").or_insert(json!(USER));
                request
            }
        };
        (Api::clone(&self.stack), request)
    }

    async fn about_the_project(&mut self, case: &str) -> Option<Value> {
        let done = "SELECT id FROM jobs WHERE kind = 'embed' AND state = 'done' LIMIT 1";
        Some(match rpc(case) {
            "ListUsers" | "ListJobs" | "ListKeys" | "GetEmbedding" | "GetQueue" | "GetCaller"
            | "GetProject" | "GetUsage" => json!({}),
            "SearchUsers" => json!({"text": "on"}),
            "RunMaintenance" => json!({"dryRun": true, "wait": true}),
            "UpdateProject" => json!({"settings": {"dailyTokenCap": 0}}),
            "CreateKey" => json!({"name": "timed"}),
            "RotateKey" | "RevokeKey" => {
                json!({"keyId": self.stack.post("CreateKey", json!({"name": "old"})).await["key"]["id"]})
            }
            "GetJob" => json!({"jobId": self.stack.sql(done).await[0]["id"]}),
            "RequeueJob" => {
                let kill =
                    format!("UPDATE jobs SET state = 'dead' WHERE id = ({done}) RETURNING id");
                json!({"jobId": self.stack.sql(&kill).await[0]["id"]})
            }
            "Backfill" => {
                for _ in 0..self.scale {
                    let (session, turn) = (self.name(), json!({"role": "tool", "text": "ok"}));
                    let held = json!({"userId": "held", "sessionId": session, "turns": [turn], "holdExtraction": true});
                    self.stack.post("Capture", held).await;
                }
                json!({})
            }
            "MergeUsers" => json!({"fromUserId": self.twin().await, "intoUserId": self.name()}),
            _ => return None,
        })
    }

    async fn about_the_user(&mut self, case: &str) -> Value {
        let scale = self.scale;
        match (rpc(case), case.split_once(", ").map_or("", |(_, how)| how)) {
            ("Recall", how) => {
                if !how.is_empty() {
                    let (session, _) = self.session().await;
                    if how == "after an erasure" {
                        self.post("Forget", json!({"sessionId": session})).await;
                    }
                }
                json!({"query": self.question()})
            }
            ("SearchMemories", _) => json!({"query": self.question()}),
            ("PreviewContext", _) => json!({"message": self.question()}),
            ("Chat" | "ChatStream", _) => json!({"sessionId": "chat", "message": self.question()}),
            ("Capture", "a tool's `forget`") => {
                let (turn, memory) = (json!({"role": "tool", "text": ""}), self.session().await.1);
                json!({"sessionId": "tool", "turns": [turn], "action": "forget", "targetId": memory})
            }
            ("Capture", how) => {
                json!({"sessionId": self.name(), "turns": self.turns(scale), "wait": how.contains("wait")})
            }
            ("Remember", "") => json!({"text": self.sentence()}),
            ("Remember", _) => {
                json!({"supersedes": self.session().await.1, "text": self.sentence()})
            }
            ("GetMemory", _) => json!({"memoryId": self.newest_memory().await}),
            ("EditMemory", "its importance") => {
                json!({"memoryId": self.newest_memory().await, "importance": rand::random::<f32>()})
            }
            ("EditMemory", _) => {
                json!({"memoryId": self.session().await.1, "text": self.sentence()})
            }
            ("ArchiveMemory", _) | ("Forget", "a memory") => {
                json!({"memoryId": self.session().await.1})
            }
            ("RestoreMemory", _) => {
                let request = json!({"memoryId": self.session().await.1});
                self.post("ArchiveMemory", request.clone()).await;
                request
            }
            ("ResolveConflict", _) => {
                let (text, turns) = (self.sentence(), self.turns(1));
                let stated = self.stack.remember(USER, &text).await;
                let claim = json!({"sessionId": "tool", "turns": turns, "action": "remember", "targetId": stated});
                self.post("Capture", claim).await;
                json!({"memoryId": stated})
            }
            ("Forget", "a session") => json!({"sessionId": self.session().await.0}),
            ("Forget", _) => json!({"userId": self.twin().await, "all": true}),
            ("PreviewForget", _) => json!({"all": true}),
            ("ListTurns", _) => json!({"sessionId": "0"}),
            ("SetState", _) => json!({"key": "step", "value": self.sentence()}),
            ("GetState" | "GetStateHistory" | "DeleteState", _) => {
                json!({"key": self.state_key().await})
            }
            ("PutDocument", _) => {
                // Here and for Import, this spares the wait for the last round's embedding.
                let last = json!({"userId": USER, "documentId": "timed"});
                self.stack.try_post("DeleteDocument", last).await.ok();
                json!({"documentId": "timed", "format": "markdown", "text": self.markdown(2000 * scale)})
            }
            ("GetDocument", _) => json!({"documentId": "timed"}),
            ("DeleteDocument", _) => {
                self.document("doomed", 2000 * scale).await;
                json!({"documentId": "doomed"})
            }
            ("Import", how) => {
                self.stack.post("Forget", json!({"userId": "imported", "all": true})).await;
                let records = Vec::from_iter((0..10 * scale).map(|n| self.record(n, how)));
                json!({"userId": "imported", "records": records})
            }
            _ => json!({}),
        }
    }

    fn record(&mut self, n: usize, how: &str) -> Value {
        let (text, time) = (self.sentence(), "2025-03-14T18:00:00Z");
        if how.ends_with("keys") {
            let version = json!({"version": 1, "value": text, "writtenAt": time});
            return json!({"state": {"key": n.to_string(), "versions": [version]}});
        }
        let (id, session) = (Uuid::now_v7(), (n / 10).to_string());
        json!({"turn": {"id": id, "sessionId": session, "role": "user", "text": text, "saidAt": time, "awaitsExtraction": true}})
    }

    async fn other_project(&mut self) -> (Api, Value) {
        let name = self.name();
        let api = self.stack.new_project(&name).await;
        let users = stream::iter(0..2 * self.scale).map(|n| n.to_string());
        let fill = async |user: String| drop(api.capture(&user, "one", &["Hello"], false).await);
        users.for_each_concurrent(4, fill).await;
        (api, json!({"name": name}))
    }
}
