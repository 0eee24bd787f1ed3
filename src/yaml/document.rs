//! One parsed document, with the file that it came from.
//!
//! `Document::root`, and the other methods that give nodes, are in `node/document.rs`.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::builder::{self, TreeFailure};
use super::embedding::Embedding;
use super::lookup::ChildTables;
use super::stream::{self, START_MARKER};
use super::syntax::SyntaxError;
use super::tree::{NodeKind, NodeTree};
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::location::{Location, Source};

/// One YAML or JSON document.
///
/// A document that does not parse is kept, with an absent root, so that a rule can report it.
#[derive(Debug)]
pub(crate) struct Document {
    source: Arc<Source>,
    origin: TextOrigin,
    pub(super) tree: NodeTree,
    pub(super) child_tables: ChildTables,
    error: Option<SyntaxError>,
    /// The first line of content after this document, in the file.
    following: Option<Range<usize>>,
}

/// Where the parsed text stands in its file.
#[derive(Clone, Debug)]
enum TextOrigin {
    /// A piece of the file, as it stands there.
    Piece {
        /// Where reading began.
        from: usize,
        /// Where the text starts, which is after any byte order mark.
        start: usize,
    },
    /// The value of a string in another document.
    Embedded {
        value: String,
        /// The string as it is written in the file.
        host: Range<usize>,
        /// Worked out when a place is first asked for.
        embedding: OnceLock<Embedding>,
    },
}

impl Document {
    /// Parses a file's first piece, which is all that Kubernetes reads. Fails only at a limit.
    pub(crate) fn parse(source: Arc<Source>, limits: &Limits) -> Result<Self> {
        Self::parse_from(source, 0, limits)
    }

    /// The next document of the file that holds anything.
    pub(crate) fn parse_following(&self, limits: &Limits) -> Result<Option<Self>> {
        let Some(line) = &self.following else {
            return Ok(None);
        };
        Self::parse_from(self.source.clone(), line.start, limits).map(Some)
    }

    /// Parses the piece of a file that starts at the offset `from`.
    pub(super) fn parse_from(source: Arc<Source>, from: usize, limits: &Limits) -> Result<Self> {
        let bytes = source.bytes().clone();
        let piece = match stream::piece(&bytes, from) {
            Ok(piece) => piece,
            Err(error) => {
                // The error's span counts from the start of the file.
                let mut document = Self::empty(source, TextOrigin::Piece { from, start: 0 });
                document.error = Some(error);
                return Ok(document);
            }
        };

        let start = piece.start;
        let mut document = Self::empty(source, TextOrigin::Piece { from, start });
        if let Some(length) = document.fill(&bytes[piece.clone()], limits)? {
            let end = piece.end.min(start + length);
            document.following = stream::next_content(&bytes, end);
        }
        Ok(document)
    }

    /// Parses the value of the string that is written at `host` in this document's file.
    pub(super) fn parse_string(
        &self,
        value: &str,
        host: Range<usize>,
        limits: &Limits,
    ) -> Result<Self> {
        let origin = TextOrigin::Embedded {
            value: value.to_owned(),
            host,
            embedding: OnceLock::new(),
        };

        let mut document = Self::empty(self.source.clone(), origin);
        document.fill(value.as_bytes(), limits)?;
        Ok(document)
    }

    /// A document of the same text, that holds other values of it.
    pub(super) fn with_tree(&self, tree: NodeTree) -> Self {
        Self {
            tree,
            ..Self::empty(self.source.clone(), self.origin.clone())
        }
    }

    fn empty(source: Arc<Source>, origin: TextOrigin) -> Self {
        Self {
            source,
            origin,
            tree: NodeTree::default(),
            child_tables: ChildTables::default(),
            error: None,
            following: None,
        }
    }

    /// Sets the tree or the syntax error. Returns the length of the document, if it parses.
    fn fill(&mut self, bytes: &[u8], limits: &Limits) -> Result<Option<usize>> {
        let built = match str::from_utf8(bytes) {
            Ok(text) => builder::build(text, limits),
            Err(error) => {
                let offset = error.valid_up_to();
                Err(SyntaxError::at("the text is not UTF-8 here", offset).into())
            }
        };

        match built {
            Ok(built) => {
                self.tree = built.tree;
                Ok(Some(built.end))
            }
            Err(TreeFailure::Syntax(error)) => {
                self.error = Some(error);
                Ok(None)
            }
            Err(TreeFailure::Limit(limit)) => Err(limits.exceeded(limit).about(self.path())),
        }
    }

    /// The whole file.
    pub(crate) fn source(&self) -> &Source {
        &self.source
    }

    /// The file's path.
    pub(crate) fn path(&self) -> &str {
        self.source.path()
    }

    /// The number of values, as the limit `yaml-nodes` counts them.
    pub(crate) fn weight(&self) -> u64 {
        self.tree.weight
    }

    /// Where and why the document does not parse.
    pub(crate) fn syntax_error(&self) -> Option<(Location, &str)> {
        let error = self.error.as_ref()?;
        Some((self.locate(error.span.clone()), &error.message))
    }

    /// The start of whatever the file holds after this document.
    pub(crate) fn following_content(&self) -> Option<Location> {
        let line = self.following.clone()?;
        Some(self.source.locate(line))
    }

    /// The `---` line that ends an empty first document, if content follows it.
    pub(crate) fn marker_hiding_content(&self) -> Option<Location> {
        let root = self.tree.nodes.first()?;
        if root.kind != NodeKind::Null || self.following.is_none() {
            return None;
        }

        let marker = stream::piece(self.source.bytes(), 0).ok()?.end;
        Some(self.source.locate(marker..marker + START_MARKER.len()))
    }

    /// The place of a byte range of the parsed text.
    pub(crate) fn locate(&self, span: Range<usize>) -> Location {
        self.source.locate(self.span_in_file(span))
    }

    /// The offset that `parse_from` was given. `None` for a document inside a string.
    pub(super) fn read_from(&self) -> Option<usize> {
        match self.origin {
            TextOrigin::Piece { from, .. } => Some(from),
            TextOrigin::Embedded { .. } => None,
        }
    }

    /// Turns a byte range of the parsed text into one of the file.
    pub(super) fn span_in_file(&self, span: Range<usize>) -> Range<usize> {
        match &self.origin {
            TextOrigin::Piece { start, .. } => start + span.start..start + span.end,
            TextOrigin::Embedded {
                value,
                host,
                embedding,
            } => embedding
                .get_or_init(|| Embedding::new(value, self.source.bytes(), host.clone()))
                .span_in_file(span),
        }
    }
}
