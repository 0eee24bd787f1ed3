//! Tells the files of a catalog from others, without parsing them.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use memchr::memmem;

use crate::disk;
use crate::olm::bundle::MANIFESTS;

/// Whether one of the first files below a directory has an object of a catalog, and no bundle
/// comes before it.
///
/// What cannot be read is passed over here. Whoever then reads the directory reports it.
pub(super) fn holds_catalog(root: &Path) -> bool {
    const MOST_FILES: usize = 200;

    if root.join(MANIFESTS).is_dir() {
        return false;
    }

    let mut files_left = MOST_FILES;
    let mut pending = vec![root.to_owned()];
    while let Some(directory) = pending.pop() {
        if disk::looks_like_bundle(&directory) {
            return false;
        }

        for entry in disk::list(&directory).unwrap_or_default() {
            let path = entry.path();
            if !path.is_file() {
                continue;
            }
            if is_catalog_file(&path) {
                return true;
            }
            files_left -= 1;
            if files_left == 0 {
                return false;
            }
        }

        let below = disk::subdirectories(&directory).unwrap_or_default();
        pending.extend(below.into_iter().rev());
    }
    false
}

fn is_catalog_file(path: &Path) -> bool {
    // With sorted keys, `schema` follows the icon or the manifests.
    const MOST_BYTES: u64 = 16 << 20;

    let mut bytes = Vec::new();
    let read = File::open(path).and_then(|file| file.take(MOST_BYTES).read_to_end(&mut bytes));
    read.is_ok() && names_a_schema(&bytes)
}

fn names_a_schema(bytes: &[u8]) -> bool {
    // Only ASCII without NULs, so that a catalog in UTF-16 or with curly quotes is told why it
    // cannot be read.
    let text: Vec<u8> = bytes
        .iter()
        .filter(|byte| byte.is_ascii() && !b"\0 \t\"'".contains(byte))
        .map(u8::to_ascii_lowercase)
        .collect();

    [
        "schema:olm.package",
        "schema:olm.channel",
        "schema:olm.bundle",
    ]
    .iter()
    .any(|schema| memmem::find(&text, schema.as_bytes()).is_some())
}
