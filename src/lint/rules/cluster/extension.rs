//! What OLM v1 needs of a cluster, beyond itself.

use super::common::{ADDED_ERROR, LIVE_CRD, READY, check_each};
use crate::lint::rules::shared::prelude::*;
use crate::lint::rules::shared::samples::{WEBHOOK, WEBHOOK_PORT};
use crate::olm::bundle::CRD_KIND;
use crate::olm::install::v1::release::HelmRelease;
use crate::olm::install::v1::render::CERT_MANAGER;
use crate::olm::install::{Install, Known};

pub(super) const RULES: &[Rule] = &[CERTIFICATES_MISSING, NOT_ADOPTED];

const CERTIFICATES_MISSING: Rule = Rule {
    id: "cluster/certificate-provider-missing",
    summary: "The bundle has webhooks, and the cluster has nothing to issue their certificates",
    reason: "OLM v1 leaves that to cert-manager or, on OpenShift, to the service CA.",
    fate: Some(Fate::InstallComponentFailed),
    help: "install cert-manager",
    check: Check::ExtensionOnCluster(certificates_missing),
    fails: &[&[Edit::Unserved("certificates"), WEBHOOK, WEBHOOK_PORT]],
    passes: &[
        &[READY, WEBHOOK, WEBHOOK_PORT],
        &[Edit::Unserved("certificates")],
    ],
    ..ADDED_ERROR
};

fn certificates_missing(
    _: &Extension<'_>,
    install: &Install<'_>,
    cx: &mut Context<'_>,
) -> Known<()> {
    let Some(webhook) = install.csv.webhooks().next() else {
        return Ok(());
    };
    if !install.is_on_openshift()?
        && install
            .facts
            .resource(CERT_MANAGER, "Certificate")?
            .is_none()
    {
        let message = format!("the cluster is not OpenShift, and does not serve {CERT_MANAGER}");
        cx.report(webhook.field("generateName"), message);
    }
    Ok(())
}

const NOT_ADOPTED: Rule = Rule {
    id: "cluster/object-not-adopted",
    summary: "An object that OLM v1 would create exists, and does not belong to this \
              ClusterExtension",
    reason: "Helm takes over only what has its marks. The CRDs that OLM v0 leaves behind have none.",
    fate: Some(Fate::InstallComponentFailed),
    help: "delete the object, or uninstall what it belongs to",
    check: Check::ExtensionOnCluster(not_adopted),
    fails: &[
        &[LIVE_CRD],
        &[Edit::Cluster(
            "{kind: ServiceAccount, metadata: {name: widget-operator}}",
        )],
    ],
    passes: &[
        &[READY],
        &[
            Edit::Cluster(
                "{kind: ClusterExtension, metadata: {name: ours}, spec: {namespace: widgets, \
                 source: {catalog: {packageName: widget-operator}}}}",
            ),
            Edit::Cluster(
                "{kind: ServiceAccount, metadata: {name: widget-operator, labels: \
                 {app.kubernetes.io/managed-by: Helm}, annotations: {meta.helm.sh/release-name: \
                 ours, meta.helm.sh/release-namespace: widgets}}}",
            ),
        ],
    ],
    ..ADDED_ERROR
};

fn not_adopted(
    extension: &Extension<'_>,
    install: &Install<'_>,
    cx: &mut Context<'_>,
) -> Known<()> {
    let release = HelmRelease::find(install)?;
    check_each(&extension.objects, |object| {
        let Some(occupant) = release
            .occupant(object)?
            .filter(|live| !release.adopts(live))
        else {
            return Ok(());
        };

        let owner = &occupant["metadata"]["annotations"]["meta.helm.sh/release-name"];
        let standing = match owner.as_str() {
            Some(owner) if owner != release.name => {
                format!("belongs to the release {}", quote(owner))
            }
            Some(_) => "belongs to an install in another namespace".to_owned(),
            None => "OLM v1 has not created it".to_owned(),
        };
        let message = format!(
            "the {} {} exists, and {standing}",
            object.kind,
            quote(&object.name)
        );

        let finding = cx.report(object.origin, message);
        if object.kind == CRD_KIND && owner.is_null() {
            finding.help(format!(
                "do not delete it, which would delete users' data; give it the label \
                 app.kubernetes.io/managed-by=Helm, and the annotations \
                 meta.helm.sh/release-name={} and meta.helm.sh/release-namespace={}",
                release.name, install.namespace
            ));
        } else if object.kind == CRD_KIND {
            finding.help("upgrade that install instead; uninstalling it would delete users' data");
        }
        Ok(())
    })
}
