//! The marks of the copies that OLM makes of a CSV in the namespaces that its operator watches.

use crate::lint::rules::shared::prelude::*;

const COPIED_FROM: &str = "olm.copiedFrom";
const OPERATOR_NAMESPACE: &str = "olm.operatorNamespace";

pub(super) const MARKED_AS_COPY: Rule = Rule {
    id: "csv/marked-as-copy",
    since: "0.1.1",
    summary: "The CSV has the label `olm.copiedFrom` or the annotation `olm.operatorNamespace`",
    reason: "OLM takes it for a copy of a CSV in another namespace, and never installs it. The \
             annotation is only a warning, since the bundle installs in the namespace that it \
             names.",
    fate: Some(Fate::NoPhase),
    help: "remove it; it is left over from a CSV that was taken off a cluster",
    check: Check::Csv(marked_as_copy),
    for_v1: ForV1::Silent,
    fails: &[
        &[CSV.set("/metadata/labels", "{olm.copiedFrom: operators}")],
        &[CSV_ANNOTATIONS.set(OPERATOR_NAMESPACE, "widgets")],
        &[CSV_ANNOTATIONS.set(OPERATOR_NAMESPACE, "''")],
    ],
    passes: &[&[
        CSV_ANNOTATIONS.set("olm.operatorGroup", "global"),
        CSV_ANNOTATIONS.set("olm.targetNamespaces", "widgets"),
    ]],
    ..Rule::OWN_ERROR
};

fn marked_as_copy(csv: Csv<'_>, cx: &mut Context<'_>) {
    let label = csv.root().fields("metadata.labels").get(COPIED_FROM);
    if label.is_present() {
        let message = format!("the label `{COPIED_FROM}` marks the CSV as a copy");
        cx.report(label.key(), message);
        return;
    }

    let annotation = csv.annotations().get(OPERATOR_NAMESPACE);
    if !annotation.is_present() {
        return;
    }

    let namespace = annotation.text();
    if Form::Label.accepts(&namespace) {
        let namespace = quote(&namespace);
        let message = format!("OLM would install this CSV in the namespace {namespace} only");
        cx.report(annotation.key(), message)
            .error_if(false)
            .ends_in(None);
    } else {
        let message = format!("`{OPERATOR_NAMESPACE}` marks the CSV as a copy in every namespace");
        cx.report(annotation.key(), message);
    }
}
