//! One client: its settings, its connection to a browser, and what it has been told.

pub mod choose;
mod connection;
mod containers;
mod equipment;
mod leftovers;
mod tabs;

use std::sync::Arc;

use choose::{Choice, Wish};
pub use connection::Connection;
pub use containers::Container;
use leftovers::Leftovers;
use parking_lot::Mutex;
use serde_json::json;
pub use tabs::Use;

use crate::bidi::ContextId;
use crate::broker::{self, Browser, Source};
use crate::config::{Config, Settings};
use crate::discovery::{Profile, Wanted};
use crate::error::{Code, Result};
use crate::events::{Events, TabIds};
use crate::launch::prefs;
use crate::page::Uids;
use crate::policy::{Consent, Person, Policy, Questions, Secrets};
use crate::text::Notes;

pub struct Agent {
    pub config: Config,
    /// How other agents are told who holds a tab.
    pub name: Mutex<String>,
    pub uids: Arc<Uids>,
    pub secrets: Arc<Secrets>,
    pub questions: Arc<Questions>,
    consent: Arc<Consent>,
    tab_ids: Arc<TabIds>,
    /// The browser that was last asked for and got, which a reconnect asks for again.
    wish: Mutex<Wish>,
    connection: Mutex<Option<Arc<Connection>>>,
    /// The browser that was last left, and the current tab there.
    left: Mutex<Option<(Source, ContextId)>>,
    leftovers: Mutex<Vec<Leftovers>>,
    connecting: tokio::sync::Mutex<()>,
}

impl Agent {
    /// Fails if the `browser` setting names none. A WebDriver server has names of its own for them.
    pub fn new(config: Config) -> Result<Arc<Self>> {
        let settings = config.settings()?;
        let unknown = Wanted::by(&settings).err().filter(|error| error.code == Code::InvalidConfig);
        unknown.filter(|_| settings.webdriver_url.is_none()).map_or(Ok(()), Err)?;
        if config.is_missing() {
            tracing::warn!("the config file {} does not exist yet", config.path().display());
        }
        Ok(Arc::new(Self {
            name: Mutex::new("script".into()),
            uids: Arc::default(),
            secrets: Arc::default(),
            questions: Arc::default(),
            consent: Arc::new(Consent::new(config.path())),
            tab_ids: Arc::default(),
            wish: Mutex::default(),
            connection: Mutex::default(),
            left: Mutex::default(),
            leftovers: Mutex::default(),
            connecting: tokio::sync::Mutex::default(),
            config,
        }))
    }

    pub fn policy(&self, settings: Arc<Settings>, browser: &Browser) -> Policy {
        Policy { settings, personal: browser.personal, consent: self.consent.clone(), secrets: self.secrets.clone() }
    }

    /// The connection, if it is open.
    pub fn connected(&self) -> Option<Arc<Connection>> {
        self.connection.lock().clone().filter(|connection| connection.lost().is_none())
    }

    /// The open connection, or a new one. With a `wish`, always to the browser that it names.
    pub async fn connect(&self, wish: Option<Wish>, person: &Person, notes: &Notes) -> Result<Arc<Connection>> {
        let _one_at_a_time = self.connecting.lock().await;
        let open = self.connected();
        if let (Some(open), None) = (&open, &wish) {
            // The person can open another profile of the same Chromium at any time.
            open.named.lock().as_ref().map_or(Ok(()), Profile::require_alone)?;
            let missed = std::mem::take(&mut open.events.state().missed);
            if missed > 0 {
                notes.say(format!("{missed} console and network events came too fast to be read, and were dropped."));
            }
            return Ok(open.clone());
        }
        self.tell_loss(notes);
        let is_asked = wish.is_some();
        let wish = wish.unwrap_or_else(|| self.wish.lock().clone());
        let choice = choose::choose(&self.config, &wish, person).await?;
        if let Some(open) = open.filter(|open| open.source == choice.source) {
            *open.named.lock() = choice.named;
            *self.wish.lock() = wish;
            return Ok(open);
        }
        let connection = self.enter(&choice, is_asked).await?;
        *self.wish.lock() = wish;
        notes.say(format!("Using {}.", connection.describe()));
        let harm = connection.profile_folder(&*self.config.settings()?).and_then(|folder| prefs::harm_note(&folder));
        choice.notes.into_iter().chain(harm).for_each(|note| notes.say(note));
        Ok(connection)
    }

    fn lost(&self) -> Option<String> {
        self.connection.lock().as_ref().and_then(|connection| connection.lost())
    }

    fn tell_loss(&self, notes: &Notes) {
        self.lost().inspect(|reason| notes.say(format!("{reason} Earlier tab ids and uids are no longer valid.")));
    }

    async fn enter(&self, choice: &Choice, is_asked: bool) -> Result<Arc<Connection>> {
        let lost = self.lost();
        let (events, name) = (Events::new(self.tab_ids.clone()), self.name.lock().clone());
        let (bidi, browser) =
            broker::open(&*self.config.settings()?, &name, choice.source.clone(), events.clone()).await?;
        self.disconnect().await;
        // Only in another browser, and one that it asked for, does the agent start on the active tab again.
        let former = self.left.lock().take().filter(|(source, _)| !is_asked || *source == choice.source);
        let connection = Arc::new(Connection::new(bidi, browser, choice, events, former.map(|(_, tab)| tab)));
        tracing::debug!(browser = connection.describe(), lost, "connected");
        self.take_back(&connection);
        *self.connection.lock() = Some(connection.clone());
        Ok(connection)
    }

    /// Leaves the browser. The broker undoes what this agent changed there.
    pub async fn disconnect(&self) {
        let Some(connection) = self.connection.lock().take() else { return };
        *self.left.lock() = connection.latest().map(|tab| (connection.source.clone(), tab));
        self.leave_behind(&connection);
        self.uids.clear();
        let _ = connection.bidi.run("broker.leave", json!({})).await;
        connection.bidi.close();
    }
}
