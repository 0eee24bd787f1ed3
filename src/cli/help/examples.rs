//! The examples at the end of each command's help.

use crate::cli::output::text::BOLD;

/// Each is what follows the program's name. A test sees to it that they parse.
const EXAMPLES: &[&str] = &[
    "generate --version 1.2.0 < manifests.yaml",
    "generate --version 1.2.0 --input-dir deploy --channels stable",
    "set --version 1.2.0 --replaces widget.v1.1.0",
    "set --image quay.io/acme/widget:v1.2.0",
    "pin",
    "pin ./bundle --check",
    "create quay.io/acme/widget-bundle:v1.2.0 -d deploy --package widget",
    "create --generate-only -d deploy --package widget --channels stable",
    "validate",
    "validate quay.io/acme/widget-bundle:v1.2.0 --k8s-version 1.34",
    "validate ./bundle --previous quay.io/acme/widget-bundle:v1.1.0",
    "inspect quay.io/acme/widget-bundle:v1.2.0",
    "inspect ./catalog --package widget",
    "diff quay.io/acme/widget-bundle:v1.1.0 ./bundle",
    "diff ./old ./bundle -o markdown",
    "manifests ./bundle --namespace widgets",
    "manifests ./bundle --namespace widgets --installer",
    "rules",
    "rules -o json",
    "explain csv/install-modes-missing",
    "explain object/namespace-set -o json",
    "build -t quay.io/acme/widget-bundle:v1.2.0 --push",
    "build ./bundle --to oci:out",
    "build ./catalog --base OPM_IMAGE -t quay.io/acme/catalog:v1 --push",
    "push quay.io/acme/widget-bundle:v1.2.0",
    "push oci:out quay.io/acme/widget-bundle:v1.2.0",
    "pull quay.io/acme/widget-bundle:v1.2.0",
    "pull quay.io/acme/widget-bundle:v1.2.0 oci-archive:widget.tar",
    "unpack quay.io/acme/widget-bundle:v1.2.0 -o widget",
    "unpack oci:out -o widget",
    "store list",
    "store remove quay.io/acme/widget-bundle:v1.2.0",
    "store prune",
    "login quay.io",
    "login quay.io -u alice --password-stdin < token.txt",
    "logout quay.io",
    "logout quay.io/acme",
    "add ./catalog quay.io/acme/widget-bundle:v1.2.0",
    "add template.yaml quay.io/acme/widget-bundle:v1.2.0 --channel fast",
    "render quay.io/acme/widget-bundle:v1.2.0 -o yaml",
    "render template.yaml --migrate",
    "keygen",
    "keygen release",
    "sign quay.io/acme/widget-bundle:v1.2.0 --key cosign.key",
    "sign oci:out --key env://KEY --identity quay.io/acme/widget:v1",
    "verify quay.io/acme/widget-bundle:v1.2.0 --key cosign.pub",
    "verify oci:out --key old.pub --key new.pub -o json",
    "mirror quay.io/acme/widget-bundle:v1.2.0 --to mirror.example",
    "mirror quay.io/acme/catalog:v1 --package widget --to oci:usb",
    "mirror oci:usb --to mirror.example --manifests-dir out",
    "prune last-month --keep this-month",
    "prune last-month --keep this-month --yes",
    "preflight ./bundle -n widgets",
    "preflight quay.io/acme/widget-bundle:v1.2.0 -n widgets --olm v1",
    "footprint ./bundle",
    "footprint quay.io/acme/widget-bundle:v1.2.0 -n widgets",
    "completions bash > ~/.local/share/bash-completion/completions/bundle",
    "completions fish > ~/.config/fish/completions/bundle.fish",
];

/// `command` is as it is typed after the program's name.
pub(in crate::cli) fn examples_of(command: &str) -> impl Iterator<Item = &'static str> {
    EXAMPLES.iter().copied().filter(move |example| {
        let rest = example.strip_prefix(command);
        rest.is_some_and(|rest| rest.is_empty() || rest.starts_with(' '))
    })
}

/// `typed` is a command with the program's name. Empty if it has no examples.
pub(super) fn section(typed: &str, program: &str) -> String {
    let command = typed.strip_prefix(program).unwrap_or(typed).trim_start();
    let lines: String = examples_of(command)
        .map(|example| format!("  {program} {example}\n"))
        .collect();
    if lines.is_empty() {
        return lines;
    }
    format!("{BOLD}Examples:{BOLD:#}\n{lines}\n")
}
