//! Writes the Dockerfile that builds the same bundle with Docker.

use std::collections::BTreeMap;

use super::words;

/// A Dockerfile with these labels. Each copy is a source path and a directory of the image.
pub(crate) fn write(labels: &BTreeMap<String, String>, copies: &[(String, String)]) -> String {
    let mut text = String::from("FROM scratch\n\n");

    for (key, value) in labels {
        // A LABEL has no way to hold a line break.
        if !value.contains(['\n', '\r']) {
            text += &label_line(key, value);
        }
    }
    text.push('\n');

    for (source, directory) in copies {
        text += &copy_line(source, directory);
    }
    text
}

pub(crate) fn label_line(key: &str, value: &str) -> String {
    format!("LABEL {}={}\n", words::quoted(key), words::quoted(value))
}

/// A path that needs quotes can be given only in the JSON form.
pub(crate) fn copy_line(source: &str, directory: &str) -> String {
    let destination = format!("/{directory}/");
    if words::is_plain(source) {
        format!("COPY {source} {destination}\n")
    } else {
        format!("COPY {}\n", serde_json::json!([source, destination]))
    }
}
