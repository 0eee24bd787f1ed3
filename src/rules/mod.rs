//! Every rule, by topic.

mod build;
mod community;
mod crd;
mod crd_conversion;
mod crd_versions;
mod csv;
mod csv_examples;
mod dependencies;
mod external;
mod format;
mod format_values;
mod hub;
mod image;
mod load;
mod object;
mod openshift;
mod opm;
mod package;
mod policy;
mod practices;
mod properties;
mod removed_api;
mod upgrade_edges;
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
    opm::RULES,
    removed_api::RULES,
    openshift::RULES,
    policy::RULES,
    hub::RULES,
    practices::RULES,
    community::RULES,
    package::RULES,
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

/// What every topic needs.
mod prelude {
    pub(super) use crate::bundle::{Bundle, Crd, Csv, Manifest};
    pub(super) use crate::kube::names::Form;
    pub(super) use crate::rule::example::*;
    pub(super) use crate::rule::{Check, Context, Optional, Rule, When};
    pub(super) use crate::wording::{closest, list, quote};
    pub(super) use crate::yaml::Node;

    /// Reports a name that does not have the form; `role` says what it names.
    pub(super) fn check_name(cx: &mut Context<'_>, node: Node<'_>, role: &str, form: Form) {
        let name = node.text();
        if let Some(fault) = form.fault(&name) {
            let shown = if name.is_empty() { String::new() } else { format!(" {}", quote(&name)) };
            cx.report(node, format!("{role}{shown} {fault}"));
        }
    }

    /// Reports a value that is not among `choices`, and suggests the nearest.
    pub(super) fn check_choice(cx: &mut Context<'_>, node: Node<'_>, role: &str, choices: &[&str]) {
        let value = node.text();
        if choices.contains(&&*value) {
            return;
        }
        let found = if value.is_empty() { "is missing".to_owned() } else { format!("is {}", quote(&value)) };
        let finding = cx.report(
            node,
            format!("{role} {found}, but must be {}", list(choices.iter().map(|choice| quote(choice)), "or")),
        );
        if let Some(choice) = closest(&value, choices.iter().copied()) {
            finding.help(format!("write `{choice}`"));
        }
    }

    /// Each item whose key an earlier one has, with that earlier one.
    pub(super) fn repeats<T: Copy, K: Ord>(items: impl IntoIterator<Item = T>, key: impl Fn(T) -> K) -> Vec<(T, T)> {
        let mut seen = std::collections::BTreeMap::new();
        let earlier = |item| match seen.entry(key(item)) {
            std::collections::btree_map::Entry::Occupied(first) => Some((item, *first.get())),
            vacant => {
                vacant.or_insert(item);
                None
            }
        };
        items.into_iter().filter_map(earlier).collect()
    }
}
