//! Signs and verifies images with cosign's keys, and in cosign's two forms.
//!
//! - `keys` sign and verify bytes, and `key_file` keeps a private key under a password.
//! - `tag_form` is what clusters accept, and `bundle_form` what cosign 3 writes by default.
//! - A `place` has an image's signatures. `verify` reads them there, and `sign` adds to them.

mod bundle_form;
mod key_file;
mod keys;
mod place;
mod sign;
pub(crate) mod tag_form;
mod verify;

pub(crate) use key_file::LockedKey;
pub(crate) use keys::{PrivateKey, PublicKey};
pub(crate) use place::{SignaturePlace, manifests_of};
pub(crate) use sign::{WantedSignatures, sign};
pub(crate) use verify::{NotSigned, SignatureForm, Verification, verify};
