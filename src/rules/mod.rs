//! Every rule, by topic.

mod availability;
mod build;
mod catalog;
mod cluster_objects;
mod cluster_olm;
mod cluster_requirements;
mod community;
mod container;
mod crd;
mod crd_conversion;
mod crd_schema;
mod crd_versions;
mod csv;
mod csv_examples;
mod csv_install;
mod dependencies;
mod deployment;
mod examples;
mod external;
mod fates;
mod format;
mod format_values;
mod history;
mod hub;
mod image;
mod load;
mod multiarch;
mod object;
mod object_body;
mod openshift;
mod opm;
mod package;
mod policy;
mod practices;
mod prelude;
mod properties;
mod rbac;
mod removed_api;
mod upgrade;
mod upgrade_edges;
mod upgrade_schema;
mod webhook;
mod whole_bundle;
mod yaml;

use crate::rule::Rule;

const TOPICS: &[&[Rule]] = &[
    image::RULES,
    load::RULES,
    yaml::RULES,
    format::RULES,
    format_values::RULES,
    dependencies::RULES,
    properties::RULES,
    object::RULES,
    whole_bundle::RULES,
    csv::RULES,
    csv_examples::RULES,
    upgrade_edges::RULES,
    crd::RULES,
    crd_versions::RULES,
    crd_conversion::RULES,
    crd_schema::RULES,
    csv_install::RULES,
    deployment::RULES,
    container::RULES,
    rbac::RULES,
    webhook::RULES,
    object_body::RULES,
    examples::RULES,
    opm::RULES,
    removed_api::RULES,
    openshift::RULES,
    policy::RULES,
    hub::RULES,
    practices::RULES,
    community::RULES,
    package::RULES,
    availability::RULES,
    multiarch::RULES,
    upgrade::RULES,
    upgrade_schema::RULES,
    history::RULES,
    catalog::RULES,
    cluster_olm::RULES,
    cluster_requirements::RULES,
    cluster_objects::RULES,
    external::RULES,
    build::RULES,
];

/// Every rule that this version knows.
///
/// ```
/// assert!(olm_bundle::rules().any(|rule| rule.id() == "csv/name-invalid"));
/// ```
pub fn rules() -> impl Iterator<Item = &'static Rule> + Clone {
    TOPICS.iter().copied().flatten()
}
