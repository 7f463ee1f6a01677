//! The WebDriver BiDi protocol, as far as we use it. Knows nothing of tools, tabs or policy.

mod client;
mod held;
mod message;
mod script;
mod value;

use serde::{Deserialize, Serialize};

pub use client::{Client, Listener};
pub use held::{Held, Made};
pub use message::{Failure, Fault, Incoming};
pub use script::{Evaluation, RealmInfo, Realms, StackTrace};
pub use value::{Values, plain};

/// Declares a newtype for one of the protocol's string ids.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, schemars::JsonSchema)]
        pub struct $name(pub String);
    };
}

id! {
    /// A browsing context: a tab or a frame.
    ContextId
}
id! {
    /// A user context: a Firefox container or a Chromium browser context.
    UserContextId
}
id! {
    /// The script environment of a document or a worker.
    RealmId
}
id! {
    /// A request, with all the hops of its redirects.
    RequestId
}
id! {
    /// A node, as the browser names it across realms.
    SharedId
}

/// A browsing context, as `getTree` and the context events describe it.
#[derive(Clone, Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ContextInfo {
    pub context: ContextId,
    pub url: String,
    pub user_context: UserContextId,
    pub parent: Option<ContextId>,
    pub original_opener: Option<ContextId>,
    pub children: Option<Vec<ContextInfo>>,
    /// A tab's title. Only the bridge sends it, as it can without waking the tab.
    #[serde(rename = "bridge:title")]
    pub title: Option<String>,
    /// The bridge's word that this tab is in front of its window.
    #[serde(rename = "bridge:active", default)]
    pub active: bool,
}

#[derive(Debug, Deserialize)]
pub struct Tree {
    pub contexts: Vec<ContextInfo>,
}
