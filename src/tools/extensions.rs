//! `extensions`: a profile's extensions, and temporary ones that last until the agent leaves.

use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Access, Call, NoArguments, Tool};
use crate::bidi::Failure;
use crate::config::{Settings, Toolset, machine};
use crate::error::{Code, Error, Result};
use crate::os;
use crate::policy::Gate;
use crate::text::{self, Render, Text};

pub fn tool() -> Tool {
    Tool::new("extensions", "Extensions", Toolset::Devtools, "List extensions, or install one until you leave.")
        .action("list", Access::Read, list)
        .action("install", Access::Write, install)
        .gated(Gate::ExtensionInstall)
        .action("uninstall", Access::Write, uninstall)
        .gated(Gate::ExtensionInstall)
}

#[derive(Serialize, JsonSchema)]
struct Extension {
    id: String,
    /// With its version.
    name: String,
    /// `temporary`, `installed`, `disabled`, or after `uninstall`, `removed`.
    state: &'static str,
}

impl Render for Extension {
    fn render(&self, text: &mut Text) {
        text.quote(format!("{} {:?} {}", text::line(&self.id, 100), text::line(&self.name, 100), self.state));
    }
}

#[derive(Serialize, JsonSchema)]
struct Extensions {
    extensions: Vec<Extension>,
}

impl Render for Extensions {
    fn render(&self, text: &mut Text) {
        text.say(format!("{} extensions", self.extensions.len()));
        self.extensions.iter().for_each(|extension| extension.render(text));
    }
}

/// No protocol lists extensions, so the profile's files are read.
async fn list(call: Call, _: NoArguments) -> Result<Extensions> {
    let connection = call.browser().await?;
    let temporary = connection.equipment.lock().extensions.clone();
    let mut extensions: Vec<_> =
        temporary.into_iter().map(|(id, name)| Extension { id, name, state: "temporary" }).collect();
    match connection.browser.profile.as_deref().filter(|_| !connection.browser.remote) {
        Some(profile) => extensions.extend(in_firefox(profile).into_iter().chain(in_chromium(profile))),
        None => call.notes.say("This browser's profile folder is unknown, so only your own extensions are listed."),
    }
    Ok(Extensions { extensions })
}

fn read_json(path: &Path) -> Value {
    os::read_text(path).ok().and_then(|text| serde_json::from_str(&text).ok()).unwrap_or_default()
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

fn titled(name: &Value, version: &Value) -> String {
    [name, version].into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ")
}

fn in_firefox(profile: &Path) -> Vec<Extension> {
    let file = read_json(&profile.join("extensions.json"));
    let built_in = |addon: &Value| {
        addon["location"].as_str().is_some_and(|it| it.contains("builtin") || it.starts_with("app-system-"))
    };
    let addons =
        file["addons"].as_array().into_iter().flatten().filter(|it| it["type"] == "extension" && !built_in(it));
    let extension = |addon: &Value| Extension {
        id: addon["id"].as_str().unwrap_or_default().into(),
        name: titled(&addon["defaultLocale"]["name"], &addon["version"]),
        state: if addon["active"] == true { "installed" } else { "disabled" },
    };
    addons.map(extension).collect()
}

/// Each lies in `<profile>/Extensions/<id>/<version>`.
fn in_chromium(data: &Path) -> Vec<Extension> {
    let extension = |folder: PathBuf| {
        let name = name_in(&children(&folder).max()?)?;
        Some(Extension { id: folder.file_name()?.to_string_lossy().into(), name, state: "installed" })
    };
    children(data).flat_map(|profile| children(&profile.join("Extensions"))).filter_map(extension).collect()
}

/// The name and version in an unpacked extension's manifest.
fn name_in(folder: &Path) -> Option<String> {
    let manifest = read_json(&folder.join("manifest.json"));
    let Some(key) = manifest["name"].as_str()?.strip_prefix("__MSG_").and_then(|key| key.strip_suffix("__")) else {
        return Some(titled(&manifest["name"], &manifest["version"]));
    };
    let messages = read_json(&folder.join("_locales").join(manifest["default_locale"].as_str()?).join("messages.json"));
    let (_, translated) = messages.as_object()?.iter().find(|(name, _)| name.eq_ignore_ascii_case(key))?;
    Some(titled(&translated["message"], &manifest["version"]))
}

#[derive(Deserialize, JsonSchema)]
struct Place {
    /// A folder, or on Firefox an .xpi or .zip
    path: String,
}

async fn install(call: Call, Place { path }: Place) -> Result<Extension> {
    #[derive(Deserialize)]
    struct Installed {
        extension: String,
    }
    let path = confined(&call.settings, &path)?;
    let connection = call.browser().await?;
    if connection.browser.remote {
        return Err(Code::Unsupported.because("A remote browser cannot read this folder.").fix("Use a local browser."));
    }
    let data = json!({ "extensionData": { "type": if path.is_dir() { "path" } else { "archivePath" }, "path": path } });
    let Installed { extension: id } = connection.bidi.send("webExtension.install", data).await.map_err(refused)?;
    let name = name_in(&path).unwrap_or_else(|| path.file_name().unwrap_or_default().to_string_lossy().into());
    connection.equipment.lock().extensions.insert(id.clone(), name.clone());
    Ok(Extension { id, name, state: "temporary" })
}

/// The real path of an extension, which with all that it links to must lie under the extension root.
fn confined(settings: &Settings, typed: &str) -> Result<PathBuf> {
    let outside = |why: &str| Code::NotPermitted.because(why).fix("The user names that folder in BIDI_EXTENSION_ROOT.");
    let root = settings.extension_root.as_ref().and_then(|root| dunce::canonicalize(root).ok());
    let root = root.ok_or_else(|| outside("No folder is set from which extensions may be installed."))?;
    let inside = |path: &Path| dunce::canonicalize(path).ok().filter(|real| real.starts_with(&root));
    let path = inside(&root.join(typed)).or_else(|| inside(&machine::path(typed)));
    let path = path.ok_or_else(|| outside(&format!("There is no {typed:?} under {}.", root.display())))?;
    let (mut left, mut seen) = (vec![path.clone()], std::collections::HashSet::new());
    while let Some(folder) = left.pop() {
        for child in children(&folder).filter(|child| child.exists()) {
            let real =
                inside(&child).ok_or_else(|| outside("A link in the extension leads out of the extension root."))?;
            left.extend((real.is_dir() && seen.insert(real.clone())).then_some(real));
        }
    }
    Ok(path)
}

fn refused(failure: Failure) -> Error {
    match Error::from(failure) {
        error @ Error { code: Code::InternalError | Code::InvalidArgument, .. } => {
            let refusal = Code::ExtensionError.because("The browser refused.").fix("Check the extension's manifest.");
            Error { quote: error.quote, ..refusal }
        }
        error => error.offered_by("Firefox 153, or a Chromium started with --enable-unsafe-extension-debugging"),
    }
}

#[derive(Deserialize, JsonSchema)]
struct Named {
    id: String,
}

async fn uninstall(call: Call, Named { id }: Named) -> Result<Extension> {
    let connection = call.browser().await?;
    // Removing any other would delete its data, which nothing can put back.
    let name = connection.equipment.lock().extensions.get(&id).cloned().ok_or_else(|| {
        Code::NotPermitted.because("Only an extension that you installed can be removed.").fix("See extensions.list.")
    })?;
    connection.bidi.run("webExtension.uninstall", json!({ "extension": id })).await.map_err(refused)?;
    connection.equipment.lock().extensions.remove(&id);
    Ok(Extension { id, name, state: "removed" })
}
