//! The objects of all rendered targets, as one stream of text in opm's order.

use serde_json::Value;
use serde_json::value::RawValue;

use crate::base::error::{Error, Result};
use crate::base::hint::CatalogHint;
use crate::disk::catalog::{Catalog, convert_in_batches};
use crate::olm::catalog::write::Migration;
use crate::olm::catalog::{BundleEntry, Object, ObjectOrder};
use crate::yaml::write::{json, to_document};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum ObjectSyntax {
    Json,
    Yaml,
}

pub(super) enum RenderedTarget {
    Bundle(BundleEntry),
    Catalog(Catalog),
    /// Its bundles are in their final form.
    Template(Catalog),
}

/// What was read, ready to be written.
pub(crate) struct Rendering {
    targets: Vec<RenderedTarget>,
    /// For the catalogs' bundles. An entry is made in its final form.
    migration: Migration,
}

/// One object to write.
#[derive(Clone, Copy)]
enum RenderedObject<'a> {
    Entry(&'a BundleEntry),
    Stored {
        catalog: &'a Catalog,
        object: &'a Object,
        migration: Migration,
    },
}

impl Rendering {
    pub(super) fn new(migration: Migration) -> Self {
        Self {
            targets: Vec::new(),
            migration,
        }
    }

    pub(super) fn add(&mut self, target: RenderedTarget) {
        self.targets.push(target);
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.objects().is_empty()
    }

    /// Hands `write` the text of every object, a few at a time.
    pub(crate) fn write(
        &self,
        syntax: ObjectSyntax,
        write: impl FnMut(&[String]) -> Result<()>,
    ) -> Result<()> {
        let mut objects = self.objects();
        objects.sort_by_key(|object| object.order());

        convert_in_batches(
            &objects,
            |object| match syntax {
                ObjectSyntax::Json => object.indented_json(),
                ObjectSyntax::Yaml => to_yaml(&object.compact_json()?),
            },
            write,
        )
    }

    fn objects(&self) -> Vec<RenderedObject<'_>> {
        let mut objects = Vec::new();
        for target in &self.targets {
            let (catalog, migration) = match target {
                RenderedTarget::Bundle(entry) => {
                    objects.push(RenderedObject::Entry(entry));
                    continue;
                }
                RenderedTarget::Catalog(catalog) => (catalog, self.migration),
                RenderedTarget::Template(catalog) => (catalog, Migration::None),
            };
            for object in &catalog.outline().objects {
                objects.push(RenderedObject::Stored {
                    catalog,
                    object,
                    migration,
                });
            }
        }
        objects
    }
}

impl<'a> RenderedObject<'a> {
    fn order(self) -> ObjectOrder<'a> {
        match self {
            Self::Entry(entry) => entry.order(),
            Self::Stored { object, .. } => object.order(),
        }
    }

    fn indented_json(self) -> Result<String> {
        match self {
            Self::Entry(entry) => Ok(json::indented(entry)),
            Self::Stored {
                catalog,
                object,
                migration,
            } => catalog.indented_json_of(object, migration),
        }
    }

    fn compact_json(self) -> Result<Box<RawValue>> {
        match self {
            Self::Entry(entry) => Ok(json::to_raw(entry)),
            Self::Stored {
                catalog,
                object,
                migration,
            } => catalog.json_of(object, migration),
        }
    }
}

/// As in opm, YAML is made from the JSON, and so has its keys sorted.
fn to_yaml(json: &RawValue) -> Result<String> {
    let document = match serde_json::from_str::<Value>(json.get()) {
        Ok(value) => to_document(&value),
        Err(cause) => {
            let message = format!("an object cannot be written as YAML: {cause}");
            Err(Error::invalid(message).with_source(cause))
        }
    };
    document.map_err(|error| error.with_hint(CatalogHint::UseJson))
}
