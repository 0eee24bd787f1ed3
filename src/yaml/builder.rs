//! Builds a tree from the parser's events, within the limits.

use std::collections::HashMap;
use std::ops::Range;

use super::dialect::PatchedInput;
use super::events::{CollectionEvent, EventParser, ParserEvent, ParserProblem, ScalarEvent};
use super::mapping::MappingLinker;
use super::scalar::{self, Scalar};
use super::syntax::SyntaxError;
use super::tree::{CompactRange, NodeData, NodeIndex, NodeKind, NodeTree, PathStep, ROOT};
use crate::base::limits::{Limit, Limits};
use crate::base::wording::quote;

/// Long text weighs more than one value, or aliases could repeat it without bound.
const BYTES_PER_VALUE: u64 = 64;

/// The first document of a text.
pub(super) struct BuiltTree {
    pub(super) tree: NodeTree,
    /// The offset at which the document ended.
    pub(super) end: usize,
}

/// Why there is no tree.
pub(super) enum TreeFailure {
    Syntax(SyntaxError),
    Limit(Limit),
}

impl From<SyntaxError> for TreeFailure {
    fn from(error: SyntaxError) -> Self {
        Self::Syntax(error)
    }
}

/// How one pass over the input ended, if the builder itself found no fault.
enum PassEnd {
    Built(BuiltTree),
    ParserStopped(ParserProblem),
}

/// Parses the first document of `text`.
pub(super) fn build(text: &str, limits: &Limits) -> Result<BuiltTree, TreeFailure> {
    let mut input = PatchedInput::new(text);
    loop {
        let problem = match TreeBuilder::new(&input, limits).run()? {
            PassEnd::Built(built) => return Ok(built),
            PassEnd::ParserStopped(problem) => problem,
        };

        let is_patched = input.patch(&problem);
        if !is_patched {
            return Err(SyntaxError::from_problem(&problem, input.text()).into());
        }
    }
}

/// A node with all below it, and what it costs each time an alias repeats it.
#[derive(Clone, Copy)]
struct Subtree {
    index: NodeIndex,
    /// The number of nodes, with aliases expanded.
    count: u64,
    /// As `count`, with long scalars counted several times.
    weight: u64,
    /// The levels of nesting.
    height: usize,
}

/// A list or mapping whose end has not come yet.
struct OpenCollection {
    subtree: Subtree,
    anchor: Option<String>,
    /// Where its children start in [`TreeBuilder::children`].
    first_child: usize,
    is_flow: bool,
}

struct TreeBuilder<'a> {
    input: &'a PatchedInput<'a>,
    limits: &'a Limits,
    tree: NodeTree,
    /// From the outermost to the innermost.
    open: Vec<OpenCollection>,
    /// The children so far of all open collections.
    children: Vec<NodeIndex>,
    /// `None` while the anchored collection is still open.
    anchors: HashMap<String, Option<Subtree>>,
    /// The number of nodes that aliases stand for.
    aliased: u64,
    mappings: MappingLinker,
}

impl<'a> TreeBuilder<'a> {
    fn new(input: &'a PatchedInput<'a>, limits: &'a Limits) -> Self {
        Self {
            input,
            limits,
            tree: NodeTree::with_room_for(input.text()),
            open: Vec::new(),
            children: Vec::new(),
            anchors: HashMap::new(),
            aliased: 0,
            mappings: MappingLinker::default(),
        }
    }

    fn run(mut self) -> Result<PassEnd, TreeFailure> {
        let mut parser = EventParser::new(self.input.text());
        loop {
            let (event, span) = match parser.next() {
                Ok(next) => next,
                Err(problem) => return Ok(PassEnd::ParserStopped(problem)),
            };

            match event {
                ParserEvent::Scalar(scalar) => self.on_scalar(scalar, span)?,
                ParserEvent::Alias(name) => self.on_alias(name, span)?,
                ParserEvent::ListStart(list) => self.on_start(NodeKind::List, list, span)?,
                ParserEvent::MapStart(map) => self.on_start(NodeKind::Map, map, span)?,
                ParserEvent::CollectionEnd => self.on_end(span.end)?,
                ParserEvent::DocumentEnd | ParserEvent::StreamEnd => {
                    return Ok(PassEnd::Built(self.finish(span.end)?));
                }
                ParserEvent::Other => {}
            }
        }
    }

