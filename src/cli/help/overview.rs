//! The help of the program as a whole: its commands, grouped by job.

use clap::Command;

use super::HelpLength;
use crate::cli::output::text::BOLD;

/// Each job with its commands, in the order in which an operator goes through them.
pub(in crate::cli) const JOBS: &[(&str, &[&str])] = &[
    (
        "Make a bundle from a project",
        &["generate", "set", "pin", "create"],
    ),
    (
        "Check that it will install",
        &[
            "validate",
            "inspect",
            "diff",
            "manifests",
            "rules",
            "explain",
        ],
    ),
    (
        "Build and move its image",
        &[
            "build", "push", "pull", "unpack", "store", "login", "logout",
        ],
    ),
    ("Put it into a catalog", &["add", "render"]),
    ("Sign images", &["keygen", "sign", "verify"]),
    (
        "Copy to another registry, or across an air gap",
        &["mirror", "prune"],
    ),
    ("Ask a cluster", &["preflight", "footprint"]),
];

const OTHER_JOB: (&str, &[&str]) = ("Set up a shell", &["completions"]);

const TERMS: &str = "\
A bundle is one version of an operator. Its main file is the CSV
(ClusterServiceVersion). A catalog lists bundles for clusters to install.

Wherever a command takes a bundle or an image, it can be at these locations:
  DIR                       A directory
  HOST/PATH[:TAG][@DIGEST]  An image in a registry (also docker://...)
  local:REF                 An image in the local store
  oci:DIR[:NAME]            An OCI layout
  oci-archive:FILE[:NAME]   An OCI layout in a tar file
  docker-archive:FILE       What `docker save` writes

Exit status: 0 done and valid, 1 not valid, 2 the work could not be done.";

/// A template for clap.
pub(super) fn template(definition: &Command, length: HelpLength) -> String {
    let program = definition.get_name();
    let mut text = format!("{{about}}\n\n{{usage-heading}} {program} <COMMAND> [OPTIONS]\n\n");

    if length == HelpLength::Short {
        for (job, commands) in JOBS {
            text += &format!("{BOLD}{job}:{BOLD:#}\n  {}\n", commands.join("  "));
        }
        return text
            + &format!(
                "\n`{program} COMMAND -h` shows examples. `{program} --help` describes each command.\n"
            );
    }

    for (job, commands) in JOBS.iter().chain([&OTHER_JOB]) {
        text += &format!("{BOLD}{job}:{BOLD:#}\n");
        for command in commands
            .iter()
            .filter_map(|name| definition.find_subcommand(name))
        {
            let about = command.get_about().unwrap_or_default();
            text += &format!("  {:13}{about}\n", command.get_name());
        }
        text += "\n";
    }
    text + &format!("{TERMS}\n\n{BOLD}Flags of every command:{BOLD:#}\n{{options}}\n")
}
