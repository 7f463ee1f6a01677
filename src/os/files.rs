//! Files that only their owner can read, and writes that never leave half a file.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io::{self, Write};
use std::path::Path;

use crate::error::{Error, Result};

/// A text file as editors save it: UTF-8, or whatever its byte order mark says.
pub fn read_text(path: &Path) -> io::Result<String> {
    fs::read(path).map(decode)
}

/// A file's bytes; none when there is no file.
pub fn read_or_empty(path: &Path) -> Result<Vec<u8>> {
    match fs::read(path) {
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => Ok(Vec::new()),
        read => read.map_err(|cause| Error::file("read", path, cause)),
    }
}

/// Like [`read_text`], and empty when there is no file.
pub fn text_or_empty(path: &Path) -> Result<String> {
    read_or_empty(path).map(decode)
}

fn decode(bytes: Vec<u8>) -> String {
    encoding_rs::UTF_8.decode(&bytes).0.into_owned()
}

/// Creates a folder and its parents. Those that are new are for the owner alone.
pub fn private_dir(path: &Path) -> Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(path).map_err(|cause| Error::file("create", path, cause))
}

/// Opens a file for appending, and creates it, with its folder, for the owner alone.
pub fn private_file(path: &Path) -> Result<File> {
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    path.parent().map(private_dir).transpose()?;
    options.create(true).read(true).append(true).open(path).map_err(|cause| Error::file("open", path, cause))
}

/// Waits for the exclusive lock on `path`, which lasts as long as the returned file.
pub fn lock(path: &Path) -> Result<File> {
    let file = private_file(path)?;
    file.lock().map_err(|cause| Error::file("lock", path, cause))?;
    Ok(file)
}

/// Replaces a file in one step. An existing one keeps its permissions and any link to it; a new one is private.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> Result<()> {
    let real = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    let folder = real.parent().unwrap_or(Path::new("."));
    private_dir(folder)?;
    let write = || {
        let mut draft = tempfile::NamedTempFile::new_in(folder)?;
        draft.write_all(bytes)?;
        if let Ok(existing) = fs::metadata(&real) {
            draft.as_file().set_permissions(existing.permissions())?;
        }
        draft.as_file().sync_all()?;
        draft.persist(&real).map(drop).map_err(io::Error::from)
    };
    write().map_err(|cause| Error::file("write", path, cause))
}
