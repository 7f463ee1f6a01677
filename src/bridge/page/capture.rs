//! Screenshots and PDFs.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::bidi::ContextId;
use crate::bridge::input::geometry::Rect;
use crate::bridge::{Bridge, Failure, Result};

/// BiDi's default of 1 cm, in inches. Both protocols default to US Letter.
const MARGIN: f64 = 1.0 / 2.54;

#[derive(Default, PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Origin {
    #[default]
    Viewport,
    Document,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Screenshot {
    context: ContextId,
    #[serde(default)]
    origin: Origin,
    clip: Option<Rect>,
}

pub async fn screenshot(bridge: &Bridge, Screenshot { context, origin, clip }: Screenshot) -> Result<Value> {
    if bridge.lock().frame(&context)?.parent.is_some() {
        return Err(Failure::unsupported("Chromium captures only top-level contexts"));
    }
    let session = bridge.session(&context).await?;
    let mut params = json!({ "optimizeForSpeed": true });
    if origin == Origin::Document || clip.is_some() {
        let metrics = bridge.call(&session, "Page.getLayoutMetrics", json!({})).await?;
        let viewport = Rect::viewport(&metrics);
        let bounds = if origin == Origin::Document { Rect::document(&metrics) } else { viewport };
        let wanted = clip.map_or(bounds, |rect| rect.moved_by(bounds.x, bounds.y));
        let area =
            wanted.within(bounds).ok_or_else(|| Failure::new("unable to capture screen", "The area is empty"))?;
        params["clip"] = json!({ "x": area.x, "y": area.y, "width": area.width, "height": area.height, "scale": 1 });
        // This resizes the page for a moment, so it is used only where it is needed.
        params["captureBeyondViewport"] = (!viewport.holds(area)).into();
    }
    let image = bridge.call(&session, "Page.captureScreenshot", params).await;
    image.map_err(|failure| failure.meaning("unable to capture screen"))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Print {
    context: ContextId,
    #[serde(default)]
    background: bool,
}

pub async fn print(bridge: &Bridge, Print { context, background }: Print) -> Result<Value> {
    bridge.lock().tab(&context)?;
    let session = bridge.session(&context).await?;
    let options = json!({
        "printBackground": background,
        "marginTop": MARGIN, "marginBottom": MARGIN, "marginLeft": MARGIN, "marginRight": MARGIN,
    });
    bridge.call(&session, "Page.printToPDF", options).await
}
