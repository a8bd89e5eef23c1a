//! A llama.cpp server, for a chat model that needs no account.

use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use anyhow::Result;
use nix::sys::signal::Signal;

use crate::install::Bundle;
use crate::{Log, Process, free_port, new_password};

const CONTEXT_TOKENS: &str = "8192";

pub struct Llama {
    port: u16,
    api_key: String,
    process: Process,
}

impl Llama {
    /// Serves a GGUF file and logs in `dir`, installing llama.cpp if need be.
    pub async fn start(dir: &Path, model: &Path) -> Result<Self> {
        let mut command = Command::new(Bundle::llama().programs().await?.join("llama-server"));
        let (port, api_key) = (free_port()?, new_password());
        command.arg("--model").arg(model).args(["--ctx-size", CONTEXT_TOKENS, "--jinja"]);
        command.args(["--host", "127.0.0.1", "--port", &port.to_string()]);
        command.env("LLAMA_API_KEY", &api_key).stdin(Stdio::null());
        let log = Log::claim(&dir.join("llama.log")).await?;
        let mut process = Process::spawn("llama.cpp", command, log, Signal::SIGKILL)?;

        let client =
            reqwest::Client::builder().no_proxy().timeout(Duration::from_secs(5)).build()?;
        let health = format!("http://127.0.0.1:{port}/health");
        process
            .wait_until(async |_| client.get(&health).send().await.ok()?.error_for_status().ok())
            .await?;
        Ok(Self { port, api_key, process })
    }

    /// The base URL of its OpenAI-compatible API.
    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}/v1", self.port)
    }

    pub fn api_key(&self) -> &str {
        &self.api_key
    }

    pub fn process(&mut self) -> &mut Process {
        &mut self.process
    }
}
