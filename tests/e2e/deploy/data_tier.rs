//! Behind PgBouncer, and with Redis Cluster.

use std::fs::{self, File};
use std::os::fd::AsRawFd;
use std::os::unix::process::CommandExt;

use futures::future::join_all;
use keepsake_devstack::{Process, database_programs, free_port};
use keepsake_tests::new_dir;
use keepsake_tests::prelude::*;
use nix::unistd::{User, geteuid};
use reqwest::Url;

use super::{redeploy, run, serve, tool};

/// Starts a pooler with two server connections, so that clients keep trading them. Gives its URL.
async fn pgbouncer(direct: &str) -> (Process, String) {
    let (mut url, port) = (Url::parse(direct).unwrap(), free_port().unwrap());
    let ini = format!(
        "[databases]\n* = host=127.0.0.1 port={}\n\
         [pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n\
         pool_mode = transaction\ndefault_pool_size = 2\nserver_round_robin = 1\n\
         auth_type = scram-sha-256\nauth_file = users\n",
        url.port().unwrap()
    );
    let dir = &new_dir();
    fs::write(dir.join("pgbouncer.ini"), ini).unwrap();
    fs::write(dir.join("users"), format!("{:?} {:?}\n", url.username(), url.password().unwrap()))
        .unwrap();
    let (mut command, handle) = (tool("pgbouncer"), File::open(dir).unwrap());
    command.arg("pgbouncer.ini").current_dir(dir);
    if geteuid().is_root() {
        // It refuses to run as root. As for PostgreSQL, /proc leads past the closed folders above.
        let nobody = User::from_name("nobody").unwrap().unwrap();
        std::os::unix::fs::chown(dir, Some(nobody.uid.as_raw()), None).unwrap();
        command.uid(nobody.uid.as_raw()).gid(nobody.gid.as_raw());
        command.current_dir(format!("/proc/self/fd/{}", handle.as_raw_fd()));
    }
    let pooler = serve(command, "process up").await;

    url.set_port(Some(port)).unwrap();
    // From 1.24 it keeps track of prepared statements by default.
    let log = pooler.output();
    let minor = log.split("PgBouncer 1.").nth(1).and_then(|rest| rest.split('.').next());
    if minor.unwrap().parse::<u32>().unwrap() < 24 {
        url.query_pairs_mut().append_pair("statement-cache-capacity", "0");
    }
    (pooler, url.into())
}

#[tokio::test]
#[ignore = "needs pgbouncer"]
async fn projects_share_pgbouncer_in_transaction_mode_and_stay_apart() {
    let mut stack = Setup::default().writers(0).start().await;
    stack.model.extraction.answer_with(each_turn);
    let (_pooler, url) = pgbouncer(stack.service_url()).await;
    let api = redeploy(&mut stack, &[("DATABASE_URL", &url)]).await;

    let work = ["hens", "bees", "goats", "ducks"].map(async |animals| {
        let api = api.with_key(&stack.new_project(animals).await.key);
        let (said, stated) = (format!("I keep {animals}."), format!("Sells {animals}"));
        api.say("mira", "first", &[&said]).await;
        api.remember("mira", &stated).await;
        assert_eq!(api.memories("mira").await, [said, stated]);
        let recalled = texts(&api.chat("mira", "second", "What do I keep?").await["items"]);
        assert!(!recalled.is_empty() && recalled.iter().all(|text| text.contains(animals)));
        api.post("RunMaintenance", json!({})).await;
        api.post("Forget", json!({"userId": "mira", "all": true})).await;
        assert_eq!(api.recall("mira", animals).await, [""; 0]);
    });
    join_all(work).await;
    stack.settle().await;
    assert_eq!(stack.count("jobs WHERE error IS NOT NULL").await, 0);
    assert!(!stack.logs().contains("cannot claim"));
}

struct Node {
    port: String,
    server: Process,
}

impl Node {
    async fn start() -> Self {
        let [port, bus] = [(); 2].map(|()| free_port().unwrap().to_string());
        let mut command = tool(database_programs().await.unwrap().join("redis-server"));
        command.args(["--bind", "127.0.0.1", "--port", &port, "--cluster-port", &bus]);
        command.args(["--cluster-enabled", "yes", "--save", ""]).current_dir(new_dir());
        Self { port, server: serve(command, "Ready to accept").await }
    }

    async fn ask(&self, words: &[&str]) -> String {
        let mut command = tool(database_programs().await.unwrap().join("redis-cli"));
        command.args(["-h", "127.0.0.1", "-p", &self.port, "--no-raw"]).args(words);
        run(command).await.unwrap()
    }

    /// Every value of every hash, with bytes that are not text escaped.
    async fn contents(&self) -> String {
        let mut contents = String::new();
        for key in self.ask(&["KEYS", "*"]).await.split('"').skip(1).step_by(2) {
            contents += &self.ask(&["HVALS", key]).await;
        }
        contents
    }
}

#[tokio::test]
async fn redis_cluster_caches_on_every_node_and_erasure_reaches_them_all() {
    let mut nodes = join_all([(); 3].map(|()| Node::start())).await;
    let addrs: Vec<_> = nodes.iter().map(|node| format!("127.0.0.1:{}", node.port)).collect();
    nodes[0].ask(&["--cluster", "create", &addrs[0], &addrs[1], &addrs[2], "--cluster-yes"]).await;
    let all = async |holds: &dyn Fn(String) -> bool| {
        join_all(nodes.iter().map(Node::contents)).await.into_iter().all(holds)
    };

    let embeddings = FakeEmbeddings::start(EmbeddingFormat::OpenAi, 32).await;
    let mut stack = Setup::default().embeddings(&embeddings).writers(0).start().await;
    let url = format!("redis://{}", addrs[0]);
    let api =
        redeploy(&mut stack, &[("REDIS_URL", &url), ("KEEPSAKE_REDIS_CLUSTER", "true")]).await;
    let mut users = Vec::new();
    eventually("every node holds someone's recent turns", async || {
        users.push(format!("user{}", users.len()));
        api.chat(users.last().unwrap(), "first", "My dog is Marzipan.").await;
        all(&|contents| contents.contains("Marzipan")).await
    })
    .await;

    for user in &users {
        api.post("Forget", json!({"userId": user, "all": true})).await;
    }
    stack.settle().await;
    assert!(all(&|contents| !contents.contains("Marzipan")).await);

    // With a third of the slots gone, a miss is all that anyone suffers.
    nodes[1].server.stop().await.unwrap();
    for user in &users {
        api.chat(user, "second", "My cat is Fig.").await;
        api.chat(user, "second", "And my cat?").await;
        assert_eq!(stack.model.chat.last_request().history[0].text, "My cat is Fig.");
    }
}
