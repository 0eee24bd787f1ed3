//! The flags that say which rules run, and how much they count.

use std::path::PathBuf;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};

use super::{App, flags};
use crate::base::error::Result;
use crate::lint::rule::Profile;
use crate::lint::validator::Validator;
use crate::olm::install::OlmVersion;
use crate::workflow::check::{ConfigFile, RuleChoice};

#[derive(Args)]
#[command(next_help_heading = "Rules")]
pub(super) struct RuleFlags {
    /// Whose verdicts to give [default: default]
    #[arg(long, value_parser = profile())]
    profile: Option<Profile>,
    #[command(flatten)]
    olm: OlmFlags,
    /// The version of the target cluster, such as 1.34
    #[arg(long, value_name = "VERSION")]
    pub(super) k8s_version: Option<String>,
    /// Optional validators, by label selector, such as suite=operatorframework; may be repeated
    #[arg(long, value_name = "SELECTOR")]
    select_optional: Vec<String>,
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

#[derive(Args)]
pub(super) struct OlmFlags {
    /// The version of OLM that installs the bundle [default: v0]
    #[arg(long, value_name = "VERSION", value_parser = olm_version())]
    olm: Option<OlmVersion>,
    /// With OLM v1, the one namespace that the operator watches [default: all]
    #[arg(long, value_name = "NAMESPACE", value_parser = flags::namespace)]
    watch_namespace: Option<String>,
}

impl OlmFlags {
    /// The nearest configuration file, with only these flags on top.
    pub(super) fn choice(&self) -> RuleChoice {
        RuleChoice {
            olm: self.olm,
            watch_namespace: self.watch_namespace.clone(),
            ..RuleChoice::default()
        }
    }
}

impl RuleFlags {
    pub(super) fn choice(&self) -> RuleChoice {
        let config_file = match &self.config {
            Some(path) => ConfigFile::At(path.clone()),
            None if self.no_config => ConfigFile::Ignored,
            None => ConfigFile::Nearest,
        };

        RuleChoice {
            config_file,
            profile: self.profile,
            k8s_version: self.k8s_version.clone(),
            selectors: self.select_optional.clone(),
            optional_values: self.optional_values.clone(),
            allow: self.allow.clone(),
            warn: self.warn.clone(),
            deny: self.deny.clone(),
            strict: self.strict,
            ..self.olm.choice()
        }
    }

    /// The validator of the configuration file, with these flags on top.
    pub(super) fn validator(&self, app: &App) -> Result<Validator> {
        self.choice().validator(&app.session.observer)
    }
}

fn profile() -> impl TypedValueParser<Value = Profile> {
    const OPERATOR_SDK: &str = "operator-sdk";

    let names = [
        PossibleValue::new("default")
            .help("An error is whatever operator-sdk, opm, OLM or the API server refuses"),
        PossibleValue::new(OPERATOR_SDK).help("Only operator-sdk's rules, with its verdicts"),
    ];
    PossibleValuesParser::new(names).map(|name| match name.as_str() {
        OPERATOR_SDK => Profile::OperatorSdk,
        _ => Profile::Default,
    })
}

fn olm_version() -> impl TypedValueParser<Value = OlmVersion> {
    let names = [
        PossibleValue::new("v0").help("The OLM of Subscriptions and ClusterServiceVersions"),
        PossibleValue::new("v1").help("The OLM of ClusterExtensions"),
    ];
    PossibleValuesParser::new(names).map(|name| match name.as_str() {
        "v1" => OlmVersion::V1,
        _ => OlmVersion::V0,
    })
}
