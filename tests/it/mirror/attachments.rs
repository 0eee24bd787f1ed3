//! Signatures and referrers in a mirror.
//!
//! The registry has no referrers API, so a proxy plays one that has.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::support::User;
use crate::support::images::{INDEX, MANIFEST, Shelf, descriptor, sha256};
use crate::support::operator::{Operator, digest_of, image_at};
use crate::support::proxy::{Message, Server, reply, request};
use crate::support::registry::Registry;

/// The fallback tag, which lists an image's referrers. Cosign's tags start with it.
pub(super) fn as_tag(image: &Value) -> String {
    digest_of(image).replace(':', "-")
}

/// Pushes an artifact that refers to the subject, and gives its descriptor.
pub(super) fn referrer(repository: &str, subject: &Value, content: &str) -> Value {
    let reference = format!("{repository}:scratch");
    let shelf = Shelf::At(&reference);

    shelf.manifest(&json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST,
        "config": shelf.blob("application/example", b"{}"),
        "layers": [shelf.blob("text/plain", content.as_bytes())],
        "subject": subject,
        "annotations": {"content": content},
    }))
}

/// Writes the subject's fallback tag.
pub(super) fn list_by_tag(repository: &str, subject: &Value, referrers: &[&Value]) {
    let entries: Vec<_> = referrers.iter().map(|entry| (*entry, "")).collect();
    Shelf::At(&format!("{repository}:{}", as_tag(subject))).index(&entries);
}

fn manifest(registry: &Registry, path: &str, name: &str) -> Value {
    let response = request(&format!("GET /v2/{path}/manifests/{name}"))
        .with("accept", format!("{INDEX}, {MANIFEST}"))
        .send_to(&registry.host);
    serde_json::from_slice(&response.body).unwrap()
}

fn digests(descriptors: &Value) -> Vec<String> {
    let descriptors = descriptors.as_array().unwrap();
    descriptors.iter().map(digest_of).collect()
}

/// The digests under the subject's fallback tag.
fn listed(registry: &Registry, path: &str, subject: &Value) -> Vec<String> {
    let list = manifest(registry, path, &as_tag(subject));
    digests(&list["manifests"])
}

/// What is attached to the operator's manager, an index of two platforms.
struct Attached {
    index: Value,
    child: Value,
    /// Refers to the index.
    sbom: Value,
    /// Refers to the child.
    provenance: Value,
    /// Refers to the SBOM.
    countersignature: Value,
    cosign_tags: [String; 3],
}

fn attach_to_manager(source: &Registry) -> Attached {
    let repository = format!("{}/acme/manager", source.host);
    let digest = &source.tags("")["acme/manager:v1"];
    let index = json!({"mediaType": INDEX, "size": 1, "digest": digest});
    let mut child = manifest(source, "acme/manager", "v1")["manifests"][1].clone();
    child.as_object_mut().unwrap().remove("platform");

    let sbom = referrer(&repository, &index, "sbom");
    let provenance = referrer(&repository, &child, "provenance");
    let countersignature = referrer(&repository, &sbom, "signed");
    // This is listed for the index, which is not its subject, so it must stay behind.
    let stray = referrer(&repository, &sbom, "stray");
    list_by_tag(&repository, &index, &[&sbom, &stray]);
    list_by_tag(&repository, &child, &[&provenance]);
    list_by_tag(&repository, &sbom, &[&countersignature]);

    let cosign_tags = [
        format!("{}.sig", as_tag(&index)),
        format!("{}.att", as_tag(&child)),
        format!("{}.sbom", as_tag(&index)),
    ];
    for tag in &cosign_tags {
        image_at(&format!("{repository}:{tag}"), tag);
    }

    Attached {
        index,
        child,
        sbom,
        provenance,
        countersignature,
        cosign_tags,
    }
}

#[test]
fn cosign_tags_and_referrers_follow_an_index_its_children_and_each_other() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let attached = attach_to_manager(&source);
    let command = format!("mirror {} --to {}/m", operator.bundle, target.host);

    user.run(&command).ok();

    for tag in &attached.cosign_tags {
        let name = format!("acme/manager:{tag}");
        assert_eq!(target.tags("m")[&name], source.tags("")[&name]);
    }

    let path = "m/acme/manager";
    for (subject, referrer) in [
        (&attached.index, &attached.sbom),
        (&attached.child, &attached.provenance),
        (&attached.sbom, &attached.countersignature),
    ] {
        assert_eq!(listed(&target, path, subject), [digest_of(referrer)]);
    }

    let list = manifest(&target, path, &as_tag(&attached.index));
    let entry = &list["manifests"][0];
    assert_eq!(entry["artifactType"], "application/example");
    assert_eq!(entry["annotations"], json!({"content": "sbom"}));

    user.run(&command).ok().prints("5 unchanged");
}

