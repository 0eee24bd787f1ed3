//! Gathers the edits to one document, makes them, and checks the result.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use super::error::EditError;
use super::expected::{ExpectedValue, value_of};
use super::splice::{self, Splice};
use super::{add, remove, replace};
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::yaml::document::Document;
use crate::yaml::node::Node;

/// Edits to one document. They all name nodes of the original, and `finish` makes them together.
///
/// An edit that is refused leaves the others as they were. To build one edit on another, finish,
/// parse the result and start again.
pub(crate) struct Editor<'a> {
    document: &'a Document,
    splices: Vec<Splice>,
    expected: ExpectedValue,
}

impl<'a> Editor<'a> {
    pub(crate) fn new(document: &'a Document) -> Self {
        Self {
            document,
            splices: Vec::new(),
            expected: ExpectedValue::default(),
        }
    }

    /// Changes a string, and keeps its anchor and, where the text allows, its quotes or folding.
    ///
    /// Aliases of the string change with it. An alias that is itself changed is written out.
    pub(crate) fn replace_text(&mut self, node: Node<'a>, text: &str) -> Result<(), EditError> {
        self.check_editable(node)?;
        if node.as_str().is_none() {
            return Err(EditError::WrongNode);
        }

        self.replace(node, Value::from(text), replace::text(node, text));
        Ok(())
    }

    /// Replaces any value with `yaml`, one line that is written as it is given, such as `[a, b]`.
    pub(crate) fn set(&mut self, node: Node<'a>, yaml: &str) -> Result<(), EditError> {
        self.check_editable(node)?;
        let new = parse_value(yaml.to_owned())?;

        self.replace(node, value_of(new.root()), replace::value(node, yaml));
        Ok(())
    }

    /// Adds a new key before a mapping's first. Key and value are YAML, as for `set`.
    pub(crate) fn insert(&mut self, map: Node<'a>, key: &str, yaml: &str) -> Result<(), EditError> {
        self.check_editable(map)?;
        if !map.is_map() {
            return Err(EditError::WrongNode);
        }

        let entry = format!("{key}: {yaml}");
        let Value::Object(new) = value_of(parse_value(entry.clone())?.root()) else {
            return Err(EditError::BadValue);
        };

        self.splices.push(add::first_entry(map, &entry));
        let new_entries = self.expected.new_entries.entry(map.id()).or_default();
        new_entries.extend(new);
        Ok(())
    }

    /// Adds items to the list in a mapping's `field`. If no list is there, they become its value.
    pub(crate) fn append(
        &mut self,
        map: Node<'a>,
        field: &str,
        items: &[impl Serialize],
    ) -> Result<(), EditError> {
        if items.is_empty() {
            return Ok(());
        }
        self.check_editable(map)?;
        if !map.is_map() {
            return Err(EditError::WrongNode);
        }

        // Through JSON text, since a `Value` would sort the fields of a struct.
        let json = serde_json::to_string(items).map_err(|_| EditError::BadValue)?;
        let parsed = parse_value(json)?;
        let new = parsed.root();

        let list = map.field(field);
        if !list.is_present() {
            self.splices.push(add::new_list(map, field, new));
            let new_entries = self.expected.new_entries.entry(map.id()).or_default();
            new_entries.insert(field.to_owned(), value_of(new));
            return Ok(());
        }

        match list.items().last() {
            Some(last) => self.splices.push(add::further_items(list, last, new)),
            None => self.splices.extend(add::first_items(map, list, new)),
        }
        let new_items = self.expected.new_items.entry(list.id()).or_default();
        new_items.extend(new.items().map(value_of));
        Ok(())
    }

    /// Removes an item from its list, or a value with its key from its mapping.
    pub(crate) fn remove(&mut self, node: Node<'a>) -> Result<(), EditError> {
        self.check_editable(node)?;

        self.splices.push(remove::child(node)?);
        self.expected.removed.insert(node.id());
        Ok(())
    }

    /// The whole file with the edits made, if it reads back as they meant.
    pub(crate) fn finish(mut self, limits: &Limits) -> Result<Vec<u8>, EditError> {
        let original = self.document.source().bytes();
        if self.splices.is_empty() {
            return Ok(original.to_vec());
        }
        let edited = splice::apply(self.splices, original);

        let from = self.document.read_from().ok_or(EditError::Embedded)?;
        let source = Source::new(self.document.path(), edited.clone().into());
        let result =
            Document::parse_from(Arc::new(source), from, limits).map_err(EditError::Limit)?;

        let expected = self.expected.of(self.document.root());
        if !result.root().is_present() || value_of(result.root()) != expected {
            return Err(EditError::ReadsDifferently);
        }
        Ok(edited)
    }

    fn check_editable(&self, node: Node<'a>) -> Result<(), EditError> {
        if self.document.read_from().is_none() {
            return Err(EditError::Embedded);
        }
        if !node.is_present() || !std::ptr::eq(node.document(), self.document) {
            return Err(EditError::WrongNode);
        }
        Ok(())
    }

    /// Aliases can lead to one node several times, and it is written once.
    fn replace(&mut self, node: Node<'a>, value: Value, splice: Splice) {
        let is_first = self.expected.replace(node, value);
        if is_first {
            self.splices.push(splice);
        }
    }
}

/// Parses what is to be written, to learn its value.
fn parse_value(yaml: String) -> Result<Document, EditError> {
    let source = Arc::new(Source::new("", yaml.into()));
    let document = Document::parse(source, &Limits::default()).map_err(EditError::Limit)?;

    if document.root().is_present() {
        Ok(document)
    } else {
        Err(EditError::BadValue)
    }
}
