//! Finding, merging and reading kubeconfigs.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::{KUBECONFIG, Scene};

#[test]
fn of_each_thing_the_first_that_is_not_empty_counts() {
    let scene = Scene::new().set("KUBECONFIG", ":absent:first:.kube/config");
    let first = json!({
        "current-context": "",
        "clusters": null,
        "users": [{"name": "own", "user": {"token": "first"}}],
    });
    scene.user.write("first", first.to_string());

    scene.run_with(json!({}), json!({"token": "second"})).ok();

    assert_eq!(scene.header("authorization").unwrap(), "Bearer first");
}

#[test]
fn an_empty_field_is_the_same_as_none() {
    let scene = Scene::new();
    scene.user.write(".kube/token", "from-file\n");
    let cluster = json!({"certificate-authority-data": "", "proxy-url": "", "tls-server-name": ""});
    let user = json!({
        "token": "",
        "tokenFile": "token",
        "client-certificate": "",
        "client-key": "",
        "username": "",
        "password": "",
    });

    scene.run_with(cluster, user).ok();

    assert_eq!(scene.header("authorization").unwrap(), "Bearer from-file");
}

#[test]
fn data_may_be_wrapped_as_base64_writes_it() {
    let scene = Scene::new();
    let mut data = BASE64_STANDARD.encode(scene.user.read(".kube/ca.crt"));
    data.insert(76, '\n');

    let cluster = json!({"certificate-authority": null, "certificate-authority-data": data});
    scene.run_with(cluster, json!({})).ok();
}

#[test]
fn a_file_that_cannot_be_read_is_not_taken_for_absent() {
    let scene = Scene::new().set("KUBECONFIG", "first:.kube/config");
    scene.user.make_unreadable("first");
    scene
        .run_with(json!({}), json!({}))
        .fails("cannot read the kubeconfig first");

    let scene = scene.set("KUBECONFIG", "bundle:.kube/config");
    scene.run("").fails("cannot read the kubeconfig bundle");
    assert!(scene.api.take().is_empty());
}

#[test]
fn what_is_missing_is_named() {
    let scene = Scene::new();
    scene.run("").fails("there is no kubeconfig");
    scene.run("--context other").fails("no context `other`");

    let mut config = scene.config(json!({}), json!({}));
    config["current-context"] = json!("");
    scene.user.write(KUBECONFIG, config.to_string());
    scene.run("").fails("no current context");
    scene.run("--context own").ok();

    scene
        .run_with(json!({"certificate-authority": "gone.crt"}), json!({}))
        .fails("`certificate-authority`: cannot read");
}

#[test]
fn a_malformed_file_is_not_quoted() {
    let scene = Scene::new();

    for text in [
        "users:\n- name: own\n  user: hunter2\n",
        "users:\n- name: own\n  user: {token: \"hunter2}\n",
        "users:\n- name: own\n  user: {exec: {args: --secret=hunter2}}\n",
    ] {
        scene.user.write(KUBECONFIG, text);
        scene.run("").fails(KUBECONFIG).never_shows("hunter2");
    }
}
