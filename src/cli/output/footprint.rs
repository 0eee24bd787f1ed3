//! What `bundle footprint` prints.

use std::io::{self, Write};

use serde::Serialize;

use super::text::{BOLD, RED, YELLOW};
use crate::base::wording::printable;
use crate::olm::install::OlmVersion;
use crate::olm::install::footprint_item::{FootprintItem, RemovedWith};
use crate::workflow::cluster::Footprint;

/// Of one kind, in text.
const MOST_SHOWN: usize = 20;

/// The steps of an uninstall, each with its heading.
fn steps(olm: OlmVersion) -> &'static [(RemovedWith, &'static str)] {
    match olm {
        OlmVersion::V0 => &[
            (
                RemovedWith::Subscription,
                "1. Deleting the Subscription removes only these, and the operator keeps running:",
            ),
            (RemovedWith::Csv, "2. Deleting the CSV then removes:"),
            (RemovedWith::Crd, "3. Deleting the CRDs then removes:"),
            (RemovedWith::Nothing, "4. Left even after that:"),
        ],
        OlmVersion::V1 => &[
            (
                RemovedWith::Extension,
                "1. Deleting the ClusterExtension removes:",
            ),
            (RemovedWith::Nothing, "2. Left after that:"),
        ],
    }
}

/// What may be otherwise on a cluster that has not been read.
fn no_cluster_caution(olm: OlmVersion) -> &'static str {
    match olm {
        OlmVersion::V0 => {
            "The Subscription may have another name, and other operators may use these CRDs; \
             `-n NAMESPACE` asks the cluster"
        }
        OlmVersion::V1 => {
            "The ClusterExtension and its installer may have other names; `-n NAMESPACE` asks the \
             cluster"
        }
    }
}

#[derive(Serialize)]
struct FootprintJson<'a> {
    live: bool,
    objects: Vec<FootprintObjectJson<'a>>,
    cautions: Vec<&'a str>,
    commands: Vec<UninstallCommandJson<'a>>,
}

#[derive(Serialize)]
struct FootprintObjectJson<'a> {
    removed_with: &'static str,
    kind: &'a str,
    group: &'a str,
    namespace: Option<&'a str>,
    name: Option<&'a str>,
    is_data: bool,
    is_copy: bool,
    finalizers: &'a [String],
    unknown: Option<&'a str>,
}

#[derive(Serialize)]
struct UninstallCommandJson<'a> {
    purpose: &'a str,
    command: &'a str,
    destroys_data: bool,
}

pub(crate) fn as_json(footprint: &Footprint) -> impl Serialize {
    let commands = footprint.commands.iter().map(|step| UninstallCommandJson {
        purpose: step.purpose,
        command: &step.command,
        destroys_data: step.destroys_data,
    });

    FootprintJson {
        live: footprint.is_live,
        objects: footprint.objects.iter().map(object_as_json).collect(),
        cautions: cautions(footprint),
        commands: commands.collect(),
    }
}

fn object_as_json(item: &FootprintItem) -> FootprintObjectJson<'_> {
    FootprintObjectJson {
        removed_with: match item.removed_with {
            RemovedWith::Extension => "extension",
            RemovedWith::Subscription => "subscription",
            RemovedWith::Csv => "csv",
            RemovedWith::Crd => "crd",
            RemovedWith::Nothing => "nothing",
        },
        kind: &item.kind,
        group: &item.group,
        namespace: item.namespace.as_deref(),
        name: item.name.as_deref(),
        is_data: item.is_data,
        is_copy: item.is_copy,
        finalizers: &item.finalizers,
        unknown: item.unknown.as_deref(),
    }
}

fn cautions(footprint: &Footprint) -> Vec<&str> {
    let mut cautions = Vec::new();
    if !footprint.is_live {
        cautions.push(no_cluster_caution(footprint.olm));
    }
    cautions.extend(footprint.cautions.iter().map(String::as_str));
    cautions
}

/// The objects under the step that removes them, and then the cautions.
pub(crate) fn write_objects(footprint: &Footprint, out: &mut dyn Write) -> io::Result<()> {
    for &(step, heading) in steps(footprint.olm) {
        writeln!(out, "{BOLD}{heading}{BOLD:#}")?;
        write_step(step, &footprint.objects, out)?;
        writeln!(out)?;
    }

    for caution in cautions(footprint) {
        writeln!(out, "{YELLOW}caution{YELLOW:#}: {}\n", printable(caution))?;
    }
    Ok(())
}

fn write_step(step: RemovedWith, objects: &[FootprintItem], out: &mut dyn Write) -> io::Result<()> {
    let mut items: Vec<&FootprintItem> = objects
        .iter()
        .filter(|item| item.removed_with == step)
        .collect();
    if items.is_empty() {
        return writeln!(out, "  nothing");
    }
    // Within a kind, objects with finalizers come first, so that they are among those shown.
    items.sort_by_key(|item| (&item.kind, item.finalizers.is_empty()));

    for of_one_kind in items.chunk_by(|a, b| a.kind == b.kind) {
        // What nothing removes must be dealt with by name, so all of it is shown.
        let shown = match step {
            RemovedWith::Nothing => of_one_kind.len(),
            _ => of_one_kind.len().min(MOST_SHOWN),
        };
        for item in &of_one_kind[..shown] {
            writeln!(out, "  {}", printable(&line(item)))?;
        }

        let rest = of_one_kind.len() - shown;
        if rest > 0 {
            writeln!(out, "  and {rest} more, which `-o json` lists")?;
        }
    }
    Ok(())
}

fn line(item: &FootprintItem) -> String {
    let name = match &item.name {
        Some(name) => name,
        None if item.is_data => "(all that users create)",
        None => "(named on the cluster)",
    };
    let mut line = match &item.namespace {
        Some(namespace) => format!("{} {namespace}/{name}", item.kind),
        None => format!("{} {name}", item.kind),
    };

    if item.is_copy {
        line += ", a copy";
    }
    if !item.finalizers.is_empty() {
        line += &format!(", with the finalizers {}", item.finalizers.join(", "));
    }
    if let Some(why) = &item.unknown {
        line += &format!(": unknown, since {why}");
    }
    line
}

/// The uninstall as a script, which can also be pasted at a prompt.
pub(crate) fn write_commands(footprint: &Footprint, out: &mut dyn Write) -> io::Result<()> {
    if footprint.commands.is_empty() {
        return Ok(());
    }
    writeln!(out, "{BOLD}# To uninstall, in this order:{BOLD:#}")?;
    if footprint.is_live {
        return write_stages(footprint, out);
    }

    // At a prompt the guard would stop only its own line, so all runs in one subshell.
    writeln!(out, "(")?;
    writeln!(
        out,
        ": \"${{NAMESPACE:?set it to the namespace of the operator}}\""
    )?;
    write_stages(footprint, out)?;
    writeln!(out, ")")
}

fn write_stages(footprint: &Footprint, out: &mut dyn Write) -> io::Result<()> {
    for stage in footprint.commands.chunk_by(|a, b| a.purpose == b.purpose) {
        writeln!(out, "# {}", stage[0].purpose)?;
        if stage[0].destroys_data {
            writeln!(out, "{RED}# THIS DESTROYS THE DATA OF USERS{RED:#}")?;
        }
        for step in stage {
            // Only in the subshell does `exit` leave the user's own shell running.
            if step.is_gate && !footprint.is_live {
                writeln!(out, "{} || exit", step.command)?;
            } else {
                writeln!(out, "{}", step.command)?;
            }
        }
    }
    Ok(())
}
