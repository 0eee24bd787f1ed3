//! Lists of a pod that have one item twice. In OLM v0 the CSV itself is refused for that.

use crate::lint::rules::shared::fates::APPLY_FAILS;
use crate::lint::rules::shared::list_keys::require_unique;
use crate::lint::rules::shared::prelude::*;

pub(super) const ITEM_REPEATED: Rule = Rule {
    id: "pod/item-repeated",
    when: When::DefaultProfile,
    summary: "A pod has two containers, volumes, mounts or claims of one name",
    reason: "The API server refuses the Deployment.",
    help: "remove one of them, or rename it",
    check: Check::Extension(item_repeated),
    fails: &[
        &[POD.set("volumes", "[{name: cache}, {name: cache}]")],
        &[POD.set("initContainers", "[&a {name: wait, image: wait}, *a]")],
        &[
            POD.set("volumes", "[{name: cache}]"),
            CONTAINER.set("volumeMounts", "[&a {name: cache, mountPath: /cache}, *a]"),
        ],
    ],
    passes: &[&[CONTAINER.set("env", "[{name: A, value: b}, {name: A, value: c}]")]],
    ..APPLY_FAILS
};

fn item_repeated(extension: &Extension<'_>, cx: &mut Context<'_>) {
    for pod in extension.loaded.csv().into_iter().flat_map(Csv::pods) {
        for list in [
            "containers",
            "initContainers",
            "volumes",
            "resourceClaims",
            "schedulingGates",
        ] {
            require_unique(pod, list, &["name"], cx);
        }
        let spread_keys = ["topologyKey", "whenUnsatisfiable"];
        require_unique(pod, "topologySpreadConstraints", &spread_keys, cx);

        for container in containers_of(pod) {
            require_unique(container, "volumeMounts", &["mountPath"], cx);
            require_unique(container, "volumeDevices", &["devicePath"], cx);
            require_unique(
                container.field("resources"),
                "claims",
                &["name", "request"],
                cx,
            );
        }
    }
}
