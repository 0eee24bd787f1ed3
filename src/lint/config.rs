//! `olm-bundle.toml`: the settings of `validate` that a team keeps beside its bundle.

use std::collections::BTreeMap;
use std::ops::Range;

use serde::Deserialize;
use toml::Spanned;
use toml::de::DeTable;
use wildmatch::WildMatch;

use crate::base::error::{Error, Result};
use crate::base::location::Source;
use crate::base::wording::{closest, pasting_advice, quote};
use crate::lint::rule::Profile;
use crate::lint::validator::{Exception, Level, Pattern, Validator};
use crate::olm::install::OlmVersion;

pub(crate) const FILE_NAME: &str = "olm-bundle.toml";

/// The keys of the two structs below, each with a value to show its form.
type KnownKeys = &'static [(&'static str, &'static str)];

const KEYS: KnownKeys = &[
    ("profile", r#""default""#),
    ("olm", r#""v1""#),
    ("watch-namespace", r#""widgets""#),
    ("k8s-version", r#""1.34""#),
    ("select-optional", r#""suite=operatorframework""#),
    ("optional-values", r#"{ index-path = "bundle.Dockerfile" }"#),
    ("strict", "true"),
    ("allow", r#"["csv/api-without-example"]"#),
    ("warn", r#"["hub/*"]"#),
    ("deny", r#"["policy/*"]"#),
    (
        "exception",
        r#"[{ rule = "policy/*", package = "widget" }]"#,
    ),
];
const EXCEPTION_KEYS: KnownKeys = &[
    ("rule", r#""policy/*""#),
    ("file", r#""manifests/*.yaml""#),
    ("object", r#""Service/widget-*""#),
    ("package", r#""widget""#),
    ("reason", r#""We need it.""#),
];

/// The file as it is written, with the place of each value that has yet to be checked.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
struct WrittenConfig {
    profile: Option<Spanned<String>>,
    olm: Option<Spanned<String>>,
    watch_namespace: Option<Spanned<String>>,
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
    pub(crate) profile: Profile,
    pub(crate) olm: OlmVersion,
    pub(crate) watch_namespace: Option<String>,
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
        let reader = ConfigReader {
            path,
            text,
            source: Source::new(path, text.to_owned().into()),
        };
        let written: WrittenConfig =
            toml::from_str(text).map_err(|cause| reader.malformed(cause))?;

        let levels = reader.levels(&written)?;
        let profile = reader.optional(written.profile.as_ref(), parse_profile)?;
        let olm = reader.optional(written.olm.as_ref(), parse_olm)?;
        let watch_namespace = reader.optional(written.watch_namespace.as_ref(), parse_namespace)?;
        let k8s_version = reader.optional(written.k8s_version.as_ref(), parse_k8s_version)?;
        let select_optional = reader.optional(written.select_optional.as_ref(), parse_selector)?;

        let mut exceptions = Vec::new();
        for exception in &written.exception {
            exceptions.push(reader.exception(exception)?);
        }

        Ok(Self {
            profile: profile.unwrap_or_default(),
            olm: olm.unwrap_or_default(),
            watch_namespace,
            k8s_version,
            select_optional,
            optional_values: written.optional_values,
            strict: written.strict,
            levels,
            exceptions,
        })
    }
}

/// Checks what is written, and puts the file and line in front of each error.
struct ConfigReader<'a> {
    path: &'a str,
    text: &'a str,
    source: Source,
}

impl ConfigReader<'_> {
    fn place(&self, span: Range<usize>) -> String {
        format!("{}:{}", self.path, self.source.locate(span).line())
    }

    fn value<T>(&self, written: &Spanned<String>, parse: fn(&str) -> Result<T>) -> Result<T> {
        parse(written.get_ref()).map_err(|error| error.about(self.place(written.span())))
    }

    fn optional<T>(
        &self,
        written: Option<&Spanned<String>>,
        parse: fn(&str) -> Result<T>,
    ) -> Result<Option<T>> {
        written.map(|text| self.value(text, parse)).transpose()
    }

    /// In the order in which they override each other: groups before rules.
    fn levels(&self, written: &WrittenConfig) -> Result<Vec<(Pattern, Level)>> {
        let lists = [
            (&written.allow, Level::Allow),
            (&written.warn, Level::Warn),
            (&written.deny, Level::Deny),
        ];

        let mut levels = BTreeMap::new();
        for (texts, level) in lists {
            for text in texts {
                let pattern = self.value(text, Pattern::parse)?;
                let earlier = levels.insert(pattern, level);
                if earlier.is_some_and(|earlier| earlier != level) {
                    let message = format!("{} has two levels", quote(text.get_ref()));
                    return Err(Error::invalid(message)
                        .about(self.place(text.span()))
                        .with_help("keep it in one list"));
                }
            }
        }
        Ok(levels.into_iter().collect())
    }

    fn exception(&self, written: &WrittenException) -> Result<Exception> {
        Ok(Exception {
            rules: self.value(&written.rule, Pattern::parse)?,
            file: written.file.as_deref().map(file_pattern),
            object: self.optional(written.object.as_ref(), parse_object)?,
            package: written.package.as_deref().map(WildMatch::new),
            origin: self.place(written.rule.span()),
        })
    }

    fn malformed(&self, cause: toml::de::Error) -> Error {
        let span = cause.span().unwrap_or_default();
        let line = self.source.locate(span.clone()).text();

        let help = self.advice_at(&span).unwrap_or_else(|| {
            let usual = "the file is TOML, and versions and rules go in quotes";
            pasting_advice(&line).unwrap_or(usual).to_owned()
        });
        Error::invalid(cause.message().trim())
            .about(self.place(span))
            .with_help(help)
            .with_source(cause)
    }

    /// For a key or a value that is TOML, but not what is expected there.
    fn advice_at(&self, span: &Range<usize>) -> Option<String> {
        let root = DeTable::parse(self.text).ok()?.into_inner();
        let exceptions = root
            .get("exception")
            .and_then(|all| all.get_ref().as_array());

        exceptions
            .into_iter()
            .flatten()
            .filter_map(|exception| exception.get_ref().as_table())
            .find_map(|table| advice_in(table, span, EXCEPTION_KEYS))
            .or_else(|| advice_in(&root, span, KEYS))
    }
}

/// The key that a misspelt one resembles, or the form that a key's value must have.
fn advice_in(table: &DeTable<'_>, span: &Range<usize>, known: KnownKeys) -> Option<String> {
    let (key, _) = table
        .iter()
        .find(|(key, value)| key.span() == *span || value.span().contains(&span.start))?;
    let written: &str = key.get_ref();

    if let Some((_, sample)) = known.iter().find(|(name, _)| *name == written) {
        return Some(format!("write it as in `{written} = {sample}`"));
    }
    Some(
        match closest(written, known.iter().map(|(name, _)| *name)) {
            Some(meant) => format!("did you mean `{meant}`?"),
            None => "remove it, or correct its name".to_owned(),
        },
    )
}

fn parse_profile(text: &str) -> Result<Profile> {
    match text {
        "default" => Ok(Profile::Default),
        "operator-sdk" => Ok(Profile::OperatorSdk),
        _ => Err(
            Error::invalid(format!("there is no profile {}", quote(text)))
                .with_help("write \"default\" or \"operator-sdk\""),
        ),
    }
}

fn parse_olm(text: &str) -> Result<OlmVersion> {
    match text {
        "v0" => Ok(OlmVersion::V0),
        "v1" => Ok(OlmVersion::V1),
        _ => Err(Error::invalid(format!("there is no OLM {}", quote(text)))
            .with_help("write \"v0\" or \"v1\"")),
    }
}

fn parse_namespace(text: &str) -> Result<String> {
    Validator::new().watch_namespace(text)?;
    Ok(text.to_owned())
}

fn parse_k8s_version(text: &str) -> Result<String> {
    Validator::new().k8s_version(text)?;
    Ok(text.to_owned())
}

fn parse_selector(text: &str) -> Result<String> {
    Validator::new().select_optional(text)?;
    Ok(text.to_owned())
}

fn parse_object(text: &str) -> Result<WildMatch> {
    if !text.contains('/') {
        return Err(
            Error::invalid(format!("the object {} has no kind", quote(text)))
                .with_help("write Kind/name, as in \"Service/widget-metrics\" or \"Service/*\""),
        );
    }
    Ok(WildMatch::new(text))
}

/// People write paths as their system shows them, and findings have one form.
fn file_pattern(written: &str) -> WildMatch {
    let with_slashes = written.replace('\\', "/");
    WildMatch::new(with_slashes.trim_start_matches("./"))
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
    fn the_suggested_keys_are_all_the_keys() {
        for (text, keys) in [("x = 1", KEYS), ("[[exception]]\nx = 1", EXCEPTION_KEYS)] {
            let error = Config::parse("c", text).unwrap_err();
            let names: Vec<&str> = keys.iter().map(|(name, _)| *name).collect();
            let listed = format!("expected one of `{}`", names.join("`, `"));
            assert!(error.message().ends_with(&listed), "{error}");
        }
    }

    #[test]
    fn each_mistake_gets_its_line_and_a_next_step() {
        for (text, line, words) in [
            ("k8s_version = '1.34'", 2, "did you mean `k8s-version`?"),
            (
                "[[exception]]\nrule = 'csv/*'\nfiel = 'a'",
                4,
                "did you mean `file`?",
            ),
            ("k8s-version = 1.30", 2, "`k8s-version = \"1.34\"`"),
            ("allow = 'csv/*'", 2, "`allow = [\""),
            ("strict = 'yes'", 2, "`strict = true`"),
            ("[[exception]]\nrule = ['csv/*']", 3, "`rule = \""),
            ("olm = v1", 2, "go in quotes"),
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
