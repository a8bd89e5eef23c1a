//! Real conversations and questions, from the files in `KEEPSAKE_BENCH_DATA`.

use std::fs::File;
use std::io::{BufRead, BufReader};

use flate2::read::GzDecoder;
use keepsake_tests::prelude::*;

pub struct Corpus {
    /// As Capture takes them.
    pub turns: Vec<Value>,
    pub questions: Vec<String>,
}

impl Corpus {
    /// Keeps the turns that are shorter than `bytes`.
    pub fn load(bytes: usize) -> Self {
        let paths = std::env::var_os("KEEPSAKE_BENCH_DATA")
            .expect("KEEPSAKE_BENCH_DATA lists .jsonl.gz files, as PATH does");
        let mut corpus = Self { turns: Vec::new(), questions: Vec::new() };
        for path in std::env::split_paths(&paths) {
            for line in
                BufReader::new(GzDecoder::new(File::open(path).expect("the file opens"))).lines()
            {
                let history: Value =
                    line.expect("the file is whole").parse().expect("a line is JSON");
                let all = |list| history[list].as_array().into_iter().flatten();
                let text = |entry: &Value| entry["text"].as_str().unwrap_or_default().to_owned();
                let turn = |t: &Value| json!({"role": t["role"], "speaker": t["speaker"], "text": t["text"], "time": t["time"]});
                corpus.turns.extend(all("turns").filter(|t| text(t).len() < bytes).map(turn));
                corpus.questions.extend(all("questions").map(text));
            }
        }
        corpus
    }

    /// A question that no cache has seen.
    pub fn question(&self) -> String {
        let question = &self.questions[rand::random_range(0..self.questions.len())];
        format!("{question} {}", rand::random::<u16>())
    }

    /// Stores `count` turns in sessions of 25, waiting for each to be embedded.
    pub async fn store(&self, api: &Api, user: &str, count: usize) {
        let turns: Vec<_> = self.turns.iter().cycle().take(count).collect();
        for (session, turns) in turns.chunks(25).enumerate() {
            let session = session.to_string();
            api.post(
                "Capture",
                json!({"userId": user, "sessionId": session, "turns": turns, "wait": true}),
            )
            .await;
        }
    }

    pub async fn ask(&self, api: &Api, user: &str) {
        api.post("Recall", json!({"userId": user, "query": self.question()})).await;
    }
}
