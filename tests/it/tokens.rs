//! Bearer tokens, against a real registry in token mode.

use std::collections::BTreeSet;
use std::sync::Mutex;

use serde_json::{Value, json};

use crate::credentials::{DOCKER, auths, right};
use crate::support::User;
use crate::support::proxy::{Ending, Message, Server, reply, request};
use crate::support::registry::{PASSWORD, Registry, USER};
use crate::support::tokens::{REFRESH_TOKEN, TokenService, basic};

fn logged_in(host: &str) -> User {
    let user = User::new();
    user.write(DOCKER, auths(host, right()));
    user
}

fn with_json(response: Message, change: impl Fn(&mut Value)) -> Message {
    let mut body = serde_json::from_slice(&response.body).unwrap();
    change(&mut body);
    response.with_body(body.to_string())
}

#[test]
fn one_token_serves_a_whole_push_and_public_images_need_no_login() {
    let service = TokenService::start();
    let registry = Registry::with_tokens(&service);
    let proxy = Server::watching(&registry);
    let public = format!("{}/public/widget:v1", proxy.host);
    logged_in(&proxy.host)
        .run(&format!("build --push -v -t {public}"))
        .ok()
        .never_shows("eyJ")
        .never_shows(PASSWORD);
    let [asked] = &service.server.take()[..] else {
        panic!("not one token request")
    };
    assert_eq!(
        [
            asked.parameters("scope"),
            asked.parameters("service"),
            asked.parameters("tenant")
        ]
        .concat(),
        ["repository:public/widget:pull,push", "tests", "tests"]
    );
    assert_eq!(proxy.take().len() + 1, 8);

    let stranger = User::new();
    stranger
        .run(&format!("validate {public} {public} {public}"))
        .ok();
    assert!(matches!(&service.server.take()[..], [only] if only.header("authorization").is_none()));
    stranger
        .run(&format!("validate {}", proxy.image("v1")))
        .fails("missing or not permitted")
        .tells("no credentials");
    assert_eq!(service.server.take().len(), 2, "one renewal, and no loop");
    stranger
        .run(&format!("build --push -t {}/public/a/b/c:v1", proxy.host))
        .fails("no path this deep");
}

#[test]
fn a_refusal_by_the_token_service_is_explained() {
    let service = TokenService::scripted(|request, answer| match request.header("authorization") {
        None => reply(401),
        Some(given) => {
            answer(request.clone()).with_body(format!("refused {given} with wrong-password"))
        }
    });
    let registry = Registry::with_tokens(&service);
    let (user, pull) = (User::new(), format!("pull -v {}", registry.image("v1")));
    user.run(&pull).fails("a login is needed");
    let run = user.run(&format!(
        "{pull} --creds {}={USER}:wrong-password",
        registry.host
    ));
    run.fails("the login was refused")
        .never_shows("wrong-password")
        .never_shows(&basic(USER, "wrong-password"));
}

