//! What hosted registries are documented to do, played by a proxy in front of a real one.

use std::sync::Mutex;

use ring::digest::{SHA512, digest};
use serde_json::json;

use crate::credentials::{DOCKER, auths, right};
use crate::support::User;
use crate::support::images::{CONFIG, LAYER, Layer, MANIFEST, Shelf, descriptor, fixture_labels};
use crate::support::operator::image_at;
use crate::support::proxy::{Ending, Message, Server, reply};
use crate::support::registry::{PASSWORD, Registry, USER};
use crate::support::tokens::basic;

/// Answers a request. It is given a function that passes a request on to the real registry.
type Quirk = fn(Message, &dyn Fn(Message) -> Message) -> Message;

fn is_upload(request: &Message, method: &str) -> bool {
    request.is(method, "/blobs/uploads/")
}

/// The request, with `old` replaced in its first line.
fn rewritten(request: Message, old: &str, new: &str) -> Message {
    let line = request.line.replace(old, new);
    request.with_line(line)
}

/// The response, with its location, if it has one, moved from `/v2/` to another root.
fn relocated(response: Message, root: &str) -> Message {
    let Some(location) = response.header("location") else {
        return response;
    };

    let (_, path) = location.split_once("/v2/").unwrap();
    let moved = format!("{root}/{path}");
    response.with("location", moved)
}

/// A bundle whose layer is above the size at which a push asks before it sends.
fn user_with_large_layer() -> User {
    let mut random = fastrand::Rng::with_seed(1);
    let noise: Vec<u8> = (0..1_100_000).map(|_| random.u8(..)).collect();

    let user = User::new();
    user.write("bundle/tests/scorecard/data", noise);
    user
}

/// A push with these flags, and then a pull, both keep the digest.
#[track_caller]
fn assert_round_trip(push_flags: &str, quirk: Quirk) {
    let user = user_with_large_layer();
    let registry = Registry::plain();
    let proxy = Server::before(&registry, quirk);
    let image = proxy.image("v1");
    let built = user.run("build --to oci:built").digest();

    let pushed = user.run(&format!("push oci:built {image} {push_flags}"));
    assert_eq!(pushed.digest(), built);

    let pulled = user.run(&format!("pull {image} oci:pulled"));
    assert_eq!(pulled.digest(), built);
}

#[test]
fn a_registry_may_refuse_content_in_the_put_that_closes_an_upload() {
    assert_round_trip("", |request, forward| {
        if is_upload(&request, "PUT") && !request.body.is_empty() {
            return reply(405);
        }
        forward(request)
    });
}

#[test]
fn a_registry_may_answer_a_patch_with_the_wrong_status_and_range() {
    assert_round_trip("--upload-with patch", |request, forward| {
        if request.is("PATCH", "") {
            return forward(request).with_line("201").with("range", "0-0");
        }
        forward(request)
    });
}

#[test]
fn an_upload_may_be_sent_with_its_post() {
    assert_round_trip("--upload-with post", |request, forward| forward(request));
}

#[test]
fn a_registry_may_limit_the_size_of_a_request() {
    assert_round_trip("--chunk-size 300K", |request, forward| {
        if request.body.len() > 300 * 1024 {
            return reply(413);
        }
        forward(request)
    });
}

#[test]
fn a_registry_may_set_a_least_size_for_chunks() {
    assert_round_trip("--chunk-size 1", |request, forward| {
        forward(request).with("oci-chunk-min-length", "600000")
    });
}

#[test]
fn a_registry_may_refuse_every_head() {
    assert_round_trip("", |request, forward| {
        if request.is("HEAD", "/blobs/") {
            reply(403)
        } else if request.is("HEAD", "") {
            reply(412)
        } else {
            forward(request)
        }
    });
}

#[test]
fn a_registry_may_state_no_digest_and_the_wrong_media_type() {
    assert_round_trip("", |request, forward| {
        forward(request)
            .without("docker-content-digest")
            .with("content-type", "text/plain; charset=utf-8")
    });
}

#[test]
fn a_registry_may_set_a_cookie_that_it_will_not_take_back() {
    assert_round_trip("", |request, forward| {
        if request.header("cookie").is_some() {
            return reply(403);
        }
        forward(request).with("set-cookie", "sid=1; Path=/")
    });
}

#[test]
fn a_registry_may_take_uploads_outside_its_api() {
    assert_round_trip("", |request, forward| {
        let response = forward(rewritten(request, " /artifacts/", " /v2/"));
        relocated(response, "/artifacts")
    });
}

#[test]
fn a_registry_may_redirect_every_request() {
    assert_round_trip("", |request, forward| {
        if request.target().starts_with("/moved") {
            return forward(rewritten(request, " /moved", " "));
        }
        reply(307).with("location", format!("/moved{}", request.target()))
    });
}

