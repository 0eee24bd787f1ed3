//! Gathers the edits to one document, makes them, and checks the result.

use std::ops::Range;

use serde::Serialize;
use serde_json::{Value, json};

use super::error::EditError;
use super::expected::{ExpectedValue, value_of};
use super::plan::EditPlan;
use super::splice::Splice;
use super::verify::{self, parse_value};
use super::{add, layout, remove, replace, spelling};
use crate::base::limits::Limits;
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

    /// Gives a key of a mapping a string, whether it has a value or is new.
    pub(crate) fn put(&mut self, map: Node<'a>, key: &str, text: &str) -> Result<(), EditError> {
        let old = map.get(key);
        if old.is_present() {
            self.set_text(old, text)
        } else {
            self.add_entry(map, key, &text)
        }
    }

    /// As `put`, for a field of a Go type, which may be written in another case.
    pub(crate) fn put_field(
        &mut self,
        owner: Node<'a>,
        field: &str,
        text: &str,
    ) -> Result<(), EditError> {
        let written = owner.field(field);
        if written.is_present() {
            self.set_text(written, text)
        } else {
            self.add_entry(owner, field, &text)
        }
    }

    /// As `put`, for the mapping in `owner`'s `field`, which is made if it is not there.
    pub(crate) fn put_in(
        &mut self,
        owner: Node<'a>,
        field: &str,
        key: &str,
        text: &str,
    ) -> Result<(), EditError> {
        let map = owner.field(field);
        if map.is_set() {
            return self.put(map, key, text);
        }

        let new = json!({key: text});
        if map.is_present() {
            self.set(map, &spelling::in_flow(parse_json(&new)?.root()))
        } else {
            self.add_entry(owner, field, &new)
        }
    }

    /// Makes any value a string. One that is a string already keeps its style.
    pub(crate) fn set_text(&mut self, node: Node<'a>, text: &str) -> Result<(), EditError> {
        match node.as_str() {
            Some(old) if old == text => Ok(()),
            Some(_) => self.replace_text(node, text),
            None if layout::is_in_flow(node) => self.set(node, &spelling::quoted(text)),
            None => self.set(node, &spelling::string(text)),
        }
    }

    /// Adds a new key to a mapping, where the order of the alphabet puts it.
    pub(crate) fn add_entry(
        &mut self,
        map: Node<'a>,
        key: &str,
        value: &impl Serialize,
    ) -> Result<(), EditError> {
        self.check_editable(map)?;
        if !map.is_map() || map.get(key).is_present() {
            return Err(EditError::WrongNode);
        }

        let new = parse_json(value)?;
        self.splices.push(add::new_entry(map, key, new.root()));
        let new_entries = self.expected.new_entries.entry(map.id()).or_default();
        new_entries.insert(key.to_owned(), value_of(new.root()));
        Ok(())
    }

    /// Gives a mapping's value another key, which the mapping must not have.
    pub(crate) fn rename(&mut self, value: Node<'a>, key: &str) -> Result<(), EditError> {
        self.check_editable(value)?;
        let Some(map) = value.parent().filter(|parent| parent.is_map()) else {
            return Err(EditError::WrongNode);
        };
        if map.get(key).is_present() && map.get(key).id() != value.id() {
            return Err(EditError::WrongNode);
        }

        self.splices.push(replace::text(value.key(), key));
        self.expected.renamed.insert(value.id(), key.to_owned());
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

        let list = map.field(field);
        if !list.is_present() {
            return self.add_entry(map, field, &items);
        }

        let parsed = parse_json(&items)?;
        let new = parsed.root();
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

    /// As `remove`, for a node of the document that the string `host` holds.
    pub(crate) fn remove_inside(
        &mut self,
        host: Node<'a>,
        node: Node<'_>,
    ) -> Result<(), EditError> {
        self.check_editable(host)?;

        self.splices.push(remove::child(node)?);
        let removed = self.expected.removed_inside.entry(host.id()).or_default();
        removed.push(node.id());
        Ok(())
    }

    /// Puts a range of the file in quotes, in a document that does not parse without them.
    pub(crate) fn quote_unparsed(&mut self, range: Range<usize>) -> Result<(), EditError> {
        let written = self.document.source().bytes().get(range.clone());
        match written.map(str::from_utf8) {
            Some(Ok(text)) if self.document.syntax_error().is_some() => {
                let quoted = spelling::quoted(text);
                self.splices.push(Splice::replace(range, quoted));
                Ok(())
            }
            _ => Err(EditError::WrongNode),
        }
    }

    /// The edits so far, to be made later.
    pub(crate) fn into_plan(self) -> Result<EditPlan, EditError> {
        EditPlan::new(self.document, self.splices, self.expected)
    }

    /// The whole file with the edits made, if it reads back as they meant.
    pub(crate) fn finish(self, limits: &Limits) -> Result<Vec<u8>, EditError> {
        verify::edited_file(self.document, self.splices, self.expected, limits)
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

/// Through JSON text, since a `Value` would sort the fields of a struct.
fn parse_json(value: &impl Serialize) -> Result<Document, EditError> {
    parse_value(serde_json::to_string(value).map_err(|_| EditError::BadValue)?)
}
