//! Putting a value into whatever widget takes it, and reading it back.

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;

use super::actor::Actor;
use super::effect::Done;
use super::keys::{BACKSPACE, Chord, DOWN, ENTER, Key, PRIMARY, TAB, UP};
use super::target::{Element, Form, Point, Target};
use crate::error::{Code, Error, Result};
use crate::page::snapshot::Control;

/// Longer text goes in at once, but for its last character.
const MAX_KEYS: usize = 200;
/// How many keys go out before it is checked that they still have somewhere to go.
const KEYS_AT_A_TIME: usize = 16;
const MAX_LINES: usize = 200;
const MAX_SLIDER_STEPS: f64 = 500.0;

#[derive(Deserialize, JsonSchema)]
pub struct Fill {
    #[serde(flatten)]
    pub target: Target,
    value: String,
    /// Then press Enter
    #[serde(default)]
    pub submit: bool,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Kind {
    Text,
    /// An input for a date, a time, a colour or a range.
    Picker,
    Editor,
    Combobox,
    /// A custom list of options, with no text to type.
    List,
    Select,
    Toggle,
    Slider,
    /// A date or time made of parts that each take keys.
    Sections,
    Section,
    File,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Facts {
    number: u32,
    pub kind: Kind,
    point: Option<Point>,
    secret: bool,
    /// It takes one character, as the boxes of a code do.
    one_each: bool,
    pub search: bool,
    throttled: bool,
}

pub struct Field {
    pub element: Element,
    pub facts: Facts,
}

/// What a widget holds, against what it was given.
#[derive(Deserialize)]
pub struct Reading {
    pub fit: Fit,
    pub how: Option<String>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Fit {
    Same,
    Reformatted,
    Unread,
    Differs,
}

impl Reading {
    pub const SAME: Self = Self { fit: Fit::Same, how: None };

    pub fn differs(how: impl Into<String>) -> Self {
        Self { fit: Fit::Differs, how: Some(how.into()) }
    }

    /// The outcome of setting `field`, or the reason why it has none.
    pub fn judge(self, verb: &'static str, field: &Element) -> Result<Done> {
        let done = Done::new(verb, field.uid());
        let done = match self.fit {
            Fit::Differs => {
                return Err(Code::ValueRejected
                    .because(format!("{} did not keep the value: {}.", field.uid(), self.how.unwrap_or_default()))
                    .fix("See its rules with page.forms, and give a value that fits."));
            }
            Fit::Reformatted => done.noting("the page reformatted it").verified(),
            Fit::Same => done.verified(),
            Fit::Unread => done,
        };
        Ok(self.how.into_iter().fold(done, Done::noting))
    }
}

impl Actor {
    /// The widget that `element` stands for, checked to be usable. With `loose`, there need not be one.
    async fn widget(&self, element: &Element, loose: bool) -> Result<Option<Field>> {
        let args = json!({ "number": element.number, "loose": loose });
        let Some(facts) = self.patiently::<Option<Facts>>(&element.document, "field", &args).await? else {
            return Ok(None);
        };
        self.progress().throttled |= facts.throttled;
        if let Some(point) = facts.point {
            self.leave_frames(&element.document, point).await?;
        }
        Ok(Some(Field { element: element.sibling(facts.number), facts }))
    }

    pub async fn field(&self, target: &Target) -> Result<Field> {
        let element = self.element(target.required()?, true).await?;
        self.widget(&element, false).await?.ok_or_else(|| Error::internal("a field was neither found nor refused"))
    }

    /// Comes before anything is put into a field.
    pub async fn intend_value(&self, verb: &'static str, field: &Field, value: &str) {
        if field.facts.secret {
            self.tab.policy.secrets.add(value);
        }
        self.intend_filling(verb, &field.element).await;
    }

    async fn intend_filling(&self, verb: &'static str, element: &Element) {
        self.progress().holds_values = true;
        self.intend(&element.document, Done::new(verb, element.uid()).noting("not read back")).await;
    }

    pub async fn fill(&self, Fill { target, value, submit }: &Fill) -> Result<Done> {
        if !submit && let Some(done) = self.fill_plain(target, value).await? {
            return Ok(done);
        }
        let field = self.field(target).await?;
        let done = match field.facts.kind {
            Kind::Select | Kind::List => self.choose(&field, value).await?,
            Kind::Combobox if !(*submit || field.facts.search || value.is_empty()) => {
                self.suggest(&field, value, false).await?
            }
            Kind::Toggle => self.toggle(&field, truth(value)?).await?,
            _ => self.put("filled", &field, value, !submit).await?,
        };
        if *submit { self.submit(done).await } else { Ok(done) }
    }

    /// Checks and fills an ordinary text field of the tab's own document in one round trip, which is most of a form.
    async fn fill_plain(&self, target: &Target, value: &str) -> Result<Option<Done>> {
        let step = self.progress().step;
        let form @ Form::Uid(_) = target.required()? else { return Ok(None) };
        let element = self.element(form, true).await?;
        let document = &element.document;
        if *document.context() != self.tab.context {
            return Ok(None);
        }
        self.intend_filling("filled", &element).await;
        let filling =
            self.call(document, "fillPlain", json!({ "number": element.number, "value": value, "step": step }));
        let reading: Option<Reading> = self.unless_held(document, filling).await??;
        self.withdraw();
        reading
            .filter(|reading| reading.fit != Fit::Differs)
            .map(|reading| reading.judge("filled", &element))
            .transpose()
    }

    pub async fn clear(&self, target: &Target) -> Result<Done> {
        let field = self.field(target).await?;
        match field.facts.kind {
            Kind::Select => self.choose(&field, "").await,
            Kind::Toggle => self.toggle(&field, false).await,
            _ => self.put("cleared", &field, "", true).await,
        }
    }

    /// Replaces a widget's value. With `commit`, the page is told that the edit is over.
    async fn put(&self, verb: &'static str, field: &Field, value: &str, commit: bool) -> Result<Done> {
        let Field { element, facts } = field;
        self.intend_value(verb, field, value).await;
        let step = self.progress().step;
        let reading = match facts.kind {
            Kind::Text | Kind::Combobox => self.replace(field, value, commit && facts.kind == Kind::Text).await?,
            Kind::Picker => self.call(&element.document, "set", json!({ "value": value, "step": step })).await?,
            Kind::Editor => self.write(field, value).await?,
            Kind::Slider => self.slide(element, value).await?,
            Kind::Section => self.fill_sections(element, vec![(element.number, value.into())]).await?,
            Kind::Sections if value.is_empty() => self.fill_sections(element, Vec::new()).await?,
            Kind::Sections => {
                self.fill_sections(element, self.call(&element.document, "sections", value).await?).await?
            }
            Kind::File => return Err(wrong_action(element, "upload")),
            Kind::List | Kind::Select | Kind::Toggle => return Err(wrong_action(element, "select")),
        };
        reading.judge(verb, element)
    }

    /// Text goes in at once, and by keys where a mask or a row of boxes takes nothing else.
    pub async fn replace(&self, field: &Field, value: &str, commit: bool) -> Result<Reading> {
        let (document, step) = (&field.element.document, self.progress().step);
        let at_once =
            |value| self.call::<Reading>(document, "replace", json!({ "value": value, "step": step, "final": commit }));
        if !field.facts.one_each || value.chars().count() < 2 {
            let reading = self.unless_held(document, at_once(value)).await??;
            let typable = !field.facts.secret && value.chars().count() <= MAX_KEYS && !value.contains(char::is_control);
            let cut = reading.how.as_ref().is_some_and(|how| how.contains("maxlength"));
            if reading.fit != Fit::Differs || !typable || cut || value.is_empty() {
                return Ok(reading);
            }
        }
        at_once("").await?;
        self.key_in(field, value, true).await
    }

    /// Editors keep a model of their own, and differ in which input they take into it.
    async fn write(&self, field: &Field, value: &str) -> Result<Reading> {
        let (document, step) = (&field.element.document, self.progress().step);
        let several_lines = value.contains('\n');
        let mut reading = Reading::SAME;
        for paste in [several_lines, !several_lines] {
            self.empty_editor(&field.element).await?;
            reading = self.call(document, "write", json!({ "value": value, "step": step, "paste": paste })).await?;
            if reading.fit != Fit::Differs {
                return Ok(reading);
            }
        }
        // Enter could send a message, so only a single line is typed.
        if value.contains(char::is_control) || value.chars().count() > MAX_KEYS {
            return Ok(reading);
        }
        self.empty_editor(&field.element).await?;
        self.key_in(field, value, true).await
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

    /// Types one line at the end of a field, which was emptied if the line is its `whole` value.
    async fn key_in(&self, field: &Field, line: &str, whole: bool) -> Result<Reading> {
        let (document, step) = (&field.element.document, self.progress().step);
        self.call::<()>(document, "beginTyping", !whole).await?;
        // A secret goes in at once, or a page that logs keys would show its beginnings, which no mask knows.
        let keyed = match line.chars().count() {
            _ if field.facts.secret && !field.facts.one_each => 0,
            _ if line.chars().any(|c| Key(c).is_reserved()) => 0,
            count if count > MAX_KEYS => 1,
            count => count,
        };
        let (bulk, keys) = line.split_at(line.char_indices().rev().take(keyed).last().map_or(line.len(), |(at, _)| at));
        if !bulk.is_empty() {
            self.call::<()>(document, "insert", bulk).await?;
        }
        self.key_by_key(&field.element, keys, field.facts.one_each).await?;
        self.call(document, "endTyping", json!({ "value": line, "step": step, "whole": whole })).await
    }

    /// `slowly` gives the page a turn after each key, in which to pass the focus on.
    pub async fn key_by_key(&self, element: &Element, text: &str, slowly: bool) -> Result<()> {
        let chords: Vec<_> = text.chars().map(|character| Chord(vec![Key(character)])).collect();
        for (index, some) in chords.chunks(if slowly { 1 } else { KEYS_AT_A_TIME }).enumerate() {
            if index > 0 {
                self.call::<()>(&element.document, "stillTyping", ()).await?;
            }
            self.send_keys(&element.document, some).await?;
        }
        Ok(())
    }

    pub async fn type_text(&self, Fill { target, value, submit }: &Fill) -> Result<Done> {
        let value = value.replace("\r\n", "\n");
        let pieces: Vec<_> = value.split_inclusive(['\n', '\t']).collect();
        if pieces.len() > MAX_LINES {
            return Err(Code::InvalidArgument
                .because(format!("type takes at most {MAX_LINES} lines."))
                .fix("Use fill."));
        }
        let mut element = self.element_or_focused(target).await?;
        let mut done = None;
        for (index, piece) in pieces.iter().enumerate() {
            let line = piece.trim_end_matches(['\n', '\t']);
            if index > 0 {
                self.withdraw();
                element = self.focused().await?;
            }
            let typed = self.type_line(&element, line).await?;
            if let Some(end) = piece[line.len()..].chars().next() {
                self.values_kept().await?;
                let rest = (index + 1 < pieces.len()).then_some("the page interrupted it before the last line");
                self.intend(&element.document, rest.into_iter().fold(typed.clone(), Done::noting)).await;
                self.tap(&element.document, if end == '\t' { TAB } else { ENTER }).await?;
                self.call::<IgnoredAny>(&element.document, "keysSent", element.number).await?;
                done = Some(typed.unverified());
            } else {
                done = Some(typed);
            }
        }
        let done = done.unwrap_or_else(|| Done::new("typed", "nothing"));
        if *submit { self.submit(done).await } else { Ok(done) }
    }

    async fn type_line(&self, element: &Element, line: &str) -> Result<Done> {
        match self.widget(element, true).await? {
            Some(field) if matches!(field.facts.kind, Kind::Text | Kind::Combobox | Kind::Editor) => {
                self.intend_value("typed into", &field, line).await;
                self.key_in(&field, line, false).await?.judge("typed into", &field.element)
            }
            Some(field) if matches!(field.facts.kind, Kind::Picker | Kind::Sections) => {
                self.put("filled", &field, line, true).await
            }
            _ if line.chars().count() > 10 * MAX_KEYS || line.chars().any(|c| Key(c).is_reserved()) => {
                Err(Code::InvalidArgument.because("That text cannot be sent as keys.").fix("Target a field."))
            }
            _ => {
                self.patiently::<()>(&element.document, "focus", &element.number.into()).await?;
                let done = Done::new("sent keys to", element.uid()).noting("not a text field, so not read back");
                self.intend(&element.document, done.clone()).await;
                self.key_by_key(element, line, false).await.and(Ok(done))
            }
        }
    }

    /// Presses Enter where the focus is, once the value is known to be there.
    async fn submit(&self, done: Done) -> Result<Done> {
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

    /// Fails if the page has undone a value that this call set and read back. After this, they are the page's to change.
    pub async fn values_kept(&self) -> Result<()> {
        #[derive(Deserialize)]
        struct Undone {
            step: usize,
            control: Control,
        }
        if !std::mem::take(&mut self.progress().holds_values) {
            return Ok(());
        }
        for document in self.documents() {
            if let Ok(Some(Undone { step, control })) = self.ask(&document, "undone").await {
                let which = if self.is_batch { format!("of step {step}") } else { "a moment later".into() };
                return Err(Code::ValueRejected
                    .because(format!("The page undid or changed the value {which}."))
                    .fix("Look for its reason below; a field may depend on another, or refuse the value.")
                    .quote(control.line(&document)));
            }
        }
        Ok(())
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

pub fn wrong_action(field: &Element, right: &str) -> Error {
    Code::NotInteractable
        .because(format!("{} is another kind of field.", field.uid()))
        .fix(format!("Use interact.{right}."))
}
