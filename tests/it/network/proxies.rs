//! Proxies in front of registries. Each leads to one server, so that no name is ever looked up.

use super::{CONF, INSECURE_ENTRY, serving};
use crate::credentials::{DOCKER, auths, right};
use crate::support::pki::Authority;
use crate::support::proxy::{Server, reply};
use crate::support::registry::{Options, Registry};
use crate::support::tokens::basic;
use crate::support::tunnel::Tunnel;
use crate::support::{Run, User};

#[test]
fn docker_hub_is_reached_through_a_proxy_under_its_api_name() {
    let authority = Authority::new();
    let registry = Registry::start(&Options {
        tls: Some(&authority.issue("registry-1.docker.io")),
        htpasswd: true,
        ..Options::default()
    });
    let user = User::new().with("HTTPS_PROXY", Tunnel::http(&registry.host).url);
    user.write("ca.pem", &authority.certificate);
    user.write(DOCKER, auths("https://index.docker.io/v1/", right()));

    user.run("build --push -t index.docker.io/widget:v1 --ca-file ca.pem")
        .ok()
        .tells("Pushed docker.io/library/widget:v1");
    user.run("validate widget:v1 --ca-file ca.pem")
        .ok()
        .tells("names no registry");
}

/// Whatever host this user names, the proxies lead to the registry.
fn user_behind_proxies(registry: &Registry, http_proxy: &Server) -> User {
    User::new()
        .with("HTTPS_PROXY", Tunnel::http(&registry.host).url)
        .with("http_proxy", format!("http://{}", http_proxy.host))
}

#[test]
fn plain_http_beyond_loopback_needs_permission() {
    let registry = Registry::plain();
    let proxy = Server::watching(&registry);
    let user = user_behind_proxies(&registry, &proxy);
    let command = "build --push -t registry.example/acme/widget:v1";

    user.run(command)
        .fails("does not speak TLS")
        .tells("--use-http");
    user.run(&format!("{command} --skip-tls-verify"))
        .fails("does not speak TLS");

    user.run(&format!("{command} --use-http")).ok();
    user.write(CONF, INSECURE_ENTRY.replace("$HOST", "registry.example"));
    user.run("validate registry.example/acme/widget:v1").ok();

    for request in proxy.take() {
        let target = request.target();
        assert!(target.starts_with("http://registry.example/"), "{target}");
    }
}

#[test]
fn loopback_is_reached_without_a_proxy() {
    let registry = Registry::plain();
    let proxy = Server::watching(&registry);
    let user = user_behind_proxies(&registry, &proxy);
    User::new().publish(&registry.image("v1"));

    user.run(&format!("validate {}", registry.image("v1"))).ok();

    assert_eq!(proxy.take().len(), 0);
}

/// A registry for `registry.example`, and a user who trusts it.
fn distant_registry() -> (User, Registry) {
    let authority = Authority::new();
    let user = User::new();
    user.write("ca.pem", &authority.certificate);
    (user, serving(&authority.issue("registry.example")))
}

fn push_to_distant(user: &User) -> Run {
    user.run("build --push -v -t registry.example/acme/widget:v1 --ca-file ca.pem --retries 0")
}

#[test]
fn a_socks_proxy_is_given_the_name_and_the_login() {
    let (user, registry) = distant_registry();
    let proxy = Tunnel::socks(&registry.host);
    let user = user.with("HTTPS_PROXY", proxy.url.replace("//", "//bob:pass%2Fword@"));

    push_to_distant(&user).ok();

    assert_eq!(proxy.first_request(), "registry.example:443 bob:pass/word");
}

#[test]
fn an_empty_variable_yields_and_a_scheme_may_be_left_out() {
    let (user, registry) = distant_registry();
    let proxy = Tunnel::http(&registry.host);
    let user = user
        .with("HTTPS_PROXY", "")
        .with("https_proxy", proxy.url.replace("http://", "bob:word@"));

    push_to_distant(&user).ok();

    let login = basic("bob", "word");
    assert_eq!(
        proxy.first_request(),
        format!("registry.example:443 Basic {login}")
    );
}

/// Whether a registry at the unspecified address is reached through the proxy.
///
/// That address is not loopback, so the proxy applies, yet it leads directly to this machine.
fn is_proxied(variables: &[(&str, &str)]) -> bool {
    let registry = Registry::plain();
    let proxy = Server::watching(&registry);
    let host = registry.host.replace("127.0.0.1", "0.0.0.0");

    let mut user = User::new();
    for (name, value) in variables {
        let value = value.replace("$PROXY", &proxy.host).replace("$HOST", &host);
        user = user.with(name, value);
    }
    user.run(&format!("build --push -t {host}/acme/widget:v1 --use-http"))
        .ok();
    !proxy.take().is_empty()
}

#[test]
fn only_the_variables_that_go_reads_decide() {
    let proxy = ("HTTP_PROXY", "$PROXY");

    assert!(is_proxied(&[proxy]));
    assert!(is_proxied(&[
        proxy,
        ("NO_PROXY", "0.0.0.0:1"),
        ("no_proxy", "*")
    ]));

    assert!(!is_proxied(&[
        proxy,
        ("NO_PROXY", ""),
        ("no_proxy", ",$HOST")
    ]));
    assert!(!is_proxied(&[
        ("ALL_PROXY", "$PROXY"),
        ("HTTPS_PROXY", "$PROXY")
    ]));
}

#[test]
fn a_proxy_that_refuses_is_named_without_its_password() {
    let (user, _registry) = distant_registry();
    let proxy = Server::start(|_| reply(407));
    let user = user.with("https_proxy", format!("http://bob:hunter2@{}", proxy.host));

    push_to_distant(&user)
        .fails(&format!(
            "registry.example through the proxy {}",
            proxy.host
        ))
        .tells("authorization required")
        .tells("login in https_proxy")
        .never_shows("hunter2");
}

#[test]
fn a_malformed_proxy_stops_only_what_would_go_through_it() {
    let registry = Registry::plain();
    let (user, _distant) = distant_registry();
    let user = user.with("HTTPS_PROXY", "http://bob:hunter2#@127.0.0.1:1");

    push_to_distant(&user)
        .fails("HTTPS_PROXY is not the URL of a proxy")
        .never_shows("hunter2");
    user.publish(&registry.image("v1"));
}