#[test]
fn attachments_can_be_left_behind() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    attach_to_manager(&source);

    let command = format!("mirror {} --to {}/bare", operator.bundle, target.host);
    user.run(&format!("{command} --no-attachments")).ok();

    // Five images, one of which is named by both tag and digest.
    assert_eq!(target.tags("bare").len(), 6);
}

#[test]
fn attachments_travel_through_a_directory() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    attach_to_manager(&source);
    let bundle = &operator.bundle;
    let to = &target.host;
    user.run(&format!("mirror {bundle} --to {to}/direct")).ok();

    user.run(&format!("mirror {bundle} --to oci:usb")).ok();
    drop(source);
    user.run(&format!("mirror oci:usb --to {to}/carried"))
        .ok()
        .prints("5 copied");

    assert_eq!(target.tags("carried"), target.tags("direct"));
}

#[test]
fn verifying_finds_a_referrer_that_is_no_longer_listed() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let operator = Operator::publish(&user, &source.host);
    let attached = attach_to_manager(&source);
    let bundle = &operator.bundle;
    let to = &target.host;
    user.run(&format!("mirror {bundle} --to {to}/m --manifests-dir out"))
        .ok();
    drop(source);
    user.run("mirror --verify out").ok();

    list_by_tag(&format!("{to}/m/acme/manager"), &attached.sbom, &[]);

    user.run("mirror --verify out")
        .fails("is not among the referrers");
}

/// Notes each referrer that is pushed through it, and lists them when asked.
pub(super) fn with_referrers_api(registry: &Registry) -> Server {
    let by_subject: Mutex<BTreeMap<String, Vec<Value>>> = Mutex::default();

    Server::before(registry, move |request, forward| {
        let path = request.target().split('?').next().unwrap();
        if let Some((_, subject)) = path.split_once("/referrers/") {
            let referrers = by_subject.lock().unwrap().get(subject).cloned();
            return page_of_referrers(&request, &referrers.unwrap_or_default());
        }

        let body: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let Some(subject) = body["subject"]["digest"].as_str() else {
            return forward(request);
        };
        by_subject
            .lock()
            .unwrap()
            .entry(subject.to_owned())
            .or_default()
            .push(descriptor(MANIFEST, &request.body));
        forward(request).with("oci-subject", subject)
    })
}

/// Each page has one referrer.
fn page_of_referrers(request: &Message, referrers: &[Value]) -> Message {
    let page: usize = match request.parameters("page").first() {
        Some(page) => page.parse().unwrap(),
        None => 0,
    };
    let entries: Vec<&Value> = referrers.iter().skip(page).take(1).collect();
    let index = json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": entries});
    let response = reply(200).with_body(index.to_string());

    let next = page + 1;
    if next < referrers.len() {
        response.with("link", format!(r#"<?page={next}>; rel="next""#))
    } else {
        response
    }
}

#[test]
fn the_referrers_api_is_paged_and_needs_no_fallback_tag() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let from = with_referrers_api(&source);
    let to = with_referrers_api(&target);
    let image = image_at(&from.image("v1"), "one");
    let repository = format!("{}/acme/widget", from.host);
    let mut referrers = Vec::new();
    for content in ["a", "b", "c"] {
        referrers.push(digest_of(&referrer(&repository, &image, content)));
    }
    referrers.sort();

    let command = format!("mirror {} --to {}", from.image("v1"), to.host);
    user.run(&format!("{command} --manifests-dir out")).ok();
    assert_eq!(target.tags("").len(), 1);
    user.run("mirror --verify out").ok();

    // Onward, to a registry without the API, the fallback tag shows what arrived.
    user.run(&format!(
        "mirror {} --to {}/old",
        to.image("v1"),
        target.host
    ))
    .ok();
    assert_eq!(listed(&target, "old/acme/widget", &image), referrers);
}

/// Gives an image of `acme/widget` an SBOM, and gives the SBOM's descriptor.
fn attach_sbom(registry: &Registry, image: &Value) -> Value {
    let repository = format!("{}/acme/widget", registry.host);
    let sbom = referrer(&repository, image, "sbom");
    list_by_tag(&repository, image, &[&sbom]);
    sbom
}

fn answering_referrers_with(registry: &Registry, answer: Message) -> Server {
    Server::before(registry, move |request, forward| {
        if request.is("GET", "/referrers/") {
            return answer.clone();
        }
        forward(request)
    })
}

#[test]
fn each_way_of_lacking_the_api_leads_to_the_fallback_tag() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let image = image_at(&source.image("v1"), "one");
    let sbom = attach_sbom(&source, &image);
    let web_page = Server::start(|_| reply(200).with_body("<html>"));
    let answers = [
        reply(400),
        reply(406),
        reply(200).with_body("{}"),
        reply(303).with("location", format!("http://{}/", web_page.host)),
    ];

    for (number, answer) in answers.into_iter().enumerate() {
        let from = answering_referrers_with(&source, answer);

        let to = format!("{}/{number}", target.host);
        user.run(&format!("mirror {} --to {to}", from.image("v1")))
            .ok();

        let path = format!("{number}/acme/widget");
        assert_eq!(listed(&target, &path, &image), [digest_of(&sbom)]);
    }
}

