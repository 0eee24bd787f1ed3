//! The function of a rule, by what it needs.

use super::Context;
use crate::lint::facts::{DockerfileLabel, ExternalRun, ImageFacts, PackageDirectory};
use crate::lint::report::UndecidedValue;
use crate::olm::bundle::history::Flaw;
use crate::olm::bundle::{Bundle, Crd, Csv, ImageInfo, Manifest, Summary};
use crate::olm::catalog::{CatalogOutline, Packages};
use crate::olm::install::Install;
use crate::olm::install::v1::{Extension, RefusalKind};
use crate::olm::upgrade::Upgrade;

/// A check runs once for each thing of the kind that it takes, and not at all without one. So it
/// never sees an `Option`, and needs no loop over files.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Check {
    /// Once for any bundle, however broken.
    Bundle(fn(&Bundle, &mut Context<'_>)),
    /// Once for a bundle that is meant to have `manifests/` and `metadata/`: not for a version of
    /// a package-manifest directory.
    Layout(fn(&Bundle, &mut Context<'_>)),
    /// For each ClusterServiceVersion (CSV) that can be read.
    Csv(fn(Csv<'_>, &mut Context<'_>)),
    /// For the CSV together with the rest of the bundle.
    Content(fn(&Bundle, Csv<'_>, &mut Context<'_>)),
    /// For each CustomResourceDefinition (CRD) that can be read.
    Crd(fn(Crd<'_>, &mut Context<'_>)),
    /// For each file beside the CSV, and the CSV's own, whether or not it decodes.
    File(fn(&Manifest, &mut Context<'_>)),
    /// For each object that is neither CSV nor CRD.
    Object(fn(&Manifest, &mut Context<'_>)),
    /// For a bundle that is an image, or is being built into one.
    Image(fn(&Bundle, &ImageInfo, &mut Context<'_>)),
    /// For the labels of Dockerfiles that lie beside a bundle but are not built from.
    Dockerfile(fn(&Bundle, &[DockerfileLabel], &mut Context<'_>)),
    /// For what each of the user's own validators printed.
    External(fn(&ExternalRun, &mut Context<'_>)),
    /// For a package-manifest directory as a whole.
    Package(fn(&PackageDirectory<'_>, &mut Context<'_>)),
    /// For the CSV, with what registries have said of the images that it names.
    Images(fn(Csv<'_>, &ImageFacts, &mut Context<'_>)),
    /// For a bundle together with its previous version.
    Upgrade(fn(&Upgrade<'_>, &mut Context<'_>)),
    /// For a file-based catalog.
    Catalog(fn(&CatalogOutline, &Packages<'_>, &mut Context<'_>)),
    /// For a bundle on one cluster. An error is why the cluster left the check undecided.
    Cluster(fn(&Install<'_>, &mut Context<'_>) -> Result<(), String>),
    /// Reports each of OLM v1's own refusals of this kind, of a bundle or of a catalog's heads.
    Refusals(RefusalKind),
    /// For a bundle as OLM v1 would install it.
    Extension(fn(&Extension<'_>, &mut Context<'_>)),
    /// For that, on one cluster.
    ExtensionOnCluster(fn(&Extension<'_>, &Install<'_>, &mut Context<'_>) -> Result<(), String>),
    /// For each CRD that an upgrade by OLM v1 would delete.
    DroppedCrd(fn(&Extension<'_>, &str, &mut Context<'_>)),
    /// For each flaw that the other versions of its package show in a bundle.
    History(fn(&Summary, &Flaw<'_>, &mut Context<'_>)),
    /// For each value that another rule could not judge.
    Undecided(fn(&UndecidedValue, &mut Context<'_>)),
}

impl Check {
    /// Whether it judges each of several files by itself.
    pub(crate) fn is_for_one_file(self) -> bool {
        matches!(
            self,
            Self::Crd(_) | Self::File(_) | Self::Object(_) | Self::Refusals(_)
        )
    }

    /// Whether it runs only when a bundle is judged for OLM v1.
    pub(crate) fn needs_v1(self) -> bool {
        matches!(
            self,
            Self::Refusals(_)
                | Self::Extension(_)
                | Self::ExtensionOnCluster(_)
                | Self::DroppedCrd(_)
        )
    }
}
