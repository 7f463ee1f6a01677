//! What is remembered about a tab's document between calls: where each cursor resumes, and which frames were shown.

use std::sync::Weak;

use parking_lot::Mutex;

use super::Request;
use super::gather::Span;
use crate::bidi::ContextId;
use crate::page::Tab;
use crate::page::uids::Identity;

const MAX_READINGS: usize = 8;
const MAX_FRAMES: usize = 100;

/// The stretches that are still to be read, in order.
pub type Rest = Vec<(Weak<Identity>, Span)>;

#[derive(Debug, Default)]
pub struct Bookmarks(Mutex<Marks>);

#[derive(Debug, Default)]
struct Marks {
    /// The latest last. With each, what is left after its first page, its second, and so on.
    readings: Vec<(Request, Vec<Rest>)>,
    frames: Vec<ContextId>,
}

fn with_marks<T>(tab: &Tab, work: impl FnOnce(&mut Marks) -> T) -> Option<T> {
    tab.uids.latest(&tab.context).map(|document| work(&mut document.bookmarks.0.lock()))
}

/// Notes what is left after a page of a reading, and forgets the pages that followed it before.
pub fn mark(tab: &Tab, request: &Request, page: usize, rest: Rest) {
    with_marks(tab, |Marks { readings, .. }| {
        let earlier = readings.iter().position(|(known, _)| known == request).map(|index| readings.remove(index));
        let mut pages = earlier.map(|(_, pages)| pages).unwrap_or_default();
        pages.truncate(page - 1);
        if page > 1 || !rest.is_empty() {
            pages.push(rest);
            readings.push((request.clone(), pages));
        }
        readings.drain(..readings.len().saturating_sub(MAX_READINGS));
    });
}

/// The latest reading that `request` may mean, the last page of it before `page`, and what is left after that one.
pub fn resume(tab: &Tab, request: &Request, page: usize) -> Option<(Request, usize, Rest)> {
    with_marks(tab, |marks| {
        let (known, pages) = marks.readings.iter().rfind(|(known, _)| request.may_continue(known))?;
        let read = pages.len().min(page - 1);
        Some((known.clone(), read, pages.get(read.checked_sub(1)?)?.clone()))
    })?
}

/// Has a frame's changes told from now on.
pub fn follow_frame(tab: &Tab, context: &ContextId) {
    with_marks(tab, |Marks { frames, .. }| {
        if *context != tab.context && !frames.contains(context) {
            frames.drain(..frames.len().saturating_sub(MAX_FRAMES - 1));
            frames.push(context.clone());
        }
    });
}

pub fn drop_frame(tab: &Tab, context: &ContextId) {
    with_marks(tab, |marks| marks.frames.retain(|other| other != context));
}

/// The frames whose changes are told.
pub fn followed_frames(tab: &Tab) -> Vec<ContextId> {
    with_marks(tab, |marks| marks.frames.clone()).unwrap_or_default()
}
