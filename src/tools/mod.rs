//! The tools, and the one path by which every caller reaches them.

mod arguments;
mod browser;
mod call;
mod catalog;
mod cleanup;
mod console;
mod context;
mod devtools;
mod emulate;
mod extensions;
mod interact;
mod listing;
mod network;
mod observe;
mod page;
mod path;
mod ping;
mod reply;
mod schema;
mod script;
mod shorten;
mod spaces;
mod storage;
mod tabs;
mod tool;

use call::Call;
pub use catalog::catalog;
use once_cell::sync::Lazy;
pub use path::{Request, run};
pub use reply::Reply;
pub use tool::Tool;
use tool::{Access, NoArguments};

use crate::config::Toolset;

static TOOLS: Lazy<Vec<Tool>> = Lazy::new(|| {
    vec![
        page::tool(),
        interact::tool(),
        tabs::tool(),
        script::tool(),
        console::tool(),
        observe::tool(),
        context::tool(),
        spaces::tool(),
        browser::tool(),
        cleanup::tool(),
        ping::tool(),
        network::tool(),
        storage::tool(),
        emulate::tool(),
        extensions::tool(),
        devtools::tool(),
    ]
});

/// The tools of a toolset, in the order in which a model should meet them.
pub fn offered(toolset: Toolset) -> impl Iterator<Item = &'static Tool> {
    TOOLS.iter().filter(move |tool| tool.toolset <= toolset)
}
