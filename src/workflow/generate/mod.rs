//! From a project's manifests to a bundle on disk.
//!
//! - `request` is what the user asks for, and `project` reads what they have.
//! - `steps` makes the files with `author::generate`, and writes them if the CSV passes `check`.

mod check;
mod project;
mod request;
mod steps;

pub(crate) use request::{GenerateRequest, ManifestSource};
pub(crate) use steps::{Generation, generate};
