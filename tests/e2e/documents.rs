//! Documents: how they are cut, recalled, replaced and erased.

use keepsake_tests::fake::ChatRequest;
use keepsake_tests::prelude::*;

const HANDBOOK: &str = "# Café Zoë\n\n## Returns\n\nBring unopened coffee back within thirty days \
    and we refund the whole price at once.\n\nGrinders are different: they go to the workshop in \
    Tournai, under the code RMA-7731.\n\n## Hours\n\nWe open at seven and close at five.\n";

/// Ada's `handbook`, waited for, with `more` fields.
fn document(text: &str, more: Value) -> Value {
    let mut request = json!({
        "userId": "ada", "documentId": "handbook", "title": "Handbook", "format": "markdown",
        "text": text, "chunking": {"size": 100}, "wait": true,
    });
    request.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    request
}

fn handbook() -> Value {
    json!({"userId": "ada", "documentId": "handbook", "withPassages": true})
}

async fn passages(api: &Api) -> Value {
    api.post("GetDocument", handbook()).await["passages"].take()
}

async fn with_fake_embeddings() -> (Stack, FakeEmbeddings) {
    let fake = FakeEmbeddings::start(EmbeddingFormat::OpenAi, 64).await;
    (Setup::default().embeddings(&fake).start().await, fake)
}

#[tokio::test]
async fn a_shared_passage_is_recalled_beside_memories_with_its_source_and_section() {
    let stack = Stack::start().await;
    stack.post("PutDocument", document(HANDBOOK, json!({"userId": "", "projectWide": true}))).await;
    stack.remember("bo", "Wants his money back for a bag of beans").await;

    let query = json!({"userId": "bo", "query": "can I get my money back?", "withSections": true});
    let recalled = stack.post("Recall", query).await;
    let of_kind = |kind| recalled["items"].as_array().unwrap().iter().find(|i| i["kind"] == kind);
    assert!(of_kind("memory").is_some(), "{recalled}");
    let passage = of_kind("passage").unwrap();
    assert!(passage["text"].as_str().unwrap().contains("refund"), "{recalled}");
    assert_eq!(passage["documentId"], "handbook");
    assert_eq!(passage["headings"], json!(["Café Zoë", "Returns"]));
    assert_eq!(passage["section"], HANDBOOK.split("\n\n## Hours").next().unwrap());
    assert!(recalled["context"].as_str().unwrap().contains("Handbook > Café Zoë > Returns"));

    let other = stack.new_project("other").await;
    assert!(other.recall("bo", "refund").await.is_empty());
    let bound = stack.new_key("write", "bo").await;
    let delete = json!({"projectWide": true, "documentId": "handbook"});
    assert_eq!(bound.refused("DeleteDocument", delete).await.http, 403);
}

#[tokio::test]
async fn replacing_embeds_only_what_changed_and_leaves_nothing_of_the_old_text() {
    let (mut stack, fake) = with_fake_embeddings().await;
    let second = stack.add_gateway().await;
    let first = document(HANDBOOK, json!({"requestId": "first"}));
    stack.post("PutDocument", first.clone()).await;
    assert!(second.recall("ada", "RMA-7731").await[0].contains("Tournai"));

    let (jobs, calls) = (stack.count("jobs").await, fake.requests().len());
    let windows = format!("\u{FEFF}{}", HANDBOOK.replace('\n', "\r\n"));
    assert_eq!(stack.post("PutDocument", document(&windows, json!({}))).await["unchanged"], true);
    assert_eq!(stack.count("jobs").await, jobs);

    stack.post("PutDocument", document(&HANDBOOK.replace("Tournai", "Namur"), json!({}))).await;
    let embedded: Vec<_> = fake.requests().drain(calls..).flat_map(|call| call.texts).collect();
    assert!(embedded.len() == 1 && embedded[0].contains("Namur"), "{embedded:?}");
    assert_eq!(stack.post("PutDocument", first).await["unchanged"], true, "a late retry");
    assert!(second.recall("ada", "RMA-7731").await[0].contains("Namur"));
    assert_eq!(stack.residue("Tournai").await, [""; 0]);
}

#[tokio::test]
async fn documents_are_listed_and_erased_alone_or_with_their_user() {
    let (stack, _fake) = with_fake_embeddings().await;
    stack.post("PutDocument", document(HANDBOOK, json!({}))).await;
    let note = "Ask Quillfeather. The key is sk-abcdefghij0123456789abcd.";
    let private = json!({"documentId": "note", "agentId": "clerk", "private": true});
    stack.post("PutDocument", document(note, private)).await;
    assert_eq!(stack.residue("abcdefghij0123456789").await, [""; 0]);
    assert!(!stack.recall("ada", "Quillfeather").await.concat().contains("Quillfeather"));
    let as_clerk = json!({"userId": "ada", "query": "Quillfeather", "agentId": "clerk"});
    assert_eq!(stack.post("Recall", as_clerk).await["items"][0]["documentId"], "note");

    let page = stack.post("ListDocuments", json!({"userId": "ada", "pageSize": 1})).await;
    assert_eq!(page["documents"][0]["bytes"], HANDBOOK.len());
    let next = json!({"userId": "ada", "pageSize": 1, "pageToken": page["nextPageToken"]});
    assert_eq!(stack.post("ListDocuments", next).await["documents"][0]["id"], "note");

    let delete = json!({"userId": "ada", "documentId": "handbook"});
    assert_eq!(stack.post("DeleteDocument", delete.clone()).await["erased"]["documents"], 1);
    assert!(!stack.recall("ada", "RMA-7731").await.concat().contains("Tournai"));
    assert_eq!(stack.residue("Tournai").await, [""; 0]);
    assert_eq!(stack.refused("DeleteDocument", delete).await.status, "NOT_FOUND");
    let audit = stack.post("ListErasures", json!({"userId": "ada"})).await;
    assert_eq!(audit["erasures"][0]["scope"], "document");

    assert_eq!(stack.post("Forget", json!({"userId": "ada", "all": true})).await["documents"], 1);
    assert_eq!(stack.residue("Quillfeather").await, [""; 0]);
}

