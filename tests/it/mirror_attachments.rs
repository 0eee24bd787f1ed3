//! Signatures and referrers in a mirror. The registry has no referrers API, so a proxy plays one that has.

use std::collections::BTreeMap;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::mirror::published;
use crate::support::User;
use crate::support::images::{INDEX, MANIFEST, Shelf, descriptor, sha256};
use crate::support::operator::{digest_of, image_at};
use crate::support::proxy::{Server, reply, request};
use crate::support::registry::Registry;

fn as_tag(image: &Value) -> String {
    digest_of(image).replace(':', "-")
}

fn referrer(repository: &str, subject: &Value, content: &str) -> Value {
    let reference = format!("{repository}:scratch");
    let shelf = Shelf::At(&reference);
    let (config, layer) = (
        shelf.blob("application/example", b"{}"),
        shelf.blob("text/plain", content.as_bytes()),
    );
    shelf.manifest(&json!({
        "schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": [layer], "subject": subject,
        "annotations": {"content": content},
    }))
}

fn list_by_tag(repository: &str, subject: &Value, referrers: &[&Value]) {
    Shelf::At(&format!("{repository}:{}", as_tag(subject)))
        .index(&Vec::from_iter(referrers.iter().map(|entry| (*entry, ""))));
}

fn manifest(registry: &Registry, path: &str, name: &str) -> Value {
    let asked = request(&format!("GET /v2/{path}/manifests/{name}"))
        .with("accept", format!("{INDEX}, {MANIFEST}"));
    serde_json::from_slice(&asked.send_to(&registry.host).body).unwrap()
}

fn listed(registry: &Registry, path: &str, subject: &Value) -> Vec<String> {
    let list = manifest(registry, path, &as_tag(subject));
    list["manifests"]
        .as_array()
        .into_iter()
        .flatten()
        .map(digest_of)
        .collect()
}

/// Lists one referrer on each page.
fn with_referrers_api(registry: &Registry) -> Server {
    let lists: Mutex<BTreeMap<String, Vec<Value>>> = Mutex::default();
    Server::before(registry, move |asked, forward| {
        if let Some((_, subject)) = asked
            .target()
            .split('?')
            .next()
            .unwrap()
            .split_once("/referrers/")
        {
            let page: usize = asked
                .parameters("page")
                .first()
                .map_or(0, |page| page.parse().unwrap());
            let all = lists
                .lock()
                .unwrap()
                .get(subject)
                .cloned()
                .unwrap_or_default();
            let index = json!({"schemaVersion": 2, "mediaType": INDEX, "manifests": Vec::from_iter(all.get(page))});
            let answer = reply(200).with_body(index.to_string());
            return if page + 1 < all.len() {
                answer.with("link", format!("<?page={}>; rel=\"next\"", page + 1))
            } else {
                answer
            };
        }
        let body: Value = serde_json::from_slice(&asked.body).unwrap_or_default();
        let Some(subject) = body["subject"]["digest"].as_str() else {
            return forward(asked);
        };
        lists
            .lock()
            .unwrap()
            .entry(subject.to_owned())
            .or_default()
            .push(descriptor(MANIFEST, &asked.body));
        forward(asked).with("oci-subject", subject)
    })
}

#[test]
fn cosign_tags_and_referrers_follow_an_index_its_children_and_each_other() {
    let (user, source, target, operator) = published();
    let (path, repository) = ("acme/manager", format!("{}/acme/manager", source.host));
    let index =
        json!({"mediaType": INDEX, "size": 1, "digest": source.tags("")["acme/manager:v1"]});
    let mut child = manifest(&source, path, "v1")["manifests"][1].clone();
    child.as_object_mut().unwrap().remove("platform");
    let (sbom, provenance) = (
        referrer(&repository, &index, "sbom"),
        referrer(&repository, &child, "provenance"),
    );
    let (countersignature, stranger) = (
        referrer(&repository, &sbom, "signed"),
        referrer(&repository, &sbom, "stray"),
    );
    list_by_tag(&repository, &index, &[&sbom, &stranger]);
    list_by_tag(&repository, &child, &[&provenance]);
    list_by_tag(&repository, &sbom, &[&countersignature]);
    let tags = [
        format!("{}.sig", as_tag(&index)),
        format!("{}.att", as_tag(&child)),
        format!("{}.sbom", as_tag(&index)),
    ];
    tags.iter()
        .for_each(|tag| _ = image_at(&format!("{repository}:{tag}"), tag));

    user.run(&format!(
        "mirror {} --to {}/bare --no-attachments",
        operator.bundle, target.host
    ))
    .ok();
    assert_eq!(target.tags("bare").len(), 6);
    let command = format!(
        "mirror {} --to {}/direct --manifests-dir out",
        operator.bundle, target.host
    );
    user.run(&command).ok();
    for tag in tags.map(|tag| format!("{path}:{tag}")) {
        assert_eq!(target.tags("direct")[&tag], source.tags("")[&tag]);
    }
    for (subject, referrer) in [
        (&index, &sbom),
        (&child, &provenance),
        (&sbom, &countersignature),
    ] {
        assert_eq!(
            listed(&target, "direct/acme/manager", subject),
            [digest_of(referrer)]
        );
    }
    let entry = &manifest(&target, "direct/acme/manager", &as_tag(&index))["manifests"][0];
    assert_eq!(
        (&entry["artifactType"], &entry["annotations"]),
        (&json!("application/example"), &json!({"content": "sbom"}))
    );
    user.run(&command).ok().prints("5 unchanged");

    user.run(&format!("mirror {} --to oci:usb", operator.bundle))
        .ok();
    drop(source);
    user.run(&format!("mirror oci:usb --to {}/carried", target.host))
        .ok()
        .prints("5 copied");
    assert_eq!(target.tags("carried"), target.tags("direct"));
    user.run("mirror --verify out").ok();
    list_by_tag(&format!("{}/direct/acme/manager", target.host), &sbom, &[]);
    user.run("mirror --verify out")
        .fails("is not among the referrers");
}

