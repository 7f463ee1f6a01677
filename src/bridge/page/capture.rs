//! Screenshots and PDFs.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::bidi::ContextId;
use crate::bridge::input::geometry::Rect;
use crate::bridge::script::values::Node;
use crate::bridge::{Bridge, Failure, Result};
use crate::cdp::{Field, compact};

const CM_PER_INCH: f64 = 2.54;

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Origin {
    #[default]
    Viewport,
    Document,
}

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
enum Clip {
    Box(Rect),
    Element { element: Node },
}

#[derive(Deserialize)]
struct Format {
    r#type: String,
    quality: Option<f64>,
}

#[derive(Deserialize)]
pub struct Screenshot {
    context: ContextId,
    #[serde(default)]
    origin: Origin,
    clip: Option<Clip>,
    format: Option<Format>,
}

pub async fn screenshot(bridge: &Bridge, Screenshot { context, origin, clip, format }: Screenshot) -> Result<Value> {
    if bridge.lock().frame(&context)?.parent.is_some() {
        return Err(Failure::unsupported("Chromium captures only top-level contexts"));
    }
    let session = bridge.session(&context).await?;
    let mut params = json!({ "optimizeForSpeed": true });
    if let Some(Format { r#type, quality }) = format {
        params["format"] = r#type.trim_start_matches("image/").into();
        params["quality"] = quality.map(|quality| (quality * 100.0).round() as u8).into();
    }
    if origin == Origin::Document || clip.is_some() {
        let metrics = bridge.call(&session, "Page.getLayoutMetrics", json!({})).await?;
        let viewport = Rect::viewport(&metrics);
        let bounds = if origin == Origin::Document { Rect::document(&metrics) } else { viewport };
        let wanted = match clip {
            None => bounds,
            Some(Clip::Box(rect)) => rect.moved_by(bounds.x, bounds.y),
            Some(Clip::Element { element }) => {
                let node = bridge.lock().backend_node(&context, &element)?;
                let model = bridge.call(&session, "DOM.getBoxModel", json!({ "backendNodeId": node })).await;
                let model = model.map_err(|failure| failure.meaning("unable to capture screen"))?;
                Rect::around(&model["model"]["border"]).moved_by(viewport.x, viewport.y)
            }
        };
        let area =
            wanted.within(bounds).ok_or_else(|| Failure::new("unable to capture screen", "The area is empty"))?;
        params["clip"] = json!({ "x": area.x, "y": area.y, "width": area.width, "height": area.height, "scale": 1 });
        // This resizes the page for a moment, so it is used only where it is needed.
        params["captureBeyondViewport"] = (!viewport.holds(area)).into();
    }
    let image = bridge.call(&session, "Page.captureScreenshot", compact(params)).await;
    image.map_err(|failure| failure.meaning("unable to capture screen"))
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Print {
    context: ContextId,
    #[serde(default)]
    background: bool,
    #[serde(default)]
    margin: Value,
    orientation: Option<String>,
    #[serde(default)]
    page: Value,
    #[serde(default)]
    page_ranges: Value,
    scale: Option<f64>,
}

pub async fn print(bridge: &Bridge, params: Print) -> Result<Value> {
    bridge.lock().tab(&params.context)?;
    let session = bridge.session(&params.context).await?;
    let inches = |length: &Value, default: f64| length.as_f64().unwrap_or(default) / CM_PER_INCH;
    let range = |range: &Value| range.as_str().map_or_else(|| range.to_string(), str::to_owned);
    let options = compact(json!({
        "printBackground": params.background,
        "landscape": params.orientation.as_deref() == Some("landscape"),
        "scale": params.scale,
        "paperWidth": inches(&params.page["width"], 21.59),
        "paperHeight": inches(&params.page["height"], 27.94),
        "marginTop": inches(&params.margin["top"], 1.0),
        "marginBottom": inches(&params.margin["bottom"], 1.0),
        "marginLeft": inches(&params.margin["left"], 1.0),
        "marginRight": inches(&params.margin["right"], 1.0),
        "pageRanges": params.page_ranges.list().iter().map(range).collect::<Vec<_>>().join(","),
    }));
    bridge.call(&session, "Page.printToPDF", options).await
}
