//! The operating system: private files and other processes.

mod dialog;
mod files;
mod process;

pub use dialog::dialog;
pub use files::{lock, private_dir, private_file, read_text, write_atomically};
pub use process::{command_line, detach, interrupt, is_root, kill_tree, orphan, quit};
