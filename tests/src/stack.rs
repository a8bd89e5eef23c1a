//! One test's Keepsake.

use std::ops::Deref;
use std::path::PathBuf;
use std::process::Command;

use anyhow::Result;
use keepsake_devstack::{Postgres, Redis, free_port};
use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::sync::MutexGuard;

use crate::database::{self, Database, Server};
use crate::fake::FakeChat;
use crate::{Api, Proxy, Service, Setup, eventually, new_dir, program};

const LISTENING: &str = r#""message":"listening""#;

pub struct Stack {
    pub gateways: Vec<Service>,
    /// Gateways stream to the first. The others find their jobs in the database.
    pub writers: Vec<Service>,
    /// Script it with `model.chat` and `model.extraction`.
    pub model: FakeChat,
    pub redis: Redis,
    /// The services' variables; of two with one name, the later holds.
    pub env: Vec<(String, String)>,
    pub(crate) database: Database,
    pub(crate) dir: PathBuf,
    links: Option<(Proxy, Proxy)>,
    writer_addr: String,
    api: Api,
}

impl Stack {
    pub async fn start() -> Self {
        Setup::default().start().await
    }

    pub(crate) async fn launch(setup: Setup) -> Result<Self> {
        let dir = new_dir();
        let server =
            if setup.own_postgres { Server::start().await } else { Server::shared().await };
        let database = Database::create(server?).await?;
        let (redis, model) = (Redis::start(&dir).await?, FakeChat::start(setup.format).await);

        let (mut database_url, mut redis_url, mut links) =
            (database.service_url.clone(), redis.url(), None);
        if setup.proxied {
            links = Some((
                intercept(&mut database_url, database.port).await,
                intercept(&mut redis_url, redis.port()).await,
            ));
        }
        let (key, writer_addr) =
            (keepsake_store::new_api_key(), format!("127.0.0.1:{}", free_port()?));
        let env = [
            ("DATABASE_URL", database_url),
            ("REDIS_URL", redis_url),
            ("KEEPSAKE_API_KEY", key.clone()),
            ("KEEPSAKE_GRPC_ADDR", "127.0.0.1:0".into()),
            ("KEEPSAKE_HTTP_ADDR", "127.0.0.1:0".into()),
            ("KEEPSAKE_WRITER_ADDR", "127.0.0.1:0".into()),
            ("KEEPSAKE_WRITER_URL", format!("http://{writer_addr}")),
        ];
        let env = (env.into_iter().map(|(name, value)| (name.to_owned(), value)))
            .chain(model.env().into_iter().filter(|_| setup.has_model))
            .chain(setup.env)
            .collect();

        let (gateways, writers, api) = (Vec::new(), Vec::new(), Api::new("", "", &key));
        let mut stack =
            Self { gateways, writers, model, redis, env, database, dir, links, writer_addr, api };
        for _ in 0..setup.writers {
            stack.add_writer().await;
        }
        stack.api = stack.add_gateway().await;
        Ok(stack)
    }

    /// Starts `chat-gateway` or `memory-writer` with more variables. If it refuses to start,
    /// the error holds what it printed.
    pub async fn try_start(&self, name: &str, more: &[(&str, &str)]) -> Result<Service> {
        let mut command = program(name);
        command.envs(self.env.iter().cloned()).envs(more.iter().copied());
        Service::start(command, &self.dir, LISTENING).await
    }

    pub async fn add_gateway(&mut self) -> Api {
        let gateway = self.try_start("chat-gateway", &[]).await.expect("the gateway starts");
        let api = Api::new(&gateway.grpc, &gateway.http, &self.api.key);
        self.gateways.push(gateway);
        api
    }

    /// Starts a writer, which gateways stream to if `writers` is empty.
    pub async fn add_writer(&mut self) {
        let addr = if self.writers.is_empty() { &self.writer_addr } else { "127.0.0.1:0" };
        let writer = self.try_start("memory-writer", &[("KEEPSAKE_WRITER_ADDR", addr)]).await;
        self.writers.push(writer.expect("the writer starts"));
    }

