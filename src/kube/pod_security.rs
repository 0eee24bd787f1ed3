//! The Pod Security Standards of Kubernetes 1.34, for a pod template.

use super::containers_of;
use super::metadata::Fault;
use crate::yaml::Node;

/// The capabilities that a container may add at the baseline level.
const BASELINE_CAPABILITIES: &[&str] = &[
    "AUDIT_WRITE",
    "CHOWN",
    "DAC_OVERRIDE",
    "FOWNER",
    "FSETID",
    "KILL",
    "MKNOD",
    "NET_BIND_SERVICE",
    "SETFCAP",
    "SETGID",
    "SETPCAP",
    "SETUID",
    "SYS_CHROOT",
];

/// The kernel settings that affect no other pod.
const SAFE_SYSCTLS: &[&str] = &[
    "kernel.shm_rmid_forced",
    "net.ipv4.ip_local_port_range",
    "net.ipv4.ip_unprivileged_port_start",
    "net.ipv4.tcp_syncookies",
    "net.ipv4.ping_group_range",
    "net.ipv4.ip_local_reserved_ports",
    "net.ipv4.tcp_keepalive_time",
    "net.ipv4.tcp_fin_timeout",
    "net.ipv4.tcp_keepalive_intvl",
    "net.ipv4.tcp_keepalive_probes",
    "net.ipv4.tcp_rmem",
    "net.ipv4.tcp_wmem",
];

/// The SELinux types that confine a container.
const SELINUX_TYPES: &[&str] = &[
    "container_t",
    "container_init_t",
    "container_kvm_t",
    "container_engine_t",
];

/// The fields that a volume may have at the restricted level.
const RESTRICTED_VOLUME_FIELDS: &[&str] = &[
    "name",
    "configMap",
    "csi",
    "downwardAPI",
    "emptyDir",
    "ephemeral",
    "image",
    "persistentVolumeClaim",
    "projected",
    "secret",
];

/// Where a container can have the kubelet open a connection.
const HANDLERS: &[&str] = &[
    "livenessProbe",
    "readinessProbe",
    "startupProbe",
    "lifecycle.postStart",
    "lifecycle.preStop",
];

/// Fields of a security context, with the values that the baseline level allows in each.
const BASELINE_CHOICES: [(&str, &[&str]); 6] = [
    ("seccompProfile.type", &["RuntimeDefault", "Localhost"]),
    ("appArmorProfile.type", &["RuntimeDefault", "Localhost"]),
    ("seLinuxOptions.type", SELINUX_TYPES),
    ("seLinuxOptions.user", &[]),
    ("seLinuxOptions.role", &[]),
    ("procMount", &["Default"]),
];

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
    pub(crate) fn violations(self, template: Node<'_>) -> Vec<Fault<'_>> {
        let mut violations = baseline_violations(template);
        if self == Self::Baseline {
            return violations;
        }

        // A value that both levels forbid is told once.
        let mut further = restricted_violations(template.field("spec"));
        further.retain(|new| {
            !new.node.is_present()
                || violations
                    .iter()
                    .all(|told| told.node.id() != new.node.id())
        });
        violations.append(&mut further);
        violations
    }
}

fn baseline_violations(template: Node<'_>) -> Vec<Fault<'_>> {
    let pod = template.field("spec");
    let mut found = Vec::new();

    check_host_access(pod, &mut found);
    check_app_armor_annotations(template, &mut found);
    for context in security_contexts(pod) {
        check_baseline_context(context, &mut found);
    }
    for container in containers_of(pod) {
        check_host_connections(container, &mut found);
    }
    found
}

/// The node's namespaces, files and kernel settings.
fn check_host_access<'a>(pod: Node<'a>, found: &mut Vec<Fault<'a>>) {
    for field in ["hostNetwork", "hostPID", "hostIPC"] {
        let flag = pod.field(field);
        if flag.is_true() {
            found.push(not_allowed(flag));
        }
    }

    for volume in pod.field("volumes").items() {
        if let Some(host_path) = volume.field("hostPath").set() {
            found.push(not_allowed(host_path));
        }
    }

    for sysctl in pod.fields("securityContext.sysctls").items() {
        allow_only(sysctl.field("name"), SAFE_SYSCTLS, found);
    }
}

fn check_app_armor_annotations<'a>(template: Node<'a>, found: &mut Vec<Fault<'a>>) {
    for (key, profile) in template.fields("metadata.annotations").entries() {
        if key.starts_with("container.apparmor.security.beta.kubernetes.io/")
            && !profile.str().starts_with("localhost/")
        {
            allow_only(profile, &["runtime/default"], found);
        }
    }
}

