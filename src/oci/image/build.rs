//! Builds a bundle image. Equal files and options give equal bytes, whoever builds them and
//! whenever.

use std::collections::BTreeMap;
use std::io::{self, Write};

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use oci_client::manifest::{self as oci, OciImageManifest};

use super::compression::is_gzip;
use super::config;
use super::hash::sha256;
use super::manifest::{Descriptor, RawManifest};
use crate::base::error::{Error, Result};
use crate::base::files::{Entry, Files};
use crate::olm::bundle::{Bundle, MANIFESTS, METADATA};

/// Whose media types an image is described with.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ManifestFormat {
    #[default]
    Oci,
    Docker,
}

struct MediaTypes {
    manifest: &'static str,
    config: &'static str,
    gzipped_layer: &'static str,
    plain_layer: &'static str,
}

impl ManifestFormat {
    fn media_types(self) -> MediaTypes {
        match self {
            Self::Oci => MediaTypes {
                manifest: oci::OCI_IMAGE_MEDIA_TYPE,
                config: oci::IMAGE_CONFIG_MEDIA_TYPE,
                gzipped_layer: oci::IMAGE_LAYER_GZIP_MEDIA_TYPE,
                plain_layer: oci::IMAGE_LAYER_MEDIA_TYPE,
            },
            Self::Docker => MediaTypes {
                manifest: oci::IMAGE_MANIFEST_MEDIA_TYPE,
                config: oci::IMAGE_DOCKER_CONFIG_MEDIA_TYPE,
                gzipped_layer: oci::IMAGE_DOCKER_LAYER_GZIP_MEDIA_TYPE,
                plain_layer: oci::IMAGE_DOCKER_LAYER_TAR_MEDIA_TYPE,
            },
        }
    }
}

/// All that an image has beside its files.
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
    /// The layers, and then the config.
    pub(crate) blobs: Vec<(Descriptor, Bytes)>,
}

impl Image {
    /// Builds an OCI image with one layer, and a label for each annotation. It does not validate
    /// the bundle.
    ///
    /// Fails if one of the bundle's files could not be read.
    pub fn build(bundle: &Bundle) -> Result<Self> {
        let mut options = BuildOptions::default();
        if let Some(annotations) = bundle.annotations() {
            options.labels = annotations.labels();
        }
        Self::from_files(&bundle_content(bundle)?, &options)
    }

    /// The digest of its manifest, as `sha256:…`.
    pub fn digest(&self) -> String {
        self.manifest.digest().to_string()
    }

    /// An image whose one layer holds these files.
    pub(crate) fn from_files(files: &Files, options: &BuildOptions) -> Result<Self> {
        let archive = write_tar(files, options.time)?;
        let layer = gzip(&archive).map_err(|cause| Error::io("compress the layer", &cause))?;

        let user = options.user.as_deref();
        let config = config::write(&options.labels, user, &sha256(&archive), options.time);

        let layers = vec![layer.into()];
        Self::assemble(options.format, config.into(), layers, &options.annotations)
    }

    /// Writes the manifest for a config and its layers, which are gzipped or plain.
    pub(crate) fn assemble(
        format: ManifestFormat,
        config: Bytes,
        layers: Vec<Bytes>,
        annotations: &BTreeMap<String, String>,
    ) -> Result<Self> {
        let media_types = format.media_types();
        let mut manifest = OciImageManifest {
            media_type: Some(media_types.manifest.to_owned()),
            ..OciImageManifest::default()
        };
        if !annotations.is_empty() {
            manifest.annotations = Some(annotations.clone());
        }

        let mut blobs = Vec::new();
        for layer in layers {
            let media_type = if is_gzip(&layer) {
                media_types.gzipped_layer
            } else {
                media_types.plain_layer
            };
            let descriptor = Descriptor::of(media_type, &layer);
            manifest.layers.push(descriptor.to_oci());
            blobs.push((descriptor, layer));
        }

        let descriptor = Descriptor::of(media_types.config, &config);
        manifest.config = descriptor.to_oci();
        blobs.push((descriptor, config));

        let bytes = serde_json::to_vec(&manifest)
            .map_err(|cause| Error::io("write the manifest", &cause.into()))?;
        Ok(Self {
            manifest: RawManifest::parse(bytes.into(), media_types.manifest, None)?,
            blobs,
        })
    }
}

fn gzip(bytes: &[u8]) -> io::Result<Vec<u8>> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::new(6));
    encoder.write_all(bytes)?;
    encoder.finish()
}

/// The files that belong in a bundle's image: its two directories and the scorecard configuration.
pub(crate) fn bundle_content(bundle: &Bundle) -> Result<Files> {
    let scorecard = bundle.metadata().scorecard_directory();
    let directories = [MANIFESTS, METADATA, &scorecard];

    let mut content = Files::new(*bundle.files().limits());
    for (path, entry) in bundle.files().iter() {
        let is_wanted = directories.iter().any(|wanted| is_within(path, wanted));
        // It is kept so that building fails, rather than leaving out what may be below it.
        let hides_wanted = matches!(entry, Entry::Unreadable(_))
            && directories.iter().any(|wanted| is_within(wanted, path));

        if is_wanted || hides_wanted {
            content.insert(path, entry.clone())?;
        }
    }
    Ok(content)
}

/// Whether a path is the directory, or below it.
fn is_within(path: &str, directory: &str) -> bool {
    path.strip_prefix(directory)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// A tar archive in name order, owned by root and readable by all.
pub(crate) fn write_tar(files: &Files, time: u32) -> Result<Vec<u8>> {
    let mut archive = tar::Builder::new(Vec::new());
    for (path, entry) in files.iter() {
        let appended = match entry {
            Entry::File(bytes) => {
                let size = bytes.len() as u64;
                let mut header = tar_header(tar::EntryType::Regular, 0o644, size, time);
                archive.append_data(&mut header, path, &bytes[..])
            }
            Entry::Directory => {
                let mut header = tar_header(tar::EntryType::Directory, 0o755, 0, time);
                archive.append_data(&mut header, format!("{path}/"), io::empty())
            }
            Entry::Unreadable(why) => {
                let message = format!("{path} {why}, so it cannot go into an image");
                return Err(Error::invalid(message).with_help("replace it with a regular file"));
            }
        };
        appended.map_err(unwritable_archive)?;
    }
    archive.into_inner().map_err(unwritable_archive)
}

fn unwritable_archive(cause: io::Error) -> Error {
    Error::io("write the archive", &cause)
}

/// The header of an entry that root owns, without its path.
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
