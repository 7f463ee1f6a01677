//! Keeps Firefox's "recommended" automation preferences out of a personal profile, and takes them out where they got in.
//!
//! The debugging flag alone sets over a hundred, which switch off Safe Browsing and password saving among much else.
//! They stay for good after a crash, and on 153 after any exit. The files are edited as bytes, by whole lines.

use std::path::{Path, PathBuf};

use super::{AUTOMATION_PREFS, FIRST_RUN_PREFS};
use crate::discovery::Profile;
use crate::error::{Code, Error, Result};
use crate::os;

type Pref<'a> = (&'a str, &'a str);

const PROTECTION: Pref = ("remote.prefs.recommended", "false");
const HARM: Pref = ("remote.prefs.recommended.applied", "true");
/// Firefox clears it once it has brought the tabs back.
const RESTORE_TABS: Pref = ("browser.sessionstore.resume_session_once", "true");
const RECOMMENDED: &str = include_str!("recommended.txt");

pub const HARM_DONE: &str =
    "Firefox's debugging flag has switched off Safe Browsing and password saving in this profile.";
pub const HARM_FIX: &str = "Quit the browser, then run `npx bidi-browser-mcp doctor --fix`.";

const BEGIN: &str = "// BEGIN bidi-browser-mcp: keeps this profile's protections on while it is debugged";
const END: &str = "// END bidi-browser-mcp";

fn lines(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    text.split_inclusive(|&byte| byte == b'\n')
}

/// The preference on a line that is written as Firefox writes them.
fn pref(line: &[u8]) -> Option<Pref<'_>> {
    str::from_utf8(line).ok()?.trim().strip_prefix("user_pref(\"")?.strip_suffix(");")?.split_once("\", ")
}

fn statement((name, value): Pref) -> String {
    format!("user_pref(\"{name}\", {value});")
}

fn value(file: &Path, name: &str) -> Option<String> {
    lines(&os::read_or_empty(file).ok()?)
        .filter_map(pref)
        .filter(|set| set.0 == name)
        .last()
        .map(|set| set.1.to_owned())
}

fn sets(file: &Path, (name, wanted): Pref) -> bool {
    value(file, name).is_some_and(|value| value == wanted)
}

/// A preference, as the browser last saved it.
pub fn saved<T: serde::de::DeserializeOwned>(folder: &Path, name: &str) -> Option<T> {
    serde_json::from_str(&value(&folder.join("prefs.js"), name)?).ok()
}

fn append(mut text: Vec<u8>, more: impl IntoIterator<Item = String>) -> Vec<u8> {
    let newline = if lines(&text).any(|line| line.ends_with(b"\r\n")) { "\r\n" } else { "\n" };
    if !text.is_empty() && !text.ends_with(b"\n") {
        text.extend(newline.bytes());
    }
    text.extend(more.into_iter().flat_map(|line| (line + newline).into_bytes()));
    text
}

fn block_prefs(ours: bool) -> impl Iterator<Item = Pref<'static>> {
    [PROTECTION].into_iter().chain(AUTOMATION_PREFS.iter().chain(FIRST_RUN_PREFS).copied().filter(move |_| ours))
}

/// `text` without our block. A line that the person put inside it stays.
fn without_block(text: &[u8]) -> Vec<u8> {
    let mut inside = false;
    let theirs = |line: &&[u8]| {
        let marks = |marker: &str| String::from_utf8_lossy(line).trim().trim_start_matches('\u{feff}') == marker;
        if marks(BEGIN) || marks(END) {
            inside = marks(BEGIN);
            return false;
        }
        !(inside && pref(line).is_some_and(|set| block_prefs(true).any(|ours| ours == set)))
    };
    lines(text).filter(theirs).flatten().copied().collect()
}

/// `text` with our block last, where it wins over any earlier line.
fn with_block(text: &[u8], ours: bool) -> Vec<u8> {
    append(without_block(text), [BEGIN.into()].into_iter().chain(block_prefs(ours).map(statement)).chain([END.into()]))
}

/// Puts our block in a Firefox profile's `user.js`, which the browser reads as it starts.
pub fn protect(profile: &Profile) -> Result<()> {
    let file = profile.folder.join("user.js");
    let before = os::read_or_empty(&file)?;
    let after = with_block(&before, profile.ours);
    if after == before {
        return Ok(());
    }
    // A file that a tool such as Home Manager keeps read-only is fine if it has the line already.
    os::write_atomically(&file, &after).or_else(|error| match sets(&file, PROTECTION) {
        true => Ok(()),
        false => Err(error.fix(format!("Make it writable, or add this line to it: {}", statement(PROTECTION)))),
    })
}

