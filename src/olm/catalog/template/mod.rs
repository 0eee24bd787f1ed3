//! Templates: short descriptions of a catalog, in which a bundle is only the name of its image.
//!
//! `parse` reads a [`Template`], and finds the faults that show with no image pulled. The caller
//! makes a [`PulledBundle`] of each of its images. Then the module of its kind gives the objects:
//!
//! - `basic` has a catalog's objects, with bare images for the bundles.
//! - `semver` has only images, and its channels follow from their versions.
//! - `substitutes` has a whole catalog, and images that take the place of some of its bundles.

mod basic;
mod faults;
mod parse;
mod pulled;
mod semver;
mod substitutes;

pub(crate) use parse::{Template, TemplateKind};
pub(crate) use pulled::{PulledBundle, PulledBundles};
pub(crate) use semver::TIERS;
