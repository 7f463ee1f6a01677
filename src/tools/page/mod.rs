//! `page`: going to pages and reading them.

mod navigation;
mod picturing;
mod reading;

pub use navigation::{address, travel};

use super::{Access, Tool};
use crate::config::Toolset;
use crate::page::act::Step;

pub fn tool() -> Tool {
    Tool::new(
        "page",
        "Open and read pages",
        Toolset::Core,
        "Open and read a page. navigate returns its snapshot: text, and uids (e5) for interact; a name ending \
         in ? is a guess. It never replaces the user's own page. find searches the whole page; content is Markdown.",
    )
    .action("navigate", Access::Write, navigation::navigate)
    .taking_context()
    .on_any_page()
    .on_tab("back", Access::Write, navigation::back)
    .on_any_page()
    .on_tab("forward", Access::Write, navigation::forward)
    .on_any_page()
    .on_tab("reload", Access::Write, navigation::reload)
    .on_any_page()
    .on_tab("snapshot", Access::Read, reading::snapshot)
    .telling_later_changes()
    .on_tab("content", Access::Read, reading::content)
    .on_tab("find", Access::Read, reading::find)
    .on_tab("forms", Access::Read, reading::forms)
    .on_tab("screenshot", Access::Read, picturing::screenshot)
    .on_tab("pdf", Access::Read, picturing::pdf)
    .on_tab("resize", Access::Write, picturing::resize)
    .step("wait", Access::Read, Step::Wait)
    .on_tab("dialog", Access::Write, navigation::dialog)
    .on_any_page()
}
