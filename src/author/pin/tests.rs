//! Pinning CSVs that are written in each style.

use std::collections::BTreeMap;

use super::{apply, unpinned, with_digest};
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::reference::{Algorithm, Digest};
use crate::olm::bundle::{Csv, Manifest};

const BEFORE_IMAGE: &str = "  install: {spec: {deployments: [{spec: {template: {spec: \
                            {containers: [{name: m, image: ";
const AFTER_IMAGE: &str = "}]}}}}]}}\n";

fn digest() -> Digest {
    Digest::from_hash(Algorithm::Sha256, &[7; 32])
}

fn pin(text: &str) -> Result<String> {
    let limits = Limits::default();
    let manifest = Manifest::parse("csv.yaml", text.to_owned().into(), &limits)?;
    let csv = Csv::new(&manifest);

    let mut pins = BTreeMap::new();
    for written in unpinned(csv)?.into_keys() {
        let pinned = with_digest(&written, &digest());
        pins.insert(written, pinned);
    }

    let bytes = apply(csv, &pins, &limits)?.bytes;
    Ok(String::from_utf8(bytes).unwrap())
}

fn csv(before_pod: &str, image: &str, after_pod: &str) -> String {
    format!("spec:\n{before_pod}{BEFORE_IMAGE}{image}{AFTER_IMAGE}{after_pod}")
}

/// What is below `spec` after pinning. `@1` stands for the digest, and `<IMAGE>` for the pod.
fn pinned(before_pod: &str, image: &str, after_pod: &str) -> String {
    let once = pin(&csv(before_pod, image, after_pod)).unwrap();
    assert_eq!(pin(&once).unwrap(), once);

    once.replace(&digest().to_string(), "1")
        .replace(BEFORE_IMAGE, "<")
        .replace(AFTER_IMAGE, ">")
        .replacen("spec:\n", "", 1)
}

#[test]
fn every_way_of_writing_the_list_is_completed() {
    let entry = "  - name: m\n    image: h.io/a@1\n";
    for (before, after, expected) in [
        ("", "", format!("<h.io/a@1>  relatedImages:\n{entry}")),
        (
            "",
            "  # why\n  version: 1.0.0",
            format!("<h.io/a@1>  relatedImages:\n{entry}  # why\n  version: 1.0.0"),
        ),
        (
            "  relatedImages: [] # none\n",
            "",
            format!("  relatedImages: # none\n{entry}<h.io/a@1>"),
        ),
        (
            "  relatedImages:\n",
            "",
            format!("  relatedImages:\n{entry}<h.io/a@1>"),
        ),
        (
            "",
            "  relatedImages:\n    -   image: >-\n          b:v1\n        name: m # ours",
            "<h.io/a@1>  relatedImages:\n    -   image: >-\n          b@1\n        \
             name: m # ours\n    - name: m-a\n      image: h.io/a@1\n"
                .into(),
        ),
        (
            "  relatedImages: [{image: 'b:v1'}, ]\n",
            "",
            "  relatedImages: [{image: 'b@1'}, \
             {\"name\": \"m\", \"image\": \"h.io/a@1\"}, ]\n<h.io/a@1>"
                .into(),
        ),
        (
            "  relatedImages:\n  - {name: x, image: h.io/a}\n  - image: h.io/a:v2\n    name: x\n",
            "",
            "  relatedImages:\n  - {name: x, image: h.io/a@1}\n<h.io/a@1>".into(),
        ),
    ] {
        assert_eq!(pinned(before, "h.io/a:v1", after), expected);
    }
}

#[test]
fn anchors_aliases_and_escapes_keep_their_meaning() {
    let anchored = pinned("  relatedImages: [{image: &i \"h.io/a:v1\"}]\n", "*i", "");
    assert_eq!(
        anchored,
        "  relatedImages: [{image: &i \"h.io/a@1\"}]\n<*i>"
    );

    let written_out = pinned("  note: &i h.io/a:v1\n", "*i", "");
    assert!(written_out.starts_with("  note: &i h.io/a:v1\n<\"h.io/a@1\">"));

    let escaped = pinned("", "\"h.io\\x2fa:v1\"", "");
    assert!(escaped.starts_with("<\"h.io/a@1\">"));
}

#[test]
fn a_list_that_an_alias_shares_is_refused() {
    let text = csv("  relatedImages: &r []\n  other: *r\n", "h.io/a:v1", "");
    let error = pin(&text).unwrap_err();
    assert!(error.message().contains("cannot be edited in place"));
}

#[test]
fn a_folded_image_may_end_a_file_that_lacks_its_last_line_break() {
    let list = "  relatedImages:\n  - image: >-\n      h.io/a";
    let result = pinned("", "h.io/a:v1", &format!("{list}:v1"));
    assert_eq!(result, format!("<h.io/a@1>{list}@1"));
}
