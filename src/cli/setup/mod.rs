//! `setup`: from nothing to an agent in the person's browser. Every question comes before the first change.

pub mod clients;
mod servers;
mod undo;

use clients::Client;
use serde_json::{Value, json};
use undo::{ConfigBefore, Record};

use super::terminal::{Terminal, progress};
use super::{allow, launch};
use crate::agent::Agent;
use crate::config::{Config, Mode, Settings, Site};
use crate::discovery::{Family, OURS, Profile, Wanted};
use crate::error::{Code, Result};
use crate::launch::{preferred, prefs};
use crate::tools::{self, Request};
use crate::{policy, text};

#[derive(clap::Args, Default, PartialEq)]
pub struct Arguments {
    /// The profile that agents use, by its name in the browser, or `bidi` for one of their own
    #[arg(long, value_name = "NAME")]
    profile: Option<String>,
    /// The browser whose profile is meant, such as zen or chromium
    #[arg(long, value_name = "NAME")]
    browser: Option<String>,
    /// A site that agents may use without asking. May be repeated
    #[arg(long = "allow", value_name = "SITE")]
    sites: Vec<String>,
    /// Register with this client, in place of all that are installed. May be repeated
    #[arg(long = "client", value_name = "NAME", ignore_case = true)]
    clients: Vec<Client>,
    /// Register with no client
    #[arg(long, conflicts_with = "clients")]
    no_register: bool,
    /// Do not start the browser
    #[arg(long)]
    no_launch: bool,
    /// Ask nothing: use the configured profile or else `bidi`, and reopen the browser if need be
    #[arg(short, long)]
    yes: bool,
    /// Take back what setup changed
    #[arg(long, conflicts_with_all = ["profile", "browser", "sites", "clients", "no_register"])]
    undo: bool,
}

struct Answers {
    /// `None` for a throwaway.
    profile: Option<Profile>,
    sites: Vec<Site>,
    clients: Vec<Client>,
}

pub async fn run(config: Config, arguments: Arguments) -> Result<i32> {
    if arguments.undo {
        return undo::run(&config);
    }
    let terminal = Terminal::open().filter(|_| !arguments.yes);
    if terminal.is_none() && arguments == Arguments::default() {
        let error = Code::InvalidArgument.because("There is no terminal to ask questions on.");
        return Err(error.fix("Pass --profile NAME, or --yes for a separate profile named bidi."));
    }
    let settings = config.settings()?;
    let wanted = match Wanted::by(&settings)? {
        // The brand that an earlier run saved must not hide the other browsers from the menu.
        Wanted::Brand(_) if terminal.is_some() && arguments.profile.is_none() => Wanted::Any,
        wanted => wanted,
    };
    let wanted = wanted.narrowed(arguments.browser.as_deref())?;
    let answers = ask(terminal.as_ref(), &arguments, &wanted, &settings)?;

    let mut record = Record::load();
    let configured = configure(&config, &answers, &wanted, &mut record);
    let registered = configured.map(|()| register(&answers.clients, &mut record));
    record.save()?;
    let registered = registered?;
    if answers.clients.is_empty() && !arguments.no_register {
        println!("No client was registered. In yours, add a server with the command: npx -y bidi-browser-mcp@latest");
    }
    if let Some(profile) = answers.profile.filter(|_| !arguments.no_launch && settings.mode != Mode::Attach) {
        let endpoint = launch::start(&profile, &wanted, &settings, arguments.yes).await?;
        list_tabs(config, endpoint.as_str()).await?;
    }
    if registered && !answers.clients.is_empty() {
        println!("Ready. Restart your MCP client, and ask it to open a page.");
    }
    Ok(i32::from(!registered))
}

