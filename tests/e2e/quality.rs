//! The quality of recall with the real embedder, on the small history in `history.txt`.

use keepsake_tests::prelude::*;

use crate::cli::run;

const NOW: &str = "2025-06-01T12:00:00Z";

/// In the format of `keepsake fit`. A turn's id is its label, or else its line number.
fn history() -> Value {
    let (mut turns, mut questions, mut day) = (Vec::new(), Vec::new(), "");
    for (line, number) in include_str!("history.txt").lines().zip(1..) {
        match line.split('|').collect::<Vec<_>>()[..] {
            [session] => day = session.trim_start_matches("@ "),
            [labels, text] => {
                let evidence: Vec<_> = labels.split(' ').skip(1).collect();
                questions.push(json!({"text": text, "asked_at": NOW, "evidence": evidence}));
            }
            [label, speaker, text] => turns.push(json!({
                "id": if label.is_empty() { format!("{number}") } else { label.into() },
                "session": day, "time": format!("{day}T10:00:00Z"),
                "role": "user", "speaker": speaker, "text": text,
            })),
            _ => assert!(line.starts_with('#'), "{line}"),
        }
    }
    json!({"turns": turns, "questions": questions})
}

#[tokio::test]
async fn most_evidence_is_in_the_first_three_and_off_topic_queries_find_nothing() {
    let stack = Stack::start().await;
    let history = history();
    for session in
        history["turns"].as_array().unwrap().chunk_by(|a, b| a["session"] == b["session"])
    {
        let turn = |turn: &Value| {
            json!({"role": "user", "speaker": turn["speaker"], "text": turn["text"],
                "time": turn["time"], "externalId": turn["id"]})
        };
        let turns: Vec<_> = session.iter().map(turn).collect();
        let capture = json!({"userId": "ada", "sessionId": session[0]["session"], "turns": turns, "wait": true});
        stack.post("Capture", capture).await;
    }
    let found = async |query: &str| -> Vec<Value> {
        let recall = json!({"userId": "ada", "query": query, "limit": 3, "now": NOW});
        let answer = stack.post("Recall", recall).await;
        let items = answer["items"].as_array().into_iter().flatten();
        items.map(|item| item["externalId"].clone()).collect()
    };

    let questions = history["questions"].as_array().unwrap();
    let mut recall = 0.0;
    for question in questions {
        let found = found(question["text"].as_str().unwrap()).await;
        let evidence = question["evidence"].as_array().unwrap();
        let share = evidence.iter().filter(|id| found.contains(id)).count() as f64;
        recall += share / evidence.len() as f64 / questions.len() as f64;
    }
    println!("recall@3 is {recall:.3}");
    assert!(recall >= 0.7, "recall@3 is {recall:.3}");
    for query in ["Kubernetes ingress TLS termination", "Latin declensions", "integral of sine"] {
        assert!(found(query).await.is_empty(), "{query}");
    }
}

#[tokio::test]
async fn fit_learns_weights_that_beat_cosine_and_survives_a_torn_cache() {
    let stack = Stack::start().await;
    let dir = tempfile::tempdir().unwrap();
    std::fs::write(dir.path().join("set.jsonl"), format!("{0}\n{0}\n", history())).unwrap();
    let fit = async || {
        let mut command =
            stack.cli(&["fit", "set.jsonl", "--from-scratch", "--cache-dir", "cache"]);
        let report = run(command.current_dir(dir.path()), "").await.unwrap();
        let weights = std::fs::read(dir.path().join("weights.json")).unwrap();
        (report, serde_json::from_slice::<Value>(&weights).unwrap())
    };

    let (report, weights) = fit().await;
    let row = report.lines().find(|line| line.starts_with("set.jsonl")).unwrap();
    let figures: Vec<f64> = row.split_whitespace().filter_map(|cell| cell.parse().ok()).collect();
    let [questions, cosine, _, _, fitted, _] = figures[..] else { panic!("{report}") };
    assert!(questions == 40.0 && fitted > cosine, "{report}");
    assert!(["meaning", "speaker"].iter().all(|name| weights[name].as_f64().unwrap() > 0.1));

    let cache =
        std::fs::read_dir(dir.path().join("cache")).unwrap().next().unwrap().unwrap().path();
    let whole = std::fs::read(&cache).unwrap();
    std::fs::write(&cache, &whole[..whole.len() - 5]).unwrap();
    assert_eq!(fit().await, (report, weights));
    assert_eq!(std::fs::read(&cache).unwrap(), whole);
}
