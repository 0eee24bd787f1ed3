//! `keygen`, `sign` and `verify`, and the flags that sign and verify on the way.

mod images;
mod keys;
mod mirror;

use crate::support::User;

/// A user with the keys `cosign.key` and `other.key`, and their password in the environment.
fn signer() -> User {
    let user = User::new().with("OLM_BUNDLE_KEY_PASSWORD", "open sesame");
    user.run("keygen").ok();
    user.run("keygen other").ok();
    user
}

fn signature_tag(digest: &str) -> String {
    format!("{}.sig", digest.replace(':', "-"))
}
