//! Searches everywhere that a stack keeps anything.

use std::fs;

use deadpool_redis::redis::{self, FromRedisValue};

use crate::Stack;

impl Stack {
    /// The tables, Redis keys and logs that hold `marker`, in any case. Tables and keys are
    /// discovered, so a new one is searched too.
    pub async fn residue(&self, marker: &str) -> Vec<String> {
        assert!(marker.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c)));
        let holds = |bytes: &[u8]| {
            String::from_utf8_lossy(bytes).to_lowercase().contains(&marker.to_lowercase())
        };
        let mut places = Vec::new();

        let tables = "SELECT oid::regclass::text AS name FROM pg_class WHERE relkind IN ('r', 'm')
            AND relnamespace::regnamespace::text NOT IN ('pg_catalog', 'information_schema')";
        for table in self.sql(tables).await {
            let table = table["name"].as_str().expect("a table has a name");
            // A row's text shows its bytea columns in hex.
            let rows = format!(
                "{table} whole WHERE strpos(lower(whole::text), lower('{marker}')) > 0
                    OR strpos(whole::text, encode('{marker}', 'hex')) > 0"
            );
            if self.count(&rows).await > 0 {
                places.push(format!("table {table}"));
            }
        }

        // Uncompressed, DUMP shows the bytes of a value of any type.
        self.redis_command::<()>(&["CONFIG", "SET", "rdbcompression", "no"]).await;
        for key in self.redis_command::<Vec<String>>(&["KEYS", "*"]).await {
            let value: Option<Vec<u8>> = self.redis_command(&["DUMP", &key]).await;
            if holds(key.as_bytes()) || holds(&value.unwrap_or_default()) {
                places.push(format!("redis {key}"));
            }
        }

        let postgres_log = self.database.server.postgres.lock().await.process().output();
        let logs = [("log of the services", self.logs()), ("log of PostgreSQL", postgres_log)];
        places.extend(
            logs.iter().filter(|(_, log)| holds(log.as_bytes())).map(|(name, _)| name.to_string()),
        );
        places
    }

    /// What every service of this stack has printed, those that have ended too.
    pub fn logs(&self) -> String {
        let entries = fs::read_dir(&self.dir).into_iter().flatten().flatten();
        let logs = entries
            .filter_map(|entry| Some((entry.file_name(), fs::read_to_string(entry.path()).ok()?)));
        logs.map(|(name, log)| format!("--- {}\n{log}", name.display())).collect()
    }

    pub async fn redis_command<T: FromRedisValue>(&self, words: &[&str]) -> T {
        let client = redis::Client::open(self.redis.url()).expect("the URL is valid");
        let patient = redis::AsyncConnectionConfig::new()
            .set_connection_timeout(None)
            .set_response_timeout(None);
        let connection = client.get_multiplexed_async_connection_with_config(&patient).await;
        let mut connection = connection.expect("Redis is up");
        redis::cmd(words[0]).arg(&words[1..]).query_async(&mut connection).await.expect(words[0])
    }
}
