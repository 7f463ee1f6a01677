//! Putting a value into whatever widget takes it.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::actor::Actor;
use super::effect::Done;
use super::field::{Field, Fit, Kind, Reading, wrong_action};
use super::keys::{BACKSPACE, Chord, DOWN, ENTER, Key, PRIMARY, UP};
use super::settle::QUIET;
use super::target::{Element, Target};
use super::typing::{MAX_KEYS, Place};
use crate::error::{Code, Result};
use crate::page::Document;

const MAX_SLIDER_STEPS: f64 = 500.0;
/// How long an editor may take to show what its model has taken in.
const DRAWING: Duration = Duration::from_millis(150);

#[derive(Deserialize, JsonSchema)]
pub struct Fill {
    #[serde(flatten)]
    pub target: Target,
    pub value: String,
    /// Then press Enter
    #[serde(default)]
    pub submit: bool,
}

impl Actor {
    pub async fn fill(&self, Fill { target, value, submit }: &Fill) -> Result<Done> {
        let field = self.field(target).await?;
        let done = match field.facts.kind {
            Kind::Select | Kind::List => self.choose(&field, value).await?,
            Kind::Combobox if value.is_empty() => self.empty_combobox("filled", &field).await?,
            Kind::Combobox if !(*submit || field.facts.search) => self.suggest(&field, value, false).await?,
            Kind::Toggle => self.toggle(&field, truth(value)?).await?,
            _ => self.put("filled", &field, value, !submit).await?,
        };
        if *submit { self.submit(done).await } else { Ok(done) }
    }

    pub async fn clear(&self, target: &Target) -> Result<Done> {
        let field = self.field(target).await?;
        match field.facts.kind {
            Kind::Select => self.choose(&field, "").await,
            Kind::Toggle => self.toggle(&field, false).await,
            Kind::Combobox => self.empty_combobox("cleared", &field).await,
            _ => self.put("cleared", &field, "", true).await,
        }
    }

    /// One that has no text may show its choice beside its input, where Backspace takes it away if anything does.
    async fn empty_combobox(&self, verb: &'static str, field: &Field) -> Result<Done> {
        let Field { element, facts } = field;
        if facts.search || self.call(&element.document, "selectAll", ()).await? {
            return self.put(verb, field, "", true).await;
        }
        let done =
            Done::new("pressed Backspace in", element.uid()).noting("it has no text, and a choice is not read back");
        self.intend(&element.document, done.clone()).await;
        self.tap(&element.document, BACKSPACE).await.and(Ok(done))
    }

    /// Replaces a widget's value. With `commit`, the page is told that the edit is over.
    pub async fn put(&self, verb: &'static str, field: &Field, value: &str, commit: bool) -> Result<Done> {
        let Field { element, facts } = field;
        self.intend_value(verb, field, value).await;
        let step = self.progress().step;
        let reading = match facts.kind {
            Kind::Text | Kind::Combobox => self.replace(field, value, commit && facts.kind == Kind::Text).await?,
            Kind::Picker => self.call(&element.document, "set", json!({ "value": value, "step": step })).await?,
            Kind::Editor => self.write(field, value).await?,
            Kind::Code => self.write_code(&element.document, value).await?,
            Kind::Slider => self.slide(element, value).await?,
            Kind::Section => self.fill_sections(element, vec![(element.number, value.into())]).await?,
            Kind::Sections if value.is_empty() => self.fill_sections(element, Vec::new()).await?,
            Kind::Sections => {
                self.fill_sections(element, self.call(&element.document, "sections", value).await?).await?
            }
            Kind::Relay => return Err(wrong_action(element, "type")),
            Kind::File => return Err(wrong_action(element, "upload")),
            Kind::List | Kind::Select | Kind::Toggle => return Err(wrong_action(element, "select")),
        };
        reading.judge(verb, element)
    }

    /// Text goes in at once, and by keys where a mask or a row of boxes takes nothing else.
    pub async fn replace(&self, field: &Field, value: &str, commit: bool) -> Result<Reading> {
        let (document, step) = (&field.element.document, self.progress().step);
        let typable = !field.facts.secret && value.chars().count() <= MAX_KEYS && !value.contains(char::is_control);
        let args = json!({ "value": value, "step": step, "final": commit, "typable": typable });
        if !field.facts.one_each || value.chars().count() < 2 {
            let reading = self.unless_held(document, self.call::<Reading>(document, "replace", &args)).await??;
            let cut = reading.how.as_ref().is_some_and(|how| how.contains("maxlength"));
            if reading.fit != Fit::Differs || !typable || cut || value.is_empty() {
                return Ok(reading);
            }
        }
        if self.call(document, "selectAll", ()).await? {
            self.tap(document, BACKSPACE).await?;
        }
        match self.key_in(field, value, Place::Whole).await? {
            reading if reading.fit == Fit::Differs || !commit || field.facts.one_each => Ok(reading),
            _ => self.call(document, "commit", &args).await,
        }
    }

