//! An agent's own script, run in the page's realm: once, and only in the document whose site was checked.

use serde::Deserialize;
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::uids::left_document;
use super::{Document, Tab};
use crate::bidi::{ContextId, Evaluation, SharedId, Values};
use crate::error::{Code, Error, Result};
use crate::events::State;
use crate::transport::mend;

const EVALUATE: &str = include_str!("injected/evaluate.js");

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Pin {
    handle: String,
    shared_id: SharedId,
}

#[derive(Deserialize)]
struct Json {
    value: Option<String>,
}

fn thrown(text: String) -> Error {
    Code::ScriptError.because("The script failed.").fix("Correct it and call again.").quote(text)
}

/// The value of `source`, or `None` for `undefined`. With `node`, the script is given that element.
pub async fn evaluate(document: &Document, node: Option<u32>, source: &str) -> Result<Option<Value>> {
    let (tab, target) = (&document.tab, json!({ "context": document.context() }));
    // Firefox runs a script again in the next document if its own goes. A handle as `this` makes that second try fail.
    let pin = json!({ "expression": "document", "target": target, "awaitPromise": false, "resultOwnership": "root" });
    let pin = match tab.send::<Evaluation<Pin>>("script.evaluate", pin).await {
        Err(Error { code: Code::TabNotFound, .. }) if *document.context() != tab.context => Err(left_document()),
        pin => pin?.outcome().map_err(thrown),
    }?;
    let outcome = run(document, &pin, node, source).await;
    tab.bidi.post("script.disown", json!({ "handles": [pin.handle], "target": target }));
    outcome
}

async fn run(document: &Document, pin: &Pin, node: Option<u32>, source: &str) -> Result<Option<Value>> {
    let (tab, context) = (&document.tab, document.context());
    if !document.exchange::<bool>("isDocument", Value::Null, std::slice::from_ref(&pin.shared_id)).await?.0 {
        return Err(left_document());
    }
    let mut arguments = vec![json!({ "type": "string", "value": source })];
    if let Some(node) = node {
        arguments.push(json!({ "sharedId": document.share(node).await? }));
    }
    let call = json!({
        "functionDeclaration": EVALUATE, "this": { "handle": pin.handle }, "arguments": arguments,
        "target": { "context": context }, "awaitPromise": true,
    });
    let since = tab.events.state().now();
    let left = |state: &mut State| state.navigation(context).is_none_or(|now| now.committed > since).then_some(());
    let evaluation = tokio::select! {
        biased;
        evaluation = tab.send::<Evaluation<Json>>("script.callFunction", call) => evaluation,
        () = tab.events.until(left) => Err(left_document()),
    };
    let json = match evaluation {
        Err(Error { code: Code::StaleUid, .. }) => Err(Code::ScriptError
            .because("The page navigated before the script gave its value. The script was not run again.")
            .fix("Take a snapshot to see what it did.")),
        evaluation => evaluation?.outcome().map_err(thrown),
    }?;
    json.value.map(|json| serde_json::from_str(&mend(json)).map_err(Error::internal)).transpose()
}

/// The value of `source` in the innermost frame of a page that the debugger holds.
pub async fn evaluate_paused(tab: &Tab, context: &ContextId, source: &str) -> Result<Option<Value>> {
    let params = json!({
        "expression": source, "target": { "context": context }, "awaitPromise": false,
        "serializationOptions": { "maxObjectDepth": 4 },
    });
    let raw = tab.bidi.send::<Evaluation<Box<RawValue>>>("script.evaluate", params).await?.outcome().map_err(thrown)?;
    Ok(Some(Values::new(4, 5000).read(&raw)).filter(|value| value != "[undefined]"))
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Form {
    Expression,
    Statements,
}

/// Passes only if `source` is whole, so that it cannot reach out of the code that is put around it.
pub async fn parse(tab: &Tab, source: &str) -> Result<Form> {
    Ok(tab.read(&tab.context, "parse", source).await?.1)
}
