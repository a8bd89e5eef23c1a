//! What earlier versions stored must open whole. Each folder of `tests/stored` has a dump of a
//! store with every kind of record, and its export. Never change one: add another with
//! `cargo test --workspace --test e2e stored::keep -- --ignored`.

use std::fs;
use std::path::{Path, PathBuf};

use keepsake_devstack::{Durability, Postgres, database_programs, new_password};
use keepsake_tests::new_dir;
use keepsake_tests::prelude::*;
use tokio::process::Command;

use crate::cli::run;
use crate::faults::light_stack;
use crate::moving::furnish;

const DUMP: &str = "store.sql";
const EXPORT: &str = "export.jsonl";

fn kept() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("stored")
}

fn versions() -> Vec<PathBuf> {
    let versions = Vec::from_iter(fs::read_dir(kept()).unwrap().map(|it| it.unwrap().path()));
    assert!(!versions.is_empty());
    versions
}

async fn pg(program: &str, args: &[&str]) -> String {
    run(Command::new(database_programs().await.unwrap().join(program)).args(args), "")
        .await
        .unwrap()
}

async fn export(stack: &Stack) -> String {
    run(&mut stack.cli(&["export", "--project"]), "").await.unwrap()
}

/// A later version may add fields, but must keep every one with its value.
fn holds(now: &Value, then: &Value) -> bool {
    match (now, then) {
        (_, Value::Object(then)) => then.iter().all(|(name, then)| holds(&now[name], then)),
        (Value::Array(now), Value::Array(then)) => {
            now.len() == then.len() && now.iter().zip(then).all(|(now, then)| holds(now, then))
        }
        _ => now == then,
    }
}

async fn assert_whole(stack: &Stack, version: &Path) {
    let records = |file: String| Vec::from_iter(file.lines().skip(1).map(|it| it.parse().unwrap()));
    let now: Vec<Value> = records(export(stack).await);
    for then in records(fs::read_to_string(version.join(EXPORT)).unwrap()) {
        assert!(now.iter().any(|now| holds(now, &then)), "{version:?} lost {then}");
    }
    let hens = stack.recall("ada", "hens").await;
    assert!(hens.contains(&"Keeps six hens".into()) && !hens.contains(&"Keeps hens".into()));
    assert!(stack.recall("bo", "bees").await.contains(&"Keeps bees".into()));
}

#[tokio::test]
async fn every_earlier_store_opens_whole() {
    for version in versions() {
        let mut postgres = Postgres::start(&new_dir(), Durability::Throwaway).await.unwrap();
        let (admin, password) = (postgres.admin_url("postgres"), new_password());
        let roles = "CREATE ROLE keepsake_tenant; CREATE ROLE keepsake_system";
        let dump = version.join(DUMP).display().to_string();
        pg("psql", &["--set=ON_ERROR_STOP=1", "--command", roles, "--file", &dump, &admin]).await;
        keepsake_store::migrate(&admin).await.unwrap();
        keepsake_store::grant_service_role(&admin, "keepsake", &password).await.unwrap();

        // A writer would run the maintenance that has fallen due since.
        let url = postgres.url("keepsake", &password, "postgres");
        let (stack, _embedder) =
            light_stack(Setup::default().writers(0).env("DATABASE_URL", url)).await;
        assert_whole(&stack, &version).await;
        postgres.stop().await.unwrap();
    }
}

#[tokio::test]
async fn every_earlier_export_opens_whole() {
    for version in versions() {
        let (stack, _embedder) = light_stack(Setup::default()).await;
        run(stack.cli(&["import"]).arg(version.join(EXPORT)), "").await.unwrap();
        assert_whole(&stack, &version).await;
    }
}

#[tokio::test]
#[ignore = "adds the files of today's schema"]
async fn keep_this_version() {
    let (stack, _embedder) = light_stack(Setup::default().env("KEEPSAKE_LARGE_PASSAGES", 5)).await;
    furnish(&stack).await;
    stack.chat("bo", "first", "Is it too cold to open a hive?").await;
    stack.remember("bo", "Keeps bees").await;
    stack.post("Forget", json!({"userId": "bo", "sessionId": "never"})).await;
    stack.settle().await;
    stack.execute("UPDATE state SET expires_at = '2200-01-01' WHERE expires_at IS NOT NULL").await;

    let schema = stack.sql("SELECT max(version) FROM _sqlx_migrations").await[0]["max"].take();
    let folder = kept().join(format!("schema-{schema}"));
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join(DUMP), pg("pg_dump", &["--no-owner", stack.admin_url()]).await).unwrap();
    fs::write(folder.join(EXPORT), export(&stack).await).unwrap();
}
