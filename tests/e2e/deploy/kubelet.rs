//! Stands in for a node: runs a pod's command as a plain process, with the pod's variables.
//!
//! It changes only what a node provides: mounts become folders, and Services become loopback.

use std::collections::HashMap;
use std::fs;
use std::process::Command;

use keepsake_tests::prelude::*;
use keepsake_tests::{Pki, Service, new_dir, program};

use super::cluster::{Cluster, NAMESPACE};
use super::{entries, is_serving, run, text};

pub struct Kubelet<'a> {
    pub cluster: &'a Cluster,
    /// The Secrets, by name and key.
    pub secrets: Value,
    pub pki: &'a Pki,
}

impl Kubelet<'_> {
    /// Runs the pending migration, and reports it done, so that Helm goes on.
    pub async fn run_migration(&self) {
        let pod = self.cluster.pod("migrate", |pod| pod["status"]["phase"] == "Pending").await;
        run(self.command(&pod).await).await.unwrap();
        let (name, status) =
            (text(&pod["metadata"]["name"]), json!({"status": {"phase": "Succeeded"}}));
        let patch = format!("patch pod {name} --subresource=status --patch={status}");
        self.cluster.kubectl(&patch).await.unwrap();
    }

    /// Starts a service's pod, which must then pass each of its probes.
    pub async fn start(&self, pod: &Value) -> Service {
        let command = self.command(pod).await;
        let service =
            Service::start(command, &new_dir(), r#""message":"listening""#).await.unwrap();
        for probe in ["startupProbe", "readinessProbe", "livenessProbe"] {
            assert!(self.passes(&pod["spec"]["containers"][0][probe]).await, "{probe}");
        }
        service
    }

    async fn passes(&self, probe: &Value) -> bool {
        let addr = |kind: &str| format!("127.0.0.1:{}", probe[kind]["port"]);
        if probe["grpc"].is_object() {
            return is_serving(&addr("grpc")).await;
        }
        if probe["tcpSocket"].is_object() {
            return tokio::net::TcpStream::connect(addr("tcpSocket")).await.is_ok();
        }
        let [scheme, path] = ["scheme", "path"].map(|field| text(&probe["httpGet"][field]));
        let ca = reqwest::Certificate::from_pem(&fs::read(&self.pki.ca).unwrap()).unwrap();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([ca]).build().unwrap();
        let answer = client.get(format!("{scheme}://{}{path}", addr("httpGet"))).send().await;
        answer.is_ok_and(|answer| answer.status().is_success())
    }

    async fn command(&self, pod: &Value) -> Command {
        let container = &pod["spec"]["containers"][0];
        let mut words = entries(&container["command"]).chain(entries(&container["args"])).map(text);
        let mut command = program(words.next().unwrap());
        command.args(words);
        for source in entries(&container["envFrom"]) {
            let secret = self.secrets[text(&source["secretRef"]["name"])].as_object().unwrap();
            command.envs(secret.iter().map(|(name, value)| (name, text(value))));
        }

        let mut local = self.mount(pod);
        for service in self.cluster.list("services").await {
            let name = text(&service["metadata"]["name"]);
            local.insert(format!("{name}.{NAMESPACE}.svc"), "localhost".into());
        }
        for variable in entries(&container["env"]) {
            let key = &variable["valueFrom"]["secretKeyRef"];
            let value = match key["name"].as_str() {
                Some(secret) => self.secrets[secret][text(&key["key"])].as_str().unwrap(),
                None => text(&variable["value"]),
            };
            let value = local.iter().fold(value.to_owned(), |it, (from, to)| it.replace(from, to));
            assert!(!value.contains(".svc"), "no Service is at {value}");
            command.env(text(&variable["name"]), value);
        }
        command
    }

    /// Writes out the pod's Secret volumes, and gives the folder for each mount's path.
    fn mount(&self, pod: &Value) -> HashMap<String, String> {
        let write = |mount: &Value| {
            let volume = entries(&pod["spec"]["volumes"]).find(|it| it["name"] == mount["name"]);
            let (secret, dir) = (text(&volume.unwrap()["secret"]["secretName"]), new_dir());
            for (key, content) in self.secrets[secret].as_object().unwrap() {
                fs::write(dir.join(key), text(content)).unwrap();
            }
            (text(&mount["mountPath"]).to_owned(), dir.display().to_string())
        };
        let mounts = entries(&pod["spec"]["containers"][0]["volumeMounts"]);
        mounts.filter(|mount| mount["name"] != "tmp").map(write).collect()
    }
}
