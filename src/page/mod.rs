//! Reading and operating the page in one tab.

pub mod act;
pub mod capture;
pub mod forms;
pub mod intercept;
mod loading;
pub mod navigate;
pub mod output;
pub mod problems;
mod realm;
pub mod script;
pub mod snapshot;
mod tab;
pub mod traffic;
mod uids;

pub use realm::{Document, Remote};
pub use tab::Tab;
pub use uids::{Uid, Uids};
