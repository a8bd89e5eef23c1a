//! The product's programs, as separate processes.

use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};

use anyhow::Result;
use keepsake_devstack::{Log, Process, Signal};
use uuid::Uuid;

/// What a program needs to find its cache and to download a model. It inherits nothing else.
const INHERITED: [&str; 7] = [
    "HOME",
    "XDG_CACHE_HOME",
    "SSL_CERT_FILE",
    "SSL_CERT_DIR",
    "HF_ENDPOINT",
    "HTTPS_PROXY",
    "NO_PROXY",
];

/// `chat-gateway`, `memory-writer` or `keepsake`, with a clean environment.
pub fn program(name: &str) -> Command {
    let path = std::env::var_os(format!("CARGO_BIN_EXE_tested-{name}"));
    let mut command = Command::new(path.expect("Cargo runs the tests"));
    let inherited = std::env::vars_os()
        .filter(|(name, _)| INHERITED.iter().any(|kept| name.eq_ignore_ascii_case(kept)));
    command.env_clear().envs(inherited).stdin(Stdio::null());
    command
}

/// A running program, which is killed when this is dropped.
pub struct Service {
    /// Where it serves gRPC, as HOST:PORT.
    pub grpc: String,
    /// Where it serves HTTP; empty for a writer.
    pub http: String,
    process: Process,
}

impl Service {
    /// Starts `command` with a log in `dir`, and waits until it prints `ready`. If it ends
    /// instead, the error holds what it printed.
    pub async fn start(command: Command, dir: &Path, ready: &str) -> Result<Self> {
        let name =
            Path::new(command.get_program()).file_name().unwrap_or_default().display().to_string();
        let log = Log::claim(&dir.join(format!("{name}-{}.log", Uuid::now_v7()))).await?;
        let mut process = Process::spawn(&name, command, log, Signal::SIGKILL)?;
        let line: serde_json::Value = process.wait_for_line(ready).await?.parse()?;
        let field = |name: &str| line[name].as_str().unwrap_or_default().to_owned();
        Ok(Self { grpc: field("grpc"), http: field("http"), process })
    }

    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// All that it has printed.
    pub fn log(&self) -> String {
        self.process.output()
    }

    pub fn signal(&mut self, signal: Signal) {
        self.process.signal(signal).expect("it is our child");
    }

    pub fn freeze(&mut self) {
        self.signal(Signal::SIGSTOP);
    }

    pub fn thaw(&mut self) {
        self.signal(Signal::SIGCONT);
    }

    /// `kill -9`.
    pub async fn kill(&mut self) {
        self.signal(Signal::SIGKILL);
        self.wait().await;
    }

    /// SIGTERM, and the wait for its drain.
    pub async fn terminate(&mut self) -> ExitStatus {
        self.signal(Signal::SIGTERM);
        self.wait().await
    }

    pub async fn wait(&mut self) -> ExitStatus {
        let ended = tokio::time::timeout(crate::PATIENCE, self.process.wait()).await;
        ended.expect("the program ends").expect("it is our child")
    }
}
