//! Keepsake as an operator runs it. The ignored tests need programs that `.ci/run` installs.

mod backup;
mod chart;
mod cluster;
mod data_tier;
mod kubelet;
mod monitoring;
mod rollout;

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use keepsake_devstack::{Log, Process, Signal};
use keepsake_tests::new_dir;
use keepsake_tests::prelude::*;
use tonic::transport::Channel;
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_check_response::ServingStatus;
use tonic_health::pb::health_client::HealthClient;

/// A path in the repository's `deploy` folder.
fn deployed(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../deploy").join(path)
}

/// A program that inherits only PATH, so that it finds no cluster or account of this machine.
fn tool(name: impl AsRef<Path>) -> Command {
    let mut command = Command::new(name.as_ref());
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).stdin(Stdio::null());
    command
}

/// Runs a program to its end. Gives its output, or if it fails its errors.
async fn run(command: Command) -> Result<String, String> {
    let name = command.get_program().display().to_string();
    let output = tokio::process::Command::from(command).kill_on_drop(true).output().await;
    let output = output.unwrap_or_else(|error| panic!("cannot run {name}: {error}"));
    let text = |bytes| String::from_utf8(bytes).unwrap();
    if output.status.success() { Ok(text(output.stdout)) } else { Err(text(output.stderr)) }
}

/// Starts a server, and waits until it prints `ready`.
async fn serve(command: Command, ready: &str) -> Process {
    let name = command.get_program().display().to_string();
    let log = Log::claim(&new_dir().join("log")).await.unwrap();
    let mut server = Process::spawn(&name, command, log, Signal::SIGKILL).unwrap();
    server.wait_for_line(ready).await.unwrap();
    server
}

/// What the kubelet's gRPC probe asks.
async fn is_serving(addr: &str) -> bool {
    let channel = Channel::from_shared(format!("http://{addr}")).unwrap().connect_lazy();
    let answer = HealthClient::new(channel).check(HealthCheckRequest::default()).await;
    answer.is_ok_and(|answer| answer.get_ref().status() == ServingStatus::Serving)
}

/// Replaces the stack's services with a gateway and a writer that have more variables.
async fn redeploy(stack: &mut Stack, more: &[(&str, &str)]) -> Api {
    stack.gateways.clear();
    stack.writers.clear();
    stack.env.extend(more.iter().map(|&(name, value)| (name.into(), value.into())));
    stack.add_writer().await;
    stack.add_gateway().await
}

fn entries(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
