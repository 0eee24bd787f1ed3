//! A layout's `index.json`, which gives images their names.

use std::collections::BTreeSet;

use oci_client::manifest::OCI_IMAGE_INDEX_MEDIA_TYPE;
use serde_json::{Map, Value, json};

use super::attachment_tags::is_attachment_tag;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::{Reference, is_tag};
use crate::base::wording::quote;
use crate::oci::image::Descriptor;

const NAME: &str = "org.opencontainers.image.ref.name";
/// Docker and containerd keep the full name here, and only the tag under the other key.
const FULL_NAME: &str = "io.containerd.image.name";
const NOTES: &str = "olm-bundle.mirror";
const SELECTION: &str = "olm-bundle.selection";

/// How many names an error offers to choose from.
pub(super) const MOST_NAMES_OFFERED: usize = 10;

/// It is held as plain JSON, so that whatever other tools put in it is kept.
pub(crate) struct Index {
    entries: Vec<Value>,
    /// Every field but the entries.
    rest: Value,
}

/// One image in a layout's index.
#[derive(Clone, Debug)]
pub(crate) struct LayoutEntry {
    /// A tag or a whole reference.
    pub(crate) name: Option<String>,
    pub(crate) descriptor: Descriptor,
    /// What a mirror directory knows about the image, as JSON.
    pub(crate) notes: Option<String>,
}

impl LayoutEntry {
    /// The name, if it is a whole reference.
    pub(crate) fn reference(&self) -> Option<Reference> {
        let name = self.name.as_deref().filter(|name| name.contains('/'))?;
        Reference::parse(name).ok()
    }

    /// The name as a tag, or its tag if it is a whole reference.
    pub(crate) fn tag(&self) -> Option<String> {
        let name = self.name.as_deref()?;
        if is_tag(name) {
            return Some(name.to_owned());
        }
        Reference::parse(name).ok()?.tag().map(str::to_owned)
    }

    fn from_json(entry: &Value) -> Result<Self> {
        let media_type = entry["mediaType"].as_str().unwrap_or_default();
        let digest = entry["digest"].as_str().ok_or_else(malformed)?;
        let size = entry["size"].as_i64().ok_or_else(malformed)?;
        let descriptor = Descriptor::checked(media_type.to_owned(), digest, size)
            .map_err(|cause| malformed().with_source(cause))?;

        Ok(Self {
            name: name_of(entry).map(str::to_owned),
            descriptor,
            notes: entry["annotations"][NOTES].as_str().map(str::to_owned),
        })
    }
}

impl Default for Index {
    fn default() -> Self {
        Self {
            entries: Vec::new(),
            rest: json!({"schemaVersion": 2, "mediaType": OCI_IMAGE_INDEX_MEDIA_TYPE}),
        }
    }
}

impl Index {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let mut rest: Value =
            serde_json::from_slice(bytes).map_err(|cause| malformed().with_source(cause))?;
        if !rest.is_object() {
            return Err(malformed());
        }

