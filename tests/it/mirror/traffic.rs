//! What a mirror asks of each registry, and what it spares them.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::support::User;
use crate::support::operator::{Operator, image_at};
use crate::support::proxy::{Message, Server};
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
