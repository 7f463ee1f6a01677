//! Where a tab's JavaScript spends its time. Both browsers' profiles are saved as `.cpuprofile`.

use std::collections::HashMap;
use std::path::PathBuf;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Done, gecko};
use crate::error::{Code, Error, Result};
use crate::page::{Tab, output};
use crate::text::{self, Render, Text};
use crate::tools::{Call, NoArguments};

const HOTTEST: usize = 10;

/// Times are in microseconds.
#[derive(Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Profile {
    pub nodes: Vec<Node>,
    pub start_time: f64,
    pub end_time: f64,
    /// The node that was running at each sample.
    pub samples: Vec<usize>,
    /// The time before each sample.
    pub time_deltas: Vec<f64>,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Node {
    pub id: usize,
    pub call_frame: Function,
    #[serde(default)]
    pub children: Vec<usize>,
}

#[derive(Clone, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Function {
    pub function_name: String,
    pub script_id: String,
    pub url: String,
    /// From 0.
    pub line_number: i64,
    pub column_number: i64,
}

impl Function {
    pub fn named(name: &str) -> Self {
        Self {
            function_name: name.into(),
            script_id: "0".into(),
            line_number: -1,
            column_number: -1,
            ..Self::default()
        }
    }
}

pub async fn start(call: Call, tab: Tab, _: NoArguments) -> Result<Done> {
    let connection = call.browser().await?;
    if connection.equipment.lock().profiled.is_some() {
        return Err(Code::InvalidArgument.because("The profiler is running.").fix("Use profileStop first."));
    }
    // Firefox samples into a ring of `entries` times 8 bytes.
    let params = json!({
        "activeContext": tab.context, "entries": 1 << 24, "interval": 1, "features": ["js"], "threads": ["GeckoMain"],
    });
    tab.send::<serde::de::IgnoredAny>("moz:profiler.start", params)
        .await
        .map_err(|error| error.offered_by("Firefox 157 or Chromium, with no other profile running"))?;
    connection.equipment.lock().profiled = Some(tab.context);
    Ok(Done::new("profiling; act on the page, then use profileStop"))
}

#[derive(Serialize, JsonSchema)]
struct Hot {
    function: String,
    url: String,
    line: i64,
    /// In the function itself, without those that it called.
    ms: f64,
}

#[derive(Serialize, JsonSchema)]
pub struct Report {
    path: PathBuf,
    hottest: Vec<Hot>,
}

impl Render for Report {
    fn render(&self, text: &mut Text) {
        let heading = if self.hottest.is_empty() { "no script ran" } else { "hottest functions, by their own time:" };
        text.say(format!("saved {}; {heading}", self.path.display()));
        for Hot { function, url, line, ms } in &self.hottest {
            text.quote(format!("{ms:.0} ms {} {}:{line}", text::line(function, 80), text::line(url, 200)));
        }
    }
}

pub async fn stop(call: Call, _: NoArguments) -> Result<Report> {
    #[derive(Deserialize)]
    struct Stopped {
        path: Option<PathBuf>,
        #[serde(rename = "bridge:profile")]
        profile: Option<Profile>,
    }
    let connection = call.browser().await?;
    let idle = || Code::InvalidArgument.because("The profiler is not running.").fix("Use profileStart first.");
    connection.equipment.lock().profiled.take().ok_or_else(idle)?;
    let (policy, stopped) = (call.policy(&connection), connection.bidi.send("moz:profiler.stop", json!({})));
    // A task of its own, so that Firefox's file leaves the download folder even if this call times out.
    let converted = tokio::spawn(async move {
        let mut profile = match stopped.await? {
            Stopped { profile: Some(profile), .. } => profile,
            Stopped { path, .. } => gecko::take(&path.ok_or_else(idle)?, &policy)?,
        };
        for Node { call_frame: function, .. } in &mut profile.nodes {
            match function.url.is_empty() || policy.check_part(&function.url).is_ok() {
                true => function.url = policy.secrets.redact(&function.url),
                false => *function = Function::named("(a site that is not allowed)"),
            }
            function.function_name = policy.secrets.mask(&function.function_name);
        }
        Result::<_>::Ok(profile)
    });
    let profile = converted.await.map_err(Error::internal)??;
    let bytes = serde_json::to_vec(&profile).map_err(Error::internal)?;
    Ok(Report { path: output::save(&call.settings, "profile", "cpuprofile", &bytes)?, hottest: hottest(&profile) })
}

/// Time in the browser's own functions counts for the script that called them.
fn hottest(profile: &Profile) -> Vec<Hot> {
    let mut owners = HashMap::new();
    for node in &profile.nodes {
        let own = Some(&node.call_frame).filter(|function| !function.url.is_empty());
        if let Some(owner) = own.or(owners.get(&node.id).copied()) {
            owners.extend(node.children.iter().chain([&node.id]).map(|id| (*id, owner)));
        }
    }
    let mut times = HashMap::<&Function, f64>::new();
    for (node, time) in profile.samples.iter().zip(profile.time_deltas.iter().skip(1)) {
        owners.get(node).into_iter().for_each(|function| *times.entry(function).or_default() += time);
    }
    let hot = |(function, time): (&Function, f64)| Hot {
        function: if function.function_name.is_empty() { "(anonymous)".into() } else { function.function_name.clone() },
        url: function.url.clone(),
        line: function.line_number + 1,
        ms: (time / 100.0).round() / 10.0,
    };
    let mut hottest: Vec<_> = times.into_iter().map(hot).collect();
    hottest.sort_by(|a, b| b.ms.total_cmp(&a.ms));
    hottest.truncate(HOTTEST);
    hottest
}
