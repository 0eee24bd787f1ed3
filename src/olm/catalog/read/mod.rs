//! Reads one piece of a catalog into an object, and finds what is wrong with it by itself.
//!
//! - `spanned` is a cursor that knows where each value stands, in YAML's tree or in `json`'s.
//! - `schemas` and `bundle` read the fields of each schema through a `reader`, which notes faults.
//! - `properties` decodes the values of a bundle's properties.
//! - `skim` spares the YAML parser the bulk of a bundle.

mod bundle;
mod csv_traits;
mod json;
mod piece;
mod properties;
mod reader;
mod schemas;
mod skim;
mod spanned;
#[cfg(test)]
mod tests;

pub(crate) use piece::{PieceContents, ReadDepth, read_node, read_piece};
