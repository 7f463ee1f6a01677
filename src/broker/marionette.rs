//! Frees the session that a killed broker left in a Firefox, if the person also started it with `--marionette`.
//! We never turn Marionette on: its port gives full control of the browser.

use std::path::Path;
use std::time::Duration;

use tokio::io::{AsyncBufReadExt, AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpStream;

const PATIENCE: Duration = Duration::from_secs(3);

/// Ends whichever session the Firefox on `profile` has, so the caller must know that it is an orphan.
pub async fn end_session(profile: &Path) -> Option<()> {
    let port: u16 = std::fs::read_to_string(profile.join("MarionetteActivePort")).ok()?.trim().parse().ok()?;
    let exchange = async {
        let mut socket = BufReader::new(TcpStream::connect(("127.0.0.1", port)).await.ok()?);
        skip_message(&mut socket).await?;
        let command = r#"[0,1,"WebDriver:DeleteSession",{}]"#;
        socket.write_all(format!("{}:{command}", command.len()).as_bytes()).await.ok()?;
        skip_message(&mut socket).await
    };
    tokio::time::timeout(PATIENCE, exchange).await.ok()?
}

/// A message is its length in bytes, a colon, and JSON.
async fn skip_message(socket: &mut BufReader<TcpStream>) -> Option<()> {
    let mut prefix = Vec::new();
    socket.take(8).read_until(b':', &mut prefix).await.ok()?;
    let length = str::from_utf8(&prefix).ok()?.strip_suffix(':')?.parse().ok()?;
    tokio::io::copy(&mut socket.take(length), &mut tokio::io::sink()).await.ok().map(drop)
}
