//! The commands for a clean uninstall, in the safe order.

use std::collections::BTreeSet;

use super::footprint::{Item, Step};
use super::live::Extent;
use super::shell::word;
use crate::olm::bundle::{CRD_KIND, CSV_KIND};

/// Stands for the namespace where none is given.
pub(crate) const ANY_NAMESPACE: &str = "${NAMESPACE}";

#[derive(serde::Serialize)]
pub(crate) struct Command {
    pub(crate) purpose: &'static str,
    pub(crate) command: String,
    pub(crate) destroys_data: bool,
}

/// The OperatorGroup always stays, since OLM did not create it.
pub(crate) fn commands(items: &[Item], kubectl: &str, extent: Extent) -> Vec<Command> {
    // The shell fills in the namespace, or stops if it is not set.
    let shown = |text: &str| match text.strip_suffix(ANY_NAMESPACE) {
        Some("") => "\"${NAMESPACE:?}\"".to_owned(),
        Some(start) => format!("{}\"${{NAMESPACE:?}}\"", word(start)),
        None => word(text),
    };
    let by_name = |item: &Item| {
        let scope = item
            .namespace
            .as_deref()
            .map(|namespace| format!(" -n {}", shown(namespace)))
            .unwrap_or_default();
        Some(format!(
            "{kubectl} delete --ignore-not-found{scope} -- {} {}",
            word(&item.resource),
            shown(item.name.as_deref()?)
        ))
    };
    let all_of_kind = |item: &Item| {
        Some(format!(
            "{kubectl} delete --all --all-namespaces -- {}",
            word(&item.resource)
        ))
    };
    let is_groups = |item: &Item| {
        item.kind == "OperatorGroup"
            || item
                .name
                .as_deref()
                .is_some_and(|name| name.starts_with("olm.og."))
    };
    let stages: [(&'static str, bool, Stage<'_>); 5] = [
        (
            "The custom resources, while the operator still runs to clear their finalizers",
            true,
            &|item| all_of_kind(item).filter(|_| item.is_data),
        ),
        (
            "The Subscription, so that OLM does not install the operator again",
            false,
            &|item| by_name(item).filter(|_| item.kind == "Subscription"),
        ),
        ("The CSV, which stops the operator", false, &|item| {
            by_name(item).filter(|_| item.kind == CSV_KIND && !item.is_copy)
        }),
        ("What nothing else removes", false, &|item| {
            by_name(item).filter(|_| {
                item.removed_with == Step::Nothing && !is_groups(item) && item.kind != "Operator"
            })
        }),
        (
            "The CRDs, with any custom resource that is left",
            true,
            &|item| by_name(item).filter(|_| item.kind == CRD_KIND),
        ),
    ];
    // OLM makes the Operator object again for as long as anything has its label.
    let last: (_, _, Stage<'_>) = (
        "The record that OLM keeps of the operator",
        false,
        &|item| by_name(item).filter(|_| item.kind == "Operator" && !item.is_data),
    );
    let stages = stages
        .into_iter()
        .chain([last])
        .filter(|(_, destroys_data, _)| {
            extent == Extent::All || (extent == Extent::WithoutCrds && !destroys_data)
        });
    let of_stage = |(purpose, destroys_data, stage): (_, _, Stage<'_>)| {
        BTreeSet::from_iter(items.iter().filter_map(stage))
            .into_iter()
            .map(move |command| Command {
                purpose,
                command,
                destroys_data,
            })
    };
    stages.flat_map(of_stage).collect()
}

/// An item's command, if the item belongs to the stage.
type Stage<'a> = &'a dyn Fn(&Item) -> Option<String>;
