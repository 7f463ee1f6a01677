//! What a handler is given: the agent, the rules of this call, and the way to its browser and tab.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;
use tokio::time::Instant;

use super::Access;
use super::tool::Rules;
use crate::agent::choose::Wish;
use crate::agent::{Agent, Connection};
use crate::bidi::ContextId;
use crate::broker::InCall;
use crate::config::{Settings, Site, Toolset};
use crate::error::{Code, Result};
use crate::events::Phase;
use crate::page::act::later;
use crate::page::traffic::Watch;
use crate::page::{Tab, Uid, intercept};
use crate::policy::{self, Person, Policy};
use crate::text::Notes;

#[derive(Clone)]
pub struct Call(pub(super) Arc<Scope>);

pub struct Scope {
    pub agent: Arc<Agent>,
    pub settings: Arc<Settings>,
    pub person: Person,
    pub notes: Notes,
    /// See [`Tab::deadline`].
    pub deadline: Instant,
    /// How many characters of page text the reply has room for.
    pub limit: usize,
    /// The `context` argument.
    pub context: Option<String>,
    pub(super) uid: Option<String>,
    pub(super) rules: Rules,
    /// The site that the call was about, for the audit log.
    pub(super) site: Mutex<Option<Site>>,
    pub(super) turn: Mutex<Option<OwnedMutexGuard<()>>>,
    pub(super) in_call: OnceCell<InCall>,
}

impl Deref for Call {
    type Target = Scope;

    fn deref(&self) -> &Scope {
        &self.0
    }
}

impl Call {
    /// The agent's browser, which is connected now if need be.
    pub async fn browser(&self) -> Result<Arc<Connection>> {
        self.connect(None).await
    }

    pub async fn connect(&self, wish: Option<Wish>) -> Result<Arc<Connection>> {
        let connection = self.agent.connect(wish, &self.person, &self.notes).await?;
        self.in_call.get_or_init(|| InCall::begin(&connection.bidi));
        Ok(connection)
    }

    pub fn policy(&self, connection: &Connection) -> Policy {
        self.agent.policy(self.settings.clone(), &connection.browser)
    }

    /// Passes if the agent may go to `url`, asking the person where that is needed.
    pub async fn admit(&self, connection: &Connection, url: &str) -> Result<()> {
        *self.site.lock() = policy::web_site(url)?;
        self.policy(connection).admit(url, &self.person).await
    }

    /// Passes if the page in a tab may be left or closed: the agent loaded it, or its site is allowed.
    pub async fn admit_leaving(&self, connection: &Connection, tab: &Tab) -> Result<()> {
        let url = tab.url();
        let loaded_by_agent = tab.events.state().tabs.get(&tab.context).is_some_and(|tab| tab.navigated);
        if loaded_by_agent || !url.starts_with("http") { Ok(()) } else { self.admit(connection, &url).await }
    }

    /// The real paths of files that may be given to a page.
    pub async fn uploads(&self, files: &[String]) -> Result<Vec<PathBuf>> {
        policy::uploads(files, &self.settings, &self.person).await
    }

    /// The tab that the call names by `context` or by a uid, or else the current one.
    pub async fn tab(&self) -> Result<Tab> {
        let connection = self.browser().await?;
        let context = match (&self.context, &self.uid) {
            (Some(name), _) => connection.named(name).await?,
            (None, Some(uid)) => {
                let (document, _) = self.agent.uids.find(Uid::parse(uid)?)?;
                let closed = || Code::StaleUid.because("That element's tab has closed.").fix("See tabs.list.");
                connection.id_of(&document.tab).ok_or_else(closed)?;
                document.tab.clone()
            }
            (None, None) => {
                let context = connection.current(self.rules.access).await?;
                if let Some(id) = connection.id_of(&context).filter(|_| connection.selected().is_none()) {
                    self.notes
                        .say(format!("Your tab is gone. This is {id}, the active one; to act in it, use tabs.select."));
                }
                context
            }
        };
        self.enter(&connection, context).await
    }

    /// Lets the call into a tab: watches it, checks its site, and for an action takes its lease and its turn.
    pub async fn enter(&self, connection: &Connection, context: ContextId) -> Result<Tab> {
        let Rules { access, needs_page, tells_changes, .. } = self.rules;
        let tab = self.handle(connection, context)?;
        let lease = (access == Access::Write).then(|| connection.lease(&tab.context));
        let requests = (self.settings.toolset >= Toolset::Network).then(|| Watch::start(&tab));
        let turn = connection.watch(&tab.context).await?;
        if let Some(requests) = requests {
            requests.ready().await;
        }
        if let Some(lease) = lease {
            lease.await?;
            if needs_page {
                let turn = tab.unless_stopped(turn.lock_owned()).await?;
                *self.turn.lock() = Some(turn);
            }
            let mut state = tab.events.state();
            let now = state.now();
            state.tabs.get_mut(&tab.context).into_iter().for_each(|tab| tab.network.acted = now);
        }
        if access == Access::Write {
            intercept::update(&tab).await?;
            let document = tab.navigation().committed;
            let breakpoints = tab.events.state().debugger.renew(&tab.context, document);
            futures_util::future::join_all(breakpoints).await;
        }
        if tab.navigation().phase == Phase::Started {
            tab.refresh().await?;
        }
        let url = tab.url();
        if !needs_page {
            let mut site = self.site.lock();
            *site = site.take().or(policy::web_site(&url).ok().flatten());
            return Ok(tab);
        }
        self.admit_tab(&tab).await?;
        let obstacle = tab.obstacle(&tab.events.state());
        obstacle.map_or(Ok(()), Err)?;
        later::tell(&tab, !tells_changes).await;
        Ok(tab)
    }

    /// Passes if the site in a tab may be used, whether or not its page can answer.
    pub async fn admit_tab(&self, tab: &Tab) -> Result<()> {
        let url = tab.url();
        // The browser's own error page is told apart by the page script.
        if url.starts_with("about:") || url.starts_with("chrome-error:") {
            return Ok(());
        }
        self.admit(&*self.browser().await?, &url).await
    }

    /// The tab for a setting that is meant for pages to come. Until the agent has a tab, that is the one in which
    /// `page.navigate` will load them.
    pub async fn tab_to_prepare(&self) -> Result<Tab> {
        let connection = self.browser().await?;
        let tab = match (&self.context, connection.selected()) {
            (None, None) => self.enter(&connection, connection.for_navigation().await?).await?,
            _ => self.tab().await?,
        };
        self.admit_tab(&tab).await?;
        Ok(tab)
    }

    /// A tab as it is, with nothing checked and nothing sent.
    pub fn handle(&self, connection: &Connection, context: ContextId) -> Result<Tab> {
        let closed = || Code::TabNotFound.because("The tab has closed.").fix("See tabs.list.");
        Ok(Tab {
            id: connection.id_of(&context).ok_or_else(closed)?,
            context,
            bidi: connection.bidi.clone(),
            browser: connection.browser.clone(),
            events: connection.events.clone(),
            policy: self.policy(connection),
            uids: self.agent.uids.clone(),
            notes: self.notes.clone(),
            deadline: self.deadline,
            limit: self.limit,
        })
    }
}
