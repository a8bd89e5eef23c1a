//! Projects and users never reach each other, and strangers reach nothing.

use futures::stream;
use keepsake_contract::v1::memory_writer_client::MemoryWriterClient;
use keepsake_tests::prelude::*;
use tonic::{Code, Request};

/// E1.
#[tokio::test]
async fn two_projects_with_one_user_id_share_nothing() {
    let stack = Stack::start().await;
    stack.model.extraction.answer_with(each_turn);
    let other = stack.new_project("other").await;
    tokio::join!(
        stack.say("mira", "one", &["My cat is Alphonse"]),
        other.say("mira", "one", &["My cat is Bettina"])
    );
    for (project, own, foreign) in
        [(&*stack, "Alphonse", "Bettina"), (&other, "Bettina", "Alphonse")]
    {
        assert_eq!(project.memories("mira").await, [format!("My cat is {own}")]);
        let answer = project.chat("mira", "one", "Who is my cat?").await;
        let seen = format!("{answer}{}", stack.model.chat.last_request().raw);
        assert!(seen.contains(own) && !seen.contains(foreign), "{seen}");
    }
    let prompts = stack.model.extraction.requests();
    assert!(
        !prompts.iter().any(|it| it.message.contains("Alphonse") && it.message.contains("Bettina"))
    );

    let id = stack.remember("mira", "My cat is Alphonse").await;
    let named = json!({"userId": "mira", "memoryId": id});
    let edit = json!({"userId": "mira", "memoryId": id, "text": "Has no cat"});
    for (rpc, request) in [("GetMemory", named.clone()), ("EditMemory", edit), ("Forget", named)] {
        assert_eq!(other.refused(rpc, request).await.status, "NOT_FOUND", "{rpc}");
    }
    assert_eq!(stack.memories("mira").await, ["My cat is Alphonse"]);
}

/// E2.
#[tokio::test]
async fn metadata_does_not_set_the_owner() {
    let stack = Stack::start().await;
    let metadata = json!({"user_id": "jon", "userId": "jon"});
    let made = stack
        .post("Remember", json!({"userId": "mira", "text": "Keeps hens", "metadata": metadata}))
        .await;
    let edit = json!({"userId": "mira", "memoryId": made["memory"]["id"], "text": "Keeps six hens", "labels": {"metadata": metadata}});
    stack.post("EditMemory", edit).await;
    assert_eq!(stack.memories("mira").await, ["Keeps six hens"]);
    assert!(stack.memories("jon").await.is_empty() && stack.recall("jon", "hens").await.is_empty());
}

/// E3.
#[tokio::test]
async fn a_user_id_is_never_a_pattern() {
    let stack = Stack::start().await;
    let users = ["k_1", "kx1", "k_10", "k_1:a", "K_1", "k_1 "];
    let note = |user| format!("The hens of <{user}>");
    for user in users {
        stack.say(user, "one", &[&note(user)]).await;
    }
    assert_eq!(stack.recall("k_1", "hens").await, [note("k_1")]);
    for pattern in ["%", "*", "k_%"] {
        assert!(stack.recall(pattern, "hens").await.is_empty());
        assert_eq!(stack.post("Forget", json!({"userId": pattern, "all": true})).await["turns"], 0);
    }
    for (rpc, request) in [
        ("Recall", json!({"userId": "", "query": "hens"})),
        ("Forget", json!({"userId": "", "all": true})),
    ] {
        assert_eq!(stack.refused(rpc, request).await.status, "INVALID_ARGUMENT");
    }
    assert_eq!(stack.post("Forget", json!({"userId": "k_1", "all": true})).await["turns"], 1);
    for user in &users[1..] {
        assert_eq!(stack.recall(user, "hens").await, [note(user)]);
    }
}

#[tokio::test]
async fn a_call_needs_a_key_which_is_kept_only_as_a_hash() {
    let stack = Stack::start().await;
    stack.remember("ada", "Keeps hens").await;
    for key in ["", &keepsake_store::new_api_key(), &stack.key[1..]] {
        let refusal =
            stack.with_key(key).refused("Recall", json!({"userId": "ada", "query": "hens"})).await;
        assert_eq!((refusal.http, refusal.reason.as_str()), (401, "KEY_INVALID"));
        let request = keepsake_contract::v1::RecallRequest::default();
        let status = stack.with_key(key).client().recall(request).await.unwrap_err();
        assert_eq!(status.code(), Code::Unauthenticated);
    }
    assert_eq!(stack.residue(&stack.key).await, [""; 0]);
}

#[tokio::test]
async fn the_writer_accepts_only_gateways() {
    let stack = Stack::start().await;
    let mut writer =
        MemoryWriterClient::connect(format!("http://{}", stack.writers[0].grpc)).await.unwrap();
    let mut open = async |token: Option<&str>| {
        let mut request = Request::new(stream::empty());
        if let Some(token) = token {
            request
                .metadata_mut()
                .insert("authorization", format!("Bearer {token}").parse().unwrap());
        }
        writer.stream_jobs(request).await.map(drop).map_err(|status| status.code())
    };
    for token in [None, Some(""), Some(&stack.key)] {
        assert_eq!(open(token).await, Err(Code::Unauthenticated));
    }
    assert_eq!(open(Some(&stack.store().await.writer_token().await.unwrap())).await, Ok(()));
}
