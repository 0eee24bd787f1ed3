//! Validates a draft, and makes its image in memory.

use std::collections::BTreeMap;

use super::draft::{Draft, IncludedFiles};
use crate::base::error::{Error, Result};
use crate::base::hint::BuildHint;
use crate::lint::facts::Facts;
use crate::lint::report::Report;
use crate::lint::validator::Subject;
use crate::oci::image::{self, BuildOptions, Image, ManifestFormat};
use crate::olm::bundle::{Bundle, ImageInfo};
use crate::workflow::check::{Outcome, RuleChoice};
use crate::workflow::clock;
use crate::workflow::input::{self, ImageKind};
use crate::workflow::session::Session;

/// How an image is made from its files.
#[derive(Default)]
pub(crate) struct ImageOptions {
    pub(crate) format: ManifestFormat,
    /// These override the labels from the annotations and from a Dockerfile.
    pub(crate) labels: BTreeMap<String, String>,
    /// For the image's manifest.
    pub(crate) annotations: BTreeMap<String, String>,
    pub(crate) validation: Validation,
    /// The location of the version that the bundle must be a sound upgrade from.
    pub(crate) previous: Option<String>,
}

/// What a bundle must pass to be built.
pub(crate) enum Validation {
    With(Box<RuleChoice>),
    Skipped,
}

impl Default for Validation {
    fn default() -> Self {
        Self::With(Box::default())
    }
}

/// A draft with its findings. If validation was skipped, there are none.
pub(super) struct ValidatedDraft {
    pub(super) outcome: Outcome,
    bundle: Bundle,
    included: IncludedFiles,
    labels: BTreeMap<String, String>,
    user: Option<String>,
}

impl Draft {
    /// Validates the bundle as the image will hold it, labels included.
    pub(super) fn validate(
        self,
        session: &Session,
        options: &ImageOptions,
    ) -> Result<ValidatedDraft> {
        let mut bundle =
            Bundle::parse(self.files, None).map_err(|error| error.about(&self.name))?;

        let mut labels = bundle
            .annotations()
            .map(|found| found.labels())
            .unwrap_or_default();
        labels.extend(self.labels);
        labels.extend(options.labels.clone());

        // Without annotations the fault is the directory's, and findings about an image would only
        // confuse.
        if bundle.annotations().is_some() {
            bundle = bundle.with_image(ImageInfo {
                labels: labels.clone(),
                ..ImageInfo::default()
            });
        }

        let report = match &options.validation {
            Validation::Skipped => Report::default(),
            Validation::With(rules) => {
                refuse_catalog(&bundle, &labels, &self.name)?;
                let location = options.previous.as_deref();
                let previous = location
                    .map(|location| input::load_previous(session, location))
                    .transpose()?;
                let facts = Facts {
                    previous: previous.as_ref(),
                    dockerfile_labels: &self.unused_labels,
                    ..Facts::default()
                };
                let validator = rules.validator(&session.observer)?;
                validator.run(&Subject::bundle(&bundle, facts))
            }
        };

        Ok(ValidatedDraft {
            outcome: Outcome {
                target: self.name,
                origins: self.origins.into(),
                is_catalog: false,
                result: Ok(report),
            },
            bundle,
            included: self.included,
            labels,
            user: self.user,
        })
    }
}

impl ValidatedDraft {
    pub(super) fn make_image(&self, options: &ImageOptions) -> Result<Image> {
        let name = &self.outcome.target;
        let build_options = BuildOptions {
            format: options.format,
            labels: self.labels.clone(),
            annotations: options.annotations.clone(),
            user: self.user.clone(),
            time: clock::image_time()?,
        };

        let content = match self.included {
            IncludedFiles::OfBundle => image::bundle_content(&self.bundle)?,
            IncludedFiles::All => self.bundle.files().clone(),
        };
        if content.iter().next().is_none() {
            return Err(
                Error::invalid(format!("{name}: there are no files to build from"))
                    .with_help("name the directory that holds manifests/ and metadata/"),
            );
        }

        Image::from_files(&content, &build_options).map_err(|error| error.about(name))
    }
}

/// The rules would take a catalog's Dockerfile for that of a broken bundle.
fn refuse_catalog(bundle: &Bundle, labels: &BTreeMap<String, String>, name: &str) -> Result<()> {
    if bundle.annotations().is_none() && input::classify_image(labels)? == ImageKind::Catalog {
        let message = format!("{name} makes a catalog, and only a bundle is validated here");
        return Err(Error::invalid(message).with_hint(BuildHint::SkipValidation));
    }
    Ok(())
}