    /// The API with the admin key of a new project.
    pub async fn new_project(&self, name: &str) -> Api {
        let key = keepsake_store::new_api_key();
        self.store().await.adopt_key(name, &key).await.expect("the project is made");
        self.with_key(&key)
    }

    /// The store, as the services have it.
    pub async fn store(&self) -> keepsake_store::Store {
        #[derive(clap::Parser)]
        struct Flags {
            #[command(flatten)]
            store: keepsake_store::Settings,
        }
        let flags = [
            "store",
            "--database-url",
            &self.database.service_url,
            "--redis-url",
            &self.redis.url(),
        ];
        let Flags { store } = clap::Parser::parse_from(flags);
        keepsake_store::Store::open(&store).await.expect("the store opens")
    }

    /// The `keepsake` command, set to reach this stack's gateway with its key.
    pub fn cli(&self, args: &[&str]) -> tokio::process::Command {
        let mut command: Command = program("keepsake");
        command
            .args(args)
            .env("KEEPSAKE_GRPC_ADDR", &self.api.grpc)
            .env("KEEPSAKE_API_KEY", &self.key);
        let mut command = tokio::process::Command::from(command);
        command.kill_on_drop(true);
        command
    }

    /// The test's database, as the superuser.
    pub fn admin_url(&self) -> &str {
        &self.database.admin_url
    }

    /// The test's database, as the services' unprivileged login.
    pub fn service_url(&self) -> &str {
        &self.database.service_url
    }

    /// Runs statements as the superuser.
    pub async fn execute(&self, statements: &str) {
        database::execute(self.admin_url(), statements.into()).await.expect(statements);
    }

    /// The rows of a query as JSON objects, read as the superuser.
    pub async fn sql(&self, query: &str) -> Vec<Value> {
        let mut connection =
            PgConnection::connect(self.admin_url()).await.expect("PostgreSQL is up");
        let rows =
            AssertSqlSafe(format!("WITH found AS ({query}) SELECT to_jsonb(found) FROM found"));
        sqlx::query_scalar(rows).fetch_all(&mut connection).await.expect(query)
    }

    /// Counts the rows of what follows FROM, such as `items WHERE kind = 'turn'`.
    pub async fn count(&self, rows: &str) -> u64 {
        let counted = self.sql(&format!("SELECT count(*) FROM {rows}")).await;
        counted[0]["count"].as_u64().expect("a count is a number")
    }

    /// Waits until no job is running or due.
    pub async fn settle(&self) {
        let open = "jobs WHERE state = 'running' OR state = 'queued' AND (run_at <= now() OR attempts > 0)";
        eventually("the jobs are done", async || self.count(open).await == 0).await;
    }

    /// The server, to stop or restart. Needs [`Setup::own_postgres`].
    pub async fn postgres(&self) -> MutexGuard<'_, Postgres> {
        assert_eq!(std::sync::Arc::strong_count(&self.database.server), 1, "the server is shared");
        self.database.server.postgres.lock().await
    }

    pub fn postgres_link(&self) -> &Proxy {
        &self.links.as_ref().expect("the setup is proxied").0
    }

    pub fn redis_link(&self) -> &Proxy {
        &self.links.as_ref().expect("the setup is proxied").1
    }
}

/// Points a URL at a new proxy for its port.
async fn intercept(url: &mut String, port: u16) -> Proxy {
    let proxy = Proxy::to(port).await;
    *url = url.replace(&format!("127.0.0.1:{port}"), &format!("127.0.0.1:{}", proxy.port));
    proxy
}

impl Deref for Stack {
    type Target = Api;

    fn deref(&self) -> &Api {
        &self.api
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("{}", self.logs());
        }
    }
}
