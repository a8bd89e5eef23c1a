//! Each import format at three sizes, and the memory that a gigabyte takes.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::time::{Duration, Instant};

use keepsake_tests::new_dir;
use keepsake_tests::prelude::*;
use uuid::Uuid;

const TIME: &str = "2025-03-14T18:00:00Z";

/// So many rows of one format, each with so many sentences.
#[derive(Clone, Copy)]
struct Sample {
    format: &'static str,
    rows: usize,
    sentences: usize,
    rows_a_session: usize,
}

impl Sample {
    fn text(&self, n: usize) -> String {
        format!("On day {n} the hens laid {} eggs by the old barn. ", n % 17).repeat(self.sentences)
    }

    fn write(&self) -> io::Result<PathBuf> {
        let path = new_dir().join("sample");
        if self.format == "documents" {
            fs::create_dir(&path)?;
            (0..self.rows)
                .try_for_each(|n| fs::write(path.join(format!("{n}.md")), self.text(n)))?;
            return Ok(path);
        }
        let (start, end) = match self.format {
            "csv" => ("role,text,created_at\n", ""),
            "jsonl" => ("", ""),
            "keepsake" => {
                ("{\"header\":{\"format\":\"keepsake\",\"version\":1}}\n", "{\"end\":{}}")
            }
            "mem0" => ("{\"results\":[", "]}"),
            _ => ("[", "]"),
        };
        let mut file = BufWriter::new(File::create(&path)?);
        file.write_all(start.as_bytes())?;
        (0..self.rows).try_for_each(|n| file.write_all(self.row(n).as_bytes()))?;
        file.write_all(end.as_bytes()).and_then(|()| file.flush()).map(|()| path)
    }

    fn row(&self, n: usize) -> String {
        let (text, id) = (self.text(n), |n: usize| Uuid::from_u128(n as u128 + 1));
        let (own, comma) = (id(n), if n + 1 < self.rows { "," } else { "" });
        let is_first = n.is_multiple_of(self.rows_a_session);
        let is_last = (n + 1).is_multiple_of(self.rows_a_session) || n + 1 == self.rows;
        let within = |open: &str, message: String, close: String| {
            let close = if is_last { close + comma } else { ",".into() };
            format!("{}{message}{close}", if is_first { open } else { "" })
        };
        match self.format {
            "csv" => format!("user,\"{text}\",{TIME}\n"),
            "jsonl" => format!(r#"{{"text":"{text}","time":"{TIME}"}}{}"#, '\n'),
            "mem0" => format!(r#"{{"id":"{own}","memory":"{text}","created_at":"{TIME}"}}{comma}"#),
            "keepsake" => {
                let memory = format!(r#"{{"id":"{own}","text":"{text}","saidAt":"{TIME}"}}"#);
                format!(r#"{{"userId":"ada","memory":{memory}}}{}"#, '\n')
            }
            "claude" => within(
                r#"{"chat_messages":["#,
                format!(
                    r#"{{"uuid":"{own}","sender":"human","text":"{text}","created_at":"{TIME}"}}"#
                ),
                format!(r#"],"uuid":"{own}"}}"#),
            ),
            _ => {
                let parent = if is_first { "null".into() } else { format!("\"{}\"", id(n - 1)) };
                let content = format!(r#""content":{{"content_type":"text","parts":["{text}"]}}"#);
                let message = format!(
                    r#"{{"author":{{"role":"user"}},"create_time":1741975200.5,{content}}}"#
                );
                let node = format!(r#""{own}":{{"parent":{parent},"message":{message}}}"#);
                within(
                    r#"{"mapping":{"#,
                    node,
                    format!(r#"}},"current_node":"{own}","id":"{own}"}}"#),
                )
            }
        }
    }
}

/// How long an import took, and the most memory that it was seen to have, in MB.
async fn import(stack: &Stack, path: &Path, flags: &[&str]) -> (Duration, u64) {
    let (start, mut peak) = (Instant::now(), 0);
    let mut command = stack.cli(&["import"]);
    command.arg(path).args(flags).stdout(Stdio::null()).stderr(Stdio::null());
    let mut child = command.spawn().expect("it starts");
    let status = format!("/proc/{}/status", child.id().expect("it runs"));
    loop {
        // A process that has just ended reports none.
        let status = fs::read_to_string(&status).unwrap_or_default();
        let kib = status.split_whitespace().skip_while(|&word| word != "VmHWM:").nth(1);
        peak = kib.and_then(|kib| kib.parse().ok()).unwrap_or(peak);
        if let Ok(ended) = tokio::time::timeout(Duration::from_millis(5), child.wait()).await {
            assert!(ended.expect("it ends").success());
            return (start.elapsed(), peak * 1024 / 1_000_000);
        }
    }
}

/// Stores every sample with no writer, so that the time is the import's own.
#[tokio::test]
#[ignore = "a benchmark"]
async fn each_format() {
    println!(
        "\n| Import, then the same again, in s | Small | Usual | Ten times |\n|---|---|---|---|"
    );
    let stack = Setup::default().no_model().writers(0).start().await;
    for format in ["chatgpt", "claude", "mem0", "jsonl", "csv", "keepsake", "documents"] {
        let (usual, sentences) = match format {
            "documents" => (100, 100),
            "chatgpt" | "claude" => (10_000, 10),
            _ => (10_000, 1),
        };
        print!("| {format} |");
        for rows in [usual / 10, usual, 10 * usual] {
            let path =
                Sample { format, rows, sentences, rows_a_session: 20 }.write().expect("room");
            let flags = ["--no-wait", "--user", &format!("{format}-{rows}")];
            let (first, _) = import(&stack, &path, &flags).await;
            let (again, _) = import(&stack, &path, &flags).await;
            print!(" {:.2} / {:.2} |", first.as_secs_f64(), again.as_secs_f64());
        }
        println!();
    }
}

/// `--check` reads all and sends nothing. The last sample is also stored, without vectors.
#[tokio::test]
#[ignore = "a benchmark"]
async fn a_gigabyte() {
    let stack = Setup::default().no_model().writers(0).start().await;
    for (format, rows, sentences, rows_a_session, flag) in [
        ("chatgpt", 1_300_000, 10, 20, "--check"),
        ("chatgpt", 1_300_000, 10, usize::MAX, "--check"),
        ("csv", 4_200_000, 4, 1, "--check"),
        ("mem0", 3_200_000, 4, 1, "--check"),
        ("claude", 190_000, 100, usize::MAX, "--no-wait"),
    ] {
        let path = Sample { format, rows, sentences, rows_a_session }.write().expect("room");
        let size = path.metadata().expect("it is there").len() / 1_000_000;
        let (time, peak) = import(&stack, &path, &[flag, "--user", "ada"]).await;
        let shape = if rows_a_session == usize::MAX { " in one conversation" } else { "" };
        println!("{format}, {size} MB, {rows} rows{shape}, {flag}: {time:.1?} in {peak} MB");
        fs::remove_file(path).expect("it is ours");
    }
}
