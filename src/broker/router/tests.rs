//! The router between scripted agents and a scripted browser, for orders of messages that a real one gives only by luck.

use futures_util::FutureExt;
use proptest::prelude::*;
use serde_json::value::to_raw_value;

use super::*;
use crate::broker::outbox::Lines;
use crate::broker::protocol::{Command, Source};
use crate::config::Config;
use crate::discovery::Family;

struct Bench {
    router: Router,
    browser: mpsc::UnboundedReceiver<String>,
    agents: BTreeMap<AgentId, Lines>,
}

impl Bench {
    fn new() -> Self {
        let (commands, browser) = mpsc::unbounded_channel();
        Self { router: Router::new(commands), browser, agents: BTreeMap::new() }
    }

    /// An agent in a personal browser, or with a `container` in a shared throwaway one.
    fn join(&mut self, name: &str, container: Option<&str>) -> AgentId {
        let config = Config::load(json!({ "config": "no-such-file" }).as_object().unwrap().clone()).unwrap();
        let source = Source::Launch { executable: "firefox".into(), family: Family::Firefox, headless: true };
        let open = Open::new(&config.settings().unwrap(), name, source, Duration::ZERO);
        let browser = json!({
            "name": "", "version": "", "family": "firefox", "remote": true,
            "personal": container.is_none(), "userContext": container,
        });
        let (outbox, lines) = Outbox::channel();
        let agent = self.router.join(&open, &serde_json::from_value(browser).unwrap(), outbox);
        self.agents.insert(agent, lines);
        agent
    }

    fn send(&mut self, agent: AgentId, id: u64, method: &str, params: Value) {
        self.router.command(agent, &Command { id, method, params: &to_raw_value(&params).unwrap() });
    }

    /// The commands that have reached the browser.
    fn asked(&mut self) -> Vec<Value> {
        std::iter::from_fn(|| self.browser.try_recv().ok()).map(|text| text.parse().unwrap()).collect()
    }

    fn methods(&mut self) -> Vec<String> {
        self.asked().iter().map(brief).collect()
    }

    fn answer(&mut self, command: &Value, result: Value) {
        self.router.receive(json!({ "id": command["id"], "result": result }).to_string());
    }

    /// A command that the browser answers with `result`. Returns the parameters that it got, and the agent's reply.
    fn call(&mut self, agent: AgentId, method: &str, params: Value, result: Value) -> (Value, Value) {
        self.send(agent, 1, method, params);
        let command = self.asked().pop().unwrap_or_default();
        if !command.is_null() {
            self.answer(&command, result);
        }
        (command["params"].clone(), self.heard(agent).pop().unwrap())
    }

    fn event(&mut self, method: &str, params: Value) {
        self.router.receive(json!({ "method": method, "params": params }).to_string());
    }

    fn heard(&mut self, agent: AgentId) -> Vec<Value> {
        let lines = self.agents.get_mut(&agent).unwrap();
        std::iter::from_fn(|| lines.try_recv().ok()).map(|(text, _)| text.parse().unwrap()).collect()
    }

    fn hears(&mut self, agent: AgentId, method: &str, context: &str) -> bool {
        self.heard(agent);
        self.event(method, json!({ "source": { "context": context } }));
        !self.heard(agent).is_empty()
    }
}

fn brief(command: &Value) -> String {
    format!("{} {}", command["method"].as_str().unwrap(), command["params"])
}

fn context(id: &str, container: &str, parent: Option<&str>, opener: Option<&str>) -> Value {
    json!({ "context": id, "url": "", "userContext": container, "parent": parent, "originalOpener": opener })
}

const CREATED: &str = LIFECYCLE[0];
const LOG: &str = "log.entryAdded";

