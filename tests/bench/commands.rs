//! The command line's commands, beside the gRPC call beneath each.

use keepsake_client::{Call, Client, v1};
use keepsake_tests::prelude::*;

use crate::measure::Times;

const RUNS: usize = 100;

async fn time_command(stack: &Stack, args: &[&str]) -> Times {
    Times::of(RUNS, async || {
        let output = stack.cli(args).output().await.expect("it starts");
        assert!(output.status.success(), "{output:?}");
    })
    .await
}

async fn compare(stack: &Stack, args: &[&str], request: impl Call) {
    let client = Client::builder(&stack.grpc, &stack.key).connect().await.expect("it connects");
    let bare =
        Times::of(RUNS, async || request.clone().send(client.gateway()).await.expect("it answers"));
    let bare = bare.await;
    let layered = Times::of(RUNS, async || client.call(request.clone()).await.expect("it answers"));
    let (layered, command) = (layered.await, time_command(stack, args).await);
    println!("{}\n  gRPC:    {bare}\n  client:  {layered}\n  command: {command}", args[0]);
}

#[tokio::test]
#[ignore = "a benchmark"]
async fn commands_beside_their_calls() {
    let stack = Setup::default().no_model().start().await;
    for n in 0..100 {
        stack.remember("me", &format!("Keeps {n} hens")).await;
    }
    println!("starting the program alone: {}", time_command(&stack, &["--version"]).await);
    let (user_id, text) = (|| "me".to_owned(), "Keeps 7 hens");
    let recall =
        v1::RecallRequest { user_id: user_id(), query: "hens".into(), ..Default::default() };
    compare(&stack, &["recall", "hens"], recall).await;
    let remember =
        v1::RememberRequest { user_id: user_id(), text: text.into(), ..Default::default() };
    compare(&stack, &["remember", text], remember).await;
    let memories = v1::ListMemoriesRequest { user_id: user_id(), ..Default::default() };
    compare(&stack, &["memories"], memories).await;
    compare(&stack, &["jobs"], v1::ListJobsRequest { page_size: 51, ..Default::default() }).await;
    let forget =
        v1::ForgetRequest { user_id: user_id(), session_id: "none".into(), ..Default::default() };
    compare(&stack, &["forget", "--user", "me", "--session", "none", "--yes"], forget).await;

    let export = v1::ExportRequest { user_id: user_id(), whole_project: false };
    let client = stack.client();
    let bare = Times::of(RUNS, async || {
        let mut records =
            client.clone().export(export.clone()).await.expect("it answers").into_inner();
        while records.message().await.expect("it goes on").is_some() {}
    });
    let (bare, command) = (bare.await, time_command(&stack, &["export", "--user", "me"]).await);
    println!("export\n  gRPC:    {bare}\n  command: {command}");
}
