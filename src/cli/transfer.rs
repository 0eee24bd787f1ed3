//! `bundle push`, `pull` and `unpack`.

use std::path::{Path, PathBuf};

use clap::Args;
use serde_json::json;

use super::draft::{Draft, ImageFlags};
use super::flags::{Output, OutputFlag};
use super::{Context, Status};
use crate::bundle::{MANIFESTS, METADATA};
use crate::disk;
use crate::error::{Error, ErrorKind, Result};
use crate::files::Entry;
use crate::store::{Address, Resolved};
use crate::wording::count;

#[derive(Args)]
pub(super) struct PushArguments {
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
pub(super) struct PullArguments {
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
pub(super) struct UnpackArguments {
    /// An image in a registry, or any other image location
    image: String,
    /// The directory to write to; files already there are kept, unless the image has them too
    #[arg(short, long, value_name = "DIR", default_value = ".", value_parser = super::flags::directory())]
    out: PathBuf,
    /// The form of the result
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    output: Output,
}

pub(super) fn push(arguments: &PushArguments, cx: &Context) -> Result<Status> {
    let source = Address::parse_existing(&arguments.source)?;
    let destination = match (&arguments.destination, &source) {
        (Some(text), _) => {
            Address::parse(text).inspect(|address| cx.warn_of_short_name(text, address))?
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
    let resolve = |address: &Address| cx.transfer("Reading", cx.client.resolve(address));
    let image = match &source {
        Address::Directory(directory) => {
            let built = Draft::of_directory(directory, cx)?.build(&ImageFlags::default(), cx)?;
            return built.deliver(&[destination], &[], arguments.output.is_json(), cx);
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
    finish(&image, &source, destination, &arguments.output, cx)
}

pub(super) fn pull(arguments: &PullArguments, cx: &Context) -> Result<Status> {
    let source = cx.source(&arguments.source)?;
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
    let image = cx.transfer("Pulling", async {
        let is_on_disk = matches!(destination, Address::Local(_) | Address::Layout(..));
        let known = if is_on_disk {
            cx.client.resolve(&destination).await.ok()
        } else {
            None
        };
        cx.client.refresh(&source, known).await
    })?;
    finish(&image, &source, destination, &arguments.output, cx)
}

fn finish(
    image: &Resolved,
    source: &Address,
    destination: Address,
    output: &OutputFlag,
    cx: &Context,
) -> Result<Status> {
    let names = match source {
        Address::Registry(reference) | Address::Local(reference)
            if reference.digest().is_none() =>
        {
            std::slice::from_ref(reference)
        }
        _ => &[],
    };
    match &destination {
        Address::Directory(directory) => _ = write_files(image, source, directory, cx)?,
        _ => cx.store(image, &destination, names)?,
    }
    let digest = image.root.digest().to_string();
    if output.is_json() {
        cx.terminal
            .print_json(&json!({"digest": digest, "destination": destination.to_string()}))?;
    } else {
        cx.terminal.print(|out| writeln!(out, "{digest}"))?;
    }
    Ok(Status::Done)
}

pub(super) fn unpack(arguments: &UnpackArguments, cx: &Context) -> Result<Status> {
    let source = cx.source(&arguments.image)?;
    let image = cx.transfer("Pulling", cx.client.resolve(&source))?;
    let files = write_files(&image, &source, &arguments.out, cx)?;
    if arguments.output == Output::Json {
        cx.terminal
            .print_json(&json!({"digest": image.root.digest().to_string(), "files": files}))?;
    }
    Ok(Status::Done)
}

/// Returns the paths that were written.
fn write_files(
    image: &Resolved,
    source: &Address,
    directory: &Path,
    cx: &Context,
) -> Result<Vec<String>> {
    let files = cx
        .transfer("Pulling", cx.client.unpack(image, false))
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
        cx.terminal.warn(&format!(
            "{} had other content, and was replaced",
            directory.join(path).display()
        ));
    }
    let mut written = Vec::new();
    for (path, entry) in files.iter() {
        match entry {
            Entry::File(_) => written.push(path.to_owned()),
            Entry::Unreadable(why) => cx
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
        cx.terminal.warn(&format!(
            "{} was there before, and is not part of this bundle",
            other.path().display()
        ));
    }
    cx.terminal.note(&format!(
        "Unpacked {} into {}",
        count(written.len(), "file"),
        directory.display()
    ));
    Ok(written)
}
