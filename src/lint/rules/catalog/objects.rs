//! A file-based catalog.

use std::collections::BTreeSet;

use crate::lint::report::Severity;
use crate::lint::rules::shared::prelude::*;
use crate::olm::catalog::{
    CatalogOutline, Content, FaultKind, Object, Packages, Requirement, graph_of,
};

pub(crate) const RULES: &[Rule] = &[
    UNPARSABLE,
    FIELD_INVALID,
    IMAGE_INVALID,
    STRAY_SPACE,
    SCHEMA_UNKNOWN,
    DUPLICATE,
    PACKAGE_MISSING,
    DEFAULT_CHANNEL_UNKNOWN,
    ENTRY_WITHOUT_BUNDLE,
    BUNDLE_WITHOUT_CHANNEL,
    CHANNEL_CYCLE,
    CHANNEL_HEADS,
    ENTRY_STRANDED,
    DEPRECATION_UNKNOWN,
    DEPENDENCY_UNMET,
    DEPENDENCY_OUTSIDE,
];

const CATALOG_ERROR: Rule = Rule {
    when: When::Applicable,
    reason: "opm refuses the whole catalog, so its pod never starts to serve.",
    passes: &[&[Edit::Catalog("")]],
    ..Rule::ERROR
};
/// A broken object may be the one that these miss.
const ACROSS_OBJECTS: Rule = Rule {
    yields_to: &["catalog/unparsable"],
    ..CATALOG_ERROR
};
const CATALOG_WARNING: Rule = Rule {
    severity: Severity::Warning,
    ..ACROSS_OBJECTS
};

fn report_faults(catalog: &CatalogOutline, kind: FaultKind, cx: &mut Context<'_>) {
    cx.report_all(
        catalog
            .faults
            .iter()
            .filter(|fault| fault.kind == kind)
            .map(|fault| (fault.at.clone(), fault.message.clone())),
    );
}

fn channels<'a>(packages: &Packages<'a>) -> impl Iterator<Item = &'a Object> {
    packages
        .values()
        .flat_map(|package| package.channels.values().copied())
}

const UNPARSABLE: Rule = Rule {
    id: "catalog/unparsable",
    summary: "A file of the catalog is not a stream of JSON objects or YAML documents",
    help: "mend it; if it is no part of the catalog, list it in `.indexignore`",
    check: Check::Catalog(|catalog, _, cx| report_faults(catalog, FaultKind::Syntax, cx)),
    fails: &[
        &[Edit::Catalog("How to add a release")],
        &[Edit::Catalog("schema: [olm.bundle")],
    ],
    ..CATALOG_ERROR
};

const FIELD_INVALID: Rule = Rule {
    id: "catalog/field-invalid",
    summary: "An object lacks a field that its schema requires, or has a malformed one",
    help: "give the field as its schema has it; `bundle render` writes a bundle's entry, and `.indexignore` lists files that are no part of the catalog",
    check: Check::Catalog(|catalog, _, cx| report_faults(catalog, FaultKind::Field, cx)),
    fails: &[
        &[Edit::Catalog("{schema: olm.package, name: gadget}")],
        &[Edit::Catalog("{name: gadget}")],
        &[Edit::Catalog(
            "{schema: olm.package, name: gadget.io, defaultChannel: stable}",
        )],
        &[Edit::Catalog(
            "{schema: olm.package, name: gadget, defaultChannel: stable, icon: {base64data: '<svg/>'}}",
        )],
        &[Edit::CatalogProperty(
            "{type: olm.bundle.object, value: {data: '{}'}}",
        )],
        &[Edit::CatalogProperty(
            "{type: olm.csv.metadata, value: {keywords: gears}}",
        )],
        &[Edit::CatalogProperty(
            "{type: olm.csv.metadata, value: {annotations: {certified: false}}}",
        )],
        &[Edit::Catalog("{schema: acme.note, name: a, Name: b}")],
        &[Edit::Catalog(
            "{schema: olm.channel, package: widget, name: 1.2, entries: [{name: widget.v1}]}",
        )],
        &[Edit::Catalog(
            "{schema: olm.channel, package: widget, name: fast, entries: []}",
        )],
        &[Edit::Catalog(
            "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v1, skipRange: soon}]}",
        )],
        &[Edit::Catalog(
            "{schema: olm.bundle, package: widget, name: widget.v4, image: registry.example/widget:v4}",
        )],
        &[Edit::CatalogProperty(
            "{type: olm.package.required, value: {packageName: gadget}}",
        )],
        &[Edit::CatalogProperty("{type: acme.tier}")],
    ],
    ..CATALOG_ERROR
};

