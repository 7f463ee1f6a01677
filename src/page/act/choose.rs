//! Checking boxes, and choosing from native and custom lists.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::actor::{Actor, lines};
use super::effect::Done;
use super::field::{Field, Fit, Kind, Reading, wrong_action};
use super::keys::{ESCAPE, Key};
use super::pointer::Stroke;
use super::settle::{QUIET, REQUEST_PATIENCE};
use super::target::{Element, POLL, Target};
use crate::error::{Code, Error, Result};
use crate::page::snapshot::Control;

/// How long a list may take to answer, beyond its requests. Searches are often debounced by half a second.
const OPTIONS_PATIENCE: Duration = Duration::from_millis(800);
/// How many screens of a virtual list are looked through.
const MAX_PAGES: usize = 200;

#[derive(Deserialize, JsonSchema)]
pub struct Select {
    #[serde(flatten)]
    pub target: Target,
    value: String,
}

#[derive(Deserialize, JsonSchema)]
pub struct Check {
    #[serde(flatten)]
    pub target: Target,
    /// Default true
    checked: Option<bool>,
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Toggle {
    Right,
    Wrong,
    Mixed,
    Gone,
}

#[derive(Deserialize)]
struct Options {
    matches: Vec<u32>,
    exact: bool,
    /// The match is chosen already, and a click would undo that.
    taken: bool,
    /// The list says that they are still to come.
    loading: bool,
    /// Whether they differ from those that showed before the widget was touched.
    fresh: bool,
    /// The matches, or else all options.
    shown: Vec<Control>,
}

impl Actor {
    pub async fn check(&self, Check { target, checked }: &Check) -> Result<Done> {
        match self.field(target).await? {
            field if field.facts.kind == Kind::Toggle => self.toggle(&field, checked.unwrap_or(true)).await,
            field => Err(wrong_action(&field.element, "fill")),
        }
    }

    pub async fn toggle(&self, Field { element, .. }: &Field, checked: bool) -> Result<Done> {
        let args = json!({ "checked": checked, "step": self.progress().step });
        let state = || self.call::<Toggle>(&element.document, "toggle", &args);
        let done = Done::new(if checked { "checked" } else { "unchecked" }, element.uid());
        self.progress().holds_values = true;
        self.touch(&element.document);
        let mut now = state().await?;
        if now == Toggle::Right {
            return Ok(done.noting("it was already").verified());
        }
        let clicked = Done::new("clicked", element.uid()).noting("its state was not read back");
        // From the mixed state, the first click may go the other way.
        for _ in 0..if now == Toggle::Mixed { 2 } else { 1 } {
            self.strike(element, &Stroke::default(), clicked.clone()).await?;
            now = self.poll(QUIET, state, |now| matches!(now, Toggle::Right | Toggle::Gone)).await?;
            match now {
                Toggle::Right => return Ok(done.verified()),
                Toggle::Gone => return Ok(clicked),
                _ => {}
            }
        }
        Reading::differs("a click did not change its state").judge("checked", element)
    }

    pub async fn select(&self, Select { target, value }: &Select) -> Result<Done> {
        let field = self.field(target).await?;
        match field.facts.kind {
            Kind::Select | Kind::List => self.choose(&field, value).await,
            Kind::Combobox => self.suggest(&field, value, true).await,
            Kind::Toggle => Err(wrong_action(&field.element, "check")),
            _ => Err(wrong_action(&field.element, "fill")),
        }
    }

    pub async fn choose(&self, field: &Field, value: &str) -> Result<Done> {
        if field.facts.kind == Kind::Select {
            return self.choose_native(field, value).await?.judge("selected", &field.element);
        }
        let mut done = Done::new("selected", field.element.uid());
        for value in serde_json::from_str(value).unwrap_or_else(|_| vec![value.to_owned()]) {
            done = self.choose_custom(&field.element, &value).await?;
        }
        Ok(done)
    }

    async fn choose_native(&self, field: &Field, value: &str) -> Result<Reading> {
        let (document, step) = (&field.element.document, self.progress().step);
        self.intend_value("selected", field, value).await;
        // On macOS an arrow key opens the list.
        let args = json!({ "value": value, "byKey": !cfg!(target_os = "macos") });
        if let Some(key) = self.call::<Option<String>>(document, "select", args).await?.as_deref().and_then(Key::parse)
        {
            self.tap(document, key).await?;
        }
        self.call(document, "selected", step).await
    }

