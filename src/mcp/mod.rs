//! The MCP server. The only user of rmcp.

mod caller;
mod wire;

use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, CallToolResult, ContentBlock, Implementation, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig, Tool, ToolAnnotations,
};
use rmcp::service::{RequestContext, serve_server_with_ct};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio_util::sync::CancellationToken;

use self::caller::{Client, Tickets};
use crate::agent::Agent;
use crate::config::Toolset;
use crate::tools::{self, Reply, Request};
use crate::transport::Link;

const INSTRUCTIONS: &str = "Drives the user's browser. page.navigate shows the page; interact acts on its uids and \
reports what changed, so no new snapshot is needed. Batch the steps of a form.";

/// How long calls in flight may go on after the client has closed its side.
const LAST_WORDS: Duration = Duration::from_millis(600);
const PROGRESS_INTERVAL: Duration = Duration::from_secs(2);

struct Server {
    agent: Arc<Agent>,
    /// As it was at the start: clients keep the list of tools.
    toolset: Toolset,
    tickets: Arc<Tickets>,
}

/// Serves one client until it hangs up or `stop` fires.
pub async fn serve(agent: Arc<Agent>, link: Link, stop: CancellationToken) {
    let toolset = agent.config.settings().map_or(Toolset::Core, |settings| settings.toolset);
    let (ended, running) = (CancellationToken::new(), stop.child_token());
    let server = Server { agent, toolset, tickets: Arc::default() };
    let serving = async {
        match serve_server_with_ct(server, wire::transport(link, ended.clone()), running.clone()).await {
            Ok(service) => drop(service.waiting().await),
            Err(cause) => tracing::debug!(%cause, "the client left before its first call"),
        }
    };
    let patience = async {
        ended.cancelled().await;
        tokio::time::sleep(LAST_WORDS).await;
        running.cancel();
        std::future::pending().await
    };
    tokio::select! {
        () = serving => {}
        () = patience => {}
    }
}

impl ServerHandler for Server {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("bidi-browser-mcp", crate::VERSION))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let define = |tool: &tools::Tool| {
            let hints = ToolAnnotations::new().read_only(tool.is_read_only()).destructive(!tool.is_read_only());
            Tool::new(tool.name, tool.description, tool.input_schema()).with_title(tool.title).with_annotations(hints)
        };
        Ok(ListToolsResult::with_all_items(tools::offered(self.toolset).map(define).collect()))
    }

    async fn call_tool(
        &self,
        params: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        if let Some(client) = context.client_info() {
            *self.agent.name.lock() = client.name;
        }
        let client = Arc::new(Client::new(&context, &params, self.tickets.clone()));
        let request = Request {
            tool: params.name.into_owned(),
            arguments: params.arguments.unwrap_or_default().into(),
            caller: Some(client.clone()),
            cancelled: context.ct.clone(),
            with_envelope: false,
        };
        let reply = tokio::select! {
            reply = tools::run(&self.agent, request) => reply,
            never = report_progress(&context) => match never {},
        };
        Ok(client.input_required().map_or_else(|| result(reply).into(), Into::into))
    }
}

async fn report_progress(context: &RequestContext<RoleServer>) -> std::convert::Infallible {
    let Some(token) = context.meta.get_progress_token() else { return std::future::pending().await };
    let mut waited = Duration::ZERO;
    loop {
        tokio::time::sleep(PROGRESS_INTERVAL).await;
        waited += PROGRESS_INTERVAL;
        let progress = ProgressNotificationParam::new(token.clone(), waited.as_secs_f64());
        let _ = context.peer.notify_progress(progress.with_message("Waiting for the browser")).await;
    }
}

fn result(Reply { is_error, text, image, envelope }: Reply) -> CallToolResult {
    let image = image.map(|image| ContentBlock::image(image.base64, image.mime_type));
    let content = image.into_iter().chain([ContentBlock::text(text)]).collect();
    let mut result = if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) };
    result.structured_content = envelope;
    result
}
