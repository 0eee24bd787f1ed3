//! Checks and gathers the pieces of a blob, whichever store they come from.

use bytes::Bytes;
use futures_util::{StreamExt, TryStreamExt, stream};

use crate::base::error::{Error, Result};
use crate::base::reference::Digest;
use crate::oci::image::{Descriptor, DigestVerifier};
use crate::oci::registry::BlobStream;

/// The same pieces, ending in an error unless they have the blob's size and digest.
pub(super) fn verified(pieces: BlobStream, blob: &Descriptor) -> BlobStream {
    let verifier = DigestVerifier::new(&blob.digest, blob.size);

    let checked = stream::try_unfold(
        (pieces, verifier),
        |(mut pieces, mut verifier)| async move {
            let Some(piece) = pieces.try_next().await? else {
                verifier.finish()?;
                return Ok(None);
            };
            verifier.update(&piece)?;
            Ok(Some((piece, (pieces, verifier))))
        },
    );
    checked.boxed()
}

/// A whole blob, in memory.
pub(crate) async fn collect(mut pieces: BlobStream) -> Result<Bytes> {
    let mut whole = Vec::new();
    while let Some(piece) = pieces.try_next().await? {
        whole.extend_from_slice(&piece);
    }
    Ok(whole.into())
}

pub(super) fn missing_blob(digest: &Digest) -> Error {
    Error::corrupt(format!("the image is incomplete: {digest} is missing"))
        .with_help("build, pull or save it again")
}
