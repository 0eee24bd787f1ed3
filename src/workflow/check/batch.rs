//! Validates many targets in parallel, and gives their outcomes in order.

use std::collections::BTreeMap;
use std::path::Path;

use rayon::prelude::*;

use super::external::ExternalValidators;
use super::outcome::{FileOrigin, Outcome};
use super::probe::ImageProbe;
use super::targets::{self, CheckTarget, TargetKind};
use crate::base::error::{Error, Result};
use crate::disk;
use crate::lint::facts::{Facts, ImageFacts, PackageDirectory};
use crate::lint::report::Report;
use crate::lint::rule::Optional;
use crate::lint::validator::{Subject, Validator};
use crate::oci::overrides::Overrides;
use crate::olm::bundle::{Bundle, Summary};
use crate::olm::catalog::CatalogOutline;
use crate::workflow::input::{self, Loaded};
use crate::workflow::session::{Session, Workload};

/// What to validate, and how.
pub(crate) struct CheckRequest<'a> {
    /// As the user typed them.
    pub(crate) locations: &'a [String],
    /// Whether to search below each directory.
    pub(crate) recursive: bool,
    pub(crate) validator: &'a Validator,
    /// Where images are staged, for the rules that ask registries.
    pub(crate) overrides: Overrides,
    /// The version that each bundle upgrades.
    pub(crate) previous: Option<Bundle>,
    pub(crate) externals: ExternalValidators<'a>,
}

/// One outcome for each target. A target that cannot be read does not stop the others.
pub(crate) fn validate(session: &Session, request: &CheckRequest<'_>) -> Result<Vec<Outcome>> {
    let targets = targets::find(session, request.locations, request.recursive);

    let batch = Batch::new(session, request);
    let mut results = batch.check_each(&targets)?;
    batch.check_packages(&targets, &mut results);
    batch.check_histories(&mut results);

    if let Some(probe) = &batch.probe {
        session.warn_of_unused(&request.overrides, probe.asked().iter());
    }
    Ok(targets
        .into_iter()
        .zip(results)
        .map(|(target, result)| outcome(target, result))
        .collect())
}

struct Batch<'a> {
    session: &'a Session,
    request: &'a CheckRequest<'a>,
    /// Only if the user has asked for registries to be asked.
    probe: Option<ImageProbe<'a>>,
}

/// All that is kept of a target, so that memory does not grow with the bundles' size.
#[derive(Default)]
struct Judged {
    report: Report,
    /// Only a bundle whose CSV can be read has one.
    summary: Option<Summary>,
    is_catalog: bool,
}

/// The versions of one package among the targets. The two lists run in step.
#[derive(Default)]
struct VersionsOfPackage<'a> {
    versions: Vec<&'a Summary>,
    reports: Vec<&'a mut Report>,
}

impl<'a> Batch<'a> {
    fn new(session: &'a Session, request: &'a CheckRequest<'a>) -> Self {
        let asks_registries = request.validator.options.asks_registries();
        Self {
            session,
            request,
            probe: asks_registries.then(|| ImageProbe::new(&session.client, &request.overrides)),
        }
    }

    /// Checks each target by itself.
    fn check_each(&self, targets: &[CheckTarget]) -> Result<Vec<Result<Judged>>> {
        let observer = &self.session.observer;
        if let [only] = targets {
            let _progress = only.is_image().then(|| observer.transfer_stage("Pulling"));
            return Ok(vec![self.check(only, &mut None)]);
        }

        let workload = if self.probe.is_some() || targets.iter().any(CheckTarget::is_image) {
            Workload::Network
        } else {
            Workload::Local
        };
        let pool = self.session.thread_pool(workload, targets.len())?;
        let progress = observer.counted_stage("Validating", targets.len());

        // Each thread gets a run of neighbours, which are mostly versions of one package.
        let results = targets
            .par_iter()
            .map_init(Option::default, |neighbour, target| {
                let result = self.check(target, neighbour);
                progress.item_done();
                result
            });
        Ok(pool.install(|| results.collect()))
    }

    /// `neighbour` is the last bundle that this thread checked. The files that it shares with the
    /// next are not parsed again.
    fn check(&self, target: &CheckTarget, neighbour: &mut Option<Bundle>) -> Result<Judged> {
        let limits = self.session.limits;
        let bundle = match target.kind.as_ref().map_err(Error::clone)? {
            // It is checked after its versions.
            TargetKind::Package { .. } => return Ok(Judged::default()),
            TargetKind::Catalog(directory) => {
                let catalog = input::read_catalog_directory(directory, limits)
                    .map_err(|error| error.about(&target.name))?;
                return Ok(self.check_catalog(catalog.outline()));
            }
            TargetKind::Template(path) => {
                let template = input::read_template(path, &limits)?;
                return Ok(self.check_catalog(&template.outline()));
            }
            TargetKind::Image(address) => match input::load(self.session, address)?.content {
                Loaded::Catalog(catalog) => return Ok(self.check_catalog(catalog.outline())),
                Loaded::Bundle(bundle) => *bundle,
            },
            TargetKind::Bundle(directory) => {
                let earlier = neighbour.as_ref().or(self.request.previous.as_ref());
                directory.read(limits, earlier)?
            }
        };

        let judged = self.check_bundle(&bundle, target)?;
        *neighbour = Some(bundle);
        Ok(judged)
    }

