//! What `bundle mirror` tells people and scripts.

use std::collections::{BTreeMap, BTreeSet};

use indicatif::HumanBytes;
use serde::Serialize;
use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::base::wording::{count, first_few, list, printable};
use crate::cli::commands::mirror::flags::Arguments;
use crate::cli::{App, ExitStatus};
use crate::workflow::mirror::formats::{Kind, RecordedImage, Use};
use crate::workflow::mirror::{self, Job, Mirror, Plan, Selection};

pub(in crate::cli) struct Outcome<'a> {
    pub(in crate::cli) selection: &'a Selection,
    pub(in crate::cli) plan: &'a Plan<'a>,
    pub(in crate::cli) statuses: Vec<mirror::Status>,
    /// Only a dry run asks.
    pub(in crate::cli) new_repositories: Option<Vec<String>>,
    pub(in crate::cli) files: Vec<String>,
}

#[derive(Serialize)]
struct ImageEntry {
    #[serde(flatten)]
    image: RecordedImage,
    status: &'static str,
    bytes: u64,
    error: Option<String>,
}

/// "a, b, c and 4 more", of the bundles.
fn bundles<'a>(uses: impl IntoIterator<Item = &'a Use>) -> String {
    let names: BTreeSet<&str> = uses.into_iter().map(|used| used.bundle.as_str()).collect();
    list(first_few(names, 3), "and")
}

fn with_subject(subject: &str, error: &Error) -> Error {
    if error.message().contains(subject) {
        error.clone()
    } else {
        error.clone().about(subject)
    }
}

pub(in crate::cli) fn tell_selection(selection: &Selection, mirror: &Mirror, app: &App) {
    let terminal = &app.terminal;
    selection
        .unread
        .iter()
        .for_each(|(subject, error)| terminal.error(&with_subject(subject, error)));
    selection
        .malformed
        .values()
        .for_each(|(error, uses)| terminal.error(&error.clone().about(bundles(uses))));
    for (image, uses) in selection
        .excluded
        .iter()
        .filter(|(_, uses)| !uses.is_empty())
    {
        terminal.warn(&format!(
            "{image} is excluded, so {} cannot pull it from this mirror",
            bundles(uses)
        ));
    }
    if !selection.unopened.is_empty() {
        let names = list(first_few(&selection.unopened, 3), "and");
        terminal.note(&format!(
            "Excluded, with any image that only they need: {names}"
        ));
    }
    for (image, uses) in unlisted(selection) {
        let places = uses
            .iter()
            .take(1)
            .map(|used| format!("{} of {}", used.place, used.bundle));
        terminal.warn(&format!(
            "{image} looks like an image ({}), but is not among the bundle's and is not copied; if it is needed, add it as a SOURCE",
            places.collect::<String>()
        ));
    }
    for catalog in &selection.catalogs {
        let (packages, bundles) = (
            count(catalog.packages.len(), "package"),
            count(catalog.bundles.len(), "bundle"),
        );
        let fate = if catalog.rebuilt {
            "in a new image"
        } else {
            "and the image keeps its digest"
        };
        terminal.note(&format!(
            "{}: {packages} with {bundles}, {fate}",
            catalog.source
        ));
        for extra in &catalog.dependencies {
            terminal.note(&format!(
                "Adding {} of {}, since {} needs {}",
                extra.bundle, extra.package, extra.needed_by, extra.requirement
            ));
        }
        catalog
            .warnings
            .iter()
            .for_each(|warning| terminal.warn(warning));
    }
    for name in &selection.short_names {
        terminal.warn(&format!(
            "`{name}` names no registry, so it means Docker Hub here; a cluster's nodes may look elsewhere"
        ));
    }
    for unused in selection.exclusions.iter().filter(|exclusion| {
        !selection
            .excluded
            .keys()
            .any(|image| exclusion.covers(image))
    }) {
        terminal.warn(&format!("the exclusion `{}` matches no image", unused.0));
    }
    app.warn_of_unused(&mirror.overrides, selection.sources.keys());
}

