//! How a test's stack differs from the usual one.

use crate::Stack;
use crate::fake::{ChatFormat, FakeEmbeddings};

pub struct Setup {
    pub(crate) format: ChatFormat,
    pub(crate) has_model: bool,
    pub(crate) writers: usize,
    pub(crate) proxied: bool,
    pub(crate) own_postgres: bool,
    pub(crate) env: Vec<(String, String)>,
}

impl Default for Setup {
    fn default() -> Self {
        let env = [
            // Memories are formed when a test asks for it, with `wait` or a shorter idle time.
            ("KEEPSAKE_EXTRACT_IDLE", "1h"),
            ("KEEPSAKE_JOB_BACKOFF", "50ms"),
            ("KEEPSAKE_QUERY_EMBED_TIMEOUT", "60s"),
            ("KEEPSAKE_WAIT_TIMEOUT", "100s"),
            ("KEEPSAKE_DATABASE_POOL", "6"),
        ];
        Self {
            format: ChatFormat::Anthropic,
            has_model: true,
            writers: 1,
            proxied: false,
            own_postgres: false,
            env: env.map(|(name, value)| (name.into(), value.into())).into(),
        }
    }
}

impl Setup {
    /// Sets a variable for both services.
    pub fn env(mut self, name: &str, value: impl ToString) -> Self {
        self.env.push((name.into(), value.to_string()));
        self
    }

    /// The wire format of the fake chat provider.
    pub fn format(self, format: ChatFormat) -> Self {
        Self { format, ..self }
    }

    /// The services are not told of the fake chat provider.
    pub fn no_model(self) -> Self {
        Self { has_model: false, ..self }
    }

    /// Embeds with this fake in place of the local model.
    pub fn embeddings(mut self, fake: &FakeEmbeddings) -> Self {
        self.env.extend(fake.env());
        self
    }

    pub fn writers(self, writers: usize) -> Self {
        Self { writers, ..self }
    }

    /// The services reach the servers through [`Stack::postgres_link`] and [`Stack::redis_link`].
    pub fn proxied(self) -> Self {
        Self { proxied: true, ..self }
    }

    /// A server that no other test uses, for [`Stack::postgres`] to stop.
    pub fn own_postgres(self) -> Self {
        Self { own_postgres: true, ..self }
    }

    pub async fn start(self) -> Stack {
        Stack::launch(self).await.expect("the stack starts")
    }
}
