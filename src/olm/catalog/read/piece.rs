//! Parses one piece of a catalog, as JSON or as YAML.

use std::sync::Arc;

use serde::de::IgnoredAny;

use super::json::JsonTree;
use super::reader::ObjectReader;
use super::schemas::read_object;
use super::skim::without_bulk;
use super::spanned::Spanned;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::go::json::{self, JsonExtent};
use crate::base::limits::{Limit, Limits};
use crate::base::location::{Location, Source};
use crate::base::wording::pasting_advice;
use crate::olm::catalog::object::{CatalogFault, FaultKind, Object, ObjectExtent};
use crate::olm::catalog::split::Piece;
use crate::yaml::{Document, Node, NodeKind};

/// How closely objects are read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ReadDepth {
    Thorough,
    /// Enough to choose some, which are then read again. The bulky properties of YAML in block
    /// style are passed over, and a fault in them is not found.
    Skimming,
}

/// What one piece holds.
#[derive(Default)]
pub(crate) struct PieceContents {
    /// `None` if the piece is empty, or too broken to be an object.
    pub(crate) object: Option<Object>,
    pub(crate) faults: Vec<CatalogFault>,
}

/// Reads a piece of the file at `path`, which is number `file` of the catalog's. Fails only at a
/// limit.
pub(crate) fn read_piece(
    path: &str,
    file: usize,
    piece: Piece,
    depth: ReadDepth,
    limits: &Limits,
) -> Result<PieceContents> {
    let length = piece.bytes.len() as u64;
    limits
        .check(Limit::BundleBytes, length)
        .map_err(|error| error.about(format_args!("an object of {path}")))?;
    let extent = ObjectExtent {
        file,
        bytes: piece.offset..piece.offset + length,
        lines_before: piece.lines_before,
        is_json: piece.is_json,
    };

    if depth == ReadDepth::Skimming && !piece.is_json {
        let source = Source::part(path, without_bulk(&piece.bytes).into(), piece.lines_before);
        let skimmed = read_yaml(source, extent.clone(), limits)?;
        // A fault may come from skimming itself, so only the whole text can confirm it.
        if skimmed.object.is_some() && skimmed.faults.is_empty() {
            return Ok(skimmed);
        }
    }

    let source = Source::part(path, piece.bytes.into(), piece.lines_before);
    if piece.is_json {
        read_json(&source, extent, limits)
            .map_err(|error| error.about(format_args!("an object of {path}")))
    } else {
        read_yaml(source, extent, limits)
    }
}

fn read_json(source: &Source, extent: ObjectExtent, limits: &Limits) -> Result<PieceContents> {
    let bytes = source.bytes();
    let text = bytes.trim_ascii();
    if text.is_empty() {
        return Ok(PieceContents::default());
    }

    // A value takes at least a byte, so most objects need no count.
    if text.len() as u64 > limits.get(Limit::YamlNodes) {
        limits.check(Limit::YamlNodes, JsonExtent::of(text).values)?;
    }

    /// Whether depth is all that keeps a text from being read.
    fn is_too_deep(text: &[u8]) -> bool {
        JsonExtent::of(text).depth > json::MOST_LEVELS
            && serde_json::from_slice::<IgnoredAny>(text).is_ok()
    }

    match serde_json::from_slice::<JsonTree<'_>>(bytes) {
        Ok(tree) => Ok(read_root(Spanned::json_root(&tree, text), source, extent)),
        Err(_) if is_too_deep(text) => {
            let message = format!(
                "more than {} levels of nesting in JSON (a fixed limit)",
                json::MOST_LEVELS
            );
            Err(Error::new(ErrorKind::Limit, message)
                .with_help("write the file as YAML, or nest it less"))
        }
        Err(error) => {
            let (offset, cause) = json::fault(bytes, &error);
            let at = source.locate(offset..offset + 1);
            let cause = pasting_advice(&at.text()).unwrap_or(&cause);
            Ok(unparsable(at, format!("this is not JSON: {cause}")))
        }
    }
}

fn read_yaml(source: Source, extent: ObjectExtent, limits: &Limits) -> Result<PieceContents> {
    let document = Document::parse(Arc::new(source), limits)?;
    if let Some((at, message)) = document.syntax_error() {
        return Ok(unparsable(at, message));
    }
    if let Some(at) = document.following_content() {
        let message = "this is lost, since no `---` line starts its document";
        return Ok(unparsable(at, message));
    }

    let root = Spanned::Yaml(document.root());
    Ok(read_root(root, document.source(), extent))
}

/// Reads an object that is part of a larger document, such as an entry of a template.
pub(crate) fn read_node(node: Node<'_>) -> PieceContents {
    let extent = ObjectExtent {
        file: 0,
        bytes: 0..0,
        lines_before: 0,
        is_json: false,
    };
    read_root(Spanned::Yaml(node), node.document().source(), extent)
}

fn read_root(root: Spanned<'_>, source: &Source, extent: ObjectExtent) -> PieceContents {
    match root.kind() {
        NodeKind::Map => {}
        NodeKind::Null => return PieceContents::default(),
        _ => return unparsable(root.locate(source), "this is not an object with a `schema`"),
    }

    let mut reader = ObjectReader::new(source);
    let object = read_object(&mut reader, root, extent);

    let mut faults = reader.into_faults();
    if let Some(object) = &object {
        for fault in &mut faults {
            fault.package.clone_from(&object.package);
            fault.bundle = object.as_bundle().map(|bundle| bundle.name.text.clone());
            fault.loses_object = false;
        }
    }
    PieceContents { object, faults }
}

fn unparsable(at: Location, message: impl Into<String>) -> PieceContents {
    PieceContents {
        object: None,
        faults: vec![CatalogFault::new(FaultKind::Syntax, at, message.into())],
    }
}
