//! The chart, from `helm install` to working services.

use std::fs;

use keepsake_devstack::{Durability, Postgres, Redis, free_port, new_password};
use keepsake_tests::fake::FakeChat;
use keepsake_tests::prelude::*;
use keepsake_tests::{Pki, new_dir, program};
use sqlx::{AssertSqlSafe, Connection, PgConnection};

use super::cluster::Cluster;
use super::kubelet::Kubelet;
use super::{run, text};

/// An empty database whose owner is no superuser, as a managed PostgreSQL gives. Gives its URL.
async fn managed_database(postgres: &Postgres) -> String {
    let password = new_password();
    for (database, statement) in [
        ("postgres", format!("CREATE ROLE owner LOGIN CREATEROLE PASSWORD '{password}'")),
        ("postgres", "CREATE DATABASE keepsake OWNER owner".into()),
        ("keepsake", "CREATE EXTENSION vector".into()),
    ] {
        let mut connection = PgConnection::connect(&postgres.admin_url(database)).await.unwrap();
        sqlx::raw_sql(AssertSqlSafe(statement)).execute(&mut connection).await.unwrap();
    }
    postgres.url("owner", &password, "keepsake")
}

#[tokio::test]
#[ignore = "needs etcd, kube-apiserver, kube-controller-manager, kubectl and helm"]
async fn the_chart_installs_under_the_restricted_profile_and_its_pods_work() {
    let (dir, pki) = (new_dir(), Pki::issue());
    let (cluster, postgres, redis, model) = tokio::join!(
        Cluster::start(),
        Postgres::start(&dir, Durability::Throwaway),
        Redis::start(&dir),
        FakeChat::start(ChatFormat::Anthropic),
    );
    let (postgres, redis) = (postgres.unwrap(), redis.unwrap());
    let (key, password) = (keepsake_store::new_api_key(), new_password());
    let [ca, certificate, tls_key] =
        [&pki.ca, &pki.certificate, &pki.key].map(|path| fs::read_to_string(path).unwrap());
    let secrets = json!({
        "keepsake": {
            "api-key": key,
            "database-owner-url": managed_database(&postgres).await,
            "database-url": postgres.url("keepsake", &password, "keepsake"),
            "database-password": password,
            "redis-url": redis.url(),
        },
        "models": Value::from_iter(model.env()),
        "certificate": {"ca.crt": ca, "tls.crt": certificate, "tls.key": tls_key},
    });
    let kubelet = Kubelet { cluster: &cluster, secrets, pki: &pki };

    let port = || free_port().unwrap();
    let mut values = json!({
        "listenAddress": "127.0.0.1",
        "secretSettings": ["models"],
        "settings": {"KEEPSAKE_QUERY_EMBED_TIMEOUT": "60s", "KEEPSAKE_PROJECT_RATE": 2_000_000},
        "gateway": {"ports": {"grpc": port(), "http": port(), "metrics": port()}},
        "writer": {"ports": {"grpc": port(), "metrics": port()}},
    });
    for tls in [false, true] {
        if tls {
            values["gateway"]["tlsSecret"] = "certificate".into();
            values["mutualTls"] =
                json!({"gatewaySecret": "certificate", "writerSecret": "certificate"});
            values["networkPolicy"] = json!({"egress": [{"ports": [{"port": 5432}]}]});
            values["monitoring"] = json!({"dashboard": true});
        }
        let install = async { cluster.helm("upgrade --install", &values).await.unwrap() };
        tokio::join!(install, kubelet.run_migration());

        let current = |pod: &Value| pod["spec"]["volumes"][1].is_object() == tls;
        let mut writer = kubelet.start(&cluster.pod("writer", current).await).await;
        let mut gateway = kubelet.start(&cluster.pod("gateway", current).await).await;
        let url = format!("{}://{}", if tls { "https" } else { "http" }, gateway.grpc);
        let mut verify = program("keepsake");
        verify.args(["verify", "--grpc-addr", &url, "--api-key", &key]);
        verify.env("SSL_CERT_FILE", &pki.ca);
        let report = run(verify).await.unwrap();
        assert!(report.contains(FakeChat::DEFAULT_REPLY), "{report}");
        eventually("the job stream is open", async || gateway.log().contains("streaming jobs"))
            .await;
        assert!(gateway.terminate().await.success() && writer.terminate().await.success());
    }

    for kind in ["horizontalpodautoscalers", "poddisruptionbudgets", "networkpolicies"] {
        let objects = cluster.list(kind).await;
        let names: Vec<_> = objects.iter().map(|it| text(&it["metadata"]["name"])).collect();
        assert_eq!(names, ["memory-gateway", "memory-writer"], "{kind}");
    }
    refuses_a_privileged_pod(&cluster).await;
    refuses_bad_values(&cluster).await;
}

/// Shows that the profile is enforced, so that the admission of the chart's pods means something.
async fn refuses_a_privileged_pod(cluster: &Cluster) {
    let mut pod = cluster.pod("gateway", |_| true).await;
    pod["metadata"] = json!({"name": "privileged"});
    pod["spec"]["containers"][0]["securityContext"] = json!({"privileged": true});
    let refusal = cluster.create(&pod).await.unwrap_err();
    assert!(refusal.contains(r#"violates PodSecurity "restricted"#), "{refusal}");
}

async fn refuses_bad_values(cluster: &Cluster) {
    for (values, named) in [
        (json!({"gateway": {"replica": 3}}), "replica"),
        (json!({"settings": {"ANTHROPIC_API_KEY": "plain"}}), "ANTHROPIC_API_KEY"),
        (json!({"networkPolicy": {"clients": []}}), "clients"),
        (json!({"mutualTls": {"writerSecret": "alone"}}), "gatewaySecret"),
    ] {
        let refusal = cluster.helm("upgrade", &values).await.unwrap_err();
        assert!(refusal.contains(named), "{refusal}");
    }
}
