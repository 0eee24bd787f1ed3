//! What a rebuilt image remembers of the catalogs that it follows.
//!
//! It is a field of the image's config. Readers must ignore the fields there that they do not know,
//! while a label would be handed on to every container, and may be too long for that.

use serde_json::Value;

use super::image::CatalogImage;
use crate::base::error::{Error, Result};
use crate::oci::client::Client;
use crate::oci::image::{Contents, parse_config};
use crate::oci::store::Resolved;
use crate::olm::catalog::{Lineup, ReadDepth};

const FIELD: &str = "olm-bundle.earlier-heads";

/// With no `memory`, the image forgets what its base remembered.
pub(super) fn write(memory: Option<&Lineup>, config: &mut Value) {
    if let Some(memory) = memory {
        config[FIELD] = serde_json::to_value(memory).expect("a lineup has only plain fields");
    } else if let Some(fields) = config.as_object_mut() {
        fields.remove(FIELD);
    }
}

impl CatalogImage {
    /// The earlier heads that an image remembers. `None` unless `build` made it.
    pub(crate) async fn memory_of(client: &Client, image: &Resolved) -> Result<Option<Lineup>> {
        let parts = client.choose_image(image).await?.parts;
        let mut config = parse_config(&client.config(image, &parts).await?)?;
        let Some(field) = config.get_mut(FIELD) else {
            return Ok(None);
        };

        serde_json::from_value(field.take()).map_err(|cause| {
            Error::corrupt(format!("`{FIELD}` in its config is malformed ({cause})"))
                .with_source(cause)
        })
    }

    /// What an image offers, with the earlier heads that it remembers.
    pub(crate) async fn lineup_of(client: &Client, mut image: Resolved) -> Result<Lineup> {
        let memory = Self::memory_of(client, &image).await?;

        // An image from `build` has the whole catalog in its last layer, and far larger ones below.
        if memory.is_some() {
            let mut parts = client.choose_image(&image).await?.parts;
            parts.layers = parts.layers.pop().into_iter().collect();
            image.root.contents = Contents::Image(parts);
        }

        let (_, catalog) = Self::read(client, image, ReadDepth::Skimming).await?;
        catalog.outline().refuse_lost_objects()?;

        let mut lineup = Lineup::of(&catalog.outline().packages());
        lineup.remember(memory.unwrap_or_default());
        Ok(lineup)
    }
}
