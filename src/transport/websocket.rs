//! A WebSocket to a browser, tuned for latency.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::{SinkExt, StreamExt};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};
use tokio::net::TcpStream;
use tokio::sync::Notify;
#[cfg(feature = "tls")]
use tokio_tungstenite::client_async_tls_with_config as handshake;
#[cfg(not(feature = "tls"))]
use tokio_tungstenite::client_async_with_config as handshake;
use tokio_tungstenite::tungstenite::client::IntoClientRequest;
use tokio_tungstenite::tungstenite::protocol::WebSocketConfig;
use tokio_tungstenite::tungstenite::{Bytes, Message};
use url::{Host, Url};

use super::{Carrier, Link, MAX_MESSAGE, mend};

pub type DialError = tokio_tungstenite::tungstenite::Error;

/// Opens `url`. With `acknowledge`, each read of the socket is answered by an empty pong: Firefox (153, 157) holds
/// the tail of a write until the last one is acknowledged, and a delayed ACK makes that 44 ms.
pub async fn dial(url: &Url, acknowledge: bool) -> Result<Link, DialError> {
    let port = url.port_or_known_default().unwrap_or_default();
    let tcp = match url.host() {
        // Browsers listen on IPv4 loopback alone, and `localhost` may resolve to ::1.
        Some(Host::Domain("localhost")) | None => TcpStream::connect(("127.0.0.1", port)).await,
        Some(Host::Domain(name)) => TcpStream::connect((name, port)).await,
        Some(Host::Ipv4(address)) => TcpStream::connect((address, port)).await,
        Some(Host::Ipv6(address)) => TcpStream::connect((address, port)).await,
    }?;
    tcp.set_nodelay(true)?;
    let read = Arc::new(Notify::new());
    let config = WebSocketConfig::default().max_frame_size(Some(MAX_MESSAGE)).max_message_size(Some(MAX_MESSAGE));
    let mut request = url.as_str().into_client_request()?;
    if let Some(credentials) = authorization(url) {
        request.headers_mut().insert("Authorization", credentials.parse()?);
    }
    let stream = Watched { tcp, read: read.clone() };
    #[cfg(feature = "tls")]
    let (socket, _) = handshake(request, stream, Some(config), None).await?;
    #[cfg(not(feature = "tls"))]
    let (socket, _) = handshake(request, stream, Some(config)).await?;

    let (link, Carrier { mut outgoing, incoming }) = Link::new();
    let (mut sink, mut source) = socket.split();
    let receive = async move {
        while let Some(Ok(message)) = source.next().await {
            if let Message::Text(text) = message {
                // A reader that has gone does not end the link: what is queued must still be written.
                let _ = incoming.send(mend(text.as_str().to_owned())).await;
            }
        }
    };
    let send = async move {
        loop {
            tokio::select! {
                biased;
                message = outgoing.recv() => match message {
                    Some(text) => sink.feed(Message::text(text)).await?,
                    None => return sink.close().await,
                },
                () = read.notified(), if acknowledge => sink.feed(Message::Pong(Bytes::new())).await?,
            }
            if outgoing.is_empty() {
                sink.flush().await?;
            }
        }
    };
    tokio::spawn(async move {
        tokio::select! {
            () = receive => {}
            Ok(()) = send => {}
        }
    });
    Ok(link)
}

/// The `Authorization` header for the credentials in `url`, if it has any.
pub fn authorization(url: &Url) -> Option<String> {
    let pair = format!("{}:{}", url.username(), url.password().unwrap_or_default());
    let bytes: Vec<u8> = percent_encoding::percent_decode_str(&pair).collect();
    (pair != ":").then(|| format!("Basic {}", BASE64_STANDARD.encode(bytes)))
}

/// A TCP stream that tells when bytes arrive, even in the middle of a message.
struct Watched {
    tcp: TcpStream,
    read: Arc<Notify>,
}

impl AsyncRead for Watched {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let poll = Pin::new(&mut self.tcp).poll_read(cx, buffer);
        if buffer.filled().len() > before {
            self.read.notify_one();
        }
        poll
    }
}

impl AsyncWrite for Watched {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.tcp).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tcp).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.tcp).poll_shutdown(cx)
    }
}
