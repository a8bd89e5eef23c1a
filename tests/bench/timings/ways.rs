//! The interfaces that a call can be made through.

use std::process::Stdio;
use std::time::{Duration, Instant};

use keepsake_client::{Call, Client, v1};
use keepsake_tests::prelude::*;
use prost_reflect::DynamicMessage;
use reqwest::Method;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{Child, ChildStdout, Command};
use tonic::transport::Channel;

use super::world::USER;

#[derive(Clone, Copy, PartialEq, strum::Display)]
pub enum Way {
    Grpc,
    Http,
    Rust,
    Python,
    #[strum(to_string = "Python, async")]
    PythonAsync,
    TypeScript,
    #[strum(to_string = "MCP over HTTP")]
    McpHttp,
    #[strum(to_string = "MCP over stdio")]
    McpStdio,
    #[strum(to_string = "OpenAI endpoint")]
    OpenAi,
    #[strum(to_string = "Command line")]
    Command,
}

impl Way {
    /// The two protocols, then the other ways that the case is timed through.
    pub fn of(case: &str) -> impl Iterator<Item = Self> {
        use Way::*;
        let others: &[Self] = match case {
            "Recall" => &[Rust, Python, PythonAsync, TypeScript, McpHttp, McpStdio, Command],
            "ListMemories" | "Capture, 1 to 100 turns" => &[Rust, Python, PythonAsync, TypeScript],
            "Remember" => &[McpHttp, McpStdio, Command],
            "GetProfile" | "SetState" => &[McpHttp, McpStdio],
            "Chat" | "ChatStream" => &[OpenAi],
            "Export, the user" | "Forget, a session" => &[Command],
            _ => &[],
        };
        [Grpc, Http].iter().chain(others).copied()
    }
}

/// A program that answers each line with one.
struct Pipe(Child, Lines<BufReader<ChildStdout>>);

impl Pipe {
    fn open(command: &mut Command) -> Self {
        let command = command.stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        let mut child = command.spawn().unwrap();
        let output = BufReader::new(child.stdout.take().unwrap()).lines();
        Self(child, output)
    }

    async fn ask(&mut self, line: Value) -> String {
        self.0.stdin.as_mut().unwrap().write_all(format!("{line}\n").as_bytes()).await.unwrap();
        self.1.next_line().await.unwrap().expect("it answers")
    }
}

pub struct Ways {
    channel: Channel,
    rust: Client,
    sdks: Pipe,
    mcp: Pipe,
    /// What an app would resend to the OpenAI endpoint.
    messages: Vec<Value>,
}

