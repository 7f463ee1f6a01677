//! Zen's spaces and their tabs, as its session file last recorded them. Zen 1.18 and later have the file.

use std::path::Path;
use std::time::Duration;

use serde::Deserialize;

use crate::error::{Code, Error, Result};
use crate::transport::mend;

const FILE: &str = "zen-sessions.jsonlz4";
/// Then the size, in four bytes, and one LZ4 block.
const MAGIC: &[u8] = b"mozLz40\0";
const MAX_SIZE: usize = 256 << 20;

#[derive(Deserialize)]
pub struct Session {
    #[serde(default)]
    pub spaces: Vec<Space>,
    #[serde(default)]
    tabs: Vec<SavedTab>,
    /// How long ago it was saved.
    #[serde(skip)]
    pub age: Duration,
}

#[derive(Deserialize)]
pub struct Space {
    pub uuid: String,
    pub name: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SavedTab {
    zen_workspace: Option<String>,
    zen_is_empty: Option<bool>,
    pub zen_essential: Option<bool>,
    pub pinned: Option<bool>,
    entries: Option<Vec<Page>>,
    /// The current one of `entries`, counted from 1.
    index: Option<usize>,
}

#[derive(Deserialize)]
pub struct Page {
    #[serde(default)]
    pub url: String,
    pub title: Option<String>,
}

impl Session {
    /// `None` for a profile without the file.
    pub fn read(profile: &Path) -> Result<Option<Self>> {
        let path = profile.join(FILE);
        let Ok(about) = path.metadata() else { return Ok(None) };
        let unreadable = |problem: &str| {
            Code::Unsupported
                .because(format!("Zen's session file cannot be read: {problem}."))
                .fix("Call again once Zen has saved it anew, or use tabs.list.")
        };
        if about.len() > MAX_SIZE as u64 {
            return Err(unreadable(TOO_LARGE));
        }
        let bytes = std::fs::read(&path).map_err(|cause| Error::file("read", &path, cause))?;
        let age = about.modified().ok().and_then(|saved| saved.elapsed().ok()).unwrap_or_default();
        Ok(Some(Self { age, ..Self::decode(&bytes).map_err(unreadable)? }))
    }

    /// An error never quotes the file, which holds the pages of every site.
    fn decode(bytes: &[u8]) -> Result<Self, &'static str> {
        let damaged = "it is damaged";
        let (size, block) = bytes.strip_prefix(MAGIC).and_then(<[u8]>::split_first_chunk).ok_or(damaged)?;
        let size = Some(u32::from_le_bytes(*size) as usize).filter(|&size| size <= MAX_SIZE).ok_or(TOO_LARGE)?;
        let json = lz4_flex::block::decompress(block, size).map_err(|_| damaged)?;
        let json = mend(String::from_utf8(json).map_err(|_| damaged)?);
        serde_json::from_str(&json).map_err(|_| "its format is not the one that we know")
    }

    /// Every real tab with the page that it shows.
    pub fn tabs(&self) -> impl Iterator<Item = (&SavedTab, &Page)> {
        self.tabs.iter().filter(|tab| tab.zen_is_empty != Some(true)).filter_map(|tab| {
            let entries = tab.entries.as_ref()?;
            Some((tab, tab.index.and_then(|index| entries.get(index.checked_sub(1)?)).or(entries.last())?))
        })
    }
}

const TOO_LARGE: &str = "it holds more than 256 MiB";

impl SavedTab {
    /// An essential tab that belongs to no space shows in all.
    pub fn is_in(&self, space: &Space) -> bool {
        self.zen_workspace.as_ref().map_or(self.zen_essential == Some(true), |uuid| *uuid == space.uuid)
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn a_whole_file_is_read_and_a_cut_one_is_refused(name in "\\PC{0,40}", cut: prop::sample::Index) {
            let json = serde_json::json!({ "spaces": [{ "uuid": "{a}", "name": name }], "tabs": [] }).to_string();
            let file = [MAGIC, &lz4_flex::block::compress_prepend_size(json.as_bytes())].concat();
            prop_assert_eq!(Session::decode(&file).unwrap().spaces.remove(0).name, Some(name));
            prop_assert!(Session::decode(&file[..cut.index(file.len())]).is_err());
        }
    }
}
