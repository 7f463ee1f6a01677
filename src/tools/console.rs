//! `console`: what a tab's page logged and threw.

use std::collections::HashMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::listing::{self, Listing};
use super::{Access, Call, NoArguments, Tool};
use crate::config::Toolset;
use crate::error::Result;
use crate::events::{Entry, Level, TabId};
use crate::page::Tab;
use crate::page::problems::{logged, short, times};
use crate::text::{self, Render, Text};

pub fn tool() -> Tool {
    Tool::new("console", "Console", Toolset::Core, "The page's console messages and errors.")
        .on_tab("list", Access::Read, list)
        .on_any_page()
        .on_tab("clear", Access::Read, clear)
        .on_any_page()
}

#[derive(Deserialize, JsonSchema)]
struct Filter {
    /// And above
    level: Option<Level>,
    limit: Option<usize>,
    text: Option<String>,
    /// Earlier pages too
    #[serde(default)]
    all: bool,
}

#[derive(Serialize, JsonSchema)]
struct Message {
    level: Level,
    text: String,
    context: TabId,
    count: usize,
    stack: Vec<String>,
}

impl Message {
    fn line(&self) -> String {
        let stack: String = self.stack.iter().map(|frame| format!("\n  at {frame}")).collect();
        format!("{}: {}{}{stack}", self.level.name(), self.text.replace('\n', "\n  "), times(self.count))
    }
}

#[derive(Serialize, JsonSchema)]
struct Messages {
    entries: Vec<Message>,
    #[serde(flatten)]
    listing: Listing,
}

impl Render for Messages {
    fn render(&self, text: &mut Text) {
        text.say(self.listing.heading(self.entries.len(), "console entries"));
        self.entries.iter().for_each(|message| text.quote(message.line()));
    }
}

async fn list(call: Call, tab: Tab, Filter { level, limit, text, all }: Filter) -> Result<Messages> {
    call.admit_tab(&tab).await?;
    let page = tab.events.state().navigation(&tab.context).cloned().unwrap_or_default();
    // A document's first lines can come before the news of its arrival.
    let asked_for = page.started.min(page.committed);
    let current = |entry: &Entry| all || entry.at > page.committed || entry.realm.at > asked_for;
    let entries = logged(&tab, |entry| current(entry) && Some(entry.level) >= level).await;

    let wanted = text.unwrap_or_default().to_lowercase();
    let (mut messages, mut places) = (Vec::<Message>::new(), HashMap::new());
    for Entry { level, text, stack, count, .. } in entries.iter().rev() {
        let place = *places.entry((level, text, stack)).or_insert(messages.len());
        match messages.get_mut(place) {
            Some(repeated) => repeated.count += count,
            None => {
                let stack = stack.iter().map(|frame| short(&tab, frame)).collect();
                let text = tab.policy.secrets.redact(text);
                messages.push(Message { level: *level, text, context: tab.id, count: *count, stack });
            }
        }
    }
    // Only masked text is searched, or a search would spell out a secret.
    messages.retain(|message| message.text.to_lowercase().contains(&wanted));
    let share = (tab.limit / messages.len().clamp(1, 10)).max(200);
    for message in messages.iter_mut().filter(|message| text::head(&message.text, share) != message.text) {
        message.text = format!("{}… (cut; filter by text for more)", text::head(&message.text, share - 100));
    }
    let dropped = tab.events.state().tabs.get(&tab.context).map_or(0, |tab| tab.console.entries.dropped);
    let (entries, listing) = listing::newest(&tab, messages, limit, dropped, Message::line);
    Ok(Messages { entries, listing })
}

#[derive(Serialize, JsonSchema)]
struct Cleared {
    cleared: usize,
}

impl Render for Cleared {
    fn render(&self, text: &mut Text) {
        text.say(format!("cleared {} console entries", self.cleared));
    }
}

/// Forgets our copy. The browser's own console keeps its lines.
async fn clear(_: Call, tab: Tab, _: NoArguments) -> Result<Cleared> {
    let entries = tab.events.state().tabs.get_mut(&tab.context).map(|tab| std::mem::take(&mut tab.console.entries));
    Ok(Cleared {
        cleared: entries.unwrap_or_default().iter().filter(|entry| entry.realm.is_allowed(&tab.policy)).count(),
    })
}
