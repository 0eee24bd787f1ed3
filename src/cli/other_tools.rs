//! Points a command or a flag of operator-sdk, opm, oc-mirror or cosign to its equivalent.

use std::ffi::OsString;

use clap::error::{ContextKind, ErrorKind};

use crate::base::error::Error;

/// The words that begin another tool's command, that tool, and what to do here. The first that
/// fits is taken.
const COMMANDS: &[(&str, &str, &str)] = &[
    ("alpha bundle build", "opm", "use `bundle create`"),
    (
        "alpha bundle generate",
        "opm",
        "use `bundle create --generate-only`",
    ),
    ("alpha bundle unpack", "opm", "use `bundle unpack`"),
    (
        "alpha bundle validate",
        "opm",
        "use `bundle validate IMAGE`",
    ),
    ("alpha list", "opm", "use `bundle inspect CATALOG`"),
    (
        "alpha render-graph",
        "opm",
        "use `bundle inspect CATALOG --package NAME -o mermaid`",
    ),
    (
        "alpha render-template",
        "opm",
        "use `bundle render TEMPLATE`",
    ),
    (
        "bundle",
        "operator-sdk",
        "leave out the second `bundle`, as in `bundle validate`",
    ),
    (
        "cleanup",
        "operator-sdk",
        "`bundle footprint` prints the commands that remove an operator",
    ),
    (
        "generate bundle",
        "operator-sdk",
        "use `bundle generate`, with the same flags",
    ),
    (
        "generate dockerfile",
        "opm",
        "use `bundle build CATALOG --base IMAGE`, which needs none",
    ),
    (
        "generate kustomize",
        "operator-sdk",
        "keep using it, or edit the base CSV by hand",
    ),
    (
        "index",
        "opm",
        "use `bundle add` and `bundle build` on a file-based catalog",
    ),
    (
        "init",
        "operator-sdk and opm",
        "`bundle add` starts a catalog; operator-sdk starts a project",
    ),
    ("list", "oc-mirror", "use `bundle inspect CATALOG`"),
    (
        "migrate",
        "opm",
        "use `bundle render CATALOG --migrate`; only opm reads an SQLite index",
    ),
    ("olm", "operator-sdk", "keep using it to install OLM itself"),
    (
        "registry",
        "opm",
        "use `bundle add` on a file-based catalog",
    ),
    (
        "run",
        "operator-sdk",
        "keep using it; `bundle preflight` says what would stop the install",
    ),
    (
        "scorecard",
        "operator-sdk",
        "keep using it; `bundle validate` does the static checks",
    ),
    (
        "serve",
        "opm",
        "keep using it; `bundle build CATALOG --base IMAGE` makes an image that serves",
    ),
];

/// The beginnings of cosign's flags, and what they are for.
const COSIGN_FLAGS: &[(&str, &str)] = &[
    ("--certificate", "keyless signing"),
    ("--fulcio", "keyless signing"),
    ("--identity-token", "keyless signing"),
    ("--insecure-ignore-tlog", "a transparency log"),
    ("--oidc", "keyless signing"),
    ("--rekor", "a transparency log"),
    ("--sk", "a hardware key"),
    ("--tlog", "a transparency log"),
];

/// A better error than clap's, if the words that it refused are another tool's.
pub(super) fn explain(refusal: &clap::Error, words: &[OsString]) -> Option<Error> {
    let words: Vec<&str> = words
        .iter()
        .skip(1)
        .map_while(|word| word.to_str())
        .collect();
    match (refusal.kind(), words.first()) {
        (ErrorKind::UnknownArgument, Some(&("sign" | "verify"))) => {
            explain_flag(&refusal.get(ContextKind::InvalidArg)?.to_string())
        }
        (
            ErrorKind::InvalidSubcommand | ErrorKind::UnknownArgument | ErrorKind::InvalidValue,
            _,
        ) => explain_command(&words),
        _ => None,
    }
}

fn explain_command(words: &[&str]) -> Option<Error> {
    let (command, tool, help) = COMMANDS
        .iter()
        .find(|(command, ..)| words.starts_with(&command.split(' ').collect::<Vec<_>>()))?;
    Some(Error::invalid(format!("`{command}` is a command of {tool}")).with_help(*help))
}

fn explain_flag(flag: &str) -> Option<Error> {
    let (_, purpose) = COSIGN_FLAGS.iter().find(|(start, _)| match *start {
        // A mistyped `--skip-tls-verify` begins so too.
        "--sk" => flag == *start,
        _ => flag.starts_with(start),
    })?;
    let message = format!("`{flag}` is for {purpose}, which is not supported");
    Some(Error::invalid(message).with_help("leave it out, or use cosign"))
}