#[test]
fn identity_and_registry_tokens_are_used_as_such() {
    for has_refresh_flow in [true, false] {
        let service = TokenService::scripted(move |request, answer| {
            match (request.is("POST", ""), has_refresh_flow) {
                (true, false) | (false, true) => reply(404),
                _ => with_json(
                    answer(request),
                    |body| *body = json!({"access_token": body["token"], "refresh_token": has_refresh_flow.then(|| format!("{REFRESH_TOKEN}-2"))}),
                ),
            }
        });
        let (user, registry) = (User::new(), Registry::with_tokens(&service));
        user.write(
            DOCKER,
            auths(
                &registry.host,
                json!({"auth": basic("0000", ""), "identitytoken": REFRESH_TOKEN}),
            ),
        );
        user.run(&format!("build --push -v -t {}", registry.image("v1")))
            .ok()
            .never_shows(REFRESH_TOKEN);
        assert_eq!(
            service.server.take()[0].parameters("grant_type"),
            ["refresh_token"]
        );
        user.install(
            "docker-credential-test",
            &format!(
                "echo '{}'",
                json!({"Username": "<token>", "Secret": REFRESH_TOKEN})
            ),
        );
        user.write(DOCKER, r#"{"credsStore": "test"}"#);
        user.run(&format!("validate {}", registry.image("v1"))).ok();
    }
    let service = TokenService::start();
    let (user, registry) = (User::new(), Registry::with_tokens(&service));
    let asking = request("GET /token?scope=repository:acme/widget:pull,push")
        .with("authorization", format!("Basic {}", basic(USER, PASSWORD)));
    let issued: Value = serde_json::from_slice(&asking.send_to(&service.server.host).body).unwrap();
    user.write(
        DOCKER,
        auths(&registry.host, json!({"registrytoken": issued["token"]})),
    );
    user.publish(&registry.image("v1"));
    assert_eq!(service.server.take().len(), 1);
}

#[test]
fn vendors_challenges_are_all_answered() {
    let service = TokenService::start();
    let registry = Registry::with_tokens(&service);
    let bearer = format!("Bearer realm=\"{}\"", service.realm());
    let challenges = [
        vec![bearer.clone()],
        vec![format!("{bearer},service=\"tests\",scope=\"aws\"")],
        vec![format!("{bearer},scope=\"repository:acme/widget:pull\"")],
        vec![
            "Negotiate".into(),
            format!(
                "Basic realm=\"a,b\", {}",
                bearer.replace("Bearer realm", "BEARER Realm")
            ),
        ],
        // Only the API's root states the challenge.
        vec![],
    ];
    for (number, challenge) in challenges.into_iter().enumerate() {
        let proxy = Server::before(&registry, move |request, forward| {
            match forward(request.clone()) {
                response if response.line != "401" || request.target() == "/v2/" => response,
                response => challenge
                    .iter()
                    .fold(response.without("www-authenticate"), |response, value| {
                        response.and("www-authenticate", value)
                    }),
            }
        });
        logged_in(&proxy.host).publish(&proxy.image(&number.to_string()));
        assert_eq!(
            service.server.take()[0].parameters("scope")[0],
            "repository:acme/widget:pull,push"
        );
    }
}

#[test]
fn a_wider_scope_is_asked_for_first() {
    let service = TokenService::start();
    let registry = Registry::with_tokens(&service);
    let (challenge, first) = (
        format!(
            "Bearer realm=\"{}\",error=\"insufficient_scope\",scope=\"project:acme:admin\"",
            service.realm()
        ),
        Mutex::new(true),
    );
    let proxy = Server::before(&registry, move |request, forward| {
        if request.is("PUT", "/manifests/") && std::mem::take(&mut *first.lock().unwrap()) {
            reply(403).with("www-authenticate", &challenge)
        } else {
            forward(request)
        }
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
    let proxy = Server::before(&registry, move |request, forward| {
        let is_spent = request
            .header("authorization")
            .is_some_and(|token| !used.lock().unwrap().insert(token.to_owned()));
        forward(if is_spent {
            request.without("authorization")
        } else {
            request
        })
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
    user.publish(&proxy.image("v1"));
    proxy.take();
    user.run(&format!(
        "push docker://{} {}/other/widget:v1",
        proxy.image("v1"),
        proxy.host
    ))
    .ok();
    let about_blobs: Vec<Message> = proxy
        .take()
        .into_iter()
        .filter(|request| request.target().contains("/blobs/"))
        .collect();
    assert!(
        about_blobs.len() == 2
            && about_blobs
                .iter()
                .all(|request| request.parameters("from") == ["acme/widget"]),
        "{about_blobs:?}"
    );
}

#[test]
fn a_token_service_that_redirects_or_never_ends_gets_nothing_more() {
    let elsewhere = Server::start(|_| {
        reply(200)
            .with_body("x".repeat(4096))
            .ending(Ending::Endless)
    });
    let target = format!("http://{}/token", elsewhere.host);
    let service = TokenService::scripted(move |_, _| reply(307).with("location", &target));
    let registry = Registry::with_tokens(&service);
    for entry in [right(), json!({"identitytoken": REFRESH_TOKEN})] {
        let user = User::new();
        user.write(DOCKER, auths(&registry.host, entry));
        user.run(&format!("pull {}", registry.image("v1")))
            .fails("--limit token-bytes=");
        assert!(
            matches!(&elsewhere.take()[..], [only] if only.header("authorization").is_none() && only.body.is_empty())
        );
    }
}
