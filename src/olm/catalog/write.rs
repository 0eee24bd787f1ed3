//! An object of a catalog as compact JSON in opm's order of keys: as it is, filtered, or migrated.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::value::RawValue;
use serde_json::{Value, from_str};

use super::csv_metadata::csv_metadata;
use super::{Choice, Content, Object, entry};
use crate::base::error::{Error, Result};
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::olm::bundle::{CSV_KIND, Csv, Manifest};
use crate::yaml::Document;
use crate::yaml::write::json::{self, Fields};

/// Any other key follows these.
const KEYS: [&str; 18] = [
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
    "base64data",
    "mediatype",
];

#[derive(Clone, Copy, Default)]
pub(crate) struct Changes<'a> {
    pub(crate) choice: Option<&'a Choice>,
    /// Whether bundles' manifests give way to their CSV's metadata.
    pub(crate) migrates: bool,
}

/// `bytes` is the object's text. `None` if the choice leaves nothing of it.
#[deprecated(note = "use `Object::to_json` on the objects of `CatalogOutline::narrowed`")]
pub(crate) fn object(
    object: &Object,
    bytes: Vec<u8>,
    changes: Changes<'_>,
    limits: &Limits,
) -> Result<Option<String>> {
    let text = match object.extent.is_json {
        true => json::compact(&String::from_utf8_lossy(&bytes)),
        false => json::of_node(
            Document::parse(
                Arc::new(Source::new(object.name.at.file(), bytes.into())),
                limits,
            )?
            .root(),
        ),
    };
    let changed = |_| {
        Error::corrupt(format!(
            "{} changed while it was read",
            object.name.at.file()
        ))
        .with_help("run the command again")
    };
    let mut fields: Fields = from_str(&text).map_err(changed)?;
    let mut set = |key: &str, change: &dyn Fn(&str) -> String| {
        let value = fields
            .iter_mut()
            .find(|(other, _)| other.eq_ignore_ascii_case(key))
            .map(|(_, value)| value);
        value
            .into_iter()
            .try_for_each(|value| {
                RawValue::from_string(change(value.get())).map(|new| *value = new)
            })
            .map_err(changed)
    };
    match (
        &object.content,
        changes
            .choice
            .and_then(|choice| choice.packages.get(&object.package)),
    ) {
        (Content::Other { .. }, _) => return Ok(Some(text)),
        (Content::Package { .. }, Some(kept)) => set("defaultChannel", &|_| {
            json::string(kept.default_channel.as_deref().unwrap_or_default())
        })?,
        (Content::Channel { entries }, Some(kept)) => {
            let is_kept = |position: usize| {
                let name = entries.get(position).map(|entry| &entry.name.text);
                name.is_none_or(|name| {
                    kept.channels
                        .get(&object.name.text)
                        .is_some_and(|kept| kept.contains(name))
                })
            };
            set("entries", &|list| retain(list, is_kept))?;
        }
        (Content::Deprecations { references }, Some(kept)) => {
            let is_kept = |position: usize| match references
                .get(position)
                .map(|(schema, name)| (&**schema, &name.text))
            {
                Some(("olm.bundle", name)) => kept.has_bundle(name),
                Some(("olm.channel", name)) => kept.channels.contains_key(name),
                _ => true,
            };
            if !(0..references.len()).any(is_kept) {
                return Ok(None);
            }
            set("entries", &|list| retain(list, is_kept))?;
        }
        (Content::Bundle(facts), _) if changes.migrates && !facts.image.is_empty() => {
            set("properties", &|list| migrated(list, limits))?
        }
        _ => {}
    }
    Ok(Some(in_order(&fields)))
}

fn items(list: &str) -> Vec<&RawValue> {
    from_str(list).unwrap_or_default()
}

fn retain(list: &str, is_kept: impl Fn(usize) -> bool) -> String {
    json::array(
        items(list)
            .into_iter()
            .enumerate()
            .filter(|(position, _)| is_kept(*position))
            .map(|(_, item)| item.get().to_owned()),
    )
}

/// The properties stay as they are if none holds a CSV.
fn migrated(list: &str, limits: &Limits) -> String {
    let typed = items(list).into_iter().map(|item| {
        (
            from_str::<Value>(item.get()).unwrap_or_default(),
            item.get().to_owned(),
        )
    });
    let (objects, others): (Vec<_>, Vec<_>) =
        typed.partition(|(property, _)| property["type"] == entry::OBJECT);
    let decoded = objects.iter().filter_map(|(property, _)| {
        BASE64_STANDARD
            .decode(property["value"]["data"].as_str()?)
            .ok()
    });
    let mut candidates =
        decoded.filter(|bytes| memchr::memmem::find(bytes, CSV_KIND.as_bytes()).is_some());
    let Some(csv) = candidates.find_map(|bytes| {
        Manifest::parse("", bytes.into(), limits)
            .ok()
            .filter(|found| found.kind() == CSV_KIND)
    }) else {
        return list.to_owned();
    };
    let has_metadata = others
        .iter()
        .any(|(property, _)| property["type"] == entry::METADATA);
    let metadata =
        (!has_metadata).then(|| entry::property(entry::METADATA, csv_metadata(Csv::new(&csv))));
    json::array(others.into_iter().map(|(_, text)| text).chain(metadata))
}

fn in_order(fields: &Fields) -> String {
    let mut sorted = Vec::from_iter(fields);
    sorted.sort_by_key(|(key, _)| {
        KEYS.iter()
            .position(|known| known == key)
            .unwrap_or(KEYS.len())
    });
    let nested = |value: &RawValue| {
        from_str(value.get()).map_or_else(|_| value.get().to_owned(), |fields| in_order(&fields))
    };
    json::object(sorted.into_iter().map(|(key, value)| match &**key {
        "entries" | "properties" | "relatedImages" if value.get().starts_with('[') => (
            &**key,
            json::array(items(value.get()).into_iter().map(nested)),
        ),
        "icon" | "reference" => (&**key, nested(value)),
        _ => (&**key, value.get().to_owned()),
    }))
}

/// The form in which an entry describes its bundle.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Migration {
    /// With every manifest.
    None,
    /// With the CSV's metadata in place of the manifests, as newer catalogs do.
    CsvMetadata,
}

impl Object {
    /// Compact JSON. `text` is the piece that the object was read from.
    pub(crate) fn to_json(
        &self,
        text: Vec<u8>,
        migration: Migration,
        limits: &Limits,
    ) -> Result<Box<RawValue>> {
        let changes = Changes {
            choice: None,
            migrates: migration == Migration::CsvMetadata,
        };
        let json = object(self, text, changes, limits)?.unwrap_or_default();
        RawValue::from_string(json).map_err(|cause| Error::corrupt(cause.to_string()))
    }
}
