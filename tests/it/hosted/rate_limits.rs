//! Registries that answer "429 Too Many Requests". The limits are nginx's own.

use serde_json::json;

use super::publish_images;
use crate::support::User;
use crate::support::images::Shelf;
use crate::support::nginx::{Nginx, NginxOptions};
use crate::support::proxy::{Server, reply};
use crate::support::registry::Registry;

/// The excess is refused at once, with no `Retry-After`.
fn limited(registry: &Registry, per_second: u32, burst: &str, user: &User) -> Nginx {
    let options = NginxOptions {
        http2: false,
        http: &format!("limit_req_zone $binary_remote_addr zone=all:1m rate={per_second}r/s;"),
        location: &format!("limit_req zone=all {burst};"),
    };
    let nginx = Nginx::before(registry, &options);
    user.write("ca.pem", &nginx.authority);
    nginx
}

fn refusals(nginx: &Nginx) -> usize {
    nginx.log().iter().filter(|line| line.status == 429).count()
}

#[test]
fn a_mirror_from_a_registry_with_quays_limit_needs_no_flags() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let from = limited(&source, 50, "burst=10 nodelay", &user);
    let images = publish_images(&source, 6, &from.host);

    user.run(&format!(
        "mirror {images} --to {} --ca-file ca.pem",
        target.host
    ))
    .ok();

    assert_eq!(target.tags(""), source.tags(""));
    assert!(refusals(&from) < from.log().len() / 3);
}

#[test]
fn a_mirror_to_a_registry_with_a_limit_needs_no_flags() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let to = limited(&target, 30, "burst=2 nodelay", &user);
    let images = publish_images(&source, 3, &source.host);

    user.run(&format!(
        "mirror {images} --to {} --ca-file ca.pem",
        to.host
    ))
    .ok();

    assert_eq!(target.tags(""), source.tags(""));
}

#[test]
fn one_request_a_second_is_waited_for() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let from = limited(&source, 1, "", &user);
    let layers = [b"a".to_vec(), b"b".to_vec(), b"c".to_vec()];
    Shelf::At(&source.image("v1")).image(&json!({}), &layers);

    let flags = "--ca-file ca.pem --no-attachments";
    user.run(&format!(
        "mirror {}/acme/widget:v1 --to {} {flags}",
        from.host, target.host
    ))
    .ok()
    .tells(&format!("Waiting for the rate limit of {}", from.host));

    assert_eq!(target.tags(""), source.tags(""));
}

#[test]
fn a_limit_that_lets_nothing_through_is_given_up_once_for_all_images() {
    let user = User::new();
    let registry = Registry::plain();
    let quota = Server::before(&registry, |request, forward| {
        if request.is("HEAD", "") {
            forward(request)
        } else {
            reply(429)
        }
    });
    let images = publish_images(&registry, 2, &quota.host);

    user.run(&format!(
        "mirror {images} --to oci:out --stall-timeout 2 --retries 1"
    ))
    .fails("the registry limits requests")
    .prints("2 failed");
}

#[test]
fn a_quota_that_is_spent_for_hours_is_not_waited_for() {
    let spent = Server::start(|_| {
        reply(429)
            .with("ratelimit-limit", "100;w=21600")
            .with("ratelimit-remaining", "0;w=21600")
    });

    User::new()
        .run(&format!("validate {}", spent.image("v1")))
        .fails("its quota is 100;w=21600");
    assert_eq!(spent.take().len(), 1);
}

#[test]
fn with_no_retries_a_refusal_is_final() {
    let busy = Server::start(|_| reply(429));

    User::new()
        .run(&format!("validate {} --retries 0", busy.image("v1")))
        .fails("429");
    assert_eq!(busy.take().len(), 1);
}

#[test]
fn an_upload_that_is_always_refused_ends_though_its_source_is_the_same_host() {
    let user = User::new();
    let registry = Registry::plain();
    user.publish(&registry.image("v1"));
    let proxy = Server::before(&registry, |request, forward| {
        if request.is("POST", "mount=") {
            reply(405)
        } else if request.is("PUT", "/blobs/") {
            reply(429)
        } else {
            forward(request)
        }
    });

    let copy = format!(
        "push docker://{} {}/other:v1",
        proxy.image("v1"),
        proxy.host
    );
    user.run(&format!("{copy} --retries 1")).fails("429");
}

/// nginx slows each download, and refuses a second one meanwhile.
#[test]
fn a_download_that_goes_on_earns_patience_for_those_that_are_refused() {
    let user = User::new();
    let source = Registry::plain();
    let options = NginxOptions {
        http2: false,
        http: "limit_conn_zone $binary_remote_addr zone=one:1m; limit_conn_status 429;",
        location: "limit_conn one 1; proxy_buffering on; limit_rate 100k;",
    };
    let from = Nginx::before(&source, &options);
    user.write("ca.pem", &from.authority);
    Shelf::At(&source.image("v1")).image(&json!({}), &[vec![1; 500_000], vec![2; 500_000]]);

    let flags = "--ca-file ca.pem --no-attachments --stall-timeout 3 --retries 1";
    user.run(&format!(
        "mirror {}/acme/widget:v1 --to oci:out {flags}",
        from.host
    ))
    .ok();
}
