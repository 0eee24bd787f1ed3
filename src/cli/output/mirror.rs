//! What `bundle mirror` tells people and scripts.

use std::collections::BTreeSet;
use std::io::{self, Write};

use indicatif::HumanBytes;
use serde_json::{Value, json};

use crate::base::wording::{count, printable};
use crate::cli::hints::one_line;
use crate::workflow::mirror::formats::{Mention, RecordedContents};
use crate::workflow::mirror::{
    CatalogSummary, ImageOutcome, ImageStatus, ImageVerdict, MirrorReport, ReportKind,
};

/// The width of the word that starts each line.
const STATUS_WIDTH: usize = 9;

fn status_name(status: &ImageStatus) -> &'static str {
    match status {
        ImageStatus::Copied => "copied",
        ImageStatus::Unchanged => "unchanged",
        ImageStatus::Planned => "planned",
        ImageStatus::Waiting => "waiting",
        ImageStatus::OtherShard => "other-shard",
        ImageStatus::Failed(_) => "failed",
    }
}

/// An image's status, where it goes, and how much of it crosses.
pub(in crate::cli) fn image_line(image: &ImageOutcome) -> String {
    let status = status_name(&image.status);
    let source = &image.reference;
    let destination = &image.record.destination;
    let mut line = format!("{status:<STATUS_WIDTH$} {source} -> {destination}");

    // The image's own tag says more than a keeper tag.
    let tags = &image.record.tags;
    let own_tag = tags.iter().find(|tag| Some(tag.as_str()) == source.tag());
    if let Some(tag) = own_tag.or(tags.first()) {
        line.push_str(&format!(":{tag}"));
    }
    if image.bytes > 0 {
        line.push_str(&format!(" ({})", HumanBytes(image.bytes)));
    }
    printable(&line).into_owned()
}

/// The line with each digest cut short, to fit a screen.
pub(in crate::cli) fn with_short_digests(line: &str) -> String {
    const FULL_LENGTH: usize = 64;
    const SHORT_LENGTH: usize = 12;

    let mut short = String::new();
    for part in line.split_inclusive([':', '-', ' ']) {
        let word = part.trim_end_matches(|character: char| !character.is_ascii_hexdigit());
        if word.len() >= FULL_LENGTH && word.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            short.push_str(&word[..SHORT_LENGTH]);
            short.push('…');
            short.push_str(&part[word.len()..]);
        } else {
            short.push_str(part);
        }
    }
    short
}

/// What follows the images' lines: repositories to create, files, and the totals.
pub(in crate::cli) fn write_summary(report: &MirrorReport, out: &mut dyn Write) -> io::Result<()> {
    if let ReportKind::DryRun { new_repositories } = &report.kind {
        for name in new_repositories {
            writeln!(out, "{:<STATUS_WIDTH$} {name}", "create")?;
        }
    }
    for path in &report.files.written {
        let path = path.display().to_string();
        writeln!(out, "{:<STATUS_WIDTH$} {}", "wrote", printable(&path))?;
    }

    let totals = MirrorTotals::of(report).in_words();
    let bytes = HumanBytes(report.bytes());
    match report.kind {
        ReportKind::Run => write!(out, "{totals}; {bytes} moved")?,
        ReportKind::DryRun { .. } => write!(out, "{totals}; {bytes} to move")?,
    }
    if report.bytes_left_out > 0 {
        write!(
            out,
            ", and {} left out, which the mirror has already",
            HumanBytes(report.bytes_left_out)
        )?;
    }
    writeln!(out)
}

/// How many images ended in each way.
#[derive(Default)]
struct MirrorTotals {
    copied: usize,
    other_shard: usize,
    planned: usize,
    unchanged: usize,
    waiting: usize,
    excluded: usize,
    /// With the sources that could not be read, and the names that are no references.
    failed: usize,
}

impl MirrorTotals {
    fn of(report: &MirrorReport) -> Self {
        let mut totals = Self {
            excluded: report.selection.excluded.len(),
            failed: report.selection.failures().count(),
            ..Self::default()
        };
        for image in &report.images {
            match image.status {
                ImageStatus::Copied => totals.copied += 1,
                ImageStatus::OtherShard => totals.other_shard += 1,
                ImageStatus::Planned => totals.planned += 1,
                ImageStatus::Unchanged => totals.unchanged += 1,
                ImageStatus::Waiting => totals.waiting += 1,
                ImageStatus::Failed(_) => totals.failed += 1,
            }
        }
        totals
    }

    fn in_words(&self) -> String {
        let mut phrases = Vec::new();
        for (total, words) in [
            (self.copied, "copied"),
            (self.other_shard, "left to other shards"),
            (self.planned, "planned"),
            (self.unchanged, "unchanged"),
            (self.waiting, "waiting for other shards"),
            (self.excluded, "excluded"),
            (self.failed, "failed"),
        ] {
            if total > 0 {
                phrases.push(format!("{total} {words}"));
            }
        }

        if phrases.is_empty() {
            return "no images".to_owned();
        }
        phrases.join(", ")
    }
}