    /// Opens a list, looks through it, and clicks the option.
    async fn choose_custom(&self, list: &Element, value: &str) -> Result<Done> {
        let document = &list.document;
        let was_open: bool = self.call(document, "beginChoosing", ()).await?;
        if !was_open {
            self.strike(list, &Stroke::default(), Done::new("clicked", list.uid()).noting("no option was picked"))
                .await?;
        }
        let read = || self.call::<Options>(document, "options", value);
        let mut options = self.poll(OPTIONS_PATIENCE, read, |options| !options.shown.is_empty()).await?;
        for page in 0..MAX_PAGES {
            if !options.matches.is_empty() || !self.call::<bool>(document, "moreOptions", page == 0).await? {
                break;
            }
            self.next_frame(document).await?;
            options = read().await?;
        }
        let done = match options.matches[..] {
            [_] if options.taken => Ok(already(list)),
            [option] => self.pick(list, option, options.exact).await,
            _ => Err(no_option(list, &options)),
        };
        // What was opened for the choice would cover the next field. After a failure, its options are of use.
        if done.is_ok() && !was_open && self.call(document, "staysOpen", ()).await? {
            self.tap(document, ESCAPE).await?;
        }
        done
    }

    /// Types into a combobox and picks the option that comes. Unless it `must` pick, it may keep the text instead.
    pub async fn suggest(&self, field: &Field, value: &str, must: bool) -> Result<Done> {
        let Field { element, .. } = field;
        let document = &element.document;
        self.call::<bool>(document, "beginChoosing", ()).await?;
        self.intend_value("typed into", field, value).await;
        // Some lists search on a key event, so the last character is a real key.
        let last = value.char_indices().last().filter(|(_, last)| !last.is_control() && !Key(*last).is_reserved());
        let (most, last) = value.split_at(last.map_or(value.len(), |(at, _)| at));
        self.call::<()>(document, "retype", most).await?;
        self.key_by_key(element, last, false).await?;

        let read = || self.call::<Options>(document, "options", value);
        let answered = |options: &Options| {
            options.exact || (options.fresh && !options.matches.is_empty() && !self.is_requesting())
        };
        let mut options = self.poll(OPTIONS_PATIENCE, read, answered).await?;
        if options.loading {
            options = self.poll(REQUEST_PATIENCE, read, |options| !options.loading).await?;
        }
        let args = json!({ "value": value, "step": self.progress().step, "leave": options.matches.is_empty() });
        match options.matches[..] {
            [_] if options.taken => self.call::<()>(document, "retype", "").await.and(Ok(already(element))),
            [option] => self.pick(element, option, options.exact).await,
            _ if must || options.exact => Err(no_option(element, &options)),
            _ => match self.call::<Reading>(document, "keepText", args).await? {
                Reading { fit: Fit::Differs, .. } => Err(no_option(element, &options)),
                reading => {
                    let count = options.matches.len();
                    Ok(reading.judge("typed into", element)?.noting(format!("no option was picked: {count} match")))
                }
            },
        }
    }

    async fn pick(&self, list: &Element, option: u32, exact: bool) -> Result<Done> {
        let control: Control = self.call(&list.document, "pick", option).await?;
        if !exact {
            self.tab.notes.quote(format!("closest match: {}", control.line(&list.document)));
        }
        let unchecked = Done::new("selected", list.uid()).noting("not read back");
        self.strike(&list.sibling(option), &Stroke::default(), unchecked).await?;
        let read = || self.call::<Reading>(&list.document, "picked", ());
        self.poll(OPTIONS_PATIENCE, read, |reading| reading.fit != Fit::Differs).await?.judge("selected", list)
    }

    /// Reads until the answer is `enough`, or the page has had `patience` with no request running.
    pub async fn poll<T, F>(&self, patience: Duration, read: impl Fn() -> F, enough: impl Fn(&T) -> bool) -> Result<T>
    where
        F: Future<Output = Result<T>>,
    {
        let (began, mut idle_since) = (Instant::now(), Instant::now());
        loop {
            let value = read().await?;
            if self.is_requesting() {
                idle_since = Instant::now();
            }
            let late = began.elapsed() > patience + REQUEST_PATIENCE || Instant::now() > self.tab.deadline;
            if enough(&value) || idle_since.elapsed() > patience * self.slowness() || late {
                return Ok(value);
            }
            sleep(POLL).await;
        }
    }
}

fn already(list: &Element) -> Done {
    Done::new("selected", list.uid()).noting("it was already").verified()
}

fn no_option(list: &Element, options: &Options) -> Error {
    let uid = list.uid();
    let error = match (options.matches.len(), options.shown.len()) {
        (0, 0) => {
            return Code::ValueRejected
                .because(format!("{uid} offered no option for that value."))
                .fix("Try a shorter value.");
        }
        (0, _) => Code::ValueRejected.because(format!("No option of {uid} matches.")),
        _ => Code::AmbiguousTarget.because(format!("Several options of {uid} match, so none was picked.")),
    };
    error.fix("Give one of these in full.").quote(lines(&list.document, &options.shown))
}