#[tokio::test]
async fn meaning_and_code_are_cut_where_a_reader_would() {
    let stack = Stack::start().await;
    let bread = "Mix the flour with water and yeast. Knead the dough until it is smooth. \
        Let the dough rise in a warm place. Bake the loaf of bread in a hot oven.";
    let stars = "Jupiter is the largest of the planets. Its moons can be seen with a telescope. \
        Saturn is the planet with bright rings. Both planets orbit far from the sun.";
    let by_meaning = json!({"format": "text", "chunking": {"strategy": "meaning"}});
    stack.post("PutDocument", document(&format!("{bread} {stars}"), by_meaning)).await;
    assert_eq!(texts(&passages(&stack).await), [bread, stars]);

    let function =
        |name| format!("fn {name}(cents: u32) -> u32 {{\n    let tax = 21;\n\n    cents * tax\n}}");
    let functions = [function("gross"), function("net")];
    let code = json!({"format": "code", "language": "rust"});
    stack.post("PutDocument", document(&functions.join("\n"), code)).await;
    assert_eq!(texts(&passages(&stack).await), functions);
}

#[tokio::test]
async fn context_lines_are_metered_and_an_outage_does_not_hold_up_search() {
    let (stack, _fake) = with_fake_embeddings().await;
    stack.model.extraction.answer_with(|request: &ChatRequest| {
        let shown: Value = request.message.parse().unwrap();
        let line = |p: &Value| json!({"passage": p["passage"], "line": "Of the\nAardvark café."});
        let lines = Vec::from_iter(shown["passages"].as_array().unwrap().iter().map(line));
        // As a server that ignores the schema may answer.
        format!("```json\n{}\n```", json!({"contexts": lines}))
    });
    stack.model.extraction.fail(Fault::Status(503));
    let text = format!("{HANDBOOK}{}", "\n## More\n\nAnd so on.\n".repeat(12));
    let put = document(&text, json!({"addContext": true, "wait": false}));
    let put = stack.post("PutDocument", put).await;
    assert!(stack.recall("ada", "RMA-7731").await[0].contains("Tournai"));
    let embedded = async || put["document"]["passages"] == stack.count("vectors").await;
    eventually("the passages are embedded without the model", embedded).await;

    stack.model.extraction.heal();
    stack.post("PutDocument", document(&text, json!({"addContext": true}))).await;
    let lines = passages(&stack).await;
    assert!(lines.as_array().unwrap().iter().all(|p| p["context"] == "Of the Aardvark café."));
    assert_eq!(stack.count("token_usage WHERE purpose = 'situate' AND calls = 2").await, 1);

    stack.post("PutDocument", document(HANDBOOK, json!({}))).await;
    assert_eq!(stack.residue("Aardvark").await, [""; 0]);
}

#[tokio::test]
async fn megabytes_are_taken_and_bad_input_is_named() {
    let fake = FakeEmbeddings::start(EmbeddingFormat::OpenAi, 8).await;
    let stack = Setup::default().embeddings(&fake).writers(0).start().await;
    let line =
        |n| format!("Line {n} of the ledger {}\n", "says the same as all the others ".repeat(8));
    let text: String = (0..11_000).map(line).collect();
    let plain = json!({"format": "text", "chunking": {}, "wait": false});
    let put = stack.post("PutDocument", document(&text, plain)).await;
    assert!(text.len() > 3_000_000 && put["document"]["passages"].as_u64() > Some(3000));
    assert!(stack.post("GetDocument", handbook()).await["text"] == text);

    for (field, more) in [
        ("text", json!({"text": "\u{FEFF} "})),
        ("text", json!({"text": "x".repeat((8 << 20) + 1)})),
        ("language", json!({"language": "go"})),
        ("chunking.size", json!({"chunking": {"size": 99}})),
        ("chunking.overlap", json!({"chunking": {"overlap": 10}})),
        ("chunking.overlap", json!({"chunking": {"strategy": "size", "overlap": 501}})),
        ("metadata", json!({"metadata": {"a": "x".repeat(4096)}})),
    ] {
        assert_eq!(stack.refused("PutDocument", document("Hello", more)).await.field, field);
    }
}
