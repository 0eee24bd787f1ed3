//! Adds a bundle to what an author keeps of a catalog, and changes no other byte.
//!
//! `file` edits a stream of objects, and `template` a template. Both write new `objects`.

mod file;
mod objects;
mod template;

pub(crate) use file::EditedFile;
pub(crate) use objects::NewObject;
pub(crate) use template::{add_to_basic, add_to_tier, replace_image};
