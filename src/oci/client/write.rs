//! Stores an image at an address. Every push goes from here to `store::copy`.

use std::path::Path;

use super::Client;
use crate::base::error::{Error, Result};
use crate::base::reference::Reference;
use crate::oci::store::archive::{self, ArchiveFormat};
use crate::oci::store::local::{self, LocalStore};
use crate::oci::store::{self, Address, Layout, Resolved, Store, blocking};

impl Client {
    /// `names` are for a layout or an archive whose address has no name of its own.
    pub(crate) async fn write_image(
        &self,
        image: &Resolved,
        address: &Address,
        names: &[Reference],
    ) -> Result<()> {
        let outcome = match address {
            Address::Directory(_) => Err(Error::invalid("it names no place for an image")
                .with_help(
                    "write HOST/PATH:TAG, oci:DIR, oci-archive:FILE or docker-archive:FILE",
                )),
            Address::Registry(reference) => self.write_to_registry(image, reference).await,
            Address::Local(reference) => self.write_to_local_store(image, reference).await,
            Address::Layout(path, name) => {
                let tags = tags_for(image, name.as_deref(), names);
                self.write_to_layout(image, path, &tags).await
            }
            Address::OciArchive(path, name) => {
                let tags = tags_for(image, name.as_deref(), names);
                archive::write(image, path, &tags, ArchiveFormat::Oci, self.settings()).await
            }
            Address::DockerArchive(path, name) => {
                let names = match name {
                    Some(name) => vec![name.clone()],
                    None => names.iter().map(Reference::to_string).collect(),
                };
                archive::write(image, path, &names, ArchiveFormat::Docker, self.settings()).await
            }
        };
        outcome.map_err(|error| error.about(address))
    }

    async fn write_to_registry(&self, image: &Resolved, reference: &Reference) -> Result<()> {
        check_digest(image, reference)?;
        let destination = Store::Registry(self.network.for_push(reference)?);
        store::copy(image, &destination, reference.tag(), self.settings()).await
    }

    async fn write_to_local_store(&self, image: &Resolved, reference: &Reference) -> Result<()> {
        check_digest(image, reference)?;
        let observer = self.settings().observer.clone();
        let local_store = blocking(move || LocalStore::create(&observer)).await?;
        let destination = Store::Layout(local_store.layout);
        let name = local::name_for(reference);
        store::copy(image, &destination, Some(&name), self.settings()).await
    }

    async fn write_to_layout(&self, image: &Resolved, path: &Path, tags: &[String]) -> Result<()> {
        let destination = Store::Layout(Layout::create(path)?);
        let first = tags.first().map(String::as_str);
        store::copy(image, &destination, first, self.settings()).await?;

        for tag in tags.iter().skip(1) {
            destination.put_root(&image.root, Some(tag)).await?;
        }
        Ok(())
    }
}

/// A destination that has a digest can take only the image with that digest.
fn check_digest(image: &Resolved, destination: &Reference) -> Result<()> {
    let own = image.root.digest();
    if destination.digest().is_some_and(|digest| digest != own) {
        return Err(Error::invalid(format!("the image's digest is {own}"))
            .with_help("name the destination by a tag"));
    }
    Ok(())
}

/// The name in the address, or else the tags of `names`, or else the tag that the image had.
fn tags_for(image: &Resolved, name_in_address: Option<&str>, names: &[Reference]) -> Vec<String> {
    if let Some(name) = name_in_address {
        return vec![name.to_owned()];
    }
    if names.is_empty() {
        return image.tag.iter().cloned().collect();
    }
    names
        .iter()
        .filter_map(Reference::tag)
        .map(str::to_owned)
        .collect()
}