    fn check_bundle(&self, bundle: &Bundle, target: &CheckTarget) -> Result<Judged> {
        let request = self.request;
        let external_runs = request
            .externals
            .run(self.session, bundle, target.directory())?;
        let images = self.ask_registries(bundle)?;
        let facts = Facts {
            external_runs: &external_runs,
            images: images.as_ref(),
            previous: request.previous.as_ref(),
            ..Facts::default()
        };

        Ok(Judged {
            report: request.validator.run(&Subject::bundle(bundle, facts)),
            summary: self.summarise(bundle, target),
            is_catalog: false,
        })
    }

    fn ask_registries(&self, bundle: &Bundle) -> Result<Option<ImageFacts>> {
        match &self.probe {
            Some(probe) => self
                .session
                .block_on(async { Ok(Some(probe.facts(bundle).await)) }),
            None => Ok(None),
        }
    }

    fn summarise(&self, bundle: &Bundle, target: &CheckTarget) -> Option<Summary> {
        let mut summary = Summary::of(bundle, &target.name)?;

        let options = &self.request.validator.options;
        if options.selects_any(&[Optional::UpgradeGraph])
            && let Some(directory) = target.directory()
        {
            match disk::is_linked_elsewhere(directory, self.session.limits) {
                Ok(is_linked) => summary.is_linked_elsewhere = is_linked,
                Err(error) => self.session.observer.warn(&format!(
                    "the upgrade edges of {} are taken from its CSV, since {}",
                    target.name,
                    error.message()
                )),
            }
        }
        Some(summary)
    }

    fn check_catalog(&self, catalog: &CatalogOutline) -> Judged {
        let validator = self.request.validator;
        let mut report = validator.run(&Subject::catalog(catalog));

        // Whatever else the user asked for applies to bundles alone, and must not seem to pass.
        if self.probe.is_some() {
            let reason = "`bundle mirror --dry-run` asks for a catalog's images";
            report.note_not_run("registry/*", reason);
        }
        for optional in &validator.options.selected {
            if *optional != Optional::Images {
                let reason = "it judges bundles, not a catalog";
                report.note_not_run(optional.name(), reason);
            }
        }
        if self.request.previous.is_some() {
            let reason = "a catalog is not compared with a bundle";
            report.note_not_run("upgrade/*", reason);
        }

        Judged {
            report,
            summary: None,
            is_catalog: true,
        }
    }

    /// Checks each package's manifest against its versions, which have been checked.
    fn check_packages(&self, targets: &[CheckTarget], results: &mut [Result<Judged>]) {
        for (position, target) in targets.iter().enumerate() {
            let Ok(TargetKind::Package {
                directory,
                manifests,
                version_count,
            }) = &target.kind
            else {
                continue;
            };
            let Some((manifest, rivals)) = manifests.split_first() else {
                continue;
            };

            let versions: Vec<Summary> = (position + 1..=position + version_count)
                .filter_map(|at| summary_in_package(&targets[at], &results[at], directory))
                .collect();
            let package = PackageDirectory {
                manifest,
                rivals,
                versions: &versions,
                is_incomplete: versions.len() < *version_count,
            };
            results[position] = Ok(Judged {
                report: self.request.validator.run(&Subject::Package(&package)),
                ..Judged::default()
            });
        }
    }

    /// Checks the bundles that name the same package against each other.
    fn check_histories(&self, results: &mut [Result<Judged>]) {
        let mut histories: BTreeMap<&str, VersionsOfPackage<'_>> = BTreeMap::new();
        for judged in results.iter_mut().flatten() {
            if let Some(summary) = &judged.summary
                && let Some(package) = &summary.package
            {
                let history = histories.entry(package).or_default();
                history.versions.push(summary);
                history.reports.push(&mut judged.report);
            }
        }

        for history in histories.into_values() {
            if history.versions.len() < 2 {
                continue;
            }
            let further = self.request.validator.validate_history(&history.versions);
            for (report, further) in history.reports.into_iter().zip(further) {
                report.absorb(further);
            }
        }
    }
}

/// A version's summary, with its places as seen from the package's directory.
fn summary_in_package(
    version: &CheckTarget,
    result: &Result<Judged>,
    package: &Path,
) -> Option<Summary> {
    let summary = result.as_ref().ok()?.summary.clone()?;
    let directory = version.directory()?.strip_prefix(package).ok()?;
    Some(summary.inside(&directory.to_string_lossy()))
}

fn outcome(target: CheckTarget, result: Result<Judged>) -> Outcome {
    let origins = match target.directory() {
        Some(directory) => vec![FileOrigin::of_bundle(directory)],
        None => Vec::new(),
    };
    Outcome {
        target: target.name,
        origins: origins.into(),
        is_catalog: result.as_ref().is_ok_and(|judged| judged.is_catalog),
        result: result.map(|judged| judged.report),
    }
}
