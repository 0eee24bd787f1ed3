//! A catalog's files in a directory.

use std::collections::BTreeMap;
use std::io::Read;
use std::path::Path;

use super::FileContent;
use crate::base::error::Result;
use crate::base::files;
use crate::base::limits::{Limit, Limits};
use crate::disk;
use crate::olm::bundle::MANIFESTS;

/// Every file at any depth. A link is followed only to a file inside the root.
pub(super) fn files(root: &Path, limits: &Limits) -> Result<BTreeMap<String, FileContent>> {
    let (mut found, mut pending) = (BTreeMap::new(), vec![(String::new(), root.to_owned())]);
    while let Some((prefix, directory)) = pending.pop() {
        for entry in disk::list(&directory)? {
            let (name, path) = (
                files::join(&prefix, &entry.file_name().to_string_lossy()),
                entry.path(),
            );
            let place = match entry.file_type() {
                Ok(kind) if kind.is_dir() => {
                    pending.push((name, path));
                    continue;
                }
                _ if !path.is_file() => FileContent::Unreadable("is not a regular file"),
                Ok(kind) if kind.is_symlink() && !disk::is_within(&path, root) => {
                    FileContent::Unreadable("is a link that leads out of the catalog")
                }
                _ => FileContent::Disk(path),
            };
            found.insert(name, place);
            limits.check(Limit::CatalogObjects, found.len() as u64)?;
        }
    }
    Ok(found)
}

/// Whether a directory is no bundle, and one of the first files below it has an object of OLM's catalog schemas.
pub(crate) fn holds_catalog(root: &Path) -> bool {
    const MOST_FILES: usize = 200;
    // With sorted keys, `schema` follows the icon or the manifests.
    const MOST_BYTES: u64 = 16 << 20;
    let (mut pending, mut left) = (vec![root.to_owned()], MOST_FILES);
    while let Some(directory) = pending.pop().filter(|_| left > 0) {
        if disk::looks_like_bundle(&directory)
            || (directory == root && root.join(MANIFESTS).is_dir())
        {
            return false;
        }
        for path in disk::list(&directory)
            .unwrap_or_default()
            .iter()
            .map(|entry| entry.path())
            .filter(|path| path.is_file())
            .take(left)
        {
            let mut bytes = Vec::new();
            left -= 1;
            if std::fs::File::open(path)
                .and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes))
                .is_ok()
                && names_a_schema(&bytes)
            {
                return true;
            }
        }
        pending.extend(
            disk::subdirectories(&directory)
                .unwrap_or_default()
                .into_iter()
                .rev(),
        );
    }
    false
}

fn names_a_schema(bytes: &[u8]) -> bool {
    // Only ASCII without NULs, so that a catalog in UTF-16 or with curly quotes is told why it cannot be read.
    let text: Vec<u8> = bytes
        .iter()
        .copied()
        .filter(|byte| byte.is_ascii() && !b"\0 \t\"'".contains(byte))
        .map(|byte| byte.to_ascii_lowercase())
        .collect();
    ["package", "channel", "bundle"]
        .iter()
        .any(|name| memchr::memmem::find(&text, format!("schema:olm.{name}").as_bytes()).is_some())
}
