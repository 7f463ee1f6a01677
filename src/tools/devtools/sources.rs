//! The scripts of a page, and their text.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::debugger::Session;
use crate::error::{Code, Result};
use crate::events::Pattern;
use crate::page::Tab;
use crate::page::navigate::page_of;
use crate::page::problems::short;
use crate::text::{self, Render, Text};
use crate::tools::{Call, NoArguments};

#[derive(Serialize, Deserialize, JsonSchema)]
pub struct Scripts {
    scripts: Vec<String>,
}

impl Render for Scripts {
    fn render(&self, text: &mut Text) {
        text.say(format!("{} scripts", self.scripts.len()));
        self.scripts.iter().for_each(|url| text.quote(text::line(url, 300)));
    }
}

impl Session<'_> {
    /// The addresses of the page's scripts that come from allowed sites.
    async fn scripts(&self) -> Result<Vec<String>> {
        let tab = self.tab;
        let Scripts { mut scripts } =
            tab.bidi.send("moz:debugging.listScripts", json!({ "context": tab.context })).await?;
        // Firefox names evaluated code after its caller: "… line 3 > eval".
        scripts.retain(|url| url.starts_with("http") && !url.contains(' ') && tab.policy.allows(url));
        scripts.sort();
        scripts.dedup();
        tab.policy.check(&tab.url())?;
        Ok(scripts)
    }

    /// The one script that `name` is the address of, or a part of it.
    pub async fn script(&self, name: &str) -> Result<String> {
        let (mut scripts, pattern) = (self.scripts().await?, Pattern::new(Some(name)));
        if scripts.iter().any(|url| url == name) {
            return Ok(name.into());
        }
        scripts.retain(|url| pattern.matches(&self.tab.policy.secrets.redact(url)));
        match scripts.as_slice() {
            [only] => Ok(only.clone()),
            [] => Err(Code::InvalidArgument.because("No script has this address.").fix("See devtools.scripts.")),
            several => Err(Code::AmbiguousTarget
                .because("Several scripts match.")
                .fix("Give more of the address.")
                .quote(several.iter().take(10).map(|url| short(self.tab, url)).collect::<Vec<_>>().join("\n"))),
        }
    }

    pub async fn source(&self, url: &str) -> Result<String> {
        #[derive(Deserialize)]
        struct Found {
            source: String,
        }
        let params = json!({ "context": self.tab.context, "scriptUrl": url });
        let Found { source } = self.tab.bidi.send("moz:debugging.getScriptSource", params).await?;
        // Line by line, so that no mask takes a line break with it and shifts the numbers.
        Ok(source.split('\n').map(|line| self.tab.policy.secrets.redact(line)).collect::<Vec<_>>().join("\n"))
    }
}

pub async fn scripts(call: Call, tab: Tab, _: NoArguments) -> Result<Scripts> {
    let scripts = Session::open(&call, &tab).await?.scripts().await?;
    Ok(Scripts { scripts: scripts.iter().map(|url| tab.policy.secrets.redact(url)).collect() })
}

#[derive(Deserialize, JsonSchema)]
pub struct Part {
    /// A script's address, or part of it
    url: String,
    /// From 1; for source, the first shown
    line: Option<usize>,
}

#[derive(Serialize, JsonSchema)]
pub struct Source {
    /// The number of the first line in `text`.
    line: usize,
    /// How many the script has.
    lines: usize,
    text: String,
}

impl Render for Source {
    fn render(&self, text: &mut Text) {
        let next = self.line + self.text.lines().count();
        let more = if next <= self.lines { format!("; line={next} gives more") } else { String::new() };
        text.say(format!("lines {} to {} of {}{more}", self.line, next - 1, self.lines));
        self.text.lines().zip(self.line..).for_each(|(line, number)| text.quote(format!("{number} {line}")));
    }
}

pub async fn source(call: Call, tab: Tab, Part { url, line }: Part) -> Result<Source> {
    let session = Session::open(&call, &tab).await?;
    let url = session.script(&url).await?;
    let source = session.source(&url).await?;
    let (line, lines) = (line.unwrap_or(1).max(1), source.lines().count());
    if line > lines.max(1) {
        return Err(Code::InvalidArgument
            .because(format!("The script has {lines} lines."))
            .fix("Give a smaller line."));
    }
    if page_of(&tab.url()) == url {
        tab.notes.say("This is one inline script. Breakpoints count lines from the start of the HTML instead.");
    }
    let mut text = String::new();
    for (count, next) in source.lines().skip(line - 1).enumerate() {
        if count > 0 && text.len() + next.len() + 7 * count > tab.limit {
            break;
        }
        text.extend([next, "\n"]);
    }
    Ok(Source { line, lines, text })
}
