//! The policy rules of role-based access control (RBAC), and whether some of them grant what
//! another asks for.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use serde_json::{Value, json};

use crate::base::postings::{Postings, have_one_in_common};
use crate::yaml::Node;

/// One of a role's `rules`. It grants each of its verbs on each of its resources and URLs.
#[derive(
    Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, serde::Serialize, serde::Deserialize,
)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct PolicyRule {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) api_groups: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) resources: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) resource_names: Vec<String>,
    #[serde(rename = "nonResourceURLs", skip_serializing_if = "Vec::is_empty")]
    pub(crate) non_resource_urls: Vec<String>,
    pub(crate) verbs: Vec<String>,
}

/// The fields of a binding that gives one role to one service account.
pub(crate) fn binding_body(role_kind: &str, role: &str, account: &str, namespace: &str) -> Value {
    json!({
        "roleRef": {"apiGroup": "rbac.authorization.k8s.io", "kind": role_kind, "name": role},
        "subjects": [{"kind": "ServiceAccount", "name": account, "namespace": namespace}],
    })
}

/// What a verb acts on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum AccessTarget<'a> {
    Resource {
        group: &'a str,
        resource: &'a str,
        /// `None` for all objects of the resource.
        name: Option<&'a str>,
    },
    Url(&'a str),
}

/// The verbs for each target.
pub(crate) type Rights<'a> = BTreeMap<AccessTarget<'a>, BTreeSet<&'a str>>;

impl PolicyRule {
    pub(crate) fn of(rule: Node<'_>) -> Self {
        Self {
            api_groups: texts(rule.field("apiGroups")),
            resources: texts(rule.field("resources")),
            resource_names: texts(rule.field("resourceNames")),
            non_resource_urls: texts(rule.field("nonResourceURLs")),
            verbs: texts(rule.field("verbs")),
        }
    }

    /// As [`of`](Self::of), for a rule in JSON.
    pub(crate) fn from_json(rule: &Value) -> Self {
        let texts = |field: &str| {
            let items = rule[field].as_array().into_iter().flatten();
            items
                .map(|item| item.as_str().unwrap_or_default().to_owned())
                .collect()
        };
        Self {
            api_groups: texts("apiGroups"),
            resources: texts("resources"),
            resource_names: texts("resourceNames"),
            non_resource_urls: texts("nonResourceURLs"),
            verbs: texts("verbs"),
        }
    }

    /// How many rights a rule stands for. A few hundred words can make billions.
    pub(crate) fn count_rights(rule: Node<'_>) -> u64 {
        let length_of = |field| rule.field(field).items().len().max(1) as u64;
        let objects = length_of("apiGroups")
            .saturating_mul(length_of("resources"))
            .saturating_mul(length_of("resourceNames"));
        let urls = rule.field("nonResourceURLs").items().len() as u64;
        objects
            .saturating_add(urls)
            .saturating_mul(length_of("verbs"))
    }

    /// What this rule asks for and is not granted.
    pub(crate) fn uncovered(&self, granted: &GrantedRights<'_>) -> Rights<'_> {
        let mut lacking = Rights::new();
        for (target, verb) in self.rights() {
            if !granted.include(target, verb) {
                lacking.entry(target).or_default().insert(verb);
            }
        }
        lacking
    }

    /// Each target with each verb.
    fn rights(&self) -> impl Iterator<Item = (AccessTarget<'_>, &str)> {
        self.targets()
            .flat_map(|target| self.verbs.iter().map(move |verb| (target, verb.as_str())))
    }

    fn targets(&self) -> impl Iterator<Item = AccessTarget<'_>> {
        let resources = self.api_groups.iter().flat_map(move |group| {
            self.resources
                .iter()
                .flat_map(move |resource| self.targets_in(group, resource))
        });
        let urls = self
            .non_resource_urls
            .iter()
            .map(|url| AccessTarget::Url(url));
        resources.chain(urls)
    }

    /// The named objects of one resource or, if the rule names none, the whole of it.
    fn targets_in<'a>(
        &'a self,
        group: &'a str,
        resource: &'a str,
    ) -> impl Iterator<Item = AccessTarget<'a>> {
        let names = self.resource_names.iter().map(|name| Some(name.as_str()));
        let whole = self.resource_names.is_empty().then_some(None);
        names.chain(whole).map(move |name| AccessTarget::Resource {
            group,
            resource,
            name,
        })
    }

    /// The rule that grants these verbs on one target.
    fn granting(target: AccessTarget<'_>, verbs: &BTreeSet<&str>) -> Self {
        let mut rule = Self {
            verbs: verbs.iter().copied().map(str::to_owned).collect(),
            ..Self::default()
        };
        match target {
            AccessTarget::Url(url) => rule.non_resource_urls.push(url.to_owned()),
            AccessTarget::Resource {
                group,
                resource,
                name,
            } => {
                rule.api_groups.push(group.to_owned());
                rule.resources.push(resource.to_owned());
                if let Some(name) = name {
                    rule.resource_names.push(name.to_owned());
                }
            }
        }
        rule
    }
}

fn texts(list: Node<'_>) -> Vec<String> {
    list.items().map(|item| item.text().into_owned()).collect()
}