    /// Editors keep a model of their own, and differ in which input they take into it.
    async fn write(&self, field: &Field, value: &str) -> Result<Reading> {
        let (document, step) = (&field.element.document, self.progress().step);
        let several_lines = value.contains('\n');
        let mut reading = Reading::SAME;
        for pasted in [several_lines, !several_lines] {
            self.empty_editor(&field.element).await?;
            reading = self.call(document, "write", json!({ "value": value, "step": step, "pasted": pasted })).await?;
            if reading.fit == Fit::Differs {
                let read = || self.call::<Reading>(document, "keepText", json!({ "value": value, "step": step }));
                reading = self.poll(DRAWING, read, |reading| reading.fit != Fit::Differs).await?;
            }
            if reading.fit != Fit::Differs {
                return Ok(reading);
            }
        }
        // Enter could send a message, so only a single line is typed.
        if value.contains(char::is_control) || value.chars().count() > MAX_KEYS {
            return Ok(reading);
        }
        self.empty_editor(&field.element).await?;
        self.key_in(field, value, Place::Whole).await
    }

    async fn write_code(&self, document: &Document, value: &str) -> Result<Reading> {
        self.call::<()>(document, "enterRelay", ()).await?;
        self.send_keys(document, &[Chord(vec![PRIMARY, Key('a')]), Chord(vec![BACKSPACE])]).await?;
        self.call::<()>(document, "pasteCode", value).await?;
        self.poll(QUIET, || self.call::<Reading>(document, "codeShown", value), |it| it.fit != Fit::Differs).await
    }

    async fn empty_editor(&self, editor: &Element) -> Result<()> {
        if self.call(&editor.document, "enterEditor", ()).await? {
            self.send_keys(&editor.document, &[Chord(vec![PRIMARY, Key('a')])]).await?;
            // Some editors learn of the selection from an event that comes a moment later.
            self.call::<bool>(&editor.document, "enterEditor", ()).await?;
            self.tap(&editor.document, BACKSPACE).await?;
        }
        Ok(())
    }

    /// Presses Enter where the focus is, once the value is known to be there.
    pub async fn submit(&self, done: Done) -> Result<Done> {
        self.values_kept().await?;
        self.withdraw();
        let focused = self.focused().await?;
        let done = done.noting("then Enter").unverified();
        self.intend(&focused.document, done.clone()).await;
        self.tap(&focused.document, ENTER).await.and(Ok(done))
    }

    /// Types each part into its section. With no parts, empties the field.
    async fn fill_sections(&self, field: &Element, parts: Vec<(u32, String)>) -> Result<Reading> {
        let (document, step) = (&field.document, self.progress().step);
        if parts.is_empty() {
            for number in self.call::<Vec<u32>>(document, "allSections", ()).await? {
                self.call::<()>(document, "enterSection", number).await?;
                self.tap(document, BACKSPACE).await?;
            }
            return self.call(document, "sectionsEmpty", ()).await;
        }
        for (number, part) in &parts {
            self.call::<()>(document, "enterSection", number).await?;
            self.key_by_key(field, part, true).await?;
        }
        for (index, (number, part)) in parts.iter().enumerate() {
            if !self.call(document, "sectionShows", json!({ "number": number, "value": part, "step": step })).await? {
                return Ok(Reading::differs(format!("its section {} shows something else", index + 1)));
            }
        }
        Ok(Reading::SAME)
    }

    /// Moves a custom slider by its arrow keys. The first press tells how far one goes.
    async fn slide(&self, slider: &Element, value: &str) -> Result<Reading> {
        let document = &slider.document;
        let Some(wanted) = value.trim().parse::<f64>().ok().filter(|number| number.is_finite()) else {
            return Ok(Reading::differs("it takes only a number"));
        };
        let read = async || self.call::<Option<f64>>(document, "slider", ()).await.map(Option::unwrap_or_default);
        let (mut now, mut stride) = (read().await?, f64::INFINITY);
        for _ in 0..4 {
            let presses = if stride.is_finite() { ((wanted - now).abs() / stride).round() } else { 1.0 };
            if (wanted - now).abs() < 1e-9 || !(1.0..=MAX_SLIDER_STEPS).contains(&presses) {
                break;
            }
            let chords: Vec<_> =
                (0..presses as usize).map(|_| Chord(vec![if wanted > now { UP } else { DOWN }])).collect();
            self.send_keys(document, &chords).await?;
            let before = std::mem::replace(&mut now, read().await?);
            stride = (now - before).abs() / presses;
        }
        Ok(if (wanted - now).abs() < 1e-9 {
            Reading::SAME
        } else {
            Reading::differs(format!("its keys took it to {now}"))
        })
    }
}

fn truth(value: &str) -> Result<bool> {
    match value.trim().to_lowercase().as_str() {
        "true" | "1" | "yes" | "on" | "checked" => Ok(true),
        "false" | "0" | "no" | "off" | "unchecked" | "" => Ok(false),
        _ => Err(Code::InvalidArgument
            .because("A checkbox or radio button takes true or false.")
            .fix("Use interact.check.")),
    }
}
