//! A pod's seccomp and AppArmor profiles: as fields, and in the annotations that came before those.

use super::paths::{INSIDE, stays_inside};
use crate::lint::rules::shared::demands::words::*;
use crate::lint::rules::shared::prelude::*;

const SECCOMP_OF_POD: &str = "seccomp.security.alpha.kubernetes.io/pod";

/// The name of a container follows each of these two.
const SECCOMP_OF_CONTAINER: &str = "container.seccomp.security.alpha.kubernetes.io/";
const APP_ARMOR_OF_CONTAINER: &str = "container.apparmor.security.beta.kubernetes.io/";

const ANY_PROFILE: &[Demand] = &[
    Required(
        "type",
        OneOf(&["RuntimeDefault", "Unconfined", "Localhost"]),
    ),
    Relation(check_place),
];

pub(super) const SECCOMP: &[Demand] = &[Also(ANY_PROFILE), IfSet("localhostProfile", INSIDE)];

pub(super) const APP_ARMOR: &[Demand] = &[
    Also(ANY_PROFILE),
    IfSet(
        "localhostProfile",
        Text(is_app_armor_name, "a name with no white space around it"),
    ),
];

fn check_place(profile: Node<'_>, cx: &mut Context<'_>) {
    let is_on_host = profile.field("type").str() == "Localhost";
    if is_on_host != profile.field("localhostProfile").is_set() {
        let message = "`localhostProfile` goes with the type `Localhost`, and with no other";
        cx.report(profile, message);
    }
}

fn is_app_armor_name(name: &str) -> bool {
    (1..4096).contains(&name.len()) && name.trim() == name
}

pub(super) fn check_annotations(csv: Csv<'_>, template: Node<'_>, cx: &mut Context<'_>) {
    let pod = template.field("spec");
    for (key, value) in csv.annotations_of_pods(template) {
        if key == SECCOMP_OF_POD {
            check_seccomp(value, Some(pod), cx);
        } else if let Some(name) = key.strip_prefix(SECCOMP_OF_CONTAINER) {
            check_seccomp(value, container_named(pod, name), cx);
        } else if let Some(name) = key.strip_prefix(APP_ARMOR_OF_CONTAINER) {
            check_app_armor(value, pod, name, cx);
        }
    }
}

fn container_named<'a>(pod: Node<'a>, name: &str) -> Option<Node<'a>> {
    ["containers", "initContainers"]
        .iter()
        .find_map(|list| pod.field(list).item_with("name", name))
}

/// `owner` is the pod or container that the annotation is about, if there is one.
fn check_seccomp(annotation: Node<'_>, owner: Option<Node<'_>>, cx: &mut Context<'_>) {
    let written = annotation.text();
    let meant = if written == "docker/default" {
        "runtime/default"
    } else {
        &written
    };

    let is_on_host = meant.strip_prefix("localhost/").is_some_and(stays_inside);
    if !is_on_host && !matches!(meant, "runtime/default" | "unconfined") {
        report_unknown(annotation, cx);
    } else if let Some(owner) = owner {
        check_agrees(
            annotation,
            meant,
            owner.fields("securityContext.seccompProfile"),
            cx,
        );
    }
}

fn check_app_armor(annotation: Node<'_>, pod: Node<'_>, name: &str, cx: &mut Context<'_>) {
    let Some(container) = container_named(pod, name) else {
        cx.report(
            annotation.key(),
            format!("the pod has no container {}", quote(name)),
        );
        return;
    };

    let meant = annotation.text();
    if !meant.starts_with("localhost/") && !matches!(&*meant, "" | "runtime/default" | "unconfined")
    {
        report_unknown(annotation, cx);
        return;
    }

    let field = "securityContext.appArmorProfile";
    let profile = container.fields(field).set().unwrap_or(pod.fields(field));
    check_agrees(annotation, &meant, profile, cx);
}

fn report_unknown(annotation: Node<'_>, cx: &mut Context<'_>) {
    cx.report(
        annotation,
        format!("{} is no profile", quote(&annotation.text())),
    )
    .help("write `runtime/default`, `unconfined` or `localhost/NAME`");
}

fn check_agrees(annotation: Node<'_>, meant: &str, profile: Node<'_>, cx: &mut Context<'_>) {
    let as_annotation = match profile.field("type").str() {
        "RuntimeDefault" => "runtime/default".to_owned(),
        "Unconfined" => "unconfined".to_owned(),
        "Localhost" => format!("localhost/{}", profile.field("localhostProfile").text()),
        _ => return,
    };
    if meant != as_annotation {
        cx.report(
            annotation,
            "the annotation and the security context name different profiles",
        )
        .related(profile, "the other profile")
        .help("remove the annotation");
    }
}
