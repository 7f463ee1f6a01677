//! Which of this machine's files a page may be given.

use std::path::{Path, PathBuf};

use super::Person;
use crate::config::{Settings, machine};
use crate::error::{Code, Result};

/// The real paths of `files`, all of which must lie in the upload folders.
pub async fn uploads(files: &[String], settings: &Settings, person: &Person) -> Result<Vec<PathBuf>> {
    let chosen = !settings.upload_dirs.is_empty();
    let folders = if chosen { real(settings.upload_dirs.clone()) } else { defaults(settings, person).await? };
    let find = |file: &String| {
        let typed = Path::new(file);
        let places = folders.iter().filter(|_| typed.is_relative()).map(|folder| folder.join(typed));
        let path = places.chain([machine::path(file)]).find_map(|place| dunce::canonicalize(place).ok());
        let visible = |rest: &Path| {
            rest.iter().all(|part| part != ".." && (chosen || !part.as_encoded_bytes().starts_with(b".")))
        };
        let inside = |path: &Path| folders.iter().any(|folder| path.strip_prefix(folder).is_ok_and(visible));
        // Outside the folders, a missing file gets the same answer as one that exists.
        if !inside(path.as_deref().unwrap_or(&machine::path(file))) {
            let list: Vec<_> = folders.iter().map(|folder| folder.display().to_string()).collect();
            let list =
                if list.is_empty() { "none, as a home or root folder does not count".into() } else { list.join(", ") };
            return Err(Code::NotPermitted
                .because(format!("{file:?} is a dot-file or lies outside the upload folders ({list})."))
                .fix("The user can name its folder in BIDI_UPLOAD_DIRS."));
        }
        path.filter(|path| path.is_file())
            .ok_or_else(|| Code::InvalidArgument.because(format!("{file:?} is not a file.")).fix("Check the path."))
    };
    files.iter().map(find).collect()
}

async fn defaults(settings: &Settings, person: &Person) -> Result<Vec<PathBuf>> {
    let mut folders = if let Some(caller) = &person.caller { caller.roots().await? } else { Vec::new() };
    if folders.is_empty() {
        folders.extend(std::env::current_dir());
    }
    folders.push(settings.output_dir());
    let home = real(vec![machine::home()]);
    let mut folders = real(folders);
    folders.retain(|folder| folder.parent().is_some() && !home.iter().any(|home| home.starts_with(folder)));
    Ok(folders)
}

fn real(folders: Vec<PathBuf>) -> Vec<PathBuf> {
    folders.into_iter().filter_map(|folder| dunce::canonicalize(folder).ok()).collect()
}
