//! Makes the objects that OLM v1 applies.
//!
//! `shipped` passes the bundle's own manifests on. From the CSV, `permissions` makes accounts and
//! roles, `deployments` the Deployments, and `webhooks` their configurations and Services.
//! `certificates` adds what those Services need.

mod certificates;
mod deployments;
mod names;
mod object;
mod permissions;
mod settings;
mod shipped;
mod webhooks;

pub(crate) use certificates::{CERT_MANAGER, common_name, removed_volumes};
pub(crate) use deployments::pod_annotations;
pub(crate) use object::Rendered;
pub(crate) use settings::{CertificateProvider, InstallSettings};
pub(crate) use webhooks::{converted_crd_names, is_admission, is_conversion, service_ports};

use super::LoadedBundle;
use crate::olm::bundle::CRD_KIND;

/// The objects of a bundle, in an order that `kubectl apply` can take.
pub(super) fn render<'a>(
    loaded: &'a LoadedBundle<'a>,
    settings: &'a InstallSettings,
) -> Vec<Rendered<'a>> {
    let Some(csv) = loaded.csv() else {
        return Vec::new();
    };

    // Of two objects with one name, the later stays. A shipped account has more in it than the
    // generated one, but webhooks need the generated Service.
    let mut objects = permissions::objects(csv, settings);
    objects.extend(shipped::objects(loaded, csv, settings));
    objects.extend(webhooks::objects(csv, settings));
    objects.extend(deployments::objects(loaded, csv, settings));

    objects.sort_by_key(|object| stage_of(&object.kind));
    objects
}

/// Whatever an object names comes before it.
fn stage_of(kind: &str) -> u8 {
    match kind {
        CRD_KIND => 0,
        "ServiceAccount" | "ConfigMap" | "Secret" | "PriorityClass" => 1,
        "ClusterRole" | "Role" => 2,
        "ClusterRoleBinding" | "RoleBinding" => 3,
        "Deployment" => 5,
        // Until its pods run, a webhook refuses every request that it intercepts.
        "MutatingWebhookConfiguration" | "ValidatingWebhookConfiguration" => 6,
        _ => 4,
    }
}
