//! One client: its connection, tabs, uids and buffers.

pub mod choose;
