//! `bundle generate`. What it prints and writes in full is in `snapshots`.

use crate::support::operator::{digest_of, image_at};
use crate::support::registry::Registry;
use crate::support::{CSV, User, tree};

const GENERATE: &str = "generate --input-dir config -v 1.0.0";
const ANNOTATIONS: &str = "bundle/metadata/annotations.yaml";
const DOCKERFILE: &str = "bundle.Dockerfile";
const MANAGER: &str = "config/default/manager.yaml";

const SCORECARD: &str = "
apiVersion: scorecard.operatorframework.io/v1alpha3
kind: Configuration
metadata: {name: config}
";

const WEBHOOKS: &str = "
apiVersion: v1
kind: Service
metadata: {name: hooks}
spec:
  selector: {app: widget-operator}
  ports: [{port: 443, targetPort: 9443}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata: {name: hooks}
webhooks:
- name: fill.acme.example
  admissionReviewVersions: [v1]
  clientConfig: {service: {name: hooks, namespace: system, path: /fill}}
  namespaceSelector: {matchLabels: {a: b}}
";

fn author() -> User {
    User::new().with_project()
}

#[test]
fn the_bundle_is_valid_and_is_dated_only_when_it_changes() {
    let user = author().with("SOURCE_DATE_EPOCH", "86400");
    user.run(GENERATE).ok();
    user.run("validate bundle --strict").ok();
    let first = tree(&user.path(""));

    let user = user.with("SOURCE_DATE_EPOCH", "172800");
    user.run(GENERATE).ok().tells("up to date");
    assert_eq!(tree(&user.path("")), first);

    user.edit(MANAGER, "64Mi", "1.5Gi");
    user.run(GENERATE).ok();
    assert!(user.read(CSV).contains("\"1970-01-03T00:00:00Z\""));
    assert!(user.read(CSV).contains("memory: 1536Mi"));
}

#[test]
fn bad_input_gets_its_line_and_nothing_is_written() {
    for (old, new, words) in [
        ("kind: Deployment", "kind: [Deployment", "manager.yaml:"),
        ("64Mi", "64MB", "manager.yaml:22:41: `spec.template"),
        (
            "resources:",
            "env: [{name: RELATED_IMAGE_A, valueFrom: {}}]\n        resources:",
            "manager.yaml:21:39: `RELATED_IMAGE_A` has `valueFrom`",
        ),
        (
            "kind: Namespace\nmetadata:\n  name: system",
            "kind: Secret\nmetadata:\n  name: ../../up",
            "cannot be the name of a file",
        ),
    ] {
        let user = author();
        user.edit(MANAGER, old, new);
        let before = tree(&user.path(""));

        user.run(GENERATE).exits(1).tells(words);
        assert_eq!(tree(&user.path("")), before);
    }
}

#[test]
fn a_file_that_cannot_be_written_leaves_all_as_they_were() {
    let user = author();
    user.run(GENERATE).ok();
    user.write("config/scorecard.yaml", SCORECARD);
    user.write("bundle/tests", "in the way");
    let before = tree(&user.path(""));

    user.run("generate --input-dir config -v 2.0.0")
        .fails("bundle/tests");
    assert_eq!(tree(&user.path("")), before);
}

#[test]
fn a_webhook_leads_to_its_deployment_and_its_losses_are_told_even_when_quiet() {
    let user = author();
    user.write("config/webhooks.yaml", WEBHOOKS);

    user.run(&format!("{GENERATE} -q"))
        .ok()
        .tells("webhooks.yaml:16:3: the webhook `fill.acme.example` loses `namespaceSelector`");

    let expected = "    containerPort: 443\n    deploymentName: operator\n    \
                    generateName: fill.acme.example\n    sideEffects: None\n    targetPort: 9443\n";
    assert!(user.read(CSV).contains(expected), "{}", user.read(CSV));
}

#[test]
fn what_the_author_has_added_to_the_metadata_stays_once() {
    let user = author();
    user.run(GENERATE).ok();
    let (annotations, dockerfile) = (user.read(ANNOTATIONS), user.read(DOCKERFILE));

    let annotation = "\n  # Where it runs.\n  com.redhat.openshift.versions: 'v4.16' # at least\n";
    let instructions = "\n# Ours.\nLABEL vendor=Acme \\\n  team=gears\nCOPY LICENSE /licenses/\n";
    let (header, stale) = ("# Copyright Acme\n", "LABEL team=old\n");
    let annotations = format!("{header}{annotations}{annotation}");
    user.write(ANNOTATIONS, annotations.replace('\n', "\r\n"));
    user.write(
        DOCKERFILE,
        format!("{header}{dockerfile}{stale}{instructions}"),
    );

    for _ in 0..2 {
        user.run(GENERATE).ok();
        assert_eq!(user.read(ANNOTATIONS), annotations);
        assert_eq!(
            user.read(DOCKERFILE),
            format!("{header}{dockerfile}{instructions}")
        );
    }
}

#[test]
fn metadata_in_another_layout_keeps_its_values_and_broken_metadata_is_not_replaced() {
    let user = author();
    user.write(ANNOTATIONS, "annotations: {team: 4.10}");
    user.run(GENERATE).ok();
    assert!(user.read(ANNOTATIONS).ends_with("  team: \"4.10\"\n"));

    user.write(ANNOTATIONS, "annotations: {team");
    user.run(GENERATE).fails("would lose what it holds");
    user.run(&format!("{GENERATE} --overwrite=false")).ok();
    assert_eq!(user.read(ANNOTATIONS), "annotations: {team");
}

#[test]
fn images_are_pinned_before_anything_is_written() {
    let registry = Registry::plain();
    let user = author();
    let pin = format!(
        "{GENERATE} --use-image-digests --override registry.example={}",
        registry.host
    );
    user.run(&pin).fails("could not be resolved");
    assert!(!user.path("bundle").exists());

    let image = format!("{}/acme/widget-operator:latest", registry.host);
    let digest = digest_of(&image_at(&image, "operator"));
    user.run(&pin).ok();
    assert_eq!(user.read(CSV).matches(&digest).count(), 3);
    user.run("pin bundle --check").ok();
}
