//! Screenshots and PDFs.

mod picture;
mod stage;

use std::path::PathBuf;

use base64::prelude::{BASE64_STANDARD, Engine};
use futures_util::FutureExt;
use picture::{Picture, Tag};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;
pub use stage::Wanted;
use stage::{Area, Scene, staged};

use super::snapshot::Element;
use super::{Tab, output};
use crate::error::{Code, Error, Result};
use crate::text::{Image, Render, Text};

/// The most that a browser is asked to draw, in device pixels.
const LONGEST_SIDE: f64 = 16_000.0;
const MOST_PIXELS: f64 = 40_000_000.0;
/// Below this scale ordinary text cannot be read.
const LEGIBLE: f64 = 0.4;

#[derive(Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Screenshot {
    pub width: u32,
    pub height: u32,
    /// The image's pixels to a CSS pixel.
    pub scale: f64,
    /// The page is larger than can be drawn, so this is its start.
    pub cut: bool,
    /// How many secrets and frames of other sites were left blank.
    pub hidden: usize,
    /// The saved image, at its full size.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub file: Option<PathBuf>,
    /// The elements whose uids are drawn.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub elements: Vec<Element>,
    #[serde(skip)]
    legend: Vec<String>,
    #[serde(skip)]
    image: Option<Image>,
}

impl Render for Screenshot {
    fn render(&self, text: &mut Text) {
        let scaled = if self.scale == 1.0 { String::new() } else { format!(", {}× CSS pixels", self.scale) };
        text.say(format!("screenshot {}×{}{scaled}", self.width, self.height));
        if self.cut {
            text.say("This is only the start; scroll to picture the rest.");
        }
        if self.scale < LEGIBLE {
            text.say("For detail, picture one element by uid, or the viewport.");
        }
        say_hidden(self.hidden, text);
        self.file.iter().for_each(|file| text.say(format!("saved {}", file.display())));
        text.quote(self.legend.join("\n"));
        text.image.clone_from(&self.image);
    }
}

fn say_hidden(count: usize, text: &mut Text) {
    if count > 0 {
        text.say(format!("Left blank: {count} (secrets, or frames of sites that are not allowed)."));
    }
}

#[derive(Deserialize)]
struct Encoded {
    data: String,
}

/// The area to picture, and whether that is less than was asked for.
fn framing(scene: &Scene, wanted: &Wanted) -> Result<(Area, bool)> {
    let area = match (&wanted.target, wanted.whole_page) {
        (Some(_), _) => scene.target.and_then(|area| area.within(scene.page)).ok_or_else(|| {
            Code::NotInteractable
                .because("That element is not drawn in the page.")
                .fix("Take a snapshot to see what is.")
        })?,
        (None, true) => scene.page,
        (None, false) => return Ok((scene.viewport, false)),
    };
    let width = area.width().min(LONGEST_SIDE / scene.ratio);
    let height = area.height().min(LONGEST_SIDE / scene.ratio).min(MOST_PIXELS / (width * scene.ratio * scene.ratio));
    Ok((
        Area { right: area.left + width, bottom: area.top + height, ..area },
        width < area.width() || height < area.height(),
    ))
}

pub async fn screenshot(tab: &Tab, wanted: &Wanted, save: bool) -> Result<Screenshot> {
    if let Some((document, node)) = &wanted.target {
        document.call::<(), _>("bringIntoView", node).await?;
    }
    let capture = |scene: &Scene| {
        let reply = framing(scene, wanted).map(|(area, _)| {
            let mut params = json!({ "context": tab.context });
            if wanted.target.is_some() || wanted.whole_page {
                let fits = area
                    .within(scene.viewport)
                    .is_some_and(|it| it.width() * it.height() == area.width() * area.height());
                let (origin, corner) = if fits { ("viewport", scene.viewport) } else { ("document", scene.page) };
                let (x, y) = (area.left - corner.left, area.top - corner.top);
                params["origin"] = origin.into();
                params["clip"] =
                    json!({ "type": "box", "x": x, "y": y, "width": area.width(), "height": area.height() });
            }
            tab.send::<Encoded>("browsingContext.captureScreenshot", params)
        });
        async { reply?.await }
    };
    // Chromium draws on a 17 ms beat, which looking at the page first would often miss.
    let plain = wanted.target.is_none() && !wanted.whole_page && !tab.events.state().has_frames(&tab.context);
    let early = plain.then(|| tab.send("browsingContext.captureScreenshot", json!({ "context": tab.context })).boxed());
    let (scene, Encoded { data }) = staged(tab, wanted, early, capture).await?;
    let (area, cut) = framing(&scene, wanted)?;

    let (mut tags, mut elements, mut legend) = (Vec::new(), Vec::new(), Vec::new());
    let mut room = tab.limit;
    for (document, control, place) in &scene.labels {
        let Some(place) = place.within(area) else { continue };
        let (x, y) = ((place.left - area.left) / area.width(), (place.top - area.top) / area.height());
        tags.push(Tag { uid: document.uid(control.number).to_string(), x, y });
        elements.push(Element::of(control, document));
        let line = control.line(document);
        room = room.saturating_sub(line.chars().count() + 1);
        legend.extend((room > 0).then_some(line));
    }
    let file = save.then(|| keep(tab, "screenshot", "png", &data)).transpose()?;
    let fitted = tokio::task::spawn_blocking(move || picture::fit(&data, &tags));
    let Picture { image, width, height } = fitted.await.map_err(Error::internal)??;
    let (drawn, side) = (f64::from(width.max(height)), area.width().max(area.height()));
    let scale = if (drawn - side).abs() < 1.5 { 1.0 } else { (drawn / side * 100.0).round() / 100.0 };
    Ok(Screenshot { width, height, scale, cut, hidden: scene.hidden, file, elements, legend, image: Some(image) })
}

#[derive(Serialize, JsonSchema)]
pub struct Pdf {
    pub file: PathBuf,
    /// How many secrets and frames of other sites were left blank.
    pub hidden: usize,
}

impl Render for Pdf {
    fn render(&self, text: &mut Text) {
        text.say(format!("saved {}", self.file.display()));
        say_hidden(self.hidden, text);
    }
}

/// Prints the page, or saves the file that it is a viewer of.
pub async fn pdf(tab: &Tab) -> Result<Pdf> {
    let viewed: Option<String> = tab.document(&tab.context).await?.call("viewedPdf", ()).await?;
    let (data, hidden) = match viewed {
        Some(data) => (data, 0),
        None => {
            let print =
                |_: &Scene| tab.send("browsingContext.print", json!({ "context": tab.context, "background": true }));
            let (scene, Encoded { data }) = staged(tab, &Wanted::default(), None, print).await?;
            (data, scene.hidden)
        }
    };
    Ok(Pdf { file: keep(tab, "page", "pdf", &data)?, hidden })
}

fn keep(tab: &Tab, kind: &str, extension: &str, base64: &str) -> Result<PathBuf> {
    output::save(&tab.policy.settings, kind, extension, &BASE64_STANDARD.decode(base64).map_err(Error::internal)?)
}