fn with_immutable_v1(registry: &Registry) -> Server {
    Server::before(registry, |request, forward| {
        if request.is("PUT", "/manifests/v1") {
            return reply(400).with_body("the tag is immutable");
        }
        forward(request)
    })
}

#[test]
fn a_large_blob_that_is_there_is_not_sent_again() {
    let user = user_with_large_layer();
    let registry = Registry::plain();
    let proxy = with_immutable_v1(&registry);
    user.publish(&registry.image("v1"));

    user.publish(&proxy.image("v1"));
    user.publish(&proxy.image("v2"));

    for request in proxy.take() {
        assert!(request.body.len() < 10_000, "{}", request.line);
    }
}

#[test]
fn an_immutable_tag_stops_only_a_push_that_would_change_it() {
    let user = user_with_large_layer();
    let registry = Registry::plain();
    let proxy = with_immutable_v1(&registry);
    let image = proxy.image("v1");
    user.publish(&registry.image("v1"));

    user.publish(&image);
    user.run(&format!("build --push -t {image} --label a=b"))
        .fails("the tag is immutable");
}

/// Copies an image of two blobs within one registry, checks the copy, and counts the POSTs.
#[track_caller]
fn posts_in_a_copy(quirk: Quirk) -> usize {
    let user = User::new();
    let registry = Registry::plain();
    let proxy = Server::before(&registry, quirk);
    user.publish(&registry.image("v1"));

    let original = proxy.image("v1");
    user.run(&format!("push docker://{original} {}/copy:v1", proxy.host))
        .ok();
    user.run(&format!("validate {}/copy:v1", registry.host))
        .ok();

    let requests = proxy.take();
    let posts = requests.iter().filter(|request| request.is("POST", ""));
    posts.count()
}

#[test]
fn a_mount_that_is_refused_becomes_a_new_upload() {
    let posts = posts_in_a_copy(|request, forward| {
        if request.is("POST", "mount=") {
            return reply(500);
        }
        forward(request)
    });

    assert_eq!(posts, 4);
}

#[test]
fn a_mount_that_is_ignored_goes_on_as_the_upload_that_it_opened() {
    let posts =
        posts_in_a_copy(|request, forward| forward(rewritten(request, "mount=", "ignored=")));

    assert_eq!(posts, 2);
}

/// A push fails with this advice, and quotes no error page. Gives the requests that it sent.
#[track_caller]
fn assert_push_advises(advice: &str, quirk: Quirk) -> Vec<Message> {
    let registry = Registry::plain();
    let proxy = Server::before(&registry, quirk);

    User::new()
        .run(&format!("build --push -t {}", proxy.image("v1")))
        .fails(advice)
        .never_shows("<html>");
    proxy.take()
}

#[test]
fn a_blob_that_is_too_large_suggests_chunks_and_leaves_no_upload_open() {
    let requests = assert_push_advises("--chunk-size", |request, forward| {
        if is_upload(&request, "PUT") {
            return reply(413).with_body("<html>Too large</html>");
        }
        forward(request)
    });

    assert!(requests.iter().any(|request| is_upload(request, "DELETE")));
}

#[test]
fn a_refused_media_type_suggests_the_other_format() {
    assert_push_advises("--format", |request, forward| {
        if request.is("PUT", "/manifests/") {
            return reply(415);
        }
        forward(request)
    });
}

