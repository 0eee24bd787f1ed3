//! `olm-bundle.toml`: the settings of `validate` that a team keeps beside its bundle.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;
use toml::Spanned;
use wildmatch::WildMatch;

use crate::base::error::{Error, Result};
use crate::base::location::Source;
use crate::base::wording::{closest, pasting_advice, quote};
use crate::lint::validator::{Exception, Level, Pattern, Validator};

pub(crate) const FILE_NAME: &str = "olm-bundle.toml";

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct File {
    profile: Option<Spanned<String>>,
    k8s_version: Option<Spanned<String>>,
    select_optional: Option<Spanned<String>>,
    optional_values: BTreeMap<String, String>,
    strict: bool,
    allow: Vec<Spanned<String>>,
    warn: Vec<Spanned<String>>,
    deny: Vec<Spanned<String>>,
    exception: Vec<WrittenException>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WrittenException {
    rule: Spanned<String>,
    file: Option<String>,
    object: Option<Spanned<String>>,
    package: Option<String>,
    /// For whoever reads the file.
    #[serde(rename = "reason")]
    _reason: Option<String>,
}

/// Checked settings. Flags are applied on top of them.
#[derive(Debug, Default)]
pub(crate) struct Config {
    pub(crate) is_operator_sdk_profile: bool,
    pub(crate) k8s_version: Option<String>,
    pub(crate) select_optional: Option<String>,
    pub(crate) optional_values: BTreeMap<String, String>,
    pub(crate) strict: bool,
    pub(crate) levels: Vec<(Pattern, Level)>,
    pub(crate) exceptions: Vec<Exception>,
}

impl Config {
    /// Every mistake is told with its line.
    pub(crate) fn parse(path: &str, text: &str) -> Result<Self> {
        let source = Source::new(path, text.to_owned().into());
        let place = |span: Range<usize>| format!("{path}:{}", source.locate(span).line());
        let file: File = toml::from_str(text).map_err(|cause| {
            malformed(&cause, &source).about(place(cause.span().unwrap_or_default()))
        })?;
        let checked = |value: &Option<Spanned<String>>, check: fn(&str) -> Result<()>| {
            let valid = |value: &Spanned<String>| {
                check(value.get_ref())
                    .map(|()| value.get_ref().clone())
                    .map_err(|error| error.about(place(value.span())))
            };
            value.as_ref().map(valid).transpose()
        };
        let pattern = |text: &Spanned<String>| {
            Pattern::parse(text.get_ref()).map_err(|error| error.about(place(text.span())))
        };
        let mut levels = Vec::new();
        for (patterns, level) in [
            (&file.allow, Level::Allow),
            (&file.warn, Level::Warn),
            (&file.deny, Level::Deny),
        ] {
            for text in patterns {
                let rules = pattern(text)?;
                if levels
                    .iter()
                    .any(|&(earlier, other)| earlier == rules && other != level)
                {
                    return Err(Error::invalid(format!(
                        "{} has two levels",
                        quote(text.get_ref())
                    ))
                    .about(place(text.span()))
                    .with_help("keep it in one list"));
                }
                levels.push((rules, level));
            }
        }
        levels.sort();
        let exception = |written: &WrittenException| {
            Ok(Exception {
                rules: pattern(&written.rule)?,
                file: written
                    .file
                    .as_ref()
                    .map(|file| WildMatch::new(file.replace('\\', "/").trim_start_matches("./"))),
                object: checked(&written.object, check_object)?
                    .as_deref()
                    .map(WildMatch::new),
                package: written.package.as_deref().map(WildMatch::new),
                origin: place(written.rule.span()),
            })
        };
        Ok(Self {
            is_operator_sdk_profile: checked(&file.profile, check_profile)?.as_deref()
                == Some("operator-sdk"),
            k8s_version: checked(&file.k8s_version, |text| {
                Validator::new().k8s_version(text).map(drop)
            })?,
            select_optional: checked(&file.select_optional, |text| {
                Validator::new().select_optional(text).map(drop)
            })?,
            exceptions: file
                .exception
                .iter()
                .map(exception)
                .collect::<Result<_>>()?,
            optional_values: file.optional_values,
            strict: file.strict,
            levels,
        })
    }
}

fn check_profile(text: &str) -> Result<()> {
    let known = matches!(text, "default" | "operator-sdk").then_some(());
    known.ok_or_else(|| {
        Error::invalid(format!("there is no profile {}", quote(text)))
            .with_help("write \"default\" or \"operator-sdk\"")
    })
}

fn check_object(text: &str) -> Result<()> {
    let is_whole = text.contains('/').then_some(());
    is_whole.ok_or_else(|| {
        Error::invalid(format!("the object {} has no kind", quote(text)))
            .with_help("write Kind/name, as in \"Service/widget-metrics\" or \"Service/*\"")
    })
}

fn malformed(cause: &toml::de::Error, source: &Source) -> Error {
    let line = source.locate(cause.span().unwrap_or_default()).text();
    // In a message about an unknown key, that key and then the known ones stand between backticks.
    let mut keys = cause
        .message()
        .split('`')
        .skip(1)
        .step_by(2)
        .filter(|_| cause.message().starts_with("unknown field"));
    let help = match keys.next().and_then(|written| closest(written, keys)) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => pasting_advice(&line)
            .unwrap_or("the file is TOML, and versions and rules go in quotes")
            .into(),
    };
    Error::invalid(cause.message().trim()).with_help(help)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_overrides_its_group_whatever_the_order() {
        let config = Config::parse("c", "allow = ['csv/name-invalid']\ndeny = ['csv/*']").unwrap();
        assert_eq!(
            config.levels,
            [
                (Pattern::Group("csv"), Level::Deny),
                (Pattern::Rule("csv/name-invalid"), Level::Allow)
            ]
        );
    }

    #[test]
    fn each_mistake_gets_its_line_and_a_next_step() {
        for (text, line, words) in [
            ("k8s_version = '1.34'", 2, "did you mean `k8s-version`?"),
            ("k8s-version = 1.30", 2, "go in quotes"),
            ("k8s-version = 'new'", 2, "is not a version"),
            ("profile = 'sdk'", 2, "no profile"),
            (
                "select-optional = 'name=x'",
                2,
                "matches no optional validator",
            ),
            (
                "allow = [\n'csv/name-invalid',\n'csv/nam-invalid']",
                4,
                "did you mean `csv/name-invalid`?",
            ),
            ("allow = ['csv']", 2, "`csv/*`"),
            ("allow = ['csv/*']\ndeny = ['csv/*']", 3, "two levels"),
            ("[[exception]]\nfile = 'a'", 2, "missing field `rule`"),
            (
                "[[exception]]\nrule = 'csv/*'\nobject = 'widget'",
                4,
                "has no kind",
            ),
            ("allow = [“csv/*”]", 2, "curly quotes"),
            ("strict\u{a0}= true", 2, "no-break"),
        ] {
            let error = Config::parse("c", &format!("# Ours.\n{text}\n"))
                .unwrap_err()
                .to_string();
            assert!(
                error.starts_with(&format!("c:{line}: ")) && error.contains(words),
                "{error}"
            );
        }
    }
}