#[test]
fn the_referrers_api_is_paged_and_needs_no_fallback_tag() {
    let (user, source, target) = (User::new(), Registry::plain(), Registry::plain());
    let (from, to) = (with_referrers_api(&source), with_referrers_api(&target));
    let (image, repository) = (
        image_at(&from.image("v1"), "one"),
        format!("{}/acme/widget", from.host),
    );
    let mut referrers =
        ["a", "b", "c"].map(|content| digest_of(&referrer(&repository, &image, content)));
    referrers.sort();
    user.run(&format!(
        "mirror {} --to {} --manifests-dir out",
        from.image("v1"),
        to.host
    ))
    .ok();
    assert_eq!(target.tags("").len(), 1);
    user.run("mirror --verify out").ok();
    user.run(&format!(
        "mirror {} --to {}/old",
        to.image("v1"),
        target.host
    ))
    .ok();
    assert_eq!(listed(&target, "old/acme/widget", &image), referrers);
}

#[test]
fn each_way_of_lacking_the_api_leads_to_the_fallback_tag() {
    let (user, source, target) = (User::new(), Registry::plain(), Registry::plain());
    let (image, repository) = (
        image_at(&source.image("v1"), "one"),
        format!("{}/acme/widget", source.host),
    );
    let sbom = referrer(&repository, &image, "sbom");
    list_by_tag(&repository, &image, &[&sbom]);
    let page = Server::start(|_| reply(200).with_body("<html>"));
    let redirect = reply(303).with("location", format!("http://{}/", page.host));
    for (number, answer) in [reply(400), reply(406), reply(200).with_body("{}"), redirect]
        .into_iter()
        .enumerate()
    {
        let from = Server::before(&source, move |asked, forward| {
            if asked.is("GET", "/referrers/") {
                answer.clone()
            } else {
                forward(asked)
            }
        });
        user.run(&format!(
            "mirror {} --to {}/{number}",
            from.image("v1"),
            target.host
        ))
        .ok();
        assert_eq!(
            listed(&target, &format!("{number}/acme/widget"), &image),
            [digest_of(&sbom)]
        );
    }
    let broken = Server::before(&source, |asked, forward| {
        if asked.is("GET", "/referrers/") {
            reply(503)
        } else {
            forward(asked)
        }
    });
    user.run(&format!(
        "mirror {} --to {} --retries 0",
        broken.image("v1"),
        target.host
    ))
    .fails("signatures and referrers");
}

#[test]
fn what_the_target_has_under_those_tags_is_not_lost() {
    let (user, source, target) = (User::new(), Registry::plain(), Registry::plain());
    let (theirs, ours) = (
        format!("{}/acme/widget", source.host),
        format!("{}/acme/widget", target.host),
    );
    let image = Shelf::At(&source.image("v1"))
        .index(&[(&image_at(&source.image("v1"), "one"), "linux/amd64")]);
    let sbom = referrer(&theirs, &image, "sbom");
    list_by_tag(&theirs, &image, &[&sbom]);
    let own = referrer(&ours, &image, "approved");
    list_by_tag(&ours, &image, &[&own]);
    let signature = format!("{}.sig", as_tag(&image));
    Shelf::At(&source.image(&signature)).image(&json!({}), &[b"vendor".to_vec()]);
    let both = Shelf::At(&target.image(&signature))
        .image(&json!({}), &[b"vendor".to_vec(), b"ours".to_vec()]);
    user.run(&format!(
        "mirror {} --to {}",
        source.image("v1"),
        target.host
    ))
    .ok();
    assert_eq!(listed(&target, "acme/widget", &image).len(), 2);
    assert_eq!(
        target.tags("")[&format!("acme/widget:{signature}")],
        digest_of(&both)
    );

    Shelf::At(&source.image(&signature))
        .image(&json!({}), &[b"vendor".to_vec(), b"later".to_vec()]);
    let again = || {
        user.run(&format!(
            "mirror {} --to {}",
            source.image("v1"),
            target.host
        ))
        .ok()
        .never_shows("moves away")
    };
    again().prints("1 copied");
    let held = manifest(&target, "acme/widget", &signature)["layers"]
        .as_array()
        .unwrap()
        .clone();
    assert_eq!(
        Vec::from_iter(held.iter().map(digest_of)),
        ["vendor", "later", "ours"].map(|text| sha256(text.as_bytes()))
    );
    again().prints("1 unchanged");

    // With oc-mirror's scheme the fallback tag is the image, whose children are no referrers.
    let pinned = format!("acme/widget@{}", digest_of(&image));
    user.run(&format!(
        "mirror {}/{pinned} --to {}/oc --keeper-tags oc-mirror",
        source.host, target.host
    ))
    .ok()
    .tells("cannot be listed");
    assert_eq!(
        target.tags("oc")[&format!("acme/widget:{}", as_tag(&image))],
        digest_of(&image)
    );
    let onward = user
        .run(&format!(
            "mirror {}/oc/{pinned} --to oci:out -o json",
            target.host
        ))
        .ok()
        .json();
    assert_eq!(
        onward["images"][0]["attachments"].as_array().unwrap().len(),
        1
    );
}
