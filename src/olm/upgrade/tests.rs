//! Diffs of small bundles.

use super::{Side, Upgrade};
use crate::olm::bundle::Bundle;

/// A bundle whose CSV has this `spec`, and one more manifest.
fn bundle(spec: &str, other: &str) -> Bundle {
    let csv = format!("kind: ClusterServiceVersion\nspec: {spec}");
    Bundle::from_files([
        ("manifests/csv.yaml", &*csv),
        ("manifests/other.yaml", other),
    ])
    .unwrap()
}

fn with_spec(spec: &str) -> Bundle {
    bundle(spec, "")
}

fn with_pod(pod: &str) -> Bundle {
    let deployment = format!("{{name: app, spec: {{template: {{spec: {pod}}}}}}}");
    with_spec(&format!(
        "{{install: {{spec: {{deployments: [{deployment}]}}}}}}"
    ))
}

fn with_properties(properties: &str) -> Bundle {
    let crd = format!(
        "apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
spec:
  names: {{kind: Widget}}
  versions:
  - name: v1
    schema:
      openAPIV3Schema: {{type: object, properties: {properties}}}"
    );
    bundle("{}", &crd)
}

/// One line for each change, with `!` before a risky one.
fn diff(old: &Bundle, new: &Bundle) -> Vec<String> {
    let upgrade = Upgrade::new(Side::of(old).unwrap(), Side::of(new).unwrap());

    let mut lines = Vec::new();
    for change in upgrade.changes() {
        let mark = if change.is_risky { "! " } else { "" };
        let mut line = format!("{mark}{:?} {}", change.kind, change.subject);
        for part in [change.old, change.new, change.detail].iter().flatten() {
            line += &format!(" | {part}");
        }
        lines.push(line);
    }
    lines
}

#[test]
fn only_raising_the_least_kubernetes_version_is_risky() {
    let low = with_spec("{minKubeVersion: 1.9.0}");
    let high = with_spec("{minKubeVersion: 1.25.0}");

    assert_eq!(
        diff(&low, &high),
        ["! Changed minKubeVersion | 1.9.0 | 1.25.0"]
    );
    assert_eq!(
        diff(&high, &low),
        ["Changed minKubeVersion | 1.25.0 | 1.9.0"]
    );
}

#[test]
fn the_order_of_named_items_is_no_change() {
    let old = with_pod("{containers: [{name: a}, {name: b}]}");
    let new = with_pod("{containers: [{name: b}, {name: a}], volumes: []}");

    assert!(diff(&old, &new).is_empty());
}

#[test]
fn an_image_is_listed_once_and_more_power_is_risky() {
    let old = with_pod("{containers: [{name: a, image: 'a:1'}]}");
    let new = with_pod("{containers: [{name: a, image: 'a:2'}], hostPID: true, priority: 1}");

    let expected = [
        "Changed container a | a:1 | a:2",
        "! Added app hostPID | true",
        "Added app priority | 1",
    ];
    assert_eq!(diff(&old, &new), expected);
}

#[test]
fn the_values_of_a_secret_are_not_shown() {
    let old = bundle(
        "{}",
        "{kind: Secret, metadata: {name: a}, data: {key: b2xk}}",
    );
    let new = bundle(
        "{}",
        "{kind: Secret, metadata: {name: a}, data: {key: bmV3}}",
    );

    assert_eq!(diff(&old, &new), ["Changed Secret a data.key"]);
}

#[test]
fn a_field_is_risky_only_where_stored_objects_can_suffer() {
    let old = with_properties("{mode: {enum: [a, b]}, size: {type: integer}, gone: {}}");
    let new = with_properties("{size: {type: number}, mode: {enum: [b, c]}}");

    let expected = [
        "! Changed Widget v1 mode | no longer takes `a`",
        "Changed Widget v1 mode | also takes `c`",
        "Changed Widget v1 size | changes its type from integer to number",
        "! Removed Widget v1 gone | is removed",
    ];
    assert_eq!(diff(&old, &new), expected);
}
