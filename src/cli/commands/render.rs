//! `bundle render`.

use std::io::Write;

use clap::{Args, ValueEnum};
use rayon::prelude::*;

use crate::base::error::{Error, Result};
use crate::base::reference::Reference;
use crate::base::wording::quote;
use crate::cli::output::json::Escaping;
use crate::cli::{App, ExitStatus};
use crate::disk::catalog::{Catalog, holds_catalog};
use crate::oci::store::Address;
use crate::olm::bundle::Bundle;
use crate::olm::catalog::Object;
use crate::olm::catalog::ReadDepth;
use crate::olm::catalog::entry::{Rendered, render};
use crate::olm::catalog::write::Changes;
use crate::workflow::session::Loaded;
use crate::yaml::write::json;

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// Bundles and catalogs, as directories or at any image location
    #[arg(value_name = "TARGET", required = true)]
    targets: Vec<String>,
    /// The form of the objects [default: json]
    #[arg(short, long, value_name = "FORMAT")]
    output: Option<Format>,
    /// Give each bundle's metadata in place of its manifests, as newer catalogs do
    #[arg(long, conflicts_with = "migrate_level")]
    migrate: bool,
    /// The same, by name
    #[arg(long, value_name = "LEVEL", value_parser = ["none", MIGRATION])]
    migrate_level: Option<String>,
    /// The image of a bundle that has no reference, with {{.Package}}, {{.Name}} and {{.Version}}
    #[arg(long, value_name = "TEMPLATE", value_parser = template)]
    alpha_image_ref_template: Option<String>,
    /// Name each bundle image by its digest
    #[arg(long)]
    pin: bool,
}

const MIGRATION: &str = "bundle-object-to-csv-metadata";

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    Json,
    Yaml,
}

enum Read {
    Bundle(Rendered),
    Catalog(Catalog),
}

/// An object to print.
#[derive(Clone, Copy)]
enum Item<'a> {
    Bundle(&'a Rendered),
    Stored(&'a Catalog, &'a Object),
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let migrates = arguments.migrate || arguments.migrate_level.as_deref() == Some(MIGRATION);
    let has_images = arguments
        .targets
        .iter()
        .any(|target| !std::path::Path::new(target).is_dir());
    let progress = app
        .observer
        .counted_stage("Rendering", arguments.targets.len());
    let each = || {
        arguments
            .targets
            .par_iter()
            .map(|target| read(target, migrates, arguments, app))
            .inspect(|_| progress.item_done())
            .collect()
    };
    let outcomes: Vec<_> = app.threads(has_images, usize::MAX)?.install(each);
    drop(progress);
    let (mut items, mut status, mut first_error) = (Vec::new(), ExitStatus::Done, None);
    for (target, outcome) in arguments.targets.iter().zip(&outcomes) {
        match outcome {
            Ok(Read::Catalog(stored)) => items.extend(
                stored
                    .catalog
                    .objects
                    .iter()
                    .map(|object| Item::Stored(stored, object)),
            ),
            Ok(Read::Bundle(rendered)) => {
                rendered
                    .warnings
                    .iter()
                    .for_each(|warning| app.terminal.warn(&format!("{target}: {warning}")));
                items.push(Item::Bundle(rendered));
            }
            Err((worse, error)) => {
                app.terminal.error(error);
                (status, first_error) = (status.max(*worse), first_error.or(Some(error)));
            }
        }
    }
    if let Some(error) =
        first_error.filter(|_| items.is_empty() && arguments.output == Some(Format::Json))
    {
        app.terminal
            .print_json(&serde_json::json!({"error": crate::cli::hints::one_line(error)}))?;
    }
    items.sort_by_key(|item| match *item {
        Item::Bundle(rendered) => (false, rendered.package.as_str(), 2, rendered.name.as_str()),
        Item::Stored(_, object) => object.order(),
    });
    let is_yaml = arguments.output == Some(Format::Yaml);
    // In pieces, so that a large catalog is never held whole.
    for some in items.chunks(32) {
        let texts: Vec<String> = some
            .par_iter()
            .map(|item| text_of(*item, migrates, is_yaml))
            .collect::<Result<_>>()?;
        app.terminal.print(|out| {
            texts.iter().try_for_each(|text| {
                if is_yaml {
                    out.write_all(text.as_bytes())
                } else {
                    Escaping(out).write_all(text.as_bytes())
                }
            })
        })?;
    }
    Ok(status)
}

