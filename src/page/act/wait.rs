//! Waiting for a text, an element or an address to come or go.

use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::json;
use tokio::time::{Instant, sleep, sleep_until, timeout_at};

use super::actor::Actor;
use super::effect::Done;
use super::target::POLL;
use crate::error::{Code, Error, Result};
use crate::events::{Pattern, Phase};
use crate::page::navigate;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Deserialize, JsonSchema)]
pub struct Wait {
    text: Option<String>,
    selector: Option<String>,
    url: Option<String>,
    /// Wait until it is absent
    #[serde(default)]
    gone: bool,
    /// ms
    #[serde(default)]
    timeout: u64,
}

impl Wait {
    fn has_condition(&self) -> bool {
        self.text.is_some() || self.selector.is_some() || self.url.is_some()
    }

    pub fn validate(&self) -> Result<()> {
        if self.text.as_ref().is_some_and(|text| text.trim().is_empty()) || (self.gone && !self.has_condition()) {
            return Err(Code::InvalidArgument
                .because("There is nothing to wait for.")
                .fix("Give text, selector or url."));
        }
        Ok(())
    }
}

impl Actor {
    pub async fn wait(&self, wait: &Wait) -> Result<Done> {
        let began = Instant::now();
        let asked = if wait.timeout == 0 { DEFAULT_TIMEOUT } else { Duration::from_millis(wait.timeout) };
        let until = began + asked.min(self.tab.deadline.saturating_duration_since(began));
        let waited = || format!("{} ms", began.elapsed().as_millis());
        if !wait.has_condition() && wait.timeout > 0 {
            self.tab.unless_stopped(sleep_until(until)).await?;
            return Ok(Done::new("waited", waited()).verified());
        }
        // However short the timeout, the page is asked once.
        let mut met = self.holds(wait).await?;
        while !met {
            let again = async {
                let asked = Instant::now();
                let met = self.holds(wait).await?;
                // On a huge page, the search must leave the page time for its own work.
                sleep(if met { Duration::ZERO } else { POLL.max(asked.elapsed() * 2) }).await;
                Ok::<_, Error>(met)
            };
            met = timeout_at(until, again).await.map_err(|_| {
                self.progress().acted = true;
                let state = if wait.gone { "was still there" } else { "had not come" };
                Code::Timeout
                    .because(format!("It {state} after {}.", waited()))
                    .fix("Take a snapshot to see what is there.")
            })??;
        }
        let outcome = if wait.gone {
            "gone after"
        } else if wait.has_condition() {
            "found after"
        } else {
            "loaded after"
        };
        Ok(Done::new(outcome, waited()).verified())
    }

    /// With no condition, whether the page has loaded.
    async fn holds(&self, wait: &Wait) -> Result<bool> {
        if wait.url.is_some() {
            self.tab.refresh().await?;
        }
        let url = self.tab.url();
        self.tab.policy.check(&url)?;
        if wait.url.as_ref().is_some_and(|pattern| Pattern::new(Some(pattern)).matches(&url) == wait.gone) {
            return self.tab.obstacle(&self.tab.events.state()).map_or(Ok(false), Err);
        }
        if !wait.has_condition() {
            let arrived = self.tab.navigation().phase > Phase::Started;
            return Ok(arrived
                && self.tab.read::<IgnoredAny>(&self.tab.context, "arrival", navigate::Wait::Load).await.is_ok());
        }
        let queries = [
            wait.text.as_ref().map(|it| json!({ "text": it })),
            wait.selector.as_ref().map(|it| json!({ "selector": it })),
        ];
        for query in queries.iter().flatten() {
            match self.search::<bool>("present", query).await {
                Ok(answers) if answers.iter().any(|(_, present)| *present) != wait.gone => {}
                Ok(_) | Err(Error { code: Code::StaleUid, .. }) => return Ok(false),
                Err(error) => return Err(error),
            }
        }
        Ok(true)
    }
}
