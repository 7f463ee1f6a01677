//! BiDi's `script` and `log` modules.
//!
//! A call whose arguments are plain data and whose result is a primitive takes one CDP round trip. Nodes among the
//! arguments take one more, and so does a result that is an object.

pub mod log;
pub mod preload;
pub mod preview;
pub mod realms;
pub mod values;

use serde::Deserialize;
use serde_json::{Value, json};

use self::realms::{Realm, Target};
use self::values::{Serialization, Temporaries, primitive};
use super::{Bridge, Failure, Result};
use crate::cdp::Field;

/// How often a script runs, at most, when its document goes before it ends. Firefox has the same rule.
const ATTEMPTS: usize = 10;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Options {
    target: Target,
    await_promise: bool,
    result_ownership: Option<String>,
    #[serde(default)]
    serialization_options: Serialization,
    #[serde(default)]
    user_activation: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Call {
    function_declaration: String,
    #[serde(default)]
    arguments: Vec<Value>,
    this: Option<Value>,
    #[serde(flatten)]
    options: Options,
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
    let mut params = json!({ "awaitPromise": awaits, "userGesture": options.user_activation });
    let method = match script {
        Script::Call(call) => {
            let (this, arguments) = temporaries.arguments(call.this.as_ref(), &call.arguments).await?;
            params["functionDeclaration"] = call.function_declaration.as_str().into();
            params["arguments"] = arguments.into();
            if let Some(this) = this {
                params["objectId"] = this;
            }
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
    let thrown = reply.get("exceptionDetails").map(|details| (details, log::thrown_text(details)));
    let value = match object["objectId"].as_str() {
        None => primitive(&mut object),
        Some(id) => {
            let owned = options.result_ownership.as_deref() == Some("root");
            if !owned {
                temporaries.add(id);
            }
            let mut value = values::serialize(bridge, &realm.session, id, &options.serialization_options).await?;
            if owned {
                value["handle"] = realm.handle(id).into();
            }
            value
        }
    };
    let mut result = json!({ "type": if thrown.is_some() { "exception" } else { "success" }, "realm": realm.id });
    match thrown {
        None => result["result"] = value,
        Some((details, text)) => {
            result["exceptionDetails"] = json!({
                "text": text,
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