#[test]
fn a_referrers_api_that_fails_is_not_taken_for_absent() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let image = image_at(&source.image("v1"), "one");
    attach_sbom(&source, &image);
    let broken = answering_referrers_with(&source, reply(503));

    let command = format!("mirror {} --to {}", broken.image("v1"), target.host);
    user.run(&format!("{command} --retries 0"))
        .fails("signatures and referrers");
}

/// Pushes `acme/widget:v1` as an index of one image, with an SBOM.
fn publish_index_with_sbom(source: &Registry) -> Value {
    let reference = source.image("v1");
    let child = image_at(&reference, "one");
    let index = Shelf::At(&reference).index(&[(&child, "linux/amd64")]);

    attach_sbom(source, &index);
    index
}

fn signature_tag(image: &Value) -> String {
    format!("{}.sig", as_tag(image))
}

/// Writes cosign's signature image, which has a layer for each signer.
fn sign(registry: &Registry, image: &Value, signers: &[&str]) -> Value {
    let layers: Vec<Vec<u8>> = signers.iter().map(|name| name.as_bytes().into()).collect();
    Shelf::At(&registry.image(&signature_tag(image))).image(&json!({}), &layers)
}

#[test]
fn the_targets_own_referrers_are_not_lost() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let image = publish_index_with_sbom(&source);
    let repository = format!("{}/acme/widget", target.host);
    let own = referrer(&repository, &image, "approved");
    list_by_tag(&repository, &image, &[&own]);

    user.run(&format!(
        "mirror {} --to {}",
        source.image("v1"),
        target.host
    ))
    .ok();

    assert_eq!(listed(&target, "acme/widget", &image).len(), 2);
}

#[test]
fn the_targets_own_signatures_are_not_lost() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let image = publish_index_with_sbom(&source);
    let tag = signature_tag(&image);
    let command = format!("mirror {} --to {}", source.image("v1"), target.host);

    // A target that has all of the source's signatures is left alone.
    sign(&source, &image, &["vendor"]);
    let both = sign(&target, &image, &["vendor", "ours"]);
    user.run(&command).ok();
    let tags = target.tags("");
    assert_eq!(tags[&format!("acme/widget:{tag}")], digest_of(&both));

    // A later signature is merged in.
    sign(&source, &image, &["vendor", "later"]);
    user.run(&command)
        .ok()
        .never_shows("moves away")
        .prints("1 copied");
    let merged = manifest(&target, "acme/widget", &tag);
    let expected = [sha256(b"vendor"), sha256(b"later"), sha256(b"ours")];
    assert_eq!(digests(&merged["layers"]), expected);

    user.run(&command)
        .ok()
        .never_shows("moves away")
        .prints("1 unchanged");
}

/// With oc-mirror's scheme the fallback tag is the image, whose children are no referrers.
#[test]
fn an_image_under_its_own_fallback_tag_is_not_taken_for_a_list_of_referrers() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let image = publish_index_with_sbom(&source);
    sign(&source, &image, &["vendor", "later"]);
    let pinned = format!("acme/widget@{}", digest_of(&image));
    let to = format!("{}/oc", target.host);

    let command = format!("mirror {}/{pinned} --to {to}", source.host);
    user.run(&format!("{command} --keeper-tags oc-mirror"))
        .ok()
        .tells("cannot be listed");
    let fallback = format!("acme/widget:{}", as_tag(&image));
    assert_eq!(target.tags("oc")[&fallback], digest_of(&image));

    let onward = user.run(&format!("mirror {to}/{pinned} --to oci:out -o json"));
    let report = onward.ok().json();
    let attachments = report["images"][0]["attachments"].as_array().unwrap();
    assert_eq!(attachments.len(), 1, "only the signature");
}
