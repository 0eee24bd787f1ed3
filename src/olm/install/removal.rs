//! The commands that delete what an install has created.

use super::footprint_item::FootprintItem;
use super::shell::word;

/// Stands for the namespace where none is given.
pub(crate) const ANY_NAMESPACE: &str = "${NAMESPACE}";

/// One line for a shell.
pub(crate) struct UninstallCommand {
    pub(crate) purpose: &'static str,
    pub(crate) command: String,
    pub(crate) destroys_data: bool,
    /// Whether the later commands should run only if this one succeeds.
    pub(crate) is_gate: bool,
}

/// The line that deletes an item's objects. `None` if only the cluster knows their names.
pub(super) fn deletion(item: &FootprintItem, kubectl: &str) -> Option<String> {
    let resource = word(&item.resource);
    if item.is_data {
        return Some(format!(
            "{kubectl} delete --all --all-namespaces -- {resource}"
        ));
    }

    let name = word_with_namespace(item.name.as_ref()?);
    let mut flags = "--ignore-not-found".to_owned();
    if let Some(namespace) = &item.namespace {
        flags += &format!(" -n {}", word_with_namespace(namespace));
    }
    Some(format!("{kubectl} delete {flags} -- {resource} {name}"))
}

/// A word that may end in [`ANY_NAMESPACE`]. The shell fills that in, or stops if it is not set.
pub(super) fn word_with_namespace(text: &str) -> String {
    const VARIABLE: &str = "\"${NAMESPACE:?}\"";

    match text.strip_suffix(ANY_NAMESPACE) {
        Some("") => VARIABLE.to_owned(),
        Some(start) => format!("{}{VARIABLE}", word(start)),
        None => word(text),
    }
}
