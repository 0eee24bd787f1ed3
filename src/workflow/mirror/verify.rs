//! Checks that a mirror is whole, without its sources.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::directory::{self, OpenedLayout};
use super::formats::{RecordedAttachment, RecordedImage, recorded_digest};
use super::naming::Shard;
use super::parallel::in_parallel;
use super::record_file;
use super::signatures;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::MirrorHint;
use crate::base::limits::Limits;
use crate::base::reference::{Digest, Reference, is_tag};
use crate::base::sync::lock;
use crate::oci::client::Client;
use crate::oci::image::{Descriptor, RawManifest};
use crate::oci::registry::{ManifestName, Repository};
use crate::oci::store::attachments::LayoutAttachments;
use crate::oci::store::{self, LayoutEntry, Medium, Store};

/// The mirror to check.
pub(crate) enum VerifySubject {
    /// The one that this record.json describes. Every tag, manifest and attachment is read, and
    /// every blob asked for.
    Record(PathBuf),
    /// A mirror directory. Every byte is hashed. Of what it lacks, only the shard's share counts.
    Directory { root: PathBuf, shard: Shard },
    /// The same in an archive.
    Archive { path: PathBuf, shard: Shard },
}

/// Whether one image's copy is whole.
pub(crate) struct ImageVerdict {
    /// The image's original name.
    pub(crate) source: String,
    pub(crate) fault: Option<Error>,
}

impl VerifySubject {
    /// Reads `oci:DIR`, `oci-archive:FILE`, the path of a record, or that of its directory.
    pub(crate) fn parse(text: &str, shard: Shard) -> Self {
        match text.split_once(':') {
            Some(("oci", root)) => Self::Directory {
                root: root.into(),
                shard,
            },
            Some(("oci-archive", path)) => Self::Archive {
                path: path.into(),
                shard,
            },
            _ => Self::Record(text.into()),
        }
    }
}

/// Gives a verdict on each image. `client` is for the mirror's registry.
pub(crate) async fn verify(subject: &VerifySubject, client: &Client) -> Result<Vec<ImageVerdict>> {
    let settings = client.settings();
    let _stage = settings.observer.transfer_stage("Verifying");
    let limits = &settings.limits;

    match subject {
        VerifySubject::Record(path) => {
            let checker = ContentChecker::new(limits, None);
            verify_record(path, client, &checker).await
        }
        VerifySubject::Directory { root, shard } => verify_directory(root, *shard, limits)
            .await
            .map_err(|error| error.about(format_args!("oci:{}", root.display()))),
        VerifySubject::Archive { path, shard } => verify_archive(path, *shard, limits)
            .await
            .map_err(|error| error.about(format_args!("oci-archive:{}", path.display()))),
    }
}

async fn verify_record(
    path: &Path,
    client: &Client,
    checker: &ContentChecker<'_>,
) -> Result<Vec<ImageVerdict>> {
    let record = record_file::read(path)?;
    if record.images.is_empty() && record.unread.is_empty() {
        let error = Error::invalid(format!("{} lists no image", path.display()));
        return Err(error.with_hint(MirrorHint::RewriteRecord));
    }

    let images = record.images.iter();
    let checks = images.map(|image| check_recorded_image(image, client, checker));
    let outcomes = in_parallel(checks).await;

    let mut verdicts = Vec::new();
    for (image, outcome) in record.images.into_iter().zip(outcomes) {
        let place = format!("at {}", image.destination);
        verdicts.push(ImageVerdict {
            source: image.source,
            fault: outcome.err().map(|error| error.about(place)),
        });
    }
    for source in record.unread {
        let error = Error::invalid("the run that wrote the record could not read this source");
        let fault = Some(error.with_help("run the mirror again"));
        verdicts.push(ImageVerdict { source, fault });
    }
    Ok(verdicts)
}