fn unlisted(selection: &Selection) -> impl Iterator<Item = (String, &BTreeSet<Use>)> {
    let others = selection.lookalikes.iter().filter(|(image, _)| {
        !selection
            .sources
            .contains_key(&(*image).clone().or_latest())
    });
    others.map(|(image, uses)| (image.to_string(), uses))
}

pub(in crate::cli) fn tell_plan(plan: &Plan<'_>, app: &App) {
    let mut sources_of: BTreeMap<(&str, String), BTreeSet<&str>> = BTreeMap::new();
    for job in &plan.jobs {
        let (source, destination) = (&job.source.reference, job.placement.repository.name());
        sources_of
            .entry((source.repository(), destination))
            .or_default()
            .insert(source.host());
        for (name, old) in job.moving_tags() {
            let fate = match (job.placement.tags.is_empty(), job.source.notes.kind) {
                (false, _) => "which is kept",
                (true, Kind::Catalog) => {
                    "so only this selection will be offered; choose all packages in one run, or give each a `targetTag`"
                }
                (true, _) => "which will no longer be imported",
            };
            app.terminal.warn(&format!(
                "in {}, {name} moves away from {old}, {fate}",
                job.record().destination
            ));
        }
    }
    for ((path, destination), hosts) in sources_of.iter().filter(|(_, hosts)| hosts.len() > 1) {
        app.terminal.warn(&format!(
            "the repositories {path} of {} share {destination}; `--keep-host` keeps them apart",
            list(hosts, "and")
        ));
    }
}

pub(in crate::cli) fn tell_job(
    job: &Job<'_>,
    status: &mirror::Status,
    arguments: &Arguments,
    app: &App,
) {
    let (source, uses) = (&job.source.reference, &job.source.notes.found_in);
    if let mirror::Status::Failed(error) = status {
        let needed = if uses.is_empty() {
            String::new()
        } else {
            format!(", needed by {}", bundles(uses))
        };
        app.terminal
            .error(&error.clone().about(format_args!("{source}{needed}")));
    }
    if !arguments.output.is_json() {
        let record = job.record();
        let tag = record
            .tags
            .iter()
            .find(|tag| Some(tag.as_str()) == source.tag())
            .or(record.tags.first());
        let mut line = format!("{:<9} {source} -> {}", status.name(), record.destination);
        line.extend(tag.map(|tag| format!(":{tag}")));
        line.extend((job.bytes > 0).then(|| format!(" ({})", HumanBytes(job.bytes))));
        let line = if app.terminal.is_screen() {
            with_short_digests(&line)
        } else {
            line
        };
        // The summary meets the same fault, and reports it.
        let _ = app
            .terminal
            .print_styled(|out| writeln!(out, "{}", printable(&line)));
    }
}

fn with_short_digests(line: &str) -> String {
    let shortened = |part: &str| match part
        .trim_end_matches(|character: char| !character.is_ascii_hexdigit())
    {
        hex if hex.len() >= 64 && hex.bytes().all(|byte| byte.is_ascii_hexdigit()) => {
            format!("{}…{}", &hex[..12], &part[hex.len()..])
        }
        _ => part.to_owned(),
    };
    line.split_inclusive([':', '-', ' '])
        .map(shortened)
        .collect()
}

