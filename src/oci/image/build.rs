//! Builds a bundle image. Equal files and options give equal bytes, whoever builds them and whenever.

use std::collections::BTreeMap;
use std::io::{self, Write};

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use oci_client::manifest::{self as oci, OciImageManifest};

use super::config;
use super::hash::sha256;
use super::manifest::{Descriptor, RawManifest};
use crate::base::error::{Error, Result};
use crate::base::files::{Entry, Files};
use crate::olm::bundle::{Bundle, MANIFESTS, METADATA};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ManifestFormat {
    #[default]
    Oci,
    Docker,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct BuildOptions {
    pub(crate) format: ManifestFormat,
    pub(crate) labels: BTreeMap<String, String>,
    /// For the manifest.
    pub(crate) annotations: BTreeMap<String, String>,
    pub(crate) user: Option<String>,
    /// Seconds since 1970, for the files and the config.
    pub(crate) time: u32,
}

/// A bundle image in memory, ready to push.
///
/// ```
/// use olm_bundle::{Bundle, Image};
///
/// let bundle = Bundle::from_dir("fixtures/widget")?;
/// assert_eq!(Image::build(&bundle)?.digest(), Image::build(&bundle)?.digest());
/// # Ok::<(), olm_bundle::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Image {
    pub(crate) manifest: RawManifest,
    pub(crate) blobs: Vec<(Descriptor, Bytes)>,
}

impl Image {
    /// Builds an OCI image with one layer, and a label for each annotation. It does not validate the bundle.
    ///
    /// Fails if one of the bundle's files could not be read.
    pub fn build(bundle: &Bundle) -> Result<Self> {
        let labels = bundle
            .annotations()
            .map(|found| found.labels())
            .unwrap_or_default();
        Self::from_files(
            &bundle_content(bundle)?,
            &BuildOptions {
                labels,
                ..BuildOptions::default()
            },
        )
    }

    /// The digest of its manifest, as `sha256:…`.
    pub fn digest(&self) -> String {
        self.manifest.digest().to_string()
    }

    pub(crate) fn from_files(files: &Files, options: &BuildOptions) -> Result<Self> {
        let archive = write_tar(files, options.time)?;
        let mut encoder = GzEncoder::new(Vec::new(), Compression::new(6));
        let layer = encoder
            .write_all(&archive)
            .and_then(|()| encoder.finish())
            .map_err(|cause| Error::io("compress the layer", &cause))?;
        let config = config::write(
            &options.labels,
            options.user.as_deref(),
            &sha256(&archive),
            options.time,
        );
        Self::assemble(
            options.format,
            config.into(),
            vec![layer.into()],
            &options.annotations,
        )
    }

    /// Writes the manifest for a config and its layers, which are gzipped or plain.
    pub(crate) fn assemble(
        format: ManifestFormat,
        config: Bytes,
        layers: Vec<Bytes>,
        annotations: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let (manifest_type, config_type, gzip_type, plain_type) = match format {
            ManifestFormat::Oci => (
                oci::OCI_IMAGE_MEDIA_TYPE,
                oci::IMAGE_CONFIG_MEDIA_TYPE,
                oci::IMAGE_LAYER_GZIP_MEDIA_TYPE,
                oci::IMAGE_LAYER_MEDIA_TYPE,
            ),
            ManifestFormat::Docker => (
                oci::IMAGE_MANIFEST_MEDIA_TYPE,
                oci::IMAGE_DOCKER_CONFIG_MEDIA_TYPE,
                oci::IMAGE_DOCKER_LAYER_GZIP_MEDIA_TYPE,
                oci::IMAGE_DOCKER_LAYER_TAR_MEDIA_TYPE,
            ),
        };
        let described = |layer: Bytes| {
            (
                Descriptor::of(
                    if layer.starts_with(b"\x1f\x8b") {
                        gzip_type
                    } else {
                        plain_type
                    },
                    &layer,
                ),
                layer,
            )
        };
        let mut blobs: Vec<_> = layers.into_iter().map(described).collect();
        let config = (Descriptor::of(config_type, &config), config);
        let manifest = OciImageManifest {
            media_type: Some(manifest_type.to_owned()),
            config: config.0.to_oci(),
            layers: blobs
                .iter()
                .map(|(descriptor, _)| descriptor.to_oci())
                .collect(),
            annotations: (!annotations.is_empty()).then(|| annotations.clone()),
            ..OciImageManifest::default()
        };
        blobs.push(config);
        let bytes = serde_json::to_vec(&manifest)
            .map_err(|cause| Error::io("write the manifest", &cause.into()))?;
        Ok(Self {
            manifest: RawManifest::parse(bytes.into(), manifest_type, None)?,
            blobs,
        })
    }
}

/// The files that belong in a bundle's image: its two directories and the scorecard configuration.
pub(crate) fn bundle_content(bundle: &Bundle) -> Result<Files> {
    let mut content = Files::new(*bundle.files().limits());
    let directories = [
        MANIFESTS,
        METADATA,
        &bundle.metadata().scorecard_directory(),
    ];
    let is_wanted = |path: &str| {
        directories.iter().any(|name| {
            path.strip_prefix(name)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
    };
    let hides_wanted = |path: &str, entry: &Entry| {
        matches!(entry, Entry::Unreadable(_))
            && directories
                .iter()
                .any(|name| name.starts_with(&format!("{path}/")))
    };
    for (path, entry) in bundle
        .files()
        .iter()
        .filter(|(path, entry)| is_wanted(path) || hides_wanted(path, entry))
    {
        content.insert(path, entry.clone())?;
    }
    Ok(content)
}

/// A tar archive in name order, owned by root and readable by all.
pub(crate) fn write_tar(files: &Files, time: u32) -> Result<Vec<u8>> {
    let failed = |cause: io::Error| Error::io("write the archive", &cause);
    let mut archive = tar::Builder::new(Vec::new());
    for (path, entry) in files.iter() {
        let (name, entry_type, mode, content) = match entry {
            Entry::File(bytes) => (path.to_owned(), tar::EntryType::Regular, 0o644, &bytes[..]),
            Entry::Directory => (
                format!("{path}/"),
                tar::EntryType::Directory,
                0o755,
                &[][..],
            ),
            Entry::Unreadable(why) => {
                return Err(
                    Error::invalid(format!("{path} {why}, so it cannot go into an image"))
                        .with_help("replace it with a regular file"),
                );
            }
        };
        let mut header = tar_header(entry_type, mode, content.len() as u64, time);
        archive
            .append_data(&mut header, name, content)
            .map_err(failed)?;
    }
    archive.into_inner().map_err(failed)
}

/// Owned by root.
pub(crate) fn tar_header(
    entry_type: tar::EntryType,
    mode: u32,
    size: u64,
    time: u32,
) -> tar::Header {
    let mut header = tar::Header::new_gnu();
    header.set_entry_type(entry_type);
    header.set_mode(mode);
    header.set_uid(0);
    header.set_gid(0);
    header.set_mtime(time.into());
    header.set_size(size);
    header
}
