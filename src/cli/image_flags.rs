//! The flags that `build` and `create` share: how the image is made, and which rules it must pass.

use clap::{Args, ValueEnum};

use super::flags::{KeyValue, by_key, key_value};
use super::rule_flags::RuleFlags;
use crate::base::error::{Error, Result};
use crate::base::reference::Reference;
use crate::oci::image::ManifestFormat;
use crate::workflow::build::{ImageOptions, Validation};

#[derive(Args)]
pub(super) struct ImageFlags {
    /// The media types of the image
    #[arg(long, default_value = "oci")]
    format: MediaTypeFamily,
    /// A label beside those from the annotations
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_value)]
    label: Vec<KeyValue>,
    /// An annotation for the image's manifest
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_value)]
    annotation: Vec<KeyValue>,
    /// Build even if the bundle is invalid
    #[arg(long)]
    no_validate: bool,
    /// Also check the upgrade from this earlier version
    #[arg(long, value_name = "TARGET", conflicts_with = "no_validate")]
    previous: Option<String>,
    #[command(flatten)]
    rules: RuleFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum MediaTypeFamily {
    Oci,
    Docker,
}

impl ImageFlags {
    pub(super) fn options(&self) -> ImageOptions {
        let format = match self.format {
            MediaTypeFamily::Oci => ManifestFormat::Oci,
            MediaTypeFamily::Docker => ManifestFormat::Docker,
        };
        let validation = if self.no_validate {
            Validation::Skipped
        } else {
            Validation::With(Box::new(self.rules.choice()))
        };

        ImageOptions {
            format,
            labels: by_key(&self.label),
            annotations: by_key(&self.annotation),
            validation,
            previous: self.previous.clone(),
        }
    }
}

/// The name of an image that is yet to be built.
pub(super) fn parse_tag(text: &str) -> Result<Reference> {
    let reference: Reference = text.trim_start_matches("docker://").parse()?;
    if reference.digest().is_some() {
        let message = format!("`{text}` has a digest, which only the built image can give");
        return Err(Error::invalid(message).with_help("name the image by a tag"));
    }
    Ok(reference.or_latest())
}
