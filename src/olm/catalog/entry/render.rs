//! Puts a bundle's entry together.

use std::collections::BTreeSet;

use serde::Serialize;

use super::omissions::{EntryWarning, omissions};
use super::properties::{self, EntryProperty};
use super::refusals::renderable;
use crate::base::error::Result;
use crate::base::hint::CatalogHint;
use crate::base::observer::Observer;
use crate::base::reference::Reference;
use crate::olm::bundle::images::Role;
use crate::olm::bundle::{Bundle, Csv};
use crate::olm::catalog::names::schema;
use crate::olm::catalog::object::ObjectOrder;
use crate::olm::catalog::write::Migration;
use crate::yaml::write::json;

/// A bundle's `olm.bundle` object. It serializes to what opm writes.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct BundleEntry {
    schema: &'static str,
    pub(crate) name: String,
    pub(crate) package: String,
    /// opm writes an empty one for none.
    image: String,
    properties: Vec<EntryProperty>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    related_images: Vec<EntryImage>,
    /// What the entry lacks of the bundle. opm drops the same without a word.
    #[serde(skip)]
    pub(crate) warnings: Vec<EntryWarning>,
}

#[derive(Serialize)]
struct EntryImage {
    /// opm writes an empty one for none.
    name: String,
    image: String,
}

impl BundleEntry {
    pub(crate) fn order(&self) -> ObjectOrder<'_> {
        ObjectOrder::of_bundle(&self.package, &self.name)
    }

    /// `target` is what the user calls the bundle.
    pub(crate) fn tell_warnings(&self, target: &str, observer: &Observer) {
        for warning in &self.warnings {
            let message = format!("{target}: {}", warning.message);
            match &warning.hint {
                Some(hint) => observer.warn_with_hint(&message, hint.clone()),
                None => observer.warn(&message),
            }
        }
    }
}

impl Bundle {
    /// The bundle's entry in a file-based catalog: one JSON object, as `opm render` prints it.
    ///
    /// `image` is the reference that the bundle's image is pushed to. The entry holds every
    /// manifest. Requires the feature `catalog`.
    ///
    /// Fails if `image` is no reference, or the bundle has a fault for which opm makes no entry.
    /// [`Validator`](crate::Validator) finds those faults, and the files that an entry leaves out.
    ///
    /// ```
    /// let bundle = olm_bundle::Bundle::from_dir("fixtures/widget")?;
    /// let entry = bundle.catalog_entry("registry.example/acme/widget-bundle:v1.2.0")?;
    /// assert!(entry.contains(r#""name": "widget-operator.v1.2.0""#));
    /// # Ok::<(), olm_bundle::Error>(())
    /// ```
    #[cfg(feature = "catalog")]
    pub fn catalog_entry(&self, image: &str) -> Result<String> {
        image.parse::<Reference>()?;
        let entry = self.render(Some(image), Migration::None)?;
        Ok(json::indented(&entry))
    }

    /// The entry for this bundle as `image`. An error is the bundle's fault.
    pub(crate) fn render(&self, image: Option<&str>, migration: Migration) -> Result<BundleEntry> {
        let (package, csv) =
            renderable(self).map_err(|error| error.with_hint(CatalogHint::SeeEachFault))?;
        let mut warnings = omissions(self);

        let mut properties = properties::declared(self, package, csv, &mut warnings);
        let related_images = related_images(csv, image);
        warn_of_unrelated_images(csv, &related_images, &mut warnings);

        match (migration, image) {
            (Migration::CsvMetadata, Some(_)) => properties.push(properties::metadata(csv)),
            (Migration::None, _) => properties.extend(properties::manifests(self)),
            // With neither an image nor its manifests, OLM could not install the bundle.
            (Migration::CsvMetadata, None) => {
                properties.extend(properties::manifests(self));
                warnings.push(EntryWarning {
                    message: "its manifests stay in the entry, since it has no image".to_owned(),
                    hint: Some(CatalogHint::NameImage),
                });
            }
        }

        Ok(BundleEntry {
            schema: schema::BUNDLE,
            name: csv.name().text().into_owned(),
            package: package.to_owned(),
            image: image.unwrap_or_default().to_owned(),
            properties,
            related_images,
            warnings,
        })
    }
}

/// The images that the CSV lists, those that its containers run, and the bundle's own.
fn related_images(csv: Csv<'_>, own: Option<&str>) -> Vec<EntryImage> {
    let mut related = Vec::new();
    for entry in csv.spec("relatedImages").items() {
        related.push(EntryImage {
            name: entry.field("name").text().into_owned(),
            image: entry.field("image").text().into_owned(),
        });
    }

    let mut unnamed = BTreeSet::from_iter(own.map(str::to_owned));
    if csv.spec("install.strategy").text() == "deployment" {
        for used in csv.images() {
            if matches!(used.role, Role::Container | Role::InitContainer) {
                unnamed.insert(used.reference.into_owned());
            }
        }
    }

    for entry in &related {
        unnamed.remove(&entry.image);
    }
    for image in unnamed {
        related.push(EntryImage {
            name: String::new(),
            image,
        });
    }

    related.sort_by(|a, b| a.image.cmp(&b.image).then(a.name.cmp(&b.name)));
    related
}

/// The list is sorted by image.
fn is_listed(related: &[EntryImage], image: &str) -> bool {
    related
        .binary_search_by_key(&image, |listed| &listed.image)
        .is_ok()
}

fn warn_of_unrelated_images(
    csv: Csv<'_>,
    related: &[EntryImage],
    warnings: &mut Vec<EntryWarning>,
) {
    for used in csv.unlisted_images() {
        if is_listed(related, &used.reference) {
            continue;
        }
        let message = format!(
            "{} ({}) is not among the related images, so a mirror of the catalog will lack it",
            used.reference,
            used.place()
        );
        warnings.push(EntryWarning {
            message,
            hint: Some(CatalogHint::PinToRelate),
        });
    }
}
