//! The upgrades within a channel: they lead from every entry to one head, and never in a circle.

use std::collections::BTreeSet;

use super::defaults::CATALOG_ERROR;
use crate::base::wording::first_few;
use crate::lint::rules::shared::prelude::*;
use crate::olm::catalog::{CatalogOutline, Channel, ChannelGraph, Packages};

pub(super) const RULES: &[Rule] = &[
    CHANNEL_CYCLE,
    CHANNEL_HEADS,
    ENTRY_STRANDED,
    ENTRY_BEHIND_SKIPPED,
];

fn channels<'a>(packages: &Packages<'a>) -> impl Iterator<Item = &'a Channel> {
    packages
        .values()
        .flat_map(|package| package.channels.values().copied())
}

const CHANNEL_CYCLE: Rule = Rule {
    id: "catalog/channel-cycle",
    summary: "Entries of a channel replace or skip each other in a circle",
    reason: "Upgrades could go round for ever. opm refuses the whole catalog if the circle is on \
             the head's `replaces` chain, leaves no head, or strands an entry.",
    help: "let each entry replace or skip older ones only",
    check: Check::Catalog(channel_cycle),
    fails: &[
        &[Edit::Catalog(
            "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v1, \
             replaces: widget.v2}, {name: widget.v2, replaces: widget.v1}]}",
        )],
        &[Edit::Catalog(
            "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v1, \
             skips: [widget.v1]}]}",
        )],
    ],
    ..CATALOG_ERROR
};

fn channel_cycle(_: &CatalogOutline, packages: &Packages<'_>, cx: &mut Context<'_>) {
    for channel in channels(packages) {
        let upgrades = ChannelGraph::of(channel);
        let cycles = upgrades.graph.cycles();

        for cycle in &cycles {
            let start = &channel.entries[cycle[0]].name;
            let mut names: Vec<&str> = cycle
                .iter()
                .map(|&entry| channel.entry_name(entry))
                .collect();
            names.push(&start.text);
            cx.report(start.at.clone(), names.join(" replaces "));
        }

        // Then the circle has a `skips` in it.
        if upgrades.heads.is_empty() && cycles.is_empty() && !channel.entries.is_empty() {
            cx.report(
                channel.name.at.clone(),
                "every entry is replaced or skipped by another, so the channel has no head",
            );
        }
    }
}

const CHANNEL_HEADS: Rule = Rule {
    id: "catalog/channel-heads",
    summary: "A channel has several heads",
    reason: "The head is the entry that no other replaces or skips, and is what a new Subscription \
             installs. With several, opm refuses the whole catalog.",
    help: "let the newest entry replace or skip the others; a `skipRange` does not count",
    check: Check::Catalog(channel_heads),
    fails: &[&[Edit::Catalog(
        "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v1}, \
         {name: widget.v2, skipRange: '<2.0.0'}]}",
    )]],
    ..CATALOG_ERROR
};

fn channel_heads(_: &CatalogOutline, packages: &Packages<'_>, cx: &mut Context<'_>) {
    for channel in channels(packages) {
        let ChannelGraph { graph, heads } = ChannelGraph::of(channel);
        // An entry that stands twice looks like a second head, and has its own rule.
        if heads.len() <= 1 || !duplicates(&channel.entries, |entry| &entry.name.text).is_empty() {
            continue;
        }

        let names: BTreeSet<&str> = heads.iter().map(|&head| channel.entry_name(head)).collect();
        let mut message = format!("nothing replaces or skips {}", list(names, "and"));

        // The first entry may well replace a version that is gone. In a later one, that is the cause.
        let later = heads.iter().filter(|&&head| head > 0);
        let absent = later.filter(|&&head| graph.replaces(head).is_none());
        if let Some(name) = absent
            .filter_map(|&head| channel.entries[head].replaces.as_ref())
            .next()
        {
            message += &format!("; {} is replaced, but is not in the channel", quote(name));
        }
        cx.report(channel.name.at.clone(), message);
    }
}

