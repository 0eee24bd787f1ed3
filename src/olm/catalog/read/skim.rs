//! Takes the bulky properties out of a bundle in YAML, since parsing them takes most of the time.

use crate::olm::catalog::names::property;

/// Properties that hold most of a catalog's bytes, and nothing that a filter follows.
const BULKY: [&str; 2] = [property::OBJECT, property::CSV_METADATA];

/// Empties the value of each bulky property that is written as opm writes it. Every line keeps
/// its number.
pub(super) fn without_bulk(yaml: &[u8]) -> Vec<u8> {
    let mut kept = Vec::new();
    let mut follows_bulky_type = false;
    // The indentation of the `value:` whose lines are being left out.
    let mut emptied_column = None;

    for line in yaml.split_inclusive(|&byte| byte == b'\n') {
        let indentation = line.len() - line.trim_ascii_start().len();
        let content = line.trim_ascii();
        if emptied_column.is_some_and(|column| indentation > column || content.is_empty()) {
            kept.push(b'\n');
            continue;
        }

        if follows_bulky_type && content == b"value:" {
            kept.extend_from_slice(line.trim_ascii_end());
            kept.extend_from_slice(b" {}\n");
            emptied_column = Some(indentation);
        } else {
            kept.extend_from_slice(line);
            emptied_column = None;
        }
        follows_bulky_type = is_bulky_type(content);
    }
    kept
}

fn is_bulky_type(line: &[u8]) -> bool {
    let Some(name) = line.strip_prefix(b"- type: ") else {
        return false;
    };
    BULKY.iter().any(|bulky| bulky.as_bytes() == name)
}
