//! Giving files to an input, to a button that opens a picker, or to a drop zone. No native picker opens.

use std::path::PathBuf;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use tokio::time::{Instant, sleep};

use super::actor::Actor;
use super::effect::Done;
use super::pointer::Stroke;
use super::settle::QUIET;
use super::target::{Element, POLL, Target};
use crate::bidi::Client;
use crate::error::{Code, Error, Result};
use crate::page::Document;

const PICKER_HOOK: &str = include_str!("../injected/picker.js");
/// The most that goes through the page script, for a browser that does not read the files itself.
const MAX_BYTES: u64 = 50 << 20;
/// How long a page gets to read the files and show them.
const READING: Duration = Duration::from_millis(300);
const PART_BYTES: usize = 3 << 20;

#[derive(Deserialize, JsonSchema)]
pub struct Upload {
    #[serde(flatten)]
    pub target: Target,
    pub files: Vec<String>,
    /// The real paths of `files`, once the policy has let them through.
    #[serde(skip)]
    pub paths: Vec<PathBuf>,
}

/// Takes the hook out of the page when dropped.
struct Hook(Client, Value);

impl Drop for Hook {
    fn drop(&mut self) {
        self.1["arguments"][1]["value"] = false.into();
        self.0.post("script.callFunction", self.1.take());
    }
}

impl Actor {
    pub async fn upload(&self, Upload { target, paths, .. }: &Upload) -> Result<Done> {
        let element = self.element(target.required()?, true).await?;
        let document = &element.document;
        let describe = |path: &PathBuf| {
            let kind = mime_guess::from_path(path).first_raw().unwrap_or_default();
            json!({ "name": path.file_name().map(|name| name.to_string_lossy()), "type": kind })
        };
        let files: Vec<_> = paths.iter().map(describe).collect();
        let done = Done::new(
            "uploaded",
            format!("{} file{} to {}", files.len(), if files.len() == 1 { "" } else { "s" }, element.uid()),
        );

        if !(self.call(document, "fileInput", element.number).await? || self.open_picker(&element).await?) {
            self.intend(document, done.clone()).await;
            return match self.send_bytes(document, paths, json!({ "files": files, "zone": element.number })).await? {
                true => Ok(done.noting("by a drop")),
                false => Err(Code::NotInteractable
                    .because("The target was clicked, but it asked for no file, and it takes no drop.")
                    .fix("Target the file input, or the button that opens the picker.")),
            };
        }
        let (accepted, nodes): (bool, _) = self.exchange(document, "expectFiles", json!(files)).await?;
        let done = if accepted { done } else { done.noting("the input asks for another type of file") };
        self.intend(document, done.clone()).await;
        let input = nodes.into_iter().find_map(|node| node.shared_id).filter(|_| !self.tab.browser.remote);
        let set = match input {
            Some(input) => {
                let params = json!({ "context": document.context(), "element": { "sharedId": input }, "files": paths });
                self.tab.send::<IgnoredAny>("input.setFiles", params).await.map(|_| true)
            }
            None => Ok(false),
        };
        // Firefox refuses unless a pref is on that only its automation profile sets.
        if matches!(set, Ok(false) | Err(Error { code: Code::Unsupported, .. })) {
            self.send_bytes(document, paths, json!({ "files": files })).await?;
        } else {
            set?;
        }
        match self.call::<usize>(document, "filesTaken", ()).await? {
            count if count == files.len() => Ok(done.watching(READING)),
            count => Err(Code::ValueRejected
                .because(format!("The input holds {count} of the {} files.", files.len()))
                .fix("Look for the page's reason below.")),
        }
    }

    /// Clicks an element, and says whether that asked for a file.
    async fn open_picker(&self, element: &Element) -> Result<bool> {
        let document = &element.document;
        let arguments =
            [json!({ "sharedId": document.share(element.number).await? }), json!({ "type": "boolean", "value": true })];
        let target = json!({ "context": document.context() });
        let params = json!({ "functionDeclaration": PICKER_HOOK, "arguments": arguments, "target": target, "awaitPromise": false });
        let _hook = Hook(self.tab.bidi.clone(), params.clone());
        self.tab.send::<IgnoredAny>("script.callFunction", params).await?;
        self.strike(element, &Stroke::default(), Done::new("clicked", element.uid()))
            .await
            .inspect_err(|_| self.withdraw())?;
        self.withdraw();
        let until = Instant::now() + QUIET;
        while !self.call::<bool>(document, "pickerInput", ()).await? {
            if Instant::now() > until && !self.is_requesting() {
                return Ok(false);
            }
            sleep(POLL).await;
        }
        Ok(true)
    }

    /// Builds the files inside the page, and says whether they were taken.
    async fn send_bytes(&self, document: &Document, paths: &[PathBuf], args: Value) -> Result<bool> {
        if paths.iter().filter_map(|path| path.metadata().ok()).map(|file| file.len()).sum::<u64>() > MAX_BYTES {
            return Err(Code::Unsupported
                .because(format!(
                    "The files must go through the page here, which takes at most {} MB.",
                    MAX_BYTES >> 20
                ))
                .fix(
                    "Upload fewer at a time. Firefox reads larger ones itself with dom.file.createInChild set to true.",
                ));
        }
        for (index, path) in paths.iter().enumerate() {
            let bytes = std::fs::read(path).map_err(|cause| Error::file("read", path, cause))?;
            for part in bytes.chunks(PART_BYTES) {
                self.call::<()>(
                    document,
                    "filePart",
                    json!({ "index": index, "base64": BASE64_STANDARD.encode(part) }),
                )
                .await?;
            }
        }
        self.call(document, "giveFiles", args).await
    }
}
