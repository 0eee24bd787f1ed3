//! The sources of `bundle mirror`: arguments, lists and an ImageSetConfiguration.

use std::io::{self, Read};
use std::path::Path;

use super::flags::Arguments;
use crate::base::error::{Error, Result};
use crate::base::reference::Reference;
use crate::cli::App;
use crate::disk;
use crate::oci::store::Address;
use crate::workflow::mirror::formats::ImageSet;
use crate::workflow::mirror::formats::list::{self, Line};
use crate::workflow::mirror::{Request, Unread};

/// The requests, and the sources that are no location. A list that cannot be read stops the run, as a bad flag would.
pub(in crate::cli) fn requests(
    arguments: &Arguments,
    has_tag_filter: bool,
    app: &App,
) -> Result<(Vec<Request>, Vec<Unread>)> {
    let mut lines = Vec::new();
    for source in &arguments.sources {
        match source.as_str() {
            "-" => lines.extend(list::parse("stdin", &read_stdin()?)?),
            // Not only regular files, since a shell hands a list over as a pipe.
            path if Path::new(path)
                .metadata()
                .is_ok_and(|found| !found.is_dir()) =>
            {
                let text = disk::read_text(Path::new(path));
                let advice = "a SOURCE that is a file is a list in UTF-8; for an archive, write oci-archive:FILE or docker-archive:FILE";
                lines.extend(list::parse(
                    path,
                    &text.map_err(|error| error.with_help(advice))?,
                )?);
            }
            _ => lines.push(Line::Source(source.clone())),
        }
    }
    if lines.is_empty() && arguments.catalogs.config.is_none() {
        return Err(Error::invalid("the list of sources is empty")
            .with_help("check the command that made it"));
    }
    let (mut requests, mut unread) = (Vec::new(), Vec::new());
    if let Some(path) = &arguments.catalogs.config {
        let set = ImageSet::parse(
            &path.display().to_string(),
            disk::read_text(path)?,
            &app.limits,
        )?;
        requests.extend(set.images.into_iter().map(|source| Request::Image {
            source,
            destination: None,
        }));
        for (location, own) in set.catalogs {
            match app.source(&location) {
                Ok(address) => requests.push(Request::Location(address, Some(Box::new(own)))),
                Err(error) => unread.push((location, error)),
            }
        }
    }
    for line in lines {
        match line {
            Line::Mapping {
                source,
                destination,
            } => requests.push(Request::Image {
                source,
                destination: Some(destination),
            }),
            Line::Source(text) => match (
                app.source(&text),
                Reference::parse(text.trim_start_matches("docker://")),
            ) {
                (Ok(Address::Registry(_)), Ok(bare))
                    if has_tag_filter && bare == bare.at(None, None) =>
                {
                    requests.push(Request::Repository(bare));
                }
                (Ok(address), _) => requests.push(Request::Location(address, None)),
                (Err(error), _) => unread.push((text, error)),
            },
        }
    }
    if has_tag_filter
        && unread.is_empty()
        && !requests
            .iter()
            .any(|request| matches!(request, Request::Repository(_)))
    {
        return Err(
            Error::invalid("tags are filtered, but no SOURCE is a repository").with_help(
                "name one with neither tag nor digest, as in quay.io/acme/widget-bundle",
            ),
        );
    }
    Ok((requests, unread))
}

fn read_stdin() -> Result<String> {
    let mut bytes = Vec::new();
    io::stdin()
        .read_to_end(&mut bytes)
        .map_err(|cause| Error::io("read stdin", &cause))?;
    disk::decode_text(&bytes).ok_or_else(|| {
        Error::invalid("stdin is not UTF-8 text").with_help("send UTF-8, not UTF-16")
    })
}
