//! What a mirror asks of each registry, and what it spares them.

use std::collections::BTreeSet;
use std::sync::{Condvar, Mutex};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};

use crate::support::User;
use crate::support::images::{Layer, Shelf, sha256};
use crate::support::operator::{Operator, digest_of, image_at};
use crate::support::proxy::{Message, Server, reply, request};
use crate::support::registry::Registry;

/// A registry behind a proxy that records.
struct Watched {
    proxy: Server,
    registry: Registry,
}

impl Watched {
    fn start() -> Self {
        let registry = Registry::plain();
        let proxy = Server::watching(&registry);
        Self { proxy, registry }
    }
}

/// A published operator, on its way between two watched registries.
struct Route {
    user: User,
    source: Watched,
    target: Watched,
    operator: Operator,
}

/// What one run reported, and the requests that it sent.
struct Traffic {
    report: Value,
    to_source: Vec<Message>,
    to_target: Vec<Message>,
}

impl Route {
    fn new() -> Self {
        let user = User::new();
        let source = Watched::start();
        let operator = Operator::publish(&user, &source.proxy.host);
        source.proxy.take();

        Self {
            user,
            source,
            target: Watched::start(),
            operator,
        }
    }

    #[track_caller]
    fn mirror(&self, arguments: &str) -> Traffic {
        let bundle = &self.operator.bundle;
        let to = &self.target.proxy.host;
        let command = format!("mirror {bundle} --to {to} --no-attachments -o json {arguments}");

        Traffic {
            report: self.user.run(&command).ok().json(),
            to_source: self.source.proxy.take(),
            to_target: self.target.proxy.take(),
        }
    }
}

#[test]
fn a_dry_run_lists_the_new_repositories_and_only_reads() {
    let plan = Route::new().mirror("--dry-run");

    assert_eq!(plan.report["new_repositories"].as_array().unwrap().len(), 5);
    for request in plan.to_target {
        let is_read = request.is("HEAD", "") || request.is("GET", "");
        assert!(is_read, "{}", request.line);
    }
}

#[test]
fn nothing_is_read_twice() {
    let run = Route::new().mirror("");

    let mut read = BTreeSet::new();
    for request in run.to_source.iter().filter(|seen| seen.is("GET", "")) {
        // A blob is the same in whichever repository it is read.
        let content = match request.target().split_once("/blobs/") {
            Some((_, digest)) => digest,
            None => request.target(),
        };
        assert!(read.insert(content), "{content} is read twice");
    }
}

#[test]
fn the_planned_bytes_are_uploaded_and_a_shared_layer_is_mounted() {
    let route = Route::new();
    let plan = route.mirror("--dry-run");

    let requests = route.mirror("").to_target;

    let uploads = requests.iter().filter(|seen| seen.is("PUT", "/uploads/"));
    let uploaded: usize = uploads.map(|seen| seen.body.len()).sum();
    assert_eq!(plan.report["bytes"], uploaded);

    let mounts = requests.iter().filter(|seen| seen.is("POST", "mount="));
    assert_eq!(mounts.count(), 3);
}

#[test]
fn the_bundle_is_written_last() {
    let run = Route::new().mirror("");

    let last = run.to_target.last().unwrap();
    assert!(last.is("PUT", "acme/bundle/manifests/v1.2.0"), "{last:?}");
}

#[test]
fn an_unchanged_pinned_image_costs_one_request() {
    let route = Route::new();
    route.mirror("");

    let again = route.mirror("");

    let mut about_database = [again.to_source, again.to_target].concat();
    about_database.retain(|seen| seen.line.contains("/db/"));
    assert_eq!(about_database.len(), 1, "{about_database:?}");
    assert!(about_database[0].is("HEAD", "keep-"), "{about_database:?}");
}

#[test]
fn a_later_image_mounts_what_an_earlier_run_brought() {
    let route = Route::new();
    route.mirror("");
    image_at(&format!("{}/late:v1", route.source.registry.host), "late");

    let later = route.mirror(&format!("{}/late:v1", route.source.proxy.host));

    assert!(later.report["bytes"].as_u64().unwrap() < 10_000);
    for request in later.to_target {
        assert!(request.body.len() < 10_000, "{}", request.line);
    }
}

