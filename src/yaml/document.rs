//! One parsed document, with the file that it came from.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use super::builder::{self, Failure};
use super::embedded::Embedding;
use super::node::Node;
use super::scalar::{self, Scalar};
use super::stream;
use super::syntax::SyntaxError;
use super::tree::Tree;
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::location::{Location, Source};
use crate::base::wording::{has_stray_space, has_unseen_space};

/// Where the parsed text stands in its file.
#[derive(Debug)]
enum Origin {
    Offset(usize),
    /// The value of a string in another document.
    Embedded {
        value: String,
        host: Range<usize>,
        embedding: OnceLock<Embedding>,
    },
}

/// A document that does not parse is kept, with an absent root, so that a rule can report it.
#[derive(Debug)]
pub(crate) struct Document {
    source: Arc<Source>,
    origin: Origin,
    pub(super) tree: Tree,
    error: Option<SyntaxError>,
    /// The first line of content after this document, in the file.
    following: Option<Range<usize>>,
}

impl Document {
    /// Parses a file's first piece, which is all that Kubernetes reads. Fails only at a limit.
    pub(crate) fn parse(source: Arc<Source>, limits: &Limits) -> Result<Self> {
        Self::parse_from(source, 0, limits)
    }

    /// The next document of the file that holds anything.
    pub(crate) fn parse_following(&self, limits: &Limits) -> Result<Option<Self>> {
        self.following
            .as_ref()
            .map(|line| Self::parse_from(self.source.clone(), line.start, limits))
            .transpose()
    }

    /// Parses the value of a string as a document whose places point into that string.
    pub(crate) fn parse_embedded(host: Node<'_>, limits: &Limits) -> Result<Self> {
        let value = host.text();
        let origin = Origin::Embedded {
            value: value.to_string(),
            host: host.span_in_file(),
            embedding: OnceLock::new(),
        };
        let mut document = Self::empty(host.document().source.clone(), origin);
        document.fill(value.as_bytes(), limits)?;
        Ok(document)
    }

    fn empty(source: Arc<Source>, origin: Origin) -> Self {
        Self {
            source,
            origin,
            tree: Tree::default(),
            error: None,
            following: None,
        }
    }

    fn parse_from(source: Arc<Source>, from: usize, limits: &Limits) -> Result<Self> {
        let bytes = source.bytes().clone();
        let piece = match stream::piece(&bytes, from) {
            Ok(piece) => piece,
            Err(error) => {
                return Ok(Self {
                    error: Some(error),
                    ..Self::empty(source, Origin::Offset(0))
                });
            }
        };
        let mut document = Self::empty(source, Origin::Offset(piece.start));
        if let Some(length) = document.fill(&bytes[piece.clone()], limits)? {
            document.following = stream::next_content(&bytes, piece.end.min(piece.start + length));
        }
        Ok(document)
    }

    /// Returns the length of the document, if it parses.
    fn fill(&mut self, bytes: &[u8], limits: &Limits) -> Result<Option<usize>> {
        let built = match str::from_utf8(bytes) {
            Ok(text) => builder::build(text, limits),
            Err(error) => Err(Failure::Syntax(SyntaxError::at(
                "the text is not UTF-8 here",
                error.valid_up_to(),
            ))),
        };
        match built {
            Ok((tree, length)) => {
                self.tree = tree;
                Ok(Some(length))
            }
            Err(Failure::Syntax(error)) => {
                self.error = Some(error);
                Ok(None)
            }
            Err(Failure::Limit(limit)) => Err(limits.exceeded(limit).about(self.source.path())),
        }
    }

    /// Whether a word with no white space or leading indicator is a string without quotes.
    pub(crate) fn reads_as_string(word: &str) -> bool {
        word.starts_with(|first: char| first.is_ascii_alphanumeric())
            && scalar::resolve(word) == Scalar::String
    }

    pub(crate) fn source(&self) -> &Source {
        &self.source
    }

    pub(crate) fn path(&self) -> &str {
        self.source.path()
    }

    pub(crate) fn root(&self) -> Node<'_> {
        Node::root(self)
    }

    /// The number of values, as the limit `yaml-nodes` counts them.
    pub(crate) fn weight(&self) -> u64 {
        self.tree.weight
    }

    pub(crate) fn syntax_error(&self) -> Option<(Location, &str)> {
        self.error
            .as_ref()
            .map(|error| (self.locate(error.span.clone()), error.message.as_str()))
    }

    /// The start of whatever the file holds after this document.
    pub(crate) fn following_content(&self) -> Option<Location> {
        self.following.clone().map(|line| self.source.locate(line))
    }

    /// The `---` line that ends an empty first document, if content follows it.
    pub(crate) fn marker_hiding_content(&self) -> Option<Location> {
        self.following.as_ref().filter(|_| self.root().is_null())?;
        let end = stream::piece(self.source.bytes(), 0).ok()?.end;
        Some(self.source.locate(end..end + 3))
    }

    /// Each key whose value is lost, with the later key that replaces it.
    pub(crate) fn repeated_keys(&self) -> impl Iterator<Item = (Node<'_>, Node<'_>)> {
        self.tree
            .repeated_keys
            .iter()
            .map(|&(lost, kept)| (Node::at(self, lost), Node::at(self, kept)))
    }

    /// Keys such as `on` and `1.10`, which are not read as written.
    pub(crate) fn respelt_keys(&self) -> impl Iterator<Item = Node<'_>> {
        self.tree
            .respelt_keys
            .iter()
            .map(|&key| Node::at(self, key))
    }

    /// Each key and word that has a no-break or zero-width space.
    pub(crate) fn stray_spaces(&self) -> impl Iterator<Item = Node<'_>> {
        let count = if has_unseen_space(self.tree.text.as_bytes()) {
            self.tree.slots.len()
        } else {
            0
        };
        (0..count as u32)
            .map(|index| Node::at(self, index))
            .filter(|node| has_stray_space(node.str()))
    }

    /// The place of a byte range of the parsed text.
    pub(crate) fn locate(&self, span: Range<usize>) -> Location {
        self.source.locate(self.span_in_file(span))
    }

    pub(super) fn span_in_file(&self, span: Range<usize>) -> Range<usize> {
        match &self.origin {
            Origin::Offset(offset) => offset + span.start..offset + span.end,
            Origin::Embedded {
                value,
                host,
                embedding,
            } => embedding
                .get_or_init(|| Embedding::new(value, self.source.bytes(), host.clone()))
                .span_in_file(span),
        }
    }
}
