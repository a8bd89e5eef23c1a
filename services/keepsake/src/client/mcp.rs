//! `keepsake mcp`: serves the MCP tools on standard input and output, which carry nothing else.

use anyhow::{Context, Result};
use chat_gateway::mcp::Tools;
use keepsake_contract::v1::GetProfileRequest;
use rmcp::ServiceExt;

use super::Server;

#[derive(clap::Args)]
pub struct Args {
    /// Whose memory the tools reach [default: the user that the key is bound to]
    #[arg(long, env = "KEEPSAKE_USER")]
    user: Option<String>,
    /// The agent that the tools act as, which has its own state and private memories
    #[arg(long)]
    agent: Option<String>,
    #[command(flatten)]
    server: Server,
}

pub async fn run(args: Args) -> Result<()> {
    let client = args.server.connect().await?;
    let (user, agent) = (args.user.unwrap_or_default(), args.agent.unwrap_or_default());
    // A wrong key or user is better told now, in the host's log, than to a model later.
    let probe = GetProfileRequest { user_id: user.clone(), agent_id: agent.clone(), limit: 1 };
    let advice = "cannot read the user's memory; check --user and KEEPSAKE_API_KEY";
    client.call(probe).await.context(advice)?;

    let tools = Tools::new(client.gateway(), user, agent);
    tools.serve(rmcp::transport::stdio_pipes()).await?.waiting().await?;
    Ok(())
}
