//! A gateway as its callers see it, with one key.

use keepsake_contract::v1::chat_gateway_client::ChatGatewayClient;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};
use tonic::Request;
use tonic::service::Interceptor;
use tonic::service::interceptor::InterceptedService;
use tonic::transport::{Channel, Endpoint};

use crate::{PATIENCE, eventually};

#[derive(Clone)]
pub struct Api {
    /// HOST:PORT.
    pub grpc: String,
    /// HOST:PORT.
    pub http: String,
    pub key: String,
    client: reqwest::Client,
}

/// A call that failed.
#[derive(Debug)]
pub struct Refusal {
    pub http: u16,
    /// The gRPC code, such as `NOT_FOUND`.
    pub status: String,
    pub reason: String,
    pub field: String,
    pub message: String,
}

impl Api {
    pub fn new(grpc: &str, http: &str, key: &str) -> Self {
        let client =
            reqwest::Client::builder().no_proxy().tls_certs_only([]).timeout(PATIENCE).build();
        Self {
            grpc: grpc.into(),
            http: http.into(),
            key: key.into(),
            client: client.expect("a client"),
        }
    }

    pub fn with_key(&self, key: &str) -> Self {
        Self { key: key.into(), ..self.clone() }
    }

    /// The API with a new key: `read`, `write` or `admin`, bound to `user` unless that is empty.
    pub async fn new_key(&self, access: &str, user: &str) -> Self {
        let request = json!({"name": "test", "access": access, "boundUserId": user});
        self.with_key(&string(&self.post("CreateKey", request).await["secret"]))
    }

    /// An HTTP request with the key, for a path such as `/readyz`.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client.request(method, format!("http://{}{path}", self.http)).bearer_auth(&self.key)
    }

    /// Makes a call, named as in the contract, as JSON over HTTP.
    pub async fn try_post(&self, rpc: &str, body: Value) -> Result<Value, Refusal> {
        let method =
            keepsake_contract::gateway_service().methods().find(|method| method.name() == rpc);
        let path = keepsake_contract::json::http_path(&method.expect("the contract has this call"));
        let response = self.request(Method::POST, &path).json(&body).send().await.expect(rpc);
        let (http, answer) =
            (response.status().as_u16(), response.json::<Value>().await.expect(rpc));
        if http == 200 {
            return Ok(answer);
        }
        let [status, reason, field, message] =
            ["status", "reason", "field", "message"].map(|name| string(&answer["error"][name]));
        Err(Refusal { http, status, reason, field, message })
    }

    /// A call that must succeed.
    pub async fn post(&self, rpc: &str, body: Value) -> Value {
        self.try_post(rpc, body).await.expect(rpc)
    }

    /// A call that must fail.
    pub async fn refused(&self, rpc: &str, body: Value) -> Refusal {
        self.try_post(rpc, body).await.expect_err(rpc)
    }

    /// A gRPC channel that sends no key.
    pub fn channel(&self) -> Channel {
        Endpoint::new(format!("http://{}", self.grpc)).expect("an address").connect_lazy()
    }

    /// A gRPC client that sends the key.
    pub fn client(
        &self,
    ) -> ChatGatewayClient<InterceptedService<Channel, impl Interceptor + Clone + use<>>> {
        let bearer: tonic::metadata::AsciiMetadataValue =
            format!("Bearer {}", self.key).parse().expect("a key");
        ChatGatewayClient::with_interceptor(self.channel(), move |mut request: Request<()>| {
            request.metadata_mut().insert("authorization", bearer.clone());
            Ok(request)
        })
    }

    pub async fn chat(&self, user: &str, session: &str, message: &str) -> Value {
        self.post("Chat", json!({"userId": user, "sessionId": session, "message": message})).await
    }

    /// Captures turns of the user, and waits until they are embedded and extracted.
    pub async fn say(&self, user: &str, session: &str, said: &[&str]) -> Value {
        self.capture(user, session, said, true).await
    }

    pub async fn capture(&self, user: &str, session: &str, said: &[&str], wait: bool) -> Value {
        let turns: Vec<_> = said.iter().map(|text| json!({"role": "user", "text": text})).collect();
        self.post(
            "Capture",
            json!({"userId": user, "sessionId": session, "turns": turns, "wait": wait}),
        )
        .await
    }

    /// Gives the memory's id.
    pub async fn remember(&self, user: &str, text: &str) -> String {
        string(&self.post("Remember", json!({"userId": user, "text": text})).await["memory"]["id"])
    }

    /// The texts that a query recalls, best first.
    pub async fn recall(&self, user: &str, query: &str) -> Vec<String> {
        texts(&self.post("Recall", json!({"userId": user, "query": query})).await["items"])
    }

    /// The texts of the user's current memories, sorted.
    pub async fn memories(&self, user: &str) -> Vec<String> {
        let listed = self.post("ListMemories", json!({"userId": user, "pageSize": 1000})).await;
        let mut texts = texts(&listed["memories"]);
        texts.sort();
        texts
    }

    pub async fn job(&self, id: &Value) -> Value {
        self.post("GetJob", json!({"jobId": id})).await["job"].take()
    }

    /// Waits until the job is in `state`, and gives it.
    pub async fn job_reaches(&self, id: &Value, state: &str) -> Value {
        eventually(&format!("the job is {state}"), async || self.job(id).await["state"] == state)
            .await;
        self.job(id).await
    }
}

/// The `text` of each entry of a list.
pub fn texts(list: &Value) -> Vec<String> {
    list.as_array().expect("a list").iter().map(|entry| string(&entry["text"])).collect()
}

fn string(value: &Value) -> String {
    value.as_str().expect("a string").to_owned()
}
