//! The operating system: private files and other processes.

mod dialog;
mod files;
mod process;

pub use dialog::dialog;
pub use files::{lock, private_dir, private_file, read_or_empty, read_text, text_or_empty, write_atomically};
pub use process::{command_line, detach, interrupt, is_root, kill, kill_tree, orphan, quit, resume};
