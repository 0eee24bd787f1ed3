//! Makes a bundle's files from a project's manifests, as `operator-sdk generate bundle` does.
//!
//! 1. `input` parses the manifests, and sorts the objects by their part in a bundle.
//! 2. `csv` fills in the ClusterServiceVersion (CSV) that `base` chooses. It has `permissions`,
//!    `related_images` and `webhooks` for those fields.
//! 3. `objects` gives a file to each of the other objects that a bundle can hold.
//! 4. `metadata` says what the annotations and the labels are. `annotations_file` and `dockerfile`
//!    write them, and keep what the author has added.
//!
//! All of them tell `remarks` what is wrong with the input, and what the bundle loses of it.

mod annotations_file;
mod base;
mod csv;
mod dockerfile;
mod input;
mod metadata;
mod objects;
mod permissions;
mod related_images;
mod remarks;
mod webhooks;

pub(crate) use annotations_file::annotations_file;
pub(crate) use base::choose_base;
pub(crate) use csv::{CsvSettings, make_csv, set_creation_time};
pub(crate) use dockerfile::dockerfile;
pub(crate) use input::ProjectInput;
pub(crate) use metadata::{MetadataSettings, SCORECARD_FILE};
pub(crate) use objects::object_files;
pub(crate) use permissions::Permissions;
pub(crate) use remarks::Remarks;
