//! What `dev` prints once it is ready.

use std::fmt;
use std::net::SocketAddr;
use std::path::Path;

const SAY: &str =
    r#"{"userId": "ada", "sessionId": "monday", "message": "My dog is called Marzipan."}"#;
const ASK: &str =
    r#"{"userId": "ada", "sessionId": "tuesday", "message": "What is my dog called?"}"#;
const CAPTURE: &str = r#"{"userId": "ada", "sessionId": "monday", "turns": [{"role": "user", "text": "My dog is called Marzipan."}]}"#;
const RECALL: &str = r#"{"userId": "ada", "query": "What is my dog called?"}"#;

pub struct Banner<'a> {
    pub grpc: SocketAddr,
    pub http: SocketAddr,
    /// The path that signs in to the console.
    pub sign_in: &'a str,
    pub data: &'a Path,
    /// The key that `dev` made. One that the user set is never printed.
    pub own_key: Option<&'a str>,
    pub has_model: bool,
}

impl fmt::Display for Banner<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { grpc, http, sign_in, data, own_key, has_model } = self;
        let key = own_key.unwrap_or("$KEEPSAKE_API_KEY");
        let (chat, (rpc, first), (path, second)) = if *has_model {
            ("on", ("Chat", SAY), ("chat", ASK))
        } else {
            let chat =
                "off; set ANTHROPIC_API_KEY or KEEPSAKE_OPENAI_BASE_URL, or pass --local-llm";
            (chat, ("Capture", CAPTURE), ("recall", RECALL))
        };
        let data = data.display();
        write!(
            f,
            r#"
  Console  http://{http}{sign_in}  (signs in once)
  gRPC     {grpc}
  HTTP     http://{http}
  API key  {key}
  Data     {data}
  Chat     {chat}

Tell it something, then ask:

  grpcurl -plaintext -H "authorization: Bearer {key}" -d '{first}' {grpc} keepsake.v1.ChatGateway/{rpc}

  curl -H "authorization: Bearer {key}" -d '{second}' http://{http}/v1/{path}

Keepsake is ready. Ctrl-C stops it."#
        )
    }
}
