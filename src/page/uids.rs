//! An agent's names for nodes. A uid is given out once, so it needs no tab, and it dies with its document.

use std::collections::{HashMap, VecDeque};
use std::fmt;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::{Serialize, Serializer};

use super::snapshot::Bookmarks;
use crate::bidi::ContextId;
use crate::error::{Code, Error, Result};
use crate::events::Moment;

/// Beyond these, the documents that were used longest ago lose their uids.
const MAX_DOCUMENTS: usize = 2000;
const MAX_UIDS: usize = 500_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, JsonSchema)]
#[schemars(with = "String")]
pub struct Uid(u64);

impl Uid {
    /// Reads `e12`, also as models decorate it: `[e12]`, `@e12`.
    pub fn parse(text: &str) -> Result<Self> {
        let number = text.trim_matches(|c: char| !c.is_alphanumeric()).strip_prefix('e').and_then(|n| n.parse().ok());
        number.map(Self).ok_or_else(|| {
            Code::UidNotFound.because(format!("{text:?} is not a uid.")).fix("Use one from a snapshot, such as e12.")
        })
    }
}

impl fmt::Display for Uid {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "e{}", self.0)
    }
}

impl Serialize for Uid {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// Which document, and whose.
#[derive(Debug)]
pub struct Identity {
    pub tab: ContextId,
    /// The tab itself, or a frame in it.
    pub context: ContextId,
    pub id: String,
    /// Its address when it was first seen. The site cannot change within a document.
    pub url: String,
    pub origin: String,
    pub bookmarks: Bookmarks,
    pub(super) seen: Moment,
    /// It has been sent the acting script.
    pub(super) can_act: AtomicBool,
}

pub struct Uids {
    /// The name of this agent's sandbox realms.
    pub(super) sandbox: String,
    table: Mutex<Table>,
}

#[derive(Default)]
struct Table {
    last: u64,
    nodes: HashMap<Uid, (Arc<Identity>, u32)>,
    /// The latest document of each context, with the uid of each node number.
    documents: HashMap<ContextId, (Arc<Identity>, HashMap<u32, Uid>)>,
    by_age: VecDeque<ContextId>,
}

impl Table {
    fn forget(&mut self, context: &ContextId) {
        for uid in self.documents.remove(context).into_iter().flat_map(|(_, uids)| uids.into_values()) {
            self.nodes.remove(&uid);
        }
        self.by_age.retain(|other| other != context);
    }
}

impl Default for Uids {
    fn default() -> Self {
        Self { sandbox: format!("bidi-browser-mcp-{:x}", fastrand::u64(..)), table: Mutex::default() }
    }
}

impl Uids {
    pub(super) fn latest(&self, context: &ContextId) -> Option<Arc<Identity>> {
        self.table.lock().documents.get(context).map(|(identity, _)| identity.clone())
    }

    /// Notes the document that is in a context now.
    pub(super) fn enter(&self, identity: Identity) -> Arc<Identity> {
        let mut table = self.table.lock();
        if let Some((known, _)) = table.documents.get(&identity.context).filter(|(known, _)| known.id == identity.id) {
            return known.clone();
        }
        table.forget(&identity.context);
        while let Some(oldest) = table
            .by_age
            .front()
            .filter(|_| table.by_age.len() >= MAX_DOCUMENTS || table.nodes.len() > MAX_UIDS)
            .cloned()
        {
            table.forget(&oldest);
        }
        let identity = Arc::new(identity);
        table.by_age.push_back(identity.context.clone());
        table.documents.insert(identity.context.clone(), (identity.clone(), HashMap::new()));
        identity
    }

    pub(super) fn uid(&self, document: &Arc<Identity>, number: u32) -> Uid {
        let Table { last, nodes, documents, .. } = &mut *self.table.lock();
        let mut next = || {
            *last += 1;
            Uid(*last)
        };
        match documents.get_mut(&document.context).filter(|(latest, _)| Arc::ptr_eq(latest, document)) {
            Some((_, uids)) => *uids.entry(number).or_insert_with(|| {
                let uid = next();
                nodes.insert(uid, (document.clone(), number));
                uid
            }),
            None => next(),
        }
    }

    /// The document of a uid's node, and its number there.
    pub fn find(&self, uid: Uid) -> Result<(Arc<Identity>, u32)> {
        let table = self.table.lock();
        table.nodes.get(&uid).cloned().ok_or_else(|| match (1..=table.last).contains(&uid.0) {
            true => left_document(),
            false => Code::UidNotFound.because(format!("No snapshot has shown {uid}.")).fix("Take a snapshot."),
        })
    }

    /// Makes every uid stale.
    pub fn clear(&self) {
        let mut table = self.table.lock();
        *table = Table { last: table.last, ..Table::default() };
    }
}

pub(super) fn left_document() -> Error {
    Code::StaleUid.because("The tab or frame has left the document that held that element.").fix("Take a new snapshot.")
}
