//! What rules run on, and how each kind of check is handed its part of that.

use crate::lint::facts::{Facts, PackageDirectory};
use crate::lint::rule::{Check, Context};
use crate::olm::bundle::history::Flaw;
use crate::olm::bundle::{Bundle, Summary};
use crate::olm::catalog::{CatalogOutline, Packages};
use crate::olm::install::Install;
use crate::olm::upgrade::{Side, Upgrade};

/// One thing to validate. A rule whose check is for another kind of subject does not run.
pub(crate) enum Subject<'a> {
    Bundle(Box<BundleSubject<'a>>),
    /// A package-manifest directory as a whole. Each of its versions is a subject of its own.
    Package(&'a PackageDirectory<'a>),
    /// One version, with the flaws that the other versions of its package show in it.
    History {
        version: &'a Summary,
        flaws: Vec<Flaw<'a>>,
    },
    Catalog {
        outline: &'a CatalogOutline,
        packages: Packages<'a>,
    },
    /// A bundle on one cluster. The bundle's own rules run on the bundle.
    Install(&'a Install<'a>),
}

/// A bundle, with what is known of the world around it.
pub(crate) struct BundleSubject<'a> {
    pub(super) bundle: &'a Bundle,
    pub(super) facts: Facts<'a>,
    /// `None` without a previous version, or if either version has no CSV.
    pub(super) upgrade: Option<Upgrade<'a>>,
}

impl<'a> Subject<'a> {
    pub(crate) fn bundle(bundle: &'a Bundle, facts: Facts<'a>) -> Self {
        let upgrade = facts
            .previous
            .and_then(|previous| upgrade_between(previous, bundle));
        Self::Bundle(Box::new(BundleSubject {
            bundle,
            facts,
            upgrade,
        }))
    }

    pub(crate) fn catalog(outline: &'a CatalogOutline) -> Self {
        let packages = outline.packages();
        Self::Catalog { outline, packages }
    }

    /// Calls a check once for each part of this subject that it is for.
    pub(super) fn apply(&self, check: Check, cx: &mut Context<'_>) {
        match (self, check) {
            (Self::Bundle(subject), check) => subject.apply(check, cx),
            (Self::Package(package), Check::Package(check)) => check(package, cx),
            (Self::History { version, flaws }, Check::History(check)) => {
                for flaw in flaws {
                    check(version, flaw, cx);
                }
            }
            (Self::Catalog { outline, packages }, Check::Catalog(check)) => {
                check(outline, packages, cx);
            }
            (Self::Install(install), Check::Cluster(check)) => {
                if let Err(why) = check(install, cx) {
                    cx.undecided(format!("unknown, since {why}"));
                }
            }
            _ => {}
        }
    }
}

impl BundleSubject<'_> {
    fn apply(&self, check: Check, cx: &mut Context<'_>) {
        let bundle = self.bundle;
        match check {
            Check::Bundle(check) => check(bundle, cx),
            Check::Layout(check) => {
                if !bundle.is_flat() {
                    check(bundle, cx);
                }
            }
            Check::Csv(check) => {
                for csv in bundle.csvs() {
                    check(csv, cx);
                }
            }
            Check::Content(check) => {
                if let Some(csv) = bundle.csv() {
                    check(bundle, csv, cx);
                }
            }
            Check::Crd(check) => {
                for crd in bundle.crds() {
                    check(crd, cx);
                }
            }
            Check::File(check) => {
                for manifest in bundle.manifests() {
                    check(manifest, cx);
                }
            }
            Check::Object(check) => {
                for object in bundle.objects() {
                    check(object, cx);
                }
            }
            Check::Image(check) => {
                if let Some(image) = bundle.image() {
                    check(bundle, image, cx);
                }
            }
            Check::Dockerfile(check) => check(bundle, self.facts.dockerfile_labels, cx),
            Check::External(check) => {
                for run in self.facts.external_runs {
                    check(run, cx);
                }
            }
            Check::Images(check) => match (bundle.csv(), self.facts.images) {
                (Some(csv), Some(images)) => check(csv, images, cx),
                (None, Some(_)) => {}
                (_, None) => cx.undecided("it needs registries, which only `--check-images` asks"),
            },
            Check::Upgrade(check) => {
                if let Some(upgrade) = &self.upgrade {
                    check(upgrade, cx);
                }
            }
            Check::Package(_)
            | Check::History(_)
            | Check::Catalog(_)
            | Check::Cluster(_)
            | Check::Refusals(_)
            | Check::Extension(_)
            | Check::ExtensionOnCluster(_)
            | Check::DroppedCrd(_)
            | Check::Undecided(_) => {}
        }
    }

    /// Why the bundle could not be compared with its previous version, in whole or in part.
    pub(super) fn gap_in_upgrade(&self) -> Option<String> {
        let previous = self.facts.previous?;
        if self.upgrade.is_none() {
            return Some("one of the two versions has no CSV that can be read".to_owned());
        }

        let file = previous.undecodable_file()?;
        Some(format!(
            "{file} of the previous version cannot be read, so what it holds is not compared"
        ))
    }
}

fn upgrade_between<'a>(previous: &'a Bundle, bundle: &'a Bundle) -> Option<Upgrade<'a>> {
    Some(Upgrade::new(Side::of(previous)?, Side::of(bundle)?))
}
