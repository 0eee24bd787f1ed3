//! Whether a package's objects fit together: each is there once, and each name leads somewhere.

use std::collections::BTreeSet;

use super::defaults::{ACROSS_OBJECTS, CATALOG_ERROR};
use crate::lint::rules::shared::prelude::*;
use crate::olm::catalog::{CatalogOutline, ChannelEntry, Object, Package, Packages};

pub(super) const RULES: &[Rule] = &[
    DUPLICATE,
    PACKAGE_MISSING,
    DEFAULT_CHANNEL_UNKNOWN,
    ENTRY_WITHOUT_BUNDLE,
    BUNDLE_WITHOUT_CHANNEL,
];

fn objects_of_olm(catalog: &CatalogOutline) -> impl Iterator<Item = &Object> {
    catalog
        .objects
        .iter()
        .filter(|object| object.is_read_by_olm())
}

/// The others are left to `catalog/package-missing`.
fn declared<'a>(packages: &'a Packages<'a>) -> impl Iterator<Item = &'a Package<'a>> {
    packages
        .values()
        .filter(|package| package.declaration.is_some())
}

fn entries_of<'a>(package: &'a Package<'a>) -> impl Iterator<Item = &'a ChannelEntry> {
    package
        .channels
        .values()
        .flat_map(|channel| &channel.entries)
}

const DUPLICATE: Rule = Rule {
    id: "catalog/duplicate",
    summary: "A package, channel, bundle, version, entry or list of deprecations appears twice",
    reason: "opm cannot tell which of the two is meant. It refuses the whole catalog, and its pod \
             never serves.",
    help: "remove one of the two, or give it another name or version",
    check: Check::Catalog(duplicate),
    fails: &[
        &[Edit::Catalog(
            "{schema: olm.package, name: widget, defaultChannel: stable}",
        )],
        &[Edit::Catalog(
            "{schema: olm.channel, package: widget, name: stable, entries: [{name: widget.v1}]}",
        )],
        &[Edit::Catalog(
            "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v1}, \
             {name: widget.v1}]}",
        )],
        &[Edit::Catalog(
            "{schema: olm.bundle, package: widget, name: other, properties: [{type: olm.package, \
             value: {packageName: widget, version: 1.0.0}}]}",
        )],
    ],
    ..CATALOG_ERROR
};

fn duplicate(catalog: &CatalogOutline, packages: &Packages<'_>, cx: &mut Context<'_>) {
    for Duplicate { first, again } in duplicates(objects_of_olm(catalog), Object::order) {
        let package = quote(again.package.as_deref().unwrap_or_default());
        let message = format!("this object of {package} is also at {}", first.location());
        cx.report(again.location().clone(), message);
    }

    for package in packages.values() {
        duplicate_entries(package, cx);
        duplicate_versions(package, cx);
    }
}

fn duplicate_entries(package: &Package<'_>, cx: &mut Context<'_>) {
    for channel in package.channels.values() {
        for Duplicate { again, .. } in duplicates(&channel.entries, |entry| &entry.name.text) {
            let message = format!("the channel has {} twice", quote(&again.name.text));
            cx.report(again.name.at.clone(), message);
        }
    }
}

fn duplicate_versions(package: &Package<'_>, cx: &mut Context<'_>) {
    let bundles = package.bundles.values().copied();
    for Duplicate { first, again } in duplicates(bundles, |bundle| &bundle.rank) {
        if let Some(version) = again.version() {
            let message = format!("{} has the version {version} too", quote(&first.name.text));
            cx.report(again.name.at.clone(), message);
        }
    }
}

const PACKAGE_MISSING: Rule = Rule {
    id: "catalog/package-missing",
    summary: "A channel, bundle or list of deprecations is of a package that the catalog does \
              not declare",
    reason: "The `olm.package` object is what makes a package exist. opm refuses the whole \
             catalog, and its pod never serves.",
    help: "add an `olm.package` object with that `name` and a `defaultChannel`",
    check: Check::Catalog(package_missing),
    fails: &[&[Edit::Catalog(
        "{schema: olm.channel, package: gadget, name: stable, entries: [{name: gadget.v1}]}",
    )]],
    ..ACROSS_OBJECTS
};

