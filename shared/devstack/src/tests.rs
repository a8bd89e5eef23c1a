//! The real servers, in a private folder with a space in its name.

use std::net::TcpStream;
use std::process::Command;

use super::*;

fn private_dir() -> tempfile::TempDir {
    let mode = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    tempfile::Builder::new().prefix("keepsake data ").permissions(mode).tempdir().unwrap()
}

/// What one of the installed clients prints.
async fn client(program: &str, args: &[&str]) -> String {
    let program = database_programs().await.unwrap().join(program);
    let output = Command::new(program).args(args).env_clear().output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap().trim().to_owned()
}

async fn sql(url: &str, statement: &str) -> String {
    client("psql", &["-XAtq", "-c", statement, url]).await
}

#[tokio::test]
async fn postgres_keeps_data_behind_a_password_and_logs_none_of_it() {
    let dir = private_dir();
    let mut postgres = Postgres::start(dir.path(), Durability::Throwaway).await.unwrap();
    let url = postgres.admin_url("postgres");
    let locale = "SELECT pg_encoding_to_char(encoding), datcollate FROM pg_database LIMIT 1";
    assert_eq!(sql(&url, locale).await, "UTF8|C");
    let refused = sql(&postgres.url("postgres", "guess", "postgres"), "SELECT 1").await;
    assert!(refused.contains("authentication failed"), "{refused}");

    let insert = "INSERT INTO notes VALUES ('Zorblat', '[3,4]')";
    sql(&url, "CREATE EXTENSION vector; CREATE TABLE notes (t text UNIQUE, v vector)").await;
    sql(&url, insert).await;
    assert!(sql(&url, insert).await.contains("Zorblat"));
    let log = postgres.process().output();
    assert!(log.contains("duplicate key") && !log.contains("Zorblat"), "{log}");

    let read = "SELECT t, vector_norm(v) FROM notes";
    postgres.process().signal(Signal::SIGKILL).unwrap();
    postgres.restart().await.unwrap();
    assert_eq!(sql(&url, read).await, "Zorblat|5");

    // A drop only begins the shutdown: the next start must wait for its end.
    drop(postgres);
    let mut postgres = Postgres::start(dir.path(), Durability::Throwaway).await.unwrap();
    assert_eq!(sql(&postgres.admin_url("postgres"), read).await, "Zorblat|5");
    postgres.stop().await.unwrap();
    assert!(TcpStream::connect(("127.0.0.1", postgres.port())).is_err());
}

#[tokio::test]
async fn a_store_of_an_earlier_release_keeps_its_postgres_even_from_a_careless_copy() {
    let (dir, earlier) = (private_dir(), install::NEW_STORES - 1);
    let mut postgres =
        Postgres::start_or_create(dir.path(), Durability::Throwaway, earlier).await.unwrap();
    let fill = "CREATE EXTENSION vector; CREATE TABLE notes AS SELECT '[3,4]'::vector AS v";
    sql(&postgres.admin_url("postgres"), fill).await;
    postgres.stop().await.unwrap();
    let open_to_all = std::os::unix::fs::PermissionsExt::from_mode(0o755);
    std::fs::set_permissions(dir.path().join("postgres/data"), open_to_all).unwrap();

    let mut postgres = Postgres::start(dir.path(), Durability::Throwaway).await.unwrap();
    let read =
        "SELECT vector_norm(v), current_setting('server_version_num')::int / 10000 FROM notes";
    assert_eq!(sql(&postgres.admin_url("postgres"), read).await, format!("5|{earlier}"));
    postgres.stop().await.unwrap();
}

#[tokio::test]
async fn redis_needs_a_password_and_restarts_empty() {
    let dir = private_dir();
    let mut redis = Redis::start(dir.path()).await.unwrap();
    let (url, port) = (redis.url().replace("//:", "//default:"), redis.port());
    let run = async |args: &[&str]| {
        client("redis-cli", &[&["--no-auth-warning", "-u", &url], args].concat()).await
    };
    assert!(client("redis-cli", &["-p", &port.to_string(), "PING"]).await.contains("NOAUTH"));
    assert_eq!(run(&["SET", "key", "value"]).await, "OK");
    redis.restart().await.unwrap();
    assert_eq!(run(&["DBSIZE"]).await, "0");
    drop(redis);
    assert!(TcpStream::connect(("127.0.0.1", port)).is_err());
}

#[test]
fn a_data_folder_has_one_user_at_a_time() {
    let dir = private_dir();
    let _first = DataDir::open(dir.path()).unwrap();
    let refusal = DataDir::open(dir.path()).err().unwrap().to_string();
    assert!(refusal.contains("in use"), "{refusal}");
}

#[test]
fn a_data_folder_that_cannot_serve_is_refused_with_what_to_do() {
    let dir = private_dir();
    std::fs::write(dir.path().join("file"), "").unwrap();
    let long = format!("{}/", "a".repeat(200)).repeat(5);
    for (path, cause) in [("file/data", "that you can write to"), (&*long, "too long")] {
        let refusal = DataDir::open(&dir.path().join(path)).err().unwrap().to_string();
        assert!(refusal.contains(cause) && refusal.contains("--data-dir"), "{refusal}");
    }
}
