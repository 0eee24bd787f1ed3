//! What OLM v1 does: the OLM of ClusterExtensions. This follows operator-controller at `df2c201`.
//!
//! OLM v1 never stores a CSV. It turns a bundle into plain objects, and has Helm apply them.
//!
//! 1. `load` finds the objects in a bundle's files.
//! 2. `support` says why OLM v1 would go no further. Each reason is a `refusal`.
//! 3. `render` makes the objects to apply. `extension` holds the results of these three steps.
//! 4. `crd_safety` compares each CRD with the one that it replaces, by `schema_changes`.
//!
//! Around that, `installer` works out the permissions that an install needs, `heads` judges a
//! catalog by its entries, `release` finds an install on a cluster, and `footprint` lists what an
//! uninstall removes.

pub(crate) mod crd_safety;
mod extension;
pub(crate) mod footprint;
pub(crate) mod heads;
pub(crate) mod installer;
mod load;
mod refusal;
pub(crate) mod release;
pub(crate) mod render;
mod schema_changes;
mod support;

pub(crate) use extension::Extension;
pub(crate) use load::LoadedBundle;
pub(crate) use refusal::{Refusal, RefusalKind, SchemaChangeKind};
pub(crate) use render::{CertificateProvider, InstallSettings, Rendered};

/// The API of ClusterExtensions.
pub(crate) const EXTENSIONS: &str = "olm.operatorframework.io/v1";
pub(crate) const EXTENSION_KIND: &str = "ClusterExtension";
