//! JSON-RPC over a link. A message that cannot be read is answered, so that its sender does not wait for ever.

use std::io;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::transport::Transport;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::transport::{Link, mend};

struct Wire {
    link: Link,
    ended: CancellationToken,
}

/// `ended` fires when the client has closed its side.
pub fn transport(link: Link, ended: CancellationToken) -> impl Transport<RoleServer, Error = io::Error> {
    Wire { link, ended }
}

impl Transport<RoleServer> for Wire {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        let text = serde_json::to_string(&message).map_err(io::Error::from);
        std::future::ready(
            text.and_then(|text| self.link.outgoing.send(text).map_err(|_| io::ErrorKind::BrokenPipe.into())),
        )
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while let Some(text) = self.link.incoming.recv().await {
            let text = mend(text);
            match serde_json::from_str(&text) {
                Ok(message) => return Some(message),
                Err(_) if text.trim().is_empty() => {}
                Err(cause) => drop(self.link.outgoing.send(refusal(&text, &cause).to_string())),
            }
        }
        self.ended.cancel();
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn refusal(text: &str, cause: &serde_json::Error) -> Value {
    #[derive(Deserialize)]
    struct Identified {
        id: Value,
    }
    let (id, code) = serde_json::from_str(text).map_or((Value::Null, -32700), |Identified { id }| (id, -32600));
    json!({ "jsonrpc": "2.0", "id": id, "error": { "code": code, "message": format!("Not an MCP message: {cause}") } })
}
