//! Dependencies that only a catalog could meet.
//!
//! To OLM's resolver, only a bundle meets one: a CSV in the same namespace, or an entry of a
//! catalog. That the cluster serves an API counts for nothing.

use serde_json::Value;

use super::common::{ADDED_WARNING, READY};
use crate::base::go::range::Range;
use crate::base::go::version;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::Api;
use crate::olm::bundle::DeclaredProperties;
use crate::olm::install::v0::csvs::{package_of, properties_of, provides};
use crate::olm::install::{Install, Known, name_of, text};

pub(super) const RULES: &[Rule] = &[DEPENDENCY_UNKNOWN];

const NEEDS_GEARS: Edit = DEPENDENCIES
    .write("dependencies: [{type: olm.package, value: {packageName: gears, version: '>=2.0.0'}}]");
const NEEDS_GEAR_API: Edit = PROPERTIES.write(
    "properties: [{type: olm.gvk.required, value: {group: acme.example, version: v1, kind: Gear}}]",
);
const GEARS: Edit = Edit::Cluster(
    r#"{kind: ClusterServiceVersion, metadata: {name: gears.v2.1.0, annotations: {
        operatorframework.io/properties: '{"properties": [{"type": "olm.package", "value":
        {"packageName": "gears"}}, {"type": "olm.label", "value": {"label": "toothed"}}]}'}},
        spec: {version: 2.1.0, customresourcedefinitions: {owned: [{name: gears.acme.example,
        version: v1, kind: Gear}]}}}"#,
);

const DEPENDENCY_UNKNOWN: Rule = Rule {
    id: "cluster/dependency-unknown",
    summary: "No operator in the namespace is known to meet one of the bundle's dependencies",
    reason: "OLM installs one from the cluster's catalogs, which are not read here. If they have \
             none, the Subscription gets ResolutionFailed. A CRD with no operator does not do.",
    fate: Some(Fate::Undecided),
    help: "check that a catalog offers it, or install it in this namespace first",
    check: Check::Cluster(dependency_unknown),
    fails: &[
        &[READY, NEEDS_GEARS],
        &[READY, NEEDS_GEAR_API],
        &[
            GEARS,
            NEEDS_GEARS,
            DEPENDENCIES.set("/dependencies/0/value/version", "'>=3.0.0'"),
        ],
        &[
            CSV.set(
                "/spec/customresourcedefinitions/required",
                "[{name: gears.acme.example, version: v1, kind: Gear}]",
            ),
            Edit::Cluster(
                "{kind: CustomResourceDefinition, metadata: {name: gears.acme.example}, spec: \
                 {versions: [{name: v1, served: true}]}, status: {conditions: [{type: \
                 Established, status: 'True'}, {type: NamesAccepted, status: 'True'}]}}",
            ),
        ],
        &[
            GEARS,
            DEPENDENCIES
                .write("dependencies: [{type: olm.constraint, value: {cel: {rule: 'true'}}}]"),
        ],
    ],
    passes: &[
        &[GEARS, NEEDS_GEARS, NEEDS_GEAR_API],
        &[
            GEARS,
            DEPENDENCIES.write("dependencies: [{type: olm.label, value: {label: toothed}}]"),
        ],
        &[Edit::ByHand, NEEDS_GEARS],
    ],
    ..ADDED_WARNING
};

/// What a bundle asks of another.
enum DeclaredNeed {
    Package {
        name: String,
        range: String,
    },
    Api(Api),
    Label(String),
    /// Only the resolver can work one out.
    Constraint,
}

impl DeclaredNeed {
    /// From an entry of the dependencies.
    fn of_dependency(entry: Node<'_>) -> Option<Self> {
        Self::of_type(entry.field("type").str(), entry.field("value"), "version")
    }

    /// From a property. Without `.required`, the same types say what the bundle offers.
    fn of_property(entry: Node<'_>) -> Option<Self> {
        let name = match entry.field("type").str() {
            name @ "olm.constraint" => name,
            name => name.strip_suffix(".required")?,
        };
        Self::of_type(name, entry.field("value"), "versionRange")
    }