/// A proxy that keeps some requests waiting until another has come. It refuses them if that takes
/// so long that the two cannot have been sent side by side.
fn demanding_overlap(
    registry: &Registry,
    is_held: impl Fn(&Message) -> bool + Send + Sync + 'static,
    is_awaited: impl Fn(&Message) -> bool + Send + Sync + 'static,
) -> Server {
    let has_come = Mutex::new(false);
    let arrival = Condvar::new();
    Server::before(registry, move |request, forward| {
        if is_awaited(&request) {
            *has_come.lock().unwrap() = true;
            arrival.notify_all();
        } else if is_held(&request) {
            let patience = Duration::from_secs(20);
            let waiting = arrival.wait_timeout_while(has_come.lock().unwrap(), patience, |it| !*it);
            if waiting.unwrap().1.timed_out() {
                return reply(403);
            }
        }
        forward(request)
    })
}

#[test]
fn a_bundles_layer_is_asked_for_beside_its_config() {
    let user = User::new();
    let registry = Registry::plain();
    let operator = Operator::publish(&user, &registry.host);
    let manifest = manifest_of(&registry, "acme/bundle", "v1.2.0");
    let config = digest_of(&manifest["config"]);
    let layer = digest_of(&manifest["layers"][0]);

    let source = demanding_overlap(
        &registry,
        move |request| request.is("GET", &config),
        move |request| request.is("GET", &layer),
    );
    let bundle = operator.bundle.replace(&registry.host, &source.host);
    user.run(&format!("mirror {bundle} --to oci:usb --dry-run"))
        .ok();
}

#[test]
fn a_small_blob_is_read_while_its_upload_is_opened_and_not_again_for_each_refusal() {
    let user = User::new();
    let source = Watched::start();
    let registry = Registry::plain();
    let image = format!("{}/acme/small:v1", source.proxy.host);
    let layer = Layer::new().file("own", "small").bytes();
    let digest = sha256(&layer);
    Shelf::At(&image).image(&json!({}), &[layer]);
    source.proxy.take();

    let refusing = Server::before(&registry, |request, forward| {
        if request.is("POST", "/uploads/") {
            // Gives the read time to arrive, since a refusal ends it.
            thread::sleep(Duration::from_millis(300));
            return reply(503);
        }
        forward(request)
    });
    let command = format!(
        "mirror {image} --no-related --retries 2 --to {}",
        refusing.host
    );
    user.run(&command).fails("503");

    let reads = source.proxy.take().into_iter();
    assert_eq!(
        reads.filter(|request| request.is("GET", &digest)).count(),
        1
    );
}

#[test]
fn a_layer_that_is_read_early_is_tried_no_more_often_and_holds_up_no_plain_image() {
    let user = User::new();
    let registry = Registry::plain();
    let bundle = format!("{}/acme/bundle:v1", registry.host);
    user.publish(&bundle);
    let plain = format!("{}/acme/small:v1", registry.host);
    let layer = Layer::new().file("own", "small").bytes();
    let layers = [
        first_layer_of(&registry, "acme/bundle", "v1"),
        sha256(&layer),
    ];
    Shelf::At(&plain).image(&json!({}), &[layer]);

    let refused = layers.clone();
    let source = Server::before(&registry, move |request, forward| {
        if refused.iter().any(|layer| request.is("GET", layer)) {
            return reply(503);
        }
        forward(request)
    });
    let plan = |image: &str| {
        let image = image.replace(&registry.host, &source.host);
        user.run(&format!(
            "mirror {image} --to oci:usb --dry-run --retries 1"
        ))
    };

    plan(&plain).ok();
    plan(&bundle).fails("503");
    let reads = source.take().into_iter();
    assert_eq!(
        reads
            .filter(|request| request.is("GET", &layers[0]))
            .count(),
        2
    );
}

fn manifest_of(registry: &Registry, repository: &str, tag: &str) -> Value {
    let answer = request(&format!("GET /v2/{repository}/manifests/{tag}"))
        .with("accept", "application/vnd.oci.image.manifest.v1+json")
        .send_to(&registry.host);
    serde_json::from_slice(&answer.body).unwrap()
}

fn first_layer_of(registry: &Registry, repository: &str, tag: &str) -> String {
    digest_of(&manifest_of(registry, repository, tag)["layers"][0])
}
