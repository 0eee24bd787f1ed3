//! Images in one tar file: an OCI layout, or what `docker save` writes. They are read and written in memory.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::BufReader;
use std::path::Path;
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::index::Index;
use super::layout::{INDEX, MARKER, MARKER_CONTENT, blob_path};
use super::{Memory, Resolved, Store, blocking, copy};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::files::{self, Entry, Files};
use crate::base::limits::{Limit, Limits};
use crate::base::reference::{Digest, Reference};
use crate::base::sync::lock;
use crate::disk::{self, Access};
use crate::oci::image::{Contents, Flattener, Format, Image, sha256, total_size, write_tar};
use crate::oci::registry::Settings;

const DOCKER_MANIFEST: &str = "manifest.json";

/// Newer Docker archives are OCI layouts too, and only read as such do they keep their digests.
pub(crate) async fn read(path: &Path, name: Option<&str>, limits: Limits) -> Result<Resolved> {
    let path = path.to_owned();
    let files = blocking(move || {
        let mut flattener = Flattener::new(limits);
        flattener.apply(BufReader::new(
            File::open(&path).map_err(|cause| Error::io("read it", &cause))?,
        ))?;
        Ok(flattener.finish()?.0)
    });
    let files = files.await?;
    let Some(index) = files.file(INDEX) else {
        return read_docker(&files, name);
    };
    let found = match Index::parse(index)?.find(name) {
        Err(_) if files.file(DOCKER_MANIFEST).is_some() => return read_docker(&files, name),
        found => found?,
    };
    let blobs = files.under("blobs").filter_map(|(path, _)| {
        let digest = Digest::parse(&path.strip_prefix("blobs/")?.replacen('/', ":", 1)).ok()?;
        Some((digest, files.file(path)?.clone()))
    });
    let store = Store::Memory(Arc::new(Mutex::new(blobs.collect())));
    Ok(Resolved {
        root: store.manifest(&found.descriptor, &limits).await?,
        store,
        tag: found.tag(),
    })
}

/// The older format has no manifest, so one is made.
fn read_docker(files: &Files, name: Option<&str>) -> Result<Resolved> {
    let malformed = |cause: &str| {
        Error::corrupt(cause).with_help(
            "give a file from `docker save`, `podman save`, skopeo or `bundle build --to`",
        )
    };
    let listing = files
        .file(DOCKER_MANIFEST)
        .ok_or_else(|| malformed("it holds neither index.json nor manifest.json"))?;
    let images: Vec<Value> =
        serde_json::from_slice(listing).map_err(|_| malformed("its manifest.json is malformed"))?;
    let references = |image: &Value| -> Vec<Reference> {
        image["RepoTags"]
            .as_array()
            .into_iter()
            .flatten()
            .filter_map(|tag| Reference::parse(tag.as_str()?).ok())
            .collect()
    };
    let wanted = name
        .map(|name| name.parse().map(Reference::or_latest))
        .transpose()?;
    let matching: Vec<&Value> = images
        .iter()
        .filter(|image| {
            wanted
                .as_ref()
                .is_none_or(|wanted| references(image).contains(wanted))
        })
        .collect();
    let [image] = matching[..] else {
        let names: Vec<String> = images
            .iter()
            .flat_map(references)
            .take(10)
            .map(|name| name.to_string())
            .collect();
        let error = Error::new(
            ErrorKind::NotFound,
            format!("{} images there fit", matching.len()),
        );
        return Err(error.with_help(format!("add a colon and one of: {}", names.join(", "))));
    };
    let content = |path: &Value| {
        let path = path.as_str().and_then(files::clean).unwrap_or_default();
        let bytes = files
            .file(&path)
            .ok_or_else(|| malformed("a file that its manifest.json names is missing"))?;
        // Where a file is named by its digest, it is held to it.
        match Digest::parse(&format!(
            "sha256:{}",
            files::file_name(&path)
                .split('.')
                .next()
                .unwrap_or_default()
        )) {
            Ok(digest) if digest != sha256(bytes) && !bytes.starts_with(b"\x1f\x8b") => {
                Err(malformed(&format!("{path} does not match its digest")))
            }
            _ => Ok(bytes.clone()),
        }
    };
    let layers: Vec<_> = image["Layers"]
        .as_array()
        .into_iter()
        .flatten()
        .map(content)
        .collect::<Result<_>>()?;
    let config = content(&image["Config"])?;
    let stated: Value = serde_json::from_slice(&config).unwrap_or_default();
    let is_damaged = |(position, layer): (usize, &bytes::Bytes)| {
        layer.get(257..262) == Some(b"ustar")
            && stated["rootfs"]["diff_ids"][position] != *sha256(layer).to_string()
    };
    if layers.iter().enumerate().any(is_damaged) {
        return Err(malformed("a layer does not match its digest"));
    }
    // Registries know uncompressed layers only by their OCI type.
    let built = Image::assemble(Format::Oci, config, layers, &BTreeMap::new())?;
    Ok(Resolved {
        tag: references(image)
            .first()
            .and_then(Reference::tag)
            .map(str::to_owned),
        ..Resolved::from(&built)
    })
}

/// Replaces the file with an archive of one image. With `for_docker`, `docker load` reads it too.
pub(crate) async fn write(
    image: &Resolved,
    path: &Path,
    names: &[String],
    for_docker: bool,
    settings: &Settings,
) -> Result<()> {
    let parts = copy::parts(&image.store, &image.root, None, &settings.limits).await?;
    settings
        .limits
        .check(Limit::BundleBytes, total_size(&parts.blobs))?;
    let memory = Memory::default();
    copy(image, &Store::Memory(memory.clone()), None, settings).await?;
    let mut index = Index::default();
    names
        .iter()
        .for_each(|name| index.set(Some(name), &image.root.descriptor));
    if names.is_empty() {
        index.set(None, &image.root.descriptor);
    }
    let mut files = Files::new(settings.limits);
    files.insert(MARKER, Entry::File(MARKER_CONTENT.into()))?;
    files.insert(INDEX, Entry::File(index.to_bytes().into()))?;
    lock(&memory).iter().try_for_each(|(digest, bytes)| {
        files.insert(&blob_path(digest), Entry::File(bytes.clone()))
    })?;
    if for_docker {
        let Contents::Image(parts) = &image.root.contents else {
            return Err(Error::invalid("a Docker archive cannot hold an index")
                .with_help("write an oci-archive: instead"));
        };
        let layers: Vec<String> = parts
            .layers
            .iter()
            .map(|layer| blob_path(&layer.digest))
            .collect();
        let tags = Vec::from_iter(
            names
                .iter()
                .filter(|name| Reference::parse(name).is_ok_and(|name| name.tag().is_some())),
        );
        let listing = json!([{"Config": blob_path(&parts.config.digest), "RepoTags": tags, "Layers": layers}]);
        files.insert(DOCKER_MANIFEST, Entry::File(listing.to_string().into()))?;
    }
    let path = path.to_owned();
    blocking(move || disk::write_file(&path, &write_tar(&files, 0)?, Access::Usual)).await
}
