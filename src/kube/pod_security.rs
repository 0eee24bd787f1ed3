//! The Pod Security Standards of Kubernetes 1.34, for a pod template.

use super::containers_of;
use super::metadata::{Fault, FaultPair};
use crate::yaml::Node;

const BASELINE_CAPABILITIES: &str = "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT";
const SAFE_SYSCTLS: &str = "kernel.shm_rmid_forced net.ipv4.ip_local_port_range net.ipv4.ip_unprivileged_port_start \
    net.ipv4.tcp_syncookies net.ipv4.ping_group_range net.ipv4.ip_local_reserved_ports net.ipv4.tcp_keepalive_time \
    net.ipv4.tcp_fin_timeout net.ipv4.tcp_keepalive_intvl net.ipv4.tcp_keepalive_probes net.ipv4.tcp_rmem net.ipv4.tcp_wmem";
const SELINUX_TYPES: &str = "container_t container_init_t container_kvm_t container_engine_t";
const RESTRICTED_VOLUMES: &str = "name configMap csi downwardAPI emptyDir ephemeral image persistentVolumeClaim projected secret";
const HANDLERS: [&str; 5] = [
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "lifecycle.postStart",
    "lifecycle.preStop",
];

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

/// A level of the standards that forbids something.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SecurityLevel {
    Baseline,
    Restricted,
}

impl SecurityLevel {
    /// The level that a namespace's label names. Any other value allows all.
    pub(crate) fn named(name: &str) -> Option<Self> {
        match name {
            "baseline" => Some(Self::Baseline),
            "restricted" => Some(Self::Restricted),
            _ => None,
        }
    }

    /// What this level refuses in a pod template.
    #[allow(deprecated)]
    pub(crate) fn violations(self, template: Node<'_>) -> Vec<Fault<'_>> {
        let name = match self {
            Self::Baseline => "baseline",
            Self::Restricted => "restricted",
        };
        violations(template, name)
            .into_iter()
            .map(|(node, message)| Fault { node, message })
            .collect()
    }
}

#[deprecated(note = "use `SecurityLevel::named` and `SecurityLevel::violations`")]
pub(crate) fn violations<'a>(template: Node<'a>, level: &str) -> Vec<FaultPair<'a>> {
    let mut found = if matches!(level, "baseline" | "restricted") {
        baseline(template)
    } else {
        Vec::new()
    };
    if level == "restricted" {
        let new: Vec<_> = restricted(template.field("spec"))
            .into_iter()
            .filter(|(node, _)| {
                !node.is_present() || found.iter().all(|(told, _)| told.id() != node.id())
            })
            .collect();
        found.extend(new);
    }
    found
}

