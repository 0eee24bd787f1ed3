//! What a pod for Linux cannot have, and what one for Windows cannot.

use crate::lint::rules::shared::demands::is_blank;
use crate::lint::rules::shared::demands::words::*;
use crate::lint::rules::shared::prelude::*;

pub(super) const WINDOWS_OPTIONS: &[Demand] = &[
    IfSet("gmsaCredentialSpecName", Name(Form::Subdomain)),
    IfSet(
        "gmsaCredentialSpec",
        Text(is_credential_spec, "1 to 65,536 bytes long"),
    ),
    IfSet(
        "runAsUserName",
        Text(
            is_windows_user,
            "a Windows user, as `USER` or `DOMAIN\\USER`",
        ),
    ),
];

const POD_WITH_SYSTEM: &[Demand] = &[IfSet(
    "os",
    Fields(&[Required("name", OneOf(&["linux", "windows"]))]),
)];

/// Fields of a pod that only Linux has.
const LINUX_POD_FIELDS: [&str; 3] = ["hostUsers", "shareProcessNamespace", "resources"];

/// Likewise, of a pod's or a container's security context.
const LINUX_CONTEXT_FIELDS: [&str; 15] = [
    "allowPrivilegeEscalation",
    "appArmorProfile",
    "capabilities",
    "fsGroup",
    "fsGroupChangePolicy",
    "privileged",
    "procMount",
    "readOnlyRootFilesystem",
    "runAsGroup",
    "runAsUser",
    "seLinuxChangePolicy",
    "seLinuxOptions",
    "seccompProfile",
    "supplementalGroupsPolicy",
    "supplementalGroups",
];

pub(super) fn check(pod: Node<'_>, cx: &mut Context<'_>) {
    check_demands(pod, POD_WITH_SYSTEM, cx);
    check_host_processes(pod, cx);

    let system = pod.fields("os.name").str();
    let foreign = match system {
        "linux" => contexts_of(pod)
            .map(|context| context.field("windowsOptions"))
            .collect(),
        "windows" => linux_fields(pod),
        _ => Vec::new(),
    };
    for value in foreign.into_iter().filter(|value| !is_blank(*value)) {
        let field = value.key();
        cx.report(
            field,
            format!("a pod for {system} cannot have `{}`", field.str()),
        );
    }
}

fn contexts_of(pod: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let owners = [pod].into_iter().chain(containers_of(pod));
    owners.map(|owner| owner.field("securityContext"))
}

fn linux_fields(pod: Node<'_>) -> Vec<Node<'_>> {
    let mut values = Vec::from(LINUX_POD_FIELDS.map(|field| pod.field(field)));
    values.push(pod.fields("securityContext.sysctls"));

    // For these two, `false` is the same as nothing.
    let switches = ["hostPID", "hostIPC"].map(|field| pod.field(field));
    values.extend(switches.into_iter().filter(|switch| switch.is_true()));

    for context in contexts_of(pod) {
        values.extend(LINUX_CONTEXT_FIELDS.map(|field| context.field(field)));
    }
    values
}

/// Either all of a pod's containers are processes of a Windows host, or none is.
fn check_host_processes(pod: Node<'_>, cx: &mut Context<'_>) {
    const FLAG: &str = "securityContext.windowsOptions.hostProcess";

    let of_pod = pod.fields(FLAG);
    let mut flags = Vec::from_iter(of_pod.set());
    for container in containers_of(pod) {
        flags.push(container.fields(FLAG).set().unwrap_or(of_pod));
    }
    let Some(&raised) = flags.iter().find(|flag| flag.is_true()) else {
        return;
    };

    if flags.iter().any(|flag| !flag.is_true()) {
        cx.report(
            raised,
            "`hostProcess` must be the same for the pod and all its containers",
        );
    } else if !pod.field("hostNetwork").is_true() {
        cx.report(raised, "`hostProcess` needs `hostNetwork: true`");
    }
}

fn is_credential_spec(text: &str) -> bool {
    (1..=65_536).contains(&text.len())
}

fn is_windows_user(text: &str) -> bool {
    if text.contains(|character: char| character.is_ascii_control()) {
        return false;
    }
    match text.split_once('\\') {
        Some((domain, user)) => is_windows_domain(domain) && is_user_name(user),
        None => is_user_name(text),
    }
}

/// A short NetBIOS name, or a domain name in any case.
fn is_windows_domain(domain: &str) -> bool {
    let is_short_name = (1..=15).contains(&domain.chars().count())
        && !domain.starts_with('.')
        && !domain.contains(['/', ':', '*', '?', '"', '<', '>', '|']);
    let lower_case = domain.to_ascii_lowercase();
    let is_domain_name = lower_case.split('.').all(|part| Form::Label.accepts(part));
    is_short_name || (is_domain_name && domain.len() < 256)
}

fn is_user_name(user: &str) -> bool {
    const RESERVED: &str = r#""/\:;|=,+*?<>@[]"#;
    user.len() <= 104
        && !user.trim_matches(['.', ' ']).is_empty()
        && !user.contains(|character| RESERVED.contains(character))
}
