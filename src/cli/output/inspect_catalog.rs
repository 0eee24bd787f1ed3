//! What `inspect` prints of a catalog. The structs are its JSON: fields may be added, but never
//! changed.

use std::io::{self, Write};

use serde::Serialize;

use super::text::BOLD;
use crate::base::error::{Error, Result};
use crate::base::wording::{closest, printable, quote};
use crate::olm::catalog::{Channel, ChannelGraph, Package, Packages};
use crate::workflow::inspect::InspectedCatalog;

const HEADINGS: [&str; 4] = ["PACKAGE", "CHANNEL", "VERSION", "BUNDLE"];
/// Stands in a cell that has no value.
const NOTHING: &str = "-";
/// One long name must not push every other row apart.
const WIDEST_COLUMN: usize = 60;

/// All that is said of a catalog, as text or as JSON.
#[derive(Serialize)]
pub(in crate::cli) struct CatalogDescription<'a> {
    /// Null for a directory.
    digest: Option<String>,
    packages: Vec<DescribedPackage<'a>>,
}

#[derive(Serialize)]
struct DescribedPackage<'a> {
    name: &'a str,
    default_channel: Option<&'a str>,
    channels: Vec<DescribedChannel<'a>>,
}

#[derive(Serialize)]
struct DescribedChannel<'a> {
    name: &'a str,
    /// A valid channel has one.
    heads: Vec<DescribedEntry<'a>>,
    /// From the lowest version to the highest. Only for a package that is asked for by name.
    #[serde(skip_serializing_if = "Option::is_none")]
    entries: Option<Vec<DescribedEntry<'a>>>,
}

#[derive(PartialEq, Serialize)]
struct DescribedEntry<'a> {
    name: &'a str,
    /// Null if the catalog lacks the bundle, or the bundle a version.
    version: Option<String>,
}

impl<'a> CatalogDescription<'a> {
    /// Of the `named` packages with all their versions, or else of all packages with their heads.
    ///
    /// Fails if the catalog lacks one that is named.
    pub(in crate::cli) fn of(inspected: &'a InspectedCatalog, named: &[String]) -> Result<Self> {
        let all = inspected.catalog.outline().packages();
        refuse_unknown(named, &all).map_err(|error| error.about(&inspected.address))?;

        let mut packages = Vec::new();
        for (&name, package) in &all {
            let is_named = named.iter().any(|wanted| wanted == name);
            if !is_named && !named.is_empty() {
                continue;
            }

            let mut channels = Vec::new();
            for (&channel_name, &channel) in &package.channels {
                let all_entries = 0..channel.entries.len();
                channels.push(DescribedChannel {
                    name: channel_name,
                    heads: describe_entries(ChannelGraph::of(channel).heads, channel, package),
                    entries: is_named.then(|| describe_entries(all_entries, channel, package)),
                });
            }
            packages.push(DescribedPackage {
                name,
                default_channel: package.default_channel(),
                channels,
            });
        }

        Ok(Self {
            digest: inspected.digest.as_ref().map(ToString::to_string),
            packages,
        })
    }

    /// A table in which each row is whole by itself, so that it can be searched.
    pub(in crate::cli) fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let headings = HEADINGS.map(str::to_owned);
        let rows: Vec<[String; 4]> = self.packages.iter().flat_map(rows_of).collect();

        let mut widths = HEADINGS.map(str::len);
        for row in &rows {
            for (width, cell) in std::iter::zip(&mut widths, row) {
                *width = cell.chars().count().clamp(*width, WIDEST_COLUMN);
            }
        }

        writeln!(out, "{BOLD}{}{BOLD:#}", aligned(&headings, widths))?;
        for row in &rows {
            writeln!(out, "{}", aligned(row, widths))?;
        }
        Ok(())
    }
}

fn refuse_unknown(named: &[String], all: &Packages<'_>) -> Result<()> {
    let Some(unknown) = named.iter().find(|name| !all.contains_key(name.as_str())) else {
        return Ok(());
    };

    let help = match closest(unknown, all.keys().copied()) {
        Some(near) => format!("did you mean {}?", quote(near)),
        None => "leave out `--package` to list them all".to_owned(),
    };
    Err(Error::invalid(format!("it has no package {}", quote(unknown))).with_help(help))
}

/// The channel's entries at these positions, from the lowest version to the highest.
fn describe_entries<'a>(
    positions: impl IntoIterator<Item = usize>,
    channel: &'a Channel,
    package: &Package<'a>,
) -> Vec<DescribedEntry<'a>> {
    let mut ranked = Vec::new();
    for position in positions {
        let name = channel.entry_name(position);
        let bundle = package.bundles.get(name);
        ranked.push((bundle.and_then(|bundle| bundle.rank.as_ref()), name));
    }
    ranked.sort();

    ranked
        .into_iter()
        .map(|(rank, name)| DescribedEntry {
            name,
            version: rank.map(|(version, _)| version.to_string()),
        })
        .collect()
}

fn rows_of(package: &DescribedPackage<'_>) -> Vec<[String; 4]> {
    if package.channels.is_empty() {
        return vec![cells([package.name, NOTHING, NOTHING, NOTHING])];
    }

    let mut rows = Vec::new();
    for channel in &package.channels {
        let mut channel_name = channel.name.to_owned();
        if package.default_channel == Some(channel.name) {
            channel_name.push_str(" (default)");
        }

        for entry in channel.entries.as_ref().unwrap_or(&channel.heads) {
            let mut bundle = entry.name.to_owned();
            if channel.heads.contains(entry) {
                bundle.push_str(" (head)");
            }
            let version = entry.version.as_deref().unwrap_or(NOTHING);
            rows.push(cells([package.name, &channel_name, version, &bundle]));
        }
        if channel.heads.is_empty() {
            rows.push(cells([package.name, &channel_name, NOTHING, "(no head)"]));
        }
    }
    rows
}

fn cells(texts: [&str; 4]) -> [String; 4] {
    texts.map(|text| printable(text).into_owned())
}

fn aligned(row: &[String; 4], widths: [usize; 4]) -> String {
    let padded: Vec<String> = std::iter::zip(row, widths)
        .map(|(cell, width)| format!("{cell:<width$}"))
        .collect();
    padded.join("  ").trim_end().to_owned()
}
