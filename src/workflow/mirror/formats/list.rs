//! A list of sources, one on each line, and the `mapping.txt` of `oc image mirror`.
//!
//! One file may mix the two.

use crate::base::error::{Error, Result};
use crate::base::hint::MirrorHint;
use crate::base::reference::Reference;
use crate::base::wording::{CODE_FENCE, quote};

/// No image's name starts so, which leaves the path free to have spaces.
const PATH_STARTS: [&str; 5] = [".", "/", "oci:", "oci-archive:", "docker-archive:"];

/// One thing that a list asks for.
#[derive(Debug, PartialEq, Eq)]
pub(crate) enum ListEntry {
    /// A location, as it could stand on the command line.
    Source(String),
    /// `SOURCE=DESTINATION`.
    Mapping {
        source: Reference,
        destination: Reference,
    },
}

/// `name` is the file's, for messages.
pub(crate) fn parse(name: &str, text: &str) -> Result<Vec<ListEntry>> {
    let text = text.replace("\r\n", "\n");

    let mut entries = Vec::new();
    for (position, line) in text.split(['\n', '\r']).enumerate() {
        let on_this_line = parse_line(without_comment(line).trim())
            .map_err(|error| error.about(format_args!("{name}:{}", position + 1)))?;
        entries.extend(on_this_line);
    }
    Ok(entries)
}

fn without_comment(line: &str) -> &str {
    line.split_once('#').map_or(line, |(content, _)| content)
}

/// A line of a mapping may hold several pairs.
fn parse_line(line: &str) -> Result<Vec<ListEntry>> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let Some(&first_word) = words.first() else {
        return Ok(Vec::new());
    };

    if matches!(first_word, "kind:" | "apiVersion:") {
        let error = Error::invalid("this is YAML, not a list");
        return Err(error.with_hint(MirrorHint::GiveAsImageSet));
    }
    if line.starts_with(CODE_FENCE) {
        return Err(malformed(line, "is a code fence"));
    }

    let is_path = PATH_STARTS.iter().any(|start| line.starts_with(start));
    if !is_path && line.contains('=') {
        return words.iter().map(|word| parse_pair(word, line)).collect();
    }
    // Two sources on one line would be read as an order to overwrite the second.
    if !is_path && words.len() > 1 {
        return Err(malformed(line, "has several words").with_help(
            "write one image on each line, or SOURCE=DESTINATION with no spaces; start a path \
             that has spaces with `./`",
        ));
    }
    Ok(vec![ListEntry::Source(line.to_owned())])
}

fn parse_pair(word: &str, line: &str) -> Result<ListEntry> {
    match word.split_once('=') {
        Some((source, destination)) if !source.is_empty() && !destination.is_empty() => {
            Ok(ListEntry::Mapping {
                source: parse_side(source)?.or_latest(),
                destination: parse_side(destination)?,
            })
        }
        _ => Err(malformed(line, "is not a list of pairs")),
    }
}

fn parse_side(text: &str) -> Result<Reference> {
    match text.split_once("://") {
        Some(("docker", reference)) => reference.parse(),
        Some(("file" | "s3", _)) => {
            let message = format!("{} is in a store of oc's own", quote(text));
            Err(Error::invalid(message).with_hint(MirrorHint::CarryInDirectory))
        }
        _ => text.parse(),
    }
}

fn malformed(line: &str, fault: &str) -> Error {
    Error::invalid(format!("{} {fault}", quote(line))).with_help(
        "write one image on each line, or SOURCE=DESTINATION with no spaces around the `=`",
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pair(source: &str, destination: &str) -> ListEntry {
        ListEntry::Mapping {
            source: source.parse().unwrap(),
            destination: destination.parse().unwrap(),
        }
    }

    #[test]
    fn reads_sources_and_pairs_however_lines_end() {
        let text = "# all\r\n\r\n q.io/a:v1\u{a0} # first\r\
                    docker://q.io/b:v1=docker://m.io/b\tq.io/c=m.io/c:v2\n";
        let expected = [
            ListEntry::Source("q.io/a:v1".into()),
            pair("q.io/b:v1", "m.io/b"),
            pair("q.io/c:latest", "m.io/c:v2"),
        ];
        assert_eq!(parse("list", text).unwrap(), expected);
    }

    #[test]
    fn a_path_is_the_whole_line() {
        for path in ["./mon opérateur", "/media/a=b", "oci:USB stick:v1"] {
            let entries = parse("list", &format!("{path} # ours")).unwrap();
            assert_eq!(entries, [ListEntry::Source(path.into())]);
        }
    }

    #[test]
    fn a_bad_line_is_named() {
        for line in [
            "a.io/a = b.io/b",
            "a.io/a=",
            "a.io/a b.io/b",
            "a.io/a=file://b",
            "a.io/A=b.io/b",
            "```text",
        ] {
            let error = parse("list", &format!("\n{line}")).unwrap_err();
            assert!(error.message().starts_with("list:2: "), "{line}");
        }
    }
}
