//! Where each BiDi command goes, and the reply that it gets.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::network::{bodies, intercept};
use super::page::{capture, contexts, navigate, prompts, reload};
use super::script::{preload, realms};
use super::state::{State, context};
use super::{Bridge, Failure, Result, debugger, downloads, emulation, input, profile, script, session, storage};

#[derive(Deserialize)]
struct Command {
    id: u64,
    method: String,
    #[serde(default)]
    params: Value,
}

/// Starts a command.
pub fn accept(state: &mut State, text: &str) {
    let Command { id, method, params } = match serde_json::from_str(text) {
        Ok(command) => command,
        Err(cause) => {
            #[derive(Deserialize)]
            struct Numbered {
                id: u64,
            }
            let id = serde_json::from_str(text).ok().map(|Numbered { id }| id);
            return state.outbox.push(None, error(id, &Failure::invalid(cause)));
        }
    };
    let target = context(params.get("context").unwrap_or(&params["target"]["context"]));
    let tab = state.frames.get(&target).map(|frame| frame.tab.clone());
    if let Ok(tab) = state.tab_of(&target) {
        tab.commands += 1;
    }
    state.spawn(move |bridge| async move {
        let reply = match run(&bridge, &method, params).await {
            Ok(result) => format!(r#"{{"type":"success","id":{id},"result":{result}}}"#),
            Err(failure) => error(Some(id), &failure),
        };
        let mut state = bridge.lock();
        state.outbox.push(tab.as_ref(), reply);
        if let Some(tab) = tab.and_then(|tab| state.tabs.get_mut(&tab)) {
            tab.commands -= 1;
        }
        state.detach_unused();
    });
}

fn error(id: Option<u64>, failure: &Failure) -> String {
    json!({ "type": "error", "id": id, "error": failure.code, "message": failure.message }).to_string()
}

pub fn parse<T: DeserializeOwned>(params: Value) -> Result<T> {
    serde_path_to_error::deserialize(params).map_err(Failure::invalid)
}

async fn run(bridge: &Bridge, method: &str, params: Value) -> Result<Value> {
    match method {
        "session.new" => session::new(bridge).await,
        "session.end" => Ok(session::end(bridge)),
        "session.subscribe" => session::subscribe(bridge, parse(params)?).await,
        "session.unsubscribe" => session::unsubscribe(bridge, parse(params)?),

        "browser.close" => profile::close(bridge).await,
        "browser.createUserContext" => profile::create_user_context(bridge).await,
        "browser.getUserContexts" => profile::user_contexts(bridge).await,
        "browser.removeUserContext" => profile::remove_user_context(bridge, parse(params)?).await,
        "browser.setDownloadBehavior" => downloads::set_behavior(bridge, parse(params)?).await,
        "permissions.setPermission" => profile::set_permission(bridge, parse(params)?).await,
        "webExtension.install" => profile::install_extension(bridge, parse(params)?).await,
        "webExtension.uninstall" => profile::uninstall_extension(bridge, parse(params)?).await,

        "browsingContext.getTree" => contexts::tree(bridge, parse(params)?).await,
        "browsingContext.create" => contexts::create(bridge, parse(params)?).await,
        "browsingContext.close" => contexts::close(bridge, parse(params)?).await,
        "browsingContext.activate" => contexts::activate(bridge, parse(params)?).await,
        "browsingContext.navigate" => navigate::navigate(bridge, parse(params)?).await,
        "browsingContext.reload" => reload::reload(bridge, parse(params)?).await,
        "browsingContext.traverseHistory" => navigate::traverse(bridge, parse(params)?).await,
        "browsingContext.handleUserPrompt" => prompts::answer(bridge, parse(params)?).await,
        "browsingContext.captureScreenshot" => capture::screenshot(bridge, parse(params)?).await,
        "browsingContext.print" => capture::print(bridge, parse(params)?).await,

        "script.callFunction" => script::call_function(bridge, parse(params)?).await,
        "script.evaluate" => script::evaluate(bridge, parse(params)?).await,
        "script.disown" => script::disown(bridge, parse(params)?).await,
        "script.getRealms" => realms::list(bridge, parse(params)?).await,
        "script.addPreloadScript" => preload::add(bridge, parse(params)?).await,
        "script.removePreloadScript" => preload::remove(bridge, parse(params)?).await,

        "input.performActions" => input::perform(bridge, parse(params)?).await,
        "input.releaseActions" => input::release(bridge, parse(params)?).await,
        "input.setFiles" => input::files::set(bridge, parse(params)?).await,

        "network.addIntercept" => intercept::add(bridge, parse(params)?).await,
        "network.removeIntercept" => intercept::remove(bridge, parse(params)?).await,
        "network.continueRequest" => intercept::proceed(bridge, parse(params)?).await,
        "network.provideResponse" => intercept::respond(bridge, parse(params)?).await,
        "network.failRequest" => intercept::fail(bridge, parse(params)?).await,
        "network.continueWithAuth" => intercept::authenticate(bridge, parse(params)?).await,
        "network.addDataCollector" => bodies::add_collector(bridge, parse(params)?).await,
        "network.removeDataCollector" => bodies::remove_collector(bridge, parse(params)?),
        "network.getData" => bodies::get(bridge, parse(params)?).await,

        "storage.getCookies" => storage::get(bridge, parse(params)?).await,
        "storage.setCookie" => storage::set(bridge, parse(params)?).await,
        "storage.deleteCookies" => storage::delete(bridge, parse(params)?).await,

        "moz:debugging.listScripts" => debugger::list_scripts(bridge, parse(params)?),
        "moz:debugging.getScriptSource" => debugger::source(bridge, parse(params)?).await,
        "moz:debugging.setBreakpoint" => debugger::set_breakpoint(bridge, parse(params)?).await,
        "moz:debugging.removeBreakpoint" => debugger::remove_breakpoint(bridge, parse(params)?).await,
        "moz:debugging.resume" => debugger::proceed(bridge, "Debugger.resume", parse(params)?).await,
        "moz:debugging.stepOver" => debugger::proceed(bridge, "Debugger.stepOver", parse(params)?).await,
        "moz:debugging.stepInto" => debugger::proceed(bridge, "Debugger.stepInto", parse(params)?).await,
        "moz:debugging.stepOut" => debugger::proceed(bridge, "Debugger.stepOut", parse(params)?).await,
        "moz:profiler.start" => debugger::start_profiler(bridge, parse(params)?).await,
        "moz:profiler.stop" => debugger::stop_profiler(bridge, parse(params)?).await,

        _ => match emulation::fields(method) {
            Some(fields) => emulation::set(bridge, fields, params).await,
            None => Err(Failure::unsupported(format!("The Chromium bridge does not translate {method}"))),
        },
    }
}
