//! What makes the upgrade from the previous version fail, or takes something from those who run it.

use crate::base::go::range::Range;
use crate::base::wording::first_few;
use crate::kube::rbac;
use crate::lint::rules::shared::fates::{INSTALL_FAILS, PLAN_FAILS};
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::annotations;
use crate::olm::upgrade::{Side, Upgrade};

pub(crate) const RULES: &[Rule] = &[
    STORED_VERSION_DROPPED,
    SCOPE_CHANGED,
    KIND_CHANGED,
    SELECTOR_CHANGED,
    IMMUTABLE_FIELD_CHANGED,
    VERSION_NOT_RISING,
    NAME_UNCHANGED,
    PACKAGE_CHANGED,
    EDGE_MISSING,
    CHANNEL_LEFT,
    INSTALL_MODE_DROPPED,
    API_DROPPED,
    SUBRESOURCE_DROPPED,
    PERMISSIONS_GROWN,
];

pub(crate) const WITH_PREVIOUS: When = When::Applicable;
pub(crate) const UNCHANGED: Edit = Edit::Previous(&[]);
pub(crate) const UPGRADE_WARNING: Rule = Rule {
    when: WITH_PREVIOUS,
    passes: &[&[UNCHANGED]],
    ..Rule::WARNING
};
const UPGRADE_PLAN_FAILS: Rule = Rule {
    reason: "The API server refuses the change to an object that exists, so the upgrade stops, and can leave the old CSV in Replacing. A fresh install works.",
    when: WITH_PREVIOUS,
    passes: &[&[UNCHANGED]],
    ..PLAN_FAILS
};

const STORED_VERSION_DROPPED: Rule = Rule {
    id: "upgrade/stored-version-dropped",
    summary: "A CRD drops the version in which the previous release stores its objects",
    help: "keep the version, with `served: false` and `storage: false`; drop it in a later release, after the operator has migrated the objects and `status.storedVersions`",
    check: Check::Upgrade(|upgrade, cx| {
        for (old, new) in upgrade.crds() {
            if let Some(stored) = old
                .storage_version()
                .filter(|stored| !new.version_names().any(|name| name.text() == *stored))
            {
                cx.report(
                    new.spec("versions"),
                    format!(
                        "{} is stored as {}, which this CRD no longer has",
                        new.name().text(),
                        quote(&stored)
                    ),
                );
            }
        }
    }),
    fails: &[&[Edit::Previous(&[CRD_VERSION.set("name", "v1beta1")])]],
    ..UPGRADE_PLAN_FAILS
};

const SCOPE_CHANGED: Rule = Rule {
    id: "upgrade/scope-changed",
    summary: "A CRD's scope changes",
    help: "keep the scope, and give the other scope a kind of its own",
    check: Check::Upgrade(|upgrade, cx| {
        for (old, new) in upgrade
            .crds()
            .filter(|(old, new)| old.scope() != new.scope())
        {
            cx.report(
                new.spec("scope"),
                format!(
                    "the scope of {} was {}, and cannot change",
                    new.name().text(),
                    quote(&old.scope())
                ),
            );
        }
    }),
    fails: &[&[Edit::Previous(&[CRD.set("/spec/scope", "Cluster")])]],
    ..UPGRADE_PLAN_FAILS
};

const KIND_CHANGED: Rule = Rule {
    id: "upgrade/kind-changed",
    summary: "A CRD's kind changes",
    help: "keep the kind as it was, in the same case",
    check: Check::Upgrade(|upgrade, cx| {
        for (old, new) in upgrade.crds().filter(|(old, new)| old.kind() != new.kind()) {
            cx.report(
                new.spec("names.kind"),
                format!(
                    "the kind of {} was {}, and cannot change",
                    new.name().text(),
                    quote(&old.kind())
                ),
            );
        }
    }),
    fails: &[&[Edit::Previous(&[CRD.set("/spec/names/kind", "Gadget")])]],
    ..UPGRADE_PLAN_FAILS
};

