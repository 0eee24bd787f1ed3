//! Adds one bundle to a catalog's files, in memory.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, HashSet};

use serde_json::Value;

use super::arrival::Arrival;
use super::request::{AddFailure, AddRequest};
use crate::author::catalog::{EditedFile, NewObject};
use crate::base::error::{Error, Result};
use crate::base::limits::Limits;
use crate::base::wording::quote;
use crate::disk::catalog::Catalog;
use crate::kube::names::Form;
use crate::olm::catalog::write::Migration;
use crate::olm::catalog::{Addition, BundleEntry, Content, Object, property};
use crate::yaml::write::json;

/// What adding a bundle does to a catalog.
pub(super) struct CatalogChanges {
    /// The new content, by the path from the catalog's root.
    pub(super) files: BTreeMap<String, Vec<u8>>,
    pub(super) sentences: Vec<String>,
}

pub(super) fn changes_for(
    catalog: &Catalog,
    arrival: &Arrival,
    request: &AddRequest,
    limits: Limits,
) -> Result<CatalogChanges, AddFailure> {
    let name = &arrival.newcomer.package;
    // It becomes the name of a directory.
    if let Some(fault) = Form::Label.fault(name) {
        let error = Error::invalid(format!("the name of its package, {}, {fault}", quote(name)));
        return Err(arrival.refusal(error));
    }

    let packages = catalog.outline().packages();
    let no_package = Default::default();
    let package = packages.get(name.as_str()).unwrap_or(&no_package);
    let addition = arrival.newcomer.addition_to(package, &request.placing);
    let addition = addition.map_err(|error| arrival.refusal(error))?;

    let all_objects = catalog.outline().objects.iter();
    let mut editor = PackageEditor {
        catalog,
        name,
        objects: all_objects
            .filter(|one| one.package.as_ref() == Some(name))
            .collect(),
        files: BTreeMap::new(),
        limits,
    };
    editor.change_package(&addition)?;

    let mut sentences = arrival.describe(&addition);
    sentences.extend(editor.put_bundle(arrival, request)?);

    let files = editor.files.into_iter();
    Ok(CatalogChanges {
        files: files.map(|(path, file)| (path, file.finish())).collect(),
        sentences,
    })
}

/// Edits the files that hold one package.
struct PackageEditor<'a> {
    catalog: &'a Catalog,
    name: &'a str,
    /// The package's, in the order of the files.
    objects: Vec<&'a Object>,
    files: BTreeMap<String, EditedFile>,
    limits: Limits,
}

impl<'a> PackageEditor<'a> {
    fn change_package(&mut self, addition: &Addition) -> Result<()> {
        let package = self.name;

        if let Some(default_channel) = &addition.default_channel {
            match self.last(is_declaration) {
                Some(old) => self
                    .file_of(Some(old))?
                    .set_default_channel(old, default_channel)?,
                None => self
                    .file_for_new(is_declaration)?
                    .append(&NewObject::Package {
                        name: package,
                        default_channel,
                    })?,
            }
        }

        for (name, entry) in &addition.entries {
            let is_wanted = |one: &Object| matches!(&one.content, Content::Channel(channel) if channel.name.text == *name);
            match self.last(is_wanted) {
                Some(old) => self.file_of(Some(old))?.add_entry(old, entry)?,
                None => self.file_for_new(is_channel)?.append(&NewObject::Channel {
                    name,
                    package,
                    entries: [entry],
                })?,
            }
        }
        Ok(())
    }

    /// Returns a sentence, if another bundle is replaced.
    fn put_bundle(
        &mut self,
        arrival: &Arrival,
        request: &AddRequest,
    ) -> Result<Option<String>, AddFailure> {
        let is_namesake = |one: &Object| {
            one.as_bundle()
                .is_some_and(|it| it.name.text == arrival.name())
        };
        let Some(old) = self.last(is_namesake) else {
            let migration = match request.migration {
                Some(given) => given,
                None => self.usual_form()?,
            };
            self.file_for_new(is_bundle)?
                .append(&arrival.entry(migration)?)?;
            return Ok(None);
        };

        let stored = self.value_of(old)?;
        let entry = arrival.entry(form_of(&stored))?;
        let difference = match stored["image"].as_str() {
            Some(image) if image != arrival.image => format!("from another image, {image}"),
            _ if !has_same_content(&stored, &entry)? => "with other content".to_owned(),
            _ => return Ok(None),
        };
        if !request.overwrites {
            return Err(arrival.name_is_taken(&difference));
        }

        self.file_of(Some(old))?.replace(old, &entry)?;
        Ok(Some(format!("{} is replaced", arrival.name())))
    }

