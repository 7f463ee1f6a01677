//! Ordered, two-way streams of JSON messages. One task owns each socket; its user holds a [`Link`].

mod surrogates;
mod websocket;

use std::io;

use futures_util::StreamExt;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufWriter};
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use tokio_util::codec::{AnyDelimiterCodec, FramedRead};

pub use surrogates::mend;
pub use websocket::{DialError, authorization, dial};

/// The longest message that we read, in bytes.
pub const MAX_MESSAGE: usize = 256 << 20;

/// How many unread messages a link holds before it stops reading its socket.
const BACKLOG: usize = 256;

/// One end of a message stream. `incoming` ends when the peer goes; dropping the link hangs up.
pub struct Link {
    pub outgoing: mpsc::UnboundedSender<String>,
    pub incoming: mpsc::Receiver<String>,
}

/// The far end of a [`Link`], held by whatever carries or answers its messages.
pub struct Carrier {
    pub outgoing: mpsc::UnboundedReceiver<String>,
    pub incoming: mpsc::Sender<String>,
}

impl Link {
    pub fn new() -> (Self, Carrier) {
        let (outgoing, sent) = mpsc::unbounded_channel();
        let (deliver, incoming) = mpsc::channel(BACKLOG);
        (Self { outgoing, incoming }, Carrier { outgoing: sent, incoming: deliver })
    }

    /// Carries one message per line over a byte stream.
    pub fn lines(stream: impl AsyncRead + AsyncWrite + Send + 'static) -> Self {
        let (reader, writer) = tokio::io::split(stream);
        Self::carry(reader, writer).0
    }

    /// This process's stdin and stdout, and the task that ends once the link is dropped and all is written.
    pub fn stdio() -> (Self, JoinHandle<io::Result<()>>) {
        Self::carry(tokio::io::stdin(), tokio::io::stdout())
    }

    fn carry(
        reader: impl AsyncRead + Send + Unpin + 'static,
        writer: impl AsyncWrite + Send + Unpin + 'static,
    ) -> (Self, JoinHandle<io::Result<()>>) {
        let (link, Carrier { mut outgoing, incoming }) = Self::new();
        let reading = tokio::spawn(async move {
            let mut lines =
                FramedRead::new(reader, AnyDelimiterCodec::new_with_max_length(vec![b'\n'], vec![], MAX_MESSAGE));
            while let Some(Ok(line)) = lines.next().await
                && incoming.send(String::from_utf8_lossy(&line).into_owned()).await.is_ok()
            {}
        });
        let writing = tokio::spawn(async move {
            let mut writer = BufWriter::new(writer);
            while let Some(mut message) = outgoing.recv().await {
                message.push('\n');
                writer.write_all(message.as_bytes()).await?;
                if outgoing.is_empty() {
                    writer.flush().await?;
                }
            }
            reading.abort();
            Ok(())
        });
        (link, writing)
    }
}
