//! APIs that Kubernetes no longer serves.

/// The minor version of Kubernetes 1 that removed them, their `apiVersion`, and their kinds.
const REMOVED: &[(u64, &str, &[&str])] = &[
    (16, "apps/v1beta1", &["Deployment", "StatefulSet"]),
    (
        16,
        "apps/v1beta2",
        &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"],
    ),
    (
        16,
        "extensions/v1beta1",
        &[
            "DaemonSet",
            "Deployment",
            "NetworkPolicy",
            "PodSecurityPolicy",
            "ReplicaSet",
        ],
    ),
    (
        22,
        "admissionregistration.k8s.io/v1beta1",
        &[
            "MutatingWebhookConfiguration",
            "ValidatingWebhookConfiguration",
        ],
    ),
    (
        22,
        "apiextensions.k8s.io/v1beta1",
        &["CustomResourceDefinition"],
    ),
    (22, "apiregistration.k8s.io/v1beta1", &["APIService"]),
    (22, "authentication.k8s.io/v1beta1", &["TokenReview"]),
    (
        22,
        "authorization.k8s.io/v1beta1",
        &[
            "LocalSubjectAccessReview",
            "SelfSubjectAccessReview",
            "SubjectAccessReview",
        ],
    ),
    (
        22,
        "certificates.k8s.io/v1beta1",
        &["CertificateSigningRequest"],
    ),
    (22, "coordination.k8s.io/v1beta1", &["Lease"]),
    (22, "extensions/v1beta1", &["Ingress"]),
    (
        22,
        "networking.k8s.io/v1beta1",
        &["Ingress", "IngressClass"],
    ),
    (
        22,
        "rbac.authorization.k8s.io/v1beta1",
        &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"],
    ),
    (22, "scheduling.k8s.io/v1beta1", &["PriorityClass"]),
    (
        22,
        "storage.k8s.io/v1beta1",
        &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"],
    ),
    (25, "autoscaling/v2beta1", &["HorizontalPodAutoscaler"]),
    (25, "batch/v1beta1", &["CronJob"]),
    (25, "discovery.k8s.io/v1beta1", &["EndpointSlice"]),
    (25, "events.k8s.io/v1beta1", &["Event"]),
    (25, "node.k8s.io/v1beta1", &["RuntimeClass"]),
    (
        25,
        "policy/v1beta1",
        &["PodDisruptionBudget", "PodSecurityPolicy"],
    ),
    (26, "autoscaling/v2beta2", &["HorizontalPodAutoscaler"]),
    (27, "storage.k8s.io/v1beta1", &["CSIStorageCapacity"]),
    (
        29,
        "flowcontrol.apiserver.k8s.io/v1beta2",
        &["FlowSchema", "PriorityLevelConfiguration"],
    ),
    (
        32,
        "flowcontrol.apiserver.k8s.io/v1beta3",
        &["FlowSchema", "PriorityLevelConfiguration"],
    ),
];

/// The minor version of the first Kubernetes release without this API.
pub(crate) fn removed_in(api_version: &str, kind: &str) -> Option<u64> {
    REMOVED
        .iter()
        .find(|(_, removed, kinds)| *removed == api_version && kinds.contains(&kind))
        .map(|&(minor, ..)| minor)
}
