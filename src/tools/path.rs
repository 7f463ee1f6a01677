//! The one call path: parse, policy, run, mask, limit, audit.

use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use serde_json::Value;
use tokio::time::Instant;
use tokio_util::sync::CancellationToken;

use super::arguments::Arguments;
use super::call::{Call, Scope};
use super::reply::{FRAME, FULL_CHARS, Finished, Reply};
use super::tool::{Action, Outcome, Rules};
use super::{Access, TOOLS, interact, offered};
use crate::agent::Agent;
use crate::config::{OutputFormat, OutputMode, Settings, Toolset};
use crate::error::{Code, Error, Result};
use crate::policy::{Caller, Person, audit};
use crate::text::{self, Notes};

/// The most that `maxChars` can ask for.
const MAX_CHARS: usize = 8_000_000;
/// What is kept of the timeout to describe a page that never finished.
const GRACE: Duration = Duration::from_secs(1);

pub struct Request {
    pub tool: String,
    pub arguments: Value,
    pub caller: Option<Arc<dyn Caller>>,
    pub cancelled: CancellationToken,
    /// Whether the envelope is wanted beside the text.
    pub with_envelope: bool,
}

/// Makes one call. Every failure, a panic too, becomes its reply.
pub async fn run(agent: &Arc<Agent>, request: Request) -> Reply {
    let began = Instant::now();
    let mut finished = Finished::new(&request);
    let opened = agent.config.settings().and_then(|settings| Ok((audit::Log::open(settings.audit_file())?, settings)));
    let (log, settings) = match opened {
        Ok(opened) => opened,
        Err(error) => return finished.reply(Err(error), agent, None),
    };

    let mut call = None;
    let outcome = async {
        let (action, arguments) = parse(&request, &settings)?;
        (finished.action, finished.masked) = (action.name.to_owned(), action.rules.masked);
        finished.max_chars = arguments.get("maxChars").and_then(Value::as_u64).filter(|&chars| chars > 0).map(|chars| chars as usize);
        let scope = scope(agent, &settings, &request, action, &arguments, finished.max_chars)?;
        let call = call.insert((Call(Arc::new(scope)), arguments));
        tokio::select! {
            biased;
            () = request.cancelled.cancelled() => Err(Code::Timeout.because("The call was cancelled.").fix("Take a snapshot to see what it did.")),
            outcome = AssertUnwindSafe(perform(&call.0, action, &call.1)).catch_unwind() => {
                outcome.unwrap_or_else(|_| Err(Error::internal("the call panicked")))
            }
            () = tokio::time::sleep_until(began + settings.timeout) => Err(timed_out(&settings)),
        }
    }
    .await;

    let error = outcome.as_ref().err().map(|error| error.code);
    let arguments = call.as_ref().map(|(_, arguments)| arguments).or(request.arguments.as_object());
    let mut arguments = arguments.cloned().unwrap_or_default();
    arguments.insert("action".into(), finished.action.as_str().into());
    let mut entry = audit::Entry {
        ts: jiff::Timestamp::now().to_string(),
        tool: text::line(&request.tool, 40),
        params: audit::redact("", &arguments.into(), error),
        domain: call.as_ref().and_then(|(call, _)| call.site.lock().as_ref().map(ToString::to_string)),
        ok: error.is_none(),
        ms: began.elapsed().as_millis() as u64,
        error,
    };
    agent.secrets.mask_json(&mut entry.params);
    tracing::debug!(tool = entry.tool, action = entry.params["action"].as_str(), ?error, ms = entry.ms, "call");
    finished.notes = call.map(|(call, _)| call.notes.take()).unwrap_or_default();
    if let Err(error) = log.record(&entry) {
        finished.notes.say(format!("This call is missing from the audit log. {}", error.message));
    }
    finished.reply(outcome, agent, Some(&settings))
}

fn parse(request: &Request, settings: &Settings) -> Result<(&'static Action, Arguments)> {
    let named = |tool: &&super::Tool| tool.name == request.tool;
    let tool = offered(settings.toolset).find(named).ok_or_else(|| {
        let fix = match TOOLS.iter().find(named).map(|tool| tool.toolset) {
            Some(Toolset::Network) => "It needs BIDI_TOOLSET=network.".into(),
            Some(_) => "It needs BIDI_TOOLSET=devtools.".into(),
            None => format!(
                "Use one of: {}.",
                offered(settings.toolset).map(|tool| tool.name).collect::<Vec<_>>().join(", ")
            ),
        };
        Code::ToolNotFound.because(format!("There is no tool {:?} here.", text::line(&request.tool, 40))).fix(fix)
    })?;
    tool.select(request.arguments.as_object().ok_or_else(|| Error::invalid("args", "a plain object"))?)
}

fn scope(
    agent: &Arc<Agent>,
    settings: &Arc<Settings>,
    request: &Request,
    action: &Action,
    arguments: &Arguments,
    max_chars: Option<usize>,
) -> Result<Scope> {
    if max_chars.is_some_and(|chars| chars > MAX_CHARS) {
        return Err(Code::InvalidArgument.because("maxChars is too large.").fix(format!("Give at most {MAX_CHARS}.")));
    }
    let limit = max_chars.unwrap_or(match settings.output_mode {
        OutputMode::Inline => settings.max_inline_len,
        OutputMode::Full => FULL_CHARS,
        OutputMode::File => MAX_CHARS,
    });
    // The envelope spends about as much again on keys, escapes and `elements`.
    let limit = if settings.output_format == OutputFormat::Json { limit / 2 } else { limit };
    let deadline = Instant::now() + settings.timeout - GRACE.min(settings.timeout / 5);
    let text = |value: Option<&Value>| value.and_then(Value::as_str).filter(|text| !text.is_empty()).map(str::to_owned);
    let steps = arguments.get("steps").and_then(Value::as_array).into_iter().flatten();
    let access =
        if arguments.get("steps").is_some_and(interact::only_reads) { Access::Read } else { action.rules.access };
    Ok(Scope {
        agent: agent.clone(),
        settings: settings.clone(),
        person: Person {
            caller: request.caller.clone(),
            questions: agent.questions.clone(),
            prompts: settings.prompts,
            deadline,
        },
        notes: Notes::default(),
        deadline,
        limit: limit - FRAME.min(limit / 3),
        context: text(arguments.get("context")),
        uid: text(arguments.get("uid")).or_else(|| steps.into_iter().find_map(|step| text(step.get("uid")))),
        rules: Rules { access, ..action.rules },
        site: Mutex::default(),
        turn: Mutex::default(),
        in_call: OnceCell::new(),
    })
}

async fn perform(call: &Call, action: &Action, arguments: &Arguments) -> Result<Box<dyn Outcome>> {
    if let Some(connection) = call.agent.connected() {
        connection.events.state().follow(&call.policy(&connection));
    }
    let running = (action.handler)(call.clone(), arguments)?;
    if call.rules.access == Access::Write && call.settings.read_only {
        return Err(Code::NotPermitted
            .because("Read-only mode is on, and this would change a page or the browser.")
            .fix("Read with page.snapshot; only the user can turn BIDI_READ_ONLY off."));
    }
    if let Some(gate) = action.rules.gate {
        call.policy(&*call.browser().await?).pass(gate)?;
    }
    running.await
}

fn timed_out(settings: &Settings) -> Error {
    Code::Timeout
        .because(format!("No answer came within {} ms, so the outcome is unknown.", settings.timeout.as_millis()))
        .fix("The page may be stuck in a script: take a snapshot, or close its tab.")
}
