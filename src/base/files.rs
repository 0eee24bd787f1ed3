//! A bundle's bytes, wherever they came from.

use std::collections::BTreeMap;

use bytes::Bytes;

use crate::base::error::{Error, Result};
use crate::base::limits::{Limit, Limits};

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
        self.limits
            .check(Limit::BundleBytes, self.bytes.saturating_add(size))
    }

    pub(crate) fn insert(&mut self, path: &str, entry: Entry) -> Result<()> {
        let path = clean(path).filter(|path| !path.is_empty()).ok_or_else(|| {
            Error::invalid(format!("`{path}` is not a path inside the bundle"))
                .with_help("give paths relative to the bundle's root, as in manifests/service.yaml")
        })?;
        let clash = |path: &str| Error::invalid(format!("`{path}` is both a file and a directory"));
        for (end, _) in path.match_indices('/') {
            match self.entries.get(&path[..end]) {
                Some(Entry::Directory) => {}
                Some(_) => return Err(clash(&path[..end])),
                None => {
                    _ = self
                        .entries
                        .insert(path[..end].to_owned(), Entry::Directory)
                }
            }
        }
        match self.entries.get(&path) {
            Some(old) if (*old == Entry::Directory) != (entry == Entry::Directory) => {
                return Err(clash(&path));
            }
            Some(Entry::File(old)) => self.bytes -= old.len() as u64,
            _ => {}
        }
        if let Entry::File(bytes) = &entry {
            self.check_room_for(bytes.len() as u64)?;
            self.bytes += bytes.len() as u64;
        }
        self.entries.insert(path, entry);
        self.limits.check(Limit::Files, self.entries.len() as u64)
    }

    pub(crate) fn get(&self, path: &str) -> Option<&Entry> {
        self.entries.get(path)
    }

    pub(crate) fn file(&self, path: &str) -> Option<&Bytes> {
        match self.get(path)? {
            Entry::File(bytes) => Some(bytes),
            _ => None,
        }
    }

    pub(crate) fn is_directory(&self, path: &str) -> bool {
        path.is_empty() || self.get(path) == Some(&Entry::Directory)
    }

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

/// Resolves `.`, `..` and repeated slashes. `None` if the path leaves the root; `""` is the root itself.
pub(crate) fn clean(path: &str) -> Option<String> {
    let mut parts = Vec::new();
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => _ = parts.pop()?,
            _ if part.contains('\0') => return None,
            _ => parts.push(part),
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
    path.rsplit_once('/').map_or("", |(parent, _)| parent)
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// Takes all that is below `directory` (`""` is the root) out of a map by path.
pub(crate) fn remove_below<T>(tree: &mut BTreeMap<String, T>, directory: &str) {
    if directory.is_empty() {
        tree.clear();
    } else {
        // `0` follows `/` in ASCII.
        tree.extract_if(format!("{directory}/")..format!("{directory}0"), |_, _| {
            true
        })
        .for_each(drop);
    }
}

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

    #[test]
    fn lists_a_directory_without_its_namesakes() {
        let mut files = Files::default();
        for path in ["m/a", "m/sub/b", "m-other/c", "m.yaml", "./m//z"] {
            files.insert(path, file("x")).unwrap();
        }
        assert_eq!(
            files
                .children("m")
                .map(|(path, _)| path)
                .collect::<Vec<_>>(),
            ["m/a", "m/sub", "m/z"]
        );
        assert_eq!(
            files.children("").map(|(path, _)| path).collect::<Vec<_>>(),
            ["m", "m-other", "m.yaml"]
        );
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