async fn check_recorded_image(
    image: &RecordedImage,
    client: &Client,
    checker: &ContentChecker<'_>,
) -> Result<()> {
    let destination: Reference = image.destination.parse()?;
    let repository = client.network().for_reading(&destination)?;
    let store = Store::Registry(repository.clone());

    let root = manifest_under_tags(image, &repository).await?;
    checker.check(&store, &root).await?;

    if image.incomplete {
        let message = "the run that wrote the record failed for this image";
        return Err(Error::invalid(message).with_help("run the mirror again"));
    }

    let mut referrers = ListedReferrers::new();
    for attachment in &image.attachments {
        let manifest = match &attachment.tag {
            Some(tag) => tagged_attachment(attachment, tag, &repository).await?,
            None => listed_attachment(attachment, &repository, &mut referrers).await?,
        };
        checker.check(&store, &manifest).await?;
    }
    Ok(())
}

/// The image's manifest, if each of its tags leads there.
async fn manifest_under_tags(
    image: &RecordedImage,
    repository: &Repository,
) -> Result<RawManifest> {
    let mut root = None;
    for tag in &image.tags {
        let found = tagged(repository, tag).await?;
        let digest = found.digest().to_string();
        if image.digest.as_ref().is_some_and(|own| *own != digest) {
            let message = format!("the tag {tag} points to another image, {digest}");
            return Err(lacking(message));
        }
        root = Some(found);
    }
    root.ok_or_else(|| Error::invalid("the record gives it no tag"))
}

/// The digest is not compared, since more signatures may have joined the recorded ones.
async fn tagged_attachment(
    attachment: &RecordedAttachment,
    tag: &str,
    repository: &Repository,
) -> Result<RawManifest> {
    let found = tagged(repository, tag).await?;
    if !attachment
        .signatures
        .is_subset(&signatures::fingerprints(&found))
    {
        return Err(lacking(format!(
            "the tag {tag} lacks some of what the source has under it"
        )));
    }
    Ok(found)
}

/// By subject, so that each list is read once.
type ListedReferrers = BTreeMap<Digest, BTreeSet<Digest>>;

async fn listed_attachment(
    attachment: &RecordedAttachment,
    repository: &Repository,
    referrers: &mut ListedReferrers,
) -> Result<RawManifest> {
    let digest = recorded_digest(&attachment.digest)?;
    let subject = recorded_digest(&attachment.subject)?;

    if !referrers.contains_key(&subject) {
        let listed = repository.referrers(&subject).await?;
        let digests = listed.into_iter().map(|entry| entry.digest).collect();
        referrers.insert(subject.clone(), digests);
    }
    if !referrers[&subject].contains(&digest) {
        let message = format!("{digest} is not among the referrers of {subject}");
        return Err(lacking(message));
    }
    repository.get_manifest(ManifestName::Digest(&digest)).await
}

async fn tagged(repository: &Repository, tag: &str) -> Result<RawManifest> {
    if !is_tag(tag) {
        let error = Error::invalid("the record has a malformed tag");
        return Err(error.with_hint(MirrorHint::RewriteRecord));
    }

    match repository.get_manifest(ManifestName::Tag(tag)).await {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            Err(lacking(format!("the tag {tag} is missing")).with_source(error))
        }
        outcome => outcome,
    }
}

async fn verify_directory(root: &Path, shard: Shard, limits: &Limits) -> Result<Vec<ImageVerdict>> {
    verify_layout(&directory::open(root).await?, shard, limits).await
}

async fn verify_archive(path: &Path, shard: Shard, limits: &Limits) -> Result<Vec<ImageVerdict>> {
    let Some(layout) = directory::open_archive(path, *limits).await? else {
        let message = "it does not exist, or is not the archive of a mirror";
        return Err(Error::new(ErrorKind::NotFound, message).with_help("check the path"));
    };
    verify_layout(&layout, shard, limits).await
}

