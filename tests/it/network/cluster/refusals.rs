//! A cluster that will not answer, while another team runs the same operator.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::KUBECONFIG;
use crate::support::proxy::{Message, Server, reply};
use crate::support::{Run, User};

const OLM: &str = "/apis/operators.coreos.com/v1alpha1";
const CSV_NAME: &str = "widget-operator.v1.2.0";

fn csv_in(namespace: &str) -> Value {
    json!({
        "kind": "ClusterServiceVersion",
        "metadata": {"name": CSV_NAME, "namespace": namespace},
        "spec": {"customresourcedefinitions": {"owned": [{"name": "widgets.acme.example"}]}},
    })
}

fn serving(kind: &str, plural: &str) -> Value {
    json!({"resources": [{"kind": kind, "name": plural}]})
}

/// The path, and the page if it is not the first.
fn question_in(request: &Message) -> String {
    let path = request.target().split('?').next().unwrap();
    path.replace("%2E", ".") + &request.parameters("continue").concat()
}

/// The other team's CSV is on the second page.
fn answer(question: &str, is_shared: bool) -> Message {
    let others = if is_shared {
        vec![csv_in("theirs")]
    } else {
        Vec::new()
    };
    let crds = "/apis/apiextensions.k8s.io/v1";

    let body = match (
        question.strip_prefix(OLM),
        question.strip_prefix(crds),
        question,
    ) {
        (Some(""), ..) => serving("ClusterServiceVersion", "clusterserviceversions"),
        (Some("/clusterserviceversions"), ..) => {
            json!({"items": [csv_in("ours")], "metadata": {"continue": "-more"}})
        }
        (Some("/clusterserviceversions-more"), ..) => json!({"items": others}),
        (Some("/namespaces/ours/clusterserviceversions"), ..) => json!({"items": [csv_in("ours")]}),
        (Some(rest), ..) if rest.ends_with(CSV_NAME) => csv_in("ours"),
        (_, Some(""), _) => serving("CustomResourceDefinition", "customresourcedefinitions"),
        (_, Some("/customresourcedefinitions"), _) => {
            json!({"items": [{"metadata": {"name": "widgets.acme.example"}}]})
        }
        (.., "/version") => json!({"gitVersion": "v1.34.0"}),
        (.., "/api/v1/namespaces/ours") => json!({"metadata": {"name": "ours"}}),
        (.., "/apis/acme.example/v1") => serving("Widget", "widgets"),
        (.., "/apis/acme.example/v1/widgets") => {
            json!({"items": [{"metadata": {"name": "one", "namespace": "theirs"}}]})
        }
        _ => return reply(404).with_body("{}"),
    };
    reply(200).with_body(body.to_string())
}

fn footprint_on(api: &Server) -> Run {
    let user = User::new();
    let config = json!({
        "current-context": "own",
        "contexts": [{"name": "own", "context": {"cluster": "own"}}],
        "clusters": [{"name": "own", "cluster": {"server": format!("http://{}", api.host)}}],
    });
    user.write(KUBECONFIG, config.to_string());
    user.run("footprint bundle -n ours -o json")
}

fn destroys_data(run: &Run) -> bool {
    let report = run.json();
    let mut commands = report["commands"].as_array().into_iter().flatten();
    commands.any(|command| command["destroys_data"] == true)
}

#[test]
fn with_any_question_unanswered_no_command_destroys_another_teams_data() {
    let alone = Server::start(|request| answer(&question_in(&request), false));
    assert!(destroys_data(&footprint_on(&alone).ok()));
    let questions: BTreeSet<String> = alone.take().iter().map(question_in).collect();

    for question in questions {
        let mut failures = [401, 403, 405, 500].map(reply).to_vec();
        if question.ends_with("clusterserviceversions") || question.ends_with("-more") {
            failures.push(reply(200).with_body(r#"{"message": "sign in"}"#));
        }
        if question.ends_with("-more") {
            failures.push(reply(404));
        }

        for failure in failures {
            let case = format!("{question}: {}", failure.line);
            let refused = question.clone();
            let shared = Server::start(move |request| match question_in(&request) {
                asked if asked == refused => failure.clone(),
                asked => answer(&asked, true),
            });

            assert!(!destroys_data(&footprint_on(&shared)), "{case}");
        }
    }
}
