//! Images as bytes: manifests, configs and layers, built and read with no I/O of their own.

mod build;
mod config;
mod flatten;
mod hash;
mod manifest;

pub use build::Image;
pub(crate) use build::{BuildOptions, Format, bundle_content, write_tar};
pub(crate) use config::{read_labels, read_platform};
pub(crate) use flatten::Flattener;
#[cfg(test)]
pub(crate) use flatten::tests::layer as test_layer;
pub(crate) use hash::{Verifier, digest_of, sha256};
pub(crate) use manifest::{Contents, Descriptor, ImageParts, IndexEntry, MANIFEST_TYPES, RawManifest, total_size};
