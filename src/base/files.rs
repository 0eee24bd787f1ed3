//! A bundle's files in memory, wherever they came from, and helpers for their paths.
//!
//! A path is relative to the bundle's root, with `/` between its parts. The root's own is `""`.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::base::error::{Error, Result};
use crate::base::limits::{Limit, Limits};

/// What stands at a path.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Entry {
    File(Bytes),
    Directory,
    /// Present, but with no content to give; the text completes "the entry …".
    Unreadable(String),
}

/// An ordered map from checked relative path to entry. Every entry's parents are entries too.
#[derive(Clone, Debug, Default)]
pub(crate) struct Files {
    entries: BTreeMap<String, Entry>,
    /// The size of all files together.
    bytes: u64,
    limits: Limits,
}

impl Files {
    pub(crate) fn new(limits: Limits) -> Self {
        Self {
            limits,
            ..Self::default()
        }
    }

    pub(crate) fn limits(&self) -> &Limits {
        &self.limits
    }

    /// Refuses a file of this size before it is read.
    pub(crate) fn check_room_for(&self, size: u64) -> Result<()> {
        let total = self.bytes.saturating_add(size);
        self.limits.check(Limit::BundleBytes, total)
    }

    /// Adds or replaces an entry, and adds the directories above it.
    pub(crate) fn insert(&mut self, path: &str, entry: Entry) -> Result<()> {
        let path = match clean(path) {
            Some(cleaned) if !cleaned.is_empty() => cleaned,
            _ => return Err(not_inside(path)),
        };
        self.add_parents(&path)?;

        if let Some(old) = self.entries.get(&path) {
            let was_directory = *old == Entry::Directory;
            let is_directory = entry == Entry::Directory;
            if was_directory != is_directory {
                return Err(both_file_and_directory(&path));
            }
            if let Entry::File(old_bytes) = old {
                self.bytes -= old_bytes.len() as u64;
            }
        }

        if let Entry::File(bytes) = &entry {
            self.check_room_for(bytes.len() as u64)?;
            self.bytes += bytes.len() as u64;
        }

        self.entries.insert(path, entry);
        self.limits.check(Limit::Files, self.entries.len() as u64)
    }

    fn add_parents(&mut self, path: &str) -> Result<()> {
        for (slash, _) in path.match_indices('/') {
            let parent = &path[..slash];
            match self.entries.get(parent) {
                Some(Entry::Directory) => {}
                Some(_) => return Err(both_file_and_directory(parent)),
                None => {
                    self.entries.insert(parent.to_owned(), Entry::Directory);
                }
            }
        }
        Ok(())
    }

    pub(crate) fn get(&self, path: &str) -> Option<&Entry> {
        self.entries.get(path)
    }

    /// The bytes at a path, if it is a file that could be read.
    pub(crate) fn file(&self, path: &str) -> Option<&Bytes> {
        match self.get(path)? {
            Entry::File(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub(crate) fn is_directory(&self, path: &str) -> bool {
        path.is_empty() || self.get(path) == Some(&Entry::Directory)
    }

    /// Every entry with its path, in name order.
    pub(crate) fn iter(&self) -> impl Iterator<Item = (&str, &Entry)> {
        self.entries
            .iter()
            .map(|(path, entry)| (path.as_str(), entry))
    }

    /// Everything below `directory` (`""` is the root), in name order.
    pub(crate) fn under(&self, directory: &str) -> impl Iterator<Item = (&str, &Entry)> + use<'_> {
        let prefix = join(directory, "");
        self.entries
            .range(prefix.clone()..)
            .map(|(path, entry)| (path.as_str(), entry))
            .take_while(move |(path, _)| path.starts_with(&prefix))
    }

    /// The entries directly in `directory`, in name order.
    pub(crate) fn children(
        &self,
        directory: &str,
    ) -> impl Iterator<Item = (&str, &Entry)> + use<'_> {
        let length = directory.len();
        self.under(directory)
            .filter(move |(path, _)| parent(path).len() == length)
    }
}

fn not_inside(path: &str) -> Error {
    Error::invalid(format!("`{path}` is not a path inside the bundle"))
        .with_help("give paths relative to the bundle's root, as in manifests/service.yaml")
}

fn both_file_and_directory(path: &str) -> Error {
    Error::invalid(format!("`{path}` is both a file and a directory"))
}

/// Resolves `.`, `..` and repeated slashes. `None` if the path leaves the root or holds a NUL.
pub(crate) fn clean(path: &str) -> Option<String> {
    if path.contains('\0') {
        return None;
    }

    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => {
                parts.pop()?;
            }
            name => parts.push(name),
        }
    }
    Some(parts.join("/"))
}

pub(crate) fn join(directory: &str, name: &str) -> String {
    if directory.is_empty() {
        name.to_owned()
    } else {
        format!("{directory}/{name}")
    }
}

pub(crate) fn parent(path: &str) -> &str {
    match path.rsplit_once('/') {
        Some((parent, _)) => parent,
        None => "",
    }
}

pub(crate) fn file_name(path: &str) -> &str {
    match path.rsplit_once('/') {
        Some((_, name)) => name,
        None => path,
    }
}

/// Takes all that is below `directory` out of a map by path.
pub(crate) fn remove_below<T>(tree: &mut BTreeMap<String, T>, directory: &str) {
    if directory.is_empty() {
        tree.clear();
        return;
    }

    // `0` follows `/` in ASCII.
    let below = format!("{directory}/")..format!("{directory}0");
    for removed in tree.extract_if(below, |_, _| true) {
        drop(removed);
    }
}

/// Whether any part of a path starts with a dot.
pub(crate) fn is_hidden(path: &str) -> bool {
    path.split('/').any(|part| part.starts_with('.'))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;

    fn file(text: &'static str) -> Entry {
        Entry::File(Bytes::from_static(text.as_bytes()))
    }

    fn children<'a>(files: &'a Files, directory: &str) -> Vec<&'a str> {
        files.children(directory).map(|(path, _)| path).collect()
    }

    #[test]
    fn lists_a_directory_without_its_namesakes() {
        let mut files = Files::default();
        for path in ["m/a", "m/sub/b", "m-other/c", "m.yaml", "./m//z"] {
            files.insert(path, file("x")).unwrap();
        }

        assert_eq!(children(&files, "m"), ["m/a", "m/sub", "m/z"]);
        assert_eq!(children(&files, ""), ["m", "m-other", "m.yaml"]);
        assert_eq!(files.under("m").count(), 4);
    }

    #[test]
    fn refuses_paths_that_escape_or_clash() {
        let mut files = Files::default();
        files.insert("a/b", file("x")).unwrap();
        for path in ["../x", "a/../../x", "", "a", "a/b/c", "nul\0"] {
            assert!(files.insert(path, file("x")).is_err(), "{path:?}");
        }
    }

    #[test]
    fn a_replaced_file_gives_its_bytes_back() {
        let mut limits = Limits::default();
        limits.set("bundle-bytes=4").unwrap();
        let mut files = Files::new(limits);
        files.insert("a", file("1234")).unwrap();
        files.insert("a", file("123")).unwrap();
        assert_eq!(
            files.insert("b", file("12")).unwrap_err().kind(),
            ErrorKind::Limit
        );
    }
}