impl Ways {
    pub async fn open(stack: &Stack) -> Self {
        let mut sdks = Command::new(concat!(env!("CARGO_MANIFEST_DIR"), "/../clients/bench"));
        sdks.env("KEEPSAKE_BIN", keepsake_tests::program("keepsake").get_program());
        sdks.env("KEEPSAKE_API_KEY", &stack.key).env("KEEPSAKE_GRPC_ADDR", &stack.grpc);
        let mut sdks = Pipe::open(sdks.env("KEEPSAKE_HTTP_ADDR", &stack.http));
        sdks.ask(json!(["TypeScript", "GetCaller", {}])).await;

        let mut mcp = Pipe::open(stack.cli(&["mcp", "--user", USER]).stderr(Stdio::null()));
        let client = json!({"name": "bench", "version": "1"});
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client});
        mcp.ask(json_rpc("initialize", hello)).await;
        let rust = Client::builder(&stack.grpc, &stack.key).connect().await.unwrap();
        Self { channel: stack.channel(), rust, sdks, mcp, messages: Vec::new() }
    }

    /// Until the last byte of the answer. Only the SDKs, whose work that is, decode it.
    pub async fn time(&mut self, way: Way, api: &Api, rpc: &str, request: Value) -> Duration {
        let service = keepsake_contract::gateway_service();
        let method = service.methods().find(|method| method.name() == rpc).unwrap();
        let message = DynamicMessage::deserialize(method.input(), &request).unwrap();
        let start = Instant::now();
        match way {
            Way::Grpc => self.grpc(api, rpc, message).await,
            Way::Http => {
                drop(post(api, &keepsake_contract::json::http_path(&method), &request).await)
            }
            Way::Rust => match rpc {
                "Recall" => self.rust::<v1::RecallRequest>(&message).await,
                "Capture" => self.rust::<v1::CaptureRequest>(&message).await,
                _ => self.rust::<v1::ListMemoriesRequest>(&message).await,
            },
            Way::Python | Way::PythonAsync | Way::TypeScript => {
                let seconds = self.sdks.ask(json!([way.to_string(), rpc, request])).await;
                return Duration::from_secs_f64(seconds.parse().unwrap());
            }
            Way::McpHttp => succeeded(&post(api, "/mcp", &tool_call(rpc, request)).await),
            Way::McpStdio => succeeded(&self.mcp.ask(tool_call(rpc, request)).await),
            Way::OpenAi => self.complete(api, &request["message"], rpc == "ChatStream").await,
            Way::Command => command(api, rpc, &request).await,
        }
        start.elapsed()
    }

    async fn grpc(&self, api: &Api, rpc: &str, message: DynamicMessage) {
        let mut request = tonic::Request::new(message);
        request
            .metadata_mut()
            .insert("authorization", format!("Bearer {}", api.key).parse().unwrap());
        let mut client = tonic::client::Grpc::new(self.channel.clone());
        client.ready().await.unwrap();
        let path = format!("/keepsake.v1.ChatGateway/{rpc}").parse().unwrap();
        let codec = tonic_prost::ProstCodec::<_, ()>::new();
        let mut answers =
            client.server_streaming(request, path, codec).await.expect(rpc).into_inner();
        while answers.message().await.expect(rpc).is_some() && rpc != "Watch" {}
    }

    async fn rust<Request: Call + prost::Message + Default>(&self, message: &DynamicMessage) {
        self.rust.call(message.transcode_to::<Request>().unwrap()).await.unwrap();
    }

    async fn complete(&mut self, api: &Api, message: &Value, stream: bool) {
        self.messages.push(json!({"role": "user", "content": message}));
        let request = json!({"model": "any", "messages": self.messages, "stream": stream});
        post(api, "/openai/v1/chat/completions", &request).await;
        let reply = keepsake_tests::fake::FakeChat::DEFAULT_REPLY;
        self.messages.push(json!({"role": "assistant", "content": reply}));
    }
}

async fn post(api: &Api, path: &str, body: &Value) -> String {
    let request = api.request(Method::POST, path).json(body).header("x-keepsake-user", USER);
    let response = request.header("accept", "application/json, text/event-stream").send().await;
    let mut response = response.and_then(|it| it.error_for_status()).expect(path);
    if path == "/v1/watch" {
        return response.chunk().await.map(|_| String::new()).expect(path);
    }
    response.text().await.expect(path)
}

fn json_rpc(method: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params})
}

fn tool_call(rpc: &str, mut arguments: Value) -> Value {
    arguments.as_object_mut().unwrap().remove("userId");
    let name = heck::AsSnakeCase(rpc).to_string();
    json_rpc("tools/call", json!({"name": name, "arguments": arguments}))
}

fn succeeded(answer: &str) {
    assert!(answer.contains(r#""isError":false"#), "{answer}");
}

async fn command(api: &Api, rpc: &str, request: &Value) {
    let field = |name| request[name].as_str().unwrap();
    let args = match rpc {
        "Recall" => vec!["--", field("query")],
        "Remember" => vec!["--", field("text")],
        "Forget" => vec!["--session", field("sessionId"), "--yes"],
        _ => vec![],
    };
    let mut command = Command::from(keepsake_tests::program("keepsake"));
    command.env("KEEPSAKE_GRPC_ADDR", &api.grpc).env("KEEPSAKE_API_KEY", &api.key);
    let output = command.args([&rpc.to_lowercase(), "--user", USER]).args(args).output().await;
    assert!(output.as_ref().unwrap().status.success(), "{output:?}");
}
