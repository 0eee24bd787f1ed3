//! Builds a tree from parser events: resolves scalars, aliases, merges and repeated keys, within the limits.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::Range;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use super::dialect::Input;
use super::events::{Event, Events, Problem};
use super::scalar::{self, Scalar};
use super::syntax::SyntaxError;
use super::tree::{Extent, Index, NodeKind, Slot, Step, Tree};
use crate::base::limits::{Limit, Limits};
use crate::base::wording::quote;

/// Up to this many keys, comparing each pair is faster than hashing.
const SMALL_MAP: usize = 16;
/// Long text weighs more than one value, or aliases could repeat it without bound.
const BYTES_PER_VALUE: u64 = 64;

pub(super) enum Failure {
    Syntax(SyntaxError),
    Limit(Limit),
}

enum Stop {
    Parser(Problem),
    Failed(Failure),
}

impl From<SyntaxError> for Stop {
    fn from(error: SyntaxError) -> Self {
        Self::Failed(Failure::Syntax(error))
    }
}

/// Parses the first document of `text`, and returns where it ended.
pub(super) fn build(text: &str, limits: &Limits) -> Result<(Tree, usize), Failure> {
    let mut input = Input::new(text);
    loop {
        match Builder::new(&input, limits).run() {
            Ok(built) => return Ok(built),
            Err(Stop::Failed(failure)) => return Err(failure),
            Err(Stop::Parser(problem)) if input.patch(&problem) => {}
            Err(Stop::Parser(problem)) => {
                return Err(Failure::Syntax(SyntaxError::from_problem(
                    &problem,
                    input.text(),
                )));
            }
        }
    }
}

/// A finished value, with what it costs each time an alias repeats it.
#[derive(Clone, Copy)]
struct Value {
    index: Index,
    count: u64,
    weight: u64,
    height: usize,
}

struct Open {
    value: Value,
    anchor: Option<String>,
    first_child: usize,
    flow: bool,
}

struct Builder<'a> {
    input: &'a Input<'a>,
    limits: &'a Limits,
    tree: Tree,
    open: Vec<Open>,
    /// The children so far of all open collections.
    children: Vec<Index>,
    /// `None` while the anchored collection is still open.
    anchors: HashMap<String, Option<Value>>,
    merge_keys: Vec<Index>,
    aliased: u64,
    pairs: Vec<(Index, Index)>,
}

impl<'a> Builder<'a> {
    fn new(input: &'a Input<'a>, limits: &'a Limits) -> Self {
        let tree = Tree {
            text: String::with_capacity(input.text().len() / 2),
            ..Tree::default()
        };
        let (open, children, merge_keys, pairs) = Default::default();
        Self {
            input,
            limits,
            tree,
            open,
            children,
            anchors: HashMap::new(),
            merge_keys,
            aliased: 0,
            pairs,
        }
    }

    fn run(mut self) -> Result<(Tree, usize), Stop> {
        let mut events = Events::new(self.input.text());
        loop {
            let (event, span) = events.next().map_err(Stop::Parser)?;
            match event {
                Event::Scalar {
                    text,
                    plain,
                    anchor,
                    tag,
                } => self.scalar(text, plain, anchor, tag, span)?,
                Event::Alias(name) => self.alias(name, span)?,
                Event::ListStart { anchor, flow } => {
                    self.start(NodeKind::List, anchor, flow, span)?
                }
                Event::MapStart { anchor, flow } => {
                    self.start(NodeKind::Map, anchor, flow, span)?
                }
                Event::CollectionEnd => self.end(span.end)?,
                Event::DocumentEnd | Event::StreamEnd => return self.finish(span.end),
                Event::Other => {}
            }
        }
    }

    fn finish(mut self, end: usize) -> Result<(Tree, usize), Stop> {
        if self.tree.slots.is_empty() {
            self.add_slot(NodeKind::Null, 0..0, 0..0);
        }
        // Kubernetes caps the share of values that come from aliases: 99%, falling to 10% in large documents.
        let total = (self.tree.slots.len() as u64 + self.aliased) as f64;
        let allowed = 0.99 - 0.89 * ((total - 400_000.0) / 3_600_000.0).clamp(0.0, 1.0);
        if total > 1000.0 && self.aliased as f64 / total > allowed {
            return Err(SyntaxError::at(
                "aliases make up more of this document than Kubernetes allows",
                0,
            )
            .into());
        }
        Ok((self.tree, end))
    }

    fn expects_key(&self) -> bool {
        self.open.last().is_some_and(|open| {
            self.tree.slot(open.value.index).kind == NodeKind::Map
                && (self.children.len() - open.first_child).is_multiple_of(2)
        })
    }

