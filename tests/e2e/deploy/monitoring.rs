//! The dashboard, the alerts and the autoscaler's query, against what the services report.

use std::collections::BTreeSet;
use std::fs;

use keepsake_devstack::free_port;
use keepsake_tests::prelude::*;
use keepsake_tests::{Service, new_dir};
use reqwest::Url;

use super::{deployed, entries, serve, text, tool};

const DASHBOARD: &str = "helm/keepsake/monitoring/dashboard.json";
const ALERTS: &str = "helm/keepsake/monitoring/alerts.yaml";
const AUTOSCALING: &str = "helm/keepsake/templates/autoscaling.yaml";

struct Watched {
    stack: Stack,
    api: Api,
    /// Where the writer and the gateway serve metrics.
    addrs: [String; 2],
    _services: [Service; 2],
}

impl Watched {
    async fn start() -> Self {
        let stack = Setup::default().writers(0).start().await;
        let addrs = [(); 2].map(|()| format!("127.0.0.1:{}", free_port().unwrap()));
        let start = async |name, addr| {
            stack.try_start(name, &[("KEEPSAKE_METRICS_ADDR", addr)]).await.unwrap()
        };
        let services =
            [start("memory-writer", &addrs[0]).await, start("chat-gateway", &addrs[1]).await];
        let api = Api::new(&services[1].grpc, &services[1].http, &stack.key);
        Self { stack, api, addrs, _services: services }
    }

    /// A little of everything that is counted.
    async fn work(&self) {
        self.api.chat("mira", "talk", "I keep hens.").await;
        self.api.say("mira", "talk", &["They lay well."]).await;
        for _ in 0..2 {
            self.api.recall("mira", "hens").await;
        }
        self.api.with_key("wrong").refused("ListUsers", json!({})).await;
        self.stack.model.chat.fail_once(Fault::Status(400));
        self.api
            .refused("Chat", json!({"userId": "jon", "sessionId": "talk", "message": "Hi"}))
            .await;
    }
}

async fn get(url: &str) -> String {
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    client.get(url).send().await.unwrap().text().await.unwrap()
}

fn read(file: &str) -> String {
    fs::read_to_string(deployed(file)).unwrap()
}

fn metric_names(text: &str) -> BTreeSet<&str> {
    let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
    words.filter(|word| word.starts_with("keepsake_")).collect()
}

#[tokio::test]
async fn every_metric_that_the_chart_names_is_reported() {
    let watched = Watched::start().await;
    watched.work().await;
    for file in [DASHBOARD, ALERTS, AUTOSCALING].map(read) {
        let named = metric_names(&file);
        assert!(!named.is_empty());
        eventually(&format!("all of {named:?} are reported"), async || {
            let mut reported = String::new();
            for addr in &watched.addrs {
                reported += &get(&format!("http://{addr}/metrics")).await;
            }
            named.is_subset(&metric_names(&reported))
        })
        .await;
    }
}

#[tokio::test]
#[ignore = "needs prometheus"]
async fn prometheus_fills_every_panel_and_raises_an_alert() {
    let (watched, dir) = (Watched::start().await, new_dir());
    let config = json!({
        "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
        "rule_files": [deployed(ALERTS)],
        "scrape_configs": [{"job_name": "keepsake", "static_configs":
            [{"targets": watched.addrs, "labels": {"namespace": "shop"}}]}],
    });
    fs::write(dir.join("prometheus.yml"), config.to_string()).unwrap();
    let (mut command, addr) = (tool("prometheus"), format!("127.0.0.1:{}", free_port().unwrap()));
    command.args(["--web.listen-address", &addr]).current_dir(dir);
    let _prometheus = serve(command, "Server is ready").await;
    let finds = async |query: &str| {
        let url =
            Url::parse_with_params(&format!("http://{addr}/api/v1/query"), [("query", query)]);
        let answer: Value = get(url.unwrap().as_str()).await.parse().unwrap();
        assert_eq!(answer["status"], "success", "{query}: {answer}");
        entries(&answer["data"]["result"]).count() > 0
    };

    watched.work().await;
    watched.stack.execute("UPDATE jobs SET state = 'dead' WHERE state = 'done'").await;
    let dashboard: Value = read(DASHBOARD).parse().unwrap();
    let targets = entries(&dashboard["panels"]).flat_map(|panel| entries(&panel["targets"]));
    let queries = targets.map(|target| text(&target["expr"]));
    for query in queries.chain([r#"ALERTS{alertname="KeepsakeJobsAreDead"}"#]) {
        let query = query.replace("$namespace", "shop").replace("$__rate_interval", "1m");
        eventually(&format!("{query} finds something"), async || finds(&query).await).await;
    }
    let rules = get(&format!("http://{addr}/api/v1/rules")).await;
    assert!(!rules.contains(r#""health":"err""#), "{rules}");
}
