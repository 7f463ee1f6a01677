//! The forms of a page and its frames: each field with its type, options, constraints and validation message.

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::snapshot::{Control, Element, quoted};
use super::{Document, Tab};
use crate::bidi::Tree;
use crate::error::{Code, Result};
use crate::text::{self, Render, Text};

const FRAME_PATIENCE: Duration = Duration::from_secs(5);
const LONGEST_VALUE: usize = 2000;
const LONGEST_NOTE: usize = 300;

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Forms {
    pub forms: Vec<Form>,
    /// How many fields were past the limit.
    pub omitted: usize,
    /// How many frames were not read: their site is not allowed, or they did not answer.
    pub skipped_frames: usize,
}

#[derive(Serialize, JsonSchema)]
pub struct Form {
    /// Null for the fields that are in no form.
    pub name: Option<String>,
    pub fields: Vec<Field>,
}

#[derive(Serialize, JsonSchema)]
pub struct Field {
    #[serde(flatten)]
    pub element: Element,
    #[serde(flatten)]
    pub details: Details,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub options: Vec<String>,
    #[serde(skip)]
    line: String,
}

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Details {
    #[serde(rename = "type")]
    pub kind: String,
    /// The name under which it is submitted.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    pub constraints: BTreeMap<String, String>,
    /// The page's own help or error text.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub hint: Option<String>,
    /// The browser's validation message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub value: Option<String>,
}

#[derive(Deserialize)]
struct Report {
    omitted: usize,
    forms: Vec<ReportedForm>,
}

#[derive(Deserialize)]
struct ReportedForm {
    name: Option<String>,
    fields: Vec<ReportedField>,
}

#[derive(Deserialize)]
struct ReportedField {
    control: Control,
    #[serde(flatten)]
    details: Details,
}

impl Field {
    fn of(ReportedField { control, mut details }: ReportedField, document: &Document) -> Self {
        let mut line = control.line(document);
        let implied = ["text", "button", "submit", "select", "div", "span", control.role()];
        if !implied.contains(&details.kind.as_str()) && !control.states.contains(&details.kind) {
            line += &format!(" type={}", text::line(&details.kind, 40));
        }
        let key = details.key.iter().map(|key| ("name", key));
        let notes = [("hint", &details.hint), ("invalid", &details.problem)];
        let notes = notes.into_iter().filter_map(|(name, note)| Some((name, note.as_ref()?)));
        for (name, fact) in key.chain(details.constraints.iter().map(|(name, it)| (name.as_str(), it))).chain(notes) {
            let plain = !fact.is_empty() && fact.chars().all(|c| c.is_ascii_alphanumeric() || "-_.:".contains(c));
            line += &format!(" {name}={}", if plain { fact.clone() } else { quoted(&text::line(fact, LONGEST_NOTE)) });
        }
        if let Some(value) = &details.value {
            let head = text::head(value, LONGEST_VALUE);
            let lines: Vec<_> = head.split('\n').map(quoted).collect();
            let lines: Vec<_> = lines.iter().map(|line| &line[1..line.len() - 1]).collect();
            line += &format!(" value=\"{}\"{}", lines.join("\\n"), if head == value { "" } else { "…" });
        }
        details.value = details.value.or(control.value.clone());
        Self { element: Element::of(&control, document), details, options: control.options, line }
    }
}

impl Render for Forms {
    fn render(&self, text: &mut Text) {
        if self.forms.is_empty() {
            text.say("no fields");
        }
        if self.omitted > 0 {
            text.say(format!("{} more fields are left out; see them with page.snapshot.", self.omitted));
        }
        if self.skipped_frames > 0 {
            text.say(format!("Frames skipped: {}. page.snapshot says why.", self.skipped_frames));
        }
        for Form { name, fields } in &self.forms {
            text.quote(match name.as_deref() {
                None => "outside any form".into(),
                Some("") => "form".into(),
                Some(name) => format!("form {}", quoted(&text::line(name, LONGEST_NOTE))),
            });
            fields.iter().for_each(|field| text.quote(format!(" {}", field.line)));
        }
    }
}

pub async fn list(tab: &Tab, values: bool) -> Result<Forms> {
    let arguments = json!({ "values": values });
    let tree = tab.send::<Tree>("browsingContext.getTree", json!({ "root": tab.context }));
    let mut reports = vec![tab.read::<Report>(&tab.context, "forms", &arguments).await?];
    let mut all = Forms::default();
    let mut level: Vec<_> = tree.await?.contexts.into_iter().flat_map(|top| top.children).flatten().collect();
    while !level.is_empty() {
        let reads = level.iter().map(|frame| tab.within(FRAME_PATIENCE, tab.read(&frame.context, "forms", &arguments)));
        let outcomes = join_all(reads).await;
        for (frame, outcome) in std::mem::take(&mut level).into_iter().zip(outcomes) {
            match outcome {
                Some(Ok(report)) => {
                    reports.push(report);
                    level.extend(frame.children.into_iter().flatten());
                }
                Some(Err(error)) if error.code == Code::DialogOpen => return Err(error),
                _ => all.skipped_frames += 1,
            }
        }
    }
    for (document, Report { omitted, forms }) in reports {
        all.omitted += omitted;
        all.forms.extend(forms.into_iter().map(|ReportedForm { name, fields }| Form {
            name,
            fields: fields.into_iter().map(|field| Field::of(field, &document)).collect(),
        }));
    }
    Ok(all)
}
