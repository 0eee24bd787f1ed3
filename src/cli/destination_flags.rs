//! The flags that say what a new image is called, and where it goes.

use clap::Args;

use super::image_flags::parse_tag;
use super::keys::SignKeyFlag;
use crate::base::error::Result;
use crate::base::reference::Reference;
use crate::oci::store::Address;

#[derive(Args)]
pub(super) struct DestinationFlags {
    /// A name for the image; may be repeated
    #[arg(short, long, value_name = "REF")]
    tag: Vec<String>,
    /// Also push the image under each name
    #[arg(long, requires = "tag")]
    push: bool,
    /// Write the image here, and not into the local store
    #[arg(long, value_name = "LOCATION")]
    to: Vec<String>,
    #[command(flatten)]
    pub(super) signing: SignKeyFlag,
}

impl DestinationFlags {
    pub(super) fn names(&self) -> Result<Vec<Reference>> {
        self.tag.iter().map(|tag| parse_tag(tag)).collect()
    }

    /// Each `--to`, or else the local store. Then, with `--push`, the registry of each name.
    pub(super) fn destinations(&self) -> Result<Vec<Address>> {
        let names = self.names()?;

        let mut destinations = Vec::new();
        for location in &self.to {
            destinations.push(Address::parse(location)?);
        }
        if destinations.is_empty() {
            destinations.extend(names.iter().cloned().map(Address::Local));
        }
        if self.push {
            destinations.extend(names.into_iter().map(Address::Registry));
        }
        Ok(destinations)
    }
}
