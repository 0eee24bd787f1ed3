//! Applies an image's layers in order, to a tree of paths. No path or link leaves the root.
//!
//! A layer is a tar archive. A whiteout is an entry named `.wh.NAME`, which takes `NAME` out of
//! the layers below.

use std::collections::BTreeMap;
use std::io::{self, BufRead, Read};

use tar::EntryType;

use super::compression::decompressed;
use crate::base::error::{Error, Result};
use crate::base::files;
use crate::base::limits::{Limit, Limits};
use crate::base::wording::quote;

pub(crate) const WHITEOUT: &str = ".wh.";
/// The whiteout that empties its directory.
pub(crate) const OPAQUE_WHITEOUT: &str = ".wh..wh..opq";

/// Linux's own limits.
const LONGEST_PATH: usize = 4096;
const MOST_LINK_HOPS: usize = 40;

/// What is at a path. `T` holds a file's content.
#[derive(Clone)]
pub(crate) enum TreeItem<T> {
    File(T),
    /// A file outside the directory that is wanted.
    Unread,
    Directory,
    Link {
        target: String,
    },
    /// A device, a pipe, or a hard link to no file.
    Special,
}

#[derive(Clone)]
pub(crate) struct TreeNode<T> {
    pub(crate) item: TreeItem<T>,
    pub(crate) mode: u32,
}

/// What all the layers together may cost, so that many layers cost no more than one.
pub(crate) struct LayerBounds {
    pub(crate) limits: Limits,
    /// The limit on the number of entries.
    pub(crate) entries: Limit,
    /// The limit on the content that is kept.
    pub(crate) bytes: Limit,
    /// How many bytes the layers may expand to. Beyond that, the limit `bytes` is named.
    pub(crate) expanded_bytes: u64,
}

/// The file system that the layers so far make.
pub(crate) struct LayerTree<T> {
    nodes: BTreeMap<String, TreeNode<T>>,
    /// The directory whose files' content is kept, unless that of all files is.
    wanted_directory: Option<String>,
    bounds: LayerBounds,
    entries: u64,
    kept_bytes: u64,
    expanded_bytes: u64,
}

/// An entry of a layer that has been read, and not yet applied.
struct LayerEntry<T> {
    path: String,
    node: TreeNode<T>,
    /// For a hard link, the path whose file it shares.
    same_as: Option<String>,
}

/// Reads a file's content to its end, given its size, and puts it somewhere.
type KeepContent<'a, T> = dyn FnMut(&mut dyn Read, u64) -> Result<T> + 'a;

impl<T: Clone> LayerTree<T> {
    pub(crate) fn new(bounds: LayerBounds) -> Self {
        Self {
            nodes: BTreeMap::new(),
            wanted_directory: None,
            bounds,
            entries: 0,
            kept_bytes: 0,
            expanded_bytes: 0,
        }
    }

    /// Keeps the content of the files below this directory alone.
    pub(crate) fn only_below(mut self, directory: &str) -> Self {
        self.wanted_directory = Some(directory.to_owned());
        self
    }

    /// Every path, in order, with what is there.
    pub(crate) fn nodes(&self) -> impl Iterator<Item = (&str, &TreeNode<T>)> {
        self.nodes.iter().map(|(path, node)| (path.as_str(), node))
    }

    /// What a path leads to, through any links.
    pub(crate) fn follow(&self, path: &str) -> Option<&TreeNode<T>> {
        self.nodes.get(&self.resolve(path)?)
    }

    /// Follows the links in a path as a process confined to the image would. `None` if they do not
    /// end.
    pub(crate) fn resolve(&self, path: &str) -> Option<String> {
        let mut pending: Vec<&str> = path.rsplit('/').collect();
        let mut resolved = String::new();
        let mut hops = 0;

        while let Some(part) = pending.pop() {
            match part {
                "" | "." => continue,
                ".." => leave_last_part(&mut resolved),
                name => {
                    if !resolved.is_empty() {
                        resolved.push('/');
                    }
                    resolved.push_str(name);
                }
            }

            if let Some(TreeItem::Link { target }) = self.item(&resolved) {
                hops += 1;
                if target.starts_with('/') {
                    resolved.clear();
                } else {
                    leave_last_part(&mut resolved);
                }
                pending.extend(target.rsplit('/'));
            }
            if hops > MOST_LINK_HOPS || resolved.len() > LONGEST_PATH {
                return None;
            }
        }
        Some(resolved)
    }

