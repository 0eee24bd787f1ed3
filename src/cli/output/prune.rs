//! What `bundle prune` tells people and scripts.

use std::io::{self, Write};

use indicatif::HumanBytes;
use serde_json::{Value, json};

use crate::base::wording::{count, printable};
use crate::cli::hints::one_line;
use crate::workflow::mirror::prune::{PruneMode, PruneReport, PruneStatus, PrunedItem};

fn status_name(status: &PruneStatus) -> &'static str {
    match status {
        PruneStatus::Unneeded => "unneeded",
        PruneStatus::Deleted => "deleted",
        PruneStatus::Spared(_) => "spared",
        PruneStatus::Failed(_) => "failed",
    }
}

pub(in crate::cli) fn name_of(item: &PrunedItem) -> String {
    format!("{} in {}", item.source, item.place)
}

pub(in crate::cli) fn write(
    report: &PruneReport,
    mode: PruneMode,
    out: &mut dyn Write,
) -> io::Result<()> {
    for item in &report.items {
        let mut line = format!("{:<8} {}", status_name(&item.status), name_of(item));
        // A tag may have moved on to another image since.
        if !item.source.ends_with(item.digest.hex()) {
            line += &format!(", as {}", item.digest);
        }
        if let PruneStatus::Spared(reason) = &item.status {
            line += &format!(", since {reason}");
        }
        writeln!(out, "{}", printable(&line))?;
    }
    writeln!(out, "{}", summary(report, mode))
}

fn summary(report: &PruneReport, mode: PruneMode) -> String {
    let with_status = |name| {
        let items = report.items.iter();
        items
            .filter(|item| status_name(&item.status) == name)
            .count()
    };
    let size = match report.bytes {
        Some(bytes) => format!(" ({})", HumanBytes(bytes)),
        None => String::new(),
    };

    let unneeded = with_status("unneeded");
    let deleted = with_status("deleted");
    let left = unneeded + with_status("failed");
    if deleted + left == 0 && report.bytes.unwrap_or(0) == 0 {
        return "nothing to delete".to_owned();
    }

    match mode {
        PruneMode::List => {
            format!(
                "{} no longer needed{size}; `--yes` deletes",
                count(unneeded, "image")
            )
        }
        PruneMode::Delete if left > 0 => {
            format!("{} deleted, {left} left", count(deleted, "image"))
        }
        PruneMode::Delete => format!("{} deleted{size}", count(deleted, "image")),
    }
}

pub(in crate::cli) fn as_json(report: &PruneReport, mode: PruneMode) -> Value {
    let images: Vec<Value> = report.items.iter().map(item_as_json).collect();
    json!({
        "passed": report.passed(),
        "dry_run": mode == PruneMode::List,
        "images": images,
        "bytes": report.bytes,
    })
}

fn item_as_json(item: &PrunedItem) -> Value {
    let manifests: Vec<String> = item.manifests.iter().map(ToString::to_string).collect();
    let reason = match &item.status {
        PruneStatus::Spared(reason) => Some(reason.clone()),
        PruneStatus::Failed(error) => Some(one_line(error)),
        PruneStatus::Unneeded | PruneStatus::Deleted => None,
    };

    json!({
        "source": item.source,
        "destination": item.place,
        "digest": item.digest.to_string(),
        "manifests": manifests,
        "status": status_name(&item.status),
        "reason": reason,
    })
}