fn ask(terminal: Option<&Terminal>, arguments: &Arguments, wanted: &Wanted, settings: &Settings) -> Result<Answers> {
    let mut sites = allow::sites(&arguments.sites.join(" "))?;
    let profile = match (&arguments.profile, terminal) {
        (None, Some(terminal)) => pick_profile(terminal, wanted, settings)?,
        (name, _) => {
            Some(Profile::find(name.as_deref().or(settings.profile.as_deref()).unwrap_or(OURS), wanted, settings)?)
        }
    };
    if let Some(terminal) = terminal.filter(|_| sites.is_empty() && profile.is_some()) {
        sites = terminal.line("Sites that agents may use without asking (Enter for none)", allow::sites)?;
    }
    let mut clients = arguments.clients.clone();
    if clients.is_empty() && !arguments.no_register {
        clients.extend(Client::all().filter(|client| client.is_installed()));
        if let Some(terminal) = terminal.filter(|_| !clients.is_empty()) {
            let names: Vec<_> = clients.iter().map(|client| client.name()).collect();
            let picked = terminal.pick_many("Register with (Space toggles, Enter accepts)", &names)?;
            clients = picked.into_iter().map(|index| clients[index]).collect();
        }
    }
    Ok(Answers { profile, sites, clients })
}

fn pick_profile(terminal: &Terminal, wanted: &Wanted, settings: &Settings) -> Result<Option<Profile>> {
    let offers = preferred::offers(wanted, settings);
    if offers.is_empty() {
        wanted.program()?;
    }
    let current = offers.iter().position(|profile| Some(&profile.name) == settings.profile.as_ref());
    let choice = terminal.pick("Which profile should agents use?", &preferred::menu(&offers), current.unwrap_or(0))?;
    Ok(offers.into_iter().nth(choice))
}

fn configure(
    config: &Config,
    Answers { profile, sites, .. }: &Answers,
    wanted: &Wanted,
    record: &mut Record,
) -> Result<()> {
    let settings = config.settings()?;
    if let Some(profile) = profile.as_ref().filter(|profile| profile.family == Family::Firefox) {
        prefs::protect(profile)?;
        record.profiles.insert(profile.folder.clone());
        println!(
            "Safe Browsing and password saving stay on while debugging: {}",
            profile.folder.join("user.js").display()
        );
    }
    let before = record.config.get_or_insert_with(|| ConfigBefore::of(config.path()));
    preferred::save(config.path(), profile.as_ref(), wanted, &settings)?;
    let listed = policy::allow(config.path(), &[], &[])?;
    before.sites.extend(sites.iter().filter(|site| !listed.contains(site)).map(Site::to_string));
    let allowed: Vec<_> = policy::allow(config.path(), sites, &[])?.iter().map(Site::to_string).collect();
    match profile {
        Some(profile) => {
            println!("Agents use the profile {profile}, and ask before any site but {}.", allowed.join(", "))
        }
        None => println!("Agents use a throwaway profile, unless a browser is running with debugging on."),
    }
    println!("Settings: {}", config.path().display());
    Ok(())
}

/// One client's broken file does not stop the others. Tells whether all went well.
fn register(clients: &[Client], record: &mut Record) -> bool {
    let mut all = true;
    for &client in clients {
        match client.register() {
            Ok(Some(before)) => {
                record.clients.entry(client).or_insert(before);
                println!("Registered with {}: {}", client.name(), client.file().display());
            }
            Ok(None) => println!("Registered with {} already.", client.name()),
            Err(error) => {
                eprintln!("Not registered with {}. {error}", client.name());
                all = false;
            }
        }
    }
    all
}

/// Shows that all works, by the calls that an agent would make and under the same policy.
async fn list_tabs(config: Config, endpoint: &str) -> Result<()> {
    let agent = Agent::new(config)?;
    *agent.name.lock() = "setup".into();
    let call = async |tool: &str, arguments: Value| {
        let tool = tool.into();
        let request = Request { tool, arguments, caller: None, cancelled: Default::default(), with_envelope: true };
        let mut envelope = tools::run(&agent, request).await.envelope.unwrap_or_default();
        serde_json::from_value(envelope["error"].take()).map_or(Ok(envelope["data"].take()), Err)
    };
    let listing = async {
        call("browser", json!({ "action": "connect", "target": endpoint })).await?;
        call("tabs", json!({ "action": "list" })).await
    };
    let listed = progress("Listing its tabs", listing).await;
    agent.disconnect().await;
    for tab in listed?["tabs"].as_array().into_iter().flatten() {
        let [id, title, url] =
            ["context", "title", "url"].map(|key| text::line(tab[key].as_str().unwrap_or_default(), 80));
        let about = if url.is_empty() { "(hidden from agents)".into() } else { format!("{title} {url}") };
        println!("  {id} {}", about.trim());
    }
    Ok(())
}
