//! Finding, merging and reading kubeconfigs.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use super::{KUBECONFIG, Scene};

#[test]
fn of_each_thing_the_first_that_is_not_empty_counts() {
    let scene = Scene::new().set("KUBECONFIG", ":absent:empty:first:.kube/config");
    let first = json!({
        "current-context": "",
        "clusters": null,
        "users": [{"name": "own", "user": {"token": "first"}}],
    });
    scene.user.write("empty", "");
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
fn a_file_may_be_in_utf_16_with_repeated_keys_and_unused_scraps() {
    let scene = Scene::new();
    let mut config = scene.config(json!({}), json!({}));
    let scrap = json!({"name": "unused", "context": {"namespace": "a"}});
    config["contexts"].as_array_mut().unwrap().push(scrap);

    let text = config
        .to_string()
        .replacen('{', "\u{feff}{current-context: old, ", 1);
    let utf_16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    scene.user.write(KUBECONFIG, utf_16);

    scene.run("").ok();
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

    for user in [
        json!("hunter2"),
        json!({"exec": {"args": "--secret=hunter2"}}),
    ] {
        scene
            .run_with(json!({}), user)
            .fails("the user `own` in")
            .never_shows("hunter2");
    }

    for (text, fault) in [
        ("users:\n- user: {token: *hunter2}\n", "YAML at line 2"),
        ("users: hunter2\n", "is not a map with lists"),
    ] {
        scene.user.write(KUBECONFIG, text);
        scene.run("").fails(fault).never_shows("hunter2");
    }
}
