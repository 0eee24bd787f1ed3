//! `bundle footprint`.

use std::io::{self, Write};

use clap::Args;
use serde::Serialize;

use crate::base::error::Result;
use crate::base::wording::printable;
use crate::cli::cluster_flags::ClusterFlags;
use crate::cli::flags::{self, OutputFlag};
use crate::cli::output::text::{BOLD, RED, YELLOW};
use crate::cli::{App, ExitStatus};
use crate::olm::install::footprint::{self, Item, Step};
use crate::olm::install::uninstall::{self, ANY_NAMESPACE, Command};
use crate::olm::install::{Install, live};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// A bundle directory or any image location
    target: String,
    /// Read the cluster, and list what is really there for the install in this namespace
    #[arg(short, long, value_parser = flags::namespace)]
    namespace: Option<String>,
    #[command(flatten)]
    cluster: ClusterFlags,
    #[command(flatten)]
    output: OutputFlag,
}

#[derive(Serialize)]
struct Footprint {
    /// Whether the objects were read from a cluster.
    live: bool,
    objects: Vec<Item>,
    cautions: Vec<String>,
    commands: Vec<Command>,
}

/// Of one kind, in text. Objects with finalizers come first.
const MOST_SHOWN: usize = 20;

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let (bundle, kubectl) = (
        app.bundle(&arguments.target, None)?,
        arguments.cluster.kubectl(),
    );
    let csv = bundle
        .readable_csv()
        .map_err(|error| error.about(&arguments.target))?;
    let (objects, mut cautions, extent) = match &arguments.namespace {
        None => {
            let caution = "The Subscription may have another name, and other operators may use these CRDs; `-n NAMESPACE` asks the cluster";
            (
                footprint::expected(&bundle, csv, ANY_NAMESPACE),
                vec![caution.to_owned()],
                live::Extent::All,
            )
        }
        Some(namespace) => arguments.cluster.read(&bundle, app, |facts| {
            let install = Install {
                bundle: &bundle,
                csv,
                facts,
                namespace,
                by_hand: false,
                kubectl: &kubectl,
            };
            let objects = live::objects(&install);
            let cautions = live::cautions(&install, &objects);
            (objects, cautions, live::extent(&install))
        })?,
    };
    let unread = bundle
        .manifests()
        .filter_map(|manifest| manifest.decode_fault());
    cautions.extend(unread.map(|(location, _)| {
        format!(
            "{} cannot be read, so its object is not listed",
            location.file()
        )
    }));
    let commands = uninstall::commands(&objects, &kubectl, extent);
    let footprint = Footprint {
        live: arguments.namespace.is_some(),
        objects,
        cautions,
        commands,
    };
    if arguments.output.is_json() {
        app.terminal.print_json(&footprint)
    } else {
        app.terminal
            .print_styled(|out| write_objects(&footprint, out))?;
        app.terminal
            .print_unwrapped(|out| write_commands(&footprint, out))
    }
    .map(|()| ExitStatus::Done)
}

fn line(item: &Item) -> String {
    let name = match (&item.name, item.is_data) {
        (Some(name), _) => name,
        (None, true) => "(all that users create)",
        (None, false) => "(named on the cluster)",
    };
    let mut text = format!(
        "{} {}{name}",
        item.kind,
        item.namespace
            .as_ref()
            .map(|namespace| format!("{namespace}/"))
            .unwrap_or_default()
    );
    text.extend(item.is_copy.then_some(", a copy"));
    text.extend(
        (!item.finalizers.is_empty())
            .then(|| format!(", with the finalizers {}", item.finalizers.join(", "))),
    );
    text.extend(
        item.unknown
            .as_ref()
            .map(|why| format!(": unknown, since {why}")),
    );
    text
}

fn write_objects(footprint: &Footprint, out: &mut dyn Write) -> io::Result<()> {
    for (step, heading) in [
        (
            Step::Subscription,
            "1. Deleting the Subscription removes only these, and the operator keeps running:",
        ),
        (Step::Csv, "2. Deleting the CSV then removes:"),
        (Step::Crd, "3. Deleting the CRDs then removes:"),
        (Step::Nothing, "4. Left even after that:"),
    ] {
        let mut items = Vec::from_iter(
            footprint
                .objects
                .iter()
                .filter(|item| item.removed_with == step),
        );
        items.sort_by_key(|item| (&item.kind, item.finalizers.is_empty()));
        writeln!(
            out,
            "{BOLD}{heading}{BOLD:#}{}",
            if items.is_empty() { "\n  nothing" } else { "" }
        )?;
        for kind in items.chunk_by(|a, b| a.kind == b.kind) {
            let shown = if step == Step::Nothing {
                kind.len()
            } else {
                kind.len().min(MOST_SHOWN)
            };
            kind[..shown]
                .iter()
                .try_for_each(|item| writeln!(out, "  {}", printable(&line(item))))?;
            if shown < kind.len() {
                writeln!(
                    out,
                    "  and {} more, which `-o json` lists",
                    kind.len() - shown
                )?;
            }
        }
        writeln!(out)?;
    }
    footprint.cautions.iter().try_for_each(|caution| {
        writeln!(out, "{YELLOW}caution{YELLOW:#}: {}\n", printable(caution))
    })
}

fn write_commands(footprint: &Footprint, out: &mut dyn Write) -> io::Result<()> {
    if footprint.commands.is_empty() {
        return Ok(());
    }
    writeln!(out, "{BOLD}# To uninstall, in this order:{BOLD:#}")?;
    // At a prompt, the guard would stop only its own line.
    let [opening, closing] = if footprint.live {
        ["", ""]
    } else {
        [
            "(\n: \"${NAMESPACE:?set it to the namespace of the operator}\"\n",
            ")\n",
        ]
    };
    write!(out, "{opening}")?;
    for stage in footprint.commands.chunk_by(|a, b| a.purpose == b.purpose) {
        writeln!(out, "# {}", stage[0].purpose)?;
        if stage[0].destroys_data {
            writeln!(out, "{RED}# THIS DESTROYS THE DATA OF USERS{RED:#}")?;
        }
        stage
            .iter()
            .try_for_each(|step| writeln!(out, "{}", step.command))?;
    }
    write!(out, "{closing}")
}
