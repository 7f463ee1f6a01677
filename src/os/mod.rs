//! The operating system: private files and other processes.

mod files;

pub use files::{lock, private_dir, private_file, read_text, write_atomically};
