//! The rules' own text, for `bundle rules`, `bundle explain` and `docs/rules.md`.

use std::collections::BTreeMap;
use std::io::{self, Write};

use serde_json::{Value, json};

use super::text::{BOLD, GREEN, RED};
use crate::base::wording::list;
use crate::lint::rule::example::{Edit, Example, Part};
use crate::lint::rule::{Optional, Rule, When};
use crate::lint::rules::rules;

fn when(rule: &Rule) -> String {
    let validators = list(
        rule.validators()
            .iter()
            .map(|optional| format!("`{}`", optional.name())),
        "or",
    );
    match rule.when {
        When::Always => "both profiles".into(),
        When::DefaultProfile => "the default profile".into(),
        When::Applicable => format!(
            "either profile, with {}",
            match rule.check {
                crate::lint::rule::Check::Upgrade(_) => "`--previous`",
                crate::lint::rule::Check::Cluster(_) => "`preflight`",
                _ => "a catalog",
            }
        ),
        When::Selected(_) => format!("either profile, with {validators}"),
        When::DefaultOrSelected(_) => {
            format!("the default profile; operator-sdk's with {validators}")
        }
    }
}

/// An example as commented YAML: the changes that it makes to a clean bundle.
fn shown(example: Example) -> String {
    example
        .iter()
        .map(|edit| shown_edit(*edit).trim_end().to_owned())
        .collect::<Vec<_>>()
        .join("\n")
}

fn shown_edit(edit: Edit) -> String {
    match edit {
        Edit::Set(part, pointer, yaml) => match part.steps(pointer).split_last() {
            Some((last, list)) if last == "-" => format!("{}\n- {yaml}", heading(part, list)),
            Some((last, list)) if last.parse::<usize>().is_ok() => {
                format!("{}, item {last}\n- {yaml}", heading(part, list))
            }
            Some((key, parents)) => format!("{}\n{key}: {yaml}", heading(part, parents)),
            None => format!("# {}\n{yaml}", part.file),
        },
        Edit::Remove(part, pointer) => {
            format!("# {}, without {}", part.file, route(&part.steps(pointer)))
        }
        Edit::Write(path, "") => format!("# {path} is empty"),
        Edit::Write(path, text) => format!("# {path}\n{text}"),
        Edit::Example(spec) => format!("# The example in alm-examples\nspec: {spec}"),
        Edit::Delete(path) => format!("# There is no {path}"),
        Edit::Copy(from, to) => format!("# {to} is a copy of {from}"),
        Edit::Move(from, to) => format!("# {from} is moved to {to}"),
        Edit::RandomData(bytes) => format!("# A ConfigMap holds {bytes} bytes of random text"),
        Edit::DanglingLink(path) => format!("# {path} is a link to nothing"),
        Edit::Image => "# The target is an image, with a label for each annotation".into(),
        Edit::Label(key, Some(value)) => format!("# The image has the label {key}={value}"),
        Edit::Label(key, None) => format!("# The image has no label {key}"),
        Edit::Mode(path, mode) => format!("# In the image, {path} has the mode {mode:04o}"),
        Edit::Index(platforms) => format!("# The image is an index for {}", list(platforms, "and")),
        Edit::Artifact(media_type) => format!("# The image's config has the type {media_type}"),
        Edit::DockerfileLabel(key, value) => format!("# bundle.Dockerfile has LABEL {key}={value}"),
        Edit::OperatorSdkProfile => "# With --profile operator-sdk".into(),
        Edit::Select(selector) => format!("# With --select-optional {selector}"),
        Edit::K8sVersion(version) => format!("# For Kubernetes {version}"),
        Edit::IndexFile(Some(text)) => {
            format!("# The Dockerfile that index-path names has: {text}")
        }
        Edit::IndexFile(None) => "# index-path names no file".into(),
        Edit::Categories(Some(names)) => {
            format!(
                "# The file in OPERATOR_BUNDLE_CATEGORIES lists {}",
                list(names, "and")
            )
        }
        Edit::Categories(None) => "# OPERATOR_BUNDLE_CATEGORIES names no file".into(),
        Edit::External(output) => format!("# An external validator prints:\n{output}"),
        Edit::OtherVersion(name) => format!("# The package has a second version, {name}"),
        Edit::Previous([]) => "# The previous version is the clean bundle, as 1.1.0".into(),
        Edit::Previous(edits) => format!("# The previous version has:\n{}", commented(edits)),
        Edit::Sibling(edits) => format!("# Another bundle of the run has:\n{}", commented(edits)),
        Edit::Platforms(platforms) => format!(
            "# The operator's image is built for {}",
            list(platforms, "and")
        ),
        Edit::RegistryAnswers(status) => format!("# The registry answers with the status {status}"),
        Edit::Catalog("") => {
            "# A catalog with the package widget, and widget.v1 to widget.v3 in its channel stable"
                .into()
        }
        Edit::Catalog(document) => {
            format!(
                "# Beside the package widget, with widget.v1 to widget.v3 in its channel stable\n{document}"
            )
        }
        Edit::CatalogProperty(property) => {
            format!("# A bundle of the package widget has the property\n- {property}")
        }
        Edit::Cluster("") => {
            "# The cluster has OLM, and the namespace a group for all namespaces".into()
        }
        Edit::Cluster(object) => format!("# On the cluster\n{object}"),
        Edit::ByHand => "# With --by-hand".into(),
        Edit::Unserved(resource) => format!("# The cluster has no {resource}"),
        Edit::Forbidden(resource) => format!("# The user may not read {resource}"),
        Edit::ContainerTool(tool) => format!("# With --optional-values container-tools={tool}"),
    }
}

