//! Finds out which signatures of an image are good.

use std::fmt;

use super::bundle_form::{self, Envelope};
use super::keys::PublicKey;
use super::tag_form::{self, SignedClaim};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::{Limit, Limits};
use crate::base::reference::{Digest, Reference};
use crate::base::wording::count;
use crate::oci::image::Descriptor;
use crate::oci::store::attachments::Attachment;
use crate::oci::store::{Store, collect};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SignatureForm {
    Tag,
    Bundle,
}

/// A signature of the right digest, by one of the keys.
pub(crate) struct GoodSignature {
    pub(crate) form: SignatureForm,
    pub(crate) key: PublicKey,
    /// A bundle has no identity.
    pub(crate) statement: SignedClaim,
    /// Whether each manifest below an index has such a signature too.
    pub(crate) covers_children: bool,
}

/// What is attached to one manifest.
#[derive(Default)]
pub(crate) struct Verification {
    pub(crate) good: Vec<GoodSignature>,
    /// Signatures by other keys or of other images, and those that were changed.
    bad: usize,
    attestations: usize,
    /// Why a signature could not be read, if one could not. It might be a good one.
    pub(super) doubt: Option<Error>,
    /// The same for a manifest below the index, if that is why no signature covers them all.
    pub(crate) doubt_of_child: Option<Error>,
}

/// The cause of an error for an image that surely has no good signature.
#[derive(Debug)]
pub(crate) struct NotSigned;

/// `manifests` are an image's, with the top one first, and `attachments` are on them.
pub(crate) async fn verify(
    manifests: &[Descriptor],
    attachments: &[Attachment],
    store: &Store,
    keys: &[PublicKey],
    limits: &Limits,
) -> Verification {
    let examiner = Examiner {
        attachments,
        store,
        keys,
        limits,
    };
    let Some((top, children)) = manifests.split_first() else {
        return Verification::default();
    };

    let mut own = examiner.examine(&top.digest).await;
    for child in children {
        let of_child = examiner.examine(&child.digest).await;
        for signature in &mut own.good {
            let is_matched = of_child.good.iter().any(|other| {
                other.key == signature.key
                    && other.statement.identity == signature.statement.identity
            });
            let loses_cover = signature.covers_children && !is_matched;
            signature.covers_children &= is_matched;

            // Only this form counts for clusters.
            if loses_cover
                && signature.form == SignatureForm::Tag
                && let Some(doubt) = &of_child.doubt
            {
                let subject = format!(
                    "a signature of its platform {} cannot be read",
                    child.digest
                );
                own.doubt_of_child = Some(doubt.clone().about(subject));
            }
        }
    }

    if own
        .good
        .iter()
        .any(|one| one.form == SignatureForm::Tag && one.covers_children)
    {
        own.doubt_of_child = None;
    }
    own
}

impl Verification {
    /// Fails if there is no good signature. The cause is `NotSigned` only if that is certain.
    pub(crate) fn require_good(&self, digest: &Digest) -> Result<()> {
        if !self.good.is_empty() {
            return Ok(());
        }
        if let Some(doubt) = &self.doubt {
            return Err(doubt.clone().about("a signature cannot be read"));
        }

        let mut message = format!("{digest} is not signed by the key");
        if self.bad > 0 {
            let others = count(self.bad, "signature");
            message += &format!("; it has {others} of another key, image or identity");
        }
        if self.attestations > 0 {
            message += "; an attestation does not count";
        }
        Err(Error::invalid(message)
            .with_help("check that the key is the publisher's, and that the image is meant")
            .with_source(NotSigned))
    }

    /// Counts the signatures that name another identity as bad ones.
    pub(crate) fn demand_identity(&mut self, identity: &Reference) {
        let others = self.good.extract_if(.., |signature| {
            signature.identity().as_ref() != Some(identity)
        });
        self.bad += others.count();
    }
}