/// A word of a rule, as what it covers.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Coverage<'a> {
    Verb(&'a str),
    /// A group, and a resource of it.
    Resource(&'a str, &'a str),
    /// A group, and the `/scale` of `*/scale`, which covers that subresource of every resource.
    Subresource(&'a str, &'a str),
    /// `None` if the rule names no object, and so covers all.
    Name(Option<&'a str>),
    Url(&'a str),
    /// The `/metrics/` of `/metrics/*`.
    UrlStart(&'a str),
}

/// What some rules grant.
#[derive(Default)]
pub(crate) struct GrantedRights<'a> {
    rules: Postings<Coverage<'a>>,
}

impl<'a> GrantedRights<'a> {
    pub(crate) fn by(rules: impl IntoIterator<Item = &'a PolicyRule>) -> Self {
        let mut granted = Self::default();
        for (position, rule) in rules.into_iter().enumerate() {
            granted.rules.add(position, coverage_of(rule));
        }
        granted
    }

    /// A `*` that is asked for is an ordinary word, so only a granted `*` covers it.
    fn include(&self, target: AccessTarget<'a>, verb: &'a str) -> bool {
        use Coverage::{Name, Resource, Subresource, Url, UrlStart, Verb};

        let for_verb = self.rules.with_any([Verb(verb), Verb("*")]);
        match target {
            AccessTarget::Url(url) => {
                let starts = (0..=url.len())
                    .filter_map(|end| url.get(..end))
                    .map(UrlStart);
                have_one_in_common(&[for_verb, self.rules.with_any(starts.chain([Url(url)]))])
            }
            AccessTarget::Resource {
                group,
                resource,
                name,
            } => {
                let mut resources = Vec::new();
                for group in [group, "*"] {
                    resources.extend([Resource(group, resource), Resource(group, "*")]);
                    for (slash, _) in resource.match_indices('/') {
                        resources.push(Subresource(group, &resource[slash..]));
                    }
                }
                have_one_in_common(&[
                    for_verb,
                    self.rules.with_any(resources),
                    self.rules.with_any([Name(name), Name(None)]),
                ])
            }
        }
    }
}

fn coverage_of(rule: &PolicyRule) -> Vec<Coverage<'_>> {
    let mut all = Vec::new();
    all.extend(rule.verbs.iter().map(|verb| Coverage::Verb(verb)));

    for group in &rule.api_groups {
        for resource in &rule.resources {
            all.push(match resource.strip_prefix('*') {
                Some(ending) if ending.starts_with('/') => Coverage::Subresource(group, ending),
                _ => Coverage::Resource(group, resource),
            });
        }
    }
    for url in &rule.non_resource_urls {
        all.push(
            url.strip_suffix('*')
                .map_or(Coverage::Url(url), Coverage::UrlStart),
        );
    }

    all.extend(
        rule.resource_names
            .iter()
            .map(|name| Coverage::Name(Some(name))),
    );
    if rule.resource_names.is_empty() {
        all.push(Coverage::Name(None));
    }
    all
}

/// The union of several sets of rights.
pub(crate) fn joined<'a>(parts: impl Iterator<Item = Rights<'a>>) -> Rights<'a> {
    let mut all = Rights::new();
    for (target, verbs) in parts.flatten() {
        all.entry(target).or_default().extend(verbs);
    }
    all
}

/// Rules that grant exactly these rights.
pub(crate) fn rules_for(rights: &Rights<'_>) -> Vec<PolicyRule> {
    let mut rules: Vec<PolicyRule> = Vec::new();
    let mut positions = BTreeMap::new();
    for (target, verbs) in rights {
        let rule = PolicyRule::granting(*target, verbs);

        // Rules that differ only in their resources or URLs become one.
        let likeness = (rule.api_groups.clone(), rule.resource_names.clone(), verbs);
        let position = *positions.entry(likeness).or_insert(rules.len());
        match rules.get_mut(position) {
            Some(alike) => {
                alike.resources.extend(rule.resources);
                alike.non_resource_urls.extend(rule.non_resource_urls);
            }
            None => rules.push(rule),
        }
    }
    rules
}

/// One line for each target, as in "get, list on apps/deployments".
pub(crate) fn describe(rights: &Rights<'_>) -> Vec<String> {
    let mut lines = Vec::new();
    for (target, verbs) in rights {
        let verbs: Vec<&str> = verbs.iter().copied().collect();
        lines.push(format!("{} on {target}", verbs.join(", ")));
    }
    lines
}

impl fmt::Display for AccessTarget<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url(url) => f.write_str(url),
            Self::Resource {
                group,
                resource,
                name,
            } => {
                if !group.is_empty() {
                    write!(f, "{group}/")?;
                }
                f.write_str(resource)?;
                if let Some(name) = name {
                    write!(f, " named {name}")?;
                }
                Ok(())
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::Document;

    fn rule(text: &str) -> PolicyRule {
        PolicyRule::of(Document::of(text).root())
    }

    #[test]
    fn wildcards_cover_words_and_nothing_else_covers_wildcards() {
        let granted = [
            rule("{apiGroups: [''], resources: [pods, '*/scale'], verbs: [get, list]}"),
            rule("{apiGroups: [apps], resources: ['*'], resourceNames: [a], verbs: ['*']}"),
            rule("{nonResourceURLs: ['/metrics/*'], verbs: [get]}"),
        ];
        for (asked, expected) in [
            (
                "{apiGroups: [''], resources: [pods, sets/scale], resourceNames: [x], verbs: \
                 [get]}",
                "",
            ),
            (
                "{apiGroups: [''], resources: [pods, pods/log], verbs: [get, '*']}",
                "* on pods; *, get on pods/log",
            ),
            (
                "{apiGroups: [apps], resources: [sets], resourceNames: [a, b], verbs: [get]}",
                "get on apps/sets named b",
            ),
            (
                "{apiGroups: [apps], resources: [sets], verbs: [get]}",
                "get on apps/sets",
            ),
            (
                "{nonResourceURLs: [/metrics/a, /metrics], verbs: [get]}",
                "get on /metrics",
            ),
        ] {
            let lacking = describe(&rule(asked).uncovered(&GrantedRights::by(&granted)));
            assert_eq!(lacking.join("; "), expected);
        }
    }
}
