//! Bearer tokens, against a real registry in token mode.

use std::collections::BTreeSet;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use serde_json::{Value, json};

use crate::credentials::{DOCKER, USES_HELPER, auths, right};
use crate::support::User;
use crate::support::proxy::{Ending, Message, Server, reply, request};
use crate::support::registry::{PASSWORD, Registry, USER};
use crate::support::tokens::{REFRESH_TOKEN, TokenService, basic};

/// How every JSON web token starts.
const TOKEN_START: &str = "eyJ";

fn logged_in(host: &str) -> User {
    let user = User::new();
    user.write(DOCKER, auths(host, right()));
    user
}

fn token_in(response: &Message) -> Value {
    let body: Value = serde_json::from_slice(&response.body).unwrap();
    body["token"].clone()
}

/// The one request that a server has had since it was last asked.
#[track_caller]
fn only_request(server: &Server) -> Message {
    let mut requests = server.take();
    assert_eq!(requests.len(), 1, "{requests:?}");
    requests.remove(0)
}

#[test]
fn one_token_serves_a_whole_push() {
    let service = TokenService::start();
    let registry = Registry::with_tokens(&service);
    let proxy = Server::watching(&registry);

    logged_in(&proxy.host)
        .run(&format!(
            "build --push -v -t {}/public/widget:v1",
            proxy.host
        ))
        .ok()
        .never_shows(TOKEN_START)
        .never_shows(PASSWORD);

    let asked = only_request(&service.server);
    assert_eq!(
        asked.parameters("scope"),
        ["repository:public/widget:pull,push"]
    );
    assert_eq!(asked.parameters("service"), ["tests"]);
    assert_eq!(asked.parameters("tenant"), ["tests"]);
    assert_eq!(proxy.take().len(), 7, "one challenge, then a push's six");
}

#[test]
fn public_images_need_no_login_and_share_one_token() {
    let service = TokenService::start();
    let registry = Registry::with_tokens(&service);
    let public = format!("{}/public/widget:v1", registry.host);
    logged_in(&registry.host).publish(&public);
    service.server.take();

    User::new()
        .run(&format!("validate {public} {public} {public}"))
        .ok();

    let asked = only_request(&service.server);
    assert_eq!(asked.header("authorization"), None);
}

#[test]
fn a_stranger_is_refused_a_private_image_after_one_renewal() {
    let service = TokenService::start();
    let registry = Registry::with_tokens(&service);

    User::new()
        .run(&format!("validate {}", registry.image("v1")))
        .fails("missing or not permitted")
        .tells("no credentials");

    assert_eq!(service.server.take().len(), 2, "one renewal, and no loop");
}

#[test]
fn a_refused_push_to_a_deep_path_suggests_the_depth_as_a_cause() {
    let service = TokenService::start();
    let registry = Registry::with_tokens(&service);

    User::new()
        .run(&format!(
            "build --push -t {}/public/a/b/c:v1",
            registry.host
        ))
        .fails("no path this deep");
}

#[test]
fn a_refusal_by_the_token_service_is_explained() {
    let service = TokenService::scripted(|request, answer| {
        let Some(given) = request.header("authorization") else {
            return reply(401);
        };
        let echo = format!("refused {given} with wrong-password");
        answer(request).with_body(echo)
    });
    let registry = Registry::with_tokens(&service);
    let user = User::new();
    let pull = format!("pull -v {}", registry.image("v1"));

    user.run(&pull).fails("a login is needed");

    let creds = format!("{}={USER}:wrong-password", registry.host);
    user.run(&format!("{pull} --creds {creds}"))
        .fails("the login was refused")
        .never_shows("wrong-password")
        .never_shows(&basic(USER, "wrong-password"));
}

/// Answers only this method, and in OAuth's words.
fn oauth_service(method: &'static str, next_refresh_token: Option<String>) -> TokenService {
    TokenService::scripted(move |request, answer| {
        if !request.is(method, "") {
            return reply(404);
        }

        let response = answer(request);
        let body = json!({
            "access_token": token_in(&response),
            "refresh_token": next_refresh_token,
        });
        response.with_body(body.to_string())
    })
}

/// Pushes with an identity token from a file, then reads with one from a helper.
fn assert_identity_token_works(service: &TokenService) {
    let user = User::new();
    let registry = Registry::with_tokens(service);
    let image = registry.image("v1");

    let entry = json!({"auth": basic("0000", ""), "identitytoken": REFRESH_TOKEN});
    user.write(DOCKER, auths(&registry.host, entry));
    user.run(&format!("build --push -v -t {image}"))
        .ok()
        .never_shows(REFRESH_TOKEN);
    let asked = service.server.take();
    assert_eq!(asked[0].parameters("grant_type"), ["refresh_token"]);

    let answer = json!({"Username": "<token>", "Secret": REFRESH_TOKEN});
    user.install("docker-credential-test", &format!("echo '{answer}'"));
    user.write(DOCKER, USES_HELPER);
    user.run(&format!("validate {image}")).ok();
}

#[test]
fn an_identity_token_is_exchanged_through_the_refresh_flow() {
    let service = oauth_service("POST", Some(format!("{REFRESH_TOKEN}-2")));

    assert_identity_token_works(&service);
}