const IMAGE_INVALID: Rule = Rule {
    id: "catalog/image-invalid",
    summary: "A bundle's image, or a related one, is not an image reference",
    reason: "It can be neither pulled nor mirrored.",
    help: "write HOST/PATH:TAG or HOST/PATH@sha256:DIGEST",
    check: Check::Catalog(|catalog, _, cx| report_faults(catalog, FaultKind::Image, cx)),
    fails: &[&[Edit::Catalog(
        "{schema: olm.bundle, package: widget, name: widget.v4, image: 'registry.example/Widget:v4'}",
    )]],
    ..CATALOG_ERROR
};

const STRAY_SPACE: Rule = Rule {
    id: "catalog/stray-space",
    summary: "A key or a word has a no-break or zero-width space",
    reason: "It comes with text that is copied from a page. It counts as a letter, so the key is ignored, or the name matches nothing.",
    help: "type the line again",
    yields_to: &[],
    check: Check::Catalog(|catalog, _, cx| report_faults(catalog, FaultKind::Space, cx)),
    fails: &[&[Edit::Catalog("{schema: acme.note, \u{a0}package: widget}")]],
    ..CATALOG_WARNING
};

const SCHEMA_UNKNOWN: Rule = Rule {
    id: "catalog/schema-unknown",
    summary: "A schema starts with `olm.`, but is none of OLM's",
    reason: "The object is passed over, so a misspelt schema or a template that was not rendered goes unnoticed.",
    help: "write `olm.package`, `olm.channel`, `olm.bundle` or `olm.deprecations`",
    check: Check::Catalog(|catalog, _, cx| {
        for object in &catalog.objects {
            if let Content::Other { schema } = &object.content
                && schema.text.to_lowercase().starts_with("olm.")
            {
                cx.report(
                    schema.at.clone(),
                    format!("OLM does not read the schema {}", quote(&schema.text)),
                );
            }
        }
    }),
    fails: &[&[Edit::Catalog("{schema: olm.channels, package: widget}")]],
    passes: &[&[Edit::Catalog("{schema: acme.note, package: widget}")]],
    ..CATALOG_WARNING
};

const DUPLICATE: Rule = Rule {
    id: "catalog/duplicate",
    summary: "A package, channel, bundle, version, entry or list of deprecations stands twice",
    help: "keep one",
    check: Check::Catalog(duplicate),
    fails: &[
        &[Edit::Catalog(
            "{schema: olm.package, name: widget, defaultChannel: stable}",
        )],
        &[Edit::Catalog(
            "{schema: olm.channel, package: widget, name: stable, entries: [{name: widget.v1}]}",
        )],
        &[Edit::Catalog(
            "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v1}, {name: widget.v1}]}",
        )],
        &[Edit::Catalog(
            "{schema: olm.bundle, package: widget, name: other, properties: [{type: olm.package, value: {packageName: widget, version: 1.0.0}}]}",
        )],
    ],
    ..CATALOG_ERROR
};

