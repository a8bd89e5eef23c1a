//! What happens to a chat while its model is at work: the client leaves, something is erased, or
//! the gateway is stopped.

use keepsake_contract::v1::ChatRequest;
use keepsake_devstack::Signal;
use keepsake_tests::prelude::*;

use super::{jobs_end, light_stack, message, turns};

#[tokio::test]
async fn a_client_that_leaves_cancels_its_model_call_over_each_protocol() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    let (user_id, session_id, text) = ("ada".into(), "one".into(), "Hello".into());
    let request = ChatRequest { user_id, session_id, message: text, ..Default::default() };
    let post = |path| stack.request(reqwest::Method::POST, path).json(&message("Hello")).send();
    // It stays connected, so only the call is cancelled.
    let mut grpc = stack.client();
    let model = &stack.model.chat;
    model.fail(Fault::StallMidStream);

    tokio::select! {
        answer = post("/v1/chat") => panic!("{answer:?}"),
        _ = model.wait_for_requests(1) => {}
    }
    model.wait_for_disconnects(1).await;
    tokio::select! {
        answer = grpc.chat(request.clone()) => panic!("{answer:?}"),
        _ = model.wait_for_requests(2) => {}
    }
    model.wait_for_disconnects(2).await;
    post("/v1/chat-stream").await.unwrap().chunk().await.unwrap();
    model.wait_for_disconnects(3).await;
    grpc.chat_stream(request).await.unwrap().into_inner().message().await.unwrap();
    model.wait_for_disconnects(4).await;
    assert_eq!(turns(&stack).await, ["Hello"]);
}

/// Sends `request` to a model that repeats its prompt, and `forget` while the model is stalled.
async fn chat_during(stack: &Stack, rpc: &str, request: Value, forget: Value) -> String {
    let model = &stack.model.chat;
    model.answer_with(|asked| asked.message.replace("keepsake_memory", ""));
    model.fail_once(Fault::Stall);
    let calls = model.requests().len();
    let chat = stack.request(reqwest::Method::POST, &format!("/v1/{rpc}")).json(&request).send();
    let (answer, ()) = tokio::join!(chat, async {
        model.wait_for_requests(calls + 1).await;
        stack.post("Forget", forget).await;
        model.release();
    });
    answer.unwrap().text().await.unwrap()
}

#[tokio::test]
async fn a_memory_erased_during_the_model_call_is_in_no_answer() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    // The last is too long for the prompt, and so is only among the answer's items.
    for (mut whose, padding) in [
        (json!({"userId": "ada"}), 0),
        (json!({"projectWide": true}), 0),
        (json!({"userId": "ada"}), 2000),
    ] {
        let mut remember = whose.clone();
        remember["text"] = json!(format!("The cat is Vorbelix{}", " cat".repeat(padding)));
        whose["memoryId"] = stack.post("Remember", remember).await["memory"]["id"].take();
        let mut request = message("Who is the cat?");
        request["tokenBudget"] = json!(if padding > 0 { 60 } else { 2000 });
        let answer = chat_during(&stack, "chat", request, whose.clone()).await;
        assert!(answer.contains("\"reply\"") && !answer.contains("Vorbelix"), "{whose}: {answer}");
        assert_eq!(stack.residue("Vorbelix").await, [""; 0], "{whose}");
        stack.post("Forget", json!({"userId": "ada", "all": true})).await;
    }
}

#[tokio::test]
async fn a_reply_that_was_overtaken_by_an_erasure_is_not_stored() {
    let (stack, _embedder) = light_stack(Setup::default()).await;
    let forget =
        json!({"userId": "ada", "memoryId": stack.remember("ada", "The cat is Drumlox").await});
    let events = chat_during(&stack, "chat-stream", message("Who is the cat?"), forget).await;
    assert!(events.contains("ERASED_MEANWHILE") && !events.contains("\"done\""), "{events}");
    assert_eq!(turns(&stack).await, ["Who is the cat?"]);

    for forget in
        [json!({"userId": "ada", "sessionId": "one"}), json!({"userId": "ada", "all": true})]
    {
        let answer = chat_during(&stack, "chat", message("The dog is Drumlox."), forget).await;
        assert!(answer.contains("\"ERASED\""), "{answer}");
        assert_eq!(stack.residue("Drumlox").await, [""; 0]);
    }
}

#[tokio::test]
async fn a_stopped_gateway_finishes_open_chats_until_its_deadline() {
    let setup = Setup::default().env("KEEPSAKE_EXTRACT_IDLE", "0s");
    let (mut stack, _embedder) = light_stack(setup.env("KEEPSAKE_GATEWAY_DRAIN", "1h")).await;
    stack.env.push(("KEEPSAKE_GATEWAY_DRAIN".into(), "200ms".into()));
    let (patient, hasty) = (stack.with_key(&stack.key), stack.add_gateway().await);
    stack.model.extraction.answer_with(each_turn);
    stack.model.chat.push("Noted.");
    stack.model.chat.fail(Fault::Stall);

    let (answer, ()) = tokio::join!(patient.post("Chat", message("I keep hens.")), async {
        stack.model.chat.wait_for_requests(1).await;
        stack.gateways[0].signal(Signal::SIGTERM);
        let closed = async || std::net::TcpStream::connect(&patient.http).is_err();
        eventually("it takes no new connection", closed).await;
        stack.model.chat.release();
    });
    assert_eq!(answer["reply"], "Noted.");
    assert!(stack.gateways[0].wait().await.success());

    let chat = hasty.request(reqwest::Method::POST, "/v1/chat").json(&message("I sail.")).send();
    let (answer, status) = tokio::join!(chat, async {
        stack.model.chat.wait_for_requests(2).await;
        stack.gateways[1].terminate().await
    });
    assert!(answer.is_err() && status.success(), "{answer:?} {status}");

    jobs_end(&stack).await;
    let api = stack.add_gateway().await;
    assert_eq!(turns(&api).await, ["I keep hens.", "Noted.", "I sail."]);
    assert_eq!(api.memories("ada").await, ["I keep hens.", "I sail."]);
}
