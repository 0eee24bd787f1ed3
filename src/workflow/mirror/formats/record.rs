//! `record.json`: what a mirror should hold.
//!
//! It says nothing of a run that went well, so equal selections give equal bytes.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::notes::{ImageRole, Mention};
use crate::base::error::{Error, Result};
use crate::base::hint::MirrorHint;
use crate::base::reference::Digest;
use crate::base::wording::is_unsafe_to_show;
use crate::olm::catalog::Lineup;

const VERSION: u64 = 1;

/// The whole file.
#[derive(Serialize, Deserialize)]
pub(crate) struct Record {
    version: u64,
    pub(crate) images: Vec<RecordedImage>,
    /// The sources that could not be read, whose images are therefore not listed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) unread: Vec<String>,
}

/// One image in one place at the target.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RecordedImage {
    pub(crate) source: String,
    pub(crate) kind: ImageRole,
    /// Null for a tag that was not resolved.
    pub(crate) digest: Option<String>,
    /// A repository, or `oci:DIR`.
    pub(crate) destination: String,
    pub(crate) tags: Vec<String>,
    pub(crate) found_in: Vec<Mention>,
    pub(crate) attachments: Vec<RecordedAttachment>,
    #[serde(flatten)]
    pub(crate) contents: RecordedContents,
    /// Whether the run failed for this image, so that it may be lacking, or be listed only in part.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) incomplete: bool,
    /// For a catalog: what it offers. Older records lack it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) channels: Option<Lineup>,
}

/// The digests of all that lies below an image and its attachments. Older records have none.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct RecordedContents {
    /// The children of indexes, each after its parent.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) manifests: Vec<String>,
    /// Layers and configs.
    #[serde(skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) blobs: BTreeSet<String>,
}

/// A signature, an attestation or another manifest that is about an image.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RecordedAttachment {
    pub(crate) digest: String,
    /// The digest of the manifest that it is about.
    pub(crate) subject: String,
    /// Null for a referrer.
    pub(crate) tag: Option<String>,
    /// With a tag, a hash of each layer's entry. Others may add signatures under that tag, which
    /// changes the digest, and these show whether ours are still among them.
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub(crate) signatures: BTreeSet<String>,
}

impl Record {
    pub(crate) const FILE: &str = "record.json";

    pub(crate) fn new(images: Vec<RecordedImage>, unread: Vec<String>) -> Self {
        Self {
            version: VERSION,
            images,
            unread,
        }
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        // The version is read first, since a later one may have any shape.
        let whole: serde_json::Value = serde_json::from_str(text).map_err(not_a_record)?;
        if let Some(version) = whole["version"].as_u64()
            && version > VERSION
        {
            let message =
                format!("it has format version {version}, and this program knows {VERSION}");
            return Err(Error::invalid(message).with_help("use a newer release"));
        }

        serde_json::from_value(whole).map_err(not_a_record)
    }

    /// Indented JSON. Bundles supply some of its words, so whatever could drive a terminal is
    /// escaped.
    pub(crate) fn to_text(&self) -> String {
        let json = serde_json::to_string_pretty(self).expect("a record has only plain fields");

        let mut text = String::with_capacity(json.len() + 1);
        for character in json.chars() {
            if is_unsafe_to_show(character) && character != '\n' {
                text.push_str(&format!("\\u{:04x}", u32::from(character)));
            } else {
                text.push(character);
            }
        }
        text.push('\n');
        text
    }
}

/// A digest as a record has it.
pub(crate) fn recorded_digest(text: &str) -> Result<Digest> {
    Digest::parse(text).map_err(|cause| {
        Error::invalid(format!("the record has a malformed digest: {cause}"))
            .with_hint(MirrorHint::RewriteRecord)
    })
}

fn not_a_record(cause: serde_json::Error) -> Error {
    Error::invalid(format!("it is not a mirror's record ({cause})"))
        .with_hint(MirrorHint::NameRecord)
        .with_source(cause)
}