fn text_of(item: Item<'_>, migrates: bool, is_yaml: bool) -> Result<String> {
    let compact = match item {
        Item::Bundle(rendered) => rendered.json.clone(),
        Item::Stored(stored, object) => stored
            .json_of(
                object,
                Changes {
                    choice: None,
                    migrates,
                },
            )?
            .unwrap_or_default(),
    };
    if is_yaml {
        crate::yaml::write::document(&compact)
    } else {
        Ok(json::indented(&compact))
    }
}

fn read(
    target: &str,
    migrates: bool,
    arguments: &Arguments,
    app: &App,
) -> Result<Read, (ExitStatus, Error)> {
    let failed = |error| (ExitStatus::Failed, error);
    let invalid = |error: Error| (ExitStatus::Invalid, error.about(target));
    let address = app.source(target).map_err(failed)?;
    let (loaded, digest) = match &address {
        Address::Directory(directory) if holds_catalog(directory) => (
            Catalog::from_directory(directory, ReadDepth::Thorough, app.limits)
                .map(Loaded::Catalog),
            None,
        ),
        Address::Directory(_) => (
            app.bundle(target, None)
                .map(|bundle| Loaded::Bundle(Box::new(bundle))),
            None,
        ),
        _ => app
            .block_on(app.load(&address))
            .map(|(loaded, digest)| (Ok(loaded), Some(digest)))
            .map_err(failed)?,
    };
    let bundle = match loaded.map_err(failed)? {
        Loaded::Bundle(bundle) => bundle,
        Loaded::Catalog(stored) => {
            let lost = stored
                .catalog
                .faults
                .iter()
                .find(|fault| fault.loses_object);
            return match lost {
                Some(fault) => Err(invalid(
                    Error::invalid(format!("{}: {}", fault.at, fault.message))
                        .with_help("`bundle validate` shows each fault and its remedy"),
                )),
                None => Ok(Read::Catalog(stored)),
            };
        }
    };
    let mut image = match (&address, &arguments.alpha_image_ref_template) {
        (Address::Registry(_) | Address::Local(_), _) => target
            .trim_start_matches("docker://")
            .trim_start_matches("local:")
            .to_owned(),
        (_, Some(template)) => {
            filled(template, &bundle).map_err(|error| failed(error.about(target)))?
        }
        _ => String::new(),
    };
    if arguments.pin {
        let unknown = || {
            Error::invalid(format!("{target} has no digest to pin, or no name"))
                .with_help("build it with `bundle build -t REF`, and render local:REF")
        };
        let digest = digest
            .filter(|_| !image.is_empty())
            .ok_or_else(|| failed(unknown()))?;
        image =
            crate::author::pin::with_digest(image.split('@').next().unwrap_or_default(), &digest);
    }
    let mut rendered = render(&bundle, &image, migrates).map_err(invalid)?;
    if migrates && image.is_empty() {
        rendered.warnings.push(
            "its manifests stay in the entry, since it has no image; name one with `--alpha-image-ref-template`".into(),
        );
    }
    Ok(Read::Bundle(rendered))
}

fn fill(template: &str, values: [&str; 3]) -> Result<String, String> {
    let mut pieces = template.split("{{");
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (field, rest) = piece.split_once("}}").ok_or("a `{{` is not closed")?;
        let position = [".Package", ".Name", ".Version"]
            .iter()
            .position(|known| *known == field.trim());
        text.extend([
            values[position
                .ok_or_else(|| format!("{} is not .Package, .Name or .Version", quote(field)))?],
            rest,
        ]);
    }
    Ok(text)
}

fn template(text: &str) -> Result<String, String> {
    fill(text, [""; 3]).map(|_| text.to_owned())
}

fn filled(template: &str, bundle: &Bundle) -> Result<String> {
    let values = [bundle.package(), bundle.name(), bundle.version()];
    let image = fill(template, values.map(Option::unwrap_or_default)).map_err(Error::invalid)?;
    // A bundle that lacks a value is told that, which is the cause.
    if values.contains(&None) {
        Ok(image)
    } else {
        image.parse::<Reference>().map(|_| image)
    }
}
