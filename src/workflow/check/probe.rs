//! Asks registries about the images that bundles name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use tokio::sync::OnceCell;

use crate::base::error::{ErrorKind, Result};
use crate::base::reference::Reference;
use crate::base::sync::lock;
use crate::lint::facts::{ImageFact, ImageFacts};
use crate::oci::client::Client;
use crate::oci::image::{Contents, read_platform};
use crate::oci::overrides::Overrides;
use crate::oci::store::Resolved;

/// Shared by all the bundles of a run, so that each image is asked for once.
pub(crate) struct Probe<'a> {
    client: &'a Client,
    overrides: &'a Overrides,
    answers: Mutex<BTreeMap<Reference, Arc<OnceCell<ImageFact>>>>,
}

impl<'a> Probe<'a> {
    pub(crate) fn new(client: &'a Client, overrides: &'a Overrides) -> Self {
        Self {
            client,
            overrides,
            answers: Mutex::default(),
        }
    }

    /// `images` are as written.
    pub(crate) async fn facts(&self, images: BTreeSet<String>) -> ImageFacts {
        let fact = async |written: String| {
            let fact = match Reference::parse(&written).map(Reference::essence) {
                Ok(image) => {
                    let answer = lock(&self.answers)
                        .entry(image.clone())
                        .or_default()
                        .clone();
                    answer.get_or_init(|| self.ask(&image)).await.clone()
                }
                Err(cause) => {
                    ImageFact::Missing(format!("it is not an image reference, since {cause}"))
                }
            };
            (written, fact)
        };
        join_all(images.into_iter().map(fact))
            .await
            .into_iter()
            .collect()
    }

    pub(crate) fn asked(&self) -> Vec<Reference> {
        lock(&self.answers).keys().cloned().collect()
    }

    async fn ask(&self, image: &Reference) -> ImageFact {
        let found = async {
            self.client
                .resolve_remote(&self.overrides.apply(image)?)
                .await
        }
        .await;
        let platforms = match found {
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return ImageFact::Missing(error.to_string());
            }
            Err(error) => Err(error),
            Ok(found) => self.platforms(&found).await,
        };
        match platforms {
            Ok(platforms) => ImageFact::Found(platforms),
            Err(error) if error.kind() == ErrorKind::Denied => {
                ImageFact::Denied(error.message().to_owned())
            }
            Err(error) => ImageFact::Unreachable(error.message().to_owned()),
        }
    }

    async fn platforms(&self, image: &Resolved) -> Result<BTreeSet<String>> {
        let stated = match &image.root.contents {
            Contents::Index(entries) => entries
                .iter()
                .filter_map(|entry| entry.platform.clone())
                .collect(),
            Contents::Image(parts) if parts.is_container() => {
                Vec::from_iter(read_platform(&self.client.config(image, parts).await?))
            }
            Contents::Image(_) => Vec::new(),
        };
        // Builders list attestations under `unknown/unknown`.
        Ok(stated
            .into_iter()
            .filter(|platform| {
                !platform
                    .split('/')
                    .any(|half| matches!(half, "" | "unknown"))
            })
            .collect())
    }
}
