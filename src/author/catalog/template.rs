//! Adds a bundle's image to a template.

use serde_json::json;

use super::objects::NewObject;
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::olm::catalog::template::Template;
use crate::olm::catalog::{Addition, schema};
use crate::yaml::Node;
use crate::yaml::edit::{EditError, Editor};

/// The text of a basic template, with the image and the addition to its package.
pub(crate) fn add_to_basic(
    template: &Template,
    image: &str,
    package: &str,
    addition: &Addition,
    limits: &Limits,
) -> Result<Vec<u8>> {
    edited(template, limits, |editor, root| {
        let mut new_objects = Vec::new();

        if let Some(default_channel) = &addition.default_channel {
            match entry_with(root, schema::PACKAGE, &[("name", package)]) {
                Some(old) => editor.put_field(old, "defaultChannel", default_channel)?,
                None => new_objects.push(NewObject::Package {
                    name: package,
                    default_channel,
                }),
            }
        }

        for (name, entry) in &addition.entries {
            match entry_with(
                root,
                schema::CHANNEL,
                &[("name", name), ("package", package)],
            ) {
                Some(channel) => editor.append(channel, "entries", &[entry])?,
                None => new_objects.push(NewObject::Channel {
                    name,
                    package,
                    entries: [entry],
                }),
            }
        }

        if entry_with(root, schema::BUNDLE, &[("image", image)]).is_none() {
            new_objects.push(NewObject::BareBundle { image });
        }
        editor.append(root, "entries", &new_objects)
    })
}

fn entry_with<'a>(root: Node<'a>, schema: &str, fields: &[(&str, &str)]) -> Option<Node<'a>> {
    let mut of_schema = root
        .field("entries")
        .items_with("schema", schema)
        .into_iter();
    of_schema.find(|entry| {
        let mut fields = fields.iter();
        fields.all(|(field, value)| entry.field(field).str() == *value)
    })
}

/// The text of a semver template, with the image in this tier.
pub(crate) fn add_to_tier(
    template: &Template,
    image: &str,
    name: &str,
    limits: &Limits,
) -> Result<Vec<u8>> {
    edited(template, limits, |editor, root| {
        let tier = root.field(name);
        if tier.field("bundles").item_with("image", image).is_some() {
            return Ok(());
        }

        let new = [json!({spelt_for(root, "image"): image})];
        let bundles = spelt_for(root, "bundles");
        if tier.is_map() {
            editor.append(tier, &bundles, &new)
        } else if tier.is_present() {
            editor.set(tier, &json!({bundles: new}).to_string())
        } else {
            editor.add_entry(root, &spelt_for(root, name), &json!({bundles: new}))
        }
    })
}

/// Many templates write every key with a capital.
fn spelt_for(root: Node<'_>, key: &str) -> String {
    if root.get("Schema").is_present() {
        key[..1].to_uppercase() + &key[1..]
    } else {
        key.to_owned()
    }
}

/// The text of a template, with another image wherever it has `old`.
pub(crate) fn replace_image(
    template: &Template,
    old: &str,
    new: &str,
    limits: &Limits,
) -> Result<Vec<u8>> {
    edited(template, limits, |editor, root| {
        let of_tiers = root.children().map(|tier| tier.field("bundles"));
        of_tiers
            .chain([root.field("entries")])
            .flat_map(|list| list.items_with("image", old))
            .try_for_each(|bundle| editor.set_text(bundle.field("image"), new))
    })
}

fn edited<'a>(
    template: &'a Template,
    limits: &Limits,
    step: impl FnOnce(&mut Editor<'a>, Node<'a>) -> Result<(), EditError>,
) -> Result<Vec<u8>> {
    let document = template.document();

    let mut editor = Editor::new(document);
    step(&mut editor, document.root())
        .and_then(|()| editor.finish(limits))
        .map_err(|cause| cause.about("the template", document.path()))
}
