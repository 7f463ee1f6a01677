//! Ordered, two-way streams of JSON messages. One task owns each socket; its user holds a [`Link`].

mod surrogates;
mod websocket;

use futures_util::StreamExt;
use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufWriter};
use tokio::sync::mpsc;
use tokio_util::codec::{FramedRead, LinesCodec};

pub use surrogates::mend;
pub use websocket::{DialError, dial};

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
        let (link, Carrier { mut outgoing, incoming }) = Self::new();
        let (reader, writer) = tokio::io::split(stream);
        let read = async move {
            let mut lines = FramedRead::new(reader, LinesCodec::new_with_max_length(MAX_MESSAGE));
            while let Some(Ok(line)) = lines.next().await {
                if incoming.send(line).await.is_err() {
                    // Nobody reads any more, but what is queued must still be written.
                    std::future::pending::<()>().await;
                }
            }
        };
        let write = async move {
            let mut writer = BufWriter::new(writer);
            while let Some(mut message) = outgoing.recv().await {
                message.push('\n');
                writer.write_all(message.as_bytes()).await?;
                if outgoing.is_empty() {
                    writer.flush().await?;
                }
            }
            std::io::Result::Ok(())
        };
        tokio::spawn(async move {
            tokio::select! {
                () = read => {}
                Ok(()) = write => {}
            }
        });
        link
    }
}
