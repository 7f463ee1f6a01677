//! `config.toml`: flat keys, named as the settings are.

use std::path::Path;

use toml_edit::{Document, DocumentMut};

use super::{Given, Layer, Raw, known};
use crate::error::{Code, Error, Result};
use crate::os;

const MAX_SIZE: u64 = 1 << 20;

/// The file's text; empty when there is no file.
pub(super) fn read(path: &Path) -> Result<String> {
    if path.metadata().is_ok_and(|file| file.len() > MAX_SIZE) {
        return Err(Error::file("read", path, "it is larger than 1 MiB"));
    }
    os::text_or_empty(path)
}

fn place(path: &Path, text: &str, span: Option<std::ops::Range<usize>>) -> String {
    let before = text.bytes().take(span.map_or(0, |span| span.start));
    format!("{} line {}", path.display(), before.filter(|&byte| byte == b'\n').count() + 1)
}

fn document<'a>(path: &Path, text: &'a str) -> Result<Document<&'a str>> {
    Document::parse(text).map_err(|cause| {
        let problem = cause.message().replace('\n', "; ");
        Code::InvalidConfig
            .because(format!("{}: {problem}.", place(path, text, cause.span())))
            .fix(r#"Correct that line. Text goes in straight quotes: name = "value", or 'C:\path' for Windows paths."#)
    })
}

pub(super) fn parse(path: &Path, text: &str) -> Result<Layer> {
    let document = document(path, text)?;
    let mut layer = Layer::new();
    for (key, item) in document.iter() {
        let at = place(path, text, document.key(key).and_then(|key| key.span()));
        let name = known(key).map_err(|error| Error { message: format!("{at}: {}", error.message), ..error })?;
        let given = Given { label: format!("{key} ({at})"), raw: Raw::Absent };
        let raw = item.as_value().and_then(Raw::from_toml).ok_or_else(|| given.invalid("a plain value or a list"))?;
        if let Some(earlier) = layer.insert(name, Given { raw, ..given }) {
            let message = format!("{} is set again at {at}.", earlier.label);
            return Err(Code::InvalidConfig.because(message).fix("Keep one of the two."));
        }
    }
    Ok(layer)
}

/// Changes the file under a lock, keeping its comments. A file that does not parse is left as it is.
pub fn edit<T>(path: &Path, change: impl FnOnce(&mut DocumentMut) -> Result<T>) -> Result<T> {
    let _lock = os::lock(&super::machine::state_dir().join("config.lock"))?;
    let text = read(path)?;
    parse(path, &text)?;
    let mut document = document(path, &text)?.into_mut();
    let outcome = change(&mut document)?;
    os::write_atomically(path, toml_text(&document, &text).as_bytes())?;
    Ok(outcome)
}

/// `document` with the line ends of its `original` text. toml_edit writes its own as LF.
pub fn toml_text(document: &DocumentMut, original: &str) -> String {
    let text = document.to_string();
    if original.contains("\r\n") { text.replace("\r\n", "\n").replace('\n', "\r\n") } else { text }
}

/// The key under which `file` spells a setting, or would.
pub fn key_in(file: &DocumentMut, name: &str) -> String {
    file.iter().map(|(key, _)| key).find(|key| known(key).is_ok_and(|known| known == name)).unwrap_or(name).to_owned()
}
