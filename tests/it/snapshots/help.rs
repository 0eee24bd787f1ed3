//! The help of each command, and the answers to a wrong command line.

use super::transcript::Transcript;

const COMMANDS: &[&str] = &[
    "build",
    "create",
    "push",
    "pull",
    "unpack",
    "inspect",
    "validate",
    "preflight",
    "footprint",
    "pin",
    "diff",
    "render",
    "mirror",
    "rules",
    "explain",
    "login",
    "logout",
    "store",
    "store list",
    "store remove",
    "store prune",
    "completions",
];

#[test]
fn each_command() {
    let mut transcript = Transcript::new();
    transcript.run("-h");
    transcript.run("--help");
    for command in COMMANDS {
        transcript.run(&format!("{command} --help"));
    }

    transcript.check("help");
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
