//! Child processes that cannot outlive this one.

use std::fs::{self, File};
use std::net::{Ipv4Addr, TcpListener};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use tokio::time::{sleep, timeout};

use crate::files;

const POLL: Duration = Duration::from_millis(10);
/// Room for PostgreSQL to recover from a crash, or for a large model to load.
const START_DEADLINE: Duration = Duration::from_secs(300);
const STOP_DEADLINE: Duration = Duration::from_secs(60);

/// Waits for its input to close, then wakes and signals its process group.
const WATCHDOG: &str = r#"trap '' HUP INT TERM; read -r _; kill -s CONT 0; kill -s "$1" 0"#;

/// A program whose output goes to a log file.
///
/// It runs in the process group of a watchdog, out of reach of the terminal's Ctrl-C. The
/// watchdog reads a pipe that only this value holds, and stops the program when the pipe closes:
/// on drop, or however this process dies. Unlike a parent-death signal, that depends on no
/// thread, survives a change of user, and is not for Linux alone.
pub struct Process {
    name: String,
    child: Child,
    watchdog: Child,
    stop_signal: Signal,
    log: PathBuf,
}

impl Process {
    /// Starts `command` with a new log. `stop_signal` is what makes it stop.
    pub fn spawn(name: &str, mut command: Command, log: Log, stop_signal: Signal) -> Result<Self> {
        let watchdog = Command::new("/bin/sh")
            .args(["-c", WATCHDOG, "watchdog", stop_signal.as_str().trim_start_matches("SIG")])
            .env_clear()
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .context("cannot run /bin/sh")?;
        let child = command
            .stdout(log.file.try_clone()?)
            .stderr(log.file)
            .process_group(watchdog.id().cast_signed())
            .spawn()
            .with_context(|| format!("cannot run {}", command.get_program().display()))?;
        Ok(Self { name: name.to_owned(), child, watchdog, stop_signal, log: log.path })
    }

    pub fn id(&self) -> u32 {
        self.child.id()
    }

    /// All that the program has printed.
    pub fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap_or_default()).into_owned()
    }

    /// Sends a signal, unless the program has ended.
    pub fn signal(&mut self, signal: Signal) -> Result<()> {
        if self.child.try_wait()?.is_none() {
            kill(Pid::from_raw(self.id().cast_signed()), signal)?;
        }
        Ok(())
    }

    /// Waits until the program prints a line that holds `text`, and returns that line.
    pub async fn wait_for_line(&mut self, text: &str) -> Result<String> {
        self.wait_until(async |process| {
            let output = process.output();
            let mut lines = output.split_inclusive('\n').filter_map(|line| line.strip_suffix('\n'));
            lines.find(|line| line.contains(text)).map(str::to_owned)
        })
        .await
    }

    /// Waits until `ready` gives a value, failing if the program ends first.
    pub(crate) async fn wait_until<T>(
        &mut self,
        ready: impl AsyncFn(&Self) -> Option<T>,
    ) -> Result<T> {
        let started = std::time::Instant::now();
        while started.elapsed() < START_DEADLINE {
            let ended = self.child.try_wait()?;
            if let Some(value) = ready(self).await {
                return Ok(value);
            }
            if let Some(status) = ended {
                return Err(self.error(&format!("ended as it started ({status})")));
            }
            sleep(POLL).await;
        }
        Err(self.error("did not start in time"))
    }

    /// Waits for the program to end.
    pub async fn wait(&mut self) -> Result<ExitStatus> {
        let mut pause = POLL;
        loop {
            if let Some(status) = self.child.try_wait()? {
                return Ok(status);
            }
            sleep(pause).await;
            pause = (pause + POLL / 2).min(POLL * 25);
        }
    }

    /// Waits for a program that should not end to end, and says what happened.
    pub async fn failure(&mut self) -> anyhow::Error {
        match self.wait().await {
            Ok(status) => self.error(&format!("ended ({status})")),
            Err(error) => error,
        }
    }

    /// Stops the program and waits for it. One that takes too long is killed.
    pub async fn stop(&mut self) -> Result<()> {
        self.signal(self.stop_signal)?;
        if timeout(STOP_DEADLINE, self.wait()).await.is_err() {
            self.child.kill()?;
            self.wait().await?;
        }
        Ok(())
    }

    /// An error that ends with the last lines of the log.
    pub(crate) fn error(&self, what: &str) -> anyhow::Error {
        let output = self.output();
        let lines: Vec<_> = output.lines().collect();
        let tail = lines[lines.len().saturating_sub(15)..].join("\n");
        anyhow!("{} {what}; {} ends with:\n{tail}", self.name, self.log.display())
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        // Waiting closes the watchdog's input, which is its cue.
        let _ = self.watchdog.wait();
        if self.stop_signal == Signal::SIGKILL {
            let _ = self.child.wait();
        }
    }
}

/// An empty log file that no program is writing to.
///
/// A program and its children inherit the lock on their log, so to hold the lock proves that
/// all of an earlier run has ended. A process id, which may be reused, proves nothing.
pub struct Log {
    path: PathBuf,
    file: File,
}

impl Log {
    /// Waits for any earlier run to end, then empties its log.
    pub async fn claim(path: &Path) -> Result<Self> {
        let file = files::open_private(path)?;
        timeout(STOP_DEADLINE, files::lock(&file)).await.map_err(|_| {
            anyhow!("a server from an earlier start still writes {}: stop it", path.display())
        })??;
        file.set_len(0)?;
        Ok(Self { path: path.to_owned(), file })
    }
}

/// A free loopback port below those that the system hands out by itself, so that no outgoing
/// connection takes it before its server starts, or while that restarts.
pub fn free_port() -> Result<u16> {
    (0..100)
        .map(|_| rand::random_range(12_000..32_000))
        .find(|&port| TcpListener::bind((Ipv4Addr::LOCALHOST, port)).is_ok())
        .context("found no free port on 127.0.0.1")
}