const SELECTOR_CHANGED: Rule = Rule {
    id: "upgrade/selector-changed",
    summary: "A deployment's selector changes",
    reason: "OLM updates the Deployment of that name, and the API server refuses any change to its selector. A fresh install works.",
    help: "keep the selector, or give the deployment a new name",
    when: WITH_PREVIOUS,
    check: Check::Upgrade(|upgrade, cx| {
        for new in upgrade.new.csv.deployments() {
            let (name, selector) = (new.field("name").text(), new.fields("spec.selector"));
            let old = upgrade
                .old
                .csv
                .deployments()
                .find(|old| old.field("name").text() == name)
                .map(|old| old.fields("spec.selector"));
            if let Some(old) = old.filter(|old| old.is_map() && !same_selector(*old, selector)) {
                let was = serde_json::to_string(&old).unwrap_or_default();
                cx.report(
                    selector,
                    format!(
                        "the selector of the deployment {} was {was}, and cannot change",
                        quote(&name)
                    ),
                );
            }
        }
    }),
    fails: &[&[Edit::Previous(&[
        DEPLOYMENT.set("/spec/selector/matchLabels/tier", "control"),
        DEPLOYMENT.set("/spec/template/metadata/labels/tier", "control"),
    ])]],
    passes: &[
        &[Edit::Previous(&[
            DEPLOYMENT.set("name", "older"),
            DEPLOYMENT.set("/spec/selector/matchLabels/tier", "control"),
        ])],
        &[
            UNCHANGED,
            DEPLOYMENT.set("/spec/selector/matchExpressions", "[]"),
        ],
    ],
    ..INSTALL_FAILS
};

/// As the API server compares them: empty and absent are alike, and the order of expressions counts.
pub(crate) fn same_selector(old: Node<'_>, new: Node<'_>) -> bool {
    let labels = |selector: Node<'_>| -> std::collections::BTreeMap<String, String> {
        selector
            .field("matchLabels")
            .entries()
            .map(|(key, value)| (key.to_owned(), value.text().into_owned()))
            .collect()
    };
    let expressions = |selector: Node<'_>| -> Vec<Vec<String>> {
        let words = |term: Node<'_>| {
            let parts = [term.field("key"), term.field("operator")]
                .into_iter()
                .chain(term.field("values").items());
            parts.map(|part| part.text().into_owned()).collect()
        };
        selector
            .field("matchExpressions")
            .items()
            .map(words)
            .collect()
    };
    labels(old) == labels(new) && expressions(old) == expressions(new)
}

const BINDING: &str = "apiVersion: rbac.authorization.k8s.io/v1\nkind: RoleBinding\nmetadata: {name: widget}\nroleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}";

const IMMUTABLE_FIELD_CHANGED: Rule = Rule {
    id: "upgrade/immutable-field-changed",
    summary: "A binding's role, a Secret's type or a PriorityClass's value changes",
    reason: "The API server refuses that change to the object which the previous release left.",
    help: "give the object a new name",
    check: Check::Upgrade(|upgrade, cx| {
        for new in upgrade.new.bundle.objects() {
            let (paths, default): (&[&str], _) = match new.kind() {
                "RoleBinding" | "ClusterRoleBinding" => (&["roleRef.kind", "roleRef.name"], ""),
                "Secret" => (&["type"], "Opaque"),
                "PriorityClass" => (&["value"], "0"),
                _ => continue,
            };
            let Some(old) = upgrade
                .old
                .bundle
                .object(new.kind(), &new.metadata().name())
            else {
                continue;
            };
            let value = |object: &Manifest, path| {
                Some(object.root().fields(path).text().into_owned())
                    .filter(|text| !text.is_empty())
                    .unwrap_or(default.into())
            };
            if let Some(path) = paths
                .iter()
                .find(|path| value(old, path) != value(new, path))
            {
                cx.report(
                    new.root().fields(path),
                    format!(
                        "`{path}` was {}, and cannot change",
                        quote(&value(old, path))
                    ),
                );
            }
        }
    }),
    fails: &[&[
        Edit::Previous(&[EXTRA.write(BINDING)]),
        EXTRA.write(BINDING),
        EXTRA.set("/roleRef/name", "edit"),
    ]],
    passes: &[&[
        Edit::Previous(&[EXTRA.write(BINDING)]),
        EXTRA.write(BINDING),
    ]],
    ..UPGRADE_WARNING
};

