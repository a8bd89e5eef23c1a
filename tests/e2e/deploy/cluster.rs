//! A real Kubernetes control plane on loopback, with no node.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use keepsake_devstack::{Process, free_port, new_password};
use keepsake_tests::prelude::*;
use keepsake_tests::{Pki, new_dir};

use super::{deployed, entries, run, serve, tool};

pub const NAMESPACE: &str = "shop";

pub struct Cluster {
    home: PathBuf,
    servers: Vec<Process>,
}

impl Cluster {
    /// Its namespace enforces the restricted profile.
    pub async fn start() -> Self {
        let (home, pki, token) = (new_dir(), Pki::issue(), new_password());
        let [store, peers] = [(); 2].map(|()| format!("http://127.0.0.1:{}", free_port().unwrap()));
        let port = free_port().unwrap();
        let config = json!({
            "apiVersion": "v1", "kind": "Config", "current-context": "test",
            "clusters": [{"name": "test", "cluster":
                {"server": format!("https://127.0.0.1:{port}"), "certificate-authority": pki.ca}}],
            "users": [{"name": "test", "user": {"token": token}}],
            "contexts": [{"name": "test", "context":
                {"cluster": "test", "user": "test", "namespace": NAMESPACE}}],
        });
        fs::write(home.join("config"), config.to_string()).unwrap();
        fs::write(home.join("tokens"), format!("{token},admin,admin,system:masters")).unwrap();
        let mut cluster = Self { home, servers: Vec::new() };

        let etcd = format!(
            "etcd --listen-client-urls={store} --advertise-client-urls={store} \
             --listen-peer-urls={peers} --initial-advertise-peer-urls={peers} \
             --initial-cluster=default={peers}"
        );
        cluster.servers.push(serve(cluster.command(&etcd), "ready to serve client").await);

        let mut api = cluster.command(&format!(
            "kube-apiserver --etcd-servers={store} --secure-port={port} --bind-address=127.0.0.1 \
             --advertise-address=127.0.0.1 --endpoint-reconciler-type=none --token-auth-file=tokens \
             --authorization-mode=RBAC --service-account-issuer=test --allow-privileged \
             --service-cluster-ip-range=10.96.0.0/24"
        ));
        api.args(["--tls-cert-file", &pki.certificate, "--tls-private-key-file", &pki.key]);
        api.args(["--service-account-key-file", &pki.certificate]);
        api.args(["--service-account-signing-key-file", &pki.key]);
        cluster.servers.push(serve(api, "Serving securely").await);
        eventually("the API is ready", async || cluster.kubectl("get --raw /readyz").await.is_ok())
            .await;

        let controllers = cluster.command(
            "kube-controller-manager --kubeconfig=config --secure-port=0 --leader-elect=false \
             --controllers=deployment,replicaset,job,serviceaccount",
        );
        cluster.servers.push(serve(controllers, "Starting").await);
        let labels = json!({"pod-security.kubernetes.io/enforce": "restricted"});
        let metadata = json!({"name": NAMESPACE, "labels": labels});
        let namespace = json!({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata});
        cluster.create(&namespace).await.unwrap();
        cluster
    }

    /// A command line with no quoting, for this cluster.
    fn command(&self, line: &str) -> Command {
        let mut words = line.split_whitespace();
        let mut command = tool(words.next().unwrap());
        command.args(words).current_dir(&self.home);
        command.env("HOME", &self.home).env("KUBECONFIG", self.home.join("config"));
        command
    }

    pub async fn kubectl(&self, line: &str) -> Result<String, String> {
        run(self.command(&format!("kubectl {line}"))).await
    }

    /// Runs a verb of Helm on the chart, as the release `memory`.
    pub async fn helm(&self, verb: &str, values: &Value) -> Result<String, String> {
        fs::write(self.home.join("values.json"), values.to_string()).unwrap();
        let mut helm = self.command(&format!("helm {verb} --values=values.json memory"));
        helm.arg(deployed("helm/keepsake"));
        run(helm).await
    }

    pub async fn create(&self, object: &Value) -> Result<String, String> {
        fs::write(self.home.join("object.json"), object.to_string()).unwrap();
        self.kubectl("create --filename=object.json").await
    }

    pub async fn list(&self, what: &str) -> Vec<Value> {
        let list = self.kubectl(&format!("get {what} --output=json")).await.unwrap();
        entries(&list.parse::<Value>().unwrap()["items"]).cloned().collect()
    }

    /// Waits until the API has admitted a pod of this role that `wanted` holds for.
    pub async fn pod(&self, role: &str, wanted: impl Fn(&Value) -> bool) -> Value {
        let query = format!("pods --selector=app.kubernetes.io/component={role}");
        let mut found = None;
        eventually(&format!("a {role} pod is admitted"), async || {
            found = self.list(&query).await.into_iter().find(&wanted);
            found.is_some()
        })
        .await;
        found.unwrap()
    }
}
