//! Finds a catalog's files in an image's layers. They go to a spool, and the content of all other
//! files is passed over, so that no layer is ever held in memory.

use std::collections::BTreeMap;
use std::io::{BufReader, Read};

use crate::base::error::{Error, Result};
use crate::base::limits::{Limit, Limits};
use crate::base::reference::Digest;
use crate::disk::Spool;
use crate::disk::catalog::FileContent;
use crate::oci::image::{LayerBounds, LayerTree, TreeItem, not_an_archive};

const BUFFER_BYTES: usize = 256 << 10;

/// A layer as it was downloaded.
pub(super) struct SpooledLayer {
    pub(super) digest: Digest,
    pub(super) bytes: Spool,
}

/// All that the layers leave, with the content of the files below `directory`.
pub(super) fn unpacked(
    layers: &[SpooledLayer],
    directory: &str,
    limits: Limits,
) -> Result<LayerTree<FileContent>> {
    let bounds = LayerBounds {
        limits,
        entries: Limit::CatalogObjects,
        bytes: Limit::CatalogBytes,
        expanded_bytes: limits.get(Limit::CatalogBytes),
    };
    let mut tree = LayerTree::new(bounds).only_below(directory);

    let mut spool = Spool::default();
    let mut buffer = vec![0; BUFFER_BYTES];
    for layer in layers {
        let reader = layer.bytes.reader(0..layer.bytes.len());
        let reader = BufReader::with_capacity(BUFFER_BYTES, reader);
        tree.apply(reader, &mut |content, _| {
            append_file(&mut spool, content, &mut buffer)
        })
        .map_err(|error| error.about(format_args!("layer {}", layer.digest)))?;
    }
    Ok(tree)
}

/// Whether there is a file at any depth below `directory`.
pub(super) fn has_file_below(tree: &LayerTree<FileContent>, directory: &str) -> bool {
    !files_below(tree, directory).is_empty()
}

/// The files below `directory`, by their paths from there.
pub(super) fn catalog_files(
    tree: &LayerTree<FileContent>,
    directory: &str,
) -> Result<BTreeMap<String, FileContent>> {
    let files = files_below(tree, directory);
    if files.is_empty() {
        let message =
            format!("it has no file in /{directory}, where its label says that the catalog is");
        return Err(Error::invalid(message).with_help("build it again"));
    }
    Ok(files)
}

/// Copies by hand, since a damaged layer and a full disk are different errors.
fn append_file(
    spool: &mut Spool,
    content: &mut dyn Read,
    buffer: &mut [u8],
) -> Result<FileContent> {
    let start = spool.len();
    loop {
        let length = content.read(buffer).map_err(not_an_archive)?;
        if length == 0 {
            break;
        }
        spool.append(&buffer[..length])?;
    }

    Ok(FileContent::Spooled {
        spool: spool.clone(),
        range: start..spool.len(),
    })
}

fn files_below(tree: &LayerTree<FileContent>, directory: &str) -> BTreeMap<String, FileContent> {
    let mut files = BTreeMap::new();
    let Some(root) = tree.resolve(directory) else {
        return files;
    };
    let prefix = format!("{root}/");

    for (path, node) in tree.nodes() {
        let Some(relative) = path.strip_prefix(&prefix) else {
            continue;
        };
        let content = match &node.item {
            TreeItem::Directory => continue,
            TreeItem::File(content) => content.clone(),
            TreeItem::Special => FileContent::Unreadable("is not a regular file"),
            TreeItem::Unread => {
                FileContent::Unreadable("is linked into the catalog from outside it")
            }
            TreeItem::Link { .. } => match tree.follow(path).map(|target| &target.item) {
                Some(TreeItem::File(content)) => content.clone(),
                _ => FileContent::Unreadable("is a link to no file of the catalog"),
            },
        };
        files.insert(relative.to_owned(), content);
    }
    files
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ErrorKind;
    use crate::oci::image::{sha256, test_layer};

    /// Each file as `path=content`, or as `path!` if it cannot be read.
    fn catalog_in(layers: &[&[&str]]) -> Result<String> {
        let mut spooled = Vec::new();
        for entries in layers {
            let archive = test_layer(entries);
            spooled.push(SpooledLayer {
                digest: sha256(&archive),
                bytes: Spool::of(&archive)?,
            });
        }

        let tree = unpacked(&spooled, "configs", Limits::default())?;
        let mut shown = Vec::new();
        for (path, content) in catalog_files(&tree, "configs")? {
            if let FileContent::Spooled { spool, range } = content {
                let text = std::io::read_to_string(spool.reader(range)).unwrap();
                shown.push(format!("{path}={text}"));
            } else {
                shown.push(format!("{path}!"));
            }
        }
        Ok(shown.join(" "))
    }

    #[test]
    fn only_what_the_layers_leave_in_the_directory_counts() {
        let lower = ["bin/opm=1", "configs/a=1", "configs/b=1", "configs-old/c=1"];
        let upper = ["configs/.wh.a=", "configs/d/e=2"];
        assert_eq!(catalog_in(&[&lower, &upper]).unwrap(), "b=1 d/e=2");
    }

    #[test]
    fn a_path_that_leaves_the_root_is_refused() {
        let error = catalog_in(&[&["configs/a=1", "../x=1"]]).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Corrupt);
    }

    #[test]
    fn links_to_directories_are_followed() {
        let written_through = [&["configs/a=1", "l->configs"][..], &["l/b=2", "l/.wh.a="]];
        assert_eq!(catalog_in(&written_through).unwrap(), "b=2");

        let linked_root = [&["configs->/data"][..], &["configs/a=1", "data/b=2"]];
        assert_eq!(catalog_in(&linked_root).unwrap(), "a=1 b=2");
    }

    #[test]
    fn a_file_that_was_passed_over_is_unreadable_and_not_missing() {
        let entries = [
            "out=1",
            "configs/a=1",
            "configs/hard=>out",
            "configs/inner->a",
            "configs/soft->../out",
            "l->configs",
            "l/late=1",
        ];
        let expected = "a=1 hard! inner=1 late! soft!";
        assert_eq!(catalog_in(&[&entries]).unwrap(), expected);
    }
}