#[test]
fn an_identity_token_is_a_password_where_there_is_no_refresh_flow() {
    let service = oauth_service("GET", None);

    assert_identity_token_works(&service);
}

#[test]
fn a_registry_token_is_sent_as_it_is() {
    let user = User::new();
    let service = TokenService::start();
    let registry = Registry::with_tokens(&service);
    let issued = request("GET /token?scope=repository:acme/widget:pull,push")
        .with("authorization", format!("Basic {}", basic(USER, PASSWORD)))
        .send_to(&service.server.host);
    let entry = json!({"registrytoken": token_in(&issued)});
    user.write(DOCKER, auths(&registry.host, entry));

    user.publish(&registry.image("v1"));

    assert_eq!(service.server.take().len(), 1, "only the test has asked");
}

/// Puts these challenges in place of the registry's own, except at the API's root.
fn challenging_with(registry: &Registry, challenges: Vec<String>) -> Server {
    Server::before(registry, move |request, forward| {
        let is_root = request.target() == "/v2/";
        let mut response = forward(request);
        if response.line != "401" || is_root {
            return response;
        }

        response = response.without("www-authenticate");
        for challenge in &challenges {
            response = response.and("www-authenticate", challenge);
        }
        response
    })
}

#[test]
fn vendors_challenges_are_all_answered() {
    let service = TokenService::start();
    let registry = Registry::with_tokens(&service);
    let realm = service.realm();
    let bearer = format!(r#"Bearer realm="{realm}""#);
    let cases = [
        vec![bearer.clone()],
        vec![format!(r#"{bearer},service="tests",scope="aws""#)],
        vec![format!(r#"{bearer},scope="repository:acme/widget:pull""#)],
        vec![
            "Negotiate".to_owned(),
            format!(r#"Basic realm="a,b", BEARER Realm="{realm}""#),
        ],
        // Only the API's root states the challenge.
        vec![],
    ];

    for (number, challenges) in cases.into_iter().enumerate() {
        let proxy = challenging_with(&registry, challenges);

        logged_in(&proxy.host).publish(&proxy.image(&number.to_string()));

        let scopes = service.server.take()[0].parameters("scope");
        assert_eq!(scopes[0], "repository:acme/widget:pull,push", "{number}");
    }
}

#[test]
fn a_wider_scope_is_asked_for_first() {
    let service = TokenService::start();
    let registry = Registry::with_tokens(&service);
    let challenge = format!(
        r#"Bearer realm="{}",error="insufficient_scope",scope="project:acme:admin""#,
        service.realm()
    );
    let has_refused = AtomicBool::new(false);
    let proxy = Server::before(&registry, move |request, forward| {
        if request.is("PUT", "/manifests/") && !has_refused.swap(true, Ordering::SeqCst) {
            return reply(403).with("www-authenticate", &challenge);
        }
        forward(request)
    });

    logged_in(&proxy.host).publish(&proxy.image("v1"));

    assert_eq!(
        service.server.take()[1].parameters("scope"),
        ["project:acme:admin", "repository:acme/widget:pull,push"]
    );
}

#[test]
fn tokens_that_work_only_once_are_renewed_with_the_body_sent_again() {
    let service = TokenService::start();
    let registry = Registry::with_tokens(&service);
    let used = Mutex::new(BTreeSet::new());
    let proxy = Server::before(&registry, move |mut request, forward| {
        if let Some(token) = request.header("authorization") {
            let is_new = used.lock().unwrap().insert(token.to_owned());
            if !is_new {
                request = request.without("authorization");
            }
        }
        forward(request)
    });
    let user = logged_in(&proxy.host);

    user.publish(&proxy.image("v1"));
    user.run(&format!("validate {}", proxy.image("v1"))).ok();
}

#[test]
fn a_mount_asks_for_the_source_too_and_moves_no_content() {
    let service = TokenService::start();
    let registry = Registry::with_tokens(&service);
    let proxy = Server::watching(&registry);
    let user = logged_in(&proxy.host);
    let original = proxy.image("v1");
    user.publish(&original);
    proxy.take();

    let copy = format!("{}/other/widget:v1", proxy.host);
    user.run(&format!("push docker://{original} {copy}")).ok();

    let mut about_blobs = proxy.take();
    about_blobs.retain(|request| request.target().contains("/blobs/"));
    assert_eq!(about_blobs.len(), 2, "{about_blobs:?}");
    for request in about_blobs {
        assert_eq!(request.parameters("from"), ["acme/widget"], "{request:?}");
    }
}

#[test]
fn a_token_service_that_redirects_or_never_ends_gets_nothing_more() {
    let elsewhere = Server::start(|_| {
        reply(200)
            .with_body("x".repeat(4096))
            .ending(Ending::Endless)
    });
    let location = format!("http://{}/token", elsewhere.host);
    let service = TokenService::scripted(move |_, _| reply(307).with("location", &location));
    let registry = Registry::with_tokens(&service);

    for entry in [right(), json!({"identitytoken": REFRESH_TOKEN})] {
        let user = User::new();
        user.write(DOCKER, auths(&registry.host, entry));

        user.run(&format!("pull {}", registry.image("v1")))
            .fails("--limit token-bytes=");

        let followed = only_request(&elsewhere);
        assert_eq!(followed.header("authorization"), None);
        assert!(followed.body.is_empty());
    }
}
