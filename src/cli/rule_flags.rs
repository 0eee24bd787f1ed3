//! Which rules run and how much they count: the configuration file, and the flags on top of it.

use std::env;
use std::path::{Path, PathBuf};

use clap::{Args, ValueEnum};

use super::App;
use crate::base::error::{Error, Result};
use crate::base::wording::quote;
use crate::disk;
use crate::lint::config::{self, Config};
use crate::lint::validator::{Level, Pattern, Validator};
use crate::yaml::same_ignoring_case;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Profile {
    /// An error is whatever operator-sdk, opm, OLM or the API server refuses
    Default,
    /// Only operator-sdk's rules, with its verdicts
    OperatorSdk,
}

#[derive(Args, Default)]
#[command(next_help_heading = "Rules")]
pub(super) struct RuleFlags {
    /// Whose verdicts to give [default: default]
    #[arg(long)]
    profile: Option<Profile>,
    /// The version of the target cluster, such as 1.34
    #[arg(long, value_name = "VERSION")]
    pub(super) k8s_version: Option<String>,
    /// Optional validators, by label selector, such as suite=operatorframework
    #[arg(long, value_name = "SELECTOR", overrides_with = "select_optional")]
    select_optional: Option<String>,
    /// Values for optional validators: k8s-version, index-path
    #[arg(long, value_name = "KEY=VALUE", value_delimiter = ',')]
    optional_values: Vec<String>,
    /// Turn off a rule, or a group as GROUP/*
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    allow: Vec<String>,
    /// Make a rule's findings warnings
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    warn: Vec<String>,
    /// Make a rule's findings errors
    #[arg(long, value_name = "RULE", value_delimiter = ',')]
    deny: Vec<String>,
    /// Make every warning an error
    #[arg(long)]
    strict: bool,
    /// The configuration [default: olm-bundle.toml in the working directory or above]
    #[arg(long, value_name = "FILE")]
    config: Option<PathBuf>,
    /// Read no configuration file
    #[arg(long, conflicts_with = "config")]
    no_config: bool,
}

impl RuleFlags {
    pub(super) fn validator(&self, app: &App) -> Result<Validator> {
        let path = self.config.clone().or_else(|| {
            if self.no_config {
                None
            } else {
                nearest_config()
            }
        });
        let config = path
            .as_ref()
            .map(|path| Config::parse(&path.display().to_string(), &disk::read_text(path)?))
            .transpose()?
            .unwrap_or_default();
        let mut validator = Validator::new();
        if self
            .profile
            .map_or(config.is_operator_sdk_profile, |profile| {
                profile == Profile::OperatorSdk
            })
        {
            validator = validator.operator_sdk_profile();
        }
        if self.strict || config.strict {
            validator = validator.strict();
        }
        if let Some(selector) = self
            .select_optional
            .as_ref()
            .or(config.select_optional.as_ref())
        {
            validator = validator.select_optional(selector)?;
            if selector == "name=community" {
                app.terminal.warn("operator-sdk has deprecated the validator `community`; the rules `openshift/*` cover the same ground");
            }
        }
        let given = self.optional_values()?;
        let from_flags = |key: &str| {
            given
                .iter()
                .rfind(|(name, value)| *name == key && !value.is_empty())
                .map(|(_, value)| (*value).to_owned())
        };
        let from_config = |key: &str| {
            config
                .optional_values
                .get(key)
                .filter(|value| !value.is_empty())
                .cloned()
        };
        validator.options.k8s_version = from_flags("k8s-version")
            .or(config.k8s_version.clone())
            .or(from_config("k8s-version"));
        if let Some(version) = &self.k8s_version {
            validator = validator.k8s_version(version)?;
        }
        validator.options.container_tool =
            from_flags("container-tools").or(from_config("container-tools"));
        let beside_config = |file: String| {
            path.as_deref()
                .and_then(Path::parent)
                .unwrap_or(Path::new(""))
                .join(file)
        };
        let index_path = from_flags("index-path")
            .map(PathBuf::from)
            .or(from_config("index-path").map(beside_config));
        validator.options.index_file =
            index_path.map(|path| (path.display().to_string(), read(&path)));
        validator.options.categories =
            disk::path_in("OPERATOR_BUNDLE_CATEGORIES").map(|path| categories(&path));
        validator.exceptions = config.exceptions;
        let levels = config.levels.into_iter().chain(self.levels()?);
        Ok(levels.fold(validator, |validator, (pattern, level)| {
            validator.with_level(pattern, level)
        }))
    }

    fn optional_values(&self) -> Result<Vec<(&str, &str)>> {
        let malformed = |item: &str| {
            Error::invalid(format!("the optional value {} has no `=`", quote(item)))
                .with_help("write KEY=VALUE, as in k8s-version=1.34")
        };
        self.optional_values
            .iter()
            .filter(|item| !item.is_empty())
            .map(|item| item.split_once('=').ok_or_else(|| malformed(item)))
            .collect()
    }

    /// In the order in which they override each other: groups before rules, and the stricter last.
    fn levels(&self) -> Result<Vec<(Pattern, Level)>> {
        let lists = [
            (&self.allow, Level::Allow),
            (&self.warn, Level::Warn),
            (&self.deny, Level::Deny),
        ];
        let levels = lists.into_iter().flat_map(|(patterns, level)| {
            patterns
                .iter()
                .map(move |text| Ok((Pattern::parse(text.trim())?, level)))
        });
        let mut levels = levels.collect::<Result<Vec<_>>>()?;
        levels.sort();
        Ok(levels)
    }
}

/// The search starts from the working directory, so that a bundle cannot excuse itself, and ends at a repository's root.
fn nearest_config() -> Option<PathBuf> {
    let levels = env::current_dir().ok()?.ancestors().count();
    for directory in (0..levels).map(|up| PathBuf::from_iter(std::iter::repeat_n("..", up))) {
        if directory.join(config::FILE_NAME).is_file() {
            return Some(directory.join(config::FILE_NAME));
        }
        if directory.join(".git").exists() {
            break;
        }
    }
    None
}

fn read(path: &Path) -> Result<String, String> {
    disk::read_text(path).map_err(|error| error.message().to_owned())
}

fn categories(path: &Path) -> Result<Vec<String>, String> {
    let malformed = |cause: serde_json::Error| {
        format!(
            "{} is not a JSON object with a list of `categories` ({cause})",
            path.display()
        )
    };
    let file: serde_json::Map<String, serde_json::Value> =
        serde_json::from_str(&read(path)?).map_err(malformed)?;
    let names = file
        .into_iter()
        .find(|(key, _)| same_ignoring_case(key, "categories"))
        .map(|(_, names)| names)
        .unwrap_or_default();
    serde_json::from_value::<Option<Vec<String>>>(names)
        .map(Option::unwrap_or_default)
        .map_err(malformed)
}