#[test]
fn an_unknown_repository_must_be_created_first() {
    assert_push_advises("create `acme/widget` there first", |_, _| {
        reply(404).with_body(r#"{"errors": [{"code": "NAME_UNKNOWN"}]}"#)
    });
}

#[test]
fn a_long_pause_is_reported_with_the_quota() {
    assert_push_advises("pause of 21600 s; its quota is 100", |_, _| {
        reply(429)
            .with("retry-after", "21600")
            .with("ratelimit-limit", "100;w=21600")
    });
}

#[test]
fn the_reason_for_a_refused_manifest_is_shown() {
    assert_push_advises(
        "manifest invalid: the label is too long",
        |request, forward| {
            if !request.is("PUT", "/manifests/") {
                return forward(request);
            }
            let detail = json!({"message": "the label is too long"});
            let error = json!({"code": "MANIFEST_INVALID", "message": "manifest invalid", "detail": detail});
            reply(400).with_body(json!({"errors": [error]}).to_string())
        },
    );
}

#[test]
fn a_loop_of_redirects_is_given_up() {
    assert_push_advises("redirects more than 10 times", |request, _| {
        reply(307).with("location", request.target())
    });
}

#[test]
fn a_registry_that_stores_another_digest_fails_the_push() {
    assert_push_advises("the registry stored", |request, forward| {
        let other = format!("sha256:{}", "0".repeat(64));
        forward(request).with("docker-content-digest", other)
    });
}

const SIGNED_QUERY: &str = "?Signature=a%2Fsigned+query";

/// Keeps the registry's blobs at another origin, and wants a token of its own for reading.
fn blob_storage(registry: &Registry) -> Server {
    Server::before(registry, |request, forward| {
        if request.is("GET", "/token") {
            return reply(200).with_body(r#"{"token": "for-storage"}"#);
        }
        if request.is("GET", "") && request.header("authorization").is_none() {
            return reply(401).with("www-authenticate", r#"Bearer realm="/token""#);
        }

        let login = format!("Basic {}", basic(USER, PASSWORD));
        forward(request.with("authorization", login))
    })
}

/// Sends downloads and uploads on to the storage.
fn front_of(registry: &Registry, storage: &Server) -> Server {
    let origin = format!("http://{}", storage.host);
    Server::before(registry, move |request, forward| {
        if request.is("GET", "/blobs/") {
            let signed = format!("{origin}{}{SIGNED_QUERY}", request.target());
            return reply(307).with("location", signed);
        }
        relocated(forward(request), &format!("{origin}/v2"))
    })
}

#[test]
fn credentials_never_follow_to_another_origin() {
    let user = User::new();
    let registry = Registry::with_password();
    let storage = blob_storage(&registry);
    let front = front_of(&registry, &storage);
    user.write(DOCKER, auths(&front.host, right()));

    user.publish(&front.image("v1"));
    user.run(&format!("validate -v {}", front.image("v1")))
        .ok()
        .never_shows("signed");

    let seen = storage.take();
    for request in &seen {
        if let Some(given) = request.header("authorization") {
            assert_eq!(given, "Bearer for-storage", "{}", request.line);
        }
    }
    assert!(seen.iter().any(|request| request.is("PUT", "")));
    assert!(seen.iter().any(|request| request.is("GET", SIGNED_QUERY)));
}

#[test]
fn passing_faults_are_retried_and_a_warning_is_shown_once() {
    let user = User::new();
    let registry = Registry::plain();
    user.publish(&registry.image("v1"));
    let faults = Mutex::new(vec![
        reply(503),
        reply(429).with("retry-after", "0"),
        reply(502).with("retry-after", "Sat, 01 Jan 2000 00:00:00 GMT"),
    ]);
    let proxy = Server::before(&registry, move |request, forward| {
        let fault = faults.lock().unwrap().pop();
        let response = fault.unwrap_or_else(|| forward(request));
        response.with("warning", r#"299 - "this registry is moving""#)
    });

    let run = user.run(&format!("validate -v {}", proxy.image("v1"))).ok();

    assert_eq!(run.stderr.matches("trying again in 0.0ns").count(), 1);
    assert_eq!(run.stderr.matches("trying again").count(), 2);
    assert_eq!(run.stderr.matches("Waiting for the rate limit").count(), 1);
    assert_eq!(run.stderr.matches("is moving").count(), 1);
}

#[test]
fn only_passing_faults_are_retried_and_their_bodies_are_cut_and_cleaned() {
    let user = User::new();

    for (status, requests) in [(500, 3), (403, 1), (501, 1)] {
        let broken = Server::start(move |_| {
            reply(status)
                .with_body("no\x1b[2J ".repeat(500))
                .ending(Ending::Endless)
        });

        let run = user
            .run(&format!("validate {} --retries 2", broken.image("v1")))
            .fails(&status.to_string())
            .never_shows("\x1b");

        assert!(run.stderr.len() < 1000, "{}", run.stderr);
        assert_eq!(broken.take().len(), requests);
    }
}

/// The response, with this ending if much of the large layer is in it.
fn ending_if_large(response: Message, ending: Ending) -> Message {
    if response.body.len() > 600_000 {
        response.ending(ending)
    } else {
        response
    }
}

/// A download of the large layer succeeds, and has asked for the rest of it on the way.
#[track_caller]
fn assert_download_recovers(quirk: Quirk) {
    let user = user_with_large_layer();
    let registry = Registry::plain();
    let proxy = Server::before(&registry, quirk);
    user.publish(&registry.image("v1"));

    let image = proxy.image("v1");
    user.run(&format!("validate {image} --stall-timeout 2 --retries 1"))
        .ok();

    let seen = proxy.take();
    assert!(seen.iter().any(|request| request.header("range").is_some()));
}

#[test]
fn a_download_that_keeps_breaking_resumes() {
    assert_download_recovers(|request, forward| {
        ending_if_large(forward(request), Ending::CutAfter(150_000))
    });
}

#[test]
fn a_stalled_download_resumes() {
    assert_download_recovers(|request, forward| {
        ending_if_large(forward(request), Ending::StallAfter(600_000))
    });
}

#[test]
fn a_broken_download_starts_again_where_ranges_are_ignored() {
    assert_download_recovers(|request, forward| {
        if request.header("range").is_some() {
            return forward(request.without("range"));
        }
        ending_if_large(forward(request), Ending::CutAfter(150_000))
    });
}

#[test]
fn an_answer_that_stalls_is_given_up() {
    let silent = Server::start(|_| reply(200).with_body("{}").ending(Ending::StallAfter(1)));
    let image = silent.image("v1");

    User::new()
        .run(&format!("validate {image} --stall-timeout 0.5 --retries 0"))
        .fails("made no progress");
}

#[test]
fn tags_are_listed_through_pages_that_may_loop() {
    let first_page = reply(200)
        .with("link", r#"<?next=a%3D>; rel="next""#)
        .with_body(r#"{"tags": ["v3", null, "not a tag"]}"#);
    let looping_page = reply(200)
        .with("link", "</x>; rel=prev, <?next=a%3D>; rel=next")
        .with_body(r#"{"tags": ["v2"]}"#);
    let server = Server::start(move |request| match request.target() {
        "/v2/acme/widget/tags/list?n=1000" => first_page.clone(),
        "/v2/acme/widget/tags/list?next=a%3D" => looping_page.clone(),
        _ => reply(404),
    });

    User::new()
        .run(&format!("pull {}", server.image("v1")))
        .fails("the nearest tags there are: v2, v3\n");

    assert_eq!(server.take().len(), 3);
}

#[test]
fn a_schema_1_manifest_is_recognised() {
    let user = User::new();
    let registry = Registry::plain();
    let image = registry.image("old");
    user.run(&format!("build --push --format docker -t {image}"))
        .ok();

    // The registry converts a manifest for a client that accepts no newer kind.
    let converting = Server::before(&registry, |request, forward| {
        forward(request.without("accept"))
    });

    user.run(&format!("validate {}", converting.image("old")))
        .fails("schema 1");
}

#[test]
fn a_foreign_layer_is_passed_on_by_name_and_never_fetched() {
    const FOREIGN_LAYER: &str = "application/vnd.oci.image.layer.nondistributable.v1.tar";

    let user = User::new();
    let registry = Registry::plain();
    let elsewhere = Server::watching(&registry);
    let mut layer = descriptor(FOREIGN_LAYER, b"elsewhere");
    layer["urls"] = json!([format!("http://{}/layer", elsewhere.host)]);
    let shelf = Shelf::Layout(&user);
    let made = shelf.manifest(&json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST,
        "config": shelf.blob(CONFIG, b"{}"),
        "layers": [layer],
    }));

    let image = registry.image("foreign");
    let pushed = user.run(&format!("push oci:made {image}"));
    assert_eq!(pushed.digest(), made["digest"]);

    user.run(&format!("validate {image}"))
        .fails("foreign layer");
    assert_eq!(elsewhere.take().len(), 0);
}

fn sha512_hex(bytes: &[u8]) -> String {
    let hash = digest(&SHA512, bytes);
    hash.as_ref()
        .iter()
        .map(|byte| format!("{byte:02x}"))
        .collect()
}

#[test]
fn a_sha512_digest_is_verified_and_announced() {
    let user = User::new();
    let registry = Registry::plain();
    let proxy = Server::watching(&registry);

    let layer = Layer::whole_fixture().bytes();
    let hex = sha512_hex(&layer);
    user.write(format!("made/blobs/sha512/{hex}"), &layer);
    let config = json!({"config": {"Labels": fixture_labels()}}).to_string();
    let shelf = Shelf::Layout(&user);
    shelf.manifest(&json!({
        "schemaVersion": 2,
        "mediaType": MANIFEST,
        "config": shelf.blob(CONFIG, config.as_bytes()),
        "layers": [{"mediaType": LAYER, "digest": format!("sha512:{hex}"), "size": layer.len()}],
    }));

    user.run("validate oci:made").ok();
    user.run(&format!("push oci:made {}", proxy.image("v1")))
        .ok();

    let announcement = "?digest-algorithm=sha512";
    let seen = proxy.take();
    assert!(seen.iter().any(|request| request.is("POST", announcement)));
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

    for status in [401, 403, 405, 412, 500] {
        let proxy = Server::before(&registry, move |request, forward| {
            if request.is("HEAD", "") || request.is("GET", "") {
                reply(status)
            } else {
                forward(request)
            }
        });

        let tag = status.to_string();
        user.run(&format!(
            "build --push -t {} --retries 0",
            proxy.image(&tag)
        ))
        .ok();
        user.run(&format!("validate {}", registry.image(&tag))).ok();
    }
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
