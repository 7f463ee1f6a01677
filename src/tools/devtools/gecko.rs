//! Firefox's profile covers the whole browser. Only the profiled tab's own JavaScript is taken from it.

use std::collections::{HashMap, HashSet};
use std::io::BufReader;
use std::path::Path;

use serde::Deserialize;
use serde_json::Value;

use super::profile::{Function, Node, Profile};
use crate::error::{Error, Result};
use crate::policy::Policy;

const ROOT: usize = 1;
const IDLE: usize = 2;

#[derive(Deserialize)]
struct Process {
    meta: Meta,
    #[serde(default)]
    pages: Vec<Page>,
    threads: Vec<Thread>,
    #[serde(default)]
    processes: Vec<Process>,
}

#[derive(Deserialize)]
struct Meta {
    #[serde(default)]
    configuration: Value,
}

#[derive(Deserialize)]
struct Page {
    #[serde(rename = "tabID")]
    tab: u64,
    #[serde(rename = "innerWindowID")]
    window: u64,
    url: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Thread {
    samples: Table,
    stack_table: Table,
    frame_table: Table,
    string_table: Vec<String>,
}

#[derive(Deserialize)]
struct Table {
    /// The place of each column in a row.
    schema: HashMap<String, usize>,
    data: Vec<Vec<Value>>,
}

impl Table {
    fn cell(&self, row: usize, column: &str) -> Option<&Value> {
        self.data.get(row)?.get(*self.schema.get(column)?)
    }

    fn index(&self, row: usize, column: &str) -> Option<usize> {
        Some(self.cell(row, column)?.as_u64()? as usize)
    }
}

/// Reads the file that Firefox left in the person's download folder, and removes it.
pub fn take(path: &Path, policy: &Policy) -> Result<Profile> {
    let file = std::fs::File::open(path).map_err(|cause| Error::file("read", path, cause))?;
    let browser = serde_json::from_reader::<_, Process>(BufReader::new(file));
    std::fs::remove_file(path).map_err(|cause| Error::file("remove", path, cause))?;
    let browser = browser.map_err(|cause| Error::internal(format!("the profile, at byte {}", cause.column())))?;

    let node = |id, name, children| Node { id, call_frame: Function::named(name), children };
    let mut profile =
        Profile { nodes: vec![node(ROOT, "(root)", vec![IDLE]), node(IDLE, "(idle)", vec![])], ..Profile::default() };
    for process in &browser.processes {
        let in_tab = |page: &&Page| browser.meta.configuration["activeTabID"] == page.tab;
        let pages = process.pages.iter().filter(in_tab).filter(|page| policy.check_part(&page.url).is_ok());
        let windows: HashSet<_> = pages.map(|page| page.window).collect();
        process
            .threads
            .iter()
            .filter(|_| !windows.is_empty())
            .for_each(|thread| append(&mut profile, thread, &windows));
    }
    profile.end_time = profile.time_deltas.iter().sum();
    Ok(profile)
}

fn append(profile: &mut Profile, thread: &Thread, windows: &HashSet<u64>) {
    let Thread { samples, stack_table, frame_table, string_table } = thread;
    let function = |frame| {
        frame_table.cell(frame, "innerWindowID")?.as_u64().filter(|window| windows.contains(window))?;
        located(string_table.get(frame_table.index(frame, "location")?)?)
    };
    // A stack's prefix always comes before it. One whose last frame is not ours counts as its prefix.
    let (mut node_of_stack, mut known) = (Vec::new(), HashMap::new());
    for stack in 0..stack_table.data.len() {
        let parent =
            stack_table.index(stack, "prefix").and_then(|prefix| node_of_stack.get(prefix).copied()).unwrap_or(ROOT);
        node_of_stack.push(stack_table.index(stack, "frame").and_then(function).map_or(parent, |call_frame| {
            *known.entry((parent, call_frame.clone())).or_insert_with(|| {
                let id = profile.nodes.len() + 1;
                profile.nodes[parent - 1].children.push(id);
                profile.nodes.push(Node { id, call_frame, children: Vec::new() });
                id
            })
        }));
    }
    if known.is_empty() {
        return;
    }
    let time = |sample| samples.cell(sample, "time").and_then(Value::as_f64).unwrap_or_default() * 1000.0;
    for sample in 0..samples.data.len() {
        let node = samples.index(sample, "stack").and_then(|stack| node_of_stack.get(stack).copied());
        profile.samples.push(node.filter(|&node| node != ROOT).unwrap_or(IDLE));
        profile.time_deltas.push((time(sample) - time(sample.saturating_sub(1))).round());
    }
}

/// Reads `name (address:line:column)`, or a bare address for a script's top level. Firefox 157 adds `[source]`.
fn located(label: &str) -> Option<Function> {
    let label = label.strip_suffix(']').and_then(|rest| rest.rsplit_once('[')).map_or(label, |(label, _)| label);
    let (name, place) = label.strip_suffix(')').and_then(|rest| rest.split_once(" (")).unwrap_or(("", label));
    let (rest, column) = place.rsplit_once(':')?;
    let (url, line) = rest.rsplit_once(':').filter(|(url, _)| url.starts_with("http") || url.starts_with("blob:"))?;
    let from_zero = |number: &str| Some(number.parse::<i64>().ok()? - 1);
    Some(Function {
        url: url.into(),
        line_number: from_zero(line)?,
        column_number: from_zero(column)?,
        ..Function::named(name)
    })
}
