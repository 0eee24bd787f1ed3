//! Validates Operator Lifecycle Manager bundles and, with the `registry` feature, builds, pushes and pulls their images.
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
//! | `registry` | `Client`, `Image` and `Reference`, on tokio |
//! | `cli` (default) | The `bundle` binary |
//! | `cluster` (default) | Lets that binary read clusters |

// The smaller builds leave some private items unused.
#![cfg_attr(not(feature = "cluster"), allow(dead_code, unused_imports))]

// A module imports only from the groups above its own.
mod error;
mod wording;

mod limits;
mod reference;
mod source;

mod files;
mod graph;
mod overrides;
mod prediction;
mod syntax;
mod yaml;

mod cel;
mod kube;

mod schema;

mod bundle;

mod catalog;
mod cluster;
mod compare;
mod facts;
mod report;

mod rule;

mod rules;

mod validator;

mod disk;

#[cfg(feature = "registry")]
mod image;

#[cfg(feature = "registry")]
mod registry;

#[cfg(feature = "registry")]
mod store;

#[cfg(feature = "registry")]
mod client;

#[cfg(feature = "cli")]
mod authoring;
#[cfg(feature = "cli")]
mod config;
#[cfg(feature = "cli")]
mod mirror_plan;
#[cfg(feature = "cli")]
mod output;
#[cfg(feature = "cli")]
mod pin;

#[cfg(feature = "cli")]
mod catalog_store;
#[cfg(feature = "cluster")]
mod cluster_client;

#[cfg(feature = "cli")]
mod mirror;

#[cfg(feature = "cli")]
mod cli;

#[cfg(feature = "cli")]
#[doc(hidden)]
pub use cli::run as run_command_line;
#[cfg(feature = "registry")]
pub use {client::Client, image::Image, reference::Reference};

#[cfg(all(feature = "cli", any(test, fuzzing)))]
#[doc(hidden)]
pub mod invariants;

#[cfg(all(test, feature = "cli"))]
#[path = "../tests/it/support/promise.rs"]
mod promise;

pub use bundle::Bundle;
pub use error::{Error, ErrorKind};
pub use report::{Finding, Report, Severity};
pub use rule::Rule;
pub use rules::rules;
pub use source::Location;
pub use validator::Validator;