        let entries = match rest["manifests"].take() {
            Value::Array(entries) => entries,
            Value::Null => Vec::new(),
            _ => return Err(malformed()),
        };
        Ok(Self { entries, rest })
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let mut whole = self.rest.clone();
        whole["manifests"] = self.entries.clone().into();
        format!("{whole}\n").into_bytes()
    }

    pub(crate) fn images(&self) -> Result<Vec<LayoutEntry>> {
        self.entries.iter().map(LayoutEntry::from_json).collect()
    }

    /// The image with this name or digest; with neither, the only one that is no signature.
    pub(crate) fn find(&self, wanted: Option<&str>) -> Result<LayoutEntry> {
        let matching: Vec<&Value> = self
            .entries
            .iter()
            .filter(|entry| match wanted {
                Some(wanted) => answers_to(entry, wanted),
                None => self.entries.len() == 1 || !is_attachment(entry),
            })
            .collect();

        let Some(first) = matching.first() else {
            return Err(self.not_found(wanted));
        };
        if matching
            .iter()
            .any(|other| other["digest"] != first["digest"])
        {
            let error = Error::invalid(format!("{} images there match", matching.len()));
            return Err(error.with_help(self.offer_of_names()));
        }
        LayoutEntry::from_json(first)
    }

    /// Points a name at an image. An image without a name is listed once.
    pub(super) fn set(&mut self, name: Option<&str>, descriptor: &Descriptor) {
        let mut entry = descriptor.to_json();
        match name {
            Some(name) => {
                self.entries.retain(|old| name_of(old) != Some(name));
                entry["annotations"] = json!({NAME: name});
            }
            None => self
                .entries
                .retain(|old| name_of(old).is_some() || old["digest"] != entry["digest"]),
        }
        self.entries.push(entry);
    }

    /// Replaces the entries of these names, in one pass, and leaves all in name order.
    pub(crate) fn replace_entries(&mut self, images: &[LayoutEntry]) {
        let names: BTreeSet<&str> = images
            .iter()
            .filter_map(|image| image.name.as_deref())
            .collect();
        self.entries
            .retain(|old| name_of(old).is_none_or(|name| !names.contains(name)));

        for image in images {
            let mut entry = image.descriptor.to_json();
            if let Some(name) = &image.name {
                entry["annotations"][NAME] = name.as_str().into();
            }
            if let Some(notes) = &image.notes {
                entry["annotations"][NOTES] = notes.as_str().into();
            }
            self.entries.push(entry);
        }
        self.entries
            .sort_by_cached_key(|entry| name_of(entry).map(str::to_owned));
    }

    /// Returns the entries that were removed. A malformed one is never meant.
    pub(crate) fn remove(&mut self, is_meant: impl Fn(&LayoutEntry) -> bool) -> Vec<LayoutEntry> {
        let mut removed = Vec::new();
        for entry in std::mem::take(&mut self.entries) {
            match LayoutEntry::from_json(&entry) {
                Ok(image) if is_meant(&image) => removed.push(image),
                _ => self.entries.push(entry),
            }
        }
        removed
    }

    /// The names that the last mirror run meant to store, whether or not it did.
    pub(crate) fn selection(&self) -> Result<Vec<Reference>> {
        let Some(names) = self.rest["annotations"][SELECTION].as_str() else {
            return Ok(Vec::new());
        };
        names
            .split_whitespace()
            .map(|name| Reference::parse(name).map_err(|cause| malformed().with_source(cause)))
            .collect()
    }

    pub(crate) fn set_selection<'a>(&mut self, names: impl Iterator<Item = &'a Reference>) {
        let names: Vec<String> = names.map(Reference::to_string).collect();
        self.set_annotation(SELECTION, Some(names.join(" ")));
    }

    pub(crate) fn annotation(&self, key: &str) -> Option<&str> {
        self.rest["annotations"][key].as_str()
    }

    /// `None` removes it.
    pub(crate) fn set_annotation(&mut self, key: &str, value: Option<String>) {
        let mut annotations = match self.rest["annotations"].take() {
            Value::Object(annotations) => annotations,
            _ => Map::new(),
        };
        match value {
            Some(value) => annotations.insert(key.to_owned(), value.into()),
            None => annotations.remove(key),
        };
        self.rest["annotations"] = annotations.into();
    }

    fn not_found(&self, wanted: Option<&str>) -> Error {
        let Some(wanted) = wanted else {
            return Error::new(ErrorKind::NotFound, "it holds no image")
                .with_help("build or pull one into it");
        };
        let message = format!("no image there is named {}", quote(wanted));
        Error::new(ErrorKind::NotFound, message).with_help(self.offer_of_names())
    }

    fn offer_of_names(&self) -> String {
        let names: Vec<&str> = self
            .entries
            .iter()
            .filter_map(|entry| name_of(entry).or(entry["digest"].as_str()))
            .take(MOST_NAMES_OFFERED)
            .collect();
        format!("add a colon and one of: {}", names.join(", "))
    }
}

fn name_of(entry: &Value) -> Option<&str> {
    entry["annotations"][NAME].as_str()
}

fn is_attachment(entry: &Value) -> bool {
    let tag = name_of(entry).and_then(|name| name.rsplit(':').next());
    tag.is_some_and(is_attachment_tag)
}

fn answers_to(entry: &Value, wanted: &str) -> bool {
    let annotations = &entry["annotations"];
    annotations[NAME] == wanted || annotations[FULL_NAME] == wanted || entry["digest"] == wanted
}

fn malformed() -> Error {
    Error::corrupt("its index.json is malformed")
        .with_help("restore that file, or delete the layout and write it again")
}
