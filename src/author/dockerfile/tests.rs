//! Reading Dockerfiles, and reading back what is written.

use std::collections::BTreeMap;

use super::read::Recipe;
use super::{labels, parse, write};
use crate::base::error::Result;

fn recipe(text: &str) -> Result<Recipe> {
    parse("f", text, &BTreeMap::from([("GIVEN".into(), "g".into())]))
}

#[test]
fn honours_the_published_forms() {
    let text = "ARG BASE=scratch\nARG ID=7\nFROM $BASE\nARG ID\nARG GIVEN=no\n# note\n\
                LABEL a=1 \\\n  b=\"2 3\" c=\nlabel a='4.10' d=${GIVEN}\n\
                COPY ./bundle/manifests /manifests/\nCOPY [\"a b\", \"/metadata\"]\n\
                USER ${ID}\n";
    let recipe = recipe(text).unwrap();

    let labels: Vec<_> = recipe
        .labels
        .iter()
        .map(|label| format!("{}={}:{}", label.key, label.value, label.location.line()))
        .collect();
    assert_eq!(labels, ["b=2 3:7", "c=:7", "a=4.10:9", "d=g:9"]);

    let copies: Vec<_> = recipe
        .copies
        .iter()
        .map(|step| (&*step.source, &*step.destination, step.into_directory))
        .collect();
    assert_eq!(
        copies,
        [
            ("bundle/manifests", "manifests", true),
            ("a b", "metadata", false)
        ]
    );
    assert_eq!(recipe.user.as_deref(), Some("7"));
}

#[test]
fn refuses_the_rest_by_line() {
    for line in [
        "RUN true",
        "ADD a /b",
        "ENV A=b",
        "WORKDIR /a",
        "FROM scratch",
        "COPY --from=a b /c",
        "COPY *.yaml /m/",
        "COPY ../a /m/",
        "LABEL a b",
        "NONSENSE x",
    ] {
        let error = recipe(&format!("FROM scratch\n\n{line}\n")).unwrap_err();
        assert!(error.message().starts_with("f:3: "), "{line}: {error}");
    }

    let error = recipe("FROM busybox").unwrap_err();
    assert!(error.message().starts_with("f:1: "));
}

#[test]
fn only_a_final_scratch_stage_has_a_bundles_labels() {
    let two_stages = "FROM a\nLABEL x=1\nRUN b\nFROM scratch\nLABEL y=2";
    assert_eq!(labels("f", two_stages).len(), 1);
    assert_eq!(labels("f", "FROM a\nLABEL x=1").len(), 0);
}

#[test]
fn what_is_written_reads_back() {
    let labels = BTreeMap::from([("a".to_owned(), "two \"words\" $5".to_owned())]);
    let text = write(&labels, &[("my dir/manifests".into(), "manifests".into())]);

    let read = recipe(&text).unwrap();
    assert_eq!(read.labels[0].value, labels["a"]);
    assert_eq!(read.copies[0].source, "my dir/manifests");
}
