//! A user who has every kind of record, with a marker in every field that takes text.

use keepsake_tests::prelude::*;
use prost_reflect::MethodDescriptor;

use super::requests::{fullest, in_list, least, method, with};
use super::tables_with;
use crate::faults::jobs_end;

pub const USER: &str = "mira";

pub struct Subject {
    /// The ids of the user's records, under the names of the request fields that take them.
    pub ids: Value,
}

/// Makes a call for the user with `marker` in each field that takes text, but for `changes`.
pub async fn post_marked(api: &Api, rpc: &str, marker: &str, changes: Value) -> Value {
    let request = with(fullest(&method(rpc).input(), marker), json!({"userId": USER}));
    api.post(rpc, with(request, changes)).await
}

impl Subject {
    /// Fails if that leaves one of the users' tables without a row.
    pub async fn fill(stack: &Stack, api: &Api, marker: &str) -> Self {
        let subject = Self::write(stack, api, marker).await;
        for table in tables_with(stack, "user_id").await {
            let rows = format!("{table} WHERE user_id = '{USER}'");
            let what = format!("{table} has a row: make Subject::write add one");
            eventually(&what, async || stack.count(&rows).await > 0).await;
        }
        subject
    }

    pub async fn write(stack: &Stack, api: &Api, marker: &str) -> Self {
        let post = async |rpc, changes| post_marked(api, rpc, marker, changes).await;
        let once = || json!(format!("{marker}{}", uuid::Uuid::new_v4().simple()));
        api.post("Forget", json!({"userId": USER, "sessionId": "never"})).await;
        let captured = post("Capture", json!({"wait": true, "requestId": once()})).await;
        stack.model.chat.push(format!("{marker}, you say."));
        post("Chat", json!({"requestId": once()})).await;
        api.say(USER, marker, &[&format!("Again {marker}")]).await;
        let remembered = json!({"text": format!("Fond of {marker}"), "requestId": once()});
        let memory = post("Remember", remembered).await["memory"]["id"].take();
        post("EditMemory", json!({"memoryId": memory, "text": format!("Likes {marker}")})).await;
        post("Recall", json!({"filter": null, "memoryIds": [memory]})).await;
        post("PutDocument", json!({"language": null, "requestId": once()})).await;
        post("SetState", json!({"requestId": once()})).await;
        let key = api.post("CreateKey", json!({"name": "spare"})).await["key"]["id"].take();
        jobs_end(stack).await;
        let ids = json!({
            "userId": USER, "sessionId": marker, "agentId": marker, "jobId": captured["jobId"],
            "memoryId": memory, "memoryIds": memory, "supersedes": memory, "keyId": key,
            "documentId": marker, "key": marker, "fromUserId": USER, "query": marker,
            "timeZone": "Asia/Tokyo",
        });
        Self { ids }
    }

    /// A valid request that is aimed at the user's records.
    pub fn request(&self, method: &MethodDescriptor) -> Value {
        let mut request = least(&method.input());
        for field in method.input().fields() {
            if let Some(id) = self.ids.get(field.json_name()) {
                request[field.json_name()] = in_list(&field, id.clone());
            }
        }
        let changes = match method.name() {
            "Forget" | "PreviewForget" => json!({"sessionId": null}),
            "EraseProject" => json!({"name": "default"}),
            "RunMaintenance" => json!({"wait": true}),
            // The writer cuts it, so that a long one costs the gateway little.
            "PutDocument" => json!({"chunking": {"strategy": "meaning"}}),
            "Import" => json!({"records": [{"user": {"timeZone": "Asia/Tokyo"}}]}),
            _ => json!({}),
        };
        with(request, changes)
    }
}
