//! Many agents: their state, their private memories, and Watch.

use futures::future::join_all;
use keepsake_contract::v1::{WatchRequest, WatchResponse};
use keepsake_tests::PATIENCE;
use keepsake_tests::prelude::*;
use tonic::{Code, Status, Streaming};

/// A request about a key of Ada's agent `planner`.
fn about(key: &str, mut more: Value) -> Value {
    (more["userId"], more["agentId"], more["key"]) = (json!("ada"), json!("planner"), json!(key));
    more
}

fn version(of: &Value) -> u64 {
    of["version"].as_str().unwrap().parse().unwrap()
}

async fn set(api: &Api, key: &str, more: Value) -> u64 {
    version(&api.post("SetState", about(key, more)).await)
}

fn column(answer: &Value, name: &str) -> Value {
    answer["entries"].as_array().unwrap().iter().map(|entry| entry[name].clone()).collect()
}

struct Watch {
    stream: Streaming<WatchResponse>,
    cursor: String,
}

impl Watch {
    async fn open(api: &Api, agent: &str, cursor: &str) -> Result<Self, Status> {
        let (user_id, agent_id, cursor) = ("ada".into(), agent.into(), cursor.into());
        let request = WatchRequest { user_id, agent_id, cursor, project_wide: false };
        let stream = api.client().watch(request).await?.into_inner();
        let mut watch = Self { stream, cursor: String::new() };
        assert_eq!(watch.take(1).await, ["started"]);
        Ok(watch)
    }

    async fn next(&mut self) -> Result<Option<WatchResponse>, Status> {
        tokio::time::timeout(PATIENCE, self.stream.message()).await.unwrap()
    }

    /// The next events, each as its kind and its content.
    async fn take(&mut self, count: usize) -> Vec<String> {
        let mut events = Vec::new();
        for _ in 0..count {
            let WatchResponse { cursor, kind, memory, state, .. } =
                self.next().await.unwrap().unwrap();
            let state = state.map(|entry| format!("{}={}", entry.key, entry.value()));
            let content = memory.map(|memory| memory.text).or(state).unwrap_or_default();
            events.push(format!("{kind} {content}").trim_end().to_owned());
            self.cursor = cursor;
        }
        events
    }
}

#[tokio::test]
async fn sixteen_agents_racing_over_two_gateways_lose_no_update() {
    let mut stack = Setup::default().writers(0).start().await;
    let gateways = [Api::clone(&stack), stack.add_gateway().await];
    let mut watch = Watch::open(&gateways[1], "", "").await.unwrap();
    let agent = async |number: usize| {
        let (mut done, mut lost) = (0, 0);
        while done < 4 {
            let read = gateways[number % 2].try_post("GetState", about("log", json!({}))).await;
            let (log, seen) = match read {
                Ok(read) => {
                    (read["entry"]["value"].as_str().unwrap().into(), version(&read["entry"]))
                }
                Err(refusal) if refusal.http == 404 => (String::new(), 0),
                Err(refusal) => panic!("{refusal:?}"),
            };
            let write = json!({"value": format!("{log}{number} "), "ifVersion": seen});
            match gateways[(number + done) % 2].try_post("SetState", about("log", write)).await {
                Ok(_) => done += 1,
                Err(refusal) if refusal.reason == "VERSION_MISMATCH" => lost += 1,
                Err(refusal) => panic!("{refusal:?}"),
            }
        }
        lost
    };
    let races_lost: u32 = join_all((0..16).map(agent)).await.into_iter().sum();
    assert!(races_lost > 0, "the agents never raced");

    let log = stack.post("GetState", about("log", json!({}))).await["entry"]["value"].take();
    let mut numbers: Vec<usize> =
        log.as_str().unwrap().split_whitespace().flat_map(str::parse).collect();
    numbers.sort();
    assert_eq!(numbers, Vec::from_iter((0..64).map(|at| at / 4)));
    let last = watch.take(64).await.pop().unwrap();
    assert_eq!(last, format!("state_set log={}", log.as_str().unwrap().trim_end()));
    let history = stack.post("GetStateHistory", about("log", json!({}))).await;
    assert_eq!(
        [history["entries"].as_array().unwrap().len(), stack.count("state").await as usize],
        [20; 2]
    );
}

#[tokio::test]
async fn versions_never_repeat_after_a_delete_an_expiry_or_an_erasure() {
    let stack = Stack::start().await;
    let claim = json!({"value": "Quillon", "ifVersion": 0, "requestId": "first"});
    let first = set(&stack, "lock", claim.clone()).await;
    assert_eq!(set(&stack, "lock", claim).await, first);
    let taken = stack.refused("SetState", about("lock", json!({"ifVersion": 0}))).await;
    assert_eq!(taken.message, format!("the key is at version {first}"));
    assert_eq!(
        stack.refused("DeleteState", about("lock", json!({"ifVersion": first + 1}))).await.http,
        409
    );
    for deleted in [true, false] {
        assert_eq!(stack.post("DeleteState", about("lock", json!({}))).await["deleted"], deleted);
    }
    let history = stack.post("GetStateHistory", about("lock", json!({}))).await;
    assert_eq!(column(&history, "value"), json!([null, "Quillon"]));

    let second =
        set(&stack, "lock", json!({"value": "Brief", "ifVersion": 0, "ttlSeconds": 1})).await;
    let is_gone = async || stack.try_post("GetState", about("lock", json!({}))).await.is_err();
    eventually("the value expires", is_gone).await;
    assert_eq!(
        stack.refused("SetState", about("lock", json!({"ifVersion": second}))).await.http,
        409
    );
    let run = stack.post("RunMaintenance", json!({"wait": true})).await;
    assert_eq!(
        (&run["job"]["report"]["expired_state"], stack.count("state").await),
        (&json!(1), 0)
    );

    let third = set(&stack, "lock", json!({"value": "Quillon", "ifVersion": 0})).await;
    set(&stack, "Quillon", json!({})).await;
    assert_eq!(stack.post("Forget", json!({"userId": "ada", "all": true})).await["stateKeys"], 2);
    assert_eq!(stack.residue("Quillon").await, [""; 0]);
    let fourth = set(&stack, "lock", json!({"ifVersion": 0})).await;
    assert!([first, second, third, fourth].is_sorted_by(|a, b| a < b));
}

