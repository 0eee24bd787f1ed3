//! Writes an object of a catalog as JSON, with its keys in opm's order.
//!
//! The outline has only some of an object's fields, so its text is parsed again. What a filter or
//! a migration changes is replaced, and the rest passes through.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::csv_metadata::CsvMetadata;
use super::names::property;
use super::object::{Content, Object};
use crate::base::error::{Error, Result};
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::olm::bundle::{CSV_KIND, Csv, Manifest};
use crate::yaml::write::json::{self, Sorted, Verbatim};
use crate::yaml::{Document, Node};

/// opm's order of keys. Any other key follows these.
const KEYS: [&str; 19] = [
    "schema",
    "name",
    "package",
    "defaultChannel",
    "icon",
    "description",
    "image",
    "entries",
    "properties",
    "relatedImages",
    "replaces",
    "skips",
    "skipRange",
    "type",
    "value",
    "reference",
    "message",
    "base64data",
    "mediatype",
];

/// The keys that opm leaves out if they are empty.
const OPTIONAL_KEYS: [&str; 7] = [
    "icon",
    "description",
    "properties",
    "relatedImages",
    "replaces",
    "skips",
    "skipRange",
];

/// The form in which an entry describes its bundle.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Migration {
    /// With every manifest.
    None,
    /// With the CSV's metadata in place of the manifests, as newer catalogs do.
    CsvMetadata,
}

impl Object {
    /// The object with no white space. `text` is the piece that it was read from.
    pub(crate) fn to_json(
        &self,
        text: Vec<u8>,
        migration: Migration,
        limits: &Limits,
    ) -> Result<Box<RawValue>> {
        let parsed = self.parse_again(text, limits)?;
        Ok(json::to_raw(&self.arrange(&parsed, migration, limits)?))
    }

    /// As `to_json`, indented and with a final line break.
    pub(crate) fn to_indented_json(
        &self,
        text: Vec<u8>,
        migration: Migration,
        limits: &Limits,
    ) -> Result<String> {
        let parsed = self.parse_again(text, limits)?;
        Ok(json::indented(&self.arrange(&parsed, migration, limits)?))
    }

    fn parse_again(&self, text: Vec<u8>, limits: &Limits) -> Result<ParsedText> {
        if !self.extent.is_json {
            let source = Source::new(self.location().file(), text.into());
            let document = Document::parse(Arc::new(source), limits)?;
            return Ok(ParsedText::Yaml(Box::new(document)));
        }
        match serde_json::from_slice(&text) {
            Ok(raw) => Ok(ParsedText::Json(raw)),
            Err(cause) => Err(self.changed_on_disk().with_source(cause)),
        }
    }

    fn changed_on_disk(&self) -> Error {
        let file = self.location().file();
        Error::corrupt(format!("{file} changed while it was read"))
            .with_help("run the command again")
    }

    /// The object as it is to be written.
    fn arrange<'a>(
        &self,
        parsed: &'a ParsedText,
        migration: Migration,
        limits: &Limits,
    ) -> Result<Fragment<'a>> {
        let root = match parsed {
            ParsedText::Yaml(document) => Fragment::Yaml(document.root()),
            ParsedText::Json(raw) => Fragment::Json(raw),
        };
        let mut fields = root.fields().ok_or_else(|| self.changed_on_disk())?;
        if !self.is_read_by_olm() {
            return Ok(root);
        }

        if self.is_narrowed {
            narrow(&mut fields, &self.content);
        }
        // Without an image, the manifests are all that OLM can install from.
        let has_image = self
            .as_bundle()
            .is_some_and(|bundle| bundle.image.is_some());
        if migration == Migration::CsvMetadata
            && has_image
            && let Some(properties) = field_mut(&mut fields, "properties")
        {
            migrate(properties, limits)?;
        }
        Ok(in_opm_order(fields))
    }
}

enum ParsedText {
    Yaml(Box<Document>),
    Json(Box<RawValue>),
}