fn commented(example: Example) -> String {
    shown(example)
        .lines()
        .map(|line| format!("#   {}\n", line.trim_start_matches("# ")))
        .collect()
}

fn heading(part: Part, steps: &[String]) -> String {
    if steps.is_empty() {
        format!("# {}", part.file)
    } else {
        format!("# {}, in {}", part.file, route(steps))
    }
}

fn route(steps: &[String]) -> String {
    let parts = steps.iter().map(|step| {
        if step.parse::<usize>().is_ok() {
            format!("[{step}]")
        } else {
            format!(".{step}")
        }
    });
    parts.collect::<String>().trim_start_matches('.').to_owned()
}

/// The first example of each kind; the others are there to test the rule's edges.
fn examples(rule: &Rule) -> [String; 2] {
    [rule.fails, rule.passes].map(|examples| {
        examples
            .first()
            .map(|example| shown(example))
            .unwrap_or_default()
    })
}

pub(crate) fn as_json(rule: &Rule) -> Value {
    let [fails, passes] = examples(rule);
    json!({
        "id": rule.id,
        "severity": rule.severity.name(),
        "summary": rule.summary,
        "reason": rule.reason,
        "help": rule.help,
        "since": rule.since,
        "in_operator_sdk": rule.is_in_operator_sdk(),
        "on_by_default": !matches!(rule.when, When::Selected(_) | When::Applicable),
        "validators": Vec::from_iter(rule.validators().iter().map(|optional| optional.name())),
        "fails": fails,
        "passes": passes,
    })
}

pub(crate) fn sorted_rules() -> Vec<&'static Rule> {
    let mut sorted = Vec::from_iter(rules());
    sorted.sort_by_key(|rule| rule.id);
    sorted
}

/// On a narrow screen, each summary has a line of its own.
pub(crate) fn write_list(columns: usize, out: &mut dyn Write) -> io::Result<()> {
    let longest = rules().map(|rule| rule.id.len()).max().unwrap_or_default();
    let (width, gap) = if columns < 3 * longest {
        (0, "\n    ")
    } else {
        (longest, "  ")
    };
    sorted_rules().into_iter().try_for_each(|rule| {
        let optional = if matches!(rule.when, When::Selected(_)) {
            " (optional)"
        } else {
            ""
        };
        writeln!(
            out,
            "{BOLD}{:width$}{BOLD:#}  {:7}{gap}{}{optional}",
            rule.id, rule.severity, rule.summary
        )
    })
}

pub(crate) fn write_explanation(rule: &Rule, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "{BOLD}{}{BOLD:#} ({})\n{}.\n\n{}\n\nTo mend it: {}.",
        rule.id, rule.severity, rule.summary, rule.reason, rule.help
    )?;
    writeln!(out, "Runs in {}. Since {}.", when(rule), rule.since)?;
    for ((title, style), example) in [("Fails", RED), ("Passes", GREEN)]
        .into_iter()
        .zip(examples(rule))
    {
        writeln!(out, "\n{style}{title}{style:#}:")?;
        example
            .lines()
            .try_for_each(|line| writeln!(out, "    {line}"))?;
    }
    Ok(())
}

pub(crate) fn write_markdown(out: &mut dyn Write) -> io::Result<()> {
    let mut groups: BTreeMap<&str, Vec<&Rule>> = BTreeMap::new();
    sorted_rules()
        .into_iter()
        .for_each(|rule| groups.entry(rule.group()).or_default().push(rule));
    writeln!(
        out,
        "# Rules\n\n<!-- Written by `make docs` from the rules' own text. Do not edit. -->\n"
    )?;
    writeln!(
        out,
        "`bundle explain RULE` prints any one of these {} rules. [Validating](validating.md) tells how to select them",
        rules().count()
    )?;
    writeln!(
        out,
        "and change their levels. Each example is a change to the clean bundle in `fixtures/widget`.\n"
    )?;
    writeln!(
        out,
        "{}",
        groups
            .keys()
            .map(|group| format!("[{group}](#{group})"))
            .collect::<Vec<_>>()
            .join(" · ")
    )?;
    for (group, members) in groups {
        writeln!(out, "\n## {group}")?;
        for rule in members {
            let [fails, passes] = examples(rule);
            writeln!(
                out,
                "\n### `{}`\n\n{}. {}\n",
                rule.id, rule.summary, rule.reason
            )?;
            writeln!(
                out,
                "- Severity: {}\n- Runs in: {}\n- To mend it: {}\n",
                rule.severity,
                when(rule),
                rule.help
            )?;
            writeln!(
                out,
                "Fails:\n\n```yaml\n{fails}\n```\n\nPasses:\n\n```yaml\n{passes}\n```"
            )?;
        }
    }
    Ok(())
}

/// operator-sdk's table, in which a second label has a line of its own.
pub(crate) fn write_optional_validators(out: &mut dyn Write) -> io::Result<()> {
    let mut row = |name: &str, label: &str, description: &str| {
        writeln!(
            out,
            "{}",
            format!("{name:25}{label:30}{description}").trim_end()
        )
    };
    row("NAME", "LABELS", "DESCRIPTION")?;
    for optional in Optional::ALL {
        let beside = [(optional.name(), optional.description()), ("", "")];
        optional.labels().iter().zip(beside).try_for_each(
            |((key, value), (name, description))| row(name, &format!("{key}={value}"), description),
        )?;
    }
    Ok(())
}
