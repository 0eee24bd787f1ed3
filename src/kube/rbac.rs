//! The policy rules of role-based access control (RBAC), and whether some of them grant what
//! another asks for.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::yaml::Node;

/// A rule of a few hundred words could stand for billions.
const MOST_RIGHTS_OF_A_RULE: usize = 100_000;

/// One of a role's `rules`. It grants each of its verbs on each of its resources and URLs.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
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

    /// What this rule asks for and none of `granted` gives.
    pub(crate) fn uncovered<'a>(
        &self,
        granted: impl Iterator<Item = &'a Self> + Clone,
    ) -> Rights<'_> {
        let mut lacking = Rights::new();
        if granted.clone().any(|other| other == self) {
            return lacking;
        }

        for (target, verb) in self.rights() {
            if !granted.clone().any(|rule| rule.grants(target, verb)) {
                lacking.entry(target).or_default().insert(verb);
            }
        }
        lacking
    }

    /// Each target with each verb.
    fn rights(&self) -> impl Iterator<Item = (AccessTarget<'_>, &str)> {
        self.targets()
            .take(MOST_RIGHTS_OF_A_RULE)
            .flat_map(|target| self.verbs.iter().map(move |verb| (target, verb.as_str())))
            .take(MOST_RIGHTS_OF_A_RULE)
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

    fn grants(&self, target: AccessTarget<'_>, verb: &str) -> bool {
        if !covers(&self.verbs, verb) {
            return false;
        }
        match target {
            AccessTarget::Url(url) => self.covers_url(url),
            AccessTarget::Resource {
                group,
                resource,
                name,
            } => {
                covers(&self.api_groups, group)
                    && self.covers_resource(resource)
                    && self.covers_name(name)
            }
        }
    }

    fn covers_url(&self, url: &str) -> bool {
        self.non_resource_urls
            .iter()
            .any(|granted| match granted.strip_suffix('*') {
                Some(start) => url.starts_with(start),
                None => granted == url,
            })
    }

    /// `*/scale` covers that subresource of every resource.
    fn covers_resource(&self, resource: &str) -> bool {
        let mut subresources = self
            .resources
            .iter()
            .filter_map(|granted| granted.strip_prefix('*'))
            .filter(|ending| ending.starts_with('/'));
        covers(&self.resources, resource) || subresources.any(|ending| resource.ends_with(ending))
    }

    fn covers_name(&self, name: Option<&str>) -> bool {
        let names = &self.resource_names;
        names.is_empty() || names.iter().any(|granted| Some(granted.as_str()) == name)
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

    /// Whether the two differ only in their resources or URLs.
    fn can_merge_with(&self, other: &Self) -> bool {
        self.api_groups == other.api_groups
            && self.resource_names == other.resource_names
            && self.verbs == other.verbs
    }
}

fn texts(list: Node<'_>) -> Vec<String> {
    list.items().map(|item| item.text().into_owned()).collect()
}

/// A `*` that is asked for is an ordinary word, so only a granted `*` covers it.
fn covers(granted: &[String], wanted: &str) -> bool {
    granted.iter().any(|word| word == "*" || word == wanted)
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
    for (target, verbs) in rights {
        let rule = PolicyRule::granting(*target, verbs);
        match rules.iter_mut().find(|other| other.can_merge_with(&rule)) {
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
            let lacking = describe(&rule(asked).uncovered(granted.iter()));
            assert_eq!(lacking.join("; "), expected);
        }
    }
}
