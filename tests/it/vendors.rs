//! What hosted registries are documented to do, played by a proxy in front of a real one.

use std::sync::Mutex;

use serde_json::json;

use crate::credentials::{DOCKER, auths, right};
use crate::support::User;
use crate::support::images::{CONFIG, LAYER, Layer, MANIFEST, Shelf, descriptor, fixture_labels};
use crate::support::operator::image_at;
use crate::support::proxy::{Ending, Message, Server, reply};
use crate::support::registry::{PASSWORD, Registry, USER};
use crate::support::tokens::basic;

type Forward<'a> = &'a dyn Fn(Message) -> Message;
type Quirk = fn(Message, Forward<'_>) -> Message;

fn is_upload(request: &Message, method: &str) -> bool {
    request.is(method, "/blobs/uploads/")
}

fn relocated(response: Message, change: impl Fn(&str) -> String) -> Message {
    match response.header("location").map(change) {
        Some(location) => response.with("location", location),
        None => response,
    }
}

/// A bundle whose layer is above the size at which a push asks before it sends.
fn user_with_large_layer() -> User {
    let (user, mut random) = (User::new(), fastrand::Rng::with_seed(1));
    user.write(
        "bundle/tests/scorecard/data",
        Vec::from_iter((0..1_100_000).map(|_| random.u8(..))),
    );
    user
}

#[test]
fn a_push_and_a_pull_survive_each_quirk() {
    let quirks: [(&str, Quirk); 10] = [
        ("", |request, forward| {
            if is_upload(&request, "PUT") && !request.body.is_empty() {
                reply(405)
            } else {
                forward(request)
            }
        }),
        ("--upload-with patch", |request, forward| {
            if request.is("PATCH", "") {
                forward(request).with_line("201").with("range", "0-0")
            } else {
                forward(request)
            }
        }),
        ("--upload-with post", |request, forward| forward(request)),
        ("--chunk-size 300K", |request, forward| {
            if request.body.len() > 300 << 10 {
                reply(413)
            } else {
                forward(request)
            }
        }),
        ("--chunk-size 1", |request, forward| {
            forward(request).with("oci-chunk-min-length", "600000")
        }),
        ("", |request, forward| {
            if request.is("HEAD", "/blobs/") {
                reply(403)
            } else if request.is("HEAD", "") {
                reply(412)
            } else {
                forward(request)
            }
        }),
        ("", |request, forward| {
            forward(request)
                .without("docker-content-digest")
                .with("content-type", "text/plain; charset=utf-8")
        }),
        ("", |request, forward| {
            if request.header("cookie").is_some() {
                reply(403)
            } else {
                forward(request).with("set-cookie", "sid=1; Path=/")
            }
        }),
        ("", |request, forward| {
            let moved = request
                .clone()
                .with_line(request.line.replace(" /artifacts/", " /v2/"));
            relocated(forward(moved), |location| {
                format!("/artifacts/{}", location.split_once("/v2/").unwrap().1)
            })
        }),
        ("", |request, forward| {
            match request.target().strip_prefix("/moved") {
                Some(_) => forward(
                    request
                        .clone()
                        .with_line(request.line.replace(" /moved", " ")),
                ),
                None => reply(307).with("location", format!("/moved{}", request.target())),
            }
        }),
    ];
    let (user, registry) = (user_with_large_layer(), Registry::plain());
    let digest = user.run("build --to oci:built").digest();
    for (number, (flags, quirk)) in quirks.into_iter().enumerate() {
        let proxy = Server::before(&registry, quirk);
        let image = format!("{}/quirk{number}:v1", proxy.host);
        assert_eq!(
            user.run(&format!("push oci:built {image} {flags}"))
                .digest(),
            digest,
            "{number}"
        );
        assert_eq!(
            user.run(&format!("pull {image} oci:pulled{number}"))
                .digest(),
            digest,
            "{number}"
        );
    }
}

#[test]
fn a_large_blob_that_is_there_is_not_sent_again_and_an_immutable_tag_is_not_written() {
    let (user, registry) = (user_with_large_layer(), Registry::plain());
    user.publish(&registry.image("v1"));
    let proxy = Server::before(&registry, |request, forward| {
        if request.is("PUT", "/manifests/v1") {
            reply(400).with_body("the tag is immutable")
        } else {
            forward(request)
        }
    });
    user.publish(&proxy.image("v1"));
    user.publish(&proxy.image("v2"));
    assert!(
        proxy
            .take()
            .iter()
            .all(|request| request.body.len() < 10_000)
    );
    user.run(&format!(
        "build --push -t {} --label a=b",
        proxy.image("v1")
    ))
    .fails("the tag is immutable");
}

#[test]
fn a_mount_that_is_refused_or_ignored_becomes_an_upload() {
    let (user, registry) = (User::new(), Registry::plain());
    user.publish(&registry.image("v1"));
    let quirks: [Quirk; 2] = [
        |request, forward| {
            if request.is("POST", "mount=") {
                reply(500)
            } else {
                forward(request)
            }
        },
        |request, forward| {
            forward(
                request
                    .clone()
                    .with_line(request.line.replace("mount=", "ignored=")),
            )
        },
    ];
    for (number, quirk) in quirks.into_iter().enumerate() {
        let proxy = Server::before(&registry, quirk);
        user.run(&format!(
            "push docker://{} {}/copy{number}:v1",
            proxy.image("v1"),
            proxy.host
        ))
        .ok();
        assert_eq!(
            proxy
                .take()
                .iter()
                .filter(|request| request.is("POST", ""))
                .count(),
            [4, 2][number]
        );
        user.run(&format!("validate {}/copy{number}:v1", registry.host))
            .ok();
    }
}

#[test]
fn a_refusal_says_what_to_do_and_leaves_no_upload_open() {
    let (user, registry) = (User::new(), Registry::plain());
    let cases: [(Quirk, &str); 6] = [
        (
            |request, forward| {
                if is_upload(&request, "PUT") {
                    reply(413).with_body("<html>Too large</html>")
                } else {
                    forward(request)
                }
            },
            "--chunk-size",
        ),
        (
            |request, forward| {
                if request.is("PUT", "/manifests/") {
                    reply(415)
                } else {
                    forward(request)
                }
            },
            "--format",
        ),
        (
            |_, _| reply(404).with_body(r#"{"errors": [{"code": "NAME_UNKNOWN"}]}"#),
            "create `acme/widget` there first",
        ),
        (
            |_, _| {
                reply(429)
                    .with("retry-after", "21600")
                    .with("ratelimit-limit", "100;w=21600")
            },
            "pause of 21600 s; its quota is 100",
        ),
        (
            |request, _| reply(307).with("location", request.target()),
            "redirects more than 10 times",
        ),
        (
            |request, forward| {
                forward(request).with(
                    "docker-content-digest",
                    format!("sha256:{}", "0".repeat(64)),
                )
            },
            "the registry stored",
        ),
    ];
    for (number, (quirk, advice)) in cases.into_iter().enumerate() {
        let proxy = Server::before(&registry, quirk);
        user.run(&format!("build --push -t {}", proxy.image("v1")))
            .fails(advice)
            .never_shows("<html>");
        assert!(
            number > 0
                || proxy
                    .take()
                    .iter()
                    .any(|request| is_upload(request, "DELETE"))
        );
    }
}

#[test]
fn credentials_never_follow_to_another_origin() {
    let (user, registry) = (User::new(), Registry::with_password());
    let storage = Server::before(&registry, |request, forward| {
        match request.header("authorization") {
            _ if request.is("GET", "/token") => reply(200).with_body(r#"{"token": "for-storage"}"#),
            None if request.is("GET", "") => {
                reply(401).with("www-authenticate", "Bearer realm=\"/token\"")
            }
            _ => forward(request.with("authorization", format!("Basic {}", basic(USER, PASSWORD)))),
        }
    });
    let storage_host = storage.host.clone();
    let front = Server::before(&registry, move |request, forward| {
        match request.is("GET", "/blobs/") {
            true => reply(307).with(
                "location",
                format!(
                    "http://{storage_host}{}?Signature=a%2Fsigned+query",
                    request.target()
                ),
            ),
            false => relocated(forward(request), |location| {
                format!(
                    "http://{storage_host}/v2/{}",
                    location.split_once("/v2/").unwrap().1
                )
            }),
        }
    });
    user.write(DOCKER, auths(&front.host, right()));
    user.publish(&front.image("v1"));
    user.run(&format!("validate -v {}", front.image("v1")))
        .ok()
        .never_shows("signed");
    let seen = storage.take();
    assert!(seen.iter().all(|request| {
        request
            .header("authorization")
            .is_none_or(|given| given == "Bearer for-storage")
    }));
    assert!(
        seen.iter().any(|request| request.is("PUT", ""))
            && seen
                .iter()
                .any(|request| request.is("GET", "?Signature=a%2Fsigned+query"))
    );
}

#[test]
fn only_passing_faults_are_retried_and_a_warning_is_shown_once() {
    let (user, registry) = (User::new(), Registry::plain());
    user.publish(&registry.image("v1"));
    let faults = Mutex::new(vec![
        reply(503),
        reply(429).with("retry-after", "0"),
        reply(502).with("retry-after", "Sat, 01 Jan 2000 00:00:00 GMT"),
    ]);
    let proxy = Server::before(&registry, move |request, forward| {
        let fault = faults.lock().unwrap().pop();
        fault
            .unwrap_or_else(|| forward(request))
            .with("warning", "299 - \"this registry is moving\"")
    });
    let run = user.run(&format!("validate -v {}", proxy.image("v1"))).ok();
    assert_eq!(
        ["trying again in 0.0ns", "trying again", "is moving"]
            .map(|words| run.stderr.matches(words).count()),
        [2, 3, 1]
    );
    for (status, requests) in [(500, 3), (403, 1), (501, 1)] {
        let broken = Server::start(move |_| {
            reply(status)
                .with_body("no\x1b[2J ".repeat(500))
                .ending(Ending::Endless)
        });
        assert!(
            user.run(&format!("validate {} --retries 2", broken.image("v1")))
                .fails(&status.to_string())
                .never_shows("\x1b")
                .stderr
                .len()
                < 1000
        );
        assert_eq!(broken.take().len(), requests);
    }
}

#[test]
fn a_broken_or_stalled_download_resumes_or_starts_again() {
    let (user, registry) = (user_with_large_layer(), Registry::plain());
    user.publish(&registry.image("v1"));
    for (has_ranges, ending) in [
        (true, Ending::CutAfter(150_000)),
        (true, Ending::StallAfter(600_000)),
        (false, Ending::CutAfter(150_000)),
    ] {
        let proxy = Server::before(&registry, move |request, forward| {
            let resumes = request.header("range").is_some();
            let response = forward(if has_ranges {
                request
            } else {
                request.without("range")
            });
            if response.body.len() > 600_000 && (has_ranges || !resumes) {
                response.ending(ending)
            } else {
                response
            }
        });
        user.run(&format!(
            "validate {} --stall-timeout 2 --retries 1",
            proxy.image("v1")
        ))
        .ok();
        assert!(
            proxy
                .take()
                .iter()
                .any(|request| request.header("range").is_some())
        );
    }
    let silent = Server::start(|_| reply(200).with_body("{}").ending(Ending::StallAfter(1)));
    user.run(&format!(
        "validate {} --stall-timeout 0.5 --retries 0",
        silent.image("v1")
    ))
    .fails("made no progress");
}

#[test]
fn tags_are_listed_through_pages_that_may_loop() {
    let proxy = Server::start(|request| match request.target().split_once("/tags/list") {
        Some((_, "?n=1000")) => reply(200)
            .with("link", "<?next=a%3D>; rel=\"next\"")
            .with_body(json!({"tags": ["v3", null, "not a tag"]}).to_string()),
        Some((_, "?next=a%3D")) => reply(200)
            .with("link", "</x>; rel=prev, <?next=a%3D>; rel=next")
            .with_body(json!({"tags": ["v2"]}).to_string()),
        _ => reply(404),
    });
    User::new()
        .run(&format!("pull {}", proxy.image("v1")))
        .fails("the nearest tags there are: v2, v3\n");
    assert_eq!(proxy.take().len(), 3);
}

#[test]
fn schema_1_and_foreign_layers_are_recognised() {
    let (user, registry) = (User::new(), Registry::plain());
    user.run(&format!(
        "build --push --format docker -t {}",
        registry.image("old")
    ))
    .ok();
    let converting = Server::before(&registry, |request, forward| {
        forward(request.without("accept"))
    });
    user.run(&format!("validate {}", converting.image("old")))
        .fails("schema 1");

    let shelf = Shelf::Layout(&user);
    let mut foreign = descriptor(
        "application/vnd.oci.image.layer.nondistributable.v1.tar",
        b"elsewhere",
    );
    foreign["urls"] = json!([format!("http://{}/layer", converting.host)]);
    let config = shelf.blob(CONFIG, b"{}");
    let image = shelf.manifest(
        &json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": [foreign]}),
    );
    converting.take();
    assert_eq!(
        user.run(&format!("push oci:made {}", registry.image("foreign")))
            .digest(),
        image["digest"]
    );
    user.run(&format!("validate {}", registry.image("foreign")))
        .fails("foreign layer");
    assert_eq!(converting.take().len(), 0);
}

#[test]
fn a_sha512_digest_is_verified_and_announced() {
    let (user, registry) = (User::new(), Registry::plain());
    let (shelf, layer) = (Shelf::Layout(&user), Layer::whole_fixture().bytes());
    let hex: String = ring::digest::digest(&ring::digest::SHA512, &layer)
        .as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect();
    user.write(format!("made/blobs/sha512/{hex}"), &layer);
    let config = shelf.blob(
        CONFIG,
        json!({"config": {"Labels": fixture_labels()}})
            .to_string()
            .as_bytes(),
    );
    let layers =
        json!([{"mediaType": LAYER, "digest": format!("sha512:{hex}"), "size": layer.len()}]);
    shelf.manifest(
        &json!({"schemaVersion": 2, "mediaType": MANIFEST, "config": config, "layers": layers}),
    );
    user.run("validate oci:made").ok();
    let proxy = Server::watching(&registry);
    user.run(&format!("push oci:made {}", proxy.image("v1")))
        .ok();
    assert!(
        proxy
            .take()
            .iter()
            .any(|request| request.is("POST", "?digest-algorithm=sha512"))
    );
}

/// A registry with `acme/widget:v1` and a signature under cosign's tag, which is returned too.
fn registry_with_signature(user: &User) -> (Registry, String) {
    let registry = Registry::plain();
    let digest = user.publish(&registry.image("v1"));
    let tag = format!("{}.sig", digest.replace(':', "-"));
    image_at(&registry.image(&tag), "signature");
    (registry, tag)
}

#[test]
fn a_signature_is_found_where_head_is_refused() {
    let user = User::new();
    let (registry, tag) = registry_with_signature(&user);
    let proxy = Server::before(&registry, |request, forward| {
        if request.is("HEAD", "") {
            reply(405)
        } else {
            forward(request)
        }
    });

    let image = proxy.image("v1");
    user.run(&format!(
        "mirror {image} --exclude registry.example/* --to oci:out"
    ))
    .ok();
    assert!(user.read("out/index.json").contains(&tag));
}

#[test]
fn a_signature_that_the_registry_will_not_speak_of_is_not_taken_for_absent() {
    let user = User::new();
    let (registry, tag) = registry_with_signature(&user);
    let proxy = Server::before(&registry, |request, forward| {
        if request.target().ends_with(".sig") {
            reply(403)
        } else {
            forward(request)
        }
    });

    let image = proxy.image("v1");
    user.run(&format!(
        "mirror {image} --exclude registry.example/* --to oci:out"
    ))
    .tells(&tag)
    .fails("answered 403");
}

#[test]
fn a_push_is_tried_where_every_question_is_refused() {
    let user = user_with_large_layer();
    let registry = Registry::plain();
    let proxy = Server::before(&registry, |request, forward| {
        if request.is("HEAD", "") || request.is("GET", "") {
            reply(403)
        } else {
            forward(request)
        }
    });

    user.publish(&proxy.image("v1"));
    user.run(&format!("validate {}", registry.image("v1"))).ok();
}

#[test]
fn a_blob_is_not_sent_again_where_head_is_refused() {
    let user = user_with_large_layer();
    let registry = Registry::plain();
    user.publish(&registry.image("v1"));
    let proxy = Server::before(&registry, |request, forward| {
        if request.is("HEAD", "") {
            reply(405)
        } else {
            forward(request)
        }
    });

    user.publish(&proxy.image("v2"));
    let requests = proxy.take();
    assert!(requests.iter().all(|request| request.body.len() < 1 << 20));
}
