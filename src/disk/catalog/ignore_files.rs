//! Applies a catalog's `.indexignore` files, which are written as `.gitignore` files are.

use std::collections::BTreeMap;
use std::fmt::Display;

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use super::file::{CatalogFile, FileContent, IGNORE_FILE};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::files;
use crate::disk;

const LONGEST_IGNORE_FILE: u64 = 1 << 20;

/// Each ignore file's patterns, by its directory.
type Patterns = BTreeMap<String, Gitignore>;

/// The files that belong to the catalog, in the order of their paths.
pub(super) fn without_ignored(all: BTreeMap<String, FileContent>) -> Result<Vec<CatalogFile>> {
    let mut patterns = Patterns::new();
    let mut kept = Vec::new();
    for (path, content) in all {
        let file = CatalogFile { path, content };
        if files::file_name(&file.path) == IGNORE_FILE {
            patterns.insert(files::parent(&file.path).to_owned(), parse(&file)?);
        } else {
            kept.push(file);
        }
    }

    kept.retain(|file| !is_ignored(&file.path, &patterns));
    Ok(kept)
}

fn parse(file: &CatalogFile) -> Result<Gitignore> {
    let bytes = file.read(&(0..LONGEST_IGNORE_FILE + 1))?;
    if bytes.len() as u64 > LONGEST_IGNORE_FILE {
        let message = format!(
            "{}: more than {LONGEST_IGNORE_FILE} bytes (a fixed limit)",
            file.path
        );
        return Err(Error::new(ErrorKind::Limit, message).with_help("shorten it with wildcards"));
    }

    let Some(text) = disk::decode_text(&bytes) else {
        return Err(malformed(file, "it is not UTF-8 text"));
    };
    compile_ignore_patterns(&text).map_err(|cause| malformed(file, &cause).with_source(cause))
}

/// Patterns in the syntax of `.gitignore`, for paths from its directory.
pub(crate) fn compile_ignore_patterns(text: &str) -> Result<Gitignore, ignore::Error> {
    let mut builder = GitignoreBuilder::new("");
    for line in text.lines() {
        builder.add_line(None, line)?;
    }
    builder.build()
}

fn malformed(file: &CatalogFile, cause: impl Display) -> Error {
    Error::invalid(format!("{}: {cause}", file.path))
        .with_help("write it in UTF-8, as a .gitignore")
}

/// The nearest ignore file that has a word on a path decides.
fn is_ignored(path: &str, patterns: &Patterns) -> bool {
    let mut directory = path;
    while !directory.is_empty() {
        directory = files::parent(directory);
        let Some(nearest) = patterns.get(directory) else {
            continue;
        };

        let rest = path[directory.len()..].trim_start_matches('/');
        let is_directory = false;
        let verdict = nearest.matched_path_or_any_parents(rest, is_directory);
        if !verdict.is_none() {
            return verdict.is_ignore();
        }
    }
    false
}