    fn add_slot(&mut self, kind: NodeKind, span: Range<usize>, content: Range<usize>) -> Index {
        let (parent, step) = match self.open.last() {
            None => (0, Step::None),
            Some(open) => {
                let position = self.children.len() - open.first_child;
                let step = match (self.tree.slot(open.value.index).kind, self.children.last()) {
                    (NodeKind::List, _) => Step::Item(position as u32),
                    (_, Some(&key)) if position % 2 == 1 => Step::Key(key),
                    _ => Step::Key(self.tree.slots.len() as Index),
                };
                (open.value.index, step)
            }
        };
        self.tree.slots.push(Slot {
            kind,
            span: Extent::new(span),
            content: Extent::new(content),
            parent,
            step,
        });
        (self.tree.slots.len() - 1) as Index
    }

    fn add_text(&mut self, kind: NodeKind, text: &str, span: Range<usize>) -> Value {
        let start = self.tree.text.len();
        self.tree.text.push_str(text);
        let index = self.add_slot(kind, span, start..start + text.len());
        Value {
            index,
            count: 1,
            weight: 1 + text.len() as u64 / BYTES_PER_VALUE,
            height: 0,
        }
    }

    fn scalar(
        &mut self,
        text: &str,
        plain: bool,
        anchor: Option<&str>,
        tag: Option<&str>,
        span: Range<usize>,
    ) -> Result<(), Stop> {
        self.input
            .check(&span, plain, self.open.last().is_some_and(|open| open.flow))?;
        let (text, meaning) = match tag {
            Some(tag) => tagged(self.input.restore(text, &span), tag)
                .map_err(|why| SyntaxError::new(why, span.clone()))?,
            None => (
                self.input.restore(text, &span),
                if plain {
                    scalar::resolve(text)
                } else {
                    Scalar::String
                },
            ),
        };
        let value = if self.expects_key() {
            let key = self.key(&text, meaning, span)?;
            if plain && text == "<<" {
                self.merge_keys.push(key.index);
            }
            key
        } else {
            let kind = match meaning {
                Scalar::Null => NodeKind::Null,
                Scalar::Bool(_) => NodeKind::Bool,
                Scalar::Integer(_) => NodeKind::Integer,
                Scalar::Float(number) if number.is_finite() => NodeKind::Float,
                Scalar::Float(_) => {
                    let message = format!(
                        "{} is a number that JSON cannot hold: quote it",
                        quote(&text)
                    );
                    return Err(SyntaxError::new(message, span).into());
                }
                Scalar::String => NodeKind::String,
            };
            self.add_text(kind, &text, span)
        };
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor.to_owned(), Some(value));
        }
        self.attach(value, value.weight)
    }

    fn key(&mut self, text: &str, meaning: Scalar, span: Range<usize>) -> Result<Value, Stop> {
        if meaning == Scalar::Null {
            return Err(SyntaxError::new("a key cannot be null: quote it", span).into());
        }
        let respelt = scalar::converted(meaning).filter(|converted| converted != text);
        let key = self.add_text(NodeKind::String, respelt.as_deref().unwrap_or(text), span);
        if respelt.is_some() {
            self.tree.respelt_keys.push(key.index);
        }
        Ok(key)
    }

    fn alias(&mut self, name: &str, span: Range<usize>) -> Result<(), Stop> {
        let mut value = match self.anchors.get(name) {
            Some(Some(value)) => *value,
            Some(None) => {
                return Err(SyntaxError::new(
                    format!("the anchor `&{name}` contains itself"),
                    span,
                )
                .into());
            }
            None => {
                return Err(
                    SyntaxError::new(format!("there is no anchor `&{name}` above"), span).into(),
                );
            }
        };
        self.aliased += value.count;
        if self.expects_key() {
            let meaning = match self.tree.slot(value.index).kind {
                NodeKind::List | NodeKind::Map => return Err(collection_as_key(span)),
                NodeKind::String => Scalar::String,
                _ => scalar::resolve(self.tree.text_of(value.index)),
            };
            let text = self.tree.text_of(value.index).to_owned();
            value = self.key(&text, meaning, span)?;
        } else {
            // A slot of its own, so that a finding about this use points here and not at the anchor.
            let anchored = *self.tree.slot(value.index);
            value.index = self.add_slot(anchored.kind, span, anchored.content.range());
        }
        self.check(Limit::YamlDepth, (self.open.len() + value.height) as u64)?;
        self.attach(value, value.weight)
    }

    fn start(
        &mut self,
        kind: NodeKind,
        anchor: Option<&str>,
        flow: bool,
        span: Range<usize>,
    ) -> Result<(), Stop> {
        if self.expects_key() {
            return Err(collection_as_key(span));
        }
        self.check(Limit::YamlDepth, self.open.len() as u64 + 1)?;
        let value = Value {
            index: self.add_slot(kind, span, 0..0),
            count: 1,
            weight: 1,
            height: 1,
        };
        if let Some(anchor) = anchor {
            self.anchors.insert(anchor.to_owned(), None);
        }
        self.open.push(Open {
            value,
            anchor: anchor.map(str::to_owned),
            first_child: self.children.len(),
            flow,
        });
        Ok(())
    }

    fn end(&mut self, end: usize) -> Result<(), Stop> {
        let Some(Open {
            value,
            anchor,
            first_child,
            ..
        }) = self.open.pop()
        else {
            return Ok(());
        };
        let first_link = self.tree.links.len();
        if self.tree.slot(value.index).kind == NodeKind::Map {
            self.gather_pairs(first_child)?;
            self.link_pairs(value.index);
        } else {
            self.tree
                .links
                .extend_from_slice(&self.children[first_child..]);
        }
        self.children.truncate(first_child);
        let slot = &mut self.tree.slots[value.index as usize];
        slot.content = Extent::new(first_link..self.tree.links.len());
        slot.span = Extent::new(slot.span.range().start..end);
        if let Some(anchor) = anchor {
            self.anchors.entry(anchor).or_default().get_or_insert(value);
        }
        self.attach(value, 1)
    }

    /// Lists a mapping's pairs with each merge spliced in where it stands, so that the last pair of a key wins.
    fn gather_pairs(&mut self, first_child: usize) -> Result<(), Stop> {
        self.pairs.clear();
        for &[key, value] in self.children[first_child..].as_chunks().0 {
            if self.merge_keys.binary_search(&key).is_err() {
                self.pairs.push((key, value));
                continue;
            }
            let is_list = self.tree.slot(value).kind == NodeKind::List;
            let merged = if is_list {
                self.tree.links_of(value)
            } else {
                std::slice::from_ref(&value)
            };
            for &map in merged.iter().rev() {
                if self.tree.slot(map).kind != NodeKind::Map {
                    let message = "`<<` merges a mapping or a list of mappings";
                    return Err(SyntaxError::new(message, self.tree.slot(key).span.range()).into());
                }
                self.pairs.extend(
                    self.tree
                        .links_of(map)
                        .as_chunks()
                        .0
                        .iter()
                        .map(|&[key, value]| (key, value)),
                );
            }
        }
        Ok(())
    }

    fn link_pairs(&mut self, map: Index) {
        let Tree {
            slots,
            text,
            links,
            repeated_keys,
            ..
        } = &mut self.tree;
        let name = |key: Index| &text.as_bytes()[slots[key as usize].content.range()];
        let is_own = |key: Index| slots[key as usize].parent == map;
        let last: Option<HashMap<&[u8], usize>> = (self.pairs.len() > SMALL_MAP).then(|| {
            self.pairs
                .iter()
                .enumerate()
                .map(|(position, &(key, _))| (name(key), position))
                .collect()
        });
        for (position, &(key, value)) in self.pairs.iter().enumerate() {
            let winner = match &last {
                Some(last) => Some(last[name(key)]).filter(|&winner| winner != position),
                None => (position + 1..self.pairs.len())
                    .rfind(|&later| name(self.pairs[later].0) == name(key)),
            };
            match winner.map(|winner| self.pairs[winner].0) {
                None => links.extend([key, value]),
                Some(winner) if is_own(key) && is_own(winner) => repeated_keys.push((key, winner)),
                Some(_) => {}
            }
        }
    }

    /// Hands a finished value to its collection. `new_weight` leaves out children, which were counted already.
    fn attach(&mut self, value: Value, new_weight: u64) -> Result<(), Stop> {
        self.tree.weight += new_weight;
        if let Some(open) = self.open.last_mut() {
            open.value.count += value.count;
            open.value.weight += value.weight;
            open.value.height = open.value.height.max(value.height + 1);
            self.children.push(value.index);
        }
        self.check(Limit::YamlNodes, self.tree.weight)
    }

    fn check(&self, limit: Limit, amount: u64) -> Result<(), Stop> {
        if amount > self.limits.get(limit) {
            Err(Stop::Failed(Failure::Limit(limit)))
        } else {
            Ok(())
        }
    }
}