    fn on_scalar(&mut self, event: ScalarEvent<'_>, span: Range<usize>) -> Result<(), TreeFailure> {
        if event.is_plain && self.is_in_flow() {
            self.input.refuse_question_mark(&span)?;
        }
        self.input.refuse_escaped_slash(&span)?;

        let text = self.input.restore(event.text, &span);
        let (text, meaning) = match event.tag {
            Some(tag) => scalar::resolve_tagged(text, tag, &span)?,
            None if event.is_plain => (text, scalar::resolve(event.text)),
            None => (text, Scalar::String),
        };

        let subtree = if self.expects_key() {
            let key = self.add_key(&text, meaning, span)?;
            if event.is_plain && text == "<<" {
                self.mappings.note_merge_key(key.index);
            }
            key
        } else {
            self.add_value(&text, meaning, span)?
        };

        if let Some(anchor) = event.anchor {
            self.anchors.insert(anchor.to_owned(), Some(subtree));
        }
        self.attach(subtree, subtree.weight)
    }

    fn on_alias(&mut self, name: &str, span: Range<usize>) -> Result<(), TreeFailure> {
        let anchored = self.anchored(name, &span)?;
        self.aliased += anchored.count;

        let subtree = if self.expects_key() {
            self.add_aliased_key(anchored.index, span)?
        } else {
            // A node of its own, so that a finding about it points here and not at the anchor.
            let original = *self.tree.node(anchored.index);
            let index = self.add_node(original.kind, span, original.content.range());
            Subtree { index, ..anchored }
        };

        self.check_limit(Limit::YamlDepth, (self.open.len() + subtree.height) as u64)?;
        self.attach(subtree, subtree.weight)
    }

    fn on_start(
        &mut self,
        kind: NodeKind,
        event: CollectionEvent<'_>,
        span: Range<usize>,
    ) -> Result<(), TreeFailure> {
        if self.expects_key() {
            return Err(collection_as_key(span).into());
        }
        self.check_limit(Limit::YamlDepth, self.open.len() as u64 + 1)?;

        let subtree = Subtree {
            index: self.add_node(kind, span, 0..0),
            count: 1,
            weight: 1,
            height: 1,
        };
        if let Some(anchor) = event.anchor {
            self.anchors.insert(anchor.to_owned(), None);
        }
        self.open.push(OpenCollection {
            subtree,
            anchor: event.anchor.map(str::to_owned),
            first_child: self.children.len(),
            is_flow: event.is_flow,
        });
        Ok(())
    }

    fn on_end(&mut self, end: usize) -> Result<(), TreeFailure> {
        let Some(collection) = self.open.pop() else {
            return Ok(());
        };
        let index = collection.subtree.index;

        let first_link = self.tree.links.len();
        let children = &self.children[collection.first_child..];
        if self.tree.node(index).kind == NodeKind::Map {
            self.mappings.link(&mut self.tree, index, children)?;
        } else {
            self.tree.links.extend_from_slice(children);
        }
        self.children.truncate(collection.first_child);

        let node = &mut self.tree.nodes[index as usize];
        node.content = CompactRange::new(first_link..self.tree.links.len());
        node.span = CompactRange::new(node.span.range().start..end);

        if let Some(anchor) = collection.anchor {
            // A node inside may have taken the name since, and then keeps it.
            let anchored = self.anchors.entry(anchor).or_default();
            anchored.get_or_insert(collection.subtree);
        }
        self.attach(collection.subtree, 1)
    }

    fn finish(mut self, end: usize) -> Result<BuiltTree, SyntaxError> {
        if self.tree.nodes.is_empty() {
            self.add_node(NodeKind::Null, 0..0, 0..0);
        }

        if self.has_too_many_aliases() {
            let message = "aliases make up more of this document than Kubernetes allows";
            return Err(SyntaxError::at(message, 0));
        }

        self.tree.give_back_room();
        Ok(BuiltTree {
            tree: self.tree,
            end,
        })
    }

    /// Kubernetes caps the share of values that come from aliases: at 99% up to 400,000 values,
    /// falling evenly to 10% at four million.
    fn has_too_many_aliases(&self) -> bool {
        let total = (self.tree.nodes.len() as u64 + self.aliased) as f64;
        let largeness = ((total - 400_000.0) / 3_600_000.0).clamp(0.0, 1.0);
        let allowed_share = 0.99 - 0.89 * largeness;

        total > 1000.0 && self.aliased as f64 / total > allowed_share
    }

    fn is_in_flow(&self) -> bool {
        self.open.last().is_some_and(|parent| parent.is_flow)
    }

    /// Whether the next node is a key of a mapping.
    fn expects_key(&self) -> bool {
        let Some(parent) = self.open.last() else {
            return false;
        };

        let position = self.children.len() - parent.first_child;
        self.tree.node(parent.subtree.index).kind == NodeKind::Map && position.is_multiple_of(2)
    }

