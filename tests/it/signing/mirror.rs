//! `mirror --verify-key` and `--sign-key`.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::signer;
use crate::support::User;
use crate::support::catalogs::{objects, publish};
use crate::support::operator::Operator;
use crate::support::registry::Registry;

const FILTER: &str = "--package other";

/// What `out/policy.json` demands of a repository.
fn demand_on(user: &User, repository: &str) -> Value {
    let policy: Value = serde_json::from_str(&user.read("out/policy.json")).unwrap();
    policy["transports"]["docker"][repository][0].clone()
}

#[test]
fn a_source_that_the_key_has_not_signed_is_not_copied_and_nor_are_its_images() {
    let user = signer();
    let (source, target) = (Registry::plain(), Registry::plain());
    let operator = Operator::publish(&user, &source.host);
    let bundle = &operator.bundle;
    user.run(&format!("sign {bundle} --key other.key")).ok();
    user.write(
        "mapping.txt",
        format!("{bundle}={}/m/mapped:v1", target.host),
    );
    let to = format!("--to {}/m --verify-key cosign.pub", target.host);

    for sources in [
        bundle,
        &format!("{bundle} --no-related"),
        &format!("{bundle} --no-attachments"),
        &operator.proxy,
        "mapping.txt",
    ] {
        user.run(&format!("mirror {sources} {to}"))
            .exits(1)
            .tells("not signed");
    }
    assert!(target.tags("m").is_empty());

    user.run(&format!("sign {bundle} --key cosign.key")).ok();
    user.run(&format!("mirror {bundle} {to}"))
        .ok()
        .tells("covers 2 images, named by tag");
}

#[test]
fn a_rebuilt_catalog_is_signed_once_under_the_mirrors_name() {
    let user = signer();
    let (source, target) = (Registry::plain(), Registry::plain());
    let catalog = publish(&source.host, &objects(&source.host));
    let repository = format!("{}/acme/index", target.host);
    let copy = format!("{repository}:v4.19");
    let command = format!(
        "mirror {catalog} {FILTER} --to {} --sign-key cosign.key --manifests-dir out",
        target.host
    );

    user.run(&command).ok();

    let verify = format!("verify {copy} --identity {copy} --key");
    user.run(&format!("{verify} cosign.pub"))
        .ok()
        .never_shows("may refuse");
    assert_eq!(
        demand_on(&user, &repository),
        json!({
            "type": "sigstoreSigned",
            "keyData": BASE64_STANDARD.encode(user.read("cosign.pub")),
            "signedIdentity": {"type": "matchRepoDigestOrExact"},
        })
    );
    user.run("mirror --verify out").ok();

    user.run(&format!("sign {copy} --key other.key")).ok();
    let tags = target.tags("acme");
    user.run(&command).ok().prints("3 unchanged");
    assert_eq!(target.tags("acme"), tags);
    user.run(&format!("{verify} other.pub")).ok();
}

#[test]
fn a_catalog_that_is_signed_before_an_air_gap_is_verified_after_it() {
    let user = signer();
    let (source, target) = (Registry::plain(), Registry::plain());
    let catalog = publish(&source.host, &objects(&source.host));
    let repository = format!("{}/acme/index", target.host);
    user.run(&format!(
        "mirror {catalog} {FILTER} --to oci-archive:usb.tar --sign-key cosign.key"
    ))
    .ok();
    let import = format!("mirror oci-archive:usb.tar --to {}", target.host);

    user.run(&format!("{import} --verify-key other.pub"))
        .exits(1);
    assert!(target.tags("acme").is_empty() && target.tags("other").is_empty());

    user.run(&format!(
        "{import} --verify-key cosign.pub --manifests-dir out"
    ))
    .ok();
    assert_eq!(
        demand_on(&user, &repository)["signedIdentity"],
        json!({
            "type": "remapIdentity",
            "prefix": repository,
            "signedPrefix": format!("{}/acme/index", source.host),
        })
    );

    user.run(&format!("{import} --sign-key other.key")).ok();
    for key in ["cosign", "other"] {
        user.run(&format!("verify {repository}:v4.19 --key {key}.pub"))
            .ok();
    }
}

#[test]
fn an_image_can_be_signed_in_a_mirror_directory() {
    let user = signer();
    let (source, target) = (Registry::plain(), Registry::plain());
    let bundle = Operator::publish(&user, &source.host).bundle;
    user.run(&format!("mirror {bundle} --to oci:usb")).ok();
    let import = format!(
        "mirror oci:usb --to {} --verify-key cosign.pub",
        target.host
    );
    user.run(&import).exits(1);

    user.run(&format!(
        "sign oci:usb:{bundle} --key cosign.key --signature-format both"
    ))
    .ok();

    user.run(&import).ok();
    let copy = bundle.replace(&source.host, &target.host);
    user.run(&format!("verify {copy} --key cosign.pub"))
        .ok()
        .prints("Sigstore bundle")
        .tells("remapIdentity");
}
