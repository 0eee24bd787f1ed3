//! Validates Operator Lifecycle Manager bundles and catalogs. With the features below, it also
//! builds, pushes, pulls and mirrors their images.
//!
//! ```
//! use olm_bundle::{Bundle, Validator};
//!
//! let bundle = Bundle::from_dir("fixtures/widget")?;
//! let report = Validator::new().validate(&bundle);
//! assert!(report.passed());
//! # Ok::<(), olm_bundle::Error>(())
//! ```
//!
//! # Features
//!
//! | Feature | Adds |
//! |---|---|
//! | none | Validation of directories and in-memory files, with no async runtime and no network stack |
//! | `catalog` | `Catalog` and `CatalogFilter`, also with no network stack |
//! | `registry` | `Client`, `Event`, `Image` and `Reference`, on tokio |
//! | `mirror` | `Mirror`, `MirrorPlan` and `MirrorReport`, with the two features above |
//! | `aws-lc` | TLS through aws-lc in place of ring |
//! | `cli` (default) | The `bundle` binary |
//! | `cluster` (default) | Lets that binary read clusters |

// The smaller builds leave some private items unused.
#![cfg_attr(not(feature = "cluster"), allow(dead_code, unused_imports))]

// A layer imports only from the layers above it. Up to `author`, they do no I/O.
mod base;

mod yaml;

mod kube;

mod olm;

mod lint;

#[cfg(feature = "cli")]
mod author;

mod disk;

#[cfg(feature = "registry")]
mod oci;

#[cfg(feature = "mirror")]
mod workflow;

#[cfg(feature = "cli")]
mod cli;

#[cfg(all(feature = "cli", any(test, fuzzing)))]
#[doc(hidden)]
pub mod fuzzing;

#[cfg(all(test, feature = "cli"))]
#[path = "../tests/it/support/promise.rs"]
mod promise;

pub use base::error::{Error, ErrorKind};
pub use base::location::Location;
pub use lint::report::{Finding, Report, Severity};
pub use lint::rule::Rule;
pub use lint::rules::rules;
pub use lint::validator::Validator;
pub use olm::bundle::Bundle;

#[cfg(feature = "catalog")]
pub use {disk::catalog::Catalog, olm::catalog::CatalogFilter};

#[cfg(feature = "registry")]
pub use {
    base::reference::Reference,
    oci::client::{Client, Event},
    oci::image::Image,
};

#[cfg(feature = "mirror")]
pub use workflow::mirror::{Mirror, MirrorPlan, MirrorReport};

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::run as run_command_line;