const VERSION_NOT_RISING: Rule = Rule {
    id: "upgrade/version-not-rising",
    summary: "The version is not above the previous one",
    reason: "A catalog takes each version once, and orders a channel by version wherever no edge says otherwise.",
    help: "raise `spec.version`, or `spec.release` for a rebuild; or check that `--previous` names the older bundle",
    severity: crate::lint::report::Severity::Error,
    check: Check::Upgrade(|Upgrade { old, new, .. }, cx| {
        if let (Some(was), Some(is)) = (old.csv.rank(), new.csv.rank())
            && is <= was
        {
            cx.report(
                new.csv.spec("version"),
                format!(
                    "the version {} does not rise above the previous one, {}",
                    is.0, was.0
                ),
            );
        }
    }),
    fails: &[
        &[Edit::Previous(&[CSV.set("/spec/version", "1.2.0")])],
        &[Edit::Previous(&[CSV.set("/spec/version", "1.10.0")])],
    ],
    passes: &[
        &[UNCHANGED],
        &[Edit::Previous(&[CSV.set("/spec/version", "1.2.0-rc.1")])],
        &[
            Edit::Previous(&[CSV.set("/spec/version", "1.2.0")]),
            CSV.set("/spec/release", "'1'"),
        ],
    ],
    ..UPGRADE_WARNING
};

const NAME_UNCHANGED: Rule = Rule {
    id: "upgrade/name-unchanged",
    summary: "The CSV has the previous one's name",
    reason: "opm refuses two bundles of one name, and a namespace cannot hold both CSVs.",
    help: "put the new version into `metadata.name`",
    yields_to: &["upgrade/version-not-rising"],
    check: Check::Upgrade(|Upgrade { old, new, .. }, cx| {
        if old.csv.name().text() == new.csv.name().text() {
            cx.report(
                new.csv.name(),
                format!(
                    "the previous CSV is named {} too",
                    quote(&new.csv.name().text())
                ),
            );
        }
    }),
    fails: &[&[Edit::Previous(&[
        CSV.set("/metadata/name", "widget-operator.v1.2.0")
    ])]],
    passes: &[&[UNCHANGED]],
    ..VERSION_NOT_RISING
};

const PACKAGE_CHANGED: Rule = Rule {
    id: "upgrade/package-changed",
    summary: "The previous bundle is of another package",
    reason: "A Subscription follows one package, so it never finds this bundle.",
    help: "keep the package's name, or check what `--previous` names",
    check: Check::Upgrade(|Upgrade { old, new, .. }, cx| {
        if let (Some(was), Some(is)) = (old.bundle.package(), new.bundle.package())
            && was != is
        {
            cx.report(
                annotation(*new, annotations::PACKAGE),
                format!("the package was {}, and is now {}", quote(was), quote(is)),
            );
        }
    }),
    fails: &[&[Edit::Previous(&[
        ANNOTATIONS.set(annotations::PACKAGE, "gadget-operator")
    ])]],
    ..UPGRADE_WARNING
};

fn annotation<'a>(side: Side<'a>, key: &str) -> Option<Node<'a>> {
    side.bundle.annotations().map(|found| found.get(key))
}