const ENTRY_STRANDED: Rule = Rule {
    id: "catalog/entry-stranded",
    summary: "An entry is neither on the `replaces` chain of its channel's head, nor skipped",
    reason: "opm wants every entry to be on the head's `replaces` chain or skipped, and does not \
             count a `skipRange`. Otherwise it refuses the whole catalog.",
    help: "let an entry on that chain replace or skip it",
    check: Check::Catalog(entry_stranded),
    fails: &[&[Edit::Catalog(
        "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v1}, \
         {name: widget.v2, replaces: widget.v1}, {name: widget.v3, skips: [widget.v2]}]}",
    )]],
    ..CATALOG_ERROR
};

fn entry_stranded(_: &CatalogOutline, packages: &Packages<'_>, cx: &mut Context<'_>) {
    for channel in channels(packages) {
        let upgrades = ChannelGraph::of(channel);
        let Some(head) = upgrades.only_head() else {
            continue;
        };
        if !upgrades.graph.cycles().is_empty() {
            continue;
        }

        let chain = upgrades.graph.chain(head);
        let mut reached: BTreeSet<&str> =
            chain.iter().map(|&link| channel.entry_name(link)).collect();
        for entry in &channel.entries {
            reached.extend(entry.skips.iter().map(String::as_str));
        }

        for entry in &channel.entries {
            if !reached.contains(entry.name.as_str()) {
                let message = format!("no upgrade leads from here to {}", channel.entry_name(head));
                cx.report(entry.name.at.clone(), message);
            }
        }
    }
}

const ENTRY_BEHIND_SKIPPED: Rule = Rule {
    id: "catalog/entry-behind-skipped",
    since: "0.1.1",
    summary: "The `replaces` chain leads to an entry only through one that is skipped",
    reason: "Nobody is upgraded to a skipped entry, so the chain ends before it. Newer releases \
             of opm refuse the whole catalog; older ones serve it, so `mirror` only warns.",
    help: "replace the entry before the skipped one, or skip the older entries too",
    check: Check::Catalog(entry_behind_skipped),
    fails: &[&[Edit::Catalog(
        "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v1}, \
         {name: widget.v2, replaces: widget.v1}, \
         {name: widget.v3, replaces: widget.v2, skips: [widget.v2]}]}",
    )]],
    passes: &[
        &[Edit::Catalog(
            "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v1}, \
             {name: widget.v2, replaces: widget.v1}, \
             {name: widget.v3, replaces: widget.v1, skips: [widget.v2]}]}",
        )],
        &[Edit::Catalog(
            "{schema: olm.channel, package: widget, name: fast, entries: [{name: widget.v1}, \
             {name: widget.v2, replaces: widget.v1}, \
             {name: widget.v3, replaces: widget.v2, skips: [widget.v1, widget.v2]}]}",
        )],
    ],
    ..CATALOG_ERROR
};

fn entry_behind_skipped(_: &CatalogOutline, packages: &Packages<'_>, cx: &mut Context<'_>) {
    const MOST_SHOWN: usize = 6;

    for channel in channels(packages) {
        let upgrades = ChannelGraph::of(channel);
        let Some(head) = upgrades.only_head() else {
            continue;
        };

        let entries = channel.entries.iter();
        let skipped: BTreeSet<&String> = entries.flat_map(|entry| &entry.skips).collect();
        let chain = upgrades.graph.chain(head);
        let mut beyond = chain
            .iter()
            .map(|&link| &channel.entries[link].name)
            .skip_while(|name| !skipped.contains(&name.text));
        let Some(end) = beyond.next() else {
            continue;
        };

        let stranded: Vec<&String> = beyond
            .map(|name| &name.text)
            .filter(|name| !skipped.contains(name))
            .collect();
        if !stranded.is_empty() {
            let message = format!(
                "{} is skipped, so no upgrade leads from {} to {}",
                end.text,
                list(first_few(stranded, MOST_SHOWN), "or"),
                channel.entry_name(head)
            );
            cx.report(end.at.clone(), message);
        }
    }
}
