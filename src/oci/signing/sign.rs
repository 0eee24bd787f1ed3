//! Adds signatures to an image, and keeps those that it has.

use std::collections::BTreeMap;
use std::slice;
use std::time::{Duration, Instant};

use futures_util::future::try_join_all;
use serde_json::Value;

use super::bundle_form;
use super::keys::PrivateKey;
use super::place::{SignaturePlace, manifests_of};
use super::tag_form::{self, SignedClaim};
use super::verify::{SignatureForm, Verification, verify};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::limits::Limits;
use crate::base::reference::Reference;
use crate::oci::image::Descriptor;
use crate::oci::store::Resolved;
use crate::oci::store::attachments::Attachment;

/// How often a signature is written, if other signers keep writing over it.
const MOST_WRITES: u32 = 10;
const SHORTEST_WAIT: Duration = Duration::from_millis(100);

/// What the signatures are to say.
pub(crate) struct WantedSignatures {
    /// The tag form has a signature for each. With none, that form is not written.
    pub(crate) identities: Vec<Reference>,
    pub(crate) has_bundle_form: bool,
    pub(crate) annotations: BTreeMap<String, Value>,
}

/// Signs an image, and each manifest below it. Returns whether any signature was missing.
pub(crate) async fn sign(
    image: &Resolved,
    place: &SignaturePlace,
    claims: &WantedSignatures,
    key: &PrivateKey,
    limits: &Limits,
) -> Result<bool> {
    let manifests = manifests_of(image, limits).await?;
    let jobs = manifests.iter().map(|subject| {
        let job = SigningJob {
            subject,
            place,
            claims,
            key,
            limits,
        };
        job.run()
    });
    Ok(try_join_all(jobs).await?.contains(&true))
}

struct SigningJob<'a> {
    subject: &'a Descriptor,
    place: &'a SignaturePlace,
    claims: &'a WantedSignatures,
    key: &'a PrivateKey,
    limits: &'a Limits,
}

impl SigningJob<'_> {
    /// A registry has no way to replace a tag only if it is unchanged. So a signer that read the
    /// tag before this one wrote may still write over it. This waits for such a signer, which takes
    /// about as long as this one did, and then looks again.
    async fn run(self) -> Result<bool> {
        for writes in 0..MOST_WRITES {
            let started = Instant::now();
            if !self.write_what_is_missing().await? {
                return Ok(writes > 0);
            }
            let wait = (started.elapsed() * 2).max(SHORTEST_WAIT);
            tokio::time::sleep(wait.mul_f64(1.0 + fastrand::f64())).await;
        }

        // It may be there all the same, if the registry does not let it be read.
        let (_, found) = self.look().await?;
        if let Some(doubt) = found.doubt {
            return Err(doubt.about("the signature was written, but cannot be read back"));
        }

        let message = format!(
            "the signature of {} was written {MOST_WRITES} times, and is still not there",
            self.subject.digest
        );
        Err(Error::new(ErrorKind::Network, message)
            .with_help("sign again when no one else is signing this image"))
    }

    /// What is attached to the subject now, and which of that is this key's signature.
    async fn look(&self) -> Result<(Vec<Attachment>, Verification)> {
        let subjects = slice::from_ref(self.subject);
        let keys = slice::from_ref(&self.key.public);

        let attached = self.place.attached_to(subjects, self.limits).await?;
        let found = verify(subjects, &attached, &self.place.store(), keys, self.limits).await;
        Ok((attached, found))
    }

    /// Returns whether anything was.
    async fn write_what_is_missing(&self) -> Result<bool> {
        let place = self.place;
        let digest = &self.subject.digest;

        let (attached, found) = self.look().await?;
        let lacks = |form, statement: &SignedClaim| {
            let mut good = found.good.iter();
            !good.any(|one| one.form == form && one.statement == *statement)
        };

        let annotations = &self.claims.annotations;
        let identities = self.claims.identities.iter();
        let missing: Vec<SignedClaim> = identities
            .map(|name| SignedClaim::of(name, annotations))
            .filter(|statement| lacks(SignatureForm::Tag, statement))
            .collect();
        if !missing.is_empty() {
            let tag = tag_form::tag_of(digest);
            let earlier = attached.iter().find(|one| one.tag.as_ref() == Some(&tag));
            let earlier = earlier.map(|attachment| &attachment.manifest);

            let new = tag_form::signed(earlier, digest, &missing, self.key)?;
            place.put_blobs(&new).await?;
            place.put_tagged(&new.manifest, &tag).await?;
        }

        let nameless = SignedClaim {
            identity: String::new(),
            annotations: annotations.clone(),
        };
        let lacks_bundle = self.claims.has_bundle_form && lacks(SignatureForm::Bundle, &nameless);
        if lacks_bundle {
            let new = bundle_form::signed(self.subject, annotations, self.key)?;
            place.put_blobs(&new).await?;
            place.put_referrer(&new.manifest, digest).await?;
        }
        Ok(lacks_bundle || !missing.is_empty())
    }
}
