//! The newest part of a log that fits a reply, and a count of the rest.

use schemars::JsonSchema;
use serde::Serialize;

use crate::page::Tab;

const USUAL_LIMIT: usize = 50;

#[derive(Serialize, JsonSchema)]
pub struct Listing {
    /// How many older ones match too.
    earlier: usize,
    /// How many of the oldest the log had no room for.
    dropped: usize,
}

impl Listing {
    pub fn heading(&self, shown: usize, what: &str) -> String {
        let mut heading = format!("{shown} {what}");
        if self.earlier > 0 {
            heading += &format!(", after {} earlier ones (filter, or raise limit)", self.earlier);
        }
        if self.dropped > 0 {
            heading += &format!("; the oldest {} were dropped", self.dropped);
        }
        heading
    }
}

/// The first of `newest_first`, in the order in which they came. Without a `limit`, their lines fit the reply.
pub fn newest<T>(
    tab: &Tab,
    mut newest_first: Vec<T>,
    limit: Option<usize>,
    dropped: usize,
    line: impl Fn(&T) -> String,
) -> (Vec<T>, Listing) {
    let mut used = 0;
    let fits = |item: &&T| {
        used += line(item).chars().count() + 1;
        used <= tab.limit
    };
    let usual = || newest_first.iter().take(USUAL_LIMIT).take_while(fits).count().max(1);
    let shown = limit.filter(|&limit| limit > 0).unwrap_or_else(usual);
    let earlier = newest_first.len().saturating_sub(shown);
    newest_first.truncate(shown);
    newest_first.reverse();
    (newest_first, Listing { earlier, dropped })
}
