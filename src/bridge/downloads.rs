//! Downloads, and the folders that they go to.
//!
//! A tab's own session reports its downloads without any change to the browser, but not where they were saved. A path
//! is known only once `browser.setDownloadBehavior` has named a folder.

use std::collections::HashMap;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::{Value, json};

use super::profile::default_user_context;
use super::state::{State, context};
use super::{Bridge, Result, now};
use crate::bidi::{ContextId, UserContextId};
use crate::cdp::{BROWSER, Field, SessionId, compact};

#[derive(Clone, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Behavior {
    Allowed { destination_folder: PathBuf },
    Denied,
}

struct Download {
    context: ContextId,
    navigation: Option<String>,
    url: String,
    name: String,
    folder: Option<PathBuf>,
}

#[derive(Default)]
pub struct Downloads {
    everywhere: Option<Behavior>,
    by_user_context: HashMap<UserContextId, Behavior>,
    /// By their GUID.
    running: HashMap<String, Download>,
}

impl Downloads {
    fn behavior(&self, user_context: &UserContextId) -> Option<&Behavior> {
        self.by_user_context.get(user_context).or(self.everywhere.as_ref())
    }
}

impl State {
    pub fn on_download(&mut self, _: &SessionId, event: Value) {
        let (guid, mut id) = (event["guid"].text(), context(&event["frameId"]));
        // The browser's session and the tab's may both tell of it.
        if self.downloads.running.contains_key(guid) {
            return;
        }
        let Ok(tab) = self.tab_of(&id) else { return };
        let (user_context, opener) = (tab.user_context.clone(), tab.opener.clone());
        let navigation = self.track(&id, |tracker| tracker.download()).flatten();
        // A link with a target opens a tab that closes as soon as its download starts.
        if let Some(opener) = opener
            .filter(|_| self.frame(&id).is_ok_and(|frame| frame.parent.is_none() && !frame.url.starts_with("http")))
        {
            id = opener;
        }
        let folder = match self.downloads.behavior(&user_context) {
            Some(Behavior::Allowed { destination_folder }) => Some(destination_folder.clone()),
            _ => None,
        };
        let (url, name) = (event["url"].text().to_owned(), event["suggestedFilename"].text().to_owned());
        let params = json!({
            "context": id, "download": guid, "navigation": navigation, "timestamp": now(), "url": url,
            "suggestedFilename": name,
        });
        self.emit(&id, "browsingContext.downloadWillBegin", params);
        self.downloads.running.insert(guid.into(), Download { context: id, navigation, url, name, folder });
    }

    pub fn on_download_progress(&mut self, _: &SessionId, event: Value) {
        let guid = event["guid"].text();
        if event["state"] == "inProgress" {
            return;
        }
        let Some(Download { context, navigation, url, name, folder }) = self.downloads.running.remove(guid) else {
            return;
        };
        let mut params = json!({
            "context": context, "download": guid, "navigation": navigation, "timestamp": now(), "url": url,
            "status": "canceled",
        });
        if event["state"] == "completed" {
            let path = folder.map(|folder| folder.join(guid)).map(|saved| christen(&saved, &name).unwrap_or(saved));
            params["status"] = "complete".into();
            params["filepath"] = path.map(|path| path.to_string_lossy().into_owned()).into();
        }
        self.emit(&context, "browsingContext.downloadEnd", params);
    }

    pub fn inherit_download_behavior(&mut self, user_context: &UserContextId) {
        if self.downloads.everywhere.is_some() {
            drop(self.send_download_behavior(user_context));
        }
    }

    fn send_download_behavior(&mut self, id: &UserContextId) -> Result<impl Future<Output = Result<Value>> + use<>> {
        let mut params = match self.downloads.behavior(id) {
            // With "allow", a download would overwrite an earlier one of the same name.
            Some(Behavior::Allowed { destination_folder }) => {
                json!({ "behavior": "allowAndName", "downloadPath": destination_folder, "eventsEnabled": true })
            }
            Some(Behavior::Denied) => json!({ "behavior": "deny", "eventsEnabled": true }),
            None => json!({ "behavior": "default" }),
        };
        params["browserContextId"] = self.browser_context(id)?.into();
        Ok(self.call(&BROWSER, "Browser.setDownloadBehavior", compact(params)))
    }
}

/// Renames a file that was saved under its GUID to `name`, or to `name` with the first free number.
fn christen(saved: &Path, name: &str) -> io::Result<PathBuf> {
    let name = Path::new(name).file_name().ok_or(io::ErrorKind::InvalidFilename)?.to_string_lossy();
    let (stem, extension) = name.split_at(name.rfind('.').unwrap_or(name.len()));
    let mut path = saved.with_file_name(&*name);
    let mut number = 0;
    while path.try_exists()? {
        number += 1;
        path.set_file_name(format!("{stem}({number}){extension}"));
    }
    std::fs::rename(saved, &path).map(|()| path)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SetBehavior {
    download_behavior: Option<Behavior>,
    #[serde(default)]
    user_contexts: Vec<UserContextId>,
}

pub async fn set_behavior(bridge: &Bridge, params: SetBehavior) -> Result<Value> {
    let SetBehavior { download_behavior, mut user_contexts } = params;
    let sent = {
        let mut state = bridge.lock();
        for id in &user_contexts {
            state.browser_context(id)?;
            match download_behavior.clone() {
                Some(behavior) => state.downloads.by_user_context.insert(id.clone(), behavior),
                None => state.downloads.by_user_context.remove(id),
            };
        }
        if user_contexts.is_empty() {
            state.downloads.everywhere = download_behavior;
            user_contexts = state.user_contexts.iter().cloned().chain([default_user_context()]).collect();
        }
        user_contexts.iter().map(|id| state.send_download_behavior(id)).collect::<Result<Vec<_>>>()?
    };
    futures_util::future::try_join_all(sent).await?;
    Ok(json!({}))
}
