//! What is wrong with one object by itself. Reading the catalog has found most of it already.

use super::defaults::{CATALOG_ERROR, CATALOG_WARNING};
use crate::lint::rules::shared::prelude::*;
use crate::olm::catalog::{CatalogOutline, Content, FaultKind, Packages};

pub(super) const RULES: &[Rule] = &[
    UNPARSABLE,
    FIELD_INVALID,
    IMAGE_INVALID,
    STRAY_SPACE,
    SCHEMA_UNKNOWN,
    TEMPLATE_INVALID,
];

fn report_faults(catalog: &CatalogOutline, kind: FaultKind, cx: &mut Context<'_>) {
    for fault in &catalog.faults {
        if fault.kind == kind {
            cx.report(fault.at.clone(), &fault.message);
        }
    }
}

const UNPARSABLE: Rule = Rule {
    id: "catalog/unparsable",
    summary: "A file of the catalog is not a stream of JSON objects or YAML documents",
    reason: "opm reads every file of the directory, even a README. One that does not parse makes \
             it refuse the whole catalog.",
    help: "fix it; if it is no part of the catalog, list it in `.indexignore`",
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
    reason: "One malformed object makes opm refuse the whole catalog, so its pod never serves.",
    help: "give the field as its schema has it; `bundle add` writes a bundle's entry, and \
           `.indexignore` lists files that are no part of the catalog",
    check: Check::Catalog(|catalog, _, cx| report_faults(catalog, FaultKind::Field, cx)),
    fails: &[
        &[Edit::Catalog("{schema: olm.package, name: gadget}")],
        &[Edit::Catalog("{name: gadget}")],
        &[Edit::Catalog(
            "{schema: olm.bundle, package: gadget, name: gadget.v1.0.0, image: a.example/a, \
             properties: [{type: olm.package, value: {packageName: gadget, version: 1.0.0, \
             release: '2'}}]}",
        )],
        &[Edit::Catalog(
            "{schema: olm.package, name: gadget.io, defaultChannel: stable}",
        )],
        &[Edit::Catalog(
            "{schema: olm.package, name: gadget, defaultChannel: stable, \
             icon: {base64data: '<svg/>'}}",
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
            "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v1, \
             skipRange: soon}]}",
        )],
        &[Edit::Catalog(
            "{schema: olm.bundle, package: widget, name: widget.v4, \
             image: registry.example/widget:v4}",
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
        "{schema: olm.bundle, package: widget, name: widget.v4, \
         image: 'registry.example/Widget:v4'}",
    )]],
    ..CATALOG_ERROR
};

const STRAY_SPACE: Rule = Rule {
    id: "catalog/stray-space",
    summary: "A key or a word has a no-break or zero-width space",
    reason: "It comes with text that is copied from a page. It counts as a letter, so the key is \
             ignored, or the name matches nothing.",
    help: "delete the invisible character, or type the line again",
    yields_to: &[],
    check: Check::Catalog(|catalog, _, cx| report_faults(catalog, FaultKind::Space, cx)),
    fails: &[&[Edit::Catalog("{schema: acme.note, \u{a0}package: widget}")]],
    ..CATALOG_WARNING
};

const TEMPLATE_INVALID: Rule = Rule {
    id: "catalog/template-invalid",
    since: "0.1.1",
    summary: "A template has a key, an entry or an image that its kind does not allow",
    reason: "No catalog can be rendered from it.",
    help: "write it as the template's `schema` requires",
    check: Check::Catalog(|catalog, _, cx| report_faults(catalog, FaultKind::Template, cx)),
    fails: &[
        &[Edit::Template(
            "schema: olm.semver\nstable:\n  bundle:\n  - image: registry.example/a:v1",
        )],
        &[Edit::Template("{schema: olm.semver}")],
        &[Edit::Template(
            "{schema: olm.semver, defaultChannelTypePreference: major, generateMinorChannels: 'true', \
             fast: {bundles: [{image: a.example/a}, {image: a.example/a}, {image: A}]}}",
        )],
        &[Edit::Template(
            "{schema: olm.template.basic, entries: [{schema: olm.bundle, package: widget}]}",
        )],
        &[Edit::Template(
            "{schema: olm.template.substitutes, substitutions: [{name: a.example/a, base: a.v1}, \
             {name: a.example/b, base: a.v1}]}",
        )],
        &[Edit::Template("{schema: olm.template.basics}")],
        &[Edit::Template(
            "{schema: olm.template.basic}\n---\n{entries: []}",
        )],
    ],
    passes: &[&[Edit::Template(
        "schema: olm.semver\nstable:\n  bundles:\n  - image: registry.example/a:v1",
    )]],
    ..CATALOG_ERROR
};

const SCHEMA_UNKNOWN: Rule = Rule {
    id: "catalog/schema-unknown",
    summary: "A schema starts with `olm.`, but is none of OLM's",
    reason: "The object is passed over, so a misspelt schema or a template that was not rendered \
             goes unnoticed.",
    help: "write `olm.package`, `olm.channel`, `olm.bundle` or `olm.deprecations`",
    check: Check::Catalog(schema_unknown),
    fails: &[&[Edit::Catalog("{schema: olm.channels, package: widget}")]],
    passes: &[&[Edit::Catalog("{schema: acme.note, package: widget}")]],
    ..CATALOG_WARNING
};

fn schema_unknown(catalog: &CatalogOutline, _: &Packages<'_>, cx: &mut Context<'_>) {
    for object in &catalog.objects {
        if let Content::Other { schema } = &object.content
            && schema.text.to_lowercase().starts_with("olm.")
        {
            let message = format!("OLM does not read the schema {}", quote(&schema.text));
            cx.report(schema.at.clone(), message);
        }
    }
}
