//! Signing and verifying one image.

use std::thread;

use serde_json::Value;

use super::{signature_tag, signer};
use crate::support::images::Shelf;
use crate::support::proxy::{Server, reply};
use crate::support::registry::Registry;
use crate::support::versions::publish_base;
use crate::support::{Run, User};

fn verify(user: &User, image: &str) -> Run {
    user.run(&format!("verify {image} --key cosign.pub"))
}

fn raw_manifest(user: &User, image: &str) -> Value {
    let command = format!("inspect --raw --tls-verify=false docker://{image}");
    user.skopeo(&command).ok().json()
}

#[test]
fn each_form_verifies_with_its_key_alone_in_a_registry_and_in_a_layout() {
    let user = signer();
    let registry = Registry::plain();

    for form in ["tag", "bundle"] {
        let name = format!("{}/{form}:v1", registry.host);
        let digest = user.publish(&name);
        user.run(&format!("build --to oci:{form}-layout")).ok();

        for image in [name.clone(), format!("oci:{form}-layout")] {
            verify(&user, &image).exits(1);
            let sign = format!("sign {image} --key cosign.key --identity {name}");
            let signed = user.run(&format!("{sign} --signature-format {form}"));
            assert_eq!(signed.digest(), digest);

            verify(&user, &image).ok().prints(&digest);
            user.run(&format!("verify {image} --key other.pub"))
                .exits(1);
            user.run(&format!("verify {image} --key other.pub --key cosign.pub"))
                .ok();
            user.run(&format!("validate {image}")).ok();
        }
    }
}

#[test]
fn signing_again_adds_nothing() {
    let user = signer();
    let registry = Registry::plain();
    let image = registry.image("v1");
    user.publish(&image);
    let command = format!("sign {image} --key cosign.key --signature-format both");
    user.run(&command).ok();
    let tags = registry.tags("acme");

    user.run(&command).ok().tells("already");

    assert_eq!(registry.tags("acme"), tags);
}

#[test]
fn signers_that_run_at_once_all_keep_their_signatures() {
    let user = signer();
    let registry = Registry::plain();
    let image = registry.image("v1");
    user.publish(&image);

    thread::scope(|scope| {
        for key in ["cosign", "other"] {
            let command = format!("sign {image} --key {key}.key --signature-format both");
            scope.spawn(|| user.run(&{ command }).ok());
        }
    });

    let both = format!("verify {image} --key cosign.pub --key other.pub -o json");
    let signatures = user.run(&both).ok().json()["images"][0]["signatures"].take();
    assert_eq!(signatures.as_array().unwrap().len(), 4);
}

#[test]
fn every_platform_of_an_index_is_signed() {
    let user = signer();
    let registry = Registry::plain();
    let index = publish_base(&registry.host, &["opm"]);

    user.run(&format!("sign {index} --key cosign.key")).ok();

    verify(&user, &index).ok().never_shows("may refuse");
    for child in raw_manifest(&user, &index)["manifests"].as_array().unwrap() {
        let digest = child["digest"].as_str().unwrap();
        verify(&user, &format!("{index}@{digest}")).ok();
    }
}

#[test]
fn a_signature_that_is_moved_or_changed_does_not_count() {
    let user = signer();
    let registry = Registry::plain();
    let (signed, other) = (registry.image("v1"), registry.image("v2"));
    let signed_digest = user.publish(&signed);
    user.write_version("2.0.0");
    let other_digest = user.publish(&other);
    user.run(&format!("sign {signed} --key cosign.key")).ok();

    let mut manifest = raw_manifest(&user, &registry.image(&signature_tag(&signed_digest)));
    let beside_other = registry.image(&signature_tag(&other_digest));
    let shelf = Shelf::At(&beside_other);
    shelf.manifest(&manifest);
    verify(&user, &other).exits(1).tells("1 signature");

    let layer = &mut manifest["layers"][0];
    let payload = std::fs::read_to_string(registry.blob_file(layer["digest"].as_str().unwrap()));
    let payload = payload.unwrap().replace(&signed_digest, &other_digest);
    layer["digest"] = shelf.blob("", payload.as_bytes())["digest"].take();
    shelf.manifest(&manifest);
    verify(&user, &other).exits(1).tells("1 signature");
}