const EDGE_MISSING: Rule = Rule {
    id: "upgrade/edge-missing",
    summary: "No `replaces`, `skips` or `olm.skipRange` leads from the previous version",
    reason: "Unless the catalog adds that edge, or orders its channels by version, those who run the previous version are not upgraded.",
    help: "name the previous CSV in `spec.replaces`; if the catalog holds the edges, allow this rule",
    yields_to: &["upgrade/version-not-rising", "upgrade/name-unchanged"],
    check: Check::Upgrade(|Upgrade { old, new, .. }, cx| {
        let (name, range) = (
            old.csv.name().text(),
            Range::parse(&new.csv.annotations().get("olm.skipRange").text()),
        );
        let is_in_range = range
            .ok()
            .zip(old.csv.version())
            .is_some_and(|(range, version)| range.contains(&version));
        if new.csv.spec("replaces").text() != name
            && !new.csv.spec("skips").lists(&name)
            && !is_in_range
        {
            cx.report(
                new.csv.spec("replaces"),
                format!("nothing leads here from {}", quote(&name)),
            );
        }
    }),
    fails: &[
        &[UNCHANGED, CSV.remove("/spec/replaces")],
        &[
            UNCHANGED,
            CSV.set("/spec/replaces", "widget-operator.v1.0.0"),
        ],
    ],
    passes: &[
        &[UNCHANGED],
        &[
            UNCHANGED,
            CSV.remove("/spec/replaces"),
            CSV.set("/spec/skips", "[widget-operator.v1.1.0]"),
        ],
        &[
            UNCHANGED,
            CSV.remove("/spec/replaces"),
            CSV_ANNOTATIONS.set("olm.skipRange", "'<1.2.0'"),
        ],
    ],
    ..UPGRADE_WARNING
};

const CHANNEL_LEFT: Rule = Rule {
    id: "upgrade/channel-left",
    summary: "The bundle is in none of the previous one's channels",
    reason: "A Subscription follows one channel, so its users stay on the previous version until they change it.",
    help: "add one of the earlier channels, or tell users to switch",
    check: Check::Upgrade(|Upgrade { old, new, .. }, cx| {
        let (was, is) = (old.bundle.channels(), new.bundle.channels());
        if !was.is_empty() && !is.is_empty() && !was.iter().any(|channel| is.contains(channel)) {
            cx.report(
                annotation(*new, annotations::CHANNELS),
                format!(
                    "the previous version is only in {}",
                    list(was.into_iter().map(quote), "and")
                ),
            );
        }
    }),
    fails: &[&[Edit::Previous(&[
        ANNOTATIONS.set(annotations::CHANNELS, "fast")
    ])]],
    ..UPGRADE_WARNING
};

const INSTALL_MODE_DROPPED: Rule = Rule {
    id: "upgrade/install-mode-dropped",
    summary: "An install mode is no longer supported",
    reason: "Where the OperatorGroup needs that mode, the new CSV fails with UnsupportedOperatorGroup.",
    help: "keep the mode, or tell its users to change their OperatorGroup first",
    check: Check::Upgrade(|Upgrade { old, new, .. }, cx| {
        for mode in old
            .csv
            .install_modes()
            .filter(|mode| !new.csv.install_modes().any(|kept| kept == *mode))
        {
            let modes = new.csv.spec("installModes");
            let entry = modes
                .items()
                .find(|entry| entry.field("type").text() == mode);
            cx.report(
                entry.map_or(modes, |entry| entry.field("supported")),
                format!("the previous version supports {mode}, and this one does not"),
            );
        }
    }),
    fails: &[&[Edit::Previous(&[
        CSV.set("/spec/installModes/0/supported", "true")
    ])]],
    ..UPGRADE_WARNING
};

