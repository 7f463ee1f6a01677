//! `allow`: shows and edits the allowlist.

use std::collections::BTreeSet;

use crate::config::{Config, Site};
use crate::error::{Code, Result};
use crate::policy;

#[derive(clap::Args)]
pub struct Arguments {
    /// Each covers its subdomains. With none, the list is shown
    sites: Vec<String>,
    /// Take the sites off the list
    #[arg(long, requires = "sites")]
    remove: bool,
}

/// The sites in a line as people type it.
pub fn sites(line: &str) -> Result<Vec<Site>> {
    // A comma in a pasted address's path starts no further site.
    let words = line.split_whitespace().map(|word| word.trim_matches([',', ';']));
    let entries = words.flat_map(|word| word.splitn(if word.contains('/') { 1 } else { usize::MAX }, [',', ';']));
    let site = |entry: &str| {
        Site::parse(entry).ok_or_else(|| {
            Code::InvalidArgument.because(format!("{entry:?} is not a site.")).fix("Give a name such as example.com.")
        })
    };
    entries.filter(|entry| !entry.is_empty()).map(site).collect()
}

pub fn run(config: &Config, arguments: Arguments) -> Result<i32> {
    let named = arguments.sites.iter().map(|entry| sites(entry)).collect::<Result<Vec<_>>>()?.concat();
    let before = config.settings()?;
    if named.is_empty() {
        before.allowlist.iter().collect::<BTreeSet<_>>().into_iter().for_each(|site| println!("{site}"));
    } else if arguments.remove {
        policy::allow(config.path(), &[], &named)?;
    } else {
        policy::allow(config.path(), &named, &[])?;
    }
    let after = config.settings()?;
    let mut code = 0;
    for site in &named {
        let cover = after.allowlist.iter().find(|entry| entry.covers(site));
        match (arguments.remove, before.allowlist.contains(site), cover) {
            (false, false, _) => println!("Allowed {site} and its subdomains."),
            (false, true, _) => println!("{site} is allowed already."),
            (true, true, None) => println!("Removed {site}."),
            (true, false, None) => println!("{site} was not on the list."),
            (true, _, Some(cover)) => {
                let by = if cover == site { "BIDI_ALLOWLIST".into() } else { format!("the entry {cover}") };
                eprintln!("{site} is still allowed, by {by}. Remove it there.");
                code = 1;
            }
        }
    }
    if after.dangerously_allow_all_sites {
        eprintln!("The list has no effect while dangerously_allow_all_sites is on.");
    }
    Ok(code)
}
