//! A list of sources, one on each line, and the `mapping.txt` of `oc image mirror`. The two may be mixed.

use crate::base::error::{Error, Result};
use crate::base::reference::Reference;
use crate::base::wording::{CODE_FENCE, quote};

/// No image's name starts so, which leaves the path free to have spaces.
const PATH_STARTS: [&str; 5] = [".", "/", "oci:", "oci-archive:", "docker-archive:"];

#[derive(Debug, PartialEq, Eq)]
pub(crate) enum Line {
    /// As it could stand on the command line.
    Source(String),
    Mapping {
        source: Reference,
        destination: Reference,
    },
}

/// `name` is the file's, for messages.
pub(crate) fn parse(name: &str, text: &str) -> Result<Vec<Line>> {
    let mut lines = Vec::new();
    for (number, line) in text.replace("\r\n", "\n").split(['\n', '\r']).enumerate() {
        let content = line.split('#').next().unwrap_or_default().trim();
        lines.extend(
            parse_line(content)
                .map_err(|error| error.about(format_args!("{name}:{}", number + 1)))?,
        );
    }
    Ok(lines)
}

fn parse_line(line: &str) -> Result<Vec<Line>> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let malformed = |cause: &str| {
        Error::invalid(format!("{} {cause}", quote(line))).with_help(
            "write one image on each line, or SOURCE=DESTINATION with no spaces around the `=`",
        )
    };
    match words[..] {
        [] => Ok(Vec::new()),
        ["kind:" | "apiVersion:", ..] => Err(Error::invalid("this is YAML, not a list")
            .with_help(format!("give an {} with `--config`", super::image_set::KIND))),
        _ if line.starts_with(CODE_FENCE) => Err(malformed("is a code fence")),
        _ if PATH_STARTS.iter().any(|start| line.starts_with(start)) => Ok(vec![Line::Source(line.to_owned())]),
        _ if line.contains('=') => {
            let pair = |word: &&str| {
                let sides = word.split_once('=').filter(|(left, right)| !left.is_empty() && !right.is_empty());
                sides.ok_or_else(|| malformed("is not a list of pairs")).and_then(|(left, right)| mapping(left, right))
            };
            words.iter().map(pair).collect()
        }
        [only] => Ok(vec![Line::Source(only.to_owned())]),
        // Two sources on one line would be read as an order to overwrite the second.
        _ => Err(malformed("has several words").with_help(
            "write one image on each line, or SOURCE=DESTINATION with no spaces; start a path that has spaces with `./`",
        )),
    }
}

fn mapping(source: &str, destination: &str) -> Result<Line> {
    let reference = |text: &str| match text.split_once("://") {
        Some(("docker", rest)) => rest.parse::<Reference>(),
        Some(("file" | "s3", _)) => Err(Error::invalid(format!(
            "{} is in a store of oc's own",
            quote(text)
        ))
        .with_help("map between registries; `--to oci:DIR` carries images on disk")),
        _ => text.parse(),
    };
    Ok(Line::Mapping {
        source: reference(source)?.or_latest(),
        destination: reference(destination)?,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn reads_sources_and_pairs_however_lines_end() {
        let text = "# all\r\n\r\n q.io/a:v1\u{a0} # first\rdocker://q.io/b:v1=docker://m.io/b\tq.io/c=m.io/c:v2\n";
        let pair = |source: &str, destination: &str| Line::Mapping {
            source: source.parse().unwrap(),
            destination: destination.parse().unwrap(),
        };
        let expected = [
            Line::Source("q.io/a:v1".into()),
            pair("q.io/b:v1", "m.io/b"),
            pair("q.io/c:latest", "m.io/c:v2"),
        ];
        assert_eq!(parse("list", text).unwrap(), expected);
    }

    #[test]
    fn a_path_is_the_whole_line() {
        for path in ["./mon opérateur", "/media/a=b", "oci:USB stick:v1"] {
            assert_eq!(
                parse("list", &format!("{path} # ours")).unwrap(),
                [Line::Source(path.into())]
            );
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
            assert!(
                parse("list", &format!("\n{line}"))
                    .unwrap_err()
                    .message()
                    .starts_with("list:2: "),
                "{line}"
            );
        }
    }
}
