//! Calls into the page script, which lives in a sandbox realm and is installed once per document.
//!
//! Every answer names the document that gave it, and is dropped unless that document's site is allowed. A
//! [`Document`] is thus proof of a check, and a call on it runs there or nowhere, whatever navigation races with it.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::navigate::no_answer;
use super::uids::{Identity, left_document};
use super::{Tab, Uid};
use crate::bidi::{ContextId, Evaluation, SharedId};
use crate::error::{Code, Error, Result};
use crate::events::{Phase, State};
use crate::transport::mend;

// A frame's first blank document can hand its window on to the next, so the document is compared too.
const CALL: &str = "(...args) => globalThis.installed?.document === document ? installed.enter(...args) : null";
/// Like [`CALL`], after installing the page script. `build.rs` makes it.
const INSTALL_AND_CALL: &str = include_str!(concat!(env!("OUT_DIR"), "/install.js"));
/// Like [`CALL`], after adding the acting script, which a page that is only read never pays for.
const EXTEND_AND_CALL: &str = include_str!(concat!(env!("OUT_DIR"), "/extend.js"));

/// How many documents a read follows when each is replaced under it.
const ATTEMPTS: usize = 5;

/// A node or window that the page script handed over.
#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Remote {
    pub shared_id: Option<SharedId>,
    #[serde(default)]
    pub value: RemoteValue,
}

#[derive(Debug, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RemoteValue {
    /// Of a window.
    pub context: Option<ContextId>,
    /// Of a host, even where the root is closed.
    pub shadow_root: Option<Box<Remote>>,
}

#[derive(Deserialize)]
struct Returned {
    value: Option<Box<RawValue>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer<'a> {
    document: String,
    url: String,
    origin: String,
    load_error: Option<String>,
    secrets: Vec<String>,
    #[serde(borrow)]
    value: Option<&'a RawValue>,
    refusal: Option<Error>,
    crash: Option<String>,
}

/// One document of an allowed site, in a tab or one of its frames.
#[derive(Clone)]
pub struct Document {
    pub tab: Tab,
    pub identity: Arc<Identity>,
}

/// What an operation gave, and where.
type Outcome<T> = (Document, T, Vec<Remote>);

impl Tab {
    /// Runs an operation in whichever document `context` holds now. It runs before the site is checked, and Firefox
    /// runs it again if the document goes while its promise is pending, so it must change nothing.
    pub async fn read<T: DeserializeOwned>(
        &self,
        context: &ContextId,
        operation: &str,
        arguments: impl Serialize,
    ) -> Result<(Document, T)> {
        self.read_nodes(context, operation, arguments).await.map(|(document, value, _)| (document, value))
    }

    /// Like [`Tab::read`], with the nodes that the operation handed over.
    pub async fn read_nodes<T: DeserializeOwned>(
        &self,
        context: &ContextId,
        operation: &str,
        arguments: impl Serialize,
    ) -> Result<Outcome<T>> {
        let arguments = json!(arguments);
        let committed = |state: &mut State| state.navigation(context).map(|navigation| navigation.committed);
        for _ in 0..ATTEMPTS {
            let before = committed(&mut self.events.state());
            let attempt = async {
                if self.uids.latest(context).is_some_and(|latest| Some(latest.seen) >= before)
                    && let Some(outcome) = self.invoke(context, CALL, None, operation, &arguments, &[]).await?
                {
                    return Ok(Some(outcome));
                }
                self.invoke(context, INSTALL_AND_CALL, None, operation, &arguments, &[]).await
            };
            // Firefox 153 never answers a call whose page goes into the back-forward cache under it.
            let replaced =
                self.events.until(|state| committed(state).filter(|&now| before.is_some_and(|then| now > then)));
            // Chromium holds scripts back while a navigation waits for its server.
            let held_back = async {
                tokio::time::sleep_until(self.deadline).await;
                self.events
                    .until(|state| state.navigation(&self.context).filter(|it| it.phase == Phase::Started).map(drop))
                    .await
            };
            tokio::select! {
                biased;
                _ = replaced => {}
                outcome = attempt => if let Some(outcome) = outcome.transpose() { return outcome },
                () = held_back => return Err(no_answer(self)),
            }
        }
        Err(left_document())
    }

    /// The document that `context` holds now.
    pub async fn document(&self, context: &ContextId) -> Result<Document> {
        Ok(self.read::<IgnoredAny>(context, "identify", ()).await?.0)
    }

    /// Sends the acting script ahead to a document that lacks it, to be compiled while the browser does other work.
    pub fn prepare_to_act(&self) {
        if let Some(known) = self.uids.latest(&self.context).filter(|it| !it.can_act.swap(true, Ordering::Relaxed)) {
            drop(self.invoke::<()>(&self.context, EXTEND_AND_CALL, Some(&known.id), "identify", &Value::Null, &[]));
        }
    }

    /// The document of a uid's node, and its number there.
    pub fn node(&self, uid: Uid) -> Result<(Document, u32)> {
        let (identity, number) = self.uids.find(uid)?;
        if identity.tab != self.context {
            let message = format!("{uid} is not in {}.", self.id);
            return Err(Code::InvalidArgument
                .because(message)
                .fix("Use one tab's uids in a call, and leave out context."));
        }
        self.check(&identity)?;
        Ok((Document { tab: self.clone(), identity }, number))
    }

    fn check(&self, document: &Identity) -> Result<()> {
        // On the way to its crash page, Firefox 153 puts a blank document in the tab, and tells nobody.
        let is_stand_in = self.web_page_since().is_some_and(|since| document.seen >= since);
        if is_stand_in && document.context == document.tab && document.url == "about:blank" {
            return Err(self.crashed());
        }
        // A blank or generated document has the origin of the page that made it.
        if document.origin.starts_with("http") {
            self.policy.check(&document.origin)?;
        }
        if document.context == document.tab {
            self.policy.check(&document.url)
        } else {
            self.policy.check_part(&document.url)
        }
    }

