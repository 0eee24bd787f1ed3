//! `bundle pin`.

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use futures_util::future::join_all;
use serde_json::json;

use crate::author::pin::{self, Pinned};
use crate::base::error::{Error, Result};
use crate::base::reference::Reference;
use crate::base::wording::{count, printable};
use crate::cli::flags::{OutputFlag, OverrideFlag};
use crate::cli::{App, ExitStatus};
use crate::disk;
use crate::oci::store::Address;
use crate::olm::bundle::images::ImageUse;
use crate::olm::bundle::{Bundle, Csv};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// A bundle directory
    #[arg(value_name = "DIR")]
    directory: PathBuf,
    /// Write nothing and ask no registry; exit with 1 if there is anything to do
    #[arg(long)]
    check: bool,
    #[command(flatten)]
    overrides: OverrideFlag,
    #[command(flatten)]
    output: OutputFlag,
}

type Unpinned<'a> = BTreeMap<String, (Reference, Vec<ImageUse<'a>>)>;

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let bundle = Bundle::parse(disk::read_bundle(&arguments.directory, app.limits)?, None)?;
    let csv = only_csv(&bundle).map_err(|error| error.about(arguments.directory.display()))?;
    let (path, unpinned) = (
        arguments.directory.join(csv.manifest.path()),
        pin::unpinned(csv)?,
    );
    let pins = if arguments.check {
        BTreeMap::new()
    } else {
        resolve(csv, &unpinned, arguments, app)?
    };
    let Pinned {
        bytes,
        added,
        repeats_removed,
    } = pin::apply(csv, &pins, &app.limits)?;
    let changes = !unpinned.is_empty() || bytes != **csv.manifest.document().source().bytes();
    if changes && !arguments.check {
        disk::rewrite(&path, &bytes)?;
    }
    for (image, node) in bundle
        .lookalike_images()
        .iter()
        .filter(|(image, _)| image.digest().is_none())
    {
        app.terminal.warn(&format!(
            "{}: {image} looks like an image, and is not pinned; if the operator runs it, pass it in a variable RELATED_IMAGE_*",
            node.location()
        ));
    }
    let passed = !(changes && arguments.check);
    if arguments.output.is_json() {
        let image = |(written, (_, uses)): (&String, &(Reference, Vec<ImageUse<'_>>))| {
            let places = uses
                .iter()
                .map(|used| json!({"place": used.place(), "line": used.node.location().line()}));
            json!({"image": written, "pinned": pins.get(written), "places": Vec::from_iter(places)})
        };
        app.terminal.print_json(&json!({
            "passed": passed,
            "changed": changes && !arguments.check,
            "file": csv.manifest.path(),
            "images": Vec::from_iter(unpinned.iter().map(image)),
            "related_images_added": added,
            "repeats_removed": repeats_removed,
        }))?;
    } else {
        let mut lines =
            Vec::from_iter(
                unpinned
                    .iter()
                    .map(|(written, (_, uses))| match pins.get(written) {
                        Some(pinned) => format!("{written} -> {pinned}"),
                        None => format!(
                            "{}:{}: {written} is not pinned",
                            path.display(),
                            uses[0].node.location().line()
                        ),
                    }),
            );
        let (adding, removing) = if arguments.check {
            ("lacks", "has")
        } else {
            ("gains", "loses")
        };
        lines.extend(
            added
                .iter()
                .map(|entry| format!("relatedImages {adding} {}: {}", entry.name, entry.image)),
        );
        lines.extend((repeats_removed > 0).then(|| {
            format!(
                "relatedImages {removing} {}",
                count(repeats_removed, "repeat")
            )
        }));
        app.terminal.print(|out| {
            lines
                .iter()
                .try_for_each(|line| writeln!(out, "{}", printable(line)))
        })?;
        app.terminal.note(&match (changes, arguments.check) {
            (false, _) => "Every image is pinned and listed".to_owned(),
            (true, true) => "Run the command without `--check` to mend this".to_owned(),
            (true, false) => format!("Rewrote {}", path.display()),
        });
    }
    Ok(if passed {
        ExitStatus::Done
    } else {
        ExitStatus::Invalid
    })
}

fn only_csv(bundle: &Bundle) -> Result<Csv<'_>> {
    let csv = bundle.readable_csv()?;
    match bundle.csvs().nth(1) {
        Some(other) => Err(
            Error::invalid(format!("{} is a second CSV", other.manifest.path()))
                .with_help("keep one"),
        ),
        None => Ok(csv),
    }
}

/// Each image that cannot be resolved is told, and then none is pinned.
fn resolve(
    csv: Csv<'_>,
    unpinned: &Unpinned<'_>,
    arguments: &Arguments,
    app: &App,
) -> Result<BTreeMap<String, String>> {
    let overrides = arguments.overrides.parse()?;
    for (written, (reference, _)) in unpinned {
        app.warn_of_short_name(written, &Address::Registry(reference.clone()));
    }
    let named = Vec::from_iter(
        pin::uses(csv)
            .iter()
            .filter_map(|used| Reference::parse(&used.reference).ok())
            .map(Reference::or_latest),
    );
    app.warn_of_unused(&overrides, named.iter());
    let ask = async |(reference, _): &(Reference, _)| {
        app.client.locate(&overrides.apply(reference)?).await
    };
    // Two spellings of one name must not get two digests.
    let distinct: BTreeMap<&Reference, _> =
        unpinned.values().map(|image| (&image.0, image)).collect();
    let answers = app.transfer("Resolving", async {
        Ok(join_all(distinct.values().copied().map(ask)).await)
    })?;
    let answers: BTreeMap<&Reference, _> = distinct.into_keys().zip(answers).collect();
    let (mut pins, mut failed) = (BTreeMap::new(), Vec::new());
    for (written, (reference, uses)) in unpinned {
        match &answers[reference] {
            Ok((_, digest)) => _ = pins.insert(written.clone(), pin::with_digest(written, digest)),
            Err(error) => {
                app.terminal.error(
                    &error
                        .clone()
                        .about(format_args!("{}: {written}", uses[0].node.location())),
                );
                failed.push(written.as_str());
            }
        }
    }
    if failed.is_empty() {
        return Ok(pins);
    }
    Err(Error::invalid(format!(
        "nothing was written, since {} could not be resolved",
        failed.join(", ")
    ))
    .with_help("push what is missing, or name where it is staged with `--override NAME=OTHER`"))
}
