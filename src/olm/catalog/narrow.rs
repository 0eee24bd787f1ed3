//! Cuts a catalog's outline down to a choice.

use super::{CatalogOutline, Choice, Content, Object};

impl CatalogOutline {
    pub(crate) fn narrowed(&self, choice: &Choice) -> Self {
        let objects = self
            .objects
            .iter()
            .filter_map(|object| narrow(object, choice));
        let faults = self
            .faults
            .iter()
            .filter(|fault| match choice.packages.get(&fault.package) {
                Some(kept) => fault.bundle.is_empty() || kept.has_bundle(&fault.bundle),
                None => fault.package.is_empty(),
            });
        Self {
            objects: objects.collect(),
            faults: faults.cloned().collect(),
        }
    }
}

fn narrow(object: &Object, choice: &Choice) -> Option<Object> {
    if !choice.keeps(object) {
        return None;
    }
    let mut object = object.clone();
    let Some(kept) = choice.packages.get(&object.package) else {
        return Some(object);
    };
    match &mut object.content {
        Content::Package { default_channel } => {
            default_channel.text = kept.default_channel.clone().unwrap_or_default()
        }
        Content::Channel { entries } => {
            entries.retain(|entry| kept.channels[&object.name.text].contains(&entry.name.text))
        }
        Content::Deprecations { references } => {
            references.retain(|(schema, name)| match schema.as_str() {
                "olm.bundle" => kept.has_bundle(&name.text),
                "olm.channel" => kept.channels.contains_key(&name.text),
                _ => true,
            });
            if references.is_empty() {
                return None;
            }
        }
        _ => {}
    }
    Some(object)
}
