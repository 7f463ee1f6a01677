//! `log`: the end of the audit log, for people to read.

use std::io::Write;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;

use crate::config::Settings;
use crate::error::Result;
use crate::policy::audit::{self, Entry};
use crate::{os, text};

#[derive(clap::Args)]
pub struct Arguments {
    /// How many calls to show
    #[arg(short, default_value_t = 20, value_name = "N")]
    n: usize,
}

pub fn run(settings: &Settings, Arguments { n }: Arguments) -> Result<i32> {
    let file = settings.audit_file();
    let log = [os::text_or_empty(&audit::older(&file))?, os::text_or_empty(&file)?];
    let lines = log.iter().flat_map(|text| text.lines()).filter(|line| !line.trim().is_empty());
    let latest: Vec<_> = lines.rev().take(n).collect();
    if latest.is_empty() && n > 0 {
        println!("No calls are recorded in {}.", file.display());
    }
    // A reader such as `head` may stop early.
    let _ = latest.into_iter().rev().try_for_each(|line| match serde_json::from_str(line) {
        Ok(entry) => writeln!(std::io::stdout(), "{}", describe(&entry)),
        Err(_) => writeln!(std::io::stdout(), "(a damaged line)"),
    });
    Ok(0)
}

fn describe(Entry { ts, tool, params, domain, ms, error, .. }: &Entry) -> String {
    let local = |time: Timestamp| time.to_zoned_datetime(TimeZone::system()).strftime("%F %T").to_string();
    let time = ts.parse().map_or_else(|_| ts.clone(), local);
    let call = params["action"].as_str().map_or(tool.clone(), |action| format!("{tool}.{action}"));
    let outcome = error.map_or("ok".into(), |code| code.to_string());
    let argument = |(name, value): (&String, &Value)| match value["chars"].as_u64() {
        Some(count) => format!("{name}=({count} characters)"),
        None => format!("{name}={value}"),
    };
    let arguments = params.as_object().into_iter().flatten().filter(|(name, _)| *name != "action").map(argument);
    // A model chose these words, and a terminal would obey any control characters among them.
    let [call, domain, arguments] =
        [call, domain.clone().unwrap_or("-".into()), arguments.collect::<Vec<_>>().join(" ")]
            .map(|part| text::line(&part, 300));
    format!("{time}  {call:<18} {domain:<20} {ms:>5} ms  {outcome}  {arguments}").trim_end().to_owned()
}
