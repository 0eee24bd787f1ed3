//! OperatorGroups: which namespaces one reaches, and which install modes that takes.
//!
//! The one OperatorGroup of a namespace says which namespaces the operators there watch.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use crate::olm::install::objects::optional_text;
use crate::olm::install::paths::OLM_V1;
use crate::olm::install::{
    Install, Known, Query, items, list_path, name_of, namespace_of, shell, text,
};

/// How OLM writes "all namespaces" in a list of them.
const ALL_NAMESPACES: &str = "";

/// The namespaces that a group's operators watch.
pub(crate) enum Reach<'a> {
    All,
    Only(BTreeSet<&'a str>),
}

impl Reach<'_> {
    /// The install modes that a CSV in `own_namespace` must support.
    fn needed_modes(&self, own_namespace: &str) -> &'static [&'static str] {
        let Self::Only(targets) = self else {
            return &["AllNamespaces"];
        };
        match (targets.len(), targets.contains(own_namespace)) {
            (1, true) => &["OwnNamespace"],
            (1, false) => &["SingleNamespace"],
            (_, true) => &["MultiNamespace", "OwnNamespace"],
            (_, false) => &["MultiNamespace"],
        }
    }
}

/// Whether a group lists an API, written as `Kind.version.group`, among those that it provides.
pub(crate) fn provides(group: &Value, api: &str) -> bool {
    let listed = text(&group["metadata"]["annotations"]["olm.providedAPIs"]);
    listed.split(',').any(|entry| entry.trim() == api)
}

/// The service account whose rights limit the installs in a group's namespace.
pub(crate) fn scoped_account(group: &Value) -> Option<&str> {
    optional_text(&group["spec"]["serviceAccountName"])
}

/// Whether a group lets an upgrade go on past a version that has failed.
pub(crate) fn fails_forward(group: &Value) -> bool {
    group["spec"]["upgradeStrategy"] == "TechPreviewUnsafeFailForward"
}

impl<'a> Install<'a> {
    /// The groups of the install's namespace.
    pub(crate) fn groups(&self) -> Known<&'a [Value]> {
        self.facts
            .list(OLM_V1, Some(self.namespace), "operatorgroups")
    }

    /// The groups of every namespace.
    pub(crate) fn all_groups(&self) -> Known<&'a [Value]> {
        self.facts.list(OLM_V1, None, "operatorgroups")
    }

    /// The namespace's group, if it has exactly one.
    pub(crate) fn group(&self) -> Known<Option<&'a Value>> {
        match self.groups()? {
            [only] => Ok(Some(only)),
            _ => Ok(None),
        }
    }

    /// Goes by what OLM has worked out, else by the group's list, else by its selector.
    pub(crate) fn reach(&self, group: &'a Value) -> Known<Reach<'a>> {
        let mut listed = items(&group["status"]["namespaces"]);
        if listed.is_empty() {
            listed = items(&group["spec"]["targetNamespaces"]);
        }
        let selector = &group["spec"]["selector"];

        let targets: BTreeSet<&str> = if !listed.is_empty() {
            listed.iter().map(text).collect()
        } else if selects_all(selector) {
            return Ok(Reach::All);
        } else {
            self.namespaces_selected_by(selector)?
        };

        if targets.contains(ALL_NAMESPACES) {
            return Ok(Reach::All);
        }
        Ok(Reach::Only(targets))
    }

    fn namespaces_selected_by(&self, selector: &Value) -> Known<BTreeSet<&'a str>> {
        let query = Query::Names(list_path("v1", None, "namespaces"));
        let namespaces = self.facts.listed(query)?.iter();
        Ok(namespaces
            .filter(|namespace| selects(selector, &namespace["metadata"]["labels"]))
            .map(name_of)
            .collect())
    }

    /// The install modes that a group of this reach needs, and the CSV does not support.
    pub(crate) fn unsupported_modes(&self, reach: &Reach<'_>) -> Vec<&'static str> {
        let needed = reach.needed_modes(self.namespace).iter().copied();
        needed
            .filter(|mode| !self.csv.supports_install_mode(mode))
            .collect()
    }

    /// Whether two groups share a namespace. A group's own counts among those that it reaches.
    pub(crate) fn overlap(&self, one: &'a Value, other: &'a Value) -> Known<bool> {
        match (self.reach(one)?, self.reach(other)?) {
            (Reach::Only(mut ours), Reach::Only(mut theirs)) => {
                ours.extend(namespace_of(one));
                theirs.extend(namespace_of(other));
                Ok(!ours.is_disjoint(&theirs))
            }
            _ => Ok(true),
        }
    }

    /// The `spec` of a group that the CSV supports, as narrow as it can be.
    pub(crate) fn fitting_group_spec(&self) -> Value {
        if self.csv.supports_install_mode("OwnNamespace") {
            json!({"targetNamespaces": [self.namespace]})
        } else if self.csv.supports_install_mode("AllNamespaces") {
            json!({})
        } else if self.csv.supports_install_mode("SingleNamespace") {
            json!({"targetNamespaces": ["NAMESPACE-TO-WATCH"]})
        } else {
            json!({"targetNamespaces": ["NAMESPACE-TO-WATCH", "ANOTHER-TO-WATCH"]})
        }
    }

    pub(crate) fn command_to_add_group(&self) -> String {
        let group = json!({
            "apiVersion": OLM_V1,
            "kind": "OperatorGroup",
            "metadata": {"name": self.namespace, "namespace": self.namespace},
            "spec": self.fitting_group_spec(),
        });
        shell::apply(self.kubectl, &[group])
    }
}

/// Whether a selector asks nothing of the labels.
fn selects_all(selector: &Value) -> bool {
    items(&selector["matchExpressions"]).is_empty() && selects(selector, &Value::Null)
}

fn selects(selector: &Value, labels: &Value) -> bool {
    let mut wanted = selector["matchLabels"].as_object().into_iter().flatten();
    let mut expressions = items(&selector["matchExpressions"]).iter();

    wanted.all(|(key, value)| labels[key] == *value)
        && expressions.all(|expression| holds(expression, labels))
}

/// Whether the labels meet one of a selector's `matchExpressions`.
fn holds(expression: &Value, labels: &Value) -> bool {
    let label = labels.get(text(&expression["key"]));
    let is_listed = label.is_some_and(|label| items(&expression["values"]).contains(label));

    match text(&expression["operator"]) {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => label.is_some(),
        _ => label.is_none(),
    }
}