proptest! {
    #![proptest_config(crate::seeded())]

    #[test]
    fn replies_reach_their_senders_in_any_order(
        senders in prop::collection::vec((0..4_usize, any::<bool>(), any::<u8>()), 1..40),
    ) {
        let mut bench = Bench::new();
        let agents: Vec<_> = (0..4).map(|_| bench.join("", None)).collect();
        let mut counts = [0; 4];
        for &(sender, script, _) in &senders {
            counts[sender] += 1;
            let method = if script { "script.evaluate" } else { "storage.getCookies" };
            bench.send(agents[sender], counts[sender], method, json!({ "from": [sender, counts[sender]] }));
        }
        let mut asked: Vec<_> = bench.asked().into_iter().zip(&senders).collect();
        asked.sort_by_key(|(_, (.., turn))| turn);
        asked.iter().for_each(|(command, _)| bench.answer(command, command["params"].clone()));
        for (sender, agent) in agents.into_iter().enumerate() {
            let replies = bench.heard(agent);
            prop_assert_eq!(replies.len() as u64, counts[sender]);
            prop_assert!(replies.iter().all(|reply| reply["result"]["from"] == json!([sender, reply["id"]])));
        }
    }

    #[test]
    fn nothing_made_outlives_its_agent_whenever_it_leaves(
        made in prop::collection::vec((any::<bool>(), any::<bool>()), 1..12),
    ) {
        let mut bench = Bench::new();
        let agent = bench.join("", None);
        for (id, &(subscribe, _)) in made.iter().enumerate() {
            let method = if subscribe { "session.subscribe" } else { "network.addIntercept" };
            bench.send(agent, id as u64, method, json!({ "events": ["log"] }));
        }
        let asked: Vec<_> = bench.asked().into_iter().zip(&made).enumerate().collect();
        for before_leaving in [true, false] {
            for (id, (command, _)) in asked.iter().filter(|(_, (_, made))| made.1 == before_leaving) {
                bench.answer(command, json!({ "subscription": id.to_string(), "intercept": id.to_string() }));
            }
            drop(bench.router.leave(agent));
        }
        let id = |params: &Value| params["intercept"].as_str().or(params["subscriptions"][0].as_str())?.parse().ok();
        let mut removed: Vec<usize> = bench.asked().iter().filter_map(|command| id(&command["params"])).collect();
        removed.sort_unstable();
        prop_assert_eq!(removed, (0..made.len()).collect::<Vec<_>>());
    }
}

