//! APIs that Kubernetes no longer serves.

/// The minor version of the first Kubernetes release without this API.
pub(crate) fn removed_in(api_version: &str, kind: &str) -> Option<u64> {
    let removal = REMOVALS
        .iter()
        .find(|removal| removal.api_version == api_version && removal.kinds.contains(&kind))?;
    Some(removal.minor)
}

/// The kinds of one `apiVersion` that went in Kubernetes 1.`minor`.
struct ApiRemoval {
    minor: u64,
    api_version: &'static str,
    kinds: &'static [&'static str],
}

const REMOVALS: &[ApiRemoval] = &[
    ApiRemoval {
        minor: 16,
        api_version: "apps/v1beta1",
        kinds: &["Deployment", "StatefulSet"],
    },
    ApiRemoval {
        minor: 16,
        api_version: "apps/v1beta2",
        kinds: &["DaemonSet", "Deployment", "ReplicaSet", "StatefulSet"],
    },
    ApiRemoval {
        minor: 16,
        api_version: "extensions/v1beta1",
        kinds: &[
            "DaemonSet",
            "Deployment",
            "NetworkPolicy",
            "PodSecurityPolicy",
            "ReplicaSet",
        ],
    },
    ApiRemoval {
        minor: 22,
        api_version: "admissionregistration.k8s.io/v1beta1",
        kinds: &[
            "MutatingWebhookConfiguration",
            "ValidatingWebhookConfiguration",
        ],
    },
    ApiRemoval {
        minor: 22,
        api_version: "apiextensions.k8s.io/v1beta1",
        kinds: &["CustomResourceDefinition"],
    },
    ApiRemoval {
        minor: 22,
        api_version: "apiregistration.k8s.io/v1beta1",
        kinds: &["APIService"],
    },
    ApiRemoval {
        minor: 22,
        api_version: "authentication.k8s.io/v1beta1",
        kinds: &["TokenReview"],
    },
    ApiRemoval {
        minor: 22,
        api_version: "authorization.k8s.io/v1beta1",
        kinds: &[
            "LocalSubjectAccessReview",
            "SelfSubjectAccessReview",
            "SubjectAccessReview",
        ],
    },
    ApiRemoval {
        minor: 22,
        api_version: "certificates.k8s.io/v1beta1",
        kinds: &["CertificateSigningRequest"],
    },
    ApiRemoval {
        minor: 22,
        api_version: "coordination.k8s.io/v1beta1",
        kinds: &["Lease"],
    },
    ApiRemoval {
        minor: 22,
        api_version: "extensions/v1beta1",
        kinds: &["Ingress"],
    },
    ApiRemoval {
        minor: 22,
        api_version: "networking.k8s.io/v1beta1",
        kinds: &["Ingress", "IngressClass"],
    },
    ApiRemoval {
        minor: 22,
        api_version: "rbac.authorization.k8s.io/v1beta1",
        kinds: &["ClusterRole", "ClusterRoleBinding", "Role", "RoleBinding"],
    },
    ApiRemoval {
        minor: 22,
        api_version: "scheduling.k8s.io/v1beta1",
        kinds: &["PriorityClass"],
    },
    ApiRemoval {
        minor: 22,
        api_version: "storage.k8s.io/v1beta1",
        kinds: &["CSIDriver", "CSINode", "StorageClass", "VolumeAttachment"],
    },
    ApiRemoval {
        minor: 25,
        api_version: "autoscaling/v2beta1",
        kinds: &["HorizontalPodAutoscaler"],
    },
    ApiRemoval {
        minor: 25,
        api_version: "batch/v1beta1",
        kinds: &["CronJob"],
    },
    ApiRemoval {
        minor: 25,
        api_version: "discovery.k8s.io/v1beta1",
        kinds: &["EndpointSlice"],
    },
    ApiRemoval {
        minor: 25,
        api_version: "events.k8s.io/v1beta1",
        kinds: &["Event"],
    },
    ApiRemoval {
        minor: 25,
        api_version: "node.k8s.io/v1beta1",
        kinds: &["RuntimeClass"],
    },
    ApiRemoval {
        minor: 25,
        api_version: "policy/v1beta1",
        kinds: &["PodDisruptionBudget", "PodSecurityPolicy"],
    },
    ApiRemoval {
        minor: 26,
        api_version: "autoscaling/v2beta2",
        kinds: &["HorizontalPodAutoscaler"],
    },
    ApiRemoval {
        minor: 27,
        api_version: "storage.k8s.io/v1beta1",
        kinds: &["CSIStorageCapacity"],
    },
    ApiRemoval {
        minor: 29,
        api_version: "flowcontrol.apiserver.k8s.io/v1beta2",
        kinds: &["FlowSchema", "PriorityLevelConfiguration"],
    },
    ApiRemoval {
        minor: 32,
        api_version: "flowcontrol.apiserver.k8s.io/v1beta3",
        kinds: &["FlowSchema", "PriorityLevelConfiguration"],
    },
];
