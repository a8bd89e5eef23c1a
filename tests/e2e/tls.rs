//! TLS on every link.

use std::fs;

use keepsake_devstack::free_port;
use keepsake_tests::Pki;
use keepsake_tests::prelude::*;
use tonic::transport::{ClientTlsConfig, Endpoint};
use tonic_health::pb::HealthCheckRequest;
use tonic_health::pb::health_client::HealthClient;

async fn answers_health(url: String, tls: Option<ClientTlsConfig>) -> bool {
    let mut endpoint = Endpoint::from_shared(url).expect("a URL");
    if let Some(tls) = tls {
        endpoint = endpoint.tls_config(tls).expect("valid certificates");
    }
    HealthClient::new(endpoint.connect_lazy()).check(HealthCheckRequest::default()).await.is_ok()
}

#[tokio::test]
async fn both_public_ports_speak_only_tls() {
    let pki = Pki::issue();
    let setup = Setup::default()
        .env("KEEPSAKE_TLS_CERT", &pki.certificate)
        .env("KEEPSAKE_TLS_KEY", &pki.key);
    let stack = setup.writers(0).start().await;
    assert!(answers_health(format!("https://{}", stack.grpc), Some(pki.trust())).await);
    assert!(!answers_health(format!("http://{}", stack.grpc), None).await);

    let ca = reqwest::Certificate::from_pem(&fs::read(&pki.ca).unwrap()).unwrap();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([ca]).build().unwrap();
    let list = |scheme| {
        client
            .post(format!("{scheme}://{}/v1/list-users", stack.http))
            .bearer_auth(&stack.key)
            .body("{}")
            .send()
    };
    assert_eq!(list("https").await.unwrap().status(), 200);
    assert!(list("http").await.is_err());
}

#[tokio::test]
async fn the_writer_takes_only_certificates_of_its_authority() {
    let pki = Pki::issue();
    let addr = format!("127.0.0.1:{}", free_port().unwrap());
    let stack = Setup::default()
        .writers(0)
        .env("KEEPSAKE_WRITER_URL", format!("https://{addr}"))
        .env("KEEPSAKE_WRITER_TLS_CERT", &pki.certificate)
        .env("KEEPSAKE_WRITER_TLS_KEY", &pki.key)
        .env("KEEPSAKE_WRITER_CLIENT_CA", &pki.ca)
        .env("KEEPSAKE_WRITER_CA", &pki.ca)
        .env("KEEPSAKE_WRITER_CLIENT_CERT", &pki.certificate)
        .env("KEEPSAKE_WRITER_CLIENT_KEY", &pki.key)
        .start()
        .await;
    let _writer =
        stack.try_start("memory-writer", &[("KEEPSAKE_WRITER_ADDR", &addr)]).await.unwrap();
    let url = || format!("https://{addr}");
    assert!(answers_health(url(), Some(pki.trust().identity(pki.identity()))).await);
    assert!(!answers_health(url(), Some(pki.trust())).await);
    assert!(!answers_health(url(), Some(pki.trust().identity(Pki::issue().identity()))).await);

    // Use counts travel over the stream alone.
    stack.remember("mira", "Keeps hens").await;
    eventually("the gateway has streamed a use", async || {
        stack.recall("mira", "hens").await;
        stack.count("memory_uses").await == 1
    })
    .await;
}

#[tokio::test]
async fn postgresql_and_redis_are_reached_over_verified_tls() {
    let pki = Pki::issue();
    let stack = Setup::default().own_postgres().writers(0).start().await;
    for (from, to) in [(&pki.certificate, "server.crt"), (&pki.key, "server.key")] {
        // The server writes them, so that they are its own.
        let lines =
            format!("SELECT string_to_table('{}', E'\\n')", fs::read_to_string(from).unwrap());
        stack.execute(&format!("COPY ({lines}) TO PROGRAM 'umask 077; cat > {to}'")).await;
    }
    stack.execute("ALTER SYSTEM SET ssl = on").await;
    stack.execute("SELECT pg_reload_conf()").await;
    eventually("PostgreSQL offers TLS", async || {
        stack.count("pg_settings WHERE name = 'ssl' AND setting = 'on'").await == 1
    })
    .await;

    let port = free_port().unwrap().to_string();
    let tls = [
        "tls-cert-file",
        &pki.certificate,
        "tls-key-file",
        &pki.key,
        "tls-auth-clients",
        "no",
        "tls-port",
        &port,
    ];
    stack.redis_command::<()>(&[&["CONFIG", "SET"], &tls[..]].concat()).await;
    let redis = stack
        .redis
        .url()
        .replace("redis://", "rediss://")
        .replace(&format!(":{}", stack.redis.port()), &format!(":{port}"));

    let start = async |ca: &str| {
        let verified = format!("sslmode=verify-full&sslrootcert={ca}");
        let database = stack.service_url().replace("sslmode=disable", &verified);
        stack
            .try_start(
                "chat-gateway",
                &[("DATABASE_URL", &database), ("REDIS_URL", &redis), ("SSL_CERT_FILE", ca)],
            )
            .await
    };
    assert!(start(&Pki::issue().ca).await.is_err());
    let gateway = start(&pki.ca).await.unwrap();
    let api = Api::new(&gateway.grpc, &gateway.http, &stack.key);
    let receipt = api.post("Forget", json!({"userId": "mira", "all": true})).await;
    assert_eq!(receipt["cachePurgePending"], false);
    assert_eq!(stack.redis_command::<u32>(&["DBSIZE"]).await, 1);
}
