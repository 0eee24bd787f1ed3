//! `bundle push`, `pull` and `unpack`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::files::Entry;
use crate::base::wording::count;
use crate::cli::draft::{Draft, ImageFlags};
use crate::cli::flags::{Output, OutputFlag};
use crate::cli::{App, ExitStatus};
use crate::disk;
use crate::oci::store::{Address, Resolved};
use crate::olm::bundle::{MANIFESTS, METADATA};

#[derive(Args)]
pub(in crate::cli) struct PushArguments {
    /// An image of the local store, or any location
    #[arg(value_name = "REF")]
    source: String,
    /// Where to push it [default: REF]
    #[arg(value_name = "DEST")]
    destination: Option<String>,
    #[command(flatten)]
    output: OutputFlag,
}

#[derive(Args)]
pub(in crate::cli) struct PullArguments {
    /// An image in a registry, or any other image location
    #[arg(value_name = "REF")]
    source: String,
    /// Any location [default: local:REF]
    #[arg(value_name = "DEST")]
    destination: Option<String>,
    #[command(flatten)]
    output: OutputFlag,
}

#[derive(Args)]
pub(in crate::cli) struct UnpackArguments {
    /// An image in a registry, or any other image location
    image: String,
    /// The directory to write to; files already there are kept, unless the image has them too
    #[arg(short, long, value_name = "DIR", default_value = ".", value_parser = crate::cli::flags::directory())]
    out: PathBuf,
    /// The form of the result
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: Output,
}

pub(in crate::cli) fn push(arguments: &PushArguments, app: &App) -> Result<ExitStatus> {
    let source = Address::parse_existing(&arguments.source)?;
    let destination = match (&arguments.destination, &source) {
        (Some(text), _) => {
            Address::parse(text).inspect(|address| app.warn_of_short_name(text, address))?
        }
        (None, Address::Registry(reference) | Address::Local(reference)) => {
            Address::Registry(reference.clone())
        }
        (None, _) => {
            return Err(
                Error::invalid(format!("there is no registry to push {source} to"))
                    .with_help("add a destination, as in quay.io/acme/widget-bundle:v1.2.0"),
            );
        }
    };
    let resolve = |address: &Address| app.transfer("Reading", app.client.resolve(address));
    let image = match &source {
        Address::Directory(directory) => {
            let built = Draft::of_directory(directory, app)?.build(&ImageFlags::default(), app)?;
            return built.deliver(&[destination], &[], arguments.output.is_json(), app);
        }
        // A bare reference is the local image of that name. Without one, it can still be copied from its registry.
        Address::Registry(reference)
            if source == destination || !arguments.source.starts_with("docker://") =>
        {
            match resolve(&Address::Local(reference.clone())) {
                Err(error) if error.kind() == ErrorKind::NotFound && source != destination => {
                    resolve(&source)?
                }
                local => local?,
            }
        }
        _ => resolve(&source)?,
    };
    finish(&image, &source, destination, &arguments.output, app)
}

pub(in crate::cli) fn pull(arguments: &PullArguments, app: &App) -> Result<ExitStatus> {
    let source = app.source(&arguments.source)?;
    let destination = match (&arguments.destination, &source) {
        (Some(text), _) => Address::parse(text)?,
        (None, Address::Registry(reference)) => Address::Local(reference.clone()),
        (None, _) => {
            return Err(
                Error::invalid(format!("{source} has no name to be stored under"))
                    .with_help("add a destination, as in local:quay.io/acme/widget-bundle:v1.2.0"),
            );
        }
    };
    let image = app.transfer("Pulling", async {
        let is_on_disk = matches!(destination, Address::Local(_) | Address::Layout(..));
        let known = if is_on_disk {
            app.client.resolve(&destination).await.ok()
        } else {
            None
        };
        app.client.refresh(&source, known).await
    })?;
    finish(&image, &source, destination, &arguments.output, app)
}

fn finish(
    image: &Resolved,
    source: &Address,
    destination: Address,
    output: &OutputFlag,
    app: &App,
) -> Result<ExitStatus> {
    let names = match source {
        Address::Registry(reference) | Address::Local(reference)
            if reference.digest().is_none() =>
        {
            std::slice::from_ref(reference)
        }
        _ => &[],
    };
    match &destination {
        Address::Directory(directory) => _ = write_files(image, source, directory, app)?,
        _ => app.store(image, &destination, names)?,
    }
    let digest = image.root.digest().to_string();
    if output.is_json() {
        app.terminal
            .print_json(&json!({"digest": digest, "destination": destination.to_string()}))?;
    } else {
        app.terminal.print(|out| writeln!(out, "{digest}"))?;
    }
    Ok(ExitStatus::Done)
}

pub(in crate::cli) fn unpack(arguments: &UnpackArguments, app: &App) -> Result<ExitStatus> {
    let source = app.source(&arguments.image)?;
    let image = app.transfer("Pulling", app.client.resolve(&source))?;
    let files = write_files(&image, &source, &arguments.out, app)?;
    if arguments.output == Output::Json {
        app.terminal
            .print_json(&json!({"digest": image.root.digest().to_string(), "files": files}))?;
    }
    Ok(ExitStatus::Done)
}

/// Returns the paths that were written.
fn write_files(
    image: &Resolved,
    source: &Address,
    directory: &Path,
    app: &App,
) -> Result<Vec<String>> {
    let files = app
        .transfer("Pulling", app.client.unpack(image, false))
        .map_err(|error| error.about(source))?
        .files;
    if ![MANIFESTS, METADATA]
        .iter()
        .any(|name| files.is_directory(name))
    {
        return Err(Error::invalid(format!(
            "{source} is not a bundle: it has neither manifests/ nor metadata/"
        ))
        .with_help("name the bundle image; `crane export` unpacks any other"));
    }
    let differs = |path: &str| {
        let old = std::fs::read(directory.join(path));
        files
            .file(path)
            .is_some_and(|new| old.is_ok_and(|old| old != **new))
    };
    let replaced: Vec<&str> = files
        .iter()
        .map(|(path, _)| path)
        .filter(|path| differs(path))
        .collect();
    disk::write(&files, directory)?;
    for path in replaced {
        app.terminal.warn(&format!(
            "{} had other content, and was replaced",
            directory.join(path).display()
        ));
    }
    let mut written = Vec::new();
    for (path, entry) in files.iter() {
        match entry {
            Entry::File(_) => written.push(path.to_owned()),
            Entry::Unreadable(why) => app
                .terminal
                .warn(&format!("{path} {why}, and was not written")),
            Entry::Directory => {}
        }
    }
    let manifests = disk::list(&directory.join(MANIFESTS)).unwrap_or_default();
    for other in manifests.iter().filter(|entry| {
        files
            .get(&format!("{MANIFESTS}/{}", entry.file_name().display()))
            .is_none()
    }) {
        app.terminal.warn(&format!(
            "{} was there before, and is not part of this bundle",
            other.path().display()
        ));
    }
    app.terminal.note(&format!(
        "Unpacked {} into {}",
        count(written.len(), "file"),
        directory.display()
    ));
    Ok(written)
}
