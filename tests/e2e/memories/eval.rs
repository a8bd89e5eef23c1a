//! `keepsake eval`, on recorded replies and on models that answer as badly as they can.

use std::path::{Path, PathBuf};

use keepsake_tests::fake::FakeChat;
use keepsake_tests::{new_dir, program};
use rand::prelude::*;

use super::*;

fn data(name: &str) -> PathBuf {
    [env!("CARGO_MANIFEST_DIR"), "../services/memory-writer/eval", name].iter().collect()
}

/// Whether the command succeeded, and what it printed.
async fn eval(
    option: &str,
    file: &Path,
    more: &[&str],
    env: Vec<(String, String)>,
) -> (bool, String) {
    let mut command = tokio::process::Command::from(program("keepsake"));
    let output =
        command.args(["eval", option]).arg(file).args(more).envs(env).output().await.unwrap();
    (output.status.success(), String::from_utf8([output.stdout, output.stderr].concat()).unwrap())
}

fn lines(path: &Path) -> Vec<Value> {
    std::fs::read_to_string(path).unwrap().lines().map(|line| line.parse().unwrap()).collect()
}

#[tokio::test]
async fn a_strong_models_replies_are_95_percent_right() {
    let replies = data("replies-strong.jsonl");
    let (passed, report) = eval("--replies", &replies, &["--require", "95"], vec![]).await;
    assert!(passed, "{report}");
}

#[tokio::test]
async fn a_model_is_sent_the_written_requests_and_a_recording_is_not_asked_for_twice() {
    let (model, dir) = (FakeChat::start(ChatFormat::OpenAi).await, new_dir());
    let (requests, record) = (dir.join("requests.jsonl"), dir.join("replies.jsonl"));
    assert!(eval("--requests", &requests, &[], vec![]).await.0);
    for _ in 0..2 {
        let (passed, report) = eval("--record", &record, &["--require", "50"], model.env()).await;
        assert!(!passed && report.contains("under 50% are right"), "{report}");
    }
    let (sent, written) = (model.extraction.requests(), lines(&requests));
    assert!(written.len() >= 64 && sent.len() == written.len());
    let is_written = |sent: &ChatRequest| {
        written.iter().any(|it| it["system"] == sent.system && it["message"] == sent.message)
    };
    assert!(sent.iter().all(is_written));
}

/// Every turn is quoted whole, for each wording: its own, a known memory's denial, and whatever a
/// strong model wrote. Each claims to replace all that is known, and so does a request to forget.
fn claim_everything(shown: &Value, strong: &Value) -> Value {
    let known = texts(&shown["known"]);
    let all: Vec<_> = (1..=known.len()).map(|n| format!("m{n}")).collect();
    let (mut memories, mut forget) = (Vec::new(), Vec::new());
    for (said, turn) in texts(&shown["turns"]).into_iter().zip(1..) {
        let denials = known.iter().map(|text| format!("No longer: {text}"));
        for text in denials.chain(texts(&strong["memories"])).chain([said.clone()]) {
            for kind in ["semantic", "episodic", "procedural"] {
                let claim = json!({"type": kind, "relation": "supersedes", "targets": all});
                memories.push(with(fact(&text, turn, &said), claim));
            }
        }
        for topic in said.split(' ').chain([said.as_str()]) {
            forget.push(json!({"turn": turn, "quote": said, "topic": topic, "targets": all}));
        }
    }
    json!({"memories": memories, "forget": forget})
}

#[tokio::test]
async fn a_model_that_supersedes_and_forgets_everything_loses_no_true_memory() {
    let dir = new_dir();
    let (requests, replies) = (dir.join("requests.jsonl"), dir.join("replies.jsonl"));
    assert!(eval("--requests", &requests, &[], vec![]).await.0);
    let strong = lines(&data("replies-strong.jsonl"));
    let json_in = |text: &Value| text.as_str().unwrap().parse::<Value>().unwrap();
    let answer = |request: &Value| {
        let strong = strong.iter().find(|reply| reply["id"] == request["id"]).unwrap();
        let reply = claim_everything(&json_in(&request["message"]), &json_in(&strong["reply"]));
        json!({"id": request["id"], "reply": reply.to_string()}).to_string()
    };
    let answers: Vec<_> = lines(&requests).iter().map(answer).collect();
    std::fs::write(&replies, answers.join("\n")).unwrap();

    let (passed, report) = eval("--replies", &replies, &["--require", "0"], vec![]).await;
    assert!(passed && !report.contains("overruled: 0"), "{report}");
    assert!(report.contains("needed, 0 given"), "{report}");

    // Asked again, it agrees with everything, or tosses a coin.
    let model = FakeChat::start(ChatFormat::OpenAi).await;
    for chance in [1.0, 0.5] {
        let mut random = StdRng::seed_from_u64(1);
        let guess =
            move |request: &ChatRequest| saying_yes(request, |_| random.random_bool(chance));
        model.extraction.answer_with(guess);
        std::fs::write(&replies, answers.join("\n") + "\n").unwrap();
        let options = ["--require", "0", "--jobs", "1"];
        let (passed, report) = eval("--record", &replies, &options, model.env()).await;
        assert!(passed && !report.contains("needed, 0 given"), "{report}");
    }
}

#[tokio::test]
async fn implied_changes_are_right_only_with_a_second_opinion() {
    let (cases, replies) = (data("implied.jsonl"), data("replies-implied.jsonl"));
    let options = ["--cases", cases.to_str().unwrap(), "--require", "100"];
    let (passed, report) = eval("--replies", &replies, &options, vec![]).await;
    assert!(passed && report.contains("8 needed, 8 given, 8 believed"), "{report}");

    let record = new_dir().join("replies");
    let first = lines(&replies).into_iter().take(8).map(|reply| format!("{reply}\n"));
    std::fs::write(&record, first.collect::<String>()).unwrap();
    let (_, report) = eval("--replies", &record, &options, vec![]).await;
    assert!(report.contains("right: 0 of 8") && report.contains("8 needed, 0 given"), "{report}");
}

#[tokio::test]
async fn a_small_models_recorded_replies_lose_no_true_memory() {
    let (cases, replies) = (new_dir().join("cases.jsonl"), data("replies-smollm2.jsonl"));
    let answered = lines(&data("forming.jsonl")).into_iter().take(lines(&replies).len());
    std::fs::write(&cases, answered.map(|case| format!("{case}\n")).collect::<String>()).unwrap();
    let options = ["--cases", cases.to_str().unwrap(), "--require", "0"];
    let (passed, report) = eval("--replies", &replies, &options, vec![]).await;
    assert!(passed, "{report}");
}
