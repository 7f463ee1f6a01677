//! BiDi's `browsingContext` module.

pub mod capture;
pub mod contexts;
pub mod frames;
pub mod navigate;
pub mod prompts;
pub mod reload;
mod tracker;
