//! Changes values in a YAML or JSON file, and leaves every other byte as the author wrote it.
//!
//! ```text
//! let spec = document.root().field("spec");
//!
//! let mut editor = Editor::new(&document);
//! editor.replace_text(spec.field("replaces"), "widget.v1.1.0")?;
//! editor.append(spec, "skips", &["widget.v1.0.1"])?;
//! editor.remove(spec.field("maturity"))?;
//! let bytes = editor.finish(&limits)?;
//! ```
//!
//! Each edit is noted twice: as bytes to replace (`splice`), and as a change to the document's
//! value (`expected`). [`Editor::finish`] parses the new bytes, and returns them only if they have
//! that value (`verify`). So an edit may be refused, but it never changes more than was asked. A
//! rule's fix is a `plan`: edits that are noted in the same way, and made only on request.
//!
//! YAML writes a collection in *block* style, by indentation, or in *flow* style, in `[ ]` or
//! `{ }` as JSON does. What is added follows the style around it.

mod add;
mod editor;
mod error;
mod expected;
mod layout;
mod plan;
mod remove;
mod replace;
mod spelling;
mod splice;
mod verify;

#[cfg(test)]
mod tests;

pub(crate) use editor::Editor;
pub(crate) use error::EditError;
pub(crate) use layout::{is_alias, is_flow, is_in_flow};
pub(crate) use plan::{EditPlan, TextReplacement};
