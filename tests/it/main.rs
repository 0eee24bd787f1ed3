//! The binary and the public API, against real registries on loopback.

#![allow(
    clippy::disallowed_methods,
    reason = "a test's own files can always be looked at"
)]

mod api;
mod build;
mod catalog;
mod create;
mod credentials;
mod expansion;
mod fix;
mod footprint;
mod generate;
mod hosted;
mod hostile;
mod inspect;
mod interruptions;
mod manifests;
mod mirror;
mod network;
mod options;
mod pasted;
mod pin;
mod promises;
mod public_items;
mod readme;
mod release;
mod set;
mod signing;
mod snapshots;
mod source;
mod structure;
mod support;
mod tokens;
mod transfer;
mod unanswered;
mod validate;
mod vendors;