pub(in crate::cli) fn report_as_json(report: &MirrorReport) -> Value {
    let selection = &report.selection;
    let images: Vec<Value> = report.images.iter().map(image_as_json).collect();
    let catalogs: Vec<Value> = selection.catalogs.iter().map(catalog_as_json).collect();

    let excluded = selection.excluded.iter();
    let excluded: Vec<Value> = excluded
        .map(|(name, mentions)| left_out_as_json(name, mentions))
        .collect();
    let lookalikes = selection.lookalikes.iter();
    let lookalikes: Vec<Value> = lookalikes
        .map(|(image, mentions)| left_out_as_json(&image.to_string(), mentions))
        .collect();

    let new_repositories = match &report.kind {
        ReportKind::DryRun { new_repositories } => Some(new_repositories),
        ReportKind::Run => None,
    };
    let written = report.files.written.iter();
    let files: Vec<String> = written.map(|path| path.display().to_string()).collect();

    json!({
        "passed": report.passed(),
        "dry_run": matches!(report.kind, ReportKind::DryRun { .. }),
        "bytes": report.bytes(),
        "bytes_left_out": report.bytes_left_out,
        "images": images,
        "catalogs": catalogs,
        "unreadable": unreadable_as_json(report),
        "excluded": excluded,
        "lookalikes": lookalikes,
        "new_repositories": new_repositories,
        "files": files,
    })
}

/// The fields that the record has, and what came of the image.
fn image_as_json(image: &ImageOutcome) -> Value {
    let mut record = image.record.clone();
    // These are long, and of use only to later runs.
    record.contents = RecordedContents::default();
    record.channels = None;

    let mut entry = json!(record);
    entry["status"] = json!(status_name(&image.status));
    entry["bytes"] = json!(image.bytes);
    entry["error"] = json!(image.status.error().map(one_line));
    entry
}

fn catalog_as_json(catalog: &CatalogSummary) -> Value {
    let mut dependencies = Vec::new();
    for dependency in &catalog.dependencies {
        dependencies.push(json!({
            "package": dependency.package,
            "bundle": dependency.bundle,
            "needed_by": dependency.needed_by,
            "requirement": dependency.requirement,
        }));
    }

    let mut upgrade_paths = Vec::new();
    for path in &catalog.upgrade_paths {
        upgrade_paths.push(json!({
            "package": path.package,
            "channel": path.channel,
            "from": path.from,
            "bundles": path.bundles,
        }));
    }

    let mut stranded = Vec::new();
    for group in &catalog.losses.stranded {
        stranded.push(json!({
            "package": group.package,
            "channel": group.channel,
            "bundles": group.bundles,
            "head": group.head,
            "olm_v1_upgrades": group.olm_v1_upgrades,
        }));
    }

    let mut vanished = Vec::new();
    for gone in &catalog.losses.vanished {
        vanished.push(json!({"package": gone.package, "channel": gone.channel}));
    }

    json!({
        "source": catalog.source,
        "rebuilt": catalog.is_rebuilt,
        "packages": catalog.packages,
        "bundles": catalog.bundles,
        "dependencies": dependencies,
        "upgrade_paths": upgrade_paths,
        "stranded": stranded,
        "vanished": vanished,
        "earlier_unknown": catalog.has_unknown_losses,
        "warnings": catalog.warnings,
    })
}

fn unreadable_as_json(report: &MirrorReport) -> Vec<Value> {
    let mut entries = Vec::new();
    for source in &report.selection.unread {
        entries.push(json!({
            "source": source.name,
            "error": one_line(&source.error),
            "found_in": [],
        }));
    }
    for (name, malformed) in &report.selection.malformed {
        entries.push(json!({
            "source": name,
            "error": one_line(&malformed.error),
            "found_in": malformed.mentions,
        }));
    }
    entries
}

fn left_out_as_json(name: &str, mentions: &BTreeSet<Mention>) -> Value {
    json!({"source": name, "found_in": mentions})
}

/// The totals of `--verify`.
pub(in crate::cli) fn write_verdicts(
    verdicts: &[ImageVerdict],
    out: &mut dyn Write,
) -> io::Result<()> {
    let failed = verdicts.iter().filter(|it| it.fault.is_some()).count();
    let sound = count(verdicts.len() - failed, "image");
    writeln!(out, "{sound} verified, {failed} failed")
}

pub(in crate::cli) fn verdicts_as_json(verdicts: &[ImageVerdict]) -> Value {
    let mut images = Vec::new();
    for verdict in verdicts {
        let status = match verdict.fault {
            Some(_) => "failed",
            None => "verified",
        };
        images.push(json!({
            "source": verdict.source,
            "status": status,
            "error": verdict.fault.as_ref().map(one_line),
        }));
    }

    let passed = verdicts.iter().all(|verdict| verdict.fault.is_none());
    json!({"passed": passed, "images": images})
}

#[cfg(test)]
mod tests {
    use super::with_short_digests;

    fn line(hex: &str) -> String {
        format!("a.io/cafe@sha256:{hex} -> b.io/cafe:keep-sha256-{hex} (1 B)")
    }

    #[test]
    fn only_digests_are_shortened() {
        let full = line(&"0123456789abcdef".repeat(4));
        assert_eq!(with_short_digests(&full), line("0123456789ab…"));
    }
}
