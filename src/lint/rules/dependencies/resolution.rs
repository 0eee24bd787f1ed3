//! Requirements that are well formed, and that no catalog can meet.
//!
//! The resolver treats them alike, whether they are dependencies, properties or the CSV's.

use std::collections::BTreeSet;

use super::entries::{DependencyType, values};
use crate::base::go::range::Range;
use crate::kube::built_in;
use crate::kube::metadata::Fault;
use crate::lint::rules::shared::constraints::stated_forms;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::Api;
use crate::olm::bundle::DeclaredProperties;
use crate::yaml::write::json;

/// Of all ranges and constraints together.
const MOST_COMPARED_BYTES: usize = 8192;

/// A package, in some range of versions.
#[derive(Clone, Copy)]
struct PackageNeed<'a> {
    name: Node<'a>,
    range: Node<'a>,
}

impl<'a> PackageNeed<'a> {
    /// From a property or a constraint. A dependency has another name for the range.
    fn of(value: Node<'a>) -> Self {
        Self {
            name: value.field("packageName"),
            range: value.field("versionRange"),
        }
    }

    fn versions(self) -> Option<Range> {
        Range::parse(self.range.str()).ok()
    }
}

/// An API, which some bundle must provide.
struct ApiNeed<'a> {
    api: Api,
    node: Node<'a>,
}

impl<'a> ApiNeed<'a> {
    fn of(node: Node<'a>) -> Self {
        let api = Api::of_fields(node);
        Self { api, node }
    }
}

/// All that must be met before a bundle is installed.
#[derive(Default)]
struct Needs<'a> {
    packages: Vec<PackageNeed<'a>>,
    apis: Vec<ApiNeed<'a>>,
    /// The constraints that combine others.
    compounds: Vec<Node<'a>>,
}

impl<'a> Needs<'a> {
    fn of(bundle: &'a Bundle, csv: Csv<'a>, properties: &'a DeclaredProperties<'_>) -> Self {
        let mut needs = Self::default();
        for node in csv.required_crds() {
            // `csv/crd-reference` reports a name that has no group.
            if node.field("name").text().contains('.') {
                let api = Api::of_described_crd(node);
                needs.apis.push(ApiNeed { api, node });
            }
        }

        for value in values(bundle, DependencyType::Package) {
            needs.packages.push(PackageNeed {
                name: value.field("packageName"),
                range: value.field("version"),
            });
        }
        for value in values(bundle, DependencyType::Gvk) {
            needs.apis.push(ApiNeed::of(value));
        }
        for value in values(bundle, DependencyType::Constraint) {
            needs.add_constraint(value);
        }

        for property in properties.entries() {
            let value = property.field("value");
            match property.field("type").str() {
                "olm.package.required" => needs.packages.push(PackageNeed::of(value)),
                "olm.gvk.required" => needs.apis.push(ApiNeed::of(value)),
                "olm.constraint" => needs.add_constraint(value),
                _ => {}
            }
        }
        needs
    }

    fn of_constraint(constraint: Node<'a>) -> Self {
        let mut needs = Self::default();
        needs.add_constraint(constraint);
        needs
    }

    fn add_constraint(&mut self, constraint: Node<'a>) {
        let Some(&form) = stated_forms(constraint).first() else {
            return;
        };

        let condition = constraint.field(form);
        match form {
            "package" => self.packages.push(PackageNeed::of(condition)),
            "gvk" => self.apis.push(ApiNeed::of(condition)),
            "all" => {
                self.compounds.push(constraint);
                for part in condition.field("constraints").items() {
                    self.add_constraint(part);
                }
            }
            "any" => self.compounds.push(constraint),
            _ => {}
        }
    }

    /// Why they cannot all be met beside this bundle.
    fn faults(&self, bundle: &Bundle) -> Vec<Fault<'a>> {
        let mut faults = Vec::new();
        for (position, need) in self.packages.iter().enumerate() {
            faults.extend(package_fault(*need, &self.packages[..position], bundle));
        }
        for need in &self.apis {
            faults.extend(api_fault(need, bundle));
        }
        for &constraint in &self.compounds {
            faults.extend(compound_fault(constraint, bundle));
        }
        faults
    }
}