/// A part of an object, opened only as far as it is changed.
#[derive(Clone)]
enum Fragment<'a> {
    Yaml(Node<'a>),
    Json(&'a RawValue),
    /// A value that the text does not have.
    New(Box<RawValue>),
    List(Vec<Fragment<'a>>),
    Map(Vec<(String, Fragment<'a>)>),
}

type FragmentFields<'a> = BTreeMap<String, Fragment<'a>>;

impl<'a> Fragment<'a> {
    /// The fields of a mapping in the text.
    fn fields(&self) -> Option<FragmentFields<'a>> {
        match *self {
            Self::Yaml(node) if node.is_map() => {
                let entries = node.entries();
                let fields = entries.map(|(key, value)| (key.to_owned(), Self::Yaml(value)));
                Some(fields.collect())
            }
            Self::Json(raw) => {
                let entries = json::fields_of(raw)?.into_iter();
                let fields = entries.map(|(key, value)| (key, Self::Json(value)));
                Some(fields.collect())
            }
            _ => None,
        }
    }

    fn items(&self) -> Option<Vec<Self>> {
        match self {
            Self::Yaml(node) if node.is_list() => Some(node.items().map(Self::Yaml).collect()),
            Self::Json(raw) => Some(json::items_of(raw)?.into_iter().map(Self::Json).collect()),
            Self::List(items) => Some(items.clone()),
            _ => None,
        }
    }

    fn get(&self, key: &str) -> Option<Self> {
        self.fields()?.remove(key)
    }

    /// Whether it is null, or a string or a list with nothing in it.
    fn is_blank(&self) -> bool {
        match self {
            Self::Yaml(node) => {
                node.is_null() || node.as_str() == Some("") || (node.is_list() && node.is_empty())
            }
            Self::Json(raw) => match raw.get().strip_prefix('[') {
                Some(items) => items.trim_start() == "]",
                None => matches!(raw.get(), "null" | "\"\""),
            },
            Self::List(items) => items.is_empty(),
            Self::New(_) | Self::Map(_) => false,
        }
    }

    /// The string under a key.
    fn string_at(&self, key: &str) -> Option<String> {
        match self.get(key)? {
            Self::Yaml(node) => node.as_str().map(str::to_owned),
            Self::Json(raw) => serde_json::from_str(raw.get()).ok(),
            _ => None,
        }
    }
}

impl Serialize for Fragment<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match self {
            Self::Yaml(node) => Sorted(*node).serialize(serializer),
            Self::Json(raw) => Verbatim::new(raw).serialize(serializer),
            Self::New(raw) => Verbatim::new(raw).serialize(serializer),
            Self::List(items) => serializer.collect_seq(items),
            Self::Map(fields) => {
                serializer.collect_map(fields.iter().map(|(key, value)| (key, value)))
            }
        }
    }
}

/// Keys match in any case, as in Go.
fn field_mut<'f, 'a>(
    fields: &'f mut FragmentFields<'a>,
    name: &str,
) -> Option<&'f mut Fragment<'a>> {
    let mut fields = fields.iter_mut();
    let (_, value) = fields.find(|(key, _)| key.eq_ignore_ascii_case(name))?;
    Some(value)
}

/// Makes the fields say what a filter has left of the content.
fn narrow(fields: &mut FragmentFields<'_>, content: &Content) {
    match content {
        Content::Package(package) => {
            if let Some(chosen) = &package.default_channel
                && let Some(written) = field_mut(fields, "defaultChannel")
            {
                *written = Fragment::New(json::to_raw(&chosen.text));
            }
        }
        Content::Channel(channel) => {
            let kept = channel.entries.iter().map(|entry| entry.position);
            retain_entries(fields, &kept.collect());
        }
        Content::Deprecations { entries, .. } => {
            let kept = entries.iter().map(|entry| entry.position);
            retain_entries(fields, &kept.collect());
        }
        Content::Bundle(_) | Content::Other { .. } => {}
    }
}

fn retain_entries(fields: &mut FragmentFields<'_>, positions: &BTreeSet<usize>) {
    if let Some(entries) = field_mut(fields, "entries")
        && let Some(items) = entries.items()
    {
        let kept = positions.iter().filter_map(|&position| items.get(position));
        *entries = Fragment::List(kept.cloned().collect());
    }
}

/// Replaces the manifests among a bundle's properties with the CSV's metadata. The properties stay
/// as they are if none holds a CSV.
fn migrate(properties: &mut Fragment<'_>, limits: &Limits) -> Result<()> {
    let Some(all) = properties.items() else {
        return Ok(());
    };
    let (objects, mut others): (Vec<_>, Vec<_>) = all
        .into_iter()
        .partition(|item| has_type(item, property::OBJECT));
    let Some(csv) = find_csv(&objects, limits)? else {
        return Ok(());
    };

    let has_metadata = others
        .iter()
        .any(|item| has_type(item, property::CSV_METADATA));
    if !has_metadata {
        let type_name = json::to_raw(&property::CSV_METADATA);
        let value = json::to_raw(&CsvMetadata::of(Csv::new(&csv)));
        others.push(Fragment::Map(vec![
            ("type".to_owned(), Fragment::New(type_name)),
            ("value".to_owned(), Fragment::New(value)),
        ]));
    }
    *properties = Fragment::List(others);
    Ok(())
}

fn has_type(property: &Fragment<'_>, wanted: &str) -> bool {
    property.string_at("type").as_deref() == Some(wanted)
}

fn find_csv(objects: &[Fragment<'_>], limits: &Limits) -> Result<Option<Manifest>> {
    for bytes in objects.iter().filter_map(decoded_manifest) {
        // Searching is far cheaper than parsing each CRD.
        if memchr::memmem::find(&bytes, CSV_KIND.as_bytes()).is_none() {
            continue;
        }
        let manifest = Manifest::parse(property::OBJECT, bytes.into(), limits)?;
        if manifest.kind() == CSV_KIND {
            return Ok(Some(manifest));
        }
    }
    Ok(None)
}

/// `None` for a malformed property, which validation reports.
fn decoded_manifest(property: &Fragment<'_>) -> Option<Vec<u8>> {
    let data = property.get("value")?.string_at("data")?;
    BASE64_STANDARD.decode(data).ok()
}

/// Orders the keys of a mapping that opm has a type for, and of those inside it that have one too.
fn in_opm_order(fields: FragmentFields<'_>) -> Fragment<'_> {
    let mut ordered: Vec<_> = with_usual_keys(fields).into_iter().collect();
    ordered.retain(|(key, value)| !(OPTIONAL_KEYS.contains(&key.as_str()) && value.is_blank()));
    ordered.sort_by_key(|(key, _)| {
        let position = KEYS.iter().position(|known| known == key);
        position.unwrap_or(KEYS.len())
    });

    for (key, value) in &mut ordered {
        match key.as_str() {
            "entries" | "properties" | "relatedImages" => {
                if let Some(mut items) = value.items() {
                    for item in &mut items {
                        order_if_mapping(item);
                        if key == "relatedImages" {
                            add_blank_name(item);
                        }
                    }
                    *value = Fragment::List(items);
                }
            }
            "icon" | "reference" => order_if_mapping(value),
            _ => {}
        }
    }
    Fragment::Map(ordered)
}

/// opm reads its keys in any case, and writes them in one.
fn with_usual_keys(mut fields: FragmentFields<'_>) -> FragmentFields<'_> {
    for usual in KEYS {
        let mut keys = fields.keys();
        let written = keys.find(|key| key.eq_ignore_ascii_case(usual)).cloned();
        if !fields.contains_key(usual)
            && let Some(value) = written.and_then(|key| fields.remove(&key))
        {
            fields.insert(usual.to_owned(), value);
        }
    }
    fields
}

/// opm writes the name of a related image even if it has none.
fn add_blank_name(related: &mut Fragment<'_>) {
    if let Fragment::Map(fields) = related
        && !fields.iter().any(|(key, _)| key == "name")
    {
        fields.insert(0, ("name".to_owned(), Fragment::New(json::to_raw(&""))));
    }
}

fn order_if_mapping(value: &mut Fragment<'_>) {
    if let Some(fields) = value.fields() {
        *value = in_opm_order(fields);
    }
}