    fn of_type(name: &str, value: Node<'_>, range_field: &str) -> Option<Self> {
        match name {
            "olm.package" => Some(Self::Package {
                name: value.field("packageName").text().into_owned(),
                range: value.field(range_field).text().into_owned(),
            }),
            "olm.gvk" => Some(Self::Api(Api::of_fields(value))),
            "olm.label" => Some(Self::Label(value.field("label").text().into_owned())),
            "olm.constraint" => Some(Self::Constraint),
            _ => None,
        }
    }

    fn is_met_by(&self, csv: &Value) -> bool {
        match self {
            Self::Package { name, range } => {
                let Some(version) = version::lenient(text(&csv["spec"]["version"])) else {
                    return false;
                };
                package_of(csv).as_ref() == Some(name)
                    && Range::parse(range).is_ok_and(|range| range.contains(&version))
            }
            Self::Api(api) => provides(csv, api),
            Self::Label(label) => {
                let labels = properties_of(csv, "olm.label");
                labels.iter().any(|value| value["label"] == *label)
            }
            Self::Constraint => false,
        }
    }

    fn described_as_unmet(&self) -> String {
        let wanted = match self {
            Self::Package { name, range } => format!("the package {name} {range}"),
            Self::Api(api) => format!("the API {api}"),
            Self::Label(label) => format!("the label {}", quote(label)),
            Self::Constraint => return "only OLM's resolver can judge this constraint".to_owned(),
        };
        format!("no operator in the namespace provides {wanted}")
    }
}

fn dependency_unknown(install: &Install<'_>, cx: &mut Context<'_>) -> Known<()> {
    let properties = DeclaredProperties::of(install.bundle);
    let needs = needs_of(install, &properties);
    if install.by_hand || needs.is_empty() {
        return Ok(());
    }
    let is_resolved = install.live_csv()?.is_some() || install.own_plan()?.is_some();
    if is_resolved {
        return Ok(());
    }

    // The versions that this one replaces will be gone.
    let lineage = install.lineage()?;
    let mut neighbours: Vec<&Value> = install.csvs()?.iter().collect();
    neighbours.retain(|csv| !lineage.contains(name_of(csv)));

    let mut reported = Vec::new();
    for (need, node) in needs {
        let message = need.described_as_unmet();
        if neighbours.iter().any(|csv| need.is_met_by(csv)) || reported.contains(&message) {
            continue;
        }

        let finding = cx.report(node, &message);
        if matches!(need, DeclaredNeed::Api(_)) {
            finding.yields_to(&["cluster/crd-missing", "cluster/api-service-missing"]);
        }
        reported.push(message);
    }
    Ok(())
}

/// What the bundle needs and does not provide itself, with where it says so.
fn needs_of<'a>(
    install: &Install<'a>,
    properties: &'a DeclaredProperties<'_>,
) -> Vec<(DeclaredNeed, Node<'a>)> {
    let csv = install.csv;
    let dependencies = install.bundle.metadata().dependencies();

    let mut needs = Vec::new();
    for entry in csv.required_crds() {
        needs.push((DeclaredNeed::Api(Api::of_described_crd(entry)), entry));
    }
    for entry in csv.required_api_services() {
        needs.push((DeclaredNeed::Api(Api::of_fields(entry)), entry));
    }
    for entry in dependencies.into_iter().flat_map(Node::items) {
        needs.extend(DeclaredNeed::of_dependency(entry).map(|need| (need, entry)));
    }
    for entry in properties.entries() {
        needs.extend(DeclaredNeed::of_property(entry).map(|need| (need, entry)));
    }

    needs.retain(|(need, _)| match need {
        DeclaredNeed::Api(api) => csv.provided_apis().all(|(provided, _)| provided != *api),
        _ => true,
    });
    needs
}
