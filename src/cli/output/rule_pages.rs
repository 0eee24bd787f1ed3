//! The rules in Markdown: a page for each group in the manual, or all of them on one.

use std::io::{self, Write};

use super::manual::{first_shown, outcome_on_cluster, sorted_rules, when};
use crate::lint::rule::Rule;

pub(crate) const GENERATED: &str = "<!-- Written by `make docs`. Do not edit. -->";

/// A group's name, and what its rules are about.
type GroupTopic = (&'static str, &'static str);

/// The groups, by what they are for.
const PURPOSES: &[(&str, &[GroupTopic])] = &[
    (
        "Can the bundle be read?",
        &[
            (
                "load",
                "Files that cannot be parsed, or that hold the wrong types",
            ),
            (
                "format",
                "A bundle's directories, and its `annotations.yaml`",
            ),
            (
                "yaml",
                "Text that every tool reads without complaint, and then loses",
            ),
            (
                "image",
                "The image around a bundle: its labels, file modes and form",
            ),
            ("build", "What `bundle build` checks beyond the bundle"),
            ("opm", "What opm, the tool that builds catalogs, refuses"),
        ],
    ),
    (
        "Will it install?",
        &[
            (
                "bundle",
                "The bundle as a whole, and how its manifests fit together",
            ),
            (
                "csv",
                "The ClusterServiceVersion (CSV), which describes the operator to OLM",
            ),
            ("crd", "The bundle's CustomResourceDefinitions (CRDs)"),
            ("deployment", "The CSV's deployments, apart from their pods"),
            ("pod", "The pods of the CSV's deployments"),
            (
                "rbac",
                "The CSV's permissions, and the bundle's roles and bindings",
            ),
            ("webhook", "The CSV's webhooks, and what OLM makes of them"),
            (
                "object",
                "The objects that a bundle ships beside its CSV and CRDs",
            ),
            ("dependencies", "The packages and APIs that a bundle needs"),
            ("properties", "What a bundle tells catalogs about itself"),
            (
                "removed-api",
                "APIs that newer versions of Kubernetes no longer serve",
            ),
            (
                "extension",
                "What OLM v1 refuses, though OLM v0 may install it",
            ),
            (
                "cluster",
                "What would stop a bundle on one particular cluster",
            ),
        ],
    ),
    (
        "Will it upgrade?",
        &[
            (
                "upgrade",
                "What breaks in the step from the previous version",
            ),
            ("crd-upgrade", "The changes to a CRD that OLM v1 refuses"),
            ("graph", "The upgrade graph of a package's versions"),
            ("catalog", "File-based catalogs and their templates"),
            ("package", "The older package-manifest directories"),
        ],
    ),
    (
        "Can its images be pulled?",
        &[
            ("registry", "Whether the images that a bundle names exist"),
            ("multiarch", "The platforms of those images"),
            (
                "disconnected",
                "What stops a bundle on a cluster with no internet",
            ),
        ],
    ),
    (
        "Will a distributor take it?",
        &[
            ("hub", "What OperatorHub needs in order to list an operator"),
            (
                "capabilities",
                "The level of maturity that OperatorHub shows",
            ),
            (
                "categories",
                "The categories that OperatorHub files an operator under",
            ),
            (
                "openshift",
                "What a bundle claims of OpenShift, and what it needs there",
            ),
            (
                "community",
                "What Red Hat's community catalog asks of a bundle with removed APIs",
            ),
        ],
    ),
    (
        "Is it pleasant to use?",
        &[
            ("example", "The CSV's examples, against their CRDs"),
            (
                "policy",
                "Objects that install, but get in the way of administrators",
            ),
            ("practices", "The Operator Framework's good practices"),
        ],
    ),
    (
        "About the checks",
        &[
            ("check", "Checks that could not be decided"),
            ("external", "The results of your own validators"),
        ],
    ),
];

pub(crate) fn groups() -> impl Iterator<Item = GroupTopic> {
    PURPOSES.iter().flat_map(|(_, groups)| *groups).copied()
}

pub(crate) fn write_index(out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "# Rules\n\n{GENERATED}\n\n\
         Each finding names its rule, as in `csv/install-modes-missing`. The part before the slash \
         is the rule's group.\n\
         `bundle explain RULE` prints any one of these {} rules, and \
         [Validating](validating.md) tells how to select them and\n\
         change their levels.",
        sorted_rules().len()
    )?;

    for (purpose, groups) in PURPOSES {
        writeln!(
            out,
            "\n## {purpose}\n\n| Group | Rules | About |\n|---|---|---|"
        )?;
        for (group, topic) in *groups {
            let number = rules_of(group).len();
            writeln!(
                out,
                "| [`{group}`](rules/{group}.md) | {number} | {topic} |"
            )?;
        }
    }
    Ok(())
}

pub(crate) fn write_group(group: &str, topic: &str, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "# The rules `{group}/*`\n\n{GENERATED}\n\n{topic}.\n\n\
         Each example is a change to the clean bundle in `fixtures/widget`. \
         [Rules](../rules.md) lists the other groups."
    )?;
    let mut rules = rules_of(group).into_iter();
    rules.try_for_each(|rule| write_rule("##", rule, out))
}

pub(crate) fn write_all(out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "# Rules")?;
    for (group, topic) in groups() {
        writeln!(out, "\n## {group}\n\n{topic}.")?;
        for rule in rules_of(group) {
            write_rule("###", rule, out)?;
        }
    }
    Ok(())
}

fn rules_of(group: &str) -> Vec<&'static Rule> {
    let mut rules = sorted_rules();
    rules.retain(|rule| rule.group() == group);
    rules
}

fn write_rule(heading: &str, rule: &Rule, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "\n{heading} `{}`\n", rule.id)?;
    writeln!(out, "{}. {}\n", rule.summary, rule.reason)?;
    writeln!(out, "- Severity: {}", rule.severity)?;
    writeln!(out, "- Runs in: {}", when(rule))?;
    if let Some(outcome) = outcome_on_cluster(rule) {
        writeln!(out, "- On a cluster, {outcome}")?;
    }
    if let Some(fix) = rule.fix {
        writeln!(out, "- What `validate --fix` does. {fix}")?;
    }
    writeln!(out, "- What to do: {}\n", rule.help)?;
    writeln!(out, "Fails:\n\n```yaml\n{}\n```\n", first_shown(rule.fails))?;
    writeln!(out, "Passes:\n\n```yaml\n{}\n```", first_shown(rule.passes))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_rule_is_on_a_page() {
        let on_pages: usize = groups().map(|(group, _)| rules_of(group).len()).sum();
        assert_eq!(on_pages, sorted_rules().len());
    }
}