fn duplicate(catalog: &CatalogOutline, packages: &Packages<'_>, cx: &mut Context<'_>) {
    let known = catalog
        .objects
        .iter()
        .filter(|object| !matches!(object.content, Content::Other { .. }));
    for (object, first) in repeats(known, Object::order) {
        cx.report(
            object.name.at.clone(),
            format!(
                "this object of {} is also at {}",
                quote(&object.package),
                first.name.at
            ),
        );
    }
    for (entry, _) in
        channels(packages).flat_map(|channel| repeats(channel.entries(), |entry| &entry.name.text))
    {
        cx.report(
            entry.name.at.clone(),
            format!("the channel has {} twice", quote(&entry.name.text)),
        );
    }
    for package in packages.values() {
        let ranked = package
            .bundles
            .values()
            .filter_map(|bundle| Some((*bundle, bundle.facts()?.rank.as_ref()?)));
        for ((bundle, rank), (first, _)) in repeats(ranked, |(_, rank)| rank) {
            cx.report(
                bundle.name.at.clone(),
                format!("{} has the version {} too", quote(&first.name.text), rank.0),
            );
        }
    }
}

const PACKAGE_MISSING: Rule = Rule {
    id: "catalog/package-missing",
    summary: "A channel, bundle or list of deprecations is of a package that the catalog does not declare",
    help: "add an `olm.package` object with that `name` and a `defaultChannel`",
    check: Check::Catalog(|catalog, packages, cx| {
        let mut told = BTreeSet::new();
        for object in catalog
            .objects
            .iter()
            .filter(|object| !matches!(object.content, Content::Other { .. }))
        {
            if packages
                .get(&*object.package)
                .is_some_and(|package| package.own.is_none())
                && told.insert(&object.package)
            {
                cx.report(
                    object.name.at.clone(),
                    format!("no `olm.package` is named {}", quote(&object.package)),
                );
            }
        }
    }),
    fails: &[&[Edit::Catalog(
        "{schema: olm.channel, package: gadget, name: stable, entries: [{name: gadget.v1}]}",
    )]],
    ..ACROSS_OBJECTS
};

const DEFAULT_CHANNEL_UNKNOWN: Rule = Rule {
    id: "catalog/default-channel-unknown",
    summary: "A package's default channel does not exist",
    help: "name one of the package's channels, or add that channel",
    check: Check::Catalog(|_, packages, cx| {
        for package in packages.values() {
            if let Some(Content::Package { default_channel }) = package.own.map(|own| &own.content)
                && !default_channel.text.is_empty()
                && !package.channels.contains_key(&*default_channel.text)
            {
                let has = if package.channels.is_empty() {
                    "none".into()
                } else {
                    list(package.channels.keys().map(|name| quote(name)), "and")
                };
                cx.report(
                    default_channel.at.clone(),
                    format!(
                        "the package has no channel {}; it has {has}",
                        quote(&default_channel.text)
                    ),
                );
            }
        }
    }),
    fails: &[&[Edit::Catalog(
        "{schema: olm.package, name: gadget, defaultChannel: stable}",
    )]],
    ..ACROSS_OBJECTS
};

const ENTRY_WITHOUT_BUNDLE: Rule = Rule {
    id: "catalog/entry-without-bundle",
    summary: "A channel's entry names no bundle of its package",
    help: "add the bundle with `bundle render`, or remove the entry",
    check: Check::Catalog(|_, packages, cx| {
        for package in packages.values().filter(|package| package.own.is_some()) {
            let entries = package
                .channels
                .values()
                .flat_map(|channel| channel.entries());
            for entry in entries.filter(|entry| !package.bundles.contains_key(&*entry.name.text)) {
                cx.report(
                    entry.name.at.clone(),
                    format!("the package has no bundle {}", quote(&entry.name.text)),
                );
            }
        }
    }),
    fails: &[&[Edit::Catalog(
        "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v9}]}",
    )]],
    ..ACROSS_OBJECTS
};

const BUNDLE_WITHOUT_CHANNEL: Rule = Rule {
    id: "catalog/bundle-without-channel",
    summary: "A bundle is in no channel",
    help: "add an entry for it to a channel, or remove it",
    check: Check::Catalog(|_, packages, cx| {
        for package in packages.values().filter(|package| package.own.is_some()) {
            let listed: BTreeSet<&str> = package
                .channels
                .values()
                .flat_map(|channel| channel.entries())
                .map(|entry| &*entry.name.text)
                .collect();
            for (name, bundle) in package
                .bundles
                .iter()
                .filter(|(name, _)| !listed.contains(*name))
            {
                cx.report(
                    bundle.name.at.clone(),
                    format!("no channel has an entry for {}", quote(name)),
                );
            }
        }
    }),
    fails: &[&[Edit::Catalog(
        "{schema: olm.bundle, package: widget, name: widget.v4}",
    )]],
    ..ACROSS_OBJECTS
};

