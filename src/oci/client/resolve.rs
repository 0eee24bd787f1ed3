//! Finds the image that an address names, and the store that holds it.

use super::Client;
use crate::base::error::{Error, Result};
use crate::base::reference::{Digest, Reference};
use crate::oci::image::{Descriptor, RawManifest};
use crate::oci::registry::{ManifestName, Repository};
use crate::oci::store::local::{self, LocalStore};
use crate::oci::store::{Address, Layout, Resolved, Store, archive, blocking};

/// Where an image is, and its digest.
pub(crate) struct Located {
    pub(crate) store: Store,
    pub(crate) digest: Digest,
}

/// A repository that did not give a manifest, and why.
struct FailedPull {
    repository: Repository,
    error: Error,
}

impl Client {
    /// Reads an image's top-level manifest. An error names the address.
    pub(crate) async fn resolve(&self, address: &Address) -> Result<Resolved> {
        let resolved = self.resolve_without_subject(address).await;
        resolved.map_err(|error| error.about(address))
    }

    /// As `resolve`, for callers that name the subject of an error themselves.
    pub(crate) async fn resolve_without_subject(&self, address: &Address) -> Result<Resolved> {
        match address {
            Address::Directory(_) => Err(Error::invalid("it is a directory, not an image")
                .with_help("for an OCI layout, write oci:DIR")),
            Address::Registry(reference) => self.resolve_remote(reference).await,
            Address::Local(reference) => self.resolve_local(reference).await,
            Address::Layout(path, name) => {
                let layout = Layout::open(path)?;
                let entry = layout.index()?.find(name.as_deref())?;
                self.resolve_in(layout, &entry.descriptor, entry.tag())
                    .await
            }
            Address::OciArchive(path, name) | Address::DockerArchive(path, name) => {
                archive::read(path, name.as_deref(), self.settings().limits).await
            }
        }
    }

    /// As `resolve`, but a registry is first only asked whether `known` is current. Docker Hub's
    /// quota does not count that.
    pub(crate) async fn resolve_reusing(
        &self,
        address: &Address,
        known: Option<Resolved>,
    ) -> Result<Resolved> {
        // If the question fails, `resolve` tries the other mirrors, or explains.
        if let Address::Registry(reference) = address
            && let Some(known) = known
            && let Some(repository) = self.first_to_ask(reference)?
            && let Ok(Some(current)) = repository.find_digest(ManifestName::of(reference)).await
            && current == *known.root.digest()
        {
            return Ok(found_in(repository, known.root, reference));
        }
        self.resolve(address).await
    }

    /// Tries each mirror, then the registry. Blobs come from whichever had the manifest.
    pub(crate) async fn resolve_remote(&self, reference: &Reference) -> Result<Resolved> {
        let mut failures = Vec::new();

        for repository in self.network.for_pull(reference)? {
            match repository.get_manifest(ManifestName::of(reference)).await {
                Ok(root) => {
                    self.warn_of_mirrors(&failures);
                    return Ok(found_in(repository, root, reference));
                }
                Err(error) => failures.push(FailedPull { repository, error }),
            }
        }
        Err(explain_failures(failures, reference).await)
    }

    /// Which repository has an image, and its digest. It asks with HEAD, which Docker Hub's quota
    /// does not count.
    pub(crate) async fn find_digest(&self, reference: &Reference) -> Result<Located> {
        if let Some(repository) = self.first_to_ask(reference)? {
            let is_mirror = repository.reference() != reference;
            match repository.find_digest(ManifestName::of(reference)).await {
                Ok(Some(digest)) => {
                    return Ok(Located {
                        store: Store::Registry(repository),
                        digest,
                    });
                }
                Err(error) if !is_mirror => return Err(error),
                Ok(None) | Err(_) => {}
            }
        }

        // This tries the other mirrors, and says which tags there are.
        let image = self.resolve_remote(reference).await?;
        Ok(Located {
            store: image.store,
            digest: image.root.descriptor.digest,
        })
    }

    /// The tags of a repository that images are read from.
    pub(crate) async fn list_tags(&self, repository: &Reference) -> Result<Vec<String>> {
        self.network.for_listing(repository)?.list_tags().await
    }

    async fn resolve_local(&self, reference: &Reference) -> Result<Resolved> {
        let observer = self.settings().observer.clone();
        let Some(store) = blocking(move || LocalStore::open(&observer)).await? else {
            return Err(local::not_stored(reference));
        };
        let Some(descriptor) = store.find(reference)? else {
            return Err(local::not_stored(reference));
        };

        let tag = reference.tag().map(str::to_owned);
        self.resolve_in(store.layout, &descriptor, tag).await
    }

    async fn resolve_in(
        &self,
        layout: Layout,
        descriptor: &Descriptor,
        tag: Option<String>,
    ) -> Result<Resolved> {
        let store = Store::Layout(layout);
        let root = store.manifest(descriptor, &self.settings().limits).await?;
        Ok(Resolved { store, root, tag })
    }

    /// The first mirror, or the registry itself if it has none.
    fn first_to_ask(&self, reference: &Reference) -> Result<Option<Repository>> {
        Ok(self.network.for_pull(reference)?.into_iter().next())
    }

    fn warn_of_mirrors(&self, passed_over: &[FailedPull]) {
        for FailedPull { repository, error } in passed_over {
            self.network.warn_once(&format!(
                "the mirror {} was passed over: {}",
                repository.name(),
                error.message()
            ));
        }
    }
}

fn found_in(repository: Repository, root: RawManifest, reference: &Reference) -> Resolved {
    Resolved {
        store: Store::Registry(repository),
        root,
        tag: reference.tag().map(str::to_owned),
    }
}

/// The last repository's error, which names every place that was asked if any was not `reference`.
async fn explain_failures(mut failures: Vec<FailedPull>, reference: &Reference) -> Error {
    let Some(last) = failures.pop() else {
        return Error::invalid("there is no registry to ask");
    };
    let error = last.repository.with_tag_advice(last.error).await;
    if failures.is_empty() && last.repository.reference() == reference {
        return error;
    }

    let mut places = String::new();
    for FailedPull { repository, error } in &failures {
        places += &format!("at {}: {}; ", repository.name(), error.message());
    }
    error.about(format!("{places}at {}", last.repository.name()))
}
