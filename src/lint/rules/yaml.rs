//! Text that every tool reads without complaint, and loses.

use super::dependencies::is_named_for;
use super::shared::decoding::subject;
use super::shared::prelude::*;
use crate::base::wording::{has_stray_space, pasting_advice, stray_space_in};
use crate::kube::decode::{self, Difference};
use crate::olm::bundle::annotations::{self, Annotations};
use crate::yaml::Document;

pub(super) const RULES: &[Rule] = &[
    IGNORED_CONTENT,
    DUPLICATE_KEY,
    KEY_RESPELT,
    STRAY_SPACE,
    UNKNOWN_FIELD,
    FIELD_CASE,
    ANNOTATION_MISSPELT,
];

fn documents(bundle: &Bundle) -> impl Iterator<Item = &Document> {
    bundle
        .manifests()
        .map(Manifest::document)
        .chain(bundle.metadata().documents())
}

const IGNORED_CONTENT: Rule = Rule {
    id: "bundle/ignored-content",
    summary: "A file has a second YAML document, or is in `metadata/` and does not parse",
    reason: "opm and OLM read only the first document of each file, and skip a metadata file that does not parse. The rest never reaches the cluster.",
    help: "put each document in a file of its own",
    check: Check::Bundle(ignored_content),
    fails: &[
        &[EXTRA.write("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: b}\n")],
        &[Edit::Write("metadata/notes.yaml", "owners: [a")],
    ],
    passes: &[&[EXTRA.write("---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n---\n# The end.\n")]],
    ..Rule::OWN_WARNING
};

fn ignored_content(bundle: &Bundle, cx: &mut Context<'_>) {
    let is_told = |document: &Document| {
        document.root().is_null()
            && (bundle
                .manifests()
                .any(|manifest| manifest.path() == document.path())
                || super::format::layout::crashes_readers(bundle, document))
    };
    for document in documents(bundle).filter(|document| !is_told(document)) {
        cx.report_all(document.following_content().map(|start| {
            (
                start,
                "only a file's first document is read, so this one is lost".into(),
            )
        }));
    }
    let has_own_rule = |path: &str| {
        path == annotations::FILE
            || is_named_for(path, "dependencies")
            || is_named_for(path, "properties")
    };
    for document in bundle
        .metadata()
        .documents()
        .filter(|document| !has_own_rule(document.path()) && !document.source().bytes().is_empty())
    {
        if let Some((location, cause)) = document.syntax_error() {
            cx.report(location, format!("the file is skipped: {cause}"))
                .help("mend the file, or delete it");
        }
    }
}

const DUPLICATE_KEY: Rule = Rule {
    id: "yaml/duplicate-key",
    summary: "A mapping has the same key twice",
    reason: "The last one wins whole, and the earlier value is lost.",
    help: "keep one of the two, and merge their values by hand",
    check: Check::Bundle(|bundle, cx| {
        for (lost, kept) in documents(bundle).flat_map(Document::repeated_keys) {
            cx.report(lost, format!("the key {} comes again below, so this value is lost", quote(lost.str())))
                .related(kept, "this one counts");
        }
    }),
    fails: &[&[
        EXTRA.write("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {size: small}\ndata: {colour: red}\n")
    ]],
    passes: &[&[
        EXTRA.write("apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {size: small, colour: red}\n")
    ]],
    ..Rule::OWN_WARNING
};

const KEY_RESPELT: Rule = Rule {
    id: "yaml/key-respelt",
    summary: "An unquoted key is read as a boolean or a number, and so changes",
    reason: "Kubernetes reads YAML 1.1, in which a property named `y` or `on` becomes one named `true`.",
    help: "put the key in quotes",
    check: Check::Bundle(|bundle, cx| {
        for key in documents(bundle).flat_map(Document::respelt_keys) {
            cx.report(key, format!("this key is read as {}", quote(key.str())));
        }
    }),
    fails: &[&[SCHEMA.set("properties", "{x: {type: integer}, y: {type: integer}}")]],
    passes: &[&[SCHEMA.set("properties", "{x: {type: integer}, 'y': {type: integer}}")]],
    ..Rule::OWN_WARNING
};

