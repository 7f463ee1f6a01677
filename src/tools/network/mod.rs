//! `network`: a tab's requests, and stand-ins for their answers.

mod har;
mod requests;
mod rules;
mod shown;

use super::{Access, Tool};
use crate::config::Toolset;
use crate::policy::Gate;

pub use rules::add as add_rule;

pub fn tool() -> Tool {
    Tool::new(
        "network",
        "Requests",
        Toolset::Network,
        "A tab's requests since you first used it. wait takes one made since your last action. mock, block and auth \
         (HTTP login; set it before navigating) hold in the tabs you act in, until unmock. har saves a file.",
    )
    .on_tab("list", Access::Read, requests::list)
    .on_any_page()
    .action("detail", Access::Read, requests::detail)
    .taking_context()
    .on_any_page()
    .on_tab("wait", Access::Read, requests::wait)
    .on_any_page()
    .action("mock", Access::Write, rules::mock)
    .taking_context()
    .gated(Gate::Intercept)
    .on_any_page()
    .action("block", Access::Write, rules::block)
    .taking_context()
    .gated(Gate::Intercept)
    .on_any_page()
    .action("unmock", Access::Write, rules::unmock)
    .taking_context()
    .action("auth", Access::Write, rules::auth)
    .taking_context()
    .on_any_page()
    .action("cache", Access::Write, rules::cache)
    .taking_context()
    .on_any_page()
    .on_tab("har", Access::Read, har::save)
    .on_any_page()
}
