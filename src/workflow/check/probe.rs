//! Asks registries about the images that bundles name.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use futures_util::future::join_all;
use tokio::sync::OnceCell;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::reference::Reference;
use crate::base::sync::lock;
use crate::lint::facts::{ImageFact, ImageFacts};
use crate::oci::client::Client;
use crate::oci::image::{Contents, read_platform};
use crate::oci::overrides::Overrides;
use crate::oci::store::Resolved;
use crate::olm::bundle::Bundle;

/// Shared by all the bundles of a run, so that each image is asked for once.
pub(super) struct ImageProbe<'a> {
    client: &'a Client,
    overrides: &'a Overrides,
    answers: Mutex<BTreeMap<Reference, Arc<OnceCell<ImageFact>>>>,
}

impl<'a> ImageProbe<'a> {
    pub(super) fn new(client: &'a Client, overrides: &'a Overrides) -> Self {
        Self {
            client,
            overrides,
            answers: Mutex::default(),
        }
    }

    /// What registries say about each image that the bundle names.
    pub(super) async fn facts(&self, bundle: &Bundle) -> ImageFacts {
        let mut images = BTreeSet::new();
        for csv in bundle.csvs() {
            for used in csv.images().into_iter().chain(csv.shown_image()) {
                images.insert(used.reference.into_owned());
            }
        }

        let facts = join_all(images.iter().map(|written| self.fact(written))).await;
        images.into_iter().zip(facts).collect()
    }

    /// Every image that has been asked for.
    pub(super) fn asked(&self) -> Vec<Reference> {
        lock(&self.answers).keys().cloned().collect()
    }

    async fn fact(&self, written: &str) -> ImageFact {
        let image = match Reference::parse(written) {
            Ok(reference) => reference.essence(),
            Err(cause) => {
                return ImageFact::Missing(format!("it is not an image reference, since {cause}"));
            }
        };

        let answer = lock(&self.answers)
            .entry(image.clone())
            .or_default()
            .clone();
        answer.get_or_init(|| self.ask(&image)).await.clone()
    }

    async fn ask(&self, image: &Reference) -> ImageFact {
        let found = match self.resolve(image).await {
            Ok(found) => found,
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return ImageFact::Missing(error.to_string());
            }
            Err(error) => return unanswered(&error),
        };

        match self.platforms(&found).await {
            Ok(platforms) => ImageFact::Found(platforms),
            Err(error) => unanswered(&error),
        }
    }

    async fn resolve(&self, image: &Reference) -> Result<Resolved> {
        let staged = self.overrides.apply(image)?;
        self.client.resolve_remote(&staged).await
    }

    async fn platforms(&self, image: &Resolved) -> Result<BTreeSet<String>> {
        let mut platforms: BTreeSet<String> = match &image.root.contents {
            Contents::Index(entries) => entries
                .iter()
                .filter_map(|entry| entry.platform.clone())
                .collect(),
            Contents::Image(parts) if parts.is_container() => {
                let config = self.client.config(image, parts).await?;
                read_platform(&config).into_iter().collect()
            }
            Contents::Image(_) => BTreeSet::new(),
        };

        platforms.retain(|platform| is_real_platform(platform));
        Ok(platforms)
    }
}

/// The fact for a registry that did not say whether it has an image.
fn unanswered(error: &Error) -> ImageFact {
    let cause = error.message().to_owned();
    if error.kind() == ErrorKind::Denied {
        ImageFact::Denied(cause)
    } else {
        ImageFact::Unreachable(cause)
    }
}

/// Builders list attestations under `unknown/unknown`.
fn is_real_platform(platform: &str) -> bool {
    !platform
        .split('/')
        .any(|half| matches!(half, "" | "unknown"))
}
