//! OperatorGroups: which namespaces one reaches, and which install modes that takes.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::answers::{Query, items, name_of, namespace_of, path, text};
use super::{Install, shell};

const GROUPS: &str = "operators.coreos.com/v1";

pub(crate) enum Reach<'a> {
    All,
    Only(BTreeSet<&'a str>),
}

/// As `Kind.version.group`.
pub(crate) fn provided_apis(group: &Value) -> BTreeSet<&str> {
    text(&group["metadata"]["annotations"]["olm.providedAPIs"])
        .split(',')
        .map(str::trim)
        .collect()
}

impl Reach<'_> {
    /// The modes that a CSV in `own` must support.
    pub(crate) fn modes(&self, own: &str) -> Vec<&'static str> {
        match self {
            Self::All => vec!["AllNamespaces"],
            Self::Only(targets) if targets.len() == 1 => {
                vec![if targets.contains(own) {
                    "OwnNamespace"
                } else {
                    "SingleNamespace"
                }]
            }
            Self::Only(targets) => ["MultiNamespace"]
                .into_iter()
                .chain(targets.contains(own).then_some("OwnNamespace"))
                .collect(),
        }
    }
}

impl<'a> Install<'a> {
    /// Of a namespace, or of all.
    pub(crate) fn groups(&self, namespace: &str) -> Result<&'a [Value], String> {
        self.facts.list(GROUPS, namespace, "operatorgroups")
    }

    /// The namespace's group, if it has exactly one.
    pub(crate) fn group(&self) -> Result<Option<&'a Value>, String> {
        Ok(if let [only] = self.groups(self.namespace)? {
            Some(only)
        } else {
            None
        })
    }

    pub(crate) fn reach(&self, group: &'a Value) -> Result<Reach<'a>, String> {
        let listed = [
            &group["status"]["namespaces"],
            &group["spec"]["targetNamespaces"],
        ]
        .map(items);
        let selector = &group["spec"]["selector"];
        let targets: BTreeSet<&str> = match listed.into_iter().find(|names| !names.is_empty()) {
            Some(names) => names.iter().map(text).collect(),
            None if selects(selector, &Value::Null)
                && items(&selector["matchExpressions"]).is_empty() =>
            {
                return Ok(Reach::All);
            }
            None => {
                let all = self
                    .facts
                    .listed(Query::Names(path("v1", "", "namespaces")))?;
                all.iter()
                    .filter(|namespace| selects(selector, &namespace["metadata"]["labels"]))
                    .map(name_of)
                    .collect()
            }
        };
        Ok(if targets.contains("") {
            Reach::All
        } else {
            Reach::Only(targets)
        })
    }

    /// A group's own namespace counts among those that it reaches.
    pub(crate) fn overlap(&self, one: &'a Value, other: &'a Value) -> Result<bool, String> {
        let (Reach::Only(mut ours), Reach::Only(mut theirs)) =
            (self.reach(one)?, self.reach(other)?)
        else {
            return Ok(true);
        };
        ours.insert(namespace_of(one));
        theirs.insert(namespace_of(other));
        Ok(!ours.is_disjoint(&theirs))
    }

    /// The `spec` of a group that the CSV supports, as narrow as it can be.
    pub(crate) fn fitting_group_spec(&self) -> Value {
        let supports = |mode: &str| self.csv.install_modes().any(|own| own == mode);
        match ["OwnNamespace", "AllNamespaces", "SingleNamespace"].map(supports) {
            [true, ..] => json!({"targetNamespaces": [self.namespace]}),
            [_, true, _] => json!({}),
            [_, _, true] => json!({"targetNamespaces": ["NAMESPACE-TO-WATCH"]}),
            _ => json!({"targetNamespaces": ["NAMESPACE-TO-WATCH", "ANOTHER-TO-WATCH"]}),
        }
    }

    pub(crate) fn command_to_add_group(&self) -> String {
        let metadata = json!({"name": self.namespace, "namespace": self.namespace});
        shell::apply(
            self.kubectl,
            &[
                json!({"apiVersion": GROUPS, "kind": "OperatorGroup", "metadata": metadata, "spec": self.fitting_group_spec()}),
            ],
        )
    }
}

fn selects(selector: &Value, labels: &Value) -> bool {
    let holds = |test: &Value| {
        let label = labels.get(text(&test["key"]));
        match (
            text(&test["operator"]),
            label.is_some_and(|label| items(&test["values"]).contains(label)),
        ) {
            ("In", is_listed) => is_listed,
            ("NotIn", is_listed) => !is_listed,
            (operator, _) => label.is_some() == (operator == "Exists"),
        }
    };
    selector["matchLabels"]
        .as_object()
        .into_iter()
        .flatten()
        .all(|(key, value)| labels[key] == *value)
        && items(&selector["matchExpressions"]).iter().all(holds)
}
