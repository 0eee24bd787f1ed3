//! Which rules run and how much they count: the configuration file, and the options on top of it.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{env, io};

use serde_json::{Map, Value};

use crate::base::error::{Error, Result};
use crate::base::hint::ClusterHint;
use crate::base::observer::Observer;
use crate::base::wording::quote;
use crate::disk;
use crate::lint::config::{self, Config};
use crate::lint::rule::IndexFile;
use crate::lint::rule::Profile;
use crate::lint::validator::{Level, Pattern, Validator};
use crate::olm::install::OlmVersion;
use crate::yaml::same_ignoring_case;

/// The user's options, as typed. Each overrides the configuration file.
#[derive(Default)]
pub(crate) struct RuleChoice {
    pub(crate) config_file: ConfigFile,
    pub(crate) profile: Option<Profile>,
    pub(crate) olm: Option<OlmVersion>,
    pub(crate) watch_namespace: Option<String>,
    pub(crate) k8s_version: Option<String>,
    /// Label selectors. An optional validator runs if any of them matches it.
    pub(crate) selectors: Vec<String>,
    /// Settings of the optional validators, each as `KEY=VALUE`.
    pub(crate) optional_values: Vec<String>,
    pub(crate) allow: Vec<String>,
    pub(crate) warn: Vec<String>,
    pub(crate) deny: Vec<String>,
    pub(crate) strict: bool,
}

/// Which configuration file is read.
#[derive(Default)]
pub(crate) enum ConfigFile {
    /// The one in the working directory or above, if there is one.
    #[default]
    Nearest,
    At(PathBuf),
    Ignored,
}

impl RuleChoice {
    /// Reads the configuration file, and the files that the optional validators are given.
    pub(crate) fn validator(&self, observer: &Observer) -> Result<Validator> {
        let config_path = self.config_file.path()?;
        let config = match &config_path {
            Some(path) => Config::parse(&path.display().to_string(), &disk::read_text(path)?)?,
            None => Config::default(),
        };

        let mut validator = Validator::new();
        validator.options.profile = self.profile.unwrap_or(config.profile);
        if self.strict || config.strict {
            validator = validator.strict();
        }
        validator = self.choose_olm(validator, &config, observer)?;
        validator = self.select_optional(validator, &config, observer)?;

        let config_directory = config_path.as_deref().and_then(Path::parent);
        self.set_optional_values(&mut validator, &config, config_directory)?;
        if let Some(version) = &self.k8s_version {
            validator = validator.k8s_version(version)?;
        }

        validator.exceptions = config.exceptions;
        for (pattern, level) in config.levels.into_iter().chain(self.levels()?) {
            validator = validator.with_level(pattern, level);
        }
        Ok(validator)
    }

    /// A watch namespace in the configuration waits until OLM v1 is asked for.
    fn choose_olm(
        &self,
        validator: Validator,
        config: &Config,
        observer: &Observer,
    ) -> Result<Validator> {
        if self.olm.unwrap_or(config.olm) == OlmVersion::V0 {
            if self.watch_namespace.is_some() {
                return Err(Error::invalid("a watch namespace is a setting of OLM v1")
                    .with_hint(ClusterHint::ChooseOlmV1));
            }
            return Ok(validator);
        }

        let Some(namespace) = self
            .watch_namespace
            .as_ref()
            .or(config.watch_namespace.as_ref())
        else {
            return Ok(validator.olm_v1());
        };
        observer.note(
            "A watch namespace needs OLM v1's feature gate SingleOwnNamespaceInstallSupport, \
             which is off by default. This assumes that it is on.",
        );
        validator.watch_namespace(namespace)
    }

    fn select_optional(
        &self,
        mut validator: Validator,
        config: &Config,
        observer: &Observer,
    ) -> Result<Validator> {
        let selectors = if self.selectors.is_empty() {
            config.select_optional.as_slice()
        } else {
            &self.selectors
        };

        for selector in selectors {
            validator = validator.also_select_optional(selector)?;
        }
        if selectors
            .iter()
            .any(|selector| selector == "name=community")
        {
            observer.warn(
                "operator-sdk has deprecated the validator `community`; \
                 the rules `openshift/*` cover the same ground",
            );
        }
        Ok(validator)
    }

