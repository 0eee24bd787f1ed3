//! Where faults point, and what skimming keeps.

use super::{PieceContents, ReadDepth, read_piece};
use crate::base::limits::Limits;
use crate::olm::catalog::split::Pieces;

fn read(text: &str, depth: ReadDepth) -> PieceContents {
    let mut pieces = Pieces::new(text.as_bytes(), text.len()).unwrap().each();
    let piece = pieces.next().unwrap().unwrap();
    read_piece("catalog", 0, piece, depth, &Limits::default()).unwrap()
}

fn lines_of_faults(text: &str) -> Vec<usize> {
    let faults = read(text, ReadDepth::Thorough).faults;
    faults.iter().map(|fault| fault.at.line()).collect()
}

#[test]
fn a_fault_points_at_its_own_property_among_others_of_its_type() {
    let yaml = "\
schema: olm.bundle
package: a
name: a.v1
image: localhost/a:v1
properties:
- {type: olm.gvk, value: {kind: Good, version: v1}}
- {type: olm.gvk, value: {version: v1}}
- {type: olm.package, value: {packageName: a, version: 1.0.0}}
";
    assert_eq!(lines_of_faults(yaml), [7]);

    let json = r#"{"schema": "olm.bundle", "package": "a", "name": "a.v1", "properties": [
        {"type": "olm.gvk", "value": {"kind": "Good", "version": "v1"}},
        {"type": "olm.gvk", "value": {"version": "v1"}},
        {"type": "olm.package", "value": {"packageName": "a", "version": "1.0.0"}}
    ], "image": "localhost/a:v1"}"#;
    assert_eq!(lines_of_faults(json), [3]);
}

#[test]
fn a_missing_or_mistyped_field_points_at_its_entry() {
    let yaml = "\
schema: olm.channel
package: a
name: fast
entries:
- name: a.v1
- replaces: a.v1
- name: 2
";
    assert_eq!(lines_of_faults(yaml), [6, 7]);

    let json = r#"{"schema": "olm.channel", "package": "a", "name": "fast", "entries": [
        {"name": "a.v1"},
        {"replaces": "a.v1"},
        {"name": 2}
    ]}"#;
    assert_eq!(lines_of_faults(json), [3, 4]);
}

#[test]
fn a_fault_never_points_at_a_comment_above_it() {
    assert_eq!(lines_of_faults("# Our catalog\nRead this first.\n"), [2]);
    assert_eq!(lines_of_faults("---\n# A note\n\nname: a\n"), [4]);
}

#[test]
fn json_may_have_escapes_that_yaml_does_not() {
    let json = r#"{"schema": "acme.note", "text": "\/ \ud83d\ude00"}"#;
    assert_eq!(lines_of_faults(json), [0; 0]);
}

#[test]
fn skimming_passes_over_the_bulk_and_keeps_the_extent() {
    let yaml = "\
schema: olm.bundle
package: a
properties:
- type: olm.bundle.object
  value:
    data: not base64!
- {type: olm.package, value: {packageName: a, version: 1.0.0}}
name: a.v1
";
    assert_eq!(lines_of_faults(yaml), [4]);

    let skimmed = read(yaml, ReadDepth::Skimming);
    let object = skimmed.object.unwrap();
    assert!(skimmed.faults.is_empty());
    assert_eq!(object.location().line(), 8);
    assert_eq!(object.extent.bytes, 0..yaml.len() as u64);
}
