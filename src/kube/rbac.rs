//! Policy rules, and whether some of them grant what another asks for.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;

use crate::yaml::Node;

/// A rule of a few hundred words could stand for billions.
const MOST_RIGHTS_OF_A_RULE: usize = 100_000;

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

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Subject<'a> {
    Resource {
        group: &'a str,
        resource: &'a str,
        name: Option<&'a str>,
    },
    Url(&'a str),
}

/// The verbs for each subject.
pub(crate) type Rights<'a> = BTreeMap<Subject<'a>, BTreeSet<&'a str>>;

impl PolicyRule {
    pub(crate) fn of(rule: Node<'_>) -> Self {
        let texts = |field| {
            rule.field(field)
                .items()
                .map(|item| item.text().into_owned())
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

    fn rights(&self) -> impl Iterator<Item = (Subject<'_>, &str)> {
        let names = || {
            self.resource_names
                .iter()
                .map(|name| Some(name.as_str()))
                .chain(self.resource_names.is_empty().then_some(None))
        };
        let pairs = self
            .api_groups
            .iter()
            .flat_map(|group| self.resources.iter().map(move |resource| (group, resource)));
        let resources = pairs.flat_map(move |(group, resource)| {
            names().map(move |name| Subject::Resource {
                group,
                resource,
                name,
            })
        });
        let subjects = resources.chain(self.non_resource_urls.iter().map(|url| Subject::Url(url)));
        let subjects = subjects.take(MOST_RIGHTS_OF_A_RULE);
        subjects
            .flat_map(|subject| self.verbs.iter().map(move |verb| (subject, verb.as_str())))
            .take(MOST_RIGHTS_OF_A_RULE)
    }

    /// A `*` that is asked for is an ordinary word, so only a granted `*` covers it.
    fn grants(&self, subject: Subject<'_>, verb: &str) -> bool {
        let has = |granted: &[String], wanted: &str| {
            granted.iter().any(|word| word == "*" || word == wanted)
        };
        let covers_subject = || match subject {
            Subject::Url(url) => self.non_resource_urls.iter().any(|granted| {
                granted == url
                    || granted
                        .strip_suffix('*')
                        .is_some_and(|start| url.starts_with(start))
            }),
            Subject::Resource {
                group,
                resource,
                name,
            } => {
                let of_any = |granted: &String| {
                    granted
                        .strip_prefix('*')
                        .is_some_and(|part| part.starts_with('/') && resource.ends_with(part))
                };
                has(&self.api_groups, group)
                    && (has(&self.resources, resource) || self.resources.iter().any(of_any))
                    && (self.resource_names.is_empty()
                        || self
                            .resource_names
                            .iter()
                            .any(|granted| Some(granted.as_str()) == name))
            }
        };
        has(&self.verbs, verb) && covers_subject()
    }

    /// What this rule asks for and none of `granted` gives.
    pub(crate) fn uncovered<'a>(
        &self,
        granted: impl Iterator<Item = &'a Self> + Clone,
    ) -> Rights<'_> {
        let mut lacking = Rights::new();
        if !granted.clone().any(|other| other == self) {
            for (subject, verb) in self
                .rights()
                .filter(|&(subject, verb)| !granted.clone().any(|rule| rule.grants(subject, verb)))
            {
                lacking.entry(subject).or_default().insert(verb);
            }
        }
        lacking
    }
}

pub(crate) fn joined<'a>(parts: impl Iterator<Item = Rights<'a>>) -> Rights<'a> {
    let mut all = Rights::new();
    parts
        .flatten()
        .for_each(|(subject, verbs)| all.entry(subject).or_default().extend(verbs));
    all
}

/// Rules that grant exactly these rights.
pub(crate) fn rules_for(rights: &Rights<'_>) -> Vec<PolicyRule> {
    let mut rules: Vec<PolicyRule> = Vec::new();
    for (subject, verbs) in rights {
        let mut rule = PolicyRule {
            verbs: verbs.iter().map(|verb| (*verb).to_owned()).collect(),
            ..PolicyRule::default()
        };
        match *subject {
            Subject::Url(url) => rule.non_resource_urls.push(url.to_owned()),
            Subject::Resource {
                group,
                resource,
                name,
            } => {
                (rule.api_groups, rule.resources) =
                    (vec![group.to_owned()], vec![resource.to_owned()]);
                rule.resource_names.extend(name.map(str::to_owned));
            }
        }
        let is_alike = |other: &&mut PolicyRule| {
            (&other.api_groups, &other.resource_names, &other.verbs)
                == (&rule.api_groups, &rule.resource_names, &rule.verbs)
        };
        match rules.iter_mut().find(is_alike) {
            Some(alike) => {
                alike.resources.append(&mut rule.resources);
                alike.non_resource_urls.append(&mut rule.non_resource_urls);
            }
            None => rules.push(rule),
        }
    }
    rules
}

/// One line for each subject, as in "get, list on apps/deployments".
pub(crate) fn describe(rights: &Rights<'_>) -> Vec<String> {
    rights
        .iter()
        .map(|(subject, verbs)| {
            format!(
                "{} on {subject}",
                Vec::from_iter(verbs.iter().copied()).join(", ")
            )
        })
        .collect()
}

impl fmt::Display for Subject<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Url(url) => f.write_str(url),
            Self::Resource {
                group,
                resource,
                name,
            } => {
                write!(
                    f,
                    "{group}{}{resource}",
                    if group.is_empty() { "" } else { "/" }
                )?;
                name.iter().try_for_each(|name| write!(f, " named {name}"))
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::Document;

    #[test]
    fn wildcards_cover_words_and_nothing_else_covers_wildcards() {
        let rule = |text: &str| PolicyRule::of(Document::of(text).root());
        let granted = [
            rule("{apiGroups: [''], resources: [pods, '*/scale'], verbs: [get, list]}"),
            rule("{apiGroups: [apps], resources: ['*'], resourceNames: [a], verbs: ['*']}"),
            rule("{nonResourceURLs: ['/metrics/*'], verbs: [get]}"),
        ];
        for (asked, lacking) in [
            (
                "{apiGroups: [''], resources: [pods, sets/scale], resourceNames: [x], verbs: [get]}",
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
            assert_eq!(
                describe(&rule(asked).uncovered(granted.iter())).join("; "),
                lacking
            );
        }
    }
}
