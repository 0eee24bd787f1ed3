//! Checks that a mirror is whole, without its sources.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::sync::Mutex;

use super::directory;
use super::formats::{Record, RecordedAttachment, RecordedImage};
use super::naming::Shard;
use super::parallel::in_parallel;
use super::signatures;
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::hint::MirrorHint;
use crate::base::limits::Limits;
use crate::base::reference::{Digest, Reference, is_tag};
use crate::base::sync::lock;
use crate::disk;
use crate::oci::client::Client;
use crate::oci::image::{Descriptor, RawManifest};
use crate::oci::registry::{ManifestName, Repository};
use crate::oci::store::attachments::LayoutAttachments;
use crate::oci::store::{self, LayoutEntry, Store};

/// The mirror to check.
pub(crate) enum VerifySubject {
    /// The one that this record.json describes. Every tag, manifest and attachment is read, and
    /// every blob asked for.
    Record(PathBuf),
    /// A mirror directory. Every byte is hashed. Of what it lacks, only the shard's share counts.
    Directory { root: PathBuf, shard: Shard },
}

/// Whether one image's copy is whole.
pub(crate) struct ImageVerdict {
    /// The image's original name.
    pub(crate) source: String,
    pub(crate) fault: Option<Error>,
}

impl VerifySubject {
    /// Reads `oci:DIR`, the path of a record, or that of the directory which holds one.
    pub(crate) fn find(text: &str, shard: Shard) -> Result<Self> {
        if let Some(root) = text.strip_prefix("oci:") {
            let root = root.into();
            return Ok(Self::Directory { root, shard });
        }

        let path = Path::new(text);
        let inside = path.join(Record::FILE);
        if disk::is_file(&inside)? {
            return Ok(Self::Record(inside));
        }
        if disk::is_directory(path)? {
            return Err(Error::invalid(format!("{text} has no {}", Record::FILE))
                .with_help("for a mirror directory, write oci:DIR"));
        }
        Ok(Self::Record(path.to_owned()))
    }
}

/// Gives a verdict on each image. `client` is for the mirror's registry.
pub(crate) async fn verify(subject: &VerifySubject, client: &Client) -> Result<Vec<ImageVerdict>> {
    let settings = client.settings();
    let _stage = settings.observer.transfer_stage("Verifying");
    let checker = ContentChecker {
        limits: &settings.limits,
        sound_blobs: Mutex::default(),
    };

    match subject {
        VerifySubject::Record(path) => verify_record(path, client, &checker).await,
        VerifySubject::Directory { root, shard } => verify_directory(root, *shard, &checker)
            .await
            .map_err(|error| error.about(format_args!("oci:{}", root.display()))),
    }
}

async fn verify_record(
    path: &Path,
    client: &Client,
    checker: &ContentChecker<'_>,
) -> Result<Vec<ImageVerdict>> {
    let text = disk::read_text(path)?;
    let record = Record::parse(&text).map_err(|error| error.about(path.display()))?;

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
        let message = "the run that wrote the record failed before it knew the image's attachments";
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
    let digest = parse_digest(&attachment.digest)?;
    let subject = parse_digest(&attachment.subject)?;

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

fn parse_digest(text: &str) -> Result<Digest> {
    Digest::parse(text).map_err(|cause| Error::invalid(cause.to_string()))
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

async fn verify_directory(
    root: &Path,
    shard: Shard,
    checker: &ContentChecker<'_>,
) -> Result<Vec<ImageVerdict>> {
    let layout = directory::open(root).await?;
    let absent = layout.absent_images()?;

    let mut verdicts = Vec::new();
    for entry in &layout.entries {
        let fault = match check_entry(entry, &layout.store, checker).await {
            // An attachment is only worth naming if it is damaged.
            Ok(manifest) if is_attachment(entry, &manifest) => continue,
            Ok(_) => None,
            Err(error) => Some(error.with_help(
                "copy the directory again; or remove that file from blobs/, and run the mirror \
                 that made it again",
            )),
        };
        let source = directory::label_of(entry);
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
    sound_blobs: Mutex<BTreeSet<SoundBlob>>,
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct SoundBlob {
    /// `None` in a directory.
    repository: Option<String>,
    digest: Digest,
}

impl ContentChecker<'_> {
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
        if lock(&self.sound_blobs).contains(&key) {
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
