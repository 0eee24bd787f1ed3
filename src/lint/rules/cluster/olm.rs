//! What must be there before anything can be installed: OLM, and the right namespace.

use super::common::{ADDED_ERROR, CLUSTER_ERROR, READY, check_each};
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::CSV_KIND;
use crate::olm::install::v1::{EXTENSION_KIND, EXTENSIONS};
use crate::olm::install::{Install, Known, OLM};

pub(super) const RULES: &[Rule] = &[
    OLM_MISSING,
    STATUS_MISSING,
    NAMESPACE_MISSING,
    NAMESPACE_MISMATCH,
];

const OLM_MISSING: Rule = Rule {
    id: "cluster/olm-missing",
    summary: "The cluster lacks the version of OLM that the bundle is judged for",
    reason: "It does not serve ClusterServiceVersions or, for OLM v1, ClusterExtensions.",
    fate: Some(Fate::NoPhase),
    help: "install OLM, or check `--olm` and the kubeconfig's context",
    yields_to: &[],
    check: Check::Cluster(olm_missing),
    for_v1: ForV1::Instead(Check::Cluster(olm_v1_missing)),
    fails: &[
        &[Edit::Unserved("clusterserviceversions")],
        &[Edit::OlmV1, Edit::Unserved("clusterextensions")],
    ],
    ..CLUSTER_ERROR
};

fn olm_missing(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    if install.facts.resource(OLM, CSV_KIND)?.is_none() {
        cx.report(None, format!("the cluster does not serve {OLM} {CSV_KIND}"));
    }
    Ok(())
}

fn olm_v1_missing(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    if install
        .facts
        .resource(EXTENSIONS, EXTENSION_KIND)?
        .is_none()
    {
        cx.report(
            None,
            format!("the cluster does not serve {EXTENSIONS} {EXTENSION_KIND}"),
        );
    }
    Ok(())
}

const STATUS_MISSING: Rule = Rule {
    id: "cluster/csv-status-missing",
    summary: "The API for CSVs has no status subresource",
    reason: "OLM cannot write a status, so nothing happens and nothing says why.",
    help: "apply the CRDs of the OLM release that runs there",
    yields_to: &["cluster/olm-missing"],
    check: Check::Cluster(status_missing),
    for_v1: ForV1::Silent,
    fails: &[&[Edit::Unserved("clusterserviceversions/status")]],
    ..OLM_MISSING
};

fn status_missing(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    const STATUS: &str = "clusterserviceversions/status";

    if let Some(resources) = install.facts.resources(OLM)?
        && !resources.iter().any(|resource| resource["name"] == STATUS)
    {
        cx.report(None, format!("the cluster does not serve `{STATUS}`"));
    }
    Ok(())
}

const NAMESPACE_MISSING: Rule = Rule {
    id: "cluster/namespace-missing",
    summary: "The namespace does not exist, or is being deleted",
    reason: "Nothing can be created in it.",
    help: "create the namespace; if it is being deleted, first wait until it is gone",
    check: Check::Cluster(namespace_missing),
    for_v1: ForV1::OnLoadedObjects,
    fails: &[
        &[Edit::Unserved("namespaces")],
        &[
            READY,
            Edit::WatchNamespace("apps"),
            CSV.set(
                "/spec/installModes",
                "[{type: SingleNamespace, supported: true}]",
            ),
        ],
    ],
    ..CLUSTER_ERROR
};

fn namespace_missing(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let options = cx.options;
    let watched = options.install.watch_namespace.as_deref();
    let others = watched.filter(|watched| *watched != install.namespace);
    check_each([install.namespace].into_iter().chain(others), |name| {
        check_namespace(name, install, cx)
    })
}

fn check_namespace(name: &str, install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let Some(namespace) = install.facts.object("v1", None, "namespaces", name)? else {
        cx.report(None, format!("the cluster has no namespace {name}"))
            .help(format!("run: {} create namespace {name}", install.kubectl));
        return Ok(());
    };

    if namespace["status"]["phase"] == "Terminating" {
        cx.report(None, format!("the namespace {name} is being deleted"));
    }
    Ok(())
}

const NAMESPACE_MISMATCH: Rule = Rule {
    id: "cluster/operator-namespace-mismatch",
    summary: "The CSV's annotation `olm.operatorNamespace` names another namespace",
    reason: "OLM takes such a CSV for a copy of one in that namespace, and never installs it.",
    fate: Some(Fate::NoPhase),
    help: "remove the annotation, which OLM sets itself, or install into that namespace",
    yields_to: &["cluster/olm-missing", "csv/marked-as-copy"],
    check: Check::Cluster(namespace_mismatch),
    fails: &[&[READY, CSV_ANNOTATIONS.set("olm.operatorNamespace", "other")]],
    passes: &[&[
        READY,
        CSV_ANNOTATIONS.set("olm.operatorNamespace", "widgets"),
    ]],
    ..ADDED_ERROR
};

fn namespace_mismatch(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let annotation = install.csv.annotations().get("olm.operatorNamespace");
    if annotation.is_present() && annotation.text() != install.namespace {
        let message = format!(
            "`olm.operatorNamespace` is {}, so in {} the CSV counts as a copy",
            quote(&annotation.text()),
            install.namespace
        );
        cx.report(annotation, message);
    }
    Ok(())
}
