//! A cluster's address, certificate and proxy.

use serde_json::json;

use super::Scene;
use crate::support::pki::{self, Authority};
use crate::support::proxy::{Server, reply};
use crate::support::tokens::basic;
use crate::support::tunnel::Tunnel;

const UNTRUSTED: &str = "an authority that is not trusted";

#[test]
fn a_server_may_have_a_path() {
    let scene = Scene::new();
    let cluster = json!({"server": format!("https://{}/clusters/one/", scene.front.host)});

    scene.run_with(cluster, json!({})).ok();

    assert_eq!(scene.api.take()[0].target(), "/clusters/one/version");
}

#[test]
fn a_self_signed_certificate_may_be_its_own_authority() {
    let identity = pki::self_signed(&pki::parameters(&["127.0.0.1"], true));
    let scene = Scene::serving(&identity, &identity.certificate);

    scene.run_with(json!({}), json!({})).ok();
}

#[test]
fn the_systems_authorities_count_only_if_the_cluster_names_none() {
    let scene = Scene::new().set("SSL_CERT_FILE", ".kube/ca.crt");
    scene
        .user
        .write(".kube/other.crt", Authority::new().certificate);

    scene
        .run_with(json!({"certificate-authority": null}), json!({}))
        .ok();
    scene
        .run_with(json!({"certificate-authority": "other.crt"}), json!({}))
        .fails(UNTRUSTED)
        .tells("`certificate-authority`");
}

#[test]
fn the_check_may_be_off_unless_an_authority_is_named() {
    let scene = Scene::new();
    let mut cluster = json!({"insecure-skip-tls-verify": true});
    scene.run_with(cluster.clone(), json!({})).fails("has both");

    cluster["certificate-authority"] = json!(null);
    scene.run_with(cluster, json!({})).ok();
}

#[test]
fn another_name_is_asked_for_and_checked() {
    let scene = Scene::named("api.example");
    scene
        .run_with(json!({}), json!({}))
        .fails("not valid for name")
        .tells("tls-server-name");

    scene
        .run_with(json!({"tls-server-name": "api.example"}), json!({}))
        .ok();
    assert_eq!(scene.header("server-name").unwrap(), "api.example");
}

#[test]
fn a_clusters_own_proxy_holds_for_loopback_and_against_no_proxy() {
    let scene = Scene::new().set("NO_PROXY", "*");
    let host = &scene.front.host;

    for (proxy, login) in [
        (Tunnel::socks(host), "bob:word".to_owned()),
        (
            Tunnel::http(host),
            format!("Basic {}", basic("bob", "word")),
        ),
    ] {
        let cluster = json!({"proxy-url": proxy.url.replace("//", "//bob:word@")});
        scene.run_with(cluster, json!({})).ok();

        assert_eq!(proxy.first_request(), format!("{host} {login}"));
    }
}

#[test]
fn the_environments_proxy_holds_as_for_registries() {
    // The unspecified address is not loopback, yet it leads directly to this machine.
    let scene = Scene::named("0.0.0.0");
    let host = scene.front.host.replace("127.0.0.1", "0.0.0.0");
    let cluster = json!({"server": format!("https://{host}")});
    let proxy = Tunnel::socks(&scene.front.host);

    let scene = scene
        .set("HTTPS_PROXY", &proxy.url)
        .set("NO_PROXY", ",0.0.0.0/8,");
    scene.run_with(cluster.clone(), json!({})).ok();
    assert_eq!(proxy.first_request(), "");

    let scene = scene.set("NO_PROXY", ",other.example");
    scene.run_with(cluster, json!({})).ok();
    assert_eq!(proxy.first_request(), host);
}

#[test]
fn a_proxy_that_refuses_is_named_without_its_password() {
    let proxy = Server::start(|_| reply(407));
    let cluster = json!({"proxy-url": format!("http://bob:hunter2@{}", proxy.host)});

    Scene::new()
        .run_with(cluster, json!({}))
        .fails(&format!("through the proxy {}", proxy.host))
        .tells("`proxy-url`")
        .never_shows("hunter2");
}
