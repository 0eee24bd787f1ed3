//! Validates many targets in parallel, and gives their outcomes in order.

use std::collections::BTreeMap;
use std::path::Path;

use futures_util::FutureExt;
use rayon::prelude::*;

use super::App;
use super::external::Externals;
use super::targets::{Kind, Target};
use crate::base::error::{Error, Result};
use crate::base::files::{Entry, Files};
use crate::cli::output::Outcome;
use crate::disk;
use crate::disk::catalog::{Reading, Stored};
use crate::lint::facts::{Facts, PackageDirectory};
use crate::lint::report::Report;
use crate::lint::rule::Optional;
use crate::lint::validator::Validator;
use crate::olm::bundle::{Bundle, Summary};
use crate::workflow::check::probe::Probe;
use crate::workflow::session::Loaded;

pub(super) struct Batch<'a> {
    pub(super) validator: &'a Validator,
    pub(super) externals: &'a Externals,
    /// Only if the user has asked for registries to be asked.
    pub(super) probe: Option<Probe<'a>>,
    pub(super) previous: Option<&'a Bundle>,
    pub(super) app: &'a App,
}

/// All that is kept of a bundle, so that memory does not grow with the bundles' size.
type Checked = Result<(Report, Option<Summary>)>;

impl Batch<'_> {
    pub(super) fn run(&self, targets: &[Target]) -> Result<Vec<Outcome>> {
        let mut checked = if let [only] = targets {
            let _progress = matches!(only.kind, Ok(Kind::Image(_)))
                .then(|| self.app.observer.transfer_stage("Pulling"));
            vec![self.check(only, &mut None)]
        } else {
            self.check_in_parallel(targets)?
        };
        for (position, target) in targets.iter().enumerate() {
            if let Ok(Kind::Package {
                directory,
                manifests,
                versions,
            }) = &target.kind
                && let Some((manifest, rivals)) = manifests.split_first()
            {
                let own = targets
                    .iter()
                    .zip(&checked)
                    .skip(position + 1)
                    .take(*versions);
                let summaries: Vec<Summary> = own
                    .filter_map(|(version, checked)| summary(version, checked, directory))
                    .collect();
                let package = PackageDirectory {
                    manifest,
                    rivals,
                    versions: &summaries,
                    is_incomplete: summaries.len() < *versions,
                };
                checked[position] = Ok((self.validator.validate_package(&package), None));
            }
        }
        self.check_histories(&mut checked);
        let outcome = |(target, checked): (&Target, Checked)| Outcome {
            target: target.name.clone(),
            origins: target
                .kind
                .iter()
                .filter_map(Kind::directory)
                .map(|directory| (String::new(), directory.to_owned()))
                .collect(),
            result: checked.map(|(report, _)| report),
        };
        Ok(targets.iter().zip(checked).map(outcome).collect())
    }

    fn check_histories(&self, checked: &mut [Checked]) {
        let mut packages: BTreeMap<&str, (Vec<&Summary>, Vec<&mut Report>)> = BTreeMap::new();
        for (report, summary) in checked.iter_mut().flatten() {
            if let Some(
                summary @ Summary {
                    package: Some(package),
                    ..
                },
            ) = &*summary
            {
                let (versions, reports) = packages.entry(package).or_default();
                versions.push(summary);
                reports.push(report);
            }
        }
        for (versions, reports) in packages
            .into_values()
            .filter(|(versions, _)| versions.len() > 1)
        {
            reports
                .into_iter()
                .zip(self.validator.validate_history(&versions))
                .for_each(|(report, found)| report.absorb(found));
        }
    }

    fn check_in_parallel(&self, targets: &[Target]) -> Result<Vec<Checked>> {
        let has_images = self.probe.is_some()
            || targets
                .iter()
                .any(|target| matches!(target.kind, Ok(Kind::Image(_))));
        let pool = self.app.threads(has_images, targets.len())?;
        let progress = self.app.observer.counted_stage("Validating", targets.len());
        // Each thread gets a run of neighbours, which are mostly versions of one package.
        let check = |neighbour: &mut Option<Bundle>, target| self.check(target, neighbour);
        Ok(pool.install(|| {
            targets
                .par_iter()
                .map_init(|| None, check)
                .inspect(|_| progress.item_done())
                .collect()
        }))
    }

    fn check(&self, target: &Target, neighbour: &mut Option<Bundle>) -> Checked {
        let kind = target.kind.as_ref().map_err(Error::clone)?;
        let limits = self.app.limits;
        let named = |error: Error| error.about(&target.name);
        let bundle = match kind {
            Kind::Package { .. } => return Ok(Default::default()),
            Kind::Catalog(directory) => {
                return Ok(self.check_catalog(
                    &Stored::from_directory(directory, Reading::Thorough, limits).map_err(named)?,
                ));
            }
            Kind::Image(address) => match self.app.block_on(self.app.load(address))?.0 {
                Loaded::Bundle(bundle) => *bundle,
                Loaded::Catalog(stored) => return Ok(self.check_catalog(&stored)),
            },
            Kind::Bundle(directory) => Bundle::parse(
                disk::read_bundle(directory, limits)?,
                neighbour.as_ref().or(self.previous),
            )
            .map_err(named)?,
            Kind::Version(directory) => Bundle::parse_flat(
                disk::read_flat(directory, limits)?,
                neighbour.as_ref().or(self.previous),
            )
            .map_err(named)?,
            Kind::VersionBesideManifest(directory) => {
                Bundle::parse_flat(self.objects_beside_manifest(directory)?, None).map_err(named)?
            }
        };
        let external_runs = self.externals.run(&bundle, kind.directory())?;
        let named_images = || {
            bundle
                .csvs()
                .flat_map(|csv| csv.images().into_iter().chain(csv.shown_image()))
                .map(|used| used.reference.into_owned())
        };
        let images = self
            .probe
            .as_ref()
            .map(|probe| {
                self.app
                    .block_on(probe.facts(named_images().collect()).map(Ok))
            })
            .transpose()?;
        let facts = Facts {
            external_runs: &external_runs,
            images: images.as_ref(),
            previous: self.previous,
            ..Facts::default()
        };
        let report = self.validator.validate_with(&bundle, facts);
        let judges_history = self
            .validator
            .options
            .selects_any(&[Optional::UpgradeGraph]);
        let is_linked_elsewhere = judges_history
            && kind
                .directory()
                .is_some_and(|path| disk::is_linked_elsewhere(path, limits));
        let summary = Summary::of(neighbour.insert(bundle), &target.name);
        Ok((
            report,
            summary.map(|summary| Summary {
                is_linked_elsewhere,
                ..summary
            }),
        ))
    }

    fn check_catalog(&self, stored: &Stored) -> (Report, Option<Summary>) {
        let mut report = self.validator.validate_catalog(&stored.catalog);
        report.not_run.extend(self.probe.is_some().then(|| {
            (
                "registry/*",
                "`bundle mirror --dry-run` asks for a catalog's images".into(),
            )
        }));
        let for_bundles = self
            .validator
            .options
            .selected
            .iter()
            .filter(|optional| **optional != Optional::Images);
        report.not_run.extend(
            for_bundles
                .map(|optional| (optional.name(), "it judges bundles, not a catalog".into())),
        );
        report.not_run.extend(self.previous.map(|_| {
            (
                "upgrade/*",
                "a catalog is not compared with a bundle".into(),
            )
        }));
        (report, None)
    }

    fn objects_beside_manifest(&self, directory: &Path) -> Result<Files> {
        let (all, manifests) = (
            disk::read_flat(directory, self.app.limits)?,
            disk::package_manifests(directory, self.app.limits)?,
        );
        let mut objects = Files::new(self.app.limits);
        for (path, entry) in all.iter().filter(|(path, entry)| {
            **entry != Entry::Directory
                && manifests.iter().all(|manifest| manifest.0.path() != *path)
        }) {
            objects.insert(path, entry.clone())?;
        }
        Ok(objects)
    }
}

fn summary(version: &Target, checked: &Checked, package: &Path) -> Option<Summary> {
    let directory = version
        .kind
        .as_ref()
        .ok()?
        .directory()?
        .strip_prefix(package)
        .ok()?;
    Some(
        checked
            .as_ref()
            .ok()?
            .1
            .clone()?
            .inside(&directory.to_string_lossy()),
    )
}
