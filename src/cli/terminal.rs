//! Questions and progress on a terminal.

use std::io::{IsTerminal, Write, stderr, stdin};
use std::time::Duration;

use dialoguer::console::Term;
use dialoguer::theme::ColorfulTheme;
use dialoguer::{Confirm, Input, MultiSelect, Select};
use tokio::task::block_in_place;

use crate::error::{Code, Result};

/// Somebody who can be asked. Each question blocks until it is answered.
pub struct Terminal(ColorfulTheme);

impl Terminal {
    pub fn open() -> Option<Self> {
        (stdin().is_terminal() && stderr().is_terminal()).then(|| Self(ColorfulTheme::default()))
    }

    pub fn pick(&self, question: &str, options: &[String], default: usize) -> Result<usize> {
        answer(|| Select::with_theme(&self.0).with_prompt(question).items(options).default(default).interact())
    }

    /// All start ticked.
    pub fn pick_many(&self, question: &str, options: &[&str]) -> Result<Vec<usize>> {
        let ticked = options.iter().map(|option| (option, true));
        answer(|| MultiSelect::with_theme(&self.0).with_prompt(question).items_checked(ticked).interact())
    }

    pub fn confirm(&self, question: &str, default: bool) -> Result<bool> {
        answer(|| Confirm::with_theme(&self.0).with_prompt(question).default(default).interact())
    }

    /// Asks until `read` accepts the line.
    pub fn line<T>(&self, question: &str, read: impl Fn(&str) -> Result<T>) -> Result<T> {
        let input = Input::<String>::with_theme(&self.0).with_prompt(question).allow_empty(true);
        let check = |line: &String| read(line).map(drop).map_err(|error| error.message);
        read(&answer(|| input.validate_with(check).interact_text())?)
    }
}

fn answer<T>(ask: impl FnOnce() -> dialoguer::Result<T>) -> Result<T> {
    block_in_place(ask).map_err(|_| Code::NotPermitted.because("The question was not answered."))
}

/// Brings back the cursor, which an interrupted menu leaves hidden.
pub fn restore() {
    if stderr().is_terminal() {
        let _ = Term::stderr().show_cursor();
    }
}

/// Says what is being done, with a dot for each second that it takes.
pub async fn progress<T>(doing: &str, work: impl Future<Output = Result<T>>) -> Result<T> {
    print!("{doing} ");
    let dots = async {
        loop {
            print!(".");
            let _ = std::io::stdout().flush();
            tokio::time::sleep(Duration::from_secs(1)).await;
        }
    };
    let outcome = tokio::select! {
        biased;
        never = dots => never,
        outcome = work => outcome,
    };
    println!(" {}", if outcome.is_ok() { "done" } else { "failed" });
    outcome
}
