//! What happened in a tab after the last reply about it, which heads the next one.

use std::time::Duration;

use super::effect::popups;
use crate::error::Result;
use crate::page::problems::Problems;
use crate::page::{Tab, snapshot};
use crate::text::{self, Render, Text};

/// How long a page gets to say what changed, when the call is about something else.
const PATIENCE: Duration = Duration::from_secs(1);

/// Tells what events have said. Only `with_changes`, and in the first call after an action, is the page asked too.
pub async fn tell(tab: &Tab, with_changes: bool) {
    let mut text = Text::default();
    let since = tab.events.state().tabs.get_mut(&tab.context).and_then(|tab| tab.acted.take());
    if let Some(since) = since {
        popups(tab, since).await.iter().for_each(|popup| text.quote(popup.to_string()));
        let mut state = tab.events.state();
        let downloads = state.tabs.get(&tab.context).into_iter().flat_map(|tab| tab.downloads.iter());
        for download in downloads.filter(|download| download.at > since) {
            text.quote(download.clone().visible(&tab.policy).to_string());
        }
        let moved = state.navigation(&tab.context).filter(|now| now.committed.max(now.moved) > since);
        if let Some(now) = moved.filter(|now| tab.policy.allows(&now.url)) {
            text.quote(format!("now at {}", text::line(&now.url, 300)));
        }
    }
    Problems::late(tab).await.render(&mut text);
    note(tab, text);
    if with_changes && since.is_some_and(|since| tab.navigation().started.max(tab.navigation().committed) <= since) {
        tab.within(PATIENCE, tell_changes(tab)).await;
    }
}

/// Tells how the page differs from what the agent last saw of it.
pub async fn tell_changes(tab: &Tab) -> Result<()> {
    let mut text = Text::default();
    snapshot::changes(&Tab { limit: tab.limit / 4, ..tab.clone() }).await?.render(&mut text);
    note(tab, text);
    Ok(())
}

fn note(tab: &Tab, text: Text) {
    for line in text.page.iter().flat_map(|lines| lines.lines()) {
        tab.notes.quote(format!("earlier: {line}"));
    }
}