    /// What the alias `*name` stands for.
    fn anchored(&self, name: &str, span: &Range<usize>) -> Result<Subtree, SyntaxError> {
        let message = match self.anchors.get(name) {
            Some(Some(subtree)) => return Ok(*subtree),
            Some(None) => format!("the anchor `&{name}` contains itself"),
            None => format!("there is no anchor `&{name}` above"),
        };
        Err(SyntaxError::new(message, span.clone()))
    }

    /// Keys are strings, as in JSON, so a boolean or a number is converted.
    fn add_key(
        &mut self,
        text: &str,
        meaning: Scalar,
        span: Range<usize>,
    ) -> Result<Subtree, SyntaxError> {
        if meaning == Scalar::Null {
            return Err(SyntaxError::new("a key cannot be null: quote it", span));
        }

        if let Some(converted) = meaning.converted()
            && converted != text
        {
            let key = self.add_scalar(NodeKind::String, &converted, span);
            self.tree.respelt_keys.push(key.index);
            return Ok(key);
        }
        Ok(self.add_scalar(NodeKind::String, text, span))
    }

    fn add_aliased_key(
        &mut self,
        original: NodeIndex,
        span: Range<usize>,
    ) -> Result<Subtree, SyntaxError> {
        let meaning = match self.tree.node(original).kind {
            NodeKind::List | NodeKind::Map => return Err(collection_as_key(span)),
            NodeKind::String => Scalar::String,
            _ => scalar::resolve(self.tree.text_of(original)),
        };

        let text = self.tree.text_of(original).to_owned();
        self.add_key(&text, meaning, span)
    }

    fn add_value(
        &mut self,
        text: &str,
        meaning: Scalar,
        span: Range<usize>,
    ) -> Result<Subtree, SyntaxError> {
        let kind = match meaning {
            Scalar::Null => NodeKind::Null,
            Scalar::Bool(_) => NodeKind::Bool,
            Scalar::Integer(_) => NodeKind::Integer,
            Scalar::Float(number) if number.is_finite() => NodeKind::Float,
            Scalar::Float(_) => return Err(number_beyond_json(text, span)),
            Scalar::String => NodeKind::String,
        };
        Ok(self.add_scalar(kind, text, span))
    }

    fn add_scalar(&mut self, kind: NodeKind, text: &str, span: Range<usize>) -> Subtree {
        let start = self.tree.text.len();
        self.tree.text.push_str(text);

        Subtree {
            index: self.add_node(kind, span, start..start + text.len()),
            count: 1,
            weight: 1 + text.len() as u64 / BYTES_PER_VALUE,
            height: 0,
        }
    }

    fn add_node(&mut self, kind: NodeKind, span: Range<usize>, content: Range<usize>) -> NodeIndex {
        let index = self.tree.nodes.len() as NodeIndex;
        let (parent, step) = match self.open.last() {
            Some(parent) => (parent.subtree.index, self.step_from(parent, index)),
            None => (ROOT, PathStep::Root),
        };

        self.tree.nodes.push(NodeData {
            kind,
            span: CompactRange::new(span),
            content: CompactRange::new(content),
            parent,
            step,
        });
        index
    }

    /// The step from the innermost open collection to its next child.
    #[inline]
    fn step_from(&self, parent: &OpenCollection, child: NodeIndex) -> PathStep {
        let position = self.children.len() - parent.first_child;
        if self.tree.node(parent.subtree.index).kind == NodeKind::List {
            return PathStep::Item(position as u32);
        }

        let is_value = position % 2 == 1;
        match self.children.last() {
            Some(&key) if is_value => PathStep::Key(key),
            _ => PathStep::Key(child),
        }
    }

    /// Hands a finished node to its collection.
    ///
    /// `new_weight` leaves out the children that were counted already.
    fn attach(&mut self, child: Subtree, new_weight: u64) -> Result<(), TreeFailure> {
        if let Some(parent) = self.open.last_mut() {
            parent.subtree.count += child.count;
            parent.subtree.weight += child.weight;
            parent.subtree.height = parent.subtree.height.max(child.height + 1);
            self.children.push(child.index);
        }

        self.tree.weight += new_weight;
        self.check_limit(Limit::YamlNodes, self.tree.weight)
    }

    fn check_limit(&self, limit: Limit, amount: u64) -> Result<(), TreeFailure> {
        if amount > self.limits.get(limit) {
            return Err(TreeFailure::Limit(limit));
        }
        Ok(())
    }
}

fn collection_as_key(span: Range<usize>) -> SyntaxError {
    let message = "a key cannot be a list or a mapping: is this a template's `{{ }}`?";
    SyntaxError::new(message, span)
}

fn number_beyond_json(text: &str, span: Range<usize>) -> SyntaxError {
    let number = quote(text);
    let message = format!("{number} is a number that JSON cannot hold: quote it");
    SyntaxError::new(message, span)
}
