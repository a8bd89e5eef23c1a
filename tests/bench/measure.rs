//! Times and memory.

use std::fmt;
use std::time::{Duration, Instant};

#[derive(Default)]
pub struct Times(pub Vec<Duration>);

impl Times {
    pub async fn add<T>(&mut self, work: impl Future<Output = T>) -> T {
        let start = Instant::now();
        let outcome = work.await;
        self.0.push(start.elapsed());
        outcome
    }

    pub async fn of<T>(runs: usize, mut work: impl AsyncFnMut() -> T) -> Self {
        let mut times = Self::default();
        for _ in 0..runs {
            times.add(work()).await;
        }
        times
    }

    /// In milliseconds.
    pub fn percentile(&self, percent: usize) -> f64 {
        let mut sorted = self.0.clone();
        sorted.sort();
        sorted[sorted.len() * percent / 100].as_secs_f64() * 1000.0
    }
}

impl fmt::Display for Times {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let [p50, p95, p99] = [50, 95, 99].map(|percent| self.percentile(percent));
        write!(f, "p50 {p50:.2} ms, p95 {p95:.2} ms, p99 {p99:.2} ms, of {}", self.0.len())
    }
}

/// A process's `VmRSS` or `VmHWM`, in bytes.
pub fn memory(pid: u32, measure: &str) -> u64 {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status")).expect("the process is up");
    let line = status.lines().find(|line| line.starts_with(measure)).expect("Linux reports it");
    line.split_whitespace().nth(1).and_then(|kib| kib.parse::<u64>().ok()).expect("a number") * 1024
}
