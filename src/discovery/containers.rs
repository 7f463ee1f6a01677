//! The names of a Firefox profile's containers, which BiDi does not tell.
//!
//! BiDi lists containers in the order that `containers.json` had when the browser was first debugged, and new ones
//! after them. Position is the only link between the two, so it is used only while that order can be vouched for.

use std::path::Path;

use serde::Deserialize;

use super::{Family, port_file};
use crate::os;

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Identity {
    /// Firefox's own number, which it never reuses.
    pub user_context_id: u32,
    public: bool,
    name: Option<String>,
    /// The four built-in containers have this in place of a name: `user-context-work`.
    l10n_id: Option<String>,
}

impl Identity {
    /// A built-in container's is in English. One that was made over BiDi has only a random one, which is left out.
    pub fn name(&self) -> Option<String> {
        let built_in = || {
            let (initial, rest) = self.l10n_id.as_ref()?.strip_prefix("user-context-")?.split_at_checked(1)?;
            Some(initial.to_uppercase() + rest)
        };
        let is_random = |name: &String| name.strip_prefix("webdriver-").is_some_and(|uuid| uuid.len() == 36);
        self.name.clone().filter(|name| !name.is_empty() && !is_random(name)).or_else(built_in)
    }
}

#[derive(Default)]
pub struct Identities {
    pub list: Vec<Identity>,
    /// Whether `list` is in BiDi's order: it is untouched since the browser started, or has never been rearranged.
    pub in_order: bool,
}

pub fn identities(profile: &Path) -> Identities {
    #[derive(Deserialize)]
    struct File {
        identities: Vec<Identity>,
    }
    let file = profile.join("containers.json");
    let read = os::read_text(&file).ok().and_then(|text| serde_json::from_str::<File>(&text).ok());
    let list: Vec<_> = read.into_iter().flat_map(|file| file.identities).filter(|identity| identity.public).collect();
    let modified = |file: &Path| file.metadata().and_then(|about| about.modified()).ok();
    let untouched = modified(&file) < modified(&port_file(profile, Family::Firefox));
    Identities { in_order: untouched || list.is_sorted_by_key(|identity| identity.user_context_id), list }
}