impl Outcome<'_> {
    pub(in crate::cli) fn print(&self, as_json: bool, app: &App) -> Result<ExitStatus> {
        let Selection {
            unread,
            malformed,
            excluded,
            ..
        } = self.selection;
        let mut totals: BTreeMap<&str, usize> = BTreeMap::new();
        self.statuses
            .iter()
            .for_each(|status| *totals.entry(status.name()).or_default() += 1);
        let failed = totals.remove("failed").unwrap_or(0) + unread.len() + malformed.len();
        let done = self.plan.jobs.iter().zip(&self.statuses);
        let moved = done.filter(|(_, status)| {
            matches!(status, mirror::Status::Copied | mirror::Status::Planned)
        });
        let bytes = moved.fold(0, |sum, (job, _)| job.bytes.saturating_add(sum));
        if as_json {
            app.terminal.print_json(&self.as_json(failed == 0, bytes))?;
        } else {
            app.terminal.print(|out| {
                self.new_repositories
                    .iter()
                    .flatten()
                    .try_for_each(|name| writeln!(out, "{:<9} {name}", "create"))?;
                self.files
                    .iter()
                    .try_for_each(|path| writeln!(out, "{:<9} {}", "wrote", printable(path)))?;
                let others = [("excluded", excluded.len()), ("failed", failed)]
                    .into_iter()
                    .filter(|(_, total)| *total > 0);
                let totals = totals
                    .into_iter()
                    .chain(others)
                    .map(|(name, total)| match name {
                        "other-shard" => format!("{total} left to other shards"),
                        "waiting" => format!("{total} waiting for other shards"),
                        _ => format!("{total} {name}"),
                    });
                let verb = if self.new_repositories.is_some() {
                    "to move"
                } else {
                    "moved"
                };
                let totals =
                    Some(Vec::from_iter(totals).join(", ")).filter(|text| !text.is_empty());
                writeln!(
                    out,
                    "{}; {} {verb}",
                    totals.as_deref().unwrap_or("no images"),
                    HumanBytes(bytes)
                )
            })?;
        }
        Ok(if failed == 0 {
            ExitStatus::Done
        } else {
            ExitStatus::Failed
        })
    }

    fn as_json(&self, passed: bool, bytes: u64) -> Value {
        let image = |(job, status): (&Job<'_>, &mirror::Status)| ImageEntry {
            image: job.record(),
            status: status.name(),
            bytes: job.bytes,
            error: if let mirror::Status::Failed(error) = status {
                Some(crate::cli::hints::one_line(error))
            } else {
                None
            },
        };
        let Selection {
            unread,
            malformed,
            excluded,
            ..
        } = self.selection;
        let unread = unread.iter().map(
            |(source, error)| json!({"source": source, "error": crate::cli::hints::one_line(error), "found_in": []}),
        );
        let malformed = malformed
            .iter()
            .map(|(source, (error, uses))| json!({"source": source, "error": crate::cli::hints::one_line(error), "found_in": uses}));
        let found =
            |(source, uses): (String, &BTreeSet<Use>)| json!({"source": source, "found_in": uses});
        json!({
            "passed": passed,
            "dry_run": self.new_repositories.is_some(),
            "bytes": bytes,
            "images": Vec::from_iter(self.plan.jobs.iter().zip(&self.statuses).map(image)),
            "catalogs": self.selection.catalogs,
            "unreadable": Vec::from_iter(unread.chain(malformed)),
            "excluded": Vec::from_iter(excluded.iter().map(|(source, uses)| found((source.clone(), uses)))),
            "lookalikes": Vec::from_iter(unlisted(self.selection).map(found)),
            "new_repositories": self.new_repositories,
            "files": self.files,
        })
    }
}

pub(in crate::cli) fn print_verdicts(
    verdicts: &[(String, Result<()>)],
    as_json: bool,
    app: &App,
) -> Result<ExitStatus> {
    let faults: Vec<Error> = verdicts
        .iter()
        .filter_map(|(name, verdict)| Some(verdict.clone().err()?.about(name)))
        .collect();
    faults.iter().for_each(|fault| app.terminal.error(fault));
    if as_json {
        let entry = |(source, verdict): &(String, Result<()>)| {
            let status = if verdict.is_ok() {
                "verified"
            } else {
                "failed"
            };
            json!({"source": source, "status": status, "error": verdict.as_ref().err().map(crate::cli::hints::one_line)})
        };
        app.terminal
            .print_json(&json!({"passed": faults.is_empty(), "images": Vec::from_iter(verdicts.iter().map(entry))}))?;
    } else {
        let (sound, failed) = (count(verdicts.len() - faults.len(), "image"), faults.len());
        app.terminal
            .print(|out| writeln!(out, "{sound} verified, {failed} failed"))?;
    }
    Ok(if faults.is_empty() {
        ExitStatus::Done
    } else {
        ExitStatus::Failed
    })
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_digests_are_shortened() {
        let line =
            |hex: &str| format!("a.io/cafe@sha256:{hex} -> b.io/cafe:keep-sha256-{hex} (1 B)");
        assert_eq!(
            super::with_short_digests(&line(&"0123456789abcdef".repeat(4))),
            line("0123456789ab…")
        );
    }
}
