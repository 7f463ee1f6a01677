//! Where each CDP message goes.

use serde_json::Value;

use super::state::{State, context};
use crate::cdp::{Field, Message, SessionId};

type Handler = fn(&mut State, &SessionId, Value);

impl State {
    pub fn receive(&mut self, text: &str) -> serde_json::Result<()> {
        let mut message: Message = serde_json::from_str(text)?;
        if let Some(id) = message.id {
            tracing::trace!(id, "CDP reply");
            if let Some(then) = self.cdp.answered(id) {
                then(self, message.payload());
            }
        } else if let Some(handle) = handler(message.method) {
            tracing::trace!(method = message.method, "CDP event");
            match message.payload() {
                Ok(params) => handle(self, &message.session_id, params),
                Err(cause) => tracing::warn!(method = message.method, ?cause, "a CDP event was unreadable"),
            }
        }
        Ok(())
    }
}

/// An event without a handler is never parsed.
fn handler(method: &str) -> Option<Handler> {
    Some(match method {
        "Target.targetCreated" | "Target.targetInfoChanged" => |state, _, event| state.on_target(&event["targetInfo"]),
        "Target.targetDestroyed" => |state, _, event| state.on_target_destroyed(&context(&event["targetId"])),
        "Target.attachedToTarget" => State::on_attached,
        "Target.detachedFromTarget" => {
            |state, _, event| state.on_detached(&SessionId(event["sessionId"].text().into()))
        }
        "Inspector.targetCrashed" => |state, session, _| state.on_crashed(session),
        "Inspector.targetReloadedAfterCrash" => |state, session, _| state.on_revived(session),

        "Page.frameAttached" => State::on_frame_attached,
        "Page.frameDetached" => State::on_frame_detached,
        "Page.frameRequestedNavigation" => State::on_navigation_requested,
        "Page.frameStartedNavigating" => State::on_started_navigating,
        "Page.frameNavigated" => State::on_navigated,
        "Page.navigatedWithinDocument" => State::on_navigated_within,
        "Page.lifecycleEvent" => State::on_lifecycle,
        "Page.frameStoppedLoading" => State::on_stopped_loading,
        "Page.javascriptDialogOpening" => State::on_prompt_opened,
        "Page.javascriptDialogClosed" => State::on_prompt_closed,
        "Page.downloadWillBegin" | "Browser.downloadWillBegin" => State::on_download,
        "Page.downloadProgress" | "Browser.downloadProgress" => State::on_download_progress,

        "Runtime.executionContextCreated" => State::on_realm_created,
        "Runtime.executionContextDestroyed" => State::on_realm_destroyed,
        "Runtime.executionContextsCleared" => |state, session, _| state.forget_realms(session, |_| true),
        "Runtime.consoleAPICalled" => State::on_console,
        "Runtime.exceptionThrown" => State::on_exception,
        "Log.entryAdded" => State::on_browser_log,

        "Debugger.scriptParsed" => State::on_script,
        "Debugger.paused" => State::on_paused,
        "Debugger.resumed" => |state, session, _| _ = state.on_resumed(session),

        "Network.requestWillBeSent" => State::on_request,
        "Network.requestWillBeSentExtraInfo" => State::on_request_headers,
        "Network.requestServedFromCache" => State::on_cache_hit,
        "Network.responseReceived" => State::on_response,
        "Network.responseReceivedExtraInfo" => State::on_response_headers,
        "Network.dataReceived" => State::on_data,
        "Network.loadingFinished" => State::on_request_finished,
        "Network.loadingFailed" => State::on_request_failed,
        "Fetch.requestPaused" => State::on_request_paused,
        "Fetch.authRequired" => State::on_auth_required,
        _ => return None,
    })
}
