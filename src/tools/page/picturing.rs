//! The actions of `page` that picture it, and the one that sets the size at which it is drawn.

use std::ops::RangeInclusive;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::error::{Code, Result};
use crate::page::capture::{self, Pdf, Screenshot, Wanted};
use crate::page::snapshot::{self, Snapshot};
use crate::page::{Tab, Uid};
use crate::text::{Render, Text};
use crate::tools::{Call, NoArguments};

const SIDES: RangeInclusive<u32> = 100..=8000;

#[derive(Default, Deserialize, JsonSchema)]
#[serde(default, rename_all = "camelCase")]
pub struct Shot {
    uid: Option<String>,
    full_page: bool,
    /// Draw uids
    labels: bool,
    save: bool,
}

pub async fn screenshot(_: Call, tab: Tab, Shot { uid, full_page, labels, save }: Shot) -> Result<Screenshot> {
    if uid.is_some() && full_page {
        return Err(Code::InvalidArgument
            .because("uid and fullPage both say what to picture.")
            .fix("Give one of them."));
    }
    let target = uid.map(|uid| tab.node(Uid::parse(&uid)?)).transpose()?;
    capture::screenshot(&tab, &Wanted { target, labels, whole_page: full_page }, save).await
}

pub async fn pdf(_: Call, tab: Tab, _: NoArguments) -> Result<Pdf> {
    capture::pdf(&tab).await
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Size {
    width: u32,
    height: u32,
}

#[derive(Serialize, JsonSchema)]
pub struct Resized {
    #[serde(flatten)]
    size: Size,
    #[serde(flatten)]
    screen: Snapshot,
}

impl Render for Resized {
    fn render(&self, text: &mut Text) {
        text.say(format!("viewport {}×{}", self.size.width, self.size.height));
        self.screen.render(text);
    }
}

pub async fn resize(_: Call, tab: Tab, size: Size) -> Result<Resized> {
    if !SIDES.contains(&size.width) || !SIDES.contains(&size.height) {
        let fix = format!("Give each in CSS pixels, from {} to {}.", SIDES.start(), SIDES.end());
        return Err(Code::InvalidArgument.because("width or height is out of range.").fix(fix));
    }
    let params = json!({ "context": tab.context, "viewport": size });
    tab.send::<serde::de::IgnoredAny>("browsingContext.setViewport", params).await?;
    let (_, size) = tab.read(&tab.context, "resized", ()).await?;
    Ok(Resized { size, screen: snapshot::screen(&tab).await? })
}
