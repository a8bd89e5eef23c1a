//! A Redis server that is only a cache: bounded in size, with nothing on disk.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;
use nix::sys::signal::Signal;

use crate::{Log, Process, database_programs, files, free_port, new_password};

const SETTINGS: &str = r#"
bind 127.0.0.1
save ""
appendonly no
maxmemory 256mb
maxmemory-policy allkeys-lru
crash-log-enabled no
"#;

pub struct Redis {
    dir: PathBuf,
    port: u16,
    password: String,
    process: Process,
}

impl Redis {
    /// Starts an empty server that logs in `dir`, installing it if need be.
    pub async fn start(dir: &Path) -> Result<Self> {
        let (dir, port, password) = (dir.join("redis"), free_port()?, new_password());
        files::create_private_dir(&dir)?;
        Ok(Self { process: run(&dir, port, &password).await?, dir, port, password })
    }

    pub fn port(&self) -> u16 {
        self.port
    }

    pub fn url(&self) -> String {
        format!("redis://:{}@127.0.0.1:{}", self.password, self.port)
    }

    pub fn process(&mut self) -> &mut Process {
        &mut self.process
    }

    pub async fn stop(&mut self) -> Result<()> {
        self.process.stop().await
    }

    /// Stops the server if it runs, and starts an empty one on the same port.
    pub async fn restart(&mut self) -> Result<()> {
        self.stop().await?;
        self.process = run(&self.dir, self.port, &self.password).await?;
        Ok(())
    }
}

async fn run(dir: &Path, port: u16, password: &str) -> Result<Process> {
    let mut command = Command::new(database_programs().await?.join("redis-server"));
    let (config, mut pipe) = std::io::pipe()?;
    writeln!(pipe, "{SETTINGS}port {port}\nrequirepass {password}")?;
    drop(pipe);
    command.arg("-").stdin(config).env_clear().current_dir(dir);
    let log = Log::claim(&dir.join("log")).await?;
    let mut process = Process::spawn("Redis", command, log, Signal::SIGKILL)?;
    process.wait_for_line("Ready to accept connections").await?;
    Ok(process)
}