pub(super) const UNSATISFIABLE: Rule = Rule {
    id: "dependencies/unsatisfiable",
    since: "0.1.1",
    summary: "The bundle requires something that no catalog can offer beside it",
    reason: "A namespace holds one version of a package and one owner of a CRD, and one bundle \
             must meet the whole of a constraint. So no Subscription resolves.",
    fate: Some(Fate::NoPlan),
    help: "fix the requirement, or remove it",
    yields_to: &[
        "dependencies/gvk-incomplete",
        "dependencies/constraint-invalid",
        "properties/unresolvable",
    ],
    check: Check::Content(unsatisfiable),
    for_v1: ForV1::Silent,
    fails: &[
        &[DEPENDENCIES.write(
            "dependencies:\
             \n- type: olm.package\
             \n  value: {packageName: gears, version: '>2.0.0 <1.0.0'}\n",
        )],
        &[DEPENDENCIES.write(
            "dependencies:\
             \n- type: olm.package\
             \n  value: {packageName: gears, version: 1.0.0 - 2.0.0}\n",
        )],
        &[PROPERTIES.write(
            "properties:\
             \n- type: olm.package.required\
             \n  value: {packageName: widget-operator, versionRange: <1.2.0}\n",
        )],
        &[DEPENDENCIES.write(
            "dependencies:\
             \n- {type: olm.package, value: {packageName: gears, version: 1.x}}\
             \n- {type: olm.package, value: {packageName: gears, version: 2.x}}\n",
        )],
        &[CSV.set(
            "/spec/customresourcedefinitions/required",
            "[{name: widgets.acme.example, version: v2, kind: Widget}]",
        )],
        &[CSV.set(
            "/spec/customresourcedefinitions/required",
            "[{name: gears.acme.example, kind: Gear}]",
        )],
        &[DEPENDENCIES.write(
            "dependencies:\
             \n- type: olm.constraint\
             \n  value:\
             \n    all:\
             \n      constraints:\
             \n      - package: {packageName: gears, versionRange: 1.x}\
             \n      - package: {packageName: cogs, versionRange: 1.x}\n",
        )],
        &[DEPENDENCIES.write("dependencies:\n- {type: olm.constraint, value: {any: {}}}\n")],
    ],
    passes: &[
        &[DEPENDENCIES.write(
            "dependencies:\
             \n- {type: olm.package, value: {packageName: gears, version: 1.x}}\
             \n- {type: olm.package, value: {packageName: gears, version: '>1.4.0'}}\
             \n- {type: olm.package, value: {packageName: widget-operator, version: 1.x}}\
             \n- {type: olm.gvk, value: {group: acme.example, version: v1, kind: Widget}}\n",
        )],
        &[DEPENDENCIES.write(
            "dependencies:\
             \n- type: olm.constraint\
             \n  value:\
             \n    any:\
             \n      constraints:\
             \n      - package: {packageName: widget-operator, versionRange: 2.x}\
             \n      - package: {packageName: cogs, versionRange: 1.x}\n",
        )],
        &[
            DEPENDENCIES.write(
                "dependencies:\
             \n- {type: olm.gvk, value: {group: acme.example, version: v2, kind: Widget}}\n",
            ),
            PROPERTIES.write(
                "properties:\
             \n- {type: olm.gvk, value: {group: acme.example, version: v2, kind: Widget}}\n",
            ),
        ],
    ],
    ..Rule::OWN_ERROR
};

fn unsatisfiable(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let properties = DeclaredProperties::of(bundle);
    let mut needs = Needs::of(bundle, csv, &properties);

    // Ranges are compared in pairs, term by term, and that would take minutes.
    let ranges = needs.packages.iter().map(|need| need.range);
    let mut bytes = 0;
    for node in ranges.chain(needs.compounds.iter().copied()) {
        bytes += json::compact(&node).len();
        if bytes > MOST_COMPARED_BYTES {
            cx.not_run(node, "there are too many ranges of versions to compare");
            return;
        }
    }

    let claimed = claimed_apis(&properties);
    needs.apis.retain(|need| !claimed.contains(&need.api));
    for fault in needs.faults(bundle) {
        cx.report(fault.node, fault.message);
    }
}

/// The APIs that the bundle says it provides, whatever its CRDs define.
fn claimed_apis(properties: &DeclaredProperties<'_>) -> BTreeSet<Api> {
    properties
        .entries()
        .filter(|property| property.field("type").str() == "olm.gvk")
        .map(|property| Api::of_fields(property.field("value")))
        .collect()
}

