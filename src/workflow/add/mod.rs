//! Adds bundles to a catalog in a directory or an image, or to a template.
//!
//! - `request` is what the user asks for and gets, and `arrival` is a bundle that has been read.
//! - `steps` has the whole job. It leaves the edits to `catalog` and `template`.

mod arrival;
mod catalog;
mod request;
mod steps;
mod template;

pub(crate) use request::{AddFailure, AddRequest, Added};
pub(crate) use steps::add;
