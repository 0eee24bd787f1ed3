//! A mirror whose requests are refused. Its result is whole, or it says so and exits with 2.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use super::attachments::{as_tag, list_by_tag, referrer, with_referrers_api};
use crate::support::images::{MANIFEST, Shelf};
use crate::support::operator::{digest_of, keeper};
use crate::support::proxy::{Message, Server, reply, request};
use crate::support::registry::Registry;
use crate::support::{Run, User};

const REFUSALS: [u16; 5] = [401, 403, 405, 412, 500];

/// A proxy that refuses the requests with one name, and notes the names of all.
struct Gate {
    proxy: Server,
    refusal: Arc<Mutex<Option<Refusal>>>,
}

#[derive(Clone, Debug)]
struct Refusal {
    name: String,
    status: u16,
}

/// What a request asks for, in the same words in every run. HEAD and GET are one, so that a
/// refused question stays refused however it is put.
fn name_of(request: &Message) -> String {
    let (method, target) = request.line.split_once(' ').unwrap();
    let path = target.split('?').next().unwrap();
    let (_, in_repository) = path.split_once("/widget/").unwrap_or(("", path));

    if in_repository.starts_with("blobs/uploads/") {
        let digest = request.parameters("digest").concat();
        return format!("{method} upload {digest}");
    }
    format!("{} {in_repository}", method.replace("HEAD", "GET"))
}

impl Gate {
    fn before(host: &str) -> Self {
        let refusal: Arc<Mutex<Option<Refusal>>> = Arc::default();

        let shared = refusal.clone();
        let upstream = host.to_owned();
        let proxy = Server::start(move |request| {
            let refusal = shared.lock().unwrap().clone();
            match refusal {
                Some(refusal) if refusal.name == name_of(&request) => reply(refusal.status),
                _ => request.send_to(&upstream),
            }
        });
        Self { proxy, refusal }
    }

    fn names_seen(&self) -> BTreeSet<String> {
        self.proxy.take().iter().map(name_of).collect()
    }

    fn refusing<T>(&self, name: &str, status: u16, work: impl FnOnce() -> T) -> T {
        let name = name.to_owned();
        *self.refusal.lock().unwrap() = Some(Refusal { name, status });
        let result = work();
        *self.refusal.lock().unwrap() = None;
        result
    }
}

/// A source with the referrers API and a target without. The image has a signature and an SBOM.
/// The target has an older image under its tag, and a signature and a referrer of its own.
struct Scene {
    user: User,
    _source: Registry,
    target: Registry,
    from: Gate,
    to: Gate,
    image: Value,
    runs: usize,
}

impl Scene {
    fn new() -> Self {
        let source = Registry::plain();
        let target = Registry::plain();
        let with_api = with_referrers_api(&source);
        let repository = format!("{}/acme/widget", with_api.host);

        let image = small_image(&format!("{repository}:v1"), &["new"]);
        small_image(&format!("{repository}:{}.sig", as_tag(&image)), &["vendor"]);
        referrer(&repository, &image, "sbom");

        let template = format!("{}/template/acme/widget", target.host);
        small_image(&format!("{template}:v1"), &["old"]);
        small_image(&format!("{template}:{}.sig", as_tag(&image)), &["ours"]);
        list_by_tag(
            &template,
            &image,
            &[&referrer(&template, &image, "approved")],
        );

        Self {
            user: User::new(),
            from: Gate::before(&with_api.host),
            to: Gate::before(&target.host),
            _source: source,
            target,
            image,
            runs: 0,
        }
    }

    /// Gives the target a new repository in its first state, and returns its prefix.
    fn fresh_prefix(&mut self) -> String {
        self.runs += 1;
        let prefix = format!("run{}", self.runs);
        self.target.copy_repositories("template", &prefix);
        prefix
    }