const STRAY_SPACE: Rule = Rule {
    id: "yaml/stray-space",
    summary: "A key or a word has a no-break or zero-width space",
    reason: "It comes with text that is copied from a page. YAML takes it for a letter, so the key is ignored, or the name matches nothing.",
    help: "type the line again",
    check: Check::Bundle(|bundle, cx| {
        cx.report_all(
            documents(bundle)
                .flat_map(Document::stray_spaces)
                .map(|word| (word, stray_space_in(word.str()))),
        );
    }),
    fails: &[
        &[CSV.set("/spec/replaces", r#""widget-operator.v1.1.0\u00a0""#)],
        &[DEPENDENCIES.write("dependencies:\n\u{a0}\u{a0}- type: olm.label\n")],
    ],
    passes: &[&[CSV.set("/spec/description", r#""It turns 12\u00a0gears.""#)]],
    ..Rule::OWN_WARNING
};

const UNKNOWN_FIELD: Rule = Rule {
    id: "yaml/unknown-field",
    summary: "A field is not part of its object's type",
    reason: "OLM decodes the object and drops the field without a word. It is usually misspelt, or indented wrongly.",
    help: "check its spelling and its indentation, or remove it",
    check: Check::Bundle(unknown_field),
    fails: &[
        &[CSV.set("/spec/relatedImage", "[]")],
        &[CONTAINER.set("serviceAccountName", "widget-operator")],
        &[SCHEMA.set("requried", "[teeth]")],
        &[SERVICE.set("/spec/port", "8443")],
    ],
    passes: &[&[CSV.set("/spec/relatedImages", "[]")]],
    ..Rule::OWN_WARNING
};

fn unknown_field(bundle: &Bundle, cx: &mut Context<'_>) {
    let metadata = bundle.metadata();
    let files = [
        (
            metadata.annotations().map(Annotations::node),
            "AnnotationsFile",
        ),
        (metadata.dependencies(), "DependenciesFile"),
        (metadata.properties(), "PropertiesFile"),
    ];
    // One file may hold several of the three.
    let is_read = |value: Node<'_>| {
        files
            .iter()
            .any(|(read, _)| read.is_some_and(|read| read.location() == value.location()))
    };
    let in_metadata = files.iter().filter_map(|(read, type_name)| {
        Some(decode::differences(
            read.as_ref()?.document().root(),
            type_name,
        ))
    });
    let in_manifests = bundle
        .manifests()
        .filter(|manifest| !manifest.is_namesake())
        .flat_map(Manifest::differences);
    for (value, difference) in
        in_manifests.chain(in_metadata.flatten().filter(|(value, _)| !is_read(*value)))
    {
        // An empty value loses nothing, unless it is a misspelling.
        if let Difference::Unknown { closest } = difference
            && (value.is_set() || closest.is_some())
            && !has_stray_space(value.key().str())
        {
            let finding = cx.report(
                value.key(),
                format!("{} is not a known field, so it is dropped", subject(value)),
            );
            if let Some(advice) = pasting_advice(value.key().str()) {
                finding.help(advice);
            } else if let Some(meant) = closest {
                finding.help(format!("did you mean `{meant}`?"));
            }
        }
    }
}

const FIELD_CASE: Rule = Rule {
    id: "yaml/field-case",
    summary: "A field's name is spelt in the wrong case",
    reason: "OLM reads it all the same, but kubectl and `opm alpha bundle validate` take the field for absent.",
    help: "spell it as the type does",
    check: Check::File(|manifest, cx| {
        for (value, difference) in manifest.differences() {
            if let Difference::Miscased { field } = difference {
                cx.report(
                    value.key(),
                    format!(
                        "{} differs in case from the field `{field}`",
                        subject(value)
                    ),
                )
                .help(format!("write `{field}`"));
            }
        }
    }),
    fails: &[&[CSV.set("/spec/Keywords", "[widgets]")]],
    passes: &[&[CSV.set("/spec/keywords", "[widgets]")]],
    ..Rule::OWN_WARNING
};

const ANNOTATION_MISSPELT: Rule = Rule {
    id: "yaml/annotation-misspelt",
    summary: "An annotation's key is nearly one that OLM or its catalogs read",
    reason: "Any key is allowed, so the misspelt one is kept and has no effect.",
    help: "correct the key",
    yields_to: &["format/annotation-missing"],
    check: Check::Bundle(annotation_misspelt),
    fails: &[
        &[CSV_ANNOTATIONS.set("olm.skipRanges", "'<1.2.0'")],
        &[ANNOTATIONS.set("com.redhat.openshift.version", "v4.14")],
    ],
    passes: &[&[CSV_ANNOTATIONS.set("olm.skipRange", "'<1.2.0'")]],
    ..Rule::OWN_WARNING
};

fn annotation_misspelt(bundle: &Bundle, cx: &mut Context<'_>) {
    const OF_CSV: &[&str] = &[
        "alm-examples",
        "olm.examples",
        "olm.skipRange",
        "olm.properties",
        "olm.substitutesFor",
        "containerImage",
        "capabilities",
        "categories",
    ];
    const OF_BUNDLE: &[&str] = &[
        annotations::MEDIA_TYPE,
        annotations::MANIFESTS,
        annotations::METADATA,
        annotations::PACKAGE,
        annotations::CHANNELS,
        annotations::DEFAULT_CHANNEL,
        annotations::SCORECARD,
        annotations::OPENSHIFT_VERSIONS,
    ];
    let maps = bundle
        .csv()
        .map(|csv| (csv.annotations(), OF_CSV))
        .into_iter()
        .chain(bundle.annotations().map(|found| (found.node(), OF_BUNDLE)));
    for (map, known) in maps {
        for (key, value) in map
            .entries()
            .filter(|(key, _)| !known.contains(key) && !key.eq_ignore_ascii_case("olm.skipRange"))
        {
            if let Some(meant) =
                closest(key, known.iter().copied()).filter(|meant| !map.get(meant).is_present())
            {
                cx.report(
                    value.key(),
                    format!("nothing reads the annotation {}", quote(key)),
                )
                .help(format!("did you mean `{meant}`?"));
            }
        }
    }
}
