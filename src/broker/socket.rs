//! The broker's folder and local socket, both for their owner alone.

use std::io;
use std::path::PathBuf;

use interprocess::local_socket::tokio::prelude::*;
pub use interprocess::local_socket::tokio::{Listener, Stream};
use interprocess::local_socket::{ListenerOptions, Name};

use super::holdings::Holdings;
use crate::config::machine;
use crate::error::{Error, Result};

/// Holds the socket, the locks, and the record of what the broker has to clear away.
pub struct Folder(PathBuf);

impl Folder {
    /// Where the folder is, or would be.
    pub fn locate() -> Self {
        Self(system::shorten(machine::runtime_dir()))
    }

    pub fn has_socket(&self) -> bool {
        self.socket().exists()
    }

    /// Creates the folder if need be, and makes sure that nobody else can use it.
    pub fn claim(self) -> Result<Self> {
        crate::os::private_dir(&self.0)?;
        system::make_private(&self.0).map_err(|cause| Error::file("keep the broker's socket in", &self.0, cause))?;
        Ok(self)
    }

    /// Held by the one agent that is starting a broker.
    pub fn start_lock(&self) -> PathBuf {
        self.0.join("start.lock")
    }

    /// Held by the broker for as long as it lives.
    pub fn life_lock(&self) -> PathBuf {
        self.0.join("broker.lock")
    }

    pub fn holdings(&self) -> Holdings {
        Holdings(self.0.join("holdings"))
    }

    fn socket(&self) -> PathBuf {
        self.0.join("broker.sock")
    }

    fn pid_file(&self) -> PathBuf {
        self.0.join("broker.pid")
    }

    /// The process of the broker that listens here.
    pub fn broker(&self) -> Option<u32> {
        let pid = std::fs::read_to_string(self.pid_file()).ok()?.parse().ok()?;
        // In a sandbox that numbers processes its own way, the number may be another program's.
        crate::os::command_line(pid)?.ends_with(".js broker").then_some(pid)
    }

    /// Listens, in place of any dead broker. The caller holds the life lock.
    pub fn listen(&self) -> Result<Listener> {
        let (socket, pid_file) = (self.socket(), self.pid_file());
        std::fs::write(&pid_file, std::process::id().to_string())
            .map_err(|cause| Error::file("write", &pid_file, cause))?;
        let _ = std::fs::remove_file(&socket);
        system::listen(&socket).map_err(|cause| Error::file("listen at", &socket, cause))
    }

    /// Connects to this user's broker, if one listens, and resumes it in case it was suspended.
    pub async fn connect(&self) -> Option<Stream> {
        let stream = Stream::connect(system::name(&self.socket()).ok()?).await.ok().filter(system::is_ours)?;
        let _ = self.broker().map(crate::os::resume);
        Some(stream)
    }
}

/// The next connection from a process of this user.
pub async fn accept(listener: &Listener) -> io::Result<Stream> {
    loop {
        let stream = listener.accept().await?;
        if system::is_ours(&stream) {
            return Ok(stream);
        }
        tracing::warn!("refused a connection from another user");
    }
}

#[cfg(unix)]
mod system {
    use std::fs::{self, Permissions};
    use std::os::unix::ffi::OsStrExt;
    use std::os::unix::fs::{MetadataExt, PermissionsExt};
    use std::path::Path;

    use interprocess::local_socket::GenericFilePath;

    use super::*;

    /// A socket's path holds 104 bytes on macOS, and 108 on Linux.
    const LONGEST_FOLDER: usize = 90;

    fn user() -> u32 {
        rustix::process::geteuid().as_raw()
    }

    pub fn shorten(folder: PathBuf) -> PathBuf {
        let bytes = folder.as_os_str().as_bytes();
        if bytes.len() <= LONGEST_FOLDER {
            return folder;
        }
        // Every release must arrive at the same name, which std's hashers do not promise.
        let hash = bytes.iter().fold(0_u64, |hash, &byte| hash.wrapping_mul(1_000_003).wrapping_add(byte.into()));
        format!("/tmp/bidi-browser-mcp-{}-{hash:x}", user()).into()
    }

    pub fn make_private(folder: &Path) -> io::Result<()> {
        if fs::symlink_metadata(folder)?.uid() != user() {
            return Err(io::Error::other("it belongs to another user"));
        }
        fs::set_permissions(folder, Permissions::from_mode(0o700))
    }

    pub fn name(socket: &Path) -> io::Result<Name<'static>> {
        socket.to_owned().to_fs_name::<GenericFilePath>()
    }

    pub fn listen(socket: &Path) -> io::Result<Listener> {
        let listener = ListenerOptions::new().name(name(socket)?).create_tokio()?;
        fs::set_permissions(socket, Permissions::from_mode(0o600))?;
        Ok(listener)
    }

    pub fn is_ours(stream: &Stream) -> bool {
        stream.peer_creds().is_ok_and(|peer| peer.euid() == Some(user()))
    }
}

/// The socket is a named pipe, whose default rights let only its owner and administrators write. Its name is random
/// and stands in a file in the user's profile, so that nobody else can take the name first.
#[cfg(windows)]
mod system {
    use std::path::Path;

    use interprocess::local_socket::GenericNamespaced;

    use super::*;

    pub fn shorten(folder: PathBuf) -> PathBuf {
        folder
    }

    pub fn make_private(_: &Path) -> io::Result<()> {
        Ok(())
    }

    pub fn name(socket: &Path) -> io::Result<Name<'static>> {
        std::fs::read_to_string(socket)?.to_ns_name::<GenericNamespaced>()
    }

    pub fn listen(socket: &Path) -> io::Result<Listener> {
        std::fs::write(socket, format!("bidi-browser-mcp-{:x}", fastrand::u128(..)))?;
        ListenerOptions::new().name(name(socket)?).create_tokio()
    }

    pub fn is_ours(_: &Stream) -> bool {
        true
    }
}