    fn mirror(&self, prefix: &str) -> Run {
        self.user.run(&format!(
            "mirror {} --to {}/{prefix} --manifests-dir {prefix} --retries 0",
            self.from.proxy.image("v1"),
            self.to.proxy.host
        ))
    }

    fn verify(&self, prefix: &str) -> Run {
        self.user
            .run(&format!("mirror --verify {prefix} --retries 0"))
    }

    /// Every way in which a run with one refusal may end. `whole` are the tags of a good run.
    #[track_caller]
    fn check(&self, run: Run, prefix: &str, whole: &BTreeMap<String, String>, refusal: &Refusal) {
        let tags = self.target.tags(prefix);
        if run.status == Some(0) {
            assert_eq!(&tags, whole, "{refusal:?}");
            return;
        }
        run.fails(&refusal.status.to_string())
            .tells("acme/widget:v1");

        // What the target had is still there, or has been taken into what it should have.
        for (tag, old) in self.target.tags("template") {
            let is_kept = tags.values().any(|digest| *digest == old);
            assert!(is_kept || tags[&tag] == whole[&tag], "{tag} {refusal:?}");
        }
        // With an unread source there is no image to record.
        let has_record = self
            .user
            .read(&format!("{prefix}/record.json"))
            .contains("widget");
        if has_record && tags != *whole {
            self.verify(prefix).exits(2);
        }
    }

    /// Refuses each request to one side in turn.
    fn refuse_each(&mut self, side: fn(&Self) -> &Gate) {
        let prefix = self.fresh_prefix();
        self.mirror(&prefix).ok();
        let whole = self.target.tags(&prefix);
        let names = side(self).names_seen();
        assert!(names.len() > 10, "{names:#?}");

        for name in names {
            for status in REFUSALS {
                let prefix = self.fresh_prefix();
                let run = side(self).refusing(&name, status, || self.mirror(&prefix));

                let name = name.clone();
                self.check(run, &prefix, &whole, &Refusal { name, status });
            }
        }
    }
}

fn small_image(reference: &str, layers: &[&str]) -> Value {
    let layers: Vec<Vec<u8>> = layers.iter().map(|layer| layer.as_bytes().into()).collect();
    Shelf::At(reference).image(&json!({}), &layers)
}

#[test]
fn with_any_request_to_the_source_refused_the_mirror_is_whole_or_fails() {
    Scene::new().refuse_each(|scene| &scene.from);
}

#[test]
fn with_any_request_to_the_target_refused_the_mirror_is_whole_or_fails() {
    Scene::new().refuse_each(|scene| &scene.to);
}

#[test]
fn with_any_request_refused_nothing_is_verified() {
    let mut scene = Scene::new();
    let prefix = scene.fresh_prefix();
    scene.mirror(&prefix).ok();
    scene.to.names_seen();
    scene.verify(&prefix).ok();

    for name in scene.to.names_seen() {
        for status in REFUSALS {
            let run = scene.to.refusing(&name, status, || scene.verify(&prefix));
            run.fails(&status.to_string());
        }
    }
}

#[test]
fn verifying_finds_a_signature_that_has_been_written_over() {
    let mut scene = Scene::new();
    let prefix = scene.fresh_prefix();
    scene.mirror(&prefix).ok();

    let tag = format!("{}.sig", as_tag(&scene.image));
    let signatures = format!("{}/{prefix}/acme/widget:{tag}", scene.target.host);
    small_image(&signatures, &["ours", "later", "vendor"]);
    scene.verify(&prefix).ok();

    small_image(&signatures, &["ours", "later"]);
    scene.verify(&prefix).fails(&format!("the tag {tag} lacks"));
}

/// Refuses every question about a repository until that holds a manifest.
fn secretive(registry: &Registry) -> Server {
    let known: Mutex<BTreeSet<String>> = Mutex::default();

    Server::before(registry, move |request, forward| {
        let (repository, _) = request.target().split_once("/widget/").unwrap();
        let repository = repository.to_owned();
        if request.is("PUT", "/manifests/") {
            known.lock().unwrap().insert(repository.clone());
        }

        let is_question = request.is("HEAD", "") || request.is("GET", "");
        if is_question && !known.lock().unwrap().contains(&repository) {
            return reply(403);
        }
        forward(request)
    })
}