fn collection_as_key(span: Range<usize>) -> Stop {
    SyntaxError::new(
        "a key cannot be a list or a mapping: is this a template's `{{ }}`?",
        span,
    )
    .into()
}

/// A scalar's text and meaning under an explicit tag. An unknown tag leaves a string.
fn tagged<'t>(text: Cow<'t, str>, tag: &str) -> Result<(Cow<'t, str>, Scalar), String> {
    let name = tag.strip_prefix("tag:yaml.org,2002:").unwrap_or_default();
    match (name, scalar::resolve(&text)) {
        ("binary", _) => {
            let bytes = STANDARD
                .decode(text.replace(['\n', '\r'], ""))
                .map_err(|_| "this `!!binary` is not base64")?;
            Ok((
                String::from_utf8_lossy(&bytes).into_owned().into(),
                Scalar::String,
            ))
        }
        ("null", meaning @ Scalar::Null)
        | ("bool", meaning @ Scalar::Bool(_))
        | ("int" | "float", meaning @ Scalar::Integer(_))
        | ("float", meaning @ Scalar::Float(_)) => Ok((text, meaning)),
        ("null" | "bool" | "int" | "float", _) => {
            Err(format!("{} does not fit its tag `!!{name}`", quote(&text)))
        }
        _ => Ok((text, Scalar::String)),
    }
}
