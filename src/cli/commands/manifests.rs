//! `bundle manifests`: the objects that OLM v1 would apply.

use clap::{ArgGroup, Args, ValueEnum};
use serde_json::json;

use crate::base::error::Result;
use crate::cli::flags::usual_bundle;
use crate::cli::verdict::tell_findings;
use crate::cli::{App, ExitStatus, flags};
use crate::kube::names::Form;
use crate::olm::install::v1::{CertificateProvider, InstallSettings};
use crate::workflow::cluster::{self, ManifestsOptions};
use crate::yaml::write::to_document;

const NOTHING_RENDERED: &str = "Nothing was printed, since OLM v1 would make no objects.";
const WOULD_NOT_INSTALL: &str = "The objects were printed, but OLM v1 would not install them as \
                                 they are.";

#[derive(Args)]
#[command(group(ArgGroup::new("request").multiple(true)))]
pub(in crate::cli) struct Arguments {
    /// A bundle directory or any image location [default: ./bundle, else .]
    #[arg(default_value = usual_bundle(), hide_default_value = true)]
    target: String,
    /// The namespace to install into
    #[arg(short, long, value_parser = flags::namespace)]
    namespace: String,
    /// The one namespace that the operator watches [default: all]
    #[arg(long, value_name = "NAMESPACE", value_parser = flags::namespace)]
    watch_namespace: Option<String>,
    /// What issues the certificates of webhooks
    #[arg(long, value_name = "PROVIDER", default_value = "cert-manager")]
    certificates: CertificateSource,
    /// Print the account that a ClusterExtension installs as, with the least permissions
    #[arg(long, group = "request")]
    installer: bool,
    /// Print the ClusterExtension
    #[arg(long, group = "request")]
    extension: bool,
    /// The name of the ClusterExtension [default: the package's]
    #[arg(long, requires = "request", value_parser = extension_name)]
    name: Option<String>,
    /// Give the installer what the upgrade from this version needs
    #[arg(long, value_name = "TARGET", requires = "installer")]
    previous: Option<String>,
    /// YAML documents, or one List in JSON
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: ManifestsFormat,
}

#[derive(Clone, Copy, ValueEnum)]
enum CertificateSource {
    CertManager,
    Openshift,
}

#[derive(Clone, Copy, ValueEnum)]
enum ManifestsFormat {
    Yaml,
    Json,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let terminal = &app.terminal;
    let manifests = cluster::manifests(&app.session, &arguments.options())?;
    let Some(objects) = manifests.objects else {
        tell_findings(&manifests.findings, terminal);
        terminal.note(NOTHING_RENDERED);
        return Ok(ExitStatus::Invalid);
    };

    match arguments.output {
        ManifestsFormat::Json => {
            terminal.print_json(&json!({"apiVersion": "v1", "kind": "List", "items": objects}))?;
        }
        ManifestsFormat::Yaml => {
            let documents: String = objects.iter().map(to_document).collect::<Result<_>>()?;
            terminal.print(|out| out.write_all(documents.as_bytes()))?;
        }
    }

    tell_findings(&manifests.findings, terminal);
    if !manifests.findings.passed() {
        terminal.note(WOULD_NOT_INSTALL);
    }
    Ok(ExitStatus::Done)
}

impl Arguments {
    fn options(&self) -> ManifestsOptions {
        ManifestsOptions {
            target: self.target.clone(),
            settings: InstallSettings {
                namespace: Some(self.namespace.clone()),
                watch_namespace: self.watch_namespace.clone(),
                certificates: match self.certificates {
                    CertificateSource::CertManager => CertificateProvider::CertManager,
                    CertificateSource::Openshift => CertificateProvider::OpenShift,
                },
            },
            wants_installer: self.installer,
            wants_extension: self.extension,
            extension_name: self.name.clone(),
            previous: self.previous.clone(),
        }
    }
}

fn extension_name(text: &str) -> Result<String, String> {
    flags::name_of_form(Form::Subdomain, text)
}
