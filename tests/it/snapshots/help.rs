//! The help of each command, and the answers to a wrong command line.

use super::transcript::Transcript;
use crate::support::User;

/// `docs/commands.md` has the full help of every command.
#[test]
fn short_help() {
    let mut transcript = Transcript::of(User::new().with("COLUMNS", "80"));
    for command in [
        "-h",
        "validate -h",
        "build -h",
        "mirror -h",
        "store -h",
        "help keygen",
    ] {
        transcript.run(command);
    }
    transcript.check("help");
}

#[test]
fn commands_of_other_tools() {
    let mut transcript = Transcript::new();
    transcript.run("bundle validate ./bundle");
    transcript.run("alpha render-template semver template.yaml");
    transcript.run("generate kustomize manifests");
    transcript.run("run bundle quay.io/acme/widget-bundle:v1");
    transcript.check("other_tools");
}

#[test]
fn usage_errors() {
    let mut transcript = Transcript::new();
    transcript.mask(concat!(" ", env!("CARGO_PKG_VERSION")), " [version]");
    transcript.run("--version");
    transcript.run("");
    transcript.run("valdate bundle");
    transcript.run("validate --no-such-flag");
    transcript.run("validate bundle -o xml");
    transcript.run("diff bundle");
    transcript.run("completions tcsh");
    transcript.run("validate bundle --limit fils=1");
    transcript.run("validate bundle --creds alice:secret");

    transcript.run("validate --no-such-flag -o json");
    transcript.run("validate --no-such-flag --output=json");
    transcript.run("validate --no-such-flag -ojson");
    transcript.run("validate --no-such-flag -o json-alpha1");
    transcript.run("build --format zip -o json");
    transcript.run("diff bundle -o json");
    transcript.run("mirror bundle --shard 4/3 -o json");
    transcript.run("unpack --output json");
    transcript.run("unpack -o json");
    transcript.run("valdate -o json");

    transcript.check("usage");
}