    fn item(&self, path: &str) -> Option<&TreeItem<T>> {
        self.nodes.get(path).map(|node| &node.item)
    }

    /// Applies a layer, which is plain, gzipped or zstd. `keep` gets each wanted file's content.
    pub(crate) fn apply(
        &mut self,
        layer: impl BufRead,
        keep: &mut KeepContent<'_, T>,
    ) -> Result<()> {
        let allowed = self.bounds.expanded_bytes - self.expanded_bytes;
        let mut archive = decompressed(layer).map_err(not_an_archive)?.take(allowed);
        let entries = self.read_entries(&mut archive, keep);

        // An archive that is cut off at the bound looks damaged, so the bound is checked first.
        self.expanded_bytes += allowed - archive.limit();
        if archive.limit() == 0 {
            return Err(self.bounds.limits.exceeded(self.bounds.bytes));
        }

        // Whiteouts concern lower layers only, so they all go first.
        let (whiteouts, additions): (Vec<_>, Vec<_>) = entries?
            .into_iter()
            .partition(|entry| files::file_name(&entry.path).starts_with(WHITEOUT));
        for whiteout in whiteouts {
            self.white_out(&whiteout.path)?;
        }
        for addition in additions {
            self.add(addition)?;
        }
        Ok(())
    }

    fn read_entries(
        &mut self,
        archive: impl Read,
        keep: &mut KeepContent<'_, T>,
    ) -> Result<Vec<LayerEntry<T>>> {
        let mut archive = tar::Archive::new(archive);

        let mut found = Vec::new();
        for entry in archive.entries().map_err(not_an_archive)? {
            let entry = entry.map_err(not_an_archive)?;
            self.count_entry()?;
            if let Some(entry) = self.read_entry(entry, keep)? {
                found.push(entry);
            }
        }
        Ok(found)
    }

    /// `None` for an entry that changes nothing.
    fn read_entry(
        &mut self,
        entry: tar::Entry<'_, impl Read>,
        keep: &mut KeepContent<'_, T>,
    ) -> Result<Option<LayerEntry<T>>> {
        let written = checked_text(&entry.path_bytes())?;
        let target = checked_text(&entry.link_name_bytes().unwrap_or_default())?;
        let entry_type = entry.header().entry_type();
        let mode = entry.header().mode().unwrap_or(0o644) & 0o7777;
        if entry_type == EntryType::XGlobalHeader {
            return Ok(None);
        }

        let Some(path) = files::clean(&written) else {
            let cause = format!("the path {} leaves the image's root", quote(&written));
            return Err(hostile(cause));
        };
        if path.is_empty() {
            return Ok(None);
        }

        let mut same_as = None;
        let item = match entry_type {
            EntryType::Directory => TreeItem::Directory,
            EntryType::Regular if written.ends_with('/') => TreeItem::Directory,
            EntryType::Regular | EntryType::Continuous | EntryType::GNUSparse => {
                self.read_file(&path, entry, keep)?
            }
            EntryType::Symlink => TreeItem::Link { target },
            EntryType::Link => {
                same_as = Some(target);
                TreeItem::Special
            }
            _ => TreeItem::Special,
        };
        Ok(Some(LayerEntry {
            path,
            node: TreeNode { item, mode },
            same_as,
        }))
    }

    fn read_file(
        &mut self,
        path: &str,
        entry: tar::Entry<'_, impl Read>,
        keep: &mut KeepContent<'_, T>,
    ) -> Result<TreeItem<T>> {
        if !self.is_wanted(path) {
            return Ok(TreeItem::Unread);
        }

        let size = entry.size();
        self.kept_bytes = self.kept_bytes.saturating_add(size);
        let LayerBounds { limits, bytes, .. } = self.bounds;
        limits.check(bytes, self.kept_bytes)?;

        let mut content = entry.take(size);
        let kept = keep(&mut content, size)?;
        if content.limit() > 0 {
            return Err(not_an_archive(io::ErrorKind::UnexpectedEof.into()));
        }
        Ok(TreeItem::File(kept))
    }

