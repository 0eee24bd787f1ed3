//! Cuts a catalog's outline down to a choice.

use super::choice::{Choice, KeptPackage};
use super::names::schema;
use super::object::{CatalogFault, Content, Deprecation, Object};
use super::outline::CatalogOutline;

impl CatalogOutline {
    /// The objects that a choice keeps, as they will be written, and their faults.
    pub(crate) fn narrowed(&self, choice: &Choice) -> Self {
        let objects = self.objects.iter();
        let faults = self.faults.iter();
        Self {
            objects: objects
                .filter_map(|object| narrow(object, choice))
                .collect(),
            faults: faults
                .filter(|fault| concerns(fault, choice))
                .cloned()
                .collect(),
            // A part is served from a new image, whose command names no cache.
            missing_cache: None,
            has_unpulled_bundles: self.has_unpulled_bundles,
        }
    }
}

/// `None` if nothing is left of the object.
fn narrow(object: &Object, choice: &Choice) -> Option<Object> {
    if !choice.keeps(object) {
        return None;
    }
    let mut narrowed = object.clone();
    let Some(package) = &object.package else {
        return Some(narrowed);
    };
    let kept = choice.packages.get(package)?;

    narrowed.is_narrowed = true;
    match &mut narrowed.content {
        Content::Package(declaration) => {
            if let Some(declared) = &mut declaration.default_channel
                && let Some(chosen) = &kept.default_channel
            {
                declared.text.clone_from(chosen);
            }
        }
        Content::Channel(channel) => {
            let names = kept.channels().get(&channel.name.text)?;
            channel
                .entries
                .retain(|entry| names.contains(&entry.name.text));
        }
        Content::Deprecations { entries, .. } => {
            entries.retain(|deprecation| still_applies(deprecation, kept));
            if entries.is_empty() {
                return None;
            }
        }
        Content::Bundle(_) | Content::Other { .. } => {}
    }
    Some(narrowed)
}

fn still_applies(deprecation: &Deprecation, kept: &KeptPackage) -> bool {
    let name = deprecation.name.as_deref();
    match deprecation.schema.as_deref() {
        Some(schema::BUNDLE) => name.is_some_and(|name| kept.has_bundle(name)),
        Some(schema::CHANNEL) => name.is_some_and(|name| kept.channels().contains_key(name)),
        _ => true,
    }
}

fn concerns(fault: &CatalogFault, choice: &Choice) -> bool {
    // A piece that does not parse could have been of any package.
    let Some(package) = &fault.package else {
        return true;
    };
    let Some(kept) = choice.packages.get(package) else {
        return false;
    };
    fault
        .bundle
        .as_ref()
        .is_none_or(|name| kept.has_bundle(name))
}
