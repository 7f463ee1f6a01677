//! Reading and operating the page in one tab.

pub mod navigate;
pub mod output;
mod realm;
pub mod snapshot;
mod tab;
mod uids;

pub use realm::{Document, Remote};
pub use tab::Tab;
pub use uids::{Uid, Uids};
