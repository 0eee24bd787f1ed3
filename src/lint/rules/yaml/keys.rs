//! Keys and words that are not read as they look.

use crate::base::wording::stray_space_in;
use crate::lint::rules::shared::metadata::all_documents;
use crate::lint::rules::shared::prelude::*;
use crate::yaml::Document;

pub(super) const DUPLICATE_KEY: Rule = Rule {
    id: "yaml/duplicate-key",
    summary: "A mapping has the same key twice",
    reason: "The last one wins whole, and the earlier value is lost.",
    help: "keep one of the two, and merge their values by hand",
    check: Check::Bundle(duplicate_key),
    fails: &[&[EXTRA.write(
        "apiVersion: v1\n\
         kind: ConfigMap\n\
         metadata: {name: a}\n\
         data: {size: small}\n\
         data: {colour: red}\n",
    )]],
    passes: &[&[EXTRA.write(
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\ndata: {size: small, colour: red}\n",
    )]],
    ..Rule::OWN_WARNING
};

fn duplicate_key(bundle: &Bundle, cx: &mut Context<'_>) {
    for (lost, kept) in all_documents(bundle).flat_map(Document::repeated_keys) {
        let key = quote(lost.str());
        let message = format!("the key {key} comes again below, so this value is lost");
        cx.report(lost, message).related(kept, "this one counts");
    }
}

pub(super) const KEY_RESPELT: Rule = Rule {
    id: "yaml/key-respelt",
    summary: "An unquoted key is read as a boolean or a number, and so changes",
    reason: "Kubernetes reads YAML 1.1, in which a property named `y` or `on` becomes one named \
             `true`.",
    help: "put the key in quotes",
    fix: Some(
        "Unsafe: the key is put in quotes, which changes it for those who have used its other \
         form.",
    ),
    check: Check::Bundle(key_respelt),
    fails: &[&[SCHEMA.set("properties", "{x: {type: integer}, y: {type: integer}}")]],
    passes: &[&[SCHEMA.set("properties", "{x: {type: integer}, 'y': {type: integer}}")]],
    ..Rule::OWN_WARNING
};

fn key_respelt(bundle: &Bundle, cx: &mut Context<'_>) {
    for key in all_documents(bundle).flat_map(Document::respelt_keys) {
        cx.report(key, format!("this key is read as {}", quote(key.str())))
            .fix(Safety::Unsafe, quoting_key(key));
    }
}

fn quoting_key(key: Node<'_>) -> Option<Fix> {
    let document = key.document();
    let written = document.source().bytes().get(key.span_in_file())?;
    let written = str::from_utf8(written).ok()?;

    Fix::editing("put the key in quotes", document, |editor| {
        editor.rename(key.value_of_key(), written)
    })
}

pub(super) const STRAY_SPACE: Rule = Rule {
    id: "yaml/stray-space",
    summary: "A key or a word has a no-break or zero-width space",
    reason: "It comes with text that is copied from a page. YAML takes it for a letter, so the \
             key is ignored, or the name matches nothing.",
    help: "delete the invisible character, or type the line again",
    check: Check::Bundle(stray_space),
    fails: &[
        &[CSV.set("/spec/replaces", r#""widget-operator.v1.1.0\u00a0""#)],
        &[DEPENDENCIES.write("dependencies:\n\u{a0}\u{a0}- type: olm.label\n")],
    ],
    passes: &[&[CSV.set("/spec/description", r#""It turns 12\u00a0gears.""#)]],
    ..Rule::OWN_WARNING
};

fn stray_space(bundle: &Bundle, cx: &mut Context<'_>) {
    for word in all_documents(bundle).flat_map(Document::stray_spaces) {
        cx.report(word, stray_space_in(word.str()));
    }
}