fn check_baseline_context<'a>(context: Node<'a>, found: &mut Vec<Fault<'a>>) {
    for path in ["privileged", "windowsOptions.hostProcess"] {
        let flag = context.fields(path);
        if flag.is_true() {
            found.push(not_allowed(flag));
        }
    }

    for capability in context.fields("capabilities.add").items() {
        allow_only(capability, BASELINE_CAPABILITIES, found);
    }
    for (path, allowed) in BASELINE_CHOICES {
        allow_only(context.fields(path), allowed, found);
    }
}

/// Ports on the node, and probes or hooks that aim at another host.
fn check_host_connections<'a>(container: Node<'a>, found: &mut Vec<Fault<'a>>) {
    for port in container.field("ports").items() {
        let host_port = port.field("hostPort");
        if host_port.as_i64().is_some_and(|number| number != 0) {
            found.push(not_allowed(host_port));
        }
    }

    for handler in HANDLERS {
        for path in ["httpGet.host", "tcpSocket.host"] {
            allow_only(container.fields(handler).fields(path), &[], found);
        }
    }
}

/// What the restricted level refuses beyond the baseline.
fn restricted_violations(pod: Node<'_>) -> Vec<Fault<'_>> {
    let mut found = Vec::new();

    for (field, source) in pod.field("volumes").items().flat_map(Node::entries) {
        if source.is_set() && !RESTRICTED_VOLUME_FIELDS.contains(&field) {
            found.push(not_allowed(source));
        }
    }

    for context in security_contexts(pod) {
        check_restricted_context(pod, context, &mut found);
    }

    for container in containers_of(pod) {
        let context = container.field("securityContext");
        let lacking = lacking_settings(pod, context);
        if !lacking.is_empty() {
            let name = container.field("name").text();
            let lacking = lacking.join(", ");
            let message = format!("the `securityContext` of the container {name} needs {lacking}");
            found.push(Fault::new(context, message));
        }
    }
    found
}

fn check_restricted_context<'a>(pod: Node<'a>, context: Node<'a>, found: &mut Vec<Fault<'a>>) {
    let user = context.field("runAsUser");
    if user.as_i64() == Some(0) {
        found.push(not_allowed(user));
    }

    let non_root = context.field("runAsNonRoot");
    if non_root.as_bool() == Some(false) {
        found.push(not_allowed(non_root));
    }

    for capability in context.fields("capabilities.add").items() {
        if !is_for_windows(pod) && capability.str() != "NET_BIND_SERVICE" {
            found.push(not_allowed(capability));
        }
    }
}

/// What the restricted level demands of a container's context, and neither it nor the pod's has.
fn lacking_settings(pod: Node<'_>, context: Node<'_>) -> Vec<&'static str> {
    let of_pod = pod.field("securityContext");
    let mut lacking = Vec::new();

    if !context.field("runAsNonRoot").is_set() && !of_pod.field("runAsNonRoot").is_set() {
        lacking.push("`runAsNonRoot: true`");
    }
    if is_for_windows(pod) {
        return lacking;
    }

    if context.field("allowPrivilegeEscalation").as_bool() != Some(false) {
        lacking.push("`allowPrivilegeEscalation: false`");
    }
    if !context.fields("capabilities.drop").lists("ALL") {
        lacking.push("`capabilities: {drop: [ALL]}`");
    }
    let seccomp = "seccompProfile.type";
    if !context.fields(seccomp).is_set() && !of_pod.fields(seccomp).is_set() {
        lacking.push("`seccompProfile: {type: RuntimeDefault}`");
    }
    lacking
}

fn is_for_windows(pod: Node<'_>) -> bool {
    pod.fields("os.name").str() == "windows"
}

/// Those of the containers, then the pod's own.
fn security_contexts(pod: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    containers_of(pod)
        .chain([pod])
        .map(|owner| owner.field("securityContext"))
}

/// Refuses a value that is neither empty nor among `allowed`.
fn allow_only<'a>(node: Node<'a>, allowed: &[&str], found: &mut Vec<Fault<'a>>) {
    let text = node.text();
    if !text.is_empty() && !allowed.contains(&&*text) {
        found.push(not_allowed(node));
    }
}

fn not_allowed(node: Node<'_>) -> Fault<'_> {
    let whole_path = node.path();
    let path = match whole_path.rsplit_once("template.") {
        Some((_, in_template)) => in_template,
        None => &whole_path,
    };

    let message = match node.as_written() {
        Some(value) => format!("`{path}: {value}` is not allowed"),
        None => format!("`{path}` is not allowed"),
    };
    Fault::new(node, message)
}
