//! Gives the objects that OLM v1 would apply for a bundle, or those that ask it to.

use serde_json::Value;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::Hint;
use crate::base::observer::Observer;
use crate::base::wording::{list, quote};
use crate::kube::metadata::MOST_ANNOTATION_BYTES;
use crate::lint::facts::Facts;
use crate::lint::report::{Finding, Report, Severity};
use crate::lint::validator::{Subject, Validator};
use crate::olm::bundle::Bundle;
use crate::olm::install::prediction::Fate;
use crate::olm::install::v1::installer::Installer;
use crate::olm::install::v1::{Extension, InstallSettings, LoadedBundle};
use crate::olm::install::{name_of, namespace_of};
use crate::workflow::check::Outcome;
use crate::workflow::input;
use crate::workflow::session::Session;
use crate::yaml::write::json;

pub(crate) struct ManifestsOptions {
    /// The bundle's directory or image.
    pub(crate) target: String,
    pub(crate) settings: InstallSettings,
    /// Whether to give the installer's account and permissions, in place of the bundle's objects.
    pub(crate) wants_installer: bool,
    /// Likewise, the ClusterExtension.
    pub(crate) wants_extension: bool,
    /// The ClusterExtension's name, if that is not the package's.
    pub(crate) extension_name: Option<String>,
    /// The location of the version that is installed now.
    pub(crate) previous: Option<String>,
}

pub(crate) struct Manifests {
    /// `None` if OLM v1 would make none.
    pub(crate) objects: Option<Vec<Value>>,
    /// The findings that bear on an install by OLM v1.
    pub(crate) findings: Outcome,
}

pub(crate) fn manifests(session: &Session, options: &ManifestsOptions) -> Result<Manifests> {
    let bundle = input::load_bundle(session, &options.target, None)?;
    let previous = match &options.previous {
        Some(location) => Some(input::load_previous(session, location)?),
        None => None,
    };

    let loaded = LoadedBundle::of(&bundle);
    let extension = Extension::new(&loaded, &options.settings);
    refuse_if_unchecked(&extension).map_err(|error| error.about(&options.target))?;

    let objects = if !extension.renders() {
        None
    } else if options.wants_installer || options.wants_extension {
        Some(install_request(
            &extension,
            previous.as_ref(),
            options,
            &session.observer,
        )?)
    } else {
        Some(applied_objects(&extension, &session.observer))
    };

    let mut report = validate(&bundle, previous.as_ref(), &options.settings);
    report.findings.retain(|finding| match objects {
        Some(_) => bears_on_install(finding),
        None => finding.severity == Severity::Error,
    });
    Ok(Manifests {
        objects,
        findings: Outcome::of_bundle_at(&options.target, Ok(report)),
    })
}

/// A limit that stopped the reading is no verdict on the bundle.
fn refuse_if_unchecked(extension: &Extension<'_>) -> Result<()> {
    let mut refusals = extension.refusals.iter();
    match refusals.find(|refusal| refusal.fate == Some(Fate::Undecided)) {
        Some(refusal) => {
            Err(Error::new(ErrorKind::Limit, refusal.message.clone()).with_help("raise that limit"))
        }
        None => Ok(()),
    }
}

fn validate(bundle: &Bundle, previous: Option<&Bundle>, settings: &InstallSettings) -> Report {
    let mut validator = Validator::new().olm_v1();
    validator.options.install = settings.clone();

    let facts = Facts {
        previous,
        ..Facts::default()
    };
    validator.run(&Subject::bundle(bundle, facts))
}

fn bears_on_install(finding: &Finding) -> bool {
    let is_about_v1 =
        finding.rule.starts_with("extension/") || finding.rule.starts_with("crd-upgrade/");
    is_about_v1 || (finding.severity == Severity::Error && finding.fate.is_some())
}

/// Warns of what Helm copes with, and a plain `kubectl apply` does not.
fn applied_objects(extension: &Extension<'_>, observer: &Observer) -> Vec<Value> {
    let mut objects = Vec::new();
    let mut too_large = Vec::new();
    for rendered in &extension.objects {
        let object = rendered.to_json();

        if json::compact(&object).len() > MOST_ANNOTATION_BYTES {
            too_large.push(quote(name_of(&object)));
        }
        if let (Some(meant), None) = (&rendered.namespace, namespace_of(&object)) {
            observer.warn(&format!(
                "the {} {} is printed with no namespace, as OLM v1 makes it; it belongs in {meant}",
                rendered.kind,
                quote(&rendered.name)
            ));
        }
        objects.push(object);
    }

    if !too_large.is_empty() {
        observer.warn(&format!(
            "`kubectl apply` keeps a copy of each object in an annotation, which has no room for \
             {}; give it `--server-side`",
            list(too_large, "or")
        ));
    }
    objects
}

/// The installer and the ClusterExtension, as far as they are wanted.
fn install_request(
    extension: &Extension<'_>,
    previous: Option<&Bundle>,
    options: &ManifestsOptions,
    observer: &Observer,
) -> Result<Vec<Value>> {
    let loaded = previous.map(LoadedBundle::of);
    let installed = loaded
        .as_ref()
        .map(|loaded| Extension::new(loaded, extension.settings));
    let mut versions = vec![extension];
    if let Some(installed) = &installed {
        refuse_unless_renders(installed)?;
        versions.push(installed);
    }

    let name = options.extension_name.as_deref();
    let installer = Installer::new(name.unwrap_or(extension.usual_name()), &versions);

    let mut objects = Vec::new();
    if options.wants_installer {
        objects.extend(installer.objects());
        for role in &installer.aggregated_roles {
            observer.warn(&format!(
                "the ClusterRole {} has an `aggregationRule`, so the installer gets `escalate`, \
                 with which it can make itself an administrator of the cluster",
                quote(role)
            ));
        }
    }
    if options.wants_extension {
        objects.push(installer.cluster_extension());
    }
    Ok(objects)
}

fn refuse_unless_renders(installed: &Extension<'_>) -> Result<()> {
    let mut refusals = installed.refusals.iter();
    let Some(refusal) = refusals.find(|refusal| refusal.stops_rendering()) else {
        return Ok(());
    };

    let message = format!(
        "OLM v1 cannot have installed the previous version, since {}",
        refusal.message
    );
    Err(Error::invalid(message).with_hint(Hint::Validate))
}
