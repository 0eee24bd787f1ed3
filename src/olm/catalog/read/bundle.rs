//! Reads an `olm.bundle` object.

use std::collections::BTreeMap;

use super::properties::{PropertyFault, PropertyValue, decode};
use super::reader::{ObjectReader, subject_of};
use super::spanned::Spanned;
use crate::base::reference::Reference;
use crate::base::wording::quote;
use crate::olm::bundle::{Api, Rank};
use crate::olm::catalog::names::property;
use crate::olm::catalog::object::{
    CatalogBundle, CsvTraits, FaultKind, LocatedText, Need, RelatedImage,
};

/// `None` if the bundle has no name.
pub(super) fn read_bundle(
    reader: &mut ObjectReader<'_>,
    root: Spanned<'_>,
) -> Option<CatalogBundle> {
    let name = reader.required_text(root, "name", "the bundle");
    let subject = subject_of("the bundle", name.as_ref().map(LocatedText::as_str));
    let package = reader.required_string(root, "package", &subject);
    let properties = reader.list(root, "properties", &subject);

    // A bundle whose manifests stand in the catalog needs no image.
    let image = if count_of_type(&properties, property::OBJECT) > 0 {
        reader.optional_string(root, "image", &subject)
    } else {
        reader.required_string(root, "image", &subject)
    };

    let declared = read_properties(reader, &properties, package.as_deref(), &subject);
    let versions = count_of_type(&properties, property::PACKAGE);
    if versions != 1 {
        let message =
            format!("{subject} has {versions} properties `olm.package`, and needs exactly one");
        reader.complain(root.field("name"), message);
    }

    if let (Some(name), Some(package), Some((version, Some(release)))) =
        (&name, &package, &declared.rank)
        && let required = format!("{package}-v{version}-{release}")
        && name.text != required
    {
        let message = format!("{subject} has a release, so its name must be `{required}`");
        reader.overlooked(|reader| reader.complain(root.field("name"), message));
    }

    let related_images = read_related_images(reader, root, &subject);
    check_references(reader, root);

    Some(CatalogBundle {
        name: name?,
        package,
        image,
        related_images,
        blank_related: names_without_image(root),
        rank: declared.rank,
        provides: declared.provides,
        requires: declared.requires,
        has_constraint: count_of_type(&properties, property::CONSTRAINT) > 0,
        csv: declared.csv,
    })
}

fn count_of_type(properties: &[Spanned<'_>], wanted: &str) -> usize {
    properties
        .iter()
        .filter(|property| property.field("type").as_str() == Some(wanted))
        .count()
}

/// What a bundle's properties say of it.
#[derive(Default)]
struct DeclaredFacts {
    rank: Option<Rank>,
    provides: Vec<Api>,
    requires: Vec<Need>,
    csv: Option<CsvTraits>,
}

fn read_properties(
    reader: &mut ObjectReader<'_>,
    properties: &[Spanned<'_>],
    package: Option<&str>,
    subject: &str,
) -> DeclaredFacts {
    let property_subject = format!("a property of {subject}");

    let mut declared = DeclaredFacts::default();
    for &property in properties {
        let Some(type_name) = reader.required_string(property, "type", &property_subject) else {
            continue;
        };
        let place = property.field("type");

        match decode(&type_name, property.field("value"), package) {
            Ok(PropertyValue::Rank(rank)) => declared.rank = Some(rank),
            Ok(PropertyValue::Provides(api)) => declared.provides.push(api),
            Ok(PropertyValue::Requires(requirements)) => {
                for requirement in requirements {
                    let at = reader.locate(place);
                    declared.requires.push(Need { requirement, at });
                }
            }
            Ok(PropertyValue::Csv(traits)) => declared.csv = Some(traits),
            Ok(PropertyValue::Other) => {}
            Err(fault) => {
                let message = format!("the property {} of {subject} {fault}", quote(&type_name));
                if fault.is_overlooked() {
                    reader.overlooked(|reader| reader.complain(place, message));
                } else {
                    reader.complain(place, message);
                }

                // A filter still needs the version.
                if let PropertyFault::MalformedRelease { version, .. } = fault {
                    declared.rank = Some((version, None));
                }
            }
        }
    }

    declared.provides.sort();
    declared
}

fn read_related_images(
    reader: &mut ObjectReader<'_>,
    root: Spanned<'_>,
    subject: &str,
) -> Vec<RelatedImage> {
    let mut related_images = Vec::new();
    for related in reader.list(root, "relatedImages", subject) {
        let name = reader.optional_string(related, "name", "a related image");
        if let Some(image) = reader.optional_string(related, "image", "a related image") {
            related_images.push(RelatedImage { name, image });
        }
    }
    related_images
}

/// An entry with neither name nor image stands for nothing: opm writes one for a directory.
fn names_without_image(root: Spanned<'_>) -> Vec<String> {
    let mut names = Vec::new();
    for related in root.field("relatedImages").items() {
        if related.field("image").as_given_str().is_none()
            && let Some(name) = related.field("name").as_given_str()
        {
            names.push(name.to_owned());
        }
    }
    names
}

/// Notes each malformed image once, since the bundle's own is usually among the related ones too.
fn check_references(reader: &mut ObjectReader<'_>, root: Spanned<'_>) {
    let mut owners = vec![root];
    owners.extend(root.field("relatedImages").items());

    let mut places = BTreeMap::new();
    for owner in owners {
        let place = owner.field("image");
        if let Some(image) = place.as_given_str() {
            places.entry(image).or_insert(place);
        }
    }

    for (image, place) in places {
        if let Err(cause) = Reference::parse(image) {
            let message = format!("{} is not an image reference: {cause}", quote(image));
            reader.note(FaultKind::Image, place, message);
        }
    }
}