    fn set_optional_values(
        &self,
        validator: &mut Validator,
        config: &Config,
        config_directory: Option<&Path>,
    ) -> Result<()> {
        let given = self.given_values()?;
        let mut configured = config.optional_values.clone();
        configured.retain(|_, value| !value.is_empty());
        let options = &mut validator.options;

        options.k8s_version = given
            .get("k8s-version")
            .or(config.k8s_version.as_ref())
            .or(configured.get("k8s-version"))
            .cloned();
        options.container_tool = given
            .get("container-tools")
            .or(configured.get("container-tools"))
            .cloned();

        // A path in the configuration file starts from that file's directory.
        let index_path = match (given.get("index-path"), configured.get("index-path")) {
            (Some(path), _) => Some(PathBuf::from(path)),
            (None, Some(path)) => Some(config_directory.unwrap_or(Path::new("")).join(path)),
            (None, None) => None,
        };
        if let Some(path) = index_path {
            options.index_file = Some(IndexFile {
                path: path.display().to_string(),
                text: read_for_rule(&path),
            });
        }
        if let Some(path) = disk::path_in("OPERATOR_BUNDLE_CATEGORIES") {
            options.categories = Some(read_categories(&path));
        }
        Ok(())
    }

    /// The last value for each key. An empty one counts as not given.
    fn given_values(&self) -> Result<BTreeMap<String, String>> {
        let mut values = BTreeMap::new();
        for item in self.optional_values.iter().filter(|item| !item.is_empty()) {
            let Some((key, value)) = item.split_once('=') else {
                let message = format!("the optional value {} has no `=`", quote(item));
                return Err(
                    Error::invalid(message).with_help("write KEY=VALUE, as in k8s-version=1.34")
                );
            };
            if !value.is_empty() {
                values.insert(key.to_owned(), value.to_owned());
            }
        }
        Ok(values)
    }

    /// In the order in which they override each other: groups before rules, and the stricter last.
    fn levels(&self) -> Result<Vec<(Pattern, Level)>> {
        let lists = [
            (&self.allow, Level::Allow),
            (&self.warn, Level::Warn),
            (&self.deny, Level::Deny),
        ];

        let mut levels = Vec::new();
        for (patterns, level) in lists {
            for text in patterns {
                levels.push((Pattern::parse(text.trim())?, level));
            }
        }
        levels.sort();
        Ok(levels)
    }
}

impl ConfigFile {
    fn path(&self) -> Result<Option<PathBuf>> {
        match self {
            Self::Nearest => nearest_config(),
            Self::At(path) => Ok(Some(path.clone())),
            Self::Ignored => Ok(None),
        }
    }
}

/// The search starts from the working directory, so that a bundle cannot excuse itself, and ends at
/// a repository's root.
fn nearest_config() -> Result<Option<PathBuf>> {
    let start = match env::current_dir() {
        Ok(start) => start,
        // A directory that has been deleted holds nothing.
        Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(None),
        Err(cause) => return Err(Error::io("find the working directory", &cause)),
    };

    // Relative, since messages show it.
    let mut directory = PathBuf::new();
    for _ in start.ancestors() {
        let file = directory.join(config::FILE_NAME);
        match disk::own_type(&file) {
            // A link that leads nowhere counts, so that its settings are not dropped in silence.
            Ok(Some(found)) if !found.is_dir() => return Ok(Some(file)),
            Ok(_) => {}
            // A directory that may not be entered is another user's, and so is all above it.
            Err(error) if is_permission_denied(&error) => break,
            Err(error) => return Err(error),
        }

        if disk::own_type(&directory.join(".git"))?.is_some() {
            break;
        }
        directory.push("..");
    }
    Ok(None)
}

fn is_permission_denied(error: &Error) -> bool {
    let cause = error.cause::<io::Error>();
    cause.is_some_and(|cause| cause.kind() == io::ErrorKind::PermissionDenied)
}

/// A file that a rule needs. If it cannot be read, that is the rule's finding, in these words.
fn read_for_rule(path: &Path) -> Result<String, String> {
    disk::read_text(path).map_err(|error| error.message().to_owned())
}

fn read_categories(path: &Path) -> Result<Vec<String>, String> {
    parse_categories(&read_for_rule(path)?).map_err(|cause| {
        let path = path.display();
        format!("{path} is not a JSON object with a list of `categories` ({cause})")
    })
}

/// As Go decodes it: the key may be in any case, and a list that is absent or null is empty.
fn parse_categories(text: &str) -> serde_json::Result<Vec<String>> {
    let file: Map<String, Value> = serde_json::from_str(text)?;
    for (key, value) in file {
        if same_ignoring_case(&key, "categories") {
            let names: Option<Vec<String>> = serde_json::from_value(value)?;
            return Ok(names.unwrap_or_default());
        }
    }
    Ok(Vec::new())
}
