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

struct Download {
    context: ContextId,
    navigation: Option<String>,
    url: String,
    name: String,
    folder: Option<PathBuf>,
}

#[derive(Default)]
pub struct Downloads {
    pub folders: HashMap<UserContextId, PathBuf>,
    /// By their GUID.
    running: HashMap<String, Download>,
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
        let folder = self.downloads.folders.get(&user_context).cloned();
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
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Behavior {
    Allowed { destination_folder: PathBuf },
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SetBehavior {
    download_behavior: Behavior,
    user_contexts: Option<[UserContextId; 1]>,
}

/// Names the folder of one user context, or else of the default one.
pub async fn set_behavior(bridge: &Bridge, params: SetBehavior) -> Result<Value> {
    let Behavior::Allowed { destination_folder } = params.download_behavior;
    let id = params.user_contexts.map_or_else(default_user_context, |[id]| id);
    let behavior = compact(json!({
        // With "allow", a download would overwrite an earlier one of the same name.
        "behavior": "allowAndName",
        "downloadPath": destination_folder,
        "eventsEnabled": true,
        "browserContextId": bridge.lock().browser_context(&id)?,
    }));
    bridge.lock().downloads.folders.insert(id, destination_folder);
    bridge.call(&BROWSER, "Browser.setDownloadBehavior", behavior).await
}