#[test]
fn a_registry_that_will_not_say_is_neither_a_yes_nor_a_no() {
    let user = signer();
    let registry = Registry::plain();
    let image = registry.image("v1");
    user.publish(&image);
    user.run(&format!("sign {image} --key cosign.key")).ok();
    let tags = registry.tags("acme");

    for part in [".sig", "/blobs/", "/referrers/"] {
        let failing = Server::before(&registry, move |request, forward| {
            if request.target().contains(part) {
                reply(503)
            } else {
                forward(request)
            }
        });
        let image = failing.image("v1");

        let run = user.run(&format!(
            "verify {image} --key cosign.pub --retries 0 -o json"
        ));
        assert_eq!(run.exits(2).json()["images"][0]["verified"], Value::Null);
        user.run(&format!("sign {image} --key other.key --retries 0"))
            .exits(2);
    }
    assert_eq!(registry.tags("acme"), tags);
}

#[test]
fn a_signature_that_cannot_be_read_back_is_not_blamed_on_another_signer() {
    let user = signer();
    let registry = Registry::plain();
    user.publish(&registry.image("v1"));
    let withholding = Server::before(&registry, |request, forward| {
        if request.is("GET", "/blobs/sha256:") {
            reply(403)
        } else {
            forward(request)
        }
    });

    let image = withholding.image("v1");
    user.run(&format!("sign {image} --key cosign.key"))
        .fails("cannot be read back")
        .never_shows("no one else");
}

#[test]
fn a_platforms_signature_that_cannot_be_read_is_not_taken_for_missing() {
    let user = signer();
    let registry = Registry::plain();
    let index = publish_base(&registry.host, &["opm"]);
    user.run(&format!("sign {index} --key cosign.key")).ok();

    let (repository, _) = index.rsplit_once(':').unwrap();
    let platform = raw_manifest(&user, &index)["manifests"][0]["digest"].take();
    let signature = format!("{repository}:{}", signature_tag(platform.as_str().unwrap()));
    let payload = raw_manifest(&user, &signature)["layers"][0]["digest"].take();
    let failing = Server::before(&registry, move |request, forward| {
        if request.target().contains(payload.as_str().unwrap()) {
            reply(503)
        } else {
            forward(request)
        }
    });
    let index = index.replace(&registry.host, &failing.host);

    verify(&user, &format!("{index} --retries 0"))
        .ok()
        .tells("a signature of its platform")
        .tells("503");
    let mirror = format!("mirror {index} --to oci:usb --verify-key cosign.pub --retries 0");
    user.run(&mirror).fails("a signature of its platform");
}

#[test]
fn an_identity_can_be_demanded_and_one_that_clusters_refuse_is_told() {
    let user = signer();
    let registry = Registry::plain();
    let image = registry.image("v1");
    let digest = user.publish(&image);
    let by_digest = format!("{}/acme/widget@{digest}", registry.host);

    user.run(&format!("sign {by_digest} --key cosign.key"))
        .ok()
        .tells("matchRepository");
    verify(&user, &image).ok().tells("may refuse");
    verify(&user, &format!("{image} --identity {image}")).exits(1);

    user.run(&format!(
        "sign {by_digest} --key cosign.key --identity {image}"
    ))
    .ok();
    verify(&user, &format!("{image} --identity {image}"))
        .ok()
        .never_shows("may refuse");
}

#[test]
fn build_and_push_sign_what_they_push_or_push_nothing() {
    let user = signer();
    let registry = Registry::plain();
    let [built, pushed] = ["built", "pushed"].map(|name| format!("{}/{name}:v1", registry.host));

    user.run(&format!("build -t {built} --push --sign-key cosign.pub"))
        .fails("cannot sign");
    user.run(&format!("inspect {built}")).exits(2);
    user.run(&format!("build -t {built} --sign-key cosign.key"))
        .fails("push the image");

    user.run(&format!("build -t {built} --push --sign-key cosign.key"))
        .digest();
    user.run(&format!("push {built} {pushed} --sign-key cosign.key"))
        .digest();

    for image in [built, pushed] {
        verify(&user, &format!("{image} --identity {image}")).ok();
    }
}
