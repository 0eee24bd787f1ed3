//! What a package's `olm.deprecations` refers to.

use super::defaults::ACROSS_OBJECTS;
use crate::lint::rules::shared::prelude::*;
use crate::olm::catalog::{CatalogOutline, Content, Package, Packages, schema};

pub(super) const RULES: &[Rule] = &[DEPRECATION_UNKNOWN];

const DEPRECATION_UNKNOWN: Rule = Rule {
    id: "catalog/deprecation-unknown",
    summary: "A deprecation refers to nothing in its package",
    reason: "No user would see the message. opm refuses the whole catalog, and its pod never \
             serves.",
    help: "give `olm.bundle` or `olm.channel` with a `name`, or `olm.package` with none",
    check: Check::Catalog(deprecation_unknown),
    fails: &[&[Edit::Catalog(
        "{schema: olm.deprecations, package: widget, entries: [{reference: {schema: olm.bundle, \
         name: widget.v9}, message: Gone}]}",
    )]],
    passes: &[&[Edit::Catalog(
        "{schema: olm.deprecations, package: widget, entries: [{reference: {schema: olm.bundle, \
         name: widget.v1}, message: Old}]}",
    )]],
    ..ACROSS_OBJECTS
};

fn deprecation_unknown(catalog: &CatalogOutline, packages: &Packages<'_>, cx: &mut Context<'_>) {
    for object in &catalog.objects {
        let Content::Deprecations { entries, .. } = &object.content else {
            continue;
        };
        let Some(package) = object.package.as_deref() else {
            continue;
        };

        for deprecation in entries {
            let name = deprecation.name.as_deref();
            // A reference without a schema is a malformed field.
            if let Some(schema) = &deprecation.schema
                && !(schema == schema::BUNDLE && catalog.has_unpulled_bundles)
                && !has_object(&packages[package], schema, name)
            {
                let name = quote(name.unwrap_or_default());
                let message = format!("the package has no {} named {name}", quote(schema));
                cx.report(deprecation.at.clone(), message);
            }
        }
    }
}

fn has_object(package: &Package<'_>, schema: &str, name: Option<&str>) -> bool {
    match (schema, name) {
        (schema::PACKAGE, None) => true,
        (schema::CHANNEL, Some(name)) => package.channels.contains_key(name),
        (schema::BUNDLE, Some(name)) => package.bundles.contains_key(name),
        _ => false,
    }
}
