//! The Rust client.

use futures::TryStreamExt;
use keepsake_client::{Client, Code, Error, Reason, v1};
use keepsake_tests::prelude::*;
use keepsake_tests::{Pki, program};

use crate::cli::run;

#[tokio::test]
async fn the_readmes_example_recalls_a_memory() {
    let example = include_str!("../../clients/rust/examples/quickstart.rs");
    assert!(include_str!("../../clients/rust/README.md").contains(example));
    let stack = Stack::start().await;
    let mut command = tokio::process::Command::from(program("quickstart"));
    command.env("KEEPSAKE_GRPC_ADDR", &stack.grpc).env("KEEPSAKE_API_KEY", &stack.key);
    assert!(run(&mut command, "").await.unwrap().contains("Is allergic to sesame"));
}

#[tokio::test]
async fn calls_get_request_ids_lists_their_pages_and_errors_a_reason() {
    let stack = Stack::start().await;
    let client = Client::builder(&stack.grpc, &stack.key).connect().await.unwrap();
    let ada = client.user("ada");
    for text in ["Keeps hens", "Keeps bees", "Sails"] {
        ada.remember(text).await.unwrap();
    }
    assert_eq!(stack.count("receipts").await, 3);
    let list =
        v1::ListMemoriesRequest { user_id: "ada".into(), page_size: 2, ..Default::default() };
    let memories: Vec<_> = client.list(list).try_collect().await.unwrap();
    assert_eq!(memories.len(), 3);
    assert_eq!(ada.forget(&memories[0].id).await.unwrap().memories, 1);
    assert_eq!(ada.forget(&memories[0].id).await.unwrap_err().reason(), Some(Reason::NotFound));

    stack.model.chat.push("Six.");
    assert_eq!(ada.chat("one", "How many hens?").await.unwrap().reply, "Six.");
    let Err(Error::Call(failure)) = ada.capture("one", &[("narrator", "Hm")]).await else {
        panic!("the role is refused")
    };
    assert_eq!((failure.code, failure.reason), (Code::InvalidArgument, Some(Reason::FieldInvalid)));
    assert_eq!(failure.field.unwrap(), "turns[0].role");
    assert!(!format!("{client:?}").contains(&stack.key));
}

#[tokio::test]
async fn a_call_that_was_turned_away_is_repeated_after_the_delay_that_was_asked_for() {
    let mut stack = Setup::default().writers(0).env("KEEPSAKE_PROJECT_RATE", "1").start().await;
    let client = Client::builder(&stack.grpc, &stack.key).retries(1).connect().await.unwrap();
    // The one retry would come too early by the client's own backoff.
    for text in ["Keeps hens", "Keeps bees", "Sails"] {
        client.user("ada").remember(text).await.unwrap();
    }
    let key = v1::CreateKeyRequest { name: "spare".into(), ..Default::default() };
    // It has no request id, but a call that was turned away did nothing.
    for _ in 0..3 {
        client.call(key.clone()).await.unwrap();
    }
    let hasty = Client::builder(&stack.grpc, &stack.key).retries(0).connect().await.unwrap();
    eventually("a call that is not repeated is refused", async || {
        hasty.call(key.clone()).await.is_err_and(|it| it.reason() == Some(Reason::RateLimited))
    })
    .await;

    stack.gateways.clear();
    let Err(Error::Call(failure)) = client.user("ada").recall("hens").await else {
        panic!("the gateway is gone")
    };
    assert_eq!((failure.code, failure.reason), (Code::Unavailable, None));
}

#[tokio::test]
async fn tls_trusts_only_the_given_authority() {
    let pki = Pki::issue();
    let setup = Setup::default().env("KEEPSAKE_TLS_CERT", &pki.certificate);
    let stack = setup.env("KEEPSAKE_TLS_KEY", &pki.key).writers(0).start().await;
    let connect = |addr: &str, authority: &str| {
        Client::builder(addr, &stack.key).authority(std::fs::read(authority).unwrap()).connect()
    };
    let client = connect(&stack.grpc, &pki.ca).await.unwrap();
    assert_eq!(client.call(v1::GetProjectRequest {}).await.unwrap().name, "default");
    let stranger = connect(&stack.grpc, &Pki::issue().ca).await;
    assert!(matches!(stranger, Err(Error::Unreachable { .. })), "{stranger:?}");
    let plain = connect(&format!("http://{}", stack.grpc), &pki.ca).await;
    assert!(matches!(plain, Err(Error::Settings(_))), "{plain:?}");
    let keys = run(&mut stack.cli(&["keys", "list", "--ca-cert", &pki.ca]), "").await;
    assert!(keys.unwrap().contains("admin"));
}
