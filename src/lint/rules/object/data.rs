//! The keys and values of ConfigMaps and Secrets.

use std::collections::BTreeMap;

use crate::kube::data::{DataKey, stored_data};
use crate::lint::rules::shared::prelude::*;

const MOST_BYTES: usize = 1 << 20;
const ACCOUNT_ANNOTATION: &str = "kubernetes.io/service-account.name";

pub(super) fn check_config_map(map: Node<'_>, cx: &mut Context<'_>) {
    check_keys(map, &["data", "binaryData"], cx);
    check_size(map, &stored_data("ConfigMap", map), cx);

    for (key, value) in map.field("data").entries() {
        if map.field("binaryData").get(key).is_present() {
            cx.report(
                value.key(),
                format!("{} is in `binaryData` too", quote(key)),
            );
        }
    }
}

pub(super) fn check_secret(secret: Node<'_>, cx: &mut Context<'_>) {
    let data = stored_data("Secret", secret);
    check_keys(secret, &["data", "stringData"], cx);
    check_size(secret, &data, cx);

    if let Some(lacking) = lack_of_secret(secret, &data) {
        cx.report(
            secret.field("type"),
            format!("a Secret of this type needs {lacking}"),
        );
    }
}

fn check_keys(object: Node<'_>, fields: &[&str], cx: &mut Context<'_>) {
    for field in fields {
        for (_, value) in object.field(field).entries() {
            check_name(cx, value.key(), "the key", Form::DataKey);
        }
    }
}

fn check_size(object: Node<'_>, data: &BTreeMap<DataKey<'_>, Vec<u8>>, cx: &mut Context<'_>) {
    let bytes: usize = data.values().map(Vec::len).sum();
    if bytes > MOST_BYTES {
        let message = format!("the values hold {bytes} bytes, but the maximum is {MOST_BYTES}");
        cx.report(object.field("data"), message)
            .help("split the data among several objects, or put it into the operator's image");
    }
}

/// What a Secret of one of Kubernetes' own types must have, and does not.
fn lack_of_secret(secret: Node<'_>, data: &BTreeMap<DataKey<'_>, Vec<u8>>) -> Option<&'static str> {
    let value = |key| data.get(&DataKey::named(key));
    let account = secret
        .fields("metadata.annotations")
        .get(ACCOUNT_ANNOTATION);

    match secret.field("type").str().strip_prefix("kubernetes.io/")? {
        "tls" if value("tls.crt").is_none() => Some("the key `tls.crt`"),
        "tls" if value("tls.key").is_none() => Some("the key `tls.key`"),
        "basic-auth" if value("username").or(value("password")).is_none() => {
            Some("the key `username` or `password`")
        }
        "ssh-auth" if value("ssh-privatekey").is_none_or(Vec::is_empty) => {
            Some("a value for the key `ssh-privatekey`")
        }
        "dockercfg" if !is_json_object(value(".dockercfg")) => {
            Some("a JSON object under the key `.dockercfg`")
        }
        "dockerconfigjson" if !is_json_object(value(".dockerconfigjson")) => {
            Some("a JSON object under the key `.dockerconfigjson`")
        }
        "service-account-token" if account.text().is_empty() => {
            Some("the annotation `kubernetes.io/service-account.name`")
        }
        _ => None,
    }
}

/// Go reads `null` as an empty object.
fn is_json_object(bytes: Option<&Vec<u8>>) -> bool {
    // Only its syntax is checked, since a tree of it may take a hundred times its size.
    bytes.is_some_and(|bytes| {
        let is_object_or_null = matches!(bytes.trim_ascii_start(), [b'{' | b'n', ..]);
        is_object_or_null && serde_json::from_slice::<serde::de::IgnoredAny>(bytes).is_ok()
    })
}