#[test]
fn a_target_that_speaks_only_of_repositories_that_exist_gets_everything() {
    let scene = Scene::new();
    let to = secretive(&scene.target);
    let command = format!("mirror {} --to {}", scene.from.proxy.image("v1"), to.host);

    scene
        .user
        .run(&format!("{command}/new --dry-run"))
        .ok()
        .prints("create")
        .tells("would not say what it has in 1 of its repositories");
    scene
        .user
        .run(&format!("{command}/new --manifests-dir out"))
        .ok();
    scene.verify("out").ok();
}

#[test]
fn what_a_target_shows_only_on_the_second_question_is_kept() {
    let mut scene = Scene::new();
    let plain = scene.fresh_prefix();
    scene.mirror(&plain).ok();

    let prefix = scene.fresh_prefix();
    let to = secretive(&scene.target);
    let image = scene.from.proxy.image("v1");
    scene
        .user
        .run(&format!("mirror {image} --to {}/{prefix}", to.host))
        .ok()
        .tells("v1 moves away from");

    assert_eq!(scene.target.tags(&prefix), scene.target.tags(&plain));
}

/// As Harbor does under a policy on signatures or vulnerabilities.
fn withholding(registry: &Registry) -> Server {
    let upstream = registry.host.clone();
    Server::start(move |question| {
        let is_read = question.is("HEAD", "/manifests/") || question.is("GET", "/manifests/");
        let head = request(&format!("HEAD {}", question.target())).with("accept", MANIFEST);
        if is_read && head.send_to(&upstream).line == "200" {
            return reply(412);
        }
        question.send_to(&upstream)
    })
}

#[test]
fn a_withheld_tag_is_written_again_only_if_it_spells_the_digest() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let to = withholding(&target);
    let digest = digest_of(&small_image(&source.image("v1"), &["one"]));
    let pinned = format!(
        "mirror {}/acme/widget@{digest} --to {}",
        source.host, to.host
    );
    let tagged = format!("mirror {} --to {}", source.image("v1"), to.host);

    user.run(&pinned).ok();
    user.run(&pinned).ok();
    user.run(&tagged).ok();
    user.run(&tagged)
        .fails("the tag v1 is not written")
        .tells("a policy of the registry");

    assert_eq!(
        target.tags("")[&format!("acme/widget:{}", keeper(&digest))],
        digest
    );
}

/// As Harbor did before it had the API.
#[test]
fn a_registry_that_refuses_every_unknown_path_lacks_the_referrers_api() {
    let user = User::new();
    let source = Registry::plain();
    let repository = format!("{}/acme/widget", source.host);
    let image = small_image(&source.image("v1"), &["one"]);
    let sbom = referrer(&repository, &image, "sbom");
    list_by_tag(&repository, &image, &[&sbom]);
    let from = Server::before(&source, |request, forward| {
        let target = request.target();
        if target == "/v2/" || target.contains("/manifests/") || target.contains("/blobs/") {
            forward(request)
        } else {
            reply(401)
        }
    });

    user.run(&format!("mirror {} --to oci:out", from.image("v1")))
        .ok()
        .tells("only those under fallback tags are found");

    assert!(user.read("out/index.json").contains(&digest_of(&sbom)));
}

#[test]
fn a_bundle_whose_config_cannot_be_read_is_not_copied_as_a_plain_image() {
    let user = User::new();
    let source = Registry::plain();
    let image = source.image("v1");
    user.publish(&image);

    user.run(&format!(
        "mirror {image} --to oci:out --limit config-bytes=100"
    ))
    .fails("the limit `config-bytes`");
}
