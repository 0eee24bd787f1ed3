//! How a deployment that serves webhooks gets a certificate, and how the API server comes to
//! trust it.

use std::borrow::Cow;
use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{CertificateProvider, InstallSettings, Rendered, names};
use crate::olm::install::text;
use crate::yaml::Node;

pub(crate) const CERT_MANAGER: &str = "cert-manager.io/v1";

/// A place where the usual libraries look for their certificate.
struct CertificateMount {
    volume: &'static str,
    path: &'static str,
    /// The name of both files, before `.crt` and `.key`.
    file_stem: &'static str,
}

const MOUNTS: [CertificateMount; 2] = [
    CertificateMount {
        volume: "webhook-cert",
        path: "/tmp/k8s-webhook-server/serving-certs",
        file_stem: "tls",
    },
    CertificateMount {
        volume: "apiservice-cert",
        path: "/apiserver.local.config/certificates",
        file_stem: "apiserver",
    },
];

/// What has cert-manager issue a certificate for the deployment of this name.
pub(super) fn objects<'a>(deployment: Node<'a>, settings: &InstallSettings) -> Vec<Rendered<'a>> {
    if settings.certificates != CertificateProvider::CertManager {
        return Vec::new();
    }

    let name = names::certificate(&deployment.text());
    let issuer = names::joined(&name, "selfsigned-issuer");
    let host = common_name(&deployment.text(), settings.install_namespace());
    let certificate = json!({"spec": {
        "secretName": name,
        "commonName": host,
        "dnsNames": [host, format!("{host}.svc"), format!("{host}.svc.cluster.local")],
        "usages": ["server auth"],
        "duration": "17520h0m0s",
        "renewBefore": "24h0m0s",
        "issuerRef": {"name": issuer},
    }});

    let object = |kind, name, body: Value| {
        Rendered::generated(CERT_MANAGER, kind, name, deployment, move || body.clone())
            .inside(Some(settings.install_namespace()))
    };
    vec![
        object("Issuer", &issuer, json!({"spec": {"selfSigned": {}}})),
        object("Certificate", &name, certificate),
    ]
}

/// The host that a deployment's certificate is made out to.
pub(crate) fn common_name(deployment: &str, namespace: &str) -> String {
    format!("{}.{namespace}", names::service(deployment))
}

/// Has OpenShift issue a certificate for a deployment's Service.
pub(super) fn ask_for_secret(service: &mut Value, deployment: &str, settings: &InstallSettings) {
    if settings.certificates == CertificateProvider::OpenShift {
        let key = "service.beta.openshift.io/serving-cert-secret-name";
        service["metadata"]["annotations"][key] = names::certificate(deployment).into();
    }
}

/// Has the provider write its authority into an object that calls a webhook.
pub(super) fn ask_for_authority(caller: &mut Value, webhook: Node<'_>, settings: &InstallSettings) {
    let annotations = &mut caller["metadata"]["annotations"];
    match settings.certificates {
        CertificateProvider::CertManager => {
            let namespace = settings.install_namespace();
            let name = names::certificate(&webhook.field("deploymentName").text());
            annotations["cert-manager.io/inject-ca-from"] = format!("{namespace}/{name}").into();
        }
        CertificateProvider::OpenShift => {
            annotations["service.beta.openshift.io/inject-cabundle"] = "true".into();
        }
    }
}

/// The volumes that a pod loses to the certificate: those that have the name of one of its
/// volumes, and those that a container mounts at one of its paths.
pub(crate) fn removed_volumes(pod: Node<'_>) -> BTreeSet<Cow<'_, str>> {
    let mut removed = BTreeSet::from_iter(MOUNTS.iter().map(|own| own.volume.into()));
    for container in pod.field("containers").items() {
        for mount in container.field("volumeMounts").items() {
            let path = mount.field("mountPath").str();
            if MOUNTS.iter().any(|own| own.path == path) {
                removed.insert(mount.field("name").text());
            }
        }
    }
    removed
}

/// Mounts the certificate in each container of a deployment's pod, but in no init container.
pub(super) fn mount(pod: &mut Value, deployment: Node<'_>) {
    let secret = names::certificate(&deployment.field("name").text());
    let mut volumes = Vec::new();
    let mut mounts = Vec::new();
    for own in &MOUNTS {
        let items = json!([
            {"key": "tls.crt", "path": format!("{}.crt", own.file_stem)},
            {"key": "tls.key", "path": format!("{}.key", own.file_stem)},
        ]);
        volumes.push(json!({"name": own.volume, "secret": {"secretName": secret, "items": items}}));
        mounts.push(json!({"name": own.volume, "mountPath": own.path}));
    }

    let removed = removed_volumes(deployment.fields("spec.template.spec"));
    let replace = |list: &mut Value, added: &[Value]| {
        let mut items = list.as_array().cloned().unwrap_or_default();
        items.retain(|item| !removed.contains(text(&item["name"])));
        items.extend_from_slice(added);
        *list = items.into();
    };

    replace(&mut pod["volumes"], &volumes);
    for container in pod["containers"].as_array_mut().into_iter().flatten() {
        replace(&mut container["volumeMounts"], &mounts);
    }
}