const API_DROPPED: Rule = Rule {
    id: "upgrade/api-dropped",
    summary: "An API version is no longer served",
    reason: "Its clients and manifests stop working. A CRD that is dropped stays on the cluster, with nothing to act on its objects.",
    help: "serve it for a release longer, marked `deprecated: true`",
    check: Check::Upgrade(|upgrade, cx| {
        let kept = upgrade.new.served_apis();
        for api in upgrade
            .old
            .served_apis()
            .keys()
            .filter(|api| !kept.contains_key(api))
        {
            let crds = upgrade
                .crds()
                .find(|(old, _)| old.group() == api.group && old.kind() == api.kind);
            // The upgrade fails on these, which other rules report.
            let is_told = |(old, new): (Crd<'_>, Crd<'_>)| {
                let is_listed = new.version_names().any(|name| name.text() == api.version);
                old.kind() != new.kind()
                    || (!is_listed
                        && old
                            .storage_version()
                            .is_some_and(|stored| stored == api.version))
            };
            if !crds.is_some_and(is_told) && !upgrade.new.bundle.broken_file_mentions(&api.kind) {
                let place = crds.map_or(
                    upgrade.new.csv.spec("customresourcedefinitions"),
                    |(_, new)| new.spec("versions"),
                );
                cx.report(
                    place,
                    format!("the previous version serves {api}, and this one does not"),
                );
            }
        }
    }),
    fails: &[
        &[Edit::Previous(&[CRD.set(
            "/spec/versions/-",
            "{name: v1beta1, served: true, storage: false}",
        )])],
        &[
            UNCHANGED,
            CRD.delete(),
            CSV.remove("/spec/customresourcedefinitions"),
        ],
    ],
    passes: &[
        &[UNCHANGED],
        &[Edit::Previous(&[CRD.set(
            "/spec/versions/-",
            "{name: v1beta1, served: false, storage: false}",
        )])],
    ],
    ..UPGRADE_WARNING
};

const SUBRESOURCE_DROPPED: Rule = Rule {
    id: "upgrade/subresource-dropped",
    summary: "A served version of a CRD loses its `status` or `scale` subresource",
    reason: "Requests to it are answered with 404, so a controller cannot write the status, or an autoscaler the size.",
    help: "keep it under `subresources`",
    check: Check::Upgrade(|upgrade, cx| {
        for (old, new) in upgrade.crds() {
            for place in new
                .version_names()
                .filter(|name| old.serves(&name.text()) && new.serves(&name.text()))
            {
                let (version, kind) = (place.text(), new.kind());
                let kept = new.subresources(&version).names();
                for name in old
                    .subresources(&version)
                    .names()
                    .into_iter()
                    .filter(|name| !kept.contains(name))
                {
                    cx.report(
                        place,
                        format!("{kind} {version} no longer has the subresource `{name}`"),
                    );
                }
            }
        }
    }),
    fails: &[&[UNCHANGED, CRD.remove("/spec/versions/0/subresources")]],
    passes: &[
        &[UNCHANGED],
        &[Edit::Previous(&[
            CRD.remove("/spec/versions/0/subresources")
        ])],
    ],
    ..UPGRADE_WARNING
};

const PERMISSIONS_GROWN: Rule = Rule {
    id: "upgrade/permissions-grown",
    summary: "The operator gets rights that it did not have",
    reason: "An automatic upgrade grants them with nobody looking, and fails where the OperatorGroup's service account lacks them.",
    help: "check that each is needed, and name them in the release notes",
    check: Check::Upgrade(|Upgrade { old, new, .. }, cx| {
        let had = old.bundle.grants();
        for grant in new.bundle.grants() {
            let gained = rbac::describe(&grant.beyond(&had));

            if !gained.is_empty() {
                let scope = if grant.is_cluster_wide {
                    "cluster-wide"
                } else {
                    "in the namespace"
                };
                cx.report(
                    grant.node,
                    format!("new {scope}: {}", first_few(gained, 6).join("; ")),
                );
            }
        }
    }),
    fails: &[&[UNCHANGED, POLICY_RULE.set("/verbs/-", "delete")]],
    passes: &[
        &[Edit::Previous(&[POLICY_RULE.set("verbs", "['*']")])],
        &[
            UNCHANGED,
            CSV.set(
                "/spec/install/spec/clusterPermissions/0/serviceAccountName",
                "renamed",
            ),
        ],
    ],
    ..UPGRADE_WARNING
};