impl GoodSignature {
    pub(crate) fn identity(&self) -> Option<Reference> {
        Reference::parse(&self.statement.identity).ok()
    }

    /// Whether a cluster with the usual policy accepts it for a pull of `name`.
    pub(crate) fn admits(&self, name: &Reference) -> bool {
        let fits = |identity: Reference| {
            let has_tag = identity.tag().is_some();
            let tag_fits = name.digest().is_some() || identity.tag() == name.tag();
            identity.name() == name.name() && has_tag && tag_fits
        };
        self.covers_children && self.identity().is_some_and(fits)
    }
}

struct Examiner<'a> {
    attachments: &'a [Attachment],
    store: &'a Store,
    keys: &'a [PublicKey],
    limits: &'a Limits,
}

impl Examiner<'_> {
    async fn examine(&self, subject: &Digest) -> Verification {
        let mut found = Verification::default();
        for attachment in self.attachments {
            if attachment.subject != *subject {
                continue;
            }
            match attachment.tag.as_deref() {
                Some(tag) if tag.ends_with(".sig") => {
                    self.examine_tagged(attachment, &mut found).await;
                }
                Some(tag) if tag.ends_with(".att") => found.attestations += 1,
                Some(_) => {}
                None => self.examine_referrer(attachment, &mut found).await,
            }
        }
        found
    }

    async fn examine_tagged(&self, attachment: &Attachment, found: &mut Verification) {
        for (layer, signature) in tag_form::signatures_in(&attachment.manifest) {
            let Some(payload) = self.read(layer, found).await else {
                continue;
            };
            let mut keys = self.keys.iter();
            let key = keys.find(|key| key.has_signed(&payload, &signature));
            let statement = SignedClaim::parse(&payload, &attachment.subject);
            found.add(SignatureForm::Tag, key, statement);
        }
    }

    /// The layers decide, since lists of referrers do not all have the right `artifactType`.
    async fn examine_referrer(&self, attachment: &Attachment, found: &mut Verification) {
        let image = attachment.manifest.image().into_iter();
        for layer in image.flat_map(|image| &image.layers) {
            if layer.media_type != bundle_form::LAYER_TYPE {
                continue;
            }
            let Some(bundle) = self.read(layer, found).await else {
                continue;
            };

            match Envelope::parse(&bundle) {
                None => found.bad += 1,
                Some(envelope) if envelope.is_attestation() => found.attestations += 1,
                Some(envelope) => {
                    let key = self.keys.iter().find(|key| envelope.is_signed_by(key));
                    let annotations = envelope.annotations_of(&attachment.subject);
                    let statement = annotations.map(|annotations| SignedClaim {
                        identity: String::new(),
                        annotations,
                    });
                    found.add(SignatureForm::Bundle, key, statement);
                }
            }
        }
    }

    /// `None` if it has been changed or cannot be read, which is noted in `found`.
    async fn read(&self, layer: &Descriptor, found: &mut Verification) -> Option<bytes::Bytes> {
        let content = match self.limits.check(Limit::ConfigBytes, layer.size) {
            Ok(()) => collect(self.store.blob(layer)).await,
            Err(error) => Err(error),
        };
        match content {
            Ok(content) => return Some(content),
            Err(error) if error.kind() == ErrorKind::Corrupt => found.bad += 1,
            Err(error) => found.doubt = Some(error),
        }
        None
    }
}

impl Verification {
    fn add(&mut self, form: SignatureForm, key: Option<&PublicKey>, said: Option<SignedClaim>) {
        let (Some(key), Some(statement)) = (key, said) else {
            self.bad += 1;
            return;
        };
        self.good.push(GoodSignature {
            form,
            key: key.clone(),
            statement,
            covers_children: true,
        });
    }
}

impl NotSigned {
    pub(crate) fn is_cause_of(error: &Error) -> bool {
        error.cause::<Self>().is_some()
    }
}

impl fmt::Display for NotSigned {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("no good signature")
    }
}

impl std::error::Error for NotSigned {}
