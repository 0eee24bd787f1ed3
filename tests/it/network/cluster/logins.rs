//! Tokens, client certificates and exec plugins.

use serde_json::{Value, json};

use super::{Scene, answer_as_empty_cluster};
use crate::support::pki::Authority;
use crate::support::proxy::{Server, reply};
use crate::support::tls_front::TlsFront;

fn wanting_a_certificate(authority: &Authority) -> Scene {
    let api = Server::start(answer_as_empty_cluster);
    let front = TlsFront::for_clients_of(authority, &api.host);
    Scene::with(api, front, &authority.certificate)
}

/// A user whose plugin runs a script, after noting its request as a line of the file `runs`.
fn plugin(scene: &Scene, script: &str) -> Value {
    let script = format!("printf '%s\\n' \"$KUBERNETES_EXEC_INFO\" >> runs; {script}");
    scene.user.install("login-plugin", &script);
    json!({"exec": {"apiVersion": "client.authentication.k8s.io/v1", "command": "login-plugin"}})
}

fn plugin_answering(scene: &Scene, status: Value) -> Value {
    let answer = json!({"kind": "ExecCredential", "status": status});
    scene.user.write("answer", answer.to_string());
    plugin(scene, "cat answer")
}

#[test]
fn a_client_certificate_is_beside_the_kubeconfig() {
    let authority = Authority::new();
    let scene = wanting_a_certificate(&authority);
    let client = authority.issue("client.example");
    scene.user.write(".kube/own.crt", client.certificate);
    scene.user.write(".kube/own.key", client.key);

    scene
        .run_with(json!({}), json!({"client-certificate": "own.crt"}))
        .fails("a client certificate but no key");

    let user = json!({"client-certificate": "own.crt", "client-key": "own.key"});
    scene.run_with(json!({}), user).ok();
}

#[test]
fn a_plugin_is_run_once_for_a_certificate_and_a_token() {
    let authority = Authority::new();
    let scene = wanting_a_certificate(&authority);
    let client = authority.issue("client.example");
    let status = json!({
        "token": "from-plugin",
        "clientCertificateData": client.certificate,
        "clientKeyData": client.key,
    });
    let mut user = plugin_answering(&scene, status);
    user["exec"]["provideClusterInfo"] = json!(true);

    scene
        .run_with(json!({}), user)
        .ok()
        .never_shows("from-plugin");

    assert_eq!(scene.header("authorization").unwrap(), "Bearer from-plugin");
    let runs = scene.user.read("runs");
    assert_eq!(runs.lines().count(), 1);
    let request: Value = serde_json::from_str(&runs).unwrap();
    assert_eq!(request["spec"]["interactive"], false);
    assert_eq!(
        request["spec"]["cluster"]["server"],
        format!("https://{}", scene.front.host)
    );
}

#[test]
fn a_plugin_may_be_beside_the_kubeconfig_and_answer_in_yaml() {
    let scene = Scene::new();
    let mut user = plugin(&scene, r#"echo "status: {token: $1-$SECOND}""#);
    user["exec"]["command"] = json!("../bin/login-plugin");
    user["exec"]["args"] = json!(["first"]);
    user["exec"]["env"] = json!([{"name": "SECOND", "value": "second"}]);

    scene.run_with(json!({}), user).ok();

    assert_eq!(
        scene.header("authorization").unwrap(),
        "Bearer first-second"
    );
}

#[test]
fn a_token_in_the_kubeconfig_spares_the_plugin() {
    let scene = Scene::new();
    let mut user = plugin(&scene, "exit 1");
    user["token"] = json!("written");

    scene.run_with(json!({}), user).ok();

    assert!(!scene.user.path("runs").exists());
}

#[test]
fn a_plugin_that_fails_is_named_and_not_quoted() {
    let scene = Scene::new();

    for (script, how) in [
        ("echo hunter2; exit 3", "failed (exit status: 3)"),
        ("echo hunter2", "did not print an ExecCredential"),
        (
            r#"echo '{"status": {}}'"#,
            "gave neither a token nor a certificate",
        ),
    ] {
        scene
            .run_with(json!({}), plugin(&scene, script))
            .fails(&format!("the login plugin login-plugin {how}"))
            .never_shows("hunter2");
    }

    let absent = json!({"exec": {"command": "absent-plugin", "installHint": "ask the admin"}});
    scene
        .run_with(json!({}), absent)
        .fails("absent-plugin cannot be started")
        .tells("ask the admin");
}

#[test]
fn a_token_that_expires_midway_is_renewed() {
    let authority = Authority::new();
    let api = Server::start(|request| {
        let is_first_token = request.header("authorization") == Some("Bearer 1");
        if is_first_token && !request.is("GET", "/version") {
            return reply(401);
        }
        answer_as_empty_cluster(request)
    });
    let front = TlsFront::start(&authority.issue("127.0.0.1"), &api.host);
    let scene = Scene::with(api, front, &authority.certificate);
    let user = plugin(
        &scene,
        r#"printf '{"status": {"token": "%d"}}' $(wc -l < runs)"#,
    );

    scene.run_with(json!({}), user).ok();

    assert_eq!(scene.user.read("runs").lines().count(), 2);
}

#[test]
fn no_credentials_go_over_plain_http() {
    let scene = Scene::new();
    let cluster = json!({"server": format!("http://{}", scene.api.host)});

    scene
        .run_with(cluster, json!({"token": "written", "as": "bob"}))
        .ok();

    let request = &scene.api.take()[0];
    assert_eq!(request.header("authorization"), None);
    assert_eq!(request.header("impersonate-user"), Some("bob"));
}
