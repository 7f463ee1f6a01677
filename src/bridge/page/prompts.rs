//! Alerts, confirms, prompts and beforeunload. One stays open until a command or the person answers it.

use serde::Deserialize;
use serde_json::{Value, json};

use crate::bidi::ContextId;
use crate::bridge::failure::even_if_gone;
use crate::bridge::state::{State, context};
use crate::bridge::{Bridge, Failure, Result};
use crate::cdp::{Field, SessionId, compact};

pub struct Prompt {
    context: ContextId,
    /// The session that can answer it.
    session: SessionId,
    kind: String,
    /// Its `userPromptOpened` event, until a subscriber has had it.
    unheard: Option<Value>,
}

impl State {
    pub fn on_prompt_opened(&mut self, session: &SessionId, event: Value) {
        let Some(tab) = self.sessions.get(session).map(|session| session.tab.clone()) else { return };
        let id = Some(context(&event["frameId"])).filter(|id| self.frames.contains_key(id)).unwrap_or(tab);
        let kind = event["type"].text().to_owned();
        let default = (kind == "prompt").then_some(&event["defaultPrompt"]);
        let params = json!({
            "context": id, "handler": "ignore", "type": kind, "message": event["message"], "defaultValue": default,
        });
        if let Ok(tab) = self.tab_of(&id) {
            tab.prompt = Some(Prompt { context: id, session: session.clone(), kind, unheard: Some(compact(params)) });
        }
        self.announce_prompts();
    }

    /// Tells of each open prompt that now has a subscriber. It blocks its page, so a latecomer needs to know too.
    pub fn announce_prompts(&mut self) {
        const OPENED: &str = "browsingContext.userPromptOpened";
        let waiting = self.tabs.iter().filter(|(id, tab)| tab.prompt.is_some() && self.hears(id, OPENED));
        for id in waiting.map(|(id, _)| id.clone()).collect::<Vec<_>>() {
            if let Some(params) = self.tabs.get_mut(&id).and_then(|tab| tab.prompt.as_mut()?.unheard.take()) {
                self.emit(&id, OPENED, params);
            }
        }
    }

    pub fn on_prompt_closed(&mut self, session: &SessionId, event: Value) {
        let Some(id) = self.sessions.get(session).map(|session| session.tab.clone()) else { return };
        let Some(tab) = self.tabs.get_mut(&id) else { return };
        let Some(Prompt { context, kind, .. }) = tab.prompt.take() else { return };
        let accepted = event["result"] == true;
        tab.stays += usize::from(kind == "beforeunload" && !accepted);
        let text = (kind == "prompt" && accepted).then_some(&event["userInput"]);
        let params = json!({ "context": context, "type": kind, "accepted": accepted, "userText": text });
        self.emit(&id, "browsingContext.userPromptClosed", compact(params));
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Answer {
    context: ContextId,
    accept: Option<bool>,
    user_text: Option<String>,
}

pub async fn answer(bridge: &Bridge, Answer { context, accept, user_text }: Answer) -> Result<Value> {
    let answered = {
        let mut state = bridge.lock();
        let prompt = state.tab_of(&context)?.prompt.as_ref();
        let prompt = prompt.ok_or_else(|| Failure::new("no such alert", "No prompt is open"))?;
        let params = json!({ "accept": accept.unwrap_or(true) || prompt.kind == "alert", "promptText": user_text });
        let session = prompt.session.clone();
        state.call(&session, "Page.handleJavaScriptDialog", compact(params))
    };
    even_if_gone(answered.await).map_err(|failure| failure.meaning("no such alert"))?;
    Ok(json!({}))
}