fn baseline(template: Node<'_>) -> Vec<FaultPair<'_>> {
    let (pod, mut forbidden) = (template.field("spec"), Vec::new());
    let outside = |node: &Node<'_>, allowed: &str| {
        !node.text().is_empty() && !is_among(allowed, &node.text())
    };
    forbidden.extend(
        ["hostNetwork", "hostPID", "hostIPC"]
            .map(|field| pod.field(field))
            .into_iter()
            .filter(|node| node.is_true()),
    );
    forbidden.extend(
        pod.field("volumes")
            .items()
            .filter_map(|volume| volume.field("hostPath").set()),
    );
    forbidden.extend(
        pod.fields("securityContext.sysctls")
            .items()
            .map(|sysctl| sysctl.field("name"))
            .filter(|name| outside(name, SAFE_SYSCTLS)),
    );
    let profiles = template
        .fields("metadata.annotations")
        .entries()
        .filter(|(key, _)| key.starts_with("container.apparmor.security.beta.kubernetes.io/"));
    forbidden.extend(profiles.map(|(_, value)| value).filter(|value| {
        outside(value, "runtime/default") && !value.str().starts_with("localhost/")
    }));
    for context in containers_of(pod)
        .chain([pod])
        .map(|owner| owner.field("securityContext"))
    {
        forbidden.extend(
            ["privileged", "windowsOptions.hostProcess"]
                .map(|path| context.fields(path))
                .into_iter()
                .filter(|node| node.is_true()),
        );
        forbidden.extend(
            context
                .fields("capabilities.add")
                .items()
                .filter(|added| outside(added, BASELINE_CAPABILITIES)),
        );
        let choices = [
            ("seccompProfile.type", "RuntimeDefault Localhost"),
            ("appArmorProfile.type", "RuntimeDefault Localhost"),
            ("seLinuxOptions.type", SELINUX_TYPES),
            ("seLinuxOptions.user", ""),
            ("seLinuxOptions.role", ""),
            ("procMount", "Default"),
        ];
        forbidden.extend(
            choices
                .into_iter()
                .map(|(path, allowed)| (context.fields(path), allowed))
                .filter(|(node, allowed)| outside(node, allowed))
                .map(|(node, _)| node),
        );
    }
    for container in containers_of(pod) {
        forbidden.extend(
            container
                .field("ports")
                .items()
                .map(|port| port.field("hostPort"))
                .filter(|port| port.as_i64().is_some_and(|number| number != 0)),
        );
        let hosts = HANDLERS.iter().flat_map(|handler| {
            ["httpGet.host", "tcpSocket.host"].map(|path| container.fields(handler).fields(path))
        });
        forbidden.extend(hosts.filter(|host| outside(host, "")));
    }
    forbidden.into_iter().map(not_allowed).collect()
}

fn not_allowed(node: Node<'_>) -> FaultPair<'_> {
    let path = node.path();
    let value = node
        .as_written()
        .map(|value| format!(": {value}"))
        .unwrap_or_default();
    (
        node,
        format!(
            "`{}{value}` is not allowed",
            path.rsplit_once("template.")
                .map_or(&*path, |(_, rest)| rest)
        ),
    )
}

fn restricted(pod: Node<'_>) -> Vec<FaultPair<'_>> {
    let (shared, is_linux) = (
        pod.field("securityContext"),
        pod.fields("os.name").str() != "windows",
    );
    let sources = pod
        .field("volumes")
        .items()
        .flat_map(Node::entries)
        .filter(|(key, source)| source.is_set() && !is_among(RESTRICTED_VOLUMES, key));
    let mut forbidden = Vec::from_iter(sources.map(|(_, source)| source));
    for context in containers_of(pod)
        .chain([pod])
        .map(|owner| owner.field("securityContext"))
    {
        forbidden.extend(Some(context.field("runAsUser")).filter(|user| user.as_i64() == Some(0)));
        forbidden.extend(
            Some(context.field("runAsNonRoot")).filter(|flag| flag.as_bool() == Some(false)),
        );
        forbidden.extend(
            context
                .fields("capabilities.add")
                .items()
                .filter(|added| is_linux && added.str() != "NET_BIND_SERVICE"),
        );
    }
    let mut found: Vec<FaultPair<'_>> = forbidden.into_iter().map(not_allowed).collect();
    for container in containers_of(pod) {
        let own = container.field("securityContext");
        let is_set = |path| own.fields(path).is_set() || shared.fields(path).is_set();
        let demands = [
            ("runAsNonRoot: true", is_set("runAsNonRoot")),
            (
                "allowPrivilegeEscalation: false",
                !is_linux || own.field("allowPrivilegeEscalation").as_bool() == Some(false),
            ),
            (
                "capabilities: {drop: [ALL]}",
                !is_linux || own.fields("capabilities.drop").lists("ALL"),
            ),
            (
                "seccompProfile: {type: RuntimeDefault}",
                !is_linux || is_set("seccompProfile.type"),
            ),
        ];
        let lacking = Vec::from_iter(
            demands
                .into_iter()
                .filter(|(_, is_met)| !is_met)
                .map(|(setting, _)| format!("`{setting}`")),
        );
        let message = format!(
            "the `securityContext` of the container {} needs {}",
            container.field("name").text(),
            lacking.join(", ")
        );
        found.extend((!lacking.is_empty()).then_some((own, message)));
    }
    found
}
