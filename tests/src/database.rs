//! A database for each test, copied from a migrated template on a server that the tests share.

use std::sync::Arc;

use anyhow::Result;
use keepsake_devstack::{Durability, Postgres, new_password};
use sqlx::{AssertSqlSafe, Connection, PgConnection};
use tokio::sync::{Mutex, OnceCell};
use uuid::Uuid;

use crate::new_dir;

const TEMPLATE: &str = "migrated";
const SERVICE_ROLE: &str = "keepsake";

static SHARED: OnceCell<Arc<Server>> = OnceCell::const_new();

pub struct Server {
    pub postgres: Mutex<Postgres>,
    admin_url: String,
    service_password: String,
}

impl Server {
    pub async fn shared() -> Result<Arc<Self>> {
        SHARED.get_or_try_init(Self::start).await.cloned()
    }

    pub async fn start() -> Result<Arc<Self>> {
        let postgres = Postgres::start(&new_dir(), Durability::Throwaway).await?;
        let (admin_url, template_url) =
            (postgres.admin_url("postgres"), postgres.admin_url(TEMPLATE));
        let service_password = new_password();
        execute(&admin_url, format!("CREATE DATABASE {TEMPLATE}")).await?;
        keepsake_store::migrate(&template_url).await?;
        keepsake_store::grant_service_role(&template_url, SERVICE_ROLE, &service_password).await?;
        Ok(Arc::new(Self { postgres: postgres.into(), admin_url, service_password }))
    }
}

pub struct Database {
    pub server: Arc<Server>,
    pub port: u16,
    pub admin_url: String,
    /// As the unprivileged login.
    pub service_url: String,
    name: String,
}

impl Database {
    pub async fn create(server: Arc<Server>) -> Result<Self> {
        let name = format!("test_{}", Uuid::new_v4().simple());
        execute(&server.admin_url, format!("CREATE DATABASE {name} TEMPLATE {TEMPLATE}")).await?;
        let postgres = server.postgres.lock().await;
        Ok(Self {
            port: postgres.port(),
            admin_url: postgres.admin_url(&name),
            service_url: postgres.url(SERVICE_ROLE, &server.service_password, &name),
            server: server.clone(),
            name,
        })
    }
}

impl Drop for Database {
    /// Frees the disk early. The test's runtime is ending, so this takes one of its own.
    fn drop(&mut self) {
        let url = self.server.admin_url.clone();
        let statement = format!("DROP DATABASE {} WITH (FORCE)", self.name);
        std::thread::spawn(move || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            runtime.block_on(execute(&url, statement))
        });
    }
}

pub async fn execute(url: &str, statements: String) -> Result<()> {
    let mut connection = PgConnection::connect(url).await?;
    sqlx::raw_sql(AssertSqlSafe(statements)).execute(&mut connection).await?;
    Ok(connection.close().await?)
}
