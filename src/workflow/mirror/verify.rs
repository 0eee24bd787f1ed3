//! Checks that a mirror is whole, without its sources.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Mutex;

use super::{directory, in_parallel};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::Limits;
use crate::base::reference::{Digest, Reference};
use crate::base::sync::lock;
use crate::oci::client::Client;
use crate::oci::image::{Descriptor, RawManifest};
use crate::oci::registry::Repository;
use crate::oci::store::attachments::Shelved;
use crate::oci::store::{self, Layout, Store};
use crate::workflow::mirror::formats::{Record, RecordedAttachment, RecordedImage, Shard};

/// An image's original name, and what is wrong with its copy.
pub(crate) type Verdict = (String, Result<()>);

struct Verifier<'a> {
    limits: &'a Limits,
    /// By repository.
    sound_blobs: Mutex<BTreeSet<(String, Digest)>>,
}

/// Every tag, manifest and attachment is read, and every blob asked for.
pub(crate) async fn verify_record(record: &Record, client: &Client) -> Vec<Verdict> {
    let verifier = Verifier {
        limits: &client.settings().limits,
        sound_blobs: Mutex::default(),
    };
    let verify = async |image: &RecordedImage| {
        let repository = image
            .destination
            .parse()
            .and_then(|name: Reference| client.network().for_check(&name));
        let verdict = async { verifier.recorded_image(image, &repository?).await }.await;
        (
            image.source.clone(),
            verdict.map_err(|error| error.about(format_args!("at {}", image.destination))),
        )
    };
    in_parallel(record.images.iter().map(verify)).await
}

/// Every byte is hashed. Of what the directory lacks, only the share of `shard` counts.
pub(crate) async fn verify_directory(
    root: &Path,
    shard: Shard,
    limits: &Limits,
) -> Result<Vec<Verdict>> {
    let layout = Layout::open(root)?;
    directory::FORMAT.check(root)?;
    let index = layout.index()?;
    let absent = directory::absent(&index)?;
    let (entries, store) = (index.images()?, Store::Layout(layout));
    let verifier = Verifier {
        limits,
        sound_blobs: Mutex::default(),
    };
    let mut verdicts = Vec::new();
    for entry in entries {
        let manifest = store.manifest(&entry.descriptor, limits).await;
        let is_attachment = entry.notes.is_none()
            && manifest
                .as_ref()
                .is_ok_and(|found| Shelved::default().add(&entry, found));
        let verdict = async { verifier.content(&store, &manifest?).await }.await;
        if is_attachment && verdict.is_ok() {
            continue;
        }
        let mend = "copy the directory again; or remove that file from blobs/, and run the mirror that made it again";
        let name = entry
            .name
            .unwrap_or_else(|| entry.descriptor.digest.to_string());
        verdicts.push((name, verdict.map_err(|error| error.with_help(mend))));
    }
    let never_written = Error::new(
        ErrorKind::NotFound,
        "it was selected for the directory, but never written",
    )
    .with_help("finish the run that made it; if the directory is one shard's, pass that `--shard`");
    verdicts.extend(
        absent
            .iter()
            .filter(|image| shard.owns(image))
            .map(|image| (image.to_string(), Err(never_written.clone()))),
    );
    Ok(verdicts)
}

impl Verifier<'_> {
    async fn recorded_image(&self, image: &RecordedImage, repository: &Repository) -> Result<()> {
        let store = Store::Registry(repository.clone());
        let mut root = None;
        for tag in &image.tags {
            let found = tagged(repository, tag).await?;
            if image
                .digest
                .as_ref()
                .is_some_and(|digest| *digest != found.digest().to_string())
            {
                return Err(lacking(format!(
                    "the tag {tag} points to another image, {}",
                    found.digest()
                )));
            }
            root = Some(found);
        }
        self.content(
            &store,
            &root.ok_or_else(|| Error::invalid("the record gives it no tag"))?,
        )
        .await?;
        for RecordedAttachment {
            digest,
            subject,
            tag,
        } in &image.attachments
        {
            let parse = |digest: &str| Digest::parse(digest).map_err(Error::invalid);
            let (digest, subject) = (parse(digest)?, parse(subject)?);
            let manifest = match tag {
                // More signatures may have joined it since.
                Some(tag) => tagged(repository, tag).await?,
                None if repository
                    .referrers(&subject)
                    .await?
                    .iter()
                    .any(|listed| listed.digest == digest) =>
                {
                    repository.manifest(None, Some(&digest)).await?
                }
                None => {
                    return Err(lacking(format!(
                        "{digest} is not among the referrers of {subject}"
                    )));
                }
            };
            self.content(&store, &manifest).await?;
        }
        Ok(())
    }

    async fn content(&self, store: &Store, root: &RawManifest) -> Result<()> {
        let parts = store::parts(store, root, None, self.limits).await?;
        let check = async |blob: &Descriptor| {
            let key = (store.repository_name(), blob.digest.clone());
            match store {
                _ if lock(&self.sound_blobs).contains(&key) => {}
                Store::Registry(_) if store.has_blob(blob).await? => {}
                Store::Registry(_) => {
                    return Err(lacking(format!("the blob {} is missing", blob.digest)));
                }
                _ => store.check_blob(blob).await?,
            }
            lock(&self.sound_blobs).insert(key);
            Ok(())
        };
        in_parallel(parts.blobs.iter().map(check))
            .await
            .into_iter()
            .collect()
    }
}

async fn tagged(repository: &Repository, tag: &str) -> Result<RawManifest> {
    if !crate::base::reference::is_tag(tag) {
        return Err(Error::invalid("the record has a malformed tag")
            .with_help("write it again with `--manifests-dir`"));
    }
    repository
        .manifest(Some(tag), None)
        .await
        .map_err(|error| match error.kind() {
            ErrorKind::NotFound => lacking(format!("the tag {tag} is missing")),
            _ => error,
        })
}

fn lacking(message: String) -> Error {
    Error::new(ErrorKind::NotFound, message).with_help("run the mirror again, with `--recheck`")
}
