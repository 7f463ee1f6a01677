//! The page script as the functions that are sent to a browser.
//!
//! Each of its two parts is its files in a row, in one closure. The acting part sees the other's top-level names.
//! Firefox 153 compiles all that it is sent, anew in each document, at about a millisecond for 13 KB.

use once_cell::sync::Lazy;

const READING: &[&str] = &[
    include_str!("injected/core.js"),
    include_str!("injected/secrets.js"),
    include_str!("injected/loading.js"),
    include_str!("injected/tree.js"),
    include_str!("injected/roles.js"),
    include_str!("injected/names.js"),
    include_str!("injected/controls.js"),
    include_str!("injected/layout.js"),
    include_str!("injected/lines.js"),
    include_str!("injected/walk.js"),
    include_str!("injected/elements.js"),
    include_str!("injected/blocks.js"),
    include_str!("injected/outline.js"),
    include_str!("injected/changes.js"),
    include_str!("injected/compare.js"),
    include_str!("injected/snapshot.js"),
    include_str!("injected/developer.js"),
    include_str!("injected/forms.js"),
    include_str!("injected/capture.js"),
    include_str!("injected/entry.js"),
];

const ACTING: &[&str] = &[
    include_str!("injected/acting/steps.js"),
    include_str!("injected/acting/locate.js"),
    include_str!("injected/acting/aim.js"),
    include_str!("injected/acting/guard.js"),
    include_str!("injected/acting/focus.js"),
    include_str!("injected/acting/settle.js"),
    include_str!("injected/acting/values.js"),
    include_str!("injected/acting/fields.js"),
    include_str!("injected/acting/row.js"),
    include_str!("injected/acting/choices.js"),
    include_str!("injected/acting/scroll.js"),
    include_str!("injected/acting/drag.js"),
    include_str!("injected/acting/upload.js"),
];

// A frame's first blank document can hand its window on to the next, so the document is compared too.
pub const CALL: &str = "(...args) => globalThis.installed?.document === document ? installed.enter(...args) : null";

pub static INSTALL_AND_CALL: Lazy<String> = Lazy::new(|| {
    let install = format!(
        "(() => {{'use strict'\n{}\nreturn {{ document, enter, lend: () => ({}) }} }})()",
        code(READING),
        *LENT
    );
    format!(
        "(...args) => {{ if (globalThis.installed?.document !== document) globalThis.installed = {install}\n\
         return installed.enter(...args) }}"
    )
});

/// Adds the acting script, which a page that is only read never pays for.
pub static EXTEND_AND_CALL: Lazy<String> = Lazy::new(|| {
    let extend = format!("(({}) => {{ if (!operations.act) (() => {{'use strict'\n{}\n}})() }})", *LENT, code(ACTING));
    format!(
        "(...args) => globalThis.installed?.document === document ? ({extend}(installed.lend()), installed.enter(...args)) : null"
    )
});

/// The page script's top-level constants, functions and classes as `{ a, b }`, which is how the acting script gets them.
static LENT: Lazy<String> = Lazy::new(|| {
    let lines = READING.iter().flat_map(|source| source.lines());
    let declared = lines.filter_map(|line| {
        ["const ", "function ", "async function ", "class "].iter().find_map(|word| line.strip_prefix(word))
    });
    let names = declared.filter_map(|rest| rest.split([' ', '(']).next()).filter(|name| !name.starts_with(['[', '{']));
    format!("{{ {} }}", names.collect::<Vec<_>>().join(", "))
});

/// Sources as one text, without indentation and comment lines.
fn code(sources: &[&str]) -> String {
    let lines = sources.iter().flat_map(|source| source.lines()).map(str::trim_start);
    let comment = |line: &str| {
        ["//", "/**", "* ", "*/"].iter().any(|mark| line.starts_with(mark))
            && line.split_once("*/").is_none_or(|(_, code)| code.is_empty())
    };
    lines.filter(|line| !line.is_empty() && !comment(line)).collect::<Vec<_>>().join("\n")
}