#[tokio::test]
async fn a_list_holds_one_agents_keys_in_pages_that_a_client_accepts() {
    let stack = Setup::default().writers(0).start().await;
    for key in ["a_2", "a_1", "ax", "a_gone"] {
        set(&stack, key, json!({"value": key})).await;
    }
    stack.post("DeleteState", about("a_gone", json!({}))).await;
    stack.post("SetState", json!({"userId": "ada", "agentId": "critic", "key": "a_3"})).await;
    let mut list = json!({"userId": "ada", "agentId": "planner", "prefix": "a_"});
    assert_eq!(column(&stack.post("ListState", list.clone()).await, "key"), json!(["a_1", "a_2"]));
    assert_eq!(
        stack.new_project("other").await.post("ListState", list.clone()).await["entries"],
        json!([])
    );

    for number in 10..60 {
        set(&stack, &format!("big{number}"), json!({"value": "x".repeat(65_536)})).await;
    }
    list["prefix"] = json!("big");
    list["pageToken"] = stack.post("ListState", list.clone()).await["nextPageToken"].take();
    assert_eq!(column(&stack.post("ListState", list).await, "key"), json!(["big58", "big59"]));
}

#[tokio::test]
async fn a_watch_misses_nothing_across_a_drain_and_shows_nothing_erased() {
    let mut stack = Stack::start().await;
    let other = stack.add_gateway().await;
    let mut watch = Watch::open(&other, "planner", "").await.unwrap();
    let hens = stack.remember("ada", "Keeps hens").await;
    set(&stack, "step", json!({"value": "1"})).await;
    assert_eq!(watch.take(2).await, ["memory_added Keeps hens", "state_set step=1"]);
    let end = async { watch.next().await.unwrap() };
    let (status, end) = tokio::join!(stack.gateways[1].terminate(), end);
    assert!(status.success() && end.is_none());

    let secret =
        json!({"userId": "ada", "text": "Doubts the plan", "agentId": "critic", "private": true});
    stack.post("Remember", secret).await;
    stack.post("SetState", json!({"userId": "ada", "agentId": "critic", "key": "mood"})).await;
    stack.remember("bo", "Keeps bees").await;
    stack.post("EditMemory", json!({"userId": "ada", "memoryId": hens, "pinned": true})).await;
    stack.post("DeleteState", about("step", json!({}))).await;
    stack.post("Forget", json!({"userId": "ada", "memoryId": hens})).await;
    let mut all = Watch::open(&stack, "", &watch.cursor).await.unwrap();
    assert_eq!(all.take(2).await, ["memory_added Doubts the plan", "state_set mood="]);
    let mut own = Watch::open(&stack, "planner", &watch.cursor).await.unwrap();
    assert_eq!(own.take(3).await, ["memory_changed", "state_deleted step=", "memory_erased"]);

    for (agent, seen) in [("critic", 1), ("planner", 0), ("", 0)] {
        let found = stack
            .post("Recall", json!({"userId": "ada", "agentId": agent, "query": "Doubts the plan"}))
            .await;
        assert_eq!(texts(&found["items"]).len(), seen, "{agent}");
    }
    stack.post("Forget", json!({"userId": "ada", "all": true})).await;
    assert_eq!(own.take(1).await, ["user_erased"]);
}

#[tokio::test]
async fn a_watch_needs_a_live_key_and_a_cursor_that_the_log_still_covers() {
    let stack = Stack::start().await;
    let made = stack.post("CreateKey", json!({"name": "watcher", "access": "read"})).await;
    let mut watch =
        Watch::open(&stack.with_key(made["secret"].as_str().unwrap()), "", "").await.unwrap();
    let early = watch.cursor.clone();
    set(&stack, "step", json!({"value": "1"})).await;
    set(&stack, "step", json!({"value": "2"})).await;
    watch.take(2).await;
    stack.post("RevokeKey", json!({"keyId": made["key"]["id"]})).await;
    assert_eq!(watch.next().await.unwrap_err().code(), Code::Unauthenticated);

    stack.execute("UPDATE changes SET changed_at = now() - interval '8 days'").await;
    stack.post("RunMaintenance", json!({"wait": true})).await;
    assert_eq!(stack.count("changes").await, 1);
    let foreign = stack.new_project("other").await;
    for (api, cursor, code) in [
        (&*stack, &*early, Code::FailedPrecondition),
        (&stack, "rubbish", Code::InvalidArgument),
        (&foreign, &watch.cursor, Code::InvalidArgument),
    ] {
        assert_eq!(Watch::open(api, "", cursor).await.err().unwrap().code(), code);
    }
    set(&stack, "step", json!({"value": "3"})).await;
    assert_eq!(
        Watch::open(&stack, "", &watch.cursor).await.unwrap().take(1).await,
        ["state_set step=3"]
    );
}
