//! `keepsake dev`: its data outlives it, and its servers do not.

use std::fs;
use std::net::TcpListener;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use keepsake_tests::prelude::*;
use keepsake_tests::{Service, new_dir, program};
use nix::sys::signal::{Signal, kill, killpg};
use nix::unistd::{Pid, getpgid};

use crate::cli::run;

async fn dev(dir: &Path, env: &[(&str, &str)]) -> anyhow::Result<Service> {
    let mut command = program("keepsake");
    command.arg("dev").arg("--data-dir").arg(dir.join("data"));
    command.env("KEEPSAKE_GRPC_ADDR", "127.0.0.1:0").env("KEEPSAKE_HTTP_ADDR", "127.0.0.1:0");
    // It must ignore these.
    command.env("DATABASE_URL", "not a URL").env("REDIS_URL", "not a URL");
    command.envs(env.iter().copied());
    Service::start(command, dir, r#""http":"127.0.0.1:"#).await
}

/// A program that is told only the data folder.
fn beside(dir: &Path, name: &str, args: &[&str]) -> tokio::process::Command {
    let mut command = program(name);
    command.args(args).env("KEEPSAKE_DATA_DIR", dir.join("data"));
    command.into()
}

/// The API, with the key that was printed.
fn api(dev: &Service) -> Api {
    let log = dev.log();
    let key = log.lines().find_map(|line| line.trim().strip_prefix("API key")).unwrap();
    Api::new(&dev.grpc, &dev.http, key.trim())
}

/// The parent of a process that is alive.
fn parent(pid: u32) -> Option<u32> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat")).ok()?;
    let mut fields = stat.rsplit_once(") ")?.1.split(' ');
    fields.next().filter(|&state| state != "Z")?;
    fields.next()?.parse().ok()
}

fn descendants(ancestor: u32) -> Vec<u32> {
    let entries = fs::read_dir("/proc").unwrap().flatten();
    let pids = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok());
    pids.filter(|&pid| {
        std::iter::successors(parent(pid), |&pid| parent(pid)).any(|it| it == ancestor)
    })
    .collect()
}

fn any_alive(pids: &[u32]) -> bool {
    pids.iter().any(|&pid| parent(pid).is_some())
}

#[tokio::test]
async fn data_and_key_survive_a_kill_and_a_start_without_the_network() {
    let dir = new_dir();
    let mut first = dev(&dir, &[]).await.unwrap();
    let (before, servers) = (api(&first), descendants(first.pid()));
    before.say("ada", "one", &["My dog is called Marzipan."]).await;
    first.kill().await;

    // Its key must not go to whoever listens next.
    let stranger = TcpListener::bind("127.0.0.1:0").unwrap();
    let list = ["memories", "--grpc-addr", &stranger.local_addr().unwrap().to_string()];
    let refusal = run(&mut beside(&dir, "keepsake", &list), "").await.unwrap_err();
    assert!(refusal.contains("none is serving the data folder"), "{refusal}");

    let proxy = format!("http://{}", stranger.local_addr().unwrap());
    let second = dev(&dir, &[("HTTPS_PROXY", &proxy)]).await.unwrap();
    assert_eq!(api(&second).key, before.key);
    assert_eq!(api(&second).recall("ada", "puppy").await, ["My dog is called Marzipan."]);
    eventually("the first servers have ended", async || !any_alive(&servers)).await;
    stranger.set_nonblocking(true).unwrap();
    assert!(stranger.accept().is_err());

    let mode = |path: &str| fs::metadata(dir.join(path)).unwrap().permissions().mode() & 0o777;
    assert_eq!(["", "data", "data/api-key"].map(mode), [0o700, 0o700, 0o600]);
    let report = run(&mut beside(&dir, "keepsake", &["verify"]), "").await.unwrap();
    assert!(report.contains("no chat model") && report.contains("Keepsake works."), "{report}");
    assert!(run(&mut beside(&dir, "quickstart", &[]), "").await.unwrap().contains("sesame"));
}

#[tokio::test]
async fn sigterm_and_ctrl_c_leave_no_process() {
    let dir = new_dir();
    for signal in [Signal::SIGTERM, Signal::SIGINT] {
        let mut dev = dev(&dir, &[]).await.unwrap();
        let servers = descendants(dev.pid());
        assert!(servers.len() > 2);
        // A terminal signals the whole process group.
        killpg(getpgid(Some(Pid::from_raw(dev.pid().cast_signed()))).unwrap(), signal).unwrap();
        assert!(dev.wait().await.success(), "{}", dev.log());
        assert!(!any_alive(&servers));
        assert!(!dir.join("data/postgres/data/postmaster.pid").exists());
    }
}

#[tokio::test]
async fn a_folder_or_port_in_use_is_refused_and_a_lost_server_is_reported() {
    let (dir, key) = (new_dir(), keepsake_store::new_api_key());
    let mut first = dev(&dir, &[("KEEPSAKE_API_KEY", &key)]).await.unwrap();
    let refusal = dev(&dir, &[]).await.err().unwrap().to_string();
    assert!(refusal.contains("in use by another `keepsake dev`"), "{refusal}");

    let other = new_dir();
    for (name, addr) in [("KEEPSAKE_GRPC_ADDR", &first.grpc), ("KEEPSAKE_HTTP_ADDR", &first.http)] {
        let refusal = dev(&other, &[(name, addr)]).await.err().unwrap().to_string();
        assert!(refusal.contains(addr) && refusal.contains(&format!("set {name}")), "{refusal}");
    }
    assert!(!other.join("data/postgres").exists());
    let refusal = run(&mut beside(&dir, "keepsake", &["memories"]), "").await.unwrap_err();
    assert!(refusal.contains("the key that `keepsake dev` was given"), "{refusal}");

    Api::new(&first.grpc, &first.http, &key).remember("ada", "Keeps hens").await;
    assert!(!first.log().contains(&key));

    let servers = descendants(first.pid());
    let postgres = fs::read_to_string(dir.join("data/postgres/data/postmaster.pid")).unwrap();
    kill(Pid::from_raw(postgres.lines().next().unwrap().parse().unwrap()), Signal::SIGKILL)
        .unwrap();
    assert!(!first.wait().await.success());
    assert!(first.log().contains("PostgreSQL ended"), "{}", first.log());
    eventually("the other servers have ended", async || !any_alive(&servers)).await;
}

#[tokio::test]
async fn an_interrupted_initdb_and_a_missing_network_leave_a_folder_that_starts() {
    let dir = new_dir();
    fs::create_dir_all(dir.join("data/postgres/data.new/base")).unwrap();
    fs::write(dir.join("data/postgres/data.new/PG_VERSION"), "1").unwrap();
    let hub = format!("http://127.0.0.1:{}", keepsake_devstack::free_port().unwrap());
    let models = dir.join("models").display().to_string();
    let offline = [("HF_ENDPOINT", &*hub), ("KEEPSAKE_MODEL_DIR", &models)];
    let refusal = dev(&dir, &offline).await.err().unwrap().to_string();
    assert!(refusal.contains("the first use needs the hub; check the network"), "{refusal}");
    api(&dev(&dir, &[]).await.unwrap()).remember("ada", "Keeps hens").await;
}