#[test]
fn events_follow_each_agents_subscriptions_into_frames() {
    let mut bench = Bench::new();
    let (one, other) = (bench.join("", None), bench.join("", None));
    for info in [context("a", "default", None, None), context("b", "default", None, None)] {
        bench.event(CREATED, info);
    }
    bench.event(CREATED, context("frame", "default", Some("a"), None));
    assert_eq!(bench.heard(other).len(), 3);
    let scope = json!({ "events": ["log"], "contexts": ["a"] });
    let (_, reply) = bench.call(one, "session.subscribe", scope, json!({ "subscription": "theirs" }));
    assert!(bench.hears(one, LOG, "frame") && !bench.hears(one, LOG, "b") && !bench.hears(other, LOG, "a"));
    assert!(!bench.hears(one, "logic.other", "a"));
    bench.event(LIFECYCLE[1], context("frame", "default", Some("a"), None));
    assert!(bench.hears(one, LOG, "frame"));

    let ending = json!({ "subscriptions": [reply["result"]["subscription"]] });
    bench.send(other, 1, "session.unsubscribe", ending.clone());
    assert!(bench.hears(one, LOG, "a"));
    bench.send(one, 1, "session.unsubscribe", ending);
    assert_eq!(bench.methods(), [r#"session.unsubscribe {"subscriptions":["theirs"]}"#]);
    assert!(!bench.hears(one, LOG, "a"));
}

#[test]
fn without_subscription_ids_only_what_nobody_needs_is_unsubscribed() {
    let mut bench = Bench::new();
    let (one, other) = (bench.join("", None), bench.join("", None));
    let scope = json!({ "events": [LOG, "network"], "contexts": ["a"] });
    bench.call(one, "session.subscribe", scope.clone(), json!({}));
    bench.call(other, "session.subscribe", json!({ "events": ["log"], "contexts": ["a"] }), json!({}));
    bench.send(one, 1, "session.unsubscribe", scope);
    assert_eq!(bench.methods(), [r#"session.unsubscribe {"events":["network"],"contexts":["a"]}"#]);
}

#[test]
fn a_lease_covers_frames_and_popups_until_its_agent_leaves() {
    let mut bench = Bench::new();
    let (holder, other) = (bench.join("first <b>", None), bench.join("", None));
    bench.event(CREATED, context("a", "default", None, None));
    bench.event(CREATED, context("frame", "default", Some("a"), None));
    bench.call(holder, "broker.lease", json!({ "context": "a" }), json!({}));
    bench.event(CREATED, context("popup", "default", None, Some("frame")));
    let mut refusal = |method, context| {
        let (_, reply) = bench.call(other, method, json!({ "context": context }), json!({}));
        reply["refusal"].clone()
    };
    assert!(refusal("browsingContext.captureScreenshot", "a").is_null());
    assert_eq!(refusal("input.performActions", "frame")["code"], "TAB_BUSY");
    assert!(refusal("browsingContext.close", "popup")["message"].as_str().unwrap().contains("\"first b\""));
    drop(bench.router.leave(holder));
    assert!(bench.call(other, "broker.lease", json!({ "context": "popup" }), json!({})).1["refusal"].is_null());
}

#[test]
fn an_agent_in_a_container_sees_and_reaches_only_its_own() {
    let mut bench = Bench::new();
    let agent = bench.join("", Some("mine"));
    let tabs = [context("a", "mine", None, None), context("b", "theirs", None, None)];
    tabs.iter().for_each(|tab| bench.event(CREATED, tab.clone()));
    assert_eq!(bench.heard(agent).len(), 1);
    bench.call(agent, "session.subscribe", json!({ "events": ["log"] }), json!({}));
    assert!(bench.hears(agent, LOG, "a") && !bench.hears(agent, LOG, "b") && !bench.hears(agent, LOG, "unknown"));

    let mut call = |method, params| bench.call(agent, method, params, json!({ "contexts": tabs }));
    assert_eq!(call("browsingContext.getTree", json!({})).1["result"]["contexts"], json!([tabs[0]]));
    let created = call("browsingContext.create", json!({ "type": "tab", "userContext": "default" })).0;
    assert_eq!(created, json!({ "type": "tab", "userContext": "mine", "referenceContext": "a" }));
    assert_eq!(call("storage.getCookies", json!({})).0["partition"]["userContext"], "mine");
    for (method, params) in [
        ("browser.removeUserContext", json!({ "userContext": "theirs" })),
        ("browser.removeUserContext", json!({ "userContext": "mine" })),
        ("emulation.setLocaleOverride", json!({ "userContexts": ["theirs"] })),
        ("network.addIntercept", json!({})),
        ("script.addPreloadScript", json!({})),
    ] {
        assert!(call(method, params).1["refusal"].is_object(), "{method}");
    }
}

#[test]
fn leaving_puts_back_what_still_stands_latest_first() {
    let mut bench = Bench::new();
    let agent = bench.join("", None);
    bench.event(CREATED, context("closed", "default", None, None));
    let made = json!({ "intercept": "i", "script": "s", "breakpoint": "b", "userContext": "kept" });
    for (method, params) in [
        ("browser.createUserContext", json!({})),
        ("emulation.setGeolocationOverride", json!({ "coordinates": {}, "contexts": ["a", "closed"] })),
        ("emulation.setLocaleOverride", json!({ "locale": "de", "contexts": ["a"] })),
        ("emulation.setLocaleOverride", json!({ "locale": null, "contexts": ["a"] })),
        ("browsingContext.setViewport", json!({ "context": "a", "viewport": {} })),
        ("browsingContext.setViewport", json!({ "context": "a", "devicePixelRatio": 2 })),
        ("script.addPreloadScript", json!({})),
        ("script.removePreloadScript", json!({ "script": "s" })),
        ("moz:debugging.setDebuggerEnabled", json!({ "enabled": true, "contexts": ["a"] })),
        ("moz:debugging.setBreakpoint", json!({})),
        ("permissions.setPermission", json!({ "state": "granted" })),
        ("network.addIntercept", json!({})),
    ] {
        bench.call(agent, method, params, made.clone());
    }
    bench.event(LIFECYCLE[1], context("closed", "default", None, None));
    let blocked = |id| json!({ "isBlocked": true, "intercepts": ["i"], "request": { "request": id } });
    bench.event("network.beforeRequestSent", blocked("answered"));
    bench.call(agent, "network.failRequest", json!({ "request": "answered" }), json!({}));
    bench.event("network.authRequired", blocked("waiting"));

    let mut undone = Box::pin(bench.router.leave(agent));
    bench.event("network.beforeRequestSent", blocked("late"));
    let asked = bench.asked();
    assert_eq!(
        asked.iter().map(brief).collect::<Vec<_>>(),
        [
            r#"network.continueWithAuth {"request":"waiting","action":"default"}"#,
            r#"network.removeIntercept {"intercept":"i"}"#,
            r#"permissions.setPermission {"state":"prompt"}"#,
            r#"moz:debugging.removeBreakpoint {"breakpoint":"b"}"#,
            r#"moz:debugging.resume {"context":"a"}"#,
            r#"moz:debugging.setDebuggerEnabled {"contexts":["a"],"enabled":null}"#,
            r#"browsingContext.setViewport {"context":"a","viewport":null,"devicePixelRatio":null}"#,
            r#"emulation.setGeolocationOverride {"contexts":["a"],"coordinates":null}"#,
            r#"network.continueRequest {"request":"late"}"#,
        ]
    );
    assert!((&mut undone).now_or_never().is_none());
    asked.iter().for_each(|command| bench.answer(command, json!({})));
    assert!(undone.now_or_never().is_some() && bench.router.pending.is_empty());
}
