//! `bundle store`.

use clap::{Args, Subcommand};
use indicatif::HumanBytes;
use serde_json::json;

use crate::base::error::Result;
use crate::base::reference::Reference;
use crate::base::wording::{count, printable};
use crate::cli::flags::Output;
use crate::cli::{App, ExitStatus};
use crate::oci::image::{Contents, total_size};
use crate::oci::store::Store;
use crate::oci::store::local::{self, LocalStore};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    #[command(subcommand)]
    action: Option<Action>,
    /// The form of the result
    #[arg(
        short,
        long,
        global = true,
        value_name = "FORMAT",
        default_value = "text"
    )]
    output: Output,
}

#[derive(Subcommand)]
enum Action {
    /// List the images (the default)
    #[command(visible_alias = "ls")]
    List,
    /// Remove images by name; `prune` then frees their space
    #[command(visible_alias = "rm")]
    Remove {
        /// The images
        #[arg(value_name = "REF", required = true)]
        names: Vec<String>,
    },
    /// Delete the content that no image uses
    Prune {
        /// Remove every image first
        #[arg(long)]
        all: bool,
    },
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let as_json = arguments.output == Output::Json;
    match &arguments.action {
        None | Some(Action::List) => list(as_json, app),
        Some(Action::Remove { names }) => remove(names, as_json, app),
        Some(Action::Prune { all }) => prune(*all, as_json, app),
    }
}

fn list(as_json: bool, app: &App) -> Result<ExitStatus> {
    let mut rows = Vec::new();
    if let Some(store) = LocalStore::open()? {
        for image in store.images()? {
            let manifest = app
                .block_on(Store::Layout(store.0.clone()).manifest(&image.descriptor, &app.limits));
            let (size, note) = match manifest.map(|manifest| manifest.contents) {
                Ok(Contents::Image(parts)) => (
                    Some(total_size(parts.layers.iter().chain([&parts.config]))),
                    "",
                ),
                Ok(Contents::Index(_)) => (None, "index"),
                Err(_) => (None, "damaged"),
            };
            rows.push((
                image.name.unwrap_or_default(),
                image.descriptor.digest.to_string(),
                size,
                note,
            ));
        }
    }
    let directory = local::directory()?;
    if as_json {
        let images: Vec<_> = rows
            .iter()
            .map(|(name, digest, size, _)| json!({"name": name, "digest": digest, "size": size}))
            .collect();
        return app
            .terminal
            .print_json(&json!({"directory": directory.to_string_lossy(), "images": images}))
            .map(|()| ExitStatus::Done);
    }
    let width = rows
        .iter()
        .map(|(name, ..)| name.len())
        .max()
        .unwrap_or_default();
    app.terminal.print(|out| {
        rows.iter().try_for_each(|(name, digest, size, note)| {
            writeln!(
                out,
                "{:width$}  {digest}  {}",
                printable(name),
                size.map_or((*note).to_owned(), |size| HumanBytes(size).to_string())
            )
        })
    })?;
    app.terminal.note(&format!(
        "{} in {}",
        count(rows.len(), "image"),
        directory.display()
    ));
    Ok(ExitStatus::Done)
}

fn remove(names: &[String], as_json: bool, app: &App) -> Result<ExitStatus> {
    let store = LocalStore::open()?;
    let (mut removed, mut errors) = (Vec::new(), Vec::new());
    for name in names {
        let outcome = name
            .trim_start_matches("local:")
            .parse()
            .map(Reference::or_latest)
            .and_then(|reference| {
                let images = store
                    .as_ref()
                    .map(|store| store.remove(Some(&reference)))
                    .transpose()?;
                images.filter(|images| !images.is_empty()).ok_or_else(|| {
                    local::not_stored(&reference)
                        .about(&reference)
                        .with_help("`bundle store ls` lists what is there")
                })
            });
        match outcome {
            Ok(images) => removed.extend(
                images
                    .into_iter()
                    .filter_map(|image| image.name)
                    .inspect(|name| app.terminal.note(&format!("Removed {name}"))),
            ),
            Err(error) => {
                app.terminal.error(&error);
                errors.push(crate::cli::hints::one_line(&error));
            }
        }
    }
    if as_json {
        app.terminal
            .print_json(&json!({"removed": removed, "errors": errors}))?;
    }
    Ok(if errors.is_empty() {
        ExitStatus::Done
    } else {
        ExitStatus::Failed
    })
}

fn prune(all: bool, as_json: bool, app: &App) -> Result<ExitStatus> {
    let (mut files, mut bytes) = (0, 0);
    if let Some(store) = LocalStore::open_alone()? {
        if all {
            store.remove(None)?;
        }
        local::Pruned { files, bytes } = app.block_on(store.prune(&app.limits))?;
    }
    if as_json {
        app.terminal
            .print_json(&json!({"deleted_files": files, "freed_bytes": bytes}))?;
    } else {
        app.terminal.print(|out| {
            writeln!(
                out,
                "Deleted {}, {}",
                count(files, "file"),
                HumanBytes(bytes)
            )
        })?;
    }
    Ok(ExitStatus::Done)
}
