//! Draws the upgrade edges of a package's channels, in the terminal and for Mermaid.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use super::text::BOLD;
use crate::base::wording::printable;
use crate::olm::catalog::{Channel, ChannelEntry, ChannelGraph, Package};

/// Each channel with its head on top. An upgrade leads upwards.
pub(in crate::cli) fn write_text(
    name: &str,
    package: &Package<'_>,
    out: &mut dyn Write,
) -> io::Result<()> {
    for channel in package.channels.values() {
        let title = title_of(name, package, channel);
        writeln!(out, "\n{BOLD}Upgrades in {}{BOLD:#}", printable(&title))?;
        write_channel(channel, out)?;
    }
    Ok(())
}

fn title_of(name: &str, package: &Package<'_>, channel: &Channel) -> String {
    let channel = channel.name.as_str();
    let mark = if package.default_channel() == Some(channel) {
        " (default)"
    } else {
        ""
    };
    format!("{name}, channel {channel}{mark}")
}

/// The chain of each head comes first. Then come the skipped entries that have edges of their own,
/// and those that only a cycle leads to.
fn write_channel(channel: &Channel, out: &mut dyn Write) -> io::Result<()> {
    let ChannelGraph { graph, heads } = ChannelGraph::of(channel);
    let names: BTreeSet<&str> = channel
        .entries
        .iter()
        .map(|one| one.name.as_str())
        .collect();
    let with_edges = (0..channel.entries.len())
        .rev()
        .filter(|&one| !edges_of(&channel.entries[one]).is_empty());

    let mut drawn = BTreeSet::new();
    for top in heads.iter().copied().chain(with_edges) {
        let mut next = Some(top).filter(|top| !drawn.contains(top));
        // A gap shows that a new chain begins.
        if next.is_some() && !drawn.is_empty() {
            writeln!(out)?;
        }
        while let Some(position) = next {
            drawn.insert(position);
            next = graph
                .replaces(position)
                .filter(|below| !drawn.contains(below));

            let entry = &channel.entries[position];
            let mark = if heads.contains(&position) {
                " (head)"
            } else {
                ""
            };
            writeln!(out, "  ● {}{mark}", printable(entry.name.as_str()))?;
            write_edges(entry, next.is_some(), &names, out)?;
        }
    }
    Ok(())
}

/// `is_above_replaced` says that the entry which it replaces is drawn next.
fn write_edges(
    entry: &ChannelEntry,
    is_above_replaced: bool,
    names: &BTreeSet<&str>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let edges = edges_of(entry);
    for (position, &(kind, target)) in edges.iter().enumerate() {
        if kind == EdgeKind::Replaces && is_above_replaced {
            return writeln!(out, "  │  replaces");
        }

        let branch = if position + 1 < edges.len() {
            "├─"
        } else {
            "└─"
        };
        let is_missing = kind != EdgeKind::SkipRange && !names.contains(target);
        let remark = if is_missing {
            " (not in the channel)"
        } else {
            ""
        };
        writeln!(
            out,
            "  {branch} {} {}{remark}",
            kind.name(),
            printable(target)
        )?;
    }
    Ok(())
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum EdgeKind {
    Replaces,
    Skips,
    SkipRange,
}

impl EdgeKind {
    fn name(self) -> &'static str {
        match self {
            Self::Replaces => "replaces",
            Self::Skips => "skips",
            Self::SkipRange => "skipRange",
        }
    }
}

/// What upgrades to an entry, with what it replaces last.
fn edges_of(entry: &ChannelEntry) -> Vec<(EdgeKind, &str)> {
    let skips = entry.skips.iter().map(|name| (EdgeKind::Skips, name));
    let range = entry
        .skip_range
        .iter()
        .map(|range| (EdgeKind::SkipRange, range));
    let replaced = entry.replaces.iter().map(|name| (EdgeKind::Replaces, name));

    let all = skips.chain(range).chain(replaced);
    all.map(|(kind, target)| (kind, target.as_str())).collect()
}

/// A flowchart with a box for each channel. An arrow points the way of an upgrade.
pub(in crate::cli) fn write_mermaid<'a>(
    packages: impl IntoIterator<Item = (&'a str, &'a Package<'a>)>,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "graph LR")?;

    let mut number = 0;
    for (name, package) in packages {
        for channel in package.channels.values() {
            number += 1;
            let id = format!("c{number}");
            writeln!(
                out,
                "  subgraph {id} [{}]",
                label(&title_of(name, package, channel))
            )?;
            write_mermaid_channel(channel, &id, out)?;
            writeln!(out, "  end")?;
        }
    }
    writeln!(out, "  classDef head stroke-width:3px")
}

/// Entries are boxes. A range, and a bundle that is not in the channel, are rounded.
fn write_mermaid_channel(channel: &Channel, prefix: &str, out: &mut dyn Write) -> io::Result<()> {
    let heads = ChannelGraph::of(channel).heads;

    let mut ids = BTreeMap::new();
    for (position, entry) in channel.entries.iter().enumerate() {
        let id = format!("{prefix}n{position}");
        let class = if heads.contains(&position) {
            ":::head"
        } else {
            ""
        };
        writeln!(out, "    {id}[{}]{class}", label(entry.name.as_str()))?;
        ids.entry(entry.name.as_str()).or_insert(id);
    }

    for (position, entry) in channel.entries.iter().enumerate() {
        for (kind, source) in edges_of(entry) {
            if !ids.contains_key(source) {
                let id = format!("{prefix}x{}", ids.len());
                writeln!(out, "    {id}([{}])", label(source))?;
                ids.insert(source, id);
            }

            let arrow = if kind == EdgeKind::Replaces {
                "-->"
            } else {
                "-.->"
            };
            writeln!(
                out,
                "    {} {arrow}|{}| {prefix}n{position}",
                ids[source],
                kind.name()
            )?;
        }
    }
    Ok(())
}

/// In quotes, with each character that Mermaid or HTML could act on written as a number.
fn label(text: &str) -> String {
    let mut label = String::from('"');
    for character in printable(text).chars() {
        if character.is_alphanumeric() || " .,-_+=()".contains(character) {
            label.push(character);
        } else {
            label += &format!("#{};", u32::from(character));
        }
    }
    label + "\""
}