fn package_fault<'a>(
    need: PackageNeed<'a>,
    earlier: &[PackageNeed<'_>],
    bundle: &Bundle,
) -> Option<Fault<'a>> {
    let versions = need.versions()?;
    let name = need.name.str();
    let shown = quote(need.range.str());
    if versions.is_empty() {
        let message = match &versions.misread {
            Some(misread) => format!("no version is in {shown}, since {misread}"),
            None => format!("no version is in {shown}"),
        };
        return Some(Fault::new(need.range, message));
    }

    if bundle.package() == Some(name)
        && let Some(own) = bundle.csv().and_then(Csv::version)
        && !versions.contains(&own)
    {
        let message = format!("the bundle is version {own} of this package, and not in {shown}");
        return Some(Fault::new(need.range, message));
    }

    for other in earlier.iter().filter(|other| other.name.str() == name) {
        if let Some(other_versions) = other.versions()
            && !other_versions.is_empty()
            && !other_versions.overlaps(&versions)
        {
            let other = quote(other.range.str());
            let message = format!(
                "no version of {} is in both {other} and {shown}",
                quote(name)
            );
            return Some(Fault::new(need.range, message));
        }
    }
    None
}

fn api_fault<'a>(need: &ApiNeed<'a>, bundle: &Bundle) -> Option<Fault<'a>> {
    let ApiNeed { api, node } = need;
    for (field, value) in [("version", &api.version), ("kind", &api.kind)] {
        if value.is_empty() {
            let message = format!("the required API has no `{field}`");
            return Some(Fault::new(node.field(field), message));
        }
    }

    let own = bundle.crds_for(api).next()?;
    if own.has_version(&api.version) {
        return None;
    }
    let message = format!(
        "the bundle's own CRD {} has no version {}",
        quote(&own.name().text()),
        quote(&api.version)
    );
    Some(Fault::new(node.field("version"), message))
}

/// The parts of `all` are needs in their own right, so their faults are not repeated here.
fn compound_fault<'a>(constraint: Node<'a>, bundle: &Bundle) -> Option<Fault<'a>> {
    if constraint.field("all").is_set() {
        let packages = Needs::of_constraint(constraint).packages;
        let first = packages.first()?.name.str();
        let other = packages.iter().find(|need| need.name.str() != first)?;
        let message = format!(
            "one bundle must meet the whole of `all`, and none is of both {} and {}",
            quote(first),
            quote(other.name.str())
        );
        return Some(Fault::new(other.name, message));
    }

    let any = constraint.field("any");
    let mut alternatives = any.field("constraints").items();
    if alternatives.any(|one| Needs::of_constraint(one).faults(bundle).is_empty()) {
        return None;
    }
    Some(Fault::new(
        any.key(),
        "`any` has no alternative that can be met",
    ))
}

pub(super) const BUILT_IN_API: Rule = Rule {
    id: "dependencies/built-in-api",
    since: "0.1.1",
    summary: "The bundle requires one of Kubernetes' own APIs from another bundle",
    reason: "The resolver looks only at what bundles provide, never at the cluster. Unless one \
             in the catalog claims that API, no Subscription resolves. As a required CRD it is an \
             error, since no such CRD can exist.",
    help: "list it under the CSV's `nativeAPIs` instead",
    yields_to: &["dependencies/gvk-incomplete", "dependencies/unsatisfiable"],
    check: Check::Content(built_in_api),
    for_v1: ForV1::Silent,
    fails: &[
        &[DEPENDENCIES.write(
            "dependencies:\
             \n- type: olm.gvk\
             \n  value: {group: apps, version: v1, kind: Deployment}\n",
        )],
        &[CSV.set(
            "/spec/customresourcedefinitions/required",
            "[{name: deployments.apps, version: v1, kind: Deployment}]",
        )],
    ],
    passes: &[&[DEPENDENCIES.write(
        "dependencies:\n- type: olm.gvk\n  value: {group: acme.example, version: v1, kind: Gear}\n",
    )]],
    ..Rule::OWN_WARNING
};

fn built_in_api(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let properties = DeclaredProperties::of(bundle);
    let mut claimed = claimed_apis(&properties);
    claimed.extend(csv.provided_apis().map(|(api, _)| api));

    for ApiNeed { api, node } in Needs::of(bundle, csv, &properties).apis {
        let shown = quote(&api.to_string());
        let crd_name = node.field("name");
        if crd_name.is_set() && !api.group.contains('.') {
            let message = format!("no CRD can define {shown}, since its group has no dot");
            cx.report(crd_name, message)
                .error_if(true)
                .ends_in(Fate::NoPlan);
        } else if built_in::has_group(&api.group) && !claimed.contains(&api) {
            let message = format!("{shown} is part of Kubernetes, and no bundle provides it");
            cx.report(node.field("kind"), message);
        }
    }
}
