//! The page as text.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Tab;
use crate::error::Result;
use crate::text::{Render, Text};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Snapshot {
    pub url: String,
    pub title: String,
    pub text: String,
}

impl Render for Snapshot {
    fn render(&self, text: &mut Text) {
        text.quote(format!("{} | {}\n{}", self.title, self.url, self.text));
    }
}

/// The view that an agent gets on arriving at a page.
pub async fn first_view(tab: &Tab) -> Result<Snapshot> {
    Ok(tab.read(&tab.context, "snapshot", ()).await?.1)
}