fn package_missing(catalog: &CatalogOutline, packages: &Packages<'_>, cx: &mut Context<'_>) {
    let mut reported = BTreeSet::new();
    for object in objects_of_olm(catalog) {
        let Some(name) = object.package.as_deref() else {
            continue;
        };
        if packages[name].declaration.is_none() && reported.insert(name) {
            let message = format!("no `olm.package` is named {}", quote(name));
            cx.report(object.location().clone(), message);
        }
    }
}

const DEFAULT_CHANNEL_UNKNOWN: Rule = Rule {
    id: "catalog/default-channel-unknown",
    summary: "A package's default channel does not exist",
    reason: "A Subscription that names no channel gets the default one. opm refuses the whole \
             catalog, and its pod never serves.",
    help: "name one of the package's channels, or add that channel",
    check: Check::Catalog(default_channel_unknown),
    fails: &[&[Edit::Catalog(
        "{schema: olm.package, name: gadget, defaultChannel: stable}",
    )]],
    ..ACROSS_OBJECTS
};

fn default_channel_unknown(_: &CatalogOutline, packages: &Packages<'_>, cx: &mut Context<'_>) {
    for package in packages.values() {
        if let Some(declaration) = package.declaration
            && let Some(default) = &declaration.default_channel
            && !package.channels.contains_key(default.as_str())
        {
            let known = if package.channels.is_empty() {
                "no channels at all".to_owned()
            } else {
                list(package.channels.keys().map(|name| quote(name)), "and")
            };
            let name = quote(&default.text);
            let message = format!("the default channel is {name}, but the package has {known}");
            cx.report(default.at.clone(), message);
        }
    }
}

const ENTRY_WITHOUT_BUNDLE: Rule = Rule {
    id: "catalog/entry-without-bundle",
    summary: "A channel's entry names no bundle of its package",
    reason: "There is nothing to install for that entry. opm refuses the whole catalog, and its \
             pod never serves.",
    help: "add the bundle with `bundle add`, or remove the entry",
    check: Check::Catalog(entry_without_bundle),
    fails: &[&[Edit::Catalog(
        "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v9}]}",
    )]],
    ..ACROSS_OBJECTS
};

fn entry_without_bundle(catalog: &CatalogOutline, packages: &Packages<'_>, cx: &mut Context<'_>) {
    if catalog.has_unpulled_bundles {
        return;
    }

    for package in declared(packages) {
        for entry in entries_of(package) {
            if !package.bundles.contains_key(entry.name.as_str()) {
                let message = format!("the package has no bundle {}", quote(&entry.name.text));
                cx.report(entry.name.at.clone(), message);
            }
        }
    }
}

const BUNDLE_WITHOUT_CHANNEL: Rule = Rule {
    id: "catalog/bundle-without-channel",
    summary: "A bundle is in no channel",
    reason: "Users subscribe to channels, so nobody could install the bundle. opm refuses the \
             whole catalog, and its pod never serves.",
    help: "add an entry for it to a channel, or remove it",
    check: Check::Catalog(bundle_without_channel),
    fails: &[&[Edit::Catalog(
        "{schema: olm.bundle, package: widget, name: widget.v4}",
    )]],
    ..ACROSS_OBJECTS
};

fn bundle_without_channel(_: &CatalogOutline, packages: &Packages<'_>, cx: &mut Context<'_>) {
    for package in declared(packages) {
        let listed: BTreeSet<&str> = entries_of(package)
            .map(|entry| entry.name.as_str())
            .collect();

        for (name, bundle) in &package.bundles {
            if !listed.contains(name) {
                let message = format!("no channel has an entry for {}", quote(name));
                cx.report(bundle.name.at.clone(), message);
            }
        }
    }
}
