//! A layout's `index.json`. Whatever other tools put in it is kept.

use std::collections::BTreeMap;

use oci_client::manifest::OCI_IMAGE_INDEX_MEDIA_TYPE;
use serde_json::{Value, json};

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::Reference;
use crate::base::wording::quote;
use crate::oci::image::Descriptor;

const NAME: &str = "org.opencontainers.image.ref.name";
/// Docker and containerd keep the full name here, and only the tag under the other key.
const FULL_NAME: &str = "io.containerd.image.name";

const NOTES: &str = "olm-bundle.mirror";
const SELECTION: &str = "olm-bundle.selection";

pub(crate) struct Index {
    rest: Value,
    entries: Vec<Value>,
}

#[derive(Clone, Debug)]
pub(crate) struct LayoutEntry {
    pub(crate) name: Option<String>,
    pub(crate) descriptor: Descriptor,
    /// What a mirror directory knows about the image, as JSON.
    pub(crate) notes: Option<String>,
}

impl LayoutEntry {
    /// The name, if it is a whole reference.
    pub(crate) fn reference(&self) -> Option<Reference> {
        Reference::parse(self.name.as_deref().filter(|name| name.contains('/'))?).ok()
    }

    /// The name as a tag, or its tag if it is a whole reference.
    pub(crate) fn tag(&self) -> Option<String> {
        let name = self.name.as_deref()?;
        if crate::base::reference::is_tag(name) {
            Some(name.to_owned())
        } else {
            Reference::parse(name).ok()?.tag().map(str::to_owned)
        }
    }
}

impl Default for Index {
    fn default() -> Self {
        Self {
            rest: json!({"schemaVersion": 2, "mediaType": OCI_IMAGE_INDEX_MEDIA_TYPE}),
            entries: Vec::new(),
        }
    }
}

impl Index {
    pub(super) fn parse(bytes: &[u8]) -> Result<Self> {
        let mut rest = serde_json::from_slice::<Value>(bytes)
            .ok()
            .filter(Value::is_object)
            .ok_or_else(malformed)?;
        match rest["manifests"].take() {
            Value::Array(entries) => Ok(Self { rest, entries }),
            Value::Null => Ok(Self {
                rest,
                entries: Vec::new(),
            }),
            _ => Err(malformed()),
        }
    }

    pub(super) fn to_bytes(&self) -> Vec<u8> {
        let mut whole = self.rest.clone();
        whole["manifests"] = self.entries.clone().into();
        format!("{whole}\n").into_bytes()
    }

    pub(crate) fn images(&self) -> Result<Vec<LayoutEntry>> {
        self.entries.iter().map(named).collect()
    }

    /// The image with this name or digest; with neither, the only one.
    pub(crate) fn find(&self, wanted: Option<&str>) -> Result<LayoutEntry> {
        let is_wanted = |entry: &&Value| {
            wanted.is_none_or(|wanted| {
                [
                    &entry["annotations"][NAME],
                    &entry["annotations"][FULL_NAME],
                    &entry["digest"],
                ]
                .contains(&&wanted.into())
            })
        };
        let matching: Vec<&Value> = self.entries.iter().filter(is_wanted).collect();
        if let Some(first) = matching.first().filter(|first| {
            matching
                .iter()
                .all(|other| other["digest"] == first["digest"])
        }) {
            return named(first);
        }
        let names: Vec<&str> = self
            .entries
            .iter()
            .filter_map(|entry| {
                entry["annotations"][NAME]
                    .as_str()
                    .or(entry["digest"].as_str())
            })
            .take(10)
            .collect();
        let error = match (wanted, matching.len()) {
            (Some(wanted), 0) => Error::new(
                ErrorKind::NotFound,
                format!("no image there is named {}", quote(wanted)),
            ),
            (None, 0) => {
                return Err(Error::new(ErrorKind::NotFound, "it holds no image")
                    .with_help("build or pull one into it"));
            }
            (_, several) => Error::invalid(format!("{several} images there fit")),
        };
        Err(error.with_help(format!("add a colon and one of: {}", names.join(", "))))
    }

    pub(super) fn set(&mut self, name: Option<&str>, descriptor: &Descriptor) {
        let digest = descriptor.digest.to_string();
        self.entries.retain(|entry| {
            entry["annotations"][NAME].as_str() != name
                || (name.is_none() && entry["digest"] != *digest)
        });
        let mut entry = descriptor.to_json();
        if let Some(name) = name {
            entry["annotations"] = json!({NAME: name});
        }
        self.entries.push(entry);
    }

    /// Replaces the entries of these names, in one pass, and leaves all in name order.
    #[deprecated(note = "use replace_entries")]
    pub(crate) fn set_all(&mut self, images: &BTreeMap<String, (Descriptor, Option<String>)>) {
        let name = |entry: &Value| entry["annotations"][NAME].as_str().map(str::to_owned);
        self.entries
            .retain(|entry| name(entry).is_none_or(|name| !images.contains_key(&name)));
        self.entries
            .extend(images.iter().map(|(name, (descriptor, notes))| {
                let mut entry = descriptor.to_json();
                entry["annotations"] = json!({NAME: name});
                notes
                    .iter()
                    .for_each(|notes| entry["annotations"][NOTES] = notes.as_str().into());
                entry
            }));
        self.entries.sort_by_cached_key(name);
    }

    /// Replaces the entries of these names, and leaves all in name order.
    pub(crate) fn replace_entries(&mut self, entries: &[LayoutEntry]) {
        let mut images = BTreeMap::new();
        for entry in entries {
            if let Some(name) = entry.name.clone() {
                images.insert(name, (entry.descriptor.clone(), entry.notes.clone()));
            }
        }
        self.set_all(&images);
    }

    /// The names that the last mirror run meant to store, whether or not it did.
    pub(crate) fn selection(&self) -> Result<Vec<Reference>> {
        let names = self.rest["annotations"][SELECTION]
            .as_str()
            .unwrap_or_default()
            .split_whitespace();
        names
            .map(|name| Reference::parse(name).map_err(|_| malformed()))
            .collect()
    }

    pub(crate) fn set_selection<'a>(&mut self, names: impl Iterator<Item = &'a Reference>) {
        if !self.rest["annotations"].is_object() {
            self.rest["annotations"] = json!({});
        }
        self.rest["annotations"][SELECTION] = Vec::from_iter(names.map(Reference::to_string))
            .join(" ")
            .into();
    }

    /// Returns the entries that were removed.
    pub(super) fn remove(&mut self, is_meant: impl Fn(&LayoutEntry) -> bool) -> Vec<LayoutEntry> {
        self.entries
            .extract_if(.., |entry| named(entry).is_ok_and(|image| is_meant(&image)))
            .filter_map(|entry| named(&entry).ok())
            .collect()
    }
}

fn named(entry: &Value) -> Result<LayoutEntry> {
    let text = |field: &str| entry[field].as_str().unwrap_or_default();
    let descriptor = Descriptor::checked(
        text("mediaType").to_owned(),
        text("digest"),
        entry["size"].as_i64().unwrap_or(-1),
    );
    Ok(LayoutEntry {
        name: entry["annotations"][NAME].as_str().map(str::to_owned),
        descriptor: descriptor.map_err(|_| malformed())?,
        notes: entry["annotations"][NOTES].as_str().map(str::to_owned),
    })
}

fn malformed() -> Error {
    Error::corrupt("its index.json is malformed")
        .with_help("restore that file, or remove the whole and fill it again")
}
