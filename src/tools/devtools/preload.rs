//! Scripts that run before a page's own, and the realms in which scripts run.

use futures_util::future::join_all;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Done, Removal};
use crate::bidi::{Held, RealmId, RealmInfo, Realms as Found};
use crate::error::Result;
use crate::page::Tab;
use crate::page::script::{self, Form};
use crate::text::{Render, Text};
use crate::tools::{Call, NoArguments};

#[derive(Deserialize, JsonSchema)]
pub struct Preload {
    expression: String,
}

pub async fn add(call: Call, Preload { expression }: Preload) -> Result<Done> {
    let tab = call.tab_to_prepare().await?;
    let source = expression.trim().trim_end_matches(';');
    let body = match script::parse(&tab, source).await? {
        Form::Statements => source.to_owned(),
        // As in `script.evaluate`, a function that is the whole source is called.
        Form::Expression => format!(
            "((value) => typeof value === 'function' && String(value) === {} && value())(({source}\n))",
            json!(source)
        ),
    };
    // The tab can go anywhere later, and the script must stay behind.
    let sites: Vec<_> = tab.policy.sites().iter().map(|site| format!(".{site}")).collect();
    let guard = format!("{}.some((site) => `.${{location.hostname}}`.endsWith(site))", json!(sites));
    let guard = if tab.policy.restricts() { &guard } else { "true" };
    let function = format!("() => {{ if ({guard}) (() => {{\n{body}\n}})() }}");

    let params = json!({ "functionDeclaration": function, "contexts": [tab.context] });
    let held = Held::new(&tab.bidi, "script.addPreloadScript", params, "script.removePreloadScript");
    held.made.clone().await?;
    let connection = call.browser().await?;
    let equipment = &mut *connection.equipment.lock();
    equipment.last_preload += 1;
    equipment.preloads.insert(equipment.last_preload, held);
    Ok(Done {
        id: Some(format!("p{}", equipment.last_preload)),
        message: format!("runs in the next pages of {}", tab.id),
    })
}

pub async fn remove(call: Call, removal: Removal) -> Result<Done> {
    removal.apply('p', &mut call.browser().await?.equipment.lock().preloads)
}

#[derive(Serialize, JsonSchema)]
struct Realm {
    realm: RealmId,
    #[serde(rename = "type")]
    kind: String,
    origin: String,
    /// It belongs to a frame, not to the tab's own document.
    frame: bool,
}

#[derive(Serialize, JsonSchema)]
pub struct Realms {
    realms: Vec<Realm>,
}

impl Render for Realms {
    fn render(&self, text: &mut Text) {
        text.say(format!("{} realms", self.realms.len()));
        for Realm { realm, kind, origin, frame } in &self.realms {
            text.quote(format!("{} {origin} {}", if *frame { "frame" } else { kind }, realm.0));
        }
    }
}

pub async fn realms(_: Call, tab: Tab, _: NoArguments) -> Result<Realms> {
    let mut contexts = tab.events.state().contexts_in(&tab.context);
    contexts.retain(|context| tab.events.state().provenance(context).is_allowed(&tab.policy));
    let asked = contexts.iter().map(|context| tab.send::<Found>("script.getRealms", json!({ "context": context })));
    let found = join_all(asked).await.into_iter().flatten().flat_map(|found| found.realms);
    let own =
        found.filter(|it| it.sandbox.is_none() && (!it.origin.starts_with("http") || tab.policy.allows(&it.origin)));
    let realm = |RealmInfo { realm, kind, origin, context, .. }| Realm {
        realm,
        kind,
        origin,
        frame: context.is_some_and(|it| it != tab.context),
    };
    let mut realms: Vec<_> = own.map(realm).collect();
    realms.sort_by_key(|realm| realm.frame);
    Ok(Realms { realms })
}
