//! A tab that loads an empty stand-in for any origin, so that its storage can be written and no server hears.

use serde_json::json;
use url::Url;

use crate::bidi::Held;
use crate::error::{Code, Error, Result};
use crate::events::{Answer, Pattern, Rule};
use crate::page::{Document, Tab};
use crate::tools::{Call, network};

pub struct Spare {
    tab: Tab,
    held: Held,
}

impl Spare {
    /// In the container of `other`, and where the browser can do that, in its window.
    pub async fn beside(call: &Call, other: &Tab) -> Result<Self> {
        let connection = call.browser().await?;
        let params = json!({
            "type": "tab", "background": true, "userContext": other.user_context(), "referenceContext": other.context,
        });
        let held = Held::new(&other.bidi, "browsingContext.create", params, "browsingContext.close");
        let context = serde_json::from_value(held.made.clone().await?["context"].take()).map_err(Error::internal)?;
        connection.tree().await?;
        let tab = call.enter(&connection, context).await?;
        let headers = vec![("content-type".into(), "text/html".into())];
        let answer = Answer::Mock { status: 200, headers, body: "<!doctype html>".into() };
        let rule =
            Rule { pattern: Pattern::default(), answer, tab: Some(tab.context.clone()), policy: tab.policy.clone() };
        network::add_rule(&tab, rule).await?;
        Ok(Self { tab, held })
    }

    pub async fn stand_in(&self, origin: &str) -> Result<Document> {
        let tab = &self.tab;
        let origin = Url::parse(origin).map_err(Error::internal)?.origin().ascii_serialization();
        let params = json!({ "context": tab.context, "url": format!("{origin}/"), "wait": "interactive" });
        tab.bidi.run("browsingContext.navigate", params).await?;
        let document = tab.document(&tab.context).await?;
        if document.identity.origin != origin {
            let error = Code::NavigationFailed.because(format!("The browser turns {origin} into another origin."));
            return Err(error.fix("Correct that origin in the file."));
        }
        Ok(document)
    }

    pub async fn close(self) {
        let Self { tab, held } = self;
        tab.events.state().responder.rules.retain(|rule| rule.tab.as_ref() != Some(&tab.context));
        drop(held);
        let closed = tab.events.until(|state| (!state.tabs.contains_key(&tab.context)).then_some(()));
        tab.within(tab.policy.settings.timeout, closed).await;
    }
}