const CHANNEL_CYCLE: Rule = Rule {
    id: "catalog/channel-cycle",
    summary: "Entries of a channel replace or skip each other in a circle",
    help: "let each entry replace or skip older ones only",
    check: Check::Catalog(|_, packages, cx| {
        for channel in channels(packages) {
            let ((graph, heads), entries) = (graph_of(channel.entries()), channel.entries());
            let cycles = graph.cycles();
            for cycle in &cycles {
                let names = cycle
                    .iter()
                    .chain(&cycle[..1])
                    .map(|&entry| &*entries[entry].name.text);
                cx.report(
                    entries[cycle[0]].name.at.clone(),
                    Vec::from_iter(names).join(" replaces "),
                );
            }
            if heads.is_empty() && cycles.is_empty() && !entries.is_empty() {
                cx.report(
                    channel.name.at.clone(),
                    "every entry is replaced or skipped by another, so the channel has no head",
                );
            }
        }
    }),
    fails: &[
        &[Edit::Catalog(
            "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v1, replaces: widget.v2}, {name: widget.v2, replaces: widget.v1}]}",
        )],
        &[Edit::Catalog(
            "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v1, skips: [widget.v1]}]}",
        )],
    ],
    ..CATALOG_ERROR
};

const CHANNEL_HEADS: Rule = Rule {
    id: "catalog/channel-heads",
    summary: "A channel has several heads",
    help: "let the newest entry replace or skip the others; a `skipRange` does not count",
    check: Check::Catalog(|_, packages, cx| {
        for channel in channels(packages) {
            let heads: BTreeSet<&str> = graph_of(channel.entries())
                .1
                .into_iter()
                .map(|head| &*channel.entries()[head].name.text)
                .collect();
            if heads.len() > 1 && repeats(channel.entries(), |entry| &entry.name.text).is_empty() {
                cx.report(
                    channel.name.at.clone(),
                    format!("nothing replaces or skips {}", list(heads, "and")),
                );
            }
        }
    }),
    fails: &[&[Edit::Catalog(
        "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v1}, {name: widget.v2, skipRange: '<2.0.0'}]}",
    )]],
    ..CATALOG_ERROR
};

const ENTRY_STRANDED: Rule = Rule {
    id: "catalog/entry-stranded",
    summary: "An entry is neither on the `replaces` chain of its channel's head, nor skipped",
    help: "let an entry on that chain replace or skip it",
    check: Check::Catalog(|_, packages, cx| {
        for entries in channels(packages).map(Object::entries) {
            let (graph, heads) = graph_of(entries);
            let ([head], []) = (&heads[..], &graph.cycles()[..]) else {
                continue;
            };
            let chain = graph
                .chain(*head)
                .into_iter()
                .map(|link| &entries[link].name.text);
            let reached: BTreeSet<&String> = chain
                .chain(entries.iter().flat_map(|entry| &entry.skips))
                .collect();
            for entry in entries
                .iter()
                .filter(|entry| !reached.contains(&entry.name.text))
            {
                cx.report(
                    entry.name.at.clone(),
                    format!("no upgrade leads from here to {}", entries[*head].name.text),
                );
            }
        }
    }),
    fails: &[&[Edit::Catalog(
        "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v1}, {name: widget.v2, replaces: widget.v1}, {name: widget.v3, skips: [widget.v2]}]}",
    )]],
    ..CATALOG_ERROR
};

