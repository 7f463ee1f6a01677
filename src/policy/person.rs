//! Questions to the person: through the MCP client, else in a native dialog. No tool call can answer one.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use parking_lot::Mutex;
use tokio::time::Instant;

use crate::config::machine;
use crate::error::{Code, Result};
use crate::os;

/// A refusal that comes sooner than this was not a person's: some clients decline without showing the question.
const READING_TIME: Duration = Duration::from_millis(400);

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Question {
    pub text: String,
    pub options: Vec<String>,
    /// What dismissing the question means.
    pub default: usize,
}

pub enum Answer {
    Chose(usize),
    Dismissed { after: Duration },
    NotAsked,
}

/// The program that makes the calls, as a way to the person behind it.
pub trait Caller: Send + Sync {
    /// Puts the question. An error ends this call; the caller then makes it again, with the answer.
    fn ask(&self, question: &Question) -> Result<BoxFuture<'static, Answer>>;
    /// The folders that it works in. An error is as for `ask`.
    fn roots(&self) -> BoxFuture<'_, Result<Vec<PathBuf>>>;
}

/// The questions that are on screen, or answered and not yet picked up. They outlive the call that put them.
#[derive(Default)]
pub struct Questions(Mutex<HashMap<Question, Shared<BoxFuture<'static, Option<usize>>>>>);

/// The person, as one call can reach them.
#[derive(Clone)]
pub struct Person {
    pub caller: Option<Arc<dyn Caller>>,
    pub questions: Arc<Questions>,
    pub prompts: bool,
    pub deadline: Instant,
}

impl Person {
    /// The index of the option chosen, or `None` where nobody can be asked. An error is to be passed up as it is, and
    /// the call will be made again, so ask before any side effect.
    pub async fn choose(&self, question: Question) -> Result<Option<usize>> {
        if !self.prompts {
            return Ok(None);
        }
        let answer = {
            let mut open = self.questions.0.lock();
            match open.get(&question) {
                Some(answer) => answer.clone(),
                None => {
                    let answer = self.put(question.clone())?;
                    open.entry(question.clone()).or_insert(answer).clone()
                }
            }
        };
        let choice = tokio::time::timeout_at(self.deadline, answer).await.map_err(|_| {
            Code::Timeout
                .because("Still waiting for approval from the user.")
                .fix("Call again once they have answered.")
        })?;
        self.questions.0.lock().remove(&question);
        Ok(choice)
    }

    fn put(&self, question: Question) -> Result<Shared<BoxFuture<'static, Option<usize>>>> {
        let asked = self.caller.as_ref().map(|caller| caller.ask(&question)).transpose()?;
        let task = tokio::spawn(async move {
            let answer = if let Some(asked) = asked { asked.await } else { Answer::NotAsked };
            match answer {
                Answer::Chose(choice) => Some(choice),
                Answer::Dismissed { after } if after >= READING_TIME => Some(question.default),
                _ if machine::has_display() => os::dialog(&question.text, &question.options, question.default).await,
                _ => None,
            }
        });
        Ok(task.map(|choice| choice.ok().flatten()).boxed().shared())
    }
}
