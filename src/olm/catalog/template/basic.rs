//! `olm.template.basic`: a catalog's objects, in which each bundle is only its image.

use super::faults::TemplateFaults;
use super::pulled::{PulledBundles, RenderedTemplate};
use crate::kube::decode::{self, Discrepancy};
use crate::olm::catalog::names::schema;
use crate::yaml::Node;
use crate::yaml::write::json::{self, Sorted};

/// The fields that only the image can give.
const PULLED_FIELDS: [&str; 3] = ["package", "properties", "relatedImages"];

pub(super) fn is_bundle(entry: Node<'_>) -> bool {
    entry.field("schema").str() == schema::BUNDLE
}

/// Returns the images.
pub(super) fn check<'a>(root: Node<'a>, faults: &mut TemplateFaults) -> Vec<Node<'a>> {
    let mut images = Vec::new();
    for entry in faults.items(root, "entries") {
        let Some(schema) = faults.required(entry, "schema") else {
            continue;
        };

        match schema.str() {
            schema::BUNDLE => images.extend(check_bundle(entry, faults)),
            schema::PACKAGE | schema::CHANNEL => check_types(entry, faults),
            _ => {}
        }
    }
    images
}

fn check_bundle<'a>(entry: Node<'a>, faults: &mut TemplateFaults) -> Option<Node<'a>> {
    for field in PULLED_FIELDS {
        let given = entry.field(field);
        if !given.is_empty() || !given.str().is_empty() {
            let message = format!("in a basic template, a bundle has an `image` and no `{field}`");
            faults.add(given.key(), message);
        }
    }
    faults.image(entry, "image")
}

/// The objects need not make a whole catalog, but each must be one that opm can read.
fn check_types(entry: Node<'_>, faults: &mut TemplateFaults) {
    faults.required(entry, "name");
    for (node, difference) in decode::differences(entry, "CatalogObject") {
        if let Discrepancy::Mismatch { expected } = difference
            && node.id() != entry.field("name").id()
        {
            faults.add(node, format!("`{}` must be {expected}", node.path()));
        }
    }
}

pub(super) fn render(root: Node<'_>, bundles: &PulledBundles) -> RenderedTemplate {
    let objects = root.field("entries").items().map(|entry| {
        if is_bundle(entry) {
            json::compact(&bundles[entry.field("image").str()].entry)
        } else {
            json::compact(&Sorted(entry))
        }
    });

    RenderedTemplate {
        objects: objects.collect(),
        ..RenderedTemplate::default()
    }
}