    /// Sends the call now. `None` means that the script, or the `wanted` document, is not there.
    fn invoke<T: DeserializeOwned>(
        &self,
        context: &ContextId,
        function: &str,
        wanted: Option<&str>,
        operation: &str,
        arguments: &Value,
        nodes: &[SharedId],
    ) -> impl Future<Output = Result<Option<Outcome<T>>>> + Send + use<T> {
        let text = |value: &str| json!({ "type": "string", "value": value });
        let mut values =
            vec![wanted.map_or(json!({ "type": "null" }), text), text(operation), text(&arguments.to_string())];
        values.extend(nodes.iter().map(|id| json!({ "sharedId": id })));
        let target = json!({ "context": context, "sandbox": self.uids.sandbox });
        let (tab, context) = (self.clone(), context.clone());
        let send = move |tab: &Tab, function: &str| {
            let params =
                json!({ "functionDeclaration": function, "arguments": values, "target": target, "awaitPromise": true });
            let reply = tab.send::<Evaluation<Returned>>("script.callFunction", params);
            async {
                match reply.await {
                    Err(error) if error.code == Code::StaleUid => Ok::<_, Error>(None),
                    reply => Ok(reply?.outcome().map_err(Error::internal)?.value),
                }
            }
        };
        let reply = send(self, function);
        async move {
            let mut value = reply.await?;
            if value.as_ref().is_some_and(|value| value.get() == "false") {
                value = send(&tab, EXTEND_AND_CALL).await?;
            }
            value.map(|value| tab.receive(context, &value)).transpose()
        }
    }

    fn receive<T: DeserializeOwned>(&self, context: ContextId, returned: &RawValue) -> Result<Outcome<T>> {
        let (text, nodes) = unpack(returned).map_err(Error::internal)?;
        let Answer { document, url, origin, load_error, secrets, value, refusal, crash } =
            serde_json::from_str(&text).map_err(Error::internal)?;
        let seen = self.events.state().now();
        let identity = self.uids.enter(Identity {
            tab: self.context.clone(),
            context,
            id: document,
            url,
            origin,
            seen,
            bookmarks: Default::default(),
            can_act: Default::default(),
        });
        if let Some(cause) = load_error {
            let error = Code::NavigationFailed.because("The page did not load, and the browser shows its error page.");
            return Err(error.fix("Check the address and the server, then navigate again.").quote(cause));
        }
        self.check(&identity)?;
        secrets.iter().for_each(|secret| self.policy.secrets.add(secret));
        if let Some(error) = refusal.or(crash.map(Error::internal)) {
            return Err(error);
        }
        let value = serde_json::from_str(value.map_or("null", RawValue::get)).map_err(Error::internal)?;
        Ok((Document { tab: self.clone(), identity }, value, nodes))
    }
}

/// The answer's JSON text, and the nodes that follow it.
fn unpack(returned: &RawValue) -> serde_json::Result<(String, Vec<Remote>)> {
    if !returned.get().starts_with('[') {
        return Ok((mend(serde_json::from_str(returned.get())?), Vec::new()));
    }
    let items: Vec<&RawValue> = serde_json::from_str(returned.get())?;
    let first: Returned = serde_json::from_str(items.first().map_or("", |first| first.get()))?;
    let nodes = items.iter().skip(1).map(|node| serde_json::from_str(node.get())).collect::<Result<_, _>>()?;
    Ok((mend(serde_json::from_str(first.value.as_deref().map_or("", RawValue::get))?), nodes))
}

impl Document {
    pub fn context(&self) -> &ContextId {
        &self.identity.context
    }

    /// Sends an operation now. It fails with `STALE_UID` if this document has been left.
    pub fn call<T: DeserializeOwned, A: Serialize>(
        &self,
        operation: &str,
        arguments: A,
    ) -> impl Future<Output = Result<T>> + Send + use<T, A> {
        let exchange = self.exchange(operation, json!(arguments), &[]);
        async { Ok(exchange.await?.0) }
    }

    /// Like [`Document::call`], with nodes going both ways.
    pub fn exchange<T: DeserializeOwned>(
        &self,
        operation: &str,
        arguments: Value,
        nodes: &[SharedId],
    ) -> impl Future<Output = Result<(T, Vec<Remote>)>> + Send + use<T> {
        let in_frame = self.identity.context != self.identity.tab;
        let outcome = self.tab.invoke(self.context(), CALL, Some(&self.identity.id), operation, &arguments, nodes);
        async move {
            match outcome.await {
                Ok(Some((_, value, nodes))) => Ok((value, nodes)),
                Err(error) if !(in_frame && error.code == Code::TabNotFound) => Err(error),
                _ => Err(left_document()),
            }
        }
    }

    /// The uid of the node with this number. Ask only for those that are shown, so that uids stay short.
    pub fn uid(&self, number: u32) -> Uid {
        self.tab.uids.uid(&self.identity, number)
    }

    /// The browsing context inside a frame element.
    pub async fn frame(&self, number: u32) -> Result<Option<ContextId>> {
        let ((), windows) = self.exchange("frameWindow", number.into(), &[]).await?;
        Ok(windows.into_iter().find_map(|window| window.value.context))
    }

    /// The browser's own reference to a node, for commands that take one.
    pub async fn share(&self, number: u32) -> Result<SharedId> {
        let ((), nodes) = self.exchange("share", number.into(), &[]).await?;
        nodes.into_iter().find_map(|node| node.shared_id).ok_or_else(left_document)
    }
}