async fn verify_layout(
    layout: &OpenedLayout,
    shard: Shard,
    limits: &Limits,
) -> Result<Vec<ImageVerdict>> {
    let absent = layout.absent_images()?;
    let mut outdated = layout.outdated()?;
    if layout.entries.is_empty() && absent.is_empty() && outdated.is_empty() {
        return Err(Error::new(ErrorKind::NotFound, "it holds no image")
            .with_help("check the path, or run the export again"));
    }

    let store = layout.store(None);
    let checker = ContentChecker::new(limits, Some(layout));
    let mut verdicts = Vec::new();
    for entry in &layout.entries {
        let source = directory::label_of(entry);
        let is_outdated = outdated.remove(&source);
        let fault = match check_entry(entry, &store, &checker).await {
            Ok(_) if is_outdated => Some(directory::not_brought_up_to_date()),
            // An attachment is only worth naming if it is damaged.
            Ok(manifest) if is_attachment(entry, &manifest) => continue,
            Ok(_) => None,
            Err(error) if matches!(layout.medium, Medium::Archive(_)) => Some(error),
            Err(error) => Some(error.with_help(
                "copy the directory again; or remove that file from blobs/, and run the mirror \
                 that made it again",
            )),
        };
        verdicts.push(ImageVerdict { source, fault });
    }

    for source in outdated {
        let fault = Some(directory::not_brought_up_to_date());
        verdicts.push(ImageVerdict { source, fault });
    }
    for image in absent.iter().filter(|image| shard.owns(image)) {
        let message = "it was selected for the directory, but never written";
        let error = Error::new(ErrorKind::NotFound, message);
        verdicts.push(ImageVerdict {
            source: image.to_string(),
            fault: Some(error.with_hint(MirrorHint::CompleteDirectory)),
        });
    }
    Ok(verdicts)
}

/// Returns the entry's manifest, if all of its content is sound.
async fn check_entry(
    entry: &LayoutEntry,
    store: &Store,
    checker: &ContentChecker<'_>,
) -> Result<RawManifest> {
    let manifest = store.manifest(&entry.descriptor, checker.limits).await?;
    checker.check(store, &manifest).await?;
    Ok(manifest)
}

/// A signature that was asked for by name has notes, and counts as an image.
fn is_attachment(entry: &LayoutEntry, manifest: &RawManifest) -> bool {
    entry.notes.is_none() && LayoutAttachments::default().add(entry, manifest)
}

/// Checks the manifests and blobs below a manifest, and remembers the blobs that are sound.
struct ContentChecker<'a> {
    limits: &'a Limits,
    /// `None` for a registry.
    layout: Option<&'a OpenedLayout>,
    sound_blobs: Mutex<BTreeSet<SoundBlob>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SoundBlob {
    /// `None` in a directory.
    repository: Option<String>,
    digest: Digest,
}

impl<'a> ContentChecker<'a> {
    fn new(limits: &'a Limits, layout: Option<&'a OpenedLayout>) -> Self {
        Self {
            limits,
            layout,
            sound_blobs: Mutex::default(),
        }
    }

    /// Whether an export went without this blob on purpose.
    fn is_left_out(&self, digest: &Digest) -> bool {
        self.layout.is_some_and(|layout| {
            layout.left_out.contains_key(digest) && layout.medium.lacks(digest)
        })
    }

    async fn check(&self, store: &Store, root: &RawManifest) -> Result<()> {
        let parts = store::parts(store, root, None, self.limits).await?;
        let checks = parts.blobs.iter().map(|blob| self.check_blob(store, blob));
        in_parallel(checks).await.into_iter().collect()
    }

    /// A registry is only asked for the blob. On disk, it is hashed.
    async fn check_blob(&self, store: &Store, blob: &Descriptor) -> Result<()> {
        let key = SoundBlob {
            repository: store.repository().map(Repository::name),
            digest: blob.digest.clone(),
        };
        if lock(&self.sound_blobs).contains(&key) || self.is_left_out(&blob.digest) {
            return Ok(());
        }

        match store.repository() {
            None => store.check_blob(blob).await?,
            Some(repository) => {
                if repository.probe_blob(blob).await?.known()?.is_none() {
                    return Err(lacking(format!("the blob {} is missing", blob.digest)));
                }
            }
        }

        lock(&self.sound_blobs).insert(key);
        Ok(())
    }
}

fn lacking(message: String) -> Error {
    Error::new(ErrorKind::NotFound, message).with_hint(MirrorHint::Recheck)
}
