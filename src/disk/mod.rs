//! Directories to `Files` and back. No link is followed out of the root, in either direction.
//!
//! - `read` and `write` move files between the disk and memory, and `bundle` makes that public.
//! - `together` changes several of a user's files, or none.
//! - `search` looks for the signs of bundles and packages. `workflow::input` draws the conclusions.
//! - `paths` answers questions about names and paths, and `presence` whether something is there.
//! - `catalog` and `spool` are for catalogs, which are too large to hold in memory.

mod bundle;
#[cfg(feature = "catalog")]
pub(crate) mod catalog;
mod paths;
mod presence;
mod read;
mod search;
mod spool;
mod together;
mod write;

pub(crate) use paths::{TEMPORARY_PREFIX, directory_of, is_visible_yaml, is_within, path_in};
pub(crate) use presence::{exists, is_directory, is_file, own_type};
pub(crate) use read::{
    decode_text, list, read_bundle, read_bytes, read_flat, read_part, read_text, read_text_and_mark,
};
pub(crate) use search::{
    dockerfile_beside, dockerfiles_inside, dockerfiles_of, holds_csv, is_linked_elsewhere,
    looks_like_bundle, package_manifests, subdirectories, version_directories, visible_entries,
};
pub(crate) use spool::Spool;
pub(crate) use together::{WantedFile, write_together};
pub(crate) use write::{
    Access, create_directories, create_private_directories, remove_leftovers, stage,
    temporary_beside, write, write_error, write_file,
};
