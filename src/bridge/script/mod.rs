//! BiDi's `script` and `log` modules.
//!
//! A call takes one CDP round trip, and one before that if it has nodes among its arguments. Its result comes serialized
//! with the reply, as a script that starts a navigation could not be asked for it afterwards.

mod arguments;
pub mod log;
pub mod preload;
pub mod preview;
pub mod realms;
pub mod values;

use serde::Deserialize;
use serde_json::{Value, json};

use self::arguments::{Local, Temporaries};
use self::realms::{Realm, Target};
use self::values::Serialization;
use super::{Bridge, Failure, Result};
use crate::cdp::Field;

/// How often a script runs, at most, when its document goes before it ends. Firefox has the same rule.
const ATTEMPTS: usize = 10;

/// V8 sends a serialized string twice, unless it is inside an object. This wraps a function so that a long one is.
const BOX_LONG_TEXT: &str = "(call => async function (...all) { const result = await call.apply(this, all); \
    return typeof result === 'string' && result.length > 4096 ? { 'bridge:text': result } : result })";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    target: Target,
    await_promise: bool,
    result_ownership: Option<String>,
    #[serde(default)]
    serialization_options: Serialization,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    function_declaration: String,
    #[serde(default)]
    arguments: Vec<Local>,
    this: Option<Handle>,
    #[serde(flatten)]
    options: Options,
}

#[derive(Deserialize)]
struct Handle {
    handle: String,
}

#[derive(Deserialize)]
pub struct Evaluate {
    expression: String,
    #[serde(flatten)]
    options: Options,
}

enum Script<'a> {
    Call(&'a Call),
    Expression(&'a str),
}

pub async fn call_function(bridge: &Bridge, call: Call) -> Result<Value> {
    run(bridge, &Script::Call(&call), &call.options).await
}

pub async fn evaluate(bridge: &Bridge, Evaluate { expression, options }: Evaluate) -> Result<Value> {
    run(bridge, &Script::Expression(&expression), &options).await
}

async fn run(bridge: &Bridge, script: &Script<'_>, options: &Options) -> Result<Value> {
    for _ in 0..ATTEMPTS {
        let realm = bridge.realm(&options.target).await?;
        match run_in(bridge, &realm, script, options).await {
            Err(_) if bridge.has_lost(&realm).await => {}
            Err(failure) if failure.message.starts_with("Could not find object") => {
                return Err(failure.meaning("no such handle"));
            }
            outcome => return outcome,
        }
    }
    Err(Failure::unknown("The page kept navigating while the script ran"))
}

async fn run_in(bridge: &Bridge, realm: &Realm, script: &Script<'_>, options: &Options) -> Result<Value> {
    let mut temporaries = Temporaries::new(bridge, realm);
    let paused = bridge.lock().paused_frame(realm).cloned();
    // V8 awaits even a plain value in a microtask, and a paused page runs none.
    let awaits = options.await_promise && paused.is_none();
    let mut params = json!({
        "awaitPromise": awaits,
        "serializationOptions": options.serialization_options.for_cdp(),
    });
    // A page could tamper with the wrapper in its own realm.
    let boxes = awaits && realm.sandbox.is_some() && options.serialization_options.max_object_depth != Some(0);
    let method = match script {
        Script::Call(Call { function_declaration: function, arguments, this, .. }) => {
            params["functionDeclaration"] = format!("{}({function}\n)", if boxes { BOX_LONG_TEXT } else { "" }).into();
            if let Some(Handle { handle }) = this {
                params["objectId"] = realm.object(handle)?.into();
            }
            params["arguments"] = temporaries.arguments(arguments).await?;
            "Runtime.callFunctionOn"
        }
        Script::Expression(expression) => {
            params["expression"] = (*expression).into();
            match paused.filter(|_| realm.sandbox.is_none()) {
                Some(frame) => {
                    params["callFrameId"] = frame;
                    "Debugger.evaluateOnCallFrame"
                }
                None => "Runtime.evaluate",
            }
        }
    };
    if params.get("objectId").is_none() {
        params["uniqueContextId"] = realm.id.as_str().into();
    }
    let mut reply = bridge.call(&realm.session, method, params).await?;
    if options.await_promise && !awaits && reply["result"]["subtype"] == "promise" {
        let promise = reply["result"]["objectId"].text();
        temporaries.add(promise);
        reply = bridge.call(&realm.session, "Runtime.awaitPromise", json!({ "promiseObjectId": promise })).await?;
    }

    let mut object = reply["result"].take();
    let mut value = remote_value(bridge, realm, &mut object, &options.serialization_options).await;
    let id = object["objectId"].text();
    if boxes && value["value"][0][0] == "bridge:text" {
        value = value["value"][0][1].take();
        temporaries.add(id);
    } else if options.result_ownership.as_deref() == Some("root") && !id.is_empty() {
        value["handle"] = realm.handle(id).into();
    } else {
        temporaries.add(id);
    }

    let mut result = json!({ "type": "success", "realm": realm.id });
    match reply.get("exceptionDetails") {
        None => result["result"] = value,
        Some(details) => {
            result["type"] = "exception".into();
            result["exceptionDetails"] = json!({
                "text": log::thrown_text(details),
                "exception": value,
                "lineNumber": details["lineNumber"],
                "columnNumber": details["columnNumber"],
                "stackTrace": log::thrown_stack(details),
            });
            temporaries.add(details["exception"]["objectId"].text());
        }
    }
    Ok(result)
}

/// What a script gave or threw. A thrown value, and one from a paused frame, comes without its serialization.
async fn remote_value(bridge: &Bridge, realm: &Realm, object: &mut Value, options: &Serialization) -> Value {
    if let Some(value) = values::take_serialized(object) {
        return value;
    }
    match object["objectId"].as_str() {
        Some(_) if object["subtype"] == "error" => json!({ "type": "error" }),
        Some(id) => {
            let serialized = values::serialize(bridge, &realm.session, id, options).await;
            serialized.unwrap_or_else(|_| preview::remote_value(object))
        }
        None => preview::remote_value(object),
    }
}

#[derive(Deserialize)]
pub struct Disown {
    handles: Vec<String>,
    target: Target,
}

pub async fn disown(bridge: &Bridge, Disown { handles, target }: Disown) -> Result<Value> {
    let realm = bridge.realm(&target).await?;
    let mut temporaries = Temporaries::new(bridge, &realm);
    handles.iter().filter_map(|handle| realm.object(handle).ok()).for_each(|object| temporaries.add(object));
    Ok(json!({}))
}
