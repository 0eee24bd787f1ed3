//! Tells the user what failed while selecting, what is left out, and what may not be meant.

use super::selection::Selection;
use super::summary::CatalogSummary;
use crate::base::hint::MirrorHint;
use crate::base::observer::Observer;
use crate::base::wording::{count, first_few, list};
use crate::workflow::mirror::context::MirrorContext;
use crate::workflow::mirror::formats::Mention;

pub(super) fn tell(selection: &Selection, context: &MirrorContext) {
    let observer = context.observer();

    tell_failures(selection, observer);
    tell_left_out(selection, observer);
    for catalog in &selection.summary.catalogs {
        if !catalog.is_imported {
            tell_choice(catalog, observer);
        }
        tell_losses(catalog, observer);
        for warning in &catalog.warnings {
            observer.warn(warning);
        }
    }
    for name in &selection.short_names {
        observer.warn(&format!(
            "`{name}` names no registry, so it means Docker Hub here; a cluster's nodes may look \
             elsewhere"
        ));
    }
    warn_of_unused_options(selection, context);
}

fn tell_failures(selection: &Selection, observer: &Observer) {
    for source in &selection.summary.unread {
        observer.failure(&source.error_with_subject());
    }
    for name in selection.summary.malformed.values() {
        let bundles = Mention::bundles(&name.mentions);
        observer.failure(&name.error.clone().about(bundles));
    }
}

fn tell_left_out(selection: &Selection, observer: &Observer) {
    for (image, mentions) in &selection.summary.excluded {
        if !mentions.is_empty() {
            let bundles = Mention::bundles(mentions);
            observer.warn(&format!(
                "{image} is excluded, so {bundles} cannot pull it from this mirror"
            ));
        }
    }

    for (place, bundles) in &selection.blanks {
        let bundles = list(first_few(bundles, 3), "and");
        let message = format!("in {bundles}, the {place} names no image, so none is copied for it");
        observer.warn_with_hint(&message, MirrorHint::AddImageAsSource);
    }

    if !selection.unopened.is_empty() {
        let names = list(first_few(&selection.unopened, 3), "and");
        observer.note(&format!(
            "Excluded, with any image that only they need: {names}"
        ));
    }

    for (image, mentions) in &selection.summary.lookalikes {
        if let Some(Mention { bundle, place }) = mentions.first() {
            let message = format!(
                "{image} looks like an image ({place} of {bundle}), but is not among the bundle's \
                 and is not copied"
            );
            observer.warn_with_hint(&message, MirrorHint::AddImageAsSource);
        }
    }
}

fn tell_choice(catalog: &CatalogSummary, observer: &Observer) {
    let source = &catalog.source;
    let packages = count(catalog.packages.len(), "package");
    let bundles = count(catalog.bundles.len(), "bundle");
    let fate = if catalog.is_rebuilt {
        "in a new image"
    } else {
        "and the image keeps its digest"
    };
    observer.note(&format!("{source}: {packages} with {bundles}, {fate}"));

    for extra in &catalog.dependencies {
        observer.note(&format!(
            "Adding {} of {}, since {} needs {}",
            extra.bundle, extra.package, extra.needed_by, extra.requirement
        ));
    }
    for path in &catalog.upgrade_paths {
        observer.note(&format!(
            "Keeping {} in the channel {} of {}, as the way up from {}, which this mirror has offered",
            some_of(&path.bundles),
            path.channel,
            path.package,
            some_of(&path.from)
        ));
    }
}

fn tell_losses(catalog: &CatalogSummary, observer: &Observer) {
    let source = &catalog.source;
    for vanished in &catalog.losses.vanished {
        let package = &vanished.package;
        let what = match &vanished.channel {
            Some(channel) => format!("the channel {channel} of {package}"),
            None => format!("the package {package}"),
        };
        observer.warn(&format!(
            "{source} will no longer offer {what}, so its subscribers get no more upgrades; if \
             that is not meant, choose all that is wanted in one run"
        ));
    }

    for stranded in &catalog.losses.stranded {
        let for_whom = if stranded.olm_v1_upgrades {
            " under OLM v0, which goes to no entry that is skipped"
        } else {
            ""
        };
        let warning = format!(
            "this mirror has offered {}, but in the channel {} of {} no upgrade leads from there \
             to {}{for_whom}",
            some_of(&stranded.bundles),
            stranded.channel,
            stranded.package,
            stranded.head
        );
        if catalog.is_imported {
            observer.warn_with_hint(&warning, MirrorHint::ExportSinceRecord);
        } else {
            observer.warn(&warning);
        }
    }
}

fn some_of(bundles: &[String]) -> String {
    const MOST_SHOWN: usize = 8;
    list(first_few(bundles, MOST_SHOWN), "and")
}

/// An exclusion or an override that matches nothing is likely to be mistyped.
fn warn_of_unused_options(selection: &Selection, context: &MirrorContext) {
    let options = &context.options;
    let observer = context.observer();

    for pattern in options.exclusions.unused(selection.summary.excluded.keys()) {
        observer.warn(&format!("the exclusion `{pattern}` matches no image"));
    }
    for prefix in options.overrides.unused(selection.images.keys()) {
        observer.warn(&format!("the override of `{prefix}` matches no image"));
    }
}