/// Takes our block out of `user.js`, and tells whether it was there.
pub fn unprotect(folder: &Path) -> Result<bool> {
    let file = folder.join("user.js");
    let before = os::read_or_empty(&file)?;
    let after = without_block(&before);
    if after == before {
        return Ok(false);
    }
    if after.is_empty() && !file.is_symlink() {
        std::fs::remove_file(&file).map_err(|cause| Error::file("remove", &file, cause))?;
    } else {
        os::write_atomically(&file, &after)?;
    }
    Ok(true)
}

/// Readies a closed profile's `prefs.js`. The protection is repeated there because a slip of the person's in
/// `user.js`, such as a missing semicolon, makes Firefox skip what follows it.
pub(super) fn before_start(folder: &Path, restore_tabs: bool) -> Result<()> {
    let file = folder.join("prefs.js");
    let wanted = [Some(PROTECTION), restore_tabs.then_some(RESTORE_TABS)];
    let missing: Vec<_> = wanted.into_iter().flatten().filter(|&pref| !sets(&file, pref)).map(statement).collect();
    if missing.is_empty() { Ok(()) } else { os::write_atomically(&file, &append(os::read_or_empty(&file)?, missing)) }
}

pub fn is_harmed(folder: &Path) -> bool {
    sets(&folder.join("prefs.js"), HARM)
}

/// What to tell an agent that is given a harmed profile.
pub fn harm_note(folder: &Path) -> Option<String> {
    is_harmed(folder).then(|| format!("Tell the user: {HARM_DONE} {HARM_FIX}"))
}

pub struct Repair {
    /// How many preferences went back to their defaults.
    pub reset: usize,
    pub backup: PathBuf,
}

/// Resets each preference that has its recommended value, and protects the profile from then on.
pub fn repair(profile: &Profile) -> Result<Repair> {
    if profile.lock().is_held() {
        return Err(Code::NotPermitted
            .because(format!("The profile {profile} is open, and would write its preferences back."))
            .fix(HARM_FIX));
    }
    let file = profile.folder.join("prefs.js");
    let before = os::read_or_empty(&file)?;
    let backup = file.with_extension(format!("js.{}.bak", jiff::Timestamp::now().strftime("%Y%m%dT%H%M%S")));
    os::write_atomically(&backup, &before)?;
    let recommended: Vec<Pref> = RECOMMENDED.lines().filter_map(|line| line.split_once('=')).collect();
    let (reset, kept): (Vec<_>, Vec<_>) =
        lines(&before).partition(|line| pref(line).is_some_and(|set| recommended.contains(&set)));
    os::write_atomically(&file, &kept.concat())?;
    before_start(&profile.folder, false)?;
    protect(profile)?;
    Ok(Repair { reset: reset.len(), backup })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_line_that_the_person_put_in_the_block_stays() {
        let theirs = "user_pref(\"a\", 1);\r\n";
        for end in [END, ""] {
            let edited = format!("\u{feff}{BEGIN}\r\n{theirs}{}\r\n{end}", statement(PROTECTION));
            assert_eq!(without_block(edited.as_bytes()), theirs.as_bytes());
        }
    }

    proptest! {
        #![proptest_config(crate::seeded())]

        #[test]
        fn the_block_goes_in_once_and_comes_out_clean(
            pieces in prop::collection::vec(prop::sample::select(vec![
                &b"\n"[..], b"\r\n", b"// caf\xe9", b"\xef\xbb\xbf", b"user_pref(\"remote.prefs.recommended\", true);",
                b"user_pref(\"remote.prefs.recommended\", false);",
            ]), 0..8),
            ours: bool,
        ) {
            let text = pieces.concat();
            let once = with_block(&text, ours);
            prop_assert!(once.starts_with(&text));
            prop_assert_eq!(lines(&once).filter_map(pref).filter(|set| set.0 == PROTECTION.0).last(), Some(PROTECTION));
            prop_assert_eq!(&with_block(&once, ours), &once);
            prop_assert_eq!(without_block(&once), append(text, []));
        }
    }
}
