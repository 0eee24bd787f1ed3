//! The binary and the public API, against real registries on loopback.

mod api;
mod build;
mod create;
mod inspect;
mod support;
mod transfer;
mod validate;