    /// Whether a file is below the wanted directory, as it is written or by the links of the lower
    /// layers. The links of its own layer are not yet known.
    fn is_wanted(&self, path: &str) -> bool {
        let Some(wanted) = &self.wanted_directory else {
            return true;
        };
        if is_below(path, wanted) {
            return true;
        }

        let (Some(parent), Some(wanted)) =
            (self.resolve(files::parent(path)), self.resolve(wanted))
        else {
            return false;
        };
        parent == wanted || is_below(&parent, &wanted)
    }

    fn count_entry(&mut self) -> Result<()> {
        self.entries += 1;
        self.bounds.limits.check(self.bounds.entries, self.entries)
    }

    fn white_out(&mut self, path: &str) -> Result<()> {
        let Some(directory) = self.resolve(files::parent(path)) else {
            return Ok(());
        };
        let name = files::file_name(path);
        if name == OPAQUE_WHITEOUT {
            files::remove_below(&mut self.nodes, &directory);
            return Ok(());
        }

        let hidden_name = &name[WHITEOUT.len()..];
        if matches!(hidden_name, "" | "." | "..") {
            let cause = format!("the whiteout {} names no file", quote(path));
            return Err(hostile(cause));
        }
        let hidden = files::join(&directory, hidden_name);
        self.nodes.remove(&hidden);
        files::remove_below(&mut self.nodes, &hidden);
        Ok(())
    }

    fn add(&mut self, entry: LayerEntry<T>) -> Result<()> {
        let Some(directory) = self.resolve(files::parent(&entry.path)) else {
            let cause = format!("links above {} form a loop", quote(&entry.path));
            return Err(hostile(cause));
        };
        // Some storage drivers keep their own records under such names.
        if directory.split('/').any(|part| part.starts_with(WHITEOUT)) {
            return Ok(());
        }
        let path = files::join(&directory, files::file_name(&entry.path));
        self.make_directories_above(&path)?;

        let mut node = entry.node;
        if let Some(target) = &entry.same_as
            && let Some(shared) = self.follow(target)
            && matches!(shared.item, TreeItem::File(_) | TreeItem::Unread)
        {
            node = shared.clone();
        }

        if !matches!(node.item, TreeItem::Directory) {
            files::remove_below(&mut self.nodes, &path);
        }
        self.nodes.insert(path, node);
        Ok(())
    }

    fn make_directories_above(&mut self, path: &str) -> Result<()> {
        for (end, _) in path.match_indices('/') {
            let directory = &path[..end];
            if matches!(self.item(directory), Some(TreeItem::Directory)) {
                continue;
            }

            self.count_entry()?;
            let node = TreeNode {
                item: TreeItem::Directory,
                mode: 0o755,
            };
            self.nodes.insert(directory.to_owned(), node);
        }
        Ok(())
    }
}

fn leave_last_part(path: &mut String) {
    path.truncate(files::parent(path).len());
}

fn is_below(path: &str, directory: &str) -> bool {
    path.strip_prefix(directory)
        .is_some_and(|rest| rest.starts_with('/'))
}

fn checked_text(name: &[u8]) -> Result<String> {
    if name.len() > LONGEST_PATH {
        let cause = format!("a path is longer than {LONGEST_PATH} bytes");
        return Err(hostile(cause));
    }
    Ok(String::from_utf8_lossy(name).into_owned())
}

fn hostile(cause: String) -> Error {
    Error::corrupt(cause).with_help("no builder writes such a layer, so do not trust this image")
}

/// The error for a layer that cannot be decompressed or unpacked.
pub(crate) fn not_an_archive(cause: io::Error) -> Error {
    // The cause may quote a whole header of the archive.
    let shortened: String = cause.to_string().chars().take(60).collect();
    Error::corrupt(format!("it is not a whole tar archive ({shortened})"))
        .with_help("build or save the image again")
        .with_source(cause)
}
