//! Registries that take their time, and what the user is told meanwhile.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::thread::{self, sleep};
use std::time::Duration;

use serde_json::json;

use super::large_layer;
use crate::support::images::{Shelf, sha256};
use crate::support::proxy::{Ending, Message, Server, reply};
use crate::support::registry::Registry;
use crate::support::{Run, User};

type Forward<'a> = &'a dyn Fn(Message) -> Message;

fn carries_layer(request: &Message) -> bool {
    request.body.len() > 1 << 20
}

/// Mirrors a large layer through `script`, and checks that it crossed once.
#[track_caller]
fn mirror_once(
    flags: &str,
    script: impl Fn(Message, Forward<'_>, &str) -> Message + Send + Sync + 'static,
) -> Run {
    let source = Registry::plain();
    let target = Registry::plain();
    Shelf::At(&source.image("v1")).image(&json!({}), &[large_layer(1)]);
    let upstream = target.host.clone();
    let proxy = Server::before(&target, move |request, forward| {
        script(request, forward, &upstream)
    });

    let command = format!("mirror {} --to {} {flags}", source.image("v1"), proxy.host);
    let run = User::new().run(&command).ok();

    assert_eq!(target.tags(""), source.tags(""));
    assert_eq!(proxy.take().into_iter().filter(carries_layer).count(), 1);
    run
}

#[test]
fn a_slow_commit_is_waited_out_in_every_form_of_upload() {
    let digest = sha256(&large_layer(1));

    for form in ["put", "patch"] {
        let closing = format!("digest={digest}");
        let flags = format!("--stall-timeout 2 --upload-with {form}");
        let run = mirror_once(&flags, move |request, forward, _| {
            if request.is("PUT", &closing) {
                sleep(Duration::from_millis(2600));
            }
            forward(request)
        });

        run.tells(&format!("to store the blob {digest}"));
    }
}

#[test]
fn a_blob_whose_answer_is_lost_is_asked_for_and_not_sent_again() {
    for lost in [reply(502), reply(201).ending(Ending::Silent)] {
        mirror_once("", move |request, forward, _| {
            if !carries_layer(&request) {
                return forward(request);
            }
            forward(request);
            lost.clone()
        });
    }
}

#[test]
fn a_commit_that_outlasts_a_proxys_patience_is_waited_for() {
    mirror_once("", |request, forward, upstream| {
        if !carries_layer(&request) {
            return forward(request);
        }

        let upstream = upstream.to_owned();
        thread::spawn(move || {
            sleep(Duration::from_millis(500));
            request.send_to(&upstream)
        });
        reply(504)
    });
}

#[test]
fn a_commit_that_never_ends_is_given_up() {
    let registry = Registry::plain();
    let proxy = Server::before(&registry, |request, forward| {
        if request.is("PUT", "/blobs/") {
            sleep(Duration::from_secs(60));
        }
        forward(request)
    });

    let push = format!("build --push -t {}", proxy.image("v1"));
    User::new()
        .run(&format!("{push} --stall-timeout 0.5 --retries 0"))
        .fails("made no progress");
}

/// The source holds the layer back twice, once at its start and once in its middle.
#[test]
fn an_upload_that_waits_for_its_source_has_not_stalled() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::plain();
    let layer = large_layer(1);
    let digest = sha256(&layer);
    Shelf::At(&source.image("v1")).image(&json!({}), &[layer]);

    let downloads = AtomicUsize::new(0);
    let from = Server::before(&source, move |request, forward| {
        if !request.is("GET", &digest) {
            return forward(request);
        }
        match downloads.fetch_add(1, Ordering::SeqCst) {
            0 | 2 => reply(429).with("retry-after", "3"),
            1 => forward(request).ending(Ending::CutAfter(1 << 20)),
            _ => forward(request),
        }
    });
    let to = Server::watching(&target);

    let image = from.image("v1");
    user.run(&format!(
        "mirror {image} --to {} --stall-timeout 2",
        to.host
    ))
    .ok();

    let uploads = to
        .take()
        .into_iter()
        .filter(|request| request.is("POST", ""));
    assert_eq!(
        uploads.count(),
        2,
        "one for the layer and one for the config"
    );
}

#[test]
fn a_long_pause_before_a_retry_is_explained() {
    let user = User::new();
    let registry = Registry::plain();
    user.publish(&registry.image("v1"));
    let requests = AtomicUsize::new(0);
    let proxy = Server::before(&registry, move |request, forward| {
        match requests.fetch_add(1, Ordering::SeqCst) {
            0 => reply(503).with("retry-after", "3"),
            _ => forward(request),
        }
    });

    user.run(&format!("validate {}", proxy.image("v1")))
        .ok()
        .tells("Waiting for another try in 3s, since")
        .tells("answered 503");
}
