//! Warns of what only shows once an image is fetched for copying.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Mutex;

use crate::base::error::Error;
use crate::base::hint::MirrorHint;
use crate::base::reference::Reference;
use crate::base::sync::lock;
use crate::base::wording::{count, list};
use crate::oci::image::RawManifest;
use crate::oci::store::Resolved;
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::formats::ImageRole;
use crate::workflow::mirror::image::ImageOrigin;
use crate::workflow::mirror::job::{Job, ManifestWrite};
use crate::workflow::mirror::select::BundleNeeds;

const QUAY_EXPIRY_KEY: &str = "quay.expires-after";

/// Compares bundles with their catalog entries.
pub(super) struct Inspector<'a> {
    context: &'a MirrorContext,
    selected: BTreeSet<&'a Reference>,
    /// A bundle that goes to several places is looked at once.
    inspected: Mutex<BTreeSet<Reference>>,
    /// The bundles that could not be compared, and why.
    unreadable: Mutex<BTreeMap<Reference, Error>>,
}

impl<'a> Inspector<'a> {
    pub(super) fn new(jobs: &'a [Job], context: &'a MirrorContext) -> Self {
        Self {
            context,
            selected: jobs.iter().map(|job| &job.image.reference).collect(),
            inspected: Mutex::default(),
            unreadable: Mutex::default(),
        }
    }

    /// A catalog's entry may list fewer images than its bundle runs, and only now is the bundle
    /// fetched.
    pub(super) async fn warn_of_unlisted(&self, job: &Job, content: &Resolved) {
        let bundle = &job.image.reference;
        let is_known_by_entry =
            job.role() == ImageRole::Bundle && matches!(job.image.origin, ImageOrigin::Registry);
        if !is_known_by_entry || !lock(&self.inspected).insert(bundle.clone()) {
            return;
        }

        let needs = match BundleNeeds::of_image(content, &self.context.source_client).await {
            Ok(needs) => needs,
            Err(error) => {
                lock(&self.unreadable).insert(bundle.clone(), error);
                return;
            }
        };

        let unlisted = self.unlisted(job, needs);
        if !unlisted.is_empty() {
            let message = format!(
                "{bundle} runs {}, which its catalog entry does not list and which is not copied",
                list(unlisted, "and")
            );
            let observer = self.context.observer();
            observer.warn_with_hint(&message, MirrorHint::AddBundleAsSource);
        }
    }

    /// One warning for all, so that it does not depend on the order in which they were fetched.
    pub(super) fn warn_of_unreadable(&self) {
        let unreadable = lock(&self.unreadable);
        if let Some((first, error)) = unreadable.first_key_value() {
            self.context.observer().warn(&format!(
                "{} could not be read, and may run images that the catalog does not list; \
                 {first}: {}",
                count(unreadable.len(), "bundle"),
                error.message()
            ));
        }
    }

    /// The images that a bundle runs, and that are neither selected nor excluded.
    fn unlisted(&self, job: &Job, needs: BundleNeeds) -> BTreeSet<String> {
        let listed = job.image.notes.needs.iter().cloned();
        let listed: BTreeSet<Reference> = listed.map(Reference::essence).collect();

        let mut unlisted = BTreeSet::new();
        for needed in needs.images {
            if let Ok(image) = Reference::parse(&needed.written)
                && !self.context.options.exclusions.cover(&needed.written)
                && !self.selected.contains(&image)
                && !listed.contains(&image.essence())
            {
                unlisted.insert(needed.written);
            }
        }
        unlisted
    }
}

/// Quay removes an image after the time that an annotation or a label gives, wherever it came from.
pub(super) async fn warn_of_expiry(
    job: &Job,
    content: &Resolved,
    write: &ManifestWrite,
    context: &MirrorContext,
) {
    if job.place.repository().is_none() {
        return;
    }

    let Some(manifest) = first_image(write) else {
        return;
    };

    // For Quay, an annotation takes the place of the label.
    let json = manifest.json();
    let (holder, period) = match json["annotations"][QUAY_EXPIRY_KEY].as_str() {
        Some(period) => ("annotation", Some(period.to_owned())),
        None => (
            "label",
            expiry_label(manifest, content, write, context).await,
        ),
    };

    if let Some(period) = period
        && is_quay_duration(&period)
    {
        context.source_client.network().warn_once(&format!(
            "{} has the {holder} {QUAY_EXPIRY_KEY}={period}, so a Quay registry removes its copy \
             after that time",
            job.image.reference
        ));
    }
}

/// The manifest whose labels are looked at: the image's own, or that of its first platform.
pub(super) fn first_image(write: &ManifestWrite) -> Option<&RawManifest> {
    let mut manifests = write.parts.manifests.iter().chain([&write.manifest]);
    manifests.find(|manifest| manifest.image().is_some())
}

async fn expiry_label(
    manifest: &RawManifest,
    content: &Resolved,
    write: &ManifestWrite,
    context: &MirrorContext,
) -> Option<String> {
    // Only a config that must be read anyway is looked at.
    let parts = manifest.image()?;
    if !write.parts.blobs.contains(&parts.config) {
        return None;
    }

    // A config that cannot be fetched fails the copy, and one that does not parse has no label
    // for Quay either.
    let mut labels = context.source_client.labels(content, parts).await.ok()?;
    labels.remove(QUAY_EXPIRY_KEY)
}

/// A whole number of seconds, minutes, hours, days or weeks. Quay ignores any other value.
fn is_quay_duration(text: &str) -> bool {
    let number = text.strip_suffix(['s', 'm', 'h', 'd', 'w']);
    number.is_some_and(|number| number.trim().parse::<i64>().is_ok())
}
