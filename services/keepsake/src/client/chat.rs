//! `keepsake chat`: a chat in the terminal.

use std::io::{IsTerminal, Write, stderr, stdin, stdout};

use anyhow::{Result, bail};
use keepsake_client::{Client, Error};
use keepsake_contract::v1::chat_stream_response::Event;
use keepsake_contract::v1::{ChatRequest, Item};
use tokio::io::{AsyncBufReadExt, BufReader};
use uuid::Uuid;

use super::Server;
use super::recall::show;
use crate::terminal::{note, printable};

const HELP: &str =
    "/new starts a new session, /recalled shows what the last reply drew on, /quit ends.";

#[derive(clap::Args)]
pub struct Args {
    /// Whose memory to use
    #[arg(long, default_value = "me", value_name = "ID")]
    user: String,
    /// A session to continue [default: a new one]
    #[arg(long, value_name = "ID")]
    session: Option<String>,
    /// The system prompt [default: the gateway's]
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// Show what was recalled after every reply
    #[arg(long)]
    show_recalled: bool,
    #[command(flatten)]
    server: Server,
}

pub async fn run(args: Args) -> Result<()> {
    let client = args.server.connect().await?;
    let new_session = || Uuid::now_v7().to_string();
    let mut chat = ChatRequest {
        user_id: args.user,
        session_id: args.session.unwrap_or_else(new_session),
        system: args.system.unwrap_or_default(),
        ..ChatRequest::default()
    };
    let interactive = stdin().is_terminal();
    if interactive {
        note(format_args!("Chatting as {:?}. {HELP}", chat.user_id));
    }

    let mut lines = BufReader::new(tokio::io::stdin()).lines();
    let mut recalled = Vec::new();
    loop {
        if interactive {
            write!(stderr(), "\n> ")?;
        }
        let Some(line) = lines.next_line().await? else { return Ok(()) };
        match line.trim() {
            "" => {}
            "/quit" => return Ok(()),
            "/help" => note(HELP),
            "/new" => chat.session_id = new_session(),
            "/recalled" => show(&recalled)?,
            _ => match reply(&client, ChatRequest { message: line, ..chat.clone() }).await {
                Ok(items) => {
                    recalled = items;
                    if args.show_recalled {
                        show(&recalled)?;
                    }
                }
                Err(error) if interactive => note(error),
                Err(error) => return Err(error),
            },
        }
    }
}

/// Prints the reply as it arrives, and gives what was recalled for it.
async fn reply(client: &Client, request: ChatRequest) -> Result<Vec<Item>> {
    let mut events = client.gateway().chat_stream(request).await.map_err(Error::from)?.into_inner();
    while let Some(message) = events.message().await.map_err(Error::from)? {
        match message.event {
            Some(Event::Delta(text)) => {
                write!(stdout(), "{}", printable(&text))?;
                stdout().flush()?;
            }
            Some(Event::Done(response)) => {
                writeln!(stdout(), "{}", if response.truncated { " [cut short]" } else { "" })?;
                return Ok(response.items);
            }
            None => {}
        }
    }
    bail!("the reply ended early")
}