    /// That of the package's last bundle, or else of the catalog's. Any OLM reads whole manifests.
    fn usual_form(&self) -> Result<Migration> {
        let of_catalog = self
            .catalog
            .outline()
            .objects
            .iter()
            .rfind(|one| is_bundle(one));
        match self.last(is_bundle).or(of_catalog) {
            Some(bundle) => Ok(form_of(&self.value_of(bundle)?)),
            None => Ok(Migration::None),
        }
    }

    fn value_of(&self, object: &Object) -> Result<Value> {
        let json = self.catalog.json_of(object, Migration::None)?;
        serde_json::from_str(json.get()).map_err(|cause| {
            Error::invalid(format!("{} cannot be compared: {cause}", object.location()))
        })
    }

    fn last(&self, is_wanted: impl Fn(&Object) -> bool) -> Option<&'a Object> {
        self.objects.iter().copied().rfind(|one| is_wanted(one))
    }

    /// A file that gathers the package's objects of one schema, or else the package's own.
    fn file_for_new(&mut self, has_schema: fn(&Object) -> bool) -> Result<&mut EditedFile> {
        let gathering = self.last(has_schema).filter(|last| {
            let beside = self
                .objects
                .iter()
                .filter(|one| one.extent.file == last.extent.file);
            beside.count() > 1
        });
        let neighbour = gathering
            .or(self.last(is_declaration))
            .or(self.last(|_| true));
        self.file_of(neighbour)
    }

    /// With no object, the file of a new package.
    fn file_of(&mut self, object: Option<&'a Object>) -> Result<&mut EditedFile> {
        let files = self.catalog.files();
        let path = match object {
            Some(object) => files[object.extent.file].path.clone(),
            None => format!("{}/catalog.yaml", self.name),
        };

        match self.files.entry(path) {
            Entry::Occupied(begun) => Ok(begun.into_mut()),
            Entry::Vacant(place) => {
                let number = files.iter().position(|file| file.path == *place.key());
                let bytes = match number {
                    Some(number) => files[number].read(&(0..u64::MAX))?,
                    None => Vec::new(),
                };
                let mut objects = self.catalog.outline().objects.iter();
                let sample = object.or_else(|| objects.find(|one| Some(one.extent.file) == number));

                let file = EditedFile::new(place.key(), bytes, sample, self.limits);
                Ok(place.insert(file))
            }
        }
    }
}

fn is_declaration(object: &Object) -> bool {
    matches!(object.content, Content::Package(_))
}

fn is_channel(object: &Object) -> bool {
    matches!(object.content, Content::Channel(_))
}

fn is_bundle(object: &Object) -> bool {
    object.as_bundle().is_some()
}

fn form_of(stored: &Value) -> Migration {
    let mut properties = stored["properties"].as_array().into_iter().flatten();
    if properties.any(|one| one["type"] == property::CSV_METADATA) {
        Migration::CsvMetadata
    } else {
        Migration::None
    }
}

/// Whether a stored bundle has all that the entry has. The catalog's keeper may have added more.
fn has_same_content(stored: &Value, entry: &BundleEntry) -> Result<bool> {
    let new: Value = serde_json::from_str(&json::compact(entry))
        .map_err(|cause| Error::invalid(format!("the new entry cannot be compared: {cause}")))?;

    let has_all = ["properties", "relatedImages"].into_iter().all(|field| {
        let has: HashSet<&Value> = stored[field].as_array().into_iter().flatten().collect();
        new[field]
            .as_array()
            .into_iter()
            .flatten()
            .all(|item| has.contains(item))
    });
    Ok(has_all)
}
