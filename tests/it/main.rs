//! The binary and the public API, against real registries on loopback.

mod api;
mod build;
mod catalog;
mod create;
mod credentials;
mod footprint;
mod hostile;
mod inspect;
mod interruptions;
mod mirror;
mod network;
mod options;
mod pasted;
mod pin;
mod promises;
mod public_items;
mod readme;
mod release;
mod snapshots;
mod source;
mod structure;
mod support;
mod tokens;
mod transfer;
mod validate;
mod vendors;