const DEPRECATION_UNKNOWN: Rule = Rule {
    id: "catalog/deprecation-unknown",
    summary: "A deprecation refers to nothing in its package",
    help: "give `olm.bundle` or `olm.channel` with a `name`, or `olm.package` with none",
    check: Check::Catalog(|catalog, packages, cx| {
        for (object, package) in catalog
            .objects
            .iter()
            .filter_map(|object| Some((object, packages.get(&*object.package)?)))
        {
            let Content::Deprecations { references } = &object.content else {
                continue;
            };
            for (schema, name) in references {
                let is_known = match &**schema {
                    "olm.package" => name.text.is_empty(),
                    "olm.channel" => package.channels.contains_key(&*name.text),
                    "olm.bundle" => package.bundles.contains_key(&*name.text),
                    other => other.is_empty(),
                };
                if !is_known {
                    cx.report(
                        name.at.clone(),
                        format!(
                            "the package has no {} named {}",
                            quote(schema),
                            quote(&name.text)
                        ),
                    );
                }
            }
        }
    }),
    fails: &[&[Edit::Catalog(
        "{schema: olm.deprecations, package: widget, entries: [{reference: {schema: olm.bundle, name: widget.v9}, message: Gone}]}",
    )]],
    passes: &[&[Edit::Catalog(
        "{schema: olm.deprecations, package: widget, entries: [{reference: {schema: olm.bundle, name: widget.v1}, message: Old}]}",
    )]],
    ..ACROSS_OBJECTS
};

/// Reports the requirements that no bundle meets: those on a package of the catalog, or all others.
fn unmet(packages: &Packages<'_>, is_inside: bool, cx: &mut Context<'_>) {
    let bundles = || {
        packages
            .values()
            .flat_map(|package| package.bundles.values())
    };
    let mut answers = std::collections::BTreeMap::new();
    for (bundle, (requirement, at)) in bundles().flat_map(|bundle| {
        bundle
            .facts()
            .into_iter()
            .flat_map(|facts| &facts.requires)
            .map(move |need| (bundle, need))
    }) {
        let names_own = matches!(requirement, Requirement::Package { name, .. } if packages.contains_key(&**name));
        let mut is_met = || {
            *answers
                .entry(requirement.to_string())
                .or_insert_with(|| bundles().any(|other| requirement.is_met_by(other)))
        };
        if names_own == is_inside && !requirement.is_opaque() && !is_met() {
            cx.report(
                at.clone(),
                format!(
                    "{} needs {requirement}, which the catalog does not have",
                    bundle.name.text
                ),
            );
        }
    }
}

const DEPENDENCY_UNMET: Rule = Rule {
    id: "catalog/dependency-unmet",
    summary: "A bundle needs a version that its package in this catalog does not have",
    reason: "A Subscription to the bundle ends in ResolutionFailed.",
    help: "add a version in that range, or widen the range",
    check: Check::Catalog(|_, packages, cx| unmet(packages, true, cx)),
    fails: &[&[Edit::CatalogProperty(
        "{type: olm.package.required, value: {packageName: widget, versionRange: '>=9.0.0'}}",
    )]],
    passes: &[&[Edit::CatalogProperty(
        "{type: olm.package.required, value: {packageName: widget, versionRange: '>=1.0.0'}}",
    )]],
    ..ACROSS_OBJECTS
};

const DEPENDENCY_OUTSIDE: Rule = Rule {
    id: "catalog/dependency-outside",
    summary: "A bundle needs a package or API that is not in the catalog",
    reason: "It installs only where another catalog of the cluster has that.",
    help: "make sure that users have a catalog with it",
    check: Check::Catalog(|_, packages, cx| unmet(packages, false, cx)),
    fails: &[
        &[Edit::CatalogProperty(
            "{type: olm.package.required, value: {packageName: gadget, versionRange: '>=1.0.0'}}",
        )],
        &[Edit::CatalogProperty(
            "{type: olm.gvk.required, value: {group: acme.example, version: v1, kind: Gadget}}",
        )],
        &[Edit::CatalogProperty(
            "{type: olm.constraint, value: {all: {constraints: [{gvk: {group: a.example, version: v1, kind: A}}]}}}",
        )],
    ],
    passes: &[&[Edit::CatalogProperty(
        "{type: olm.constraint, value: {cel: {rule: 'true'}}}",
    )]],
    ..CATALOG_WARNING
};
