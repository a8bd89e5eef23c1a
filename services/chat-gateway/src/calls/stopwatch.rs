//! Times the stages of a call, for `explain`.

use std::time::Instant;

use keepsake_contract::v1::Stage;

pub(super) struct Stopwatch {
    /// When the current stage began; `None` if nobody asked.
    since: Option<Instant>,
    pub stages: Vec<Stage>,
}

impl Stopwatch {
    pub fn start(explain: bool) -> Self {
        Self { since: explain.then(Instant::now), stages: Vec::new() }
    }

    /// Ends the stage `name`, and begins the next.
    pub fn lap(&mut self, name: &str) {
        let Some(since) = &mut self.since else { return };
        let took = std::mem::replace(since, Instant::now()).elapsed();
        self.stages.push(Stage { name: name.into(), milliseconds: took.as_secs_f64() * 1000.0 });
    }
}
