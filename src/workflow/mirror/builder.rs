//! `Mirror`: how a program says what to mirror, and where to.

use std::num::NonZeroUsize;
use std::path::PathBuf;

use super::context::MirrorContext;
use super::naming::{PathScheme, Shard};
use super::options::{MirrorDestination, MirrorOptions, MirrorSource};
use super::plan::MirrorPlan;
use crate::base::error::{Error, Result};
use crate::base::reference::Reference;
use crate::oci::client::Client;
use crate::oci::store::Address;
use crate::olm::catalog::CatalogFilter;

/// Copies bundles and catalogs with every image that they need, with all platforms and signatures.
///
/// Images keep their digests, and nothing at the destination is deleted. Running the same mirror
/// again copies only what is missing.
///
/// ```no_run
/// # async fn mirror() -> Result<(), olm_bundle::Error> {
/// use olm_bundle::{Client, Mirror};
///
/// let plan = Mirror::to("mirror.example/operators")?
///     .source("quay.io/acme/widget-bundle:v1.2.0".parse()?)
///     .plan(&Client::new())
///     .await?;
/// println!("{} bytes to move", plan.bytes());
///
/// let report = plan.run().await?;
/// for (image, error) in report.failures() {
///     eprintln!("{image}: {error}");
/// }
/// for (name, content) in report.cluster_files()? {
///     println!("{name} has {} bytes", content.len());
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Debug)]
#[must_use = "nothing is copied until this is planned and the plan is run"]
pub struct Mirror {
    options: MirrorOptions,
}

impl Mirror {
    /// A mirror in a registry, as `HOST[/PREFIX]`, in a directory, as `oci:DIR`, or in a tar file of
    /// such a directory, as `oci-archive:FILE`.
    ///
    /// In a registry, an image's path follows the prefix: under `mirror.example/ns`,
    /// `quay.io/a/b:v1` becomes `mirror.example/ns/a/b:v1`. A directory keeps the original names,
    /// and is for carrying to [`source_layout`](Self::source_layout) across an air gap.
    ///
    /// Fails if the destination has none of these forms.
    pub fn to(destination: &str) -> Result<Self> {
        let destination = MirrorDestination::parse(destination)?;
        Ok(Self::with_options(MirrorOptions::new(destination)))
    }

    /// Adds an image. A bundle brings the images that it runs, and a catalog all of its bundles.
    pub fn source(mut self, image: Reference) -> Self {
        let address = Address::Registry(image.or_latest());
        self.options.sources.push(MirrorSource::Location(address));
        self
    }

    /// Adds every image in an OCI layout, such as the directory that a mirror to `oci:DIR` wrote.
    pub fn source_layout(mut self, directory: impl Into<PathBuf>) -> Self {
        let address = Address::Layout(directory.into(), None);
        self.options.sources.push(MirrorSource::Location(address));
        self
    }

    /// Adds the part of a catalog image that the filter keeps, with its bundles and their images.
    ///
    /// If anything is left out, the catalog's image is built anew and has another digest.
    pub fn catalog(mut self, image: Reference, filter: CatalogFilter) -> Self {
        self.options.sources.push(MirrorSource::Catalog {
            address: Address::Registry(image.or_latest()),
            filter: Box::new(filter),
        });
        self
    }

    /// Leaves out a host, a repository or an image. `*` stands for any text.
    ///
    /// An excluded source is not read, so the images that only it needs are left out too.
    pub fn exclude(mut self, pattern: &str) -> Self {
        self.options.exclusions.add(pattern);
        self
    }

    /// Puts the source's host in the path: `quay.io/a/b:v1` becomes `PREFIX/quay.io/a/b:v1`.
    ///
    /// It replaces [`single_repository`](Self::single_repository).
    pub fn keep_host(mut self) -> Self {
        self.options.naming.paths = PathScheme::HostAndPath;
        self
    }

    /// Puts every image into the one repository that the destination names.
    ///
    /// It replaces [`keep_host`](Self::keep_host).
    pub fn single_repository(mut self) -> Self {
        self.options.naming.paths = PathScheme::SingleRepository;
        self
    }

    /// Joins a path's last components with `-`, so that it has at most this many, counting the
    /// prefix's. 0 allows any number, as is the default.
    pub fn max_components(mut self, most: usize) -> Self {
        self.options.naming.max_components = NonZeroUsize::new(most);
        self
    }

    /// Does only share `index`, from 0, of `count` shares of the work.
    ///
    /// Shards need no coordination, may run in any order, and together equal one run. A bundle is
    /// written by the last shard to finish its images.
    ///
    /// Fails unless `index` is below `count`.
    pub fn shard(mut self, index: u32, count: u32) -> Result<Self> {
        self.options.shard = Shard::new(index, count).ok_or_else(|| {
            Error::invalid(format!("there is no shard {index} of {count}"))
                .with_help("count the shards from 0")
        })?;
        Ok(self)
    }

    /// Reads the sources, and finds out what the destination lacks. Nothing is written.
    ///
    /// The client's settings serve for both sides, and its listener gets the warnings and progress
    /// of planning and of running.
    ///
    /// Fails if the mirror cannot be made as asked: a catalog would not serve, say, or two images
    /// claim one tag. A source that cannot be read is not such a failure, but one of the plan's
    /// [`failures`](MirrorPlan::failures).
    pub async fn plan(self, client: &Client) -> Result<MirrorPlan> {
        MirrorPlan::new(MirrorContext::new(self.options, client)?).await
    }

    pub(crate) fn with_options(options: MirrorOptions) -> Self {
        Self { options }
    }
}
