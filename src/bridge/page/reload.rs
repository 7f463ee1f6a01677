//! Reloading. Where the page came from a POST, CDP repeats that without asking, so the request is looked at first.

use serde::Deserialize;
use serde_json::{Value, json};

use super::navigate::{Wait, arrive_after};
use crate::bidi::ContextId;
use crate::bridge::state::{State, context};
use crate::bridge::switches::Switch;
use crate::bridge::{Bridge, Failure, Result};
use crate::cdp::{Field, SessionId};

/// A tab's latest reload.
#[derive(Default)]
pub struct Reloading {
    /// The loader of the document that it was to replace.
    of: Option<String>,
    running: bool,
    /// A form led to that document, if perhaps by GET or through a redirect.
    after_form: bool,
    /// Whether its request was a POST, once that has been seen.
    posts: Option<bool>,
}

impl State {
    /// Pauses the requests for documents during a reload, unless an intercept pauses all.
    pub fn reload_switch(&self, tab: &ContextId) -> Option<Switch> {
        let wanted = self.tabs.get(tab)?.reload.running && self.interception(tab).is_none();
        let documents = json!({ "patterns": [{ "resourceType": "Document" }] });
        wanted.then(|| Switch::pair("Fetch.enable", documents, "Fetch.disable").tab_only())
    }

    /// Whether a reload that may be a POST is under way.
    pub fn may_repost(&self, tab: &ContextId) -> bool {
        self.tabs.get(tab).is_some_and(|tab| tab.reload.running && tab.reload.after_form)
    }

    /// Ends a paused request if it is that of a reload, and a POST. Says whether it did.
    pub fn refuse_repost(&mut self, session: &SessionId, event: &Value) -> bool {
        let id = context(&event["frameId"]);
        let loader = self.frames.get(&id).and_then(|frame| frame.navigation.loader());
        let reload = self.tabs.get_mut(&id).map(|tab| &mut tab.reload).filter(|_| event["resourceType"] == "Document");
        let reload = reload.filter(|reload| reload.running && reload.of.as_deref() == loader && reload.posts.is_none());
        let posts = reload.is_some_and(|reload| *reload.posts.insert(event["request"]["method"] == "POST"));
        if posts {
            // Any other reason would replace the page with an error page.
            let params = json!({ "requestId": event["requestId"], "errorReason": "Aborted" });
            self.cdp.post(session, "Fetch.failRequest", &params);
        }
        posts
    }

    fn begin_reload(&mut self, tab: &ContextId, after_form: bool) -> Result<()> {
        let of = self.frame(tab)?.navigation.loader().map(str::to_owned);
        let reload = &mut self.tab_of(tab)?.reload;
        // The refused reload has overwritten the history's note that a form led here.
        if reload.of == of {
            reload.verdict()?;
        }
        *reload = Reloading { of, running: true, after_form, posts: None };
        self.configure();
        Ok(())
    }

    fn end_reload(&mut self, tab: &ContextId) -> Result<()> {
        self.tab_of(tab)?.reload.running = false;
        self.configure();
        self.tab_of(tab)?.reload.verdict()
    }
}

impl Reloading {
    fn verdict(&self) -> Result<()> {
        match self.posts {
            Some(true) => Err(Failure::new("would post again", "The page is the answer to a POST")),
            _ => Ok(()),
        }
    }
}

#[derive(Deserialize)]
pub struct Reload {
    context: ContextId,
    #[serde(default)]
    wait: Wait,
}

pub async fn reload(bridge: &Bridge, Reload { context, wait }: Reload) -> Result<Value> {
    bridge.lock().tab(&context)?;
    let session = bridge.prepared_session(&context).await?;
    let history = bridge.call(&session, "Page.getNavigationHistory", json!({})).await?;
    let after_form = history["entries"][history["currentIndex"].number() as usize]["transitionType"] == "form_submit";
    let before = bridge.lock().frame(&context)?.navigation.latest().map(str::to_owned);
    bridge.lock().begin_reload(&context, after_form)?;
    let arrival = async {
        bridge.call(&session, "Page.reload", json!({})).await?;
        arrive_after(bridge, &context, before, wait).await
    };
    let arrival = arrival.await;
    bridge.lock().end_reload(&context).and(arrival)
}
