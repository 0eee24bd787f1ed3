//! The annotations that name a bundle's channels and its package's default channel.

use crate::lint::rules::shared::metadata::annotation;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::annotations::{self, as_typed};

pub(super) const CHANNELS_EMPTY: Rule = Rule {
    id: "format/channels-empty",
    summary: "The channels annotation is empty",
    reason: "Users subscribe to a channel, so a bundle in none cannot be installed.",
    help: "name at least one channel, such as `stable`",
    check: Check::Layout(channels_empty),
    fails: &[
        &[ANNOTATIONS.set(annotations::CHANNELS, "''")],
        &[ANNOTATIONS.set(annotations::CHANNELS, "null")],
    ],
    passes: &[&[ANNOTATIONS.set(annotations::CHANNELS, "'stable,fast'")]],
    ..Rule::ERROR
};

fn channels_empty(bundle: &Bundle, cx: &mut Context<'_>) {
    let Some(found) = bundle.annotations() else {
        return;
    };

    let channels = found.get(annotations::CHANNELS);
    if channels.text().is_empty() {
        let finding = cx.report(channels, "the bundle is in no channel");
        if !channels.is_present() {
            finding.yields_to(&["format/annotation-missing"]);
        }
    }
}

pub(super) const DEFAULT_CHANNEL_EMPTY: Rule = Rule {
    id: "format/default-channel-empty",
    summary: "The default channel annotation is present but empty",
    reason: "operator-sdk and opm refuse the bundle.",
    help: "name a channel, or remove the annotation",
    check: Check::Layout(default_channel_empty),
    fails: &[&[ANNOTATIONS.set(annotations::DEFAULT_CHANNEL, "''")]],
    passes: &[&[ANNOTATIONS.remove(annotations::DEFAULT_CHANNEL)]],
    ..Rule::ERROR
};

fn default_channel_empty(bundle: &Bundle, cx: &mut Context<'_>) {
    if let Some(default) = annotation(bundle, annotations::DEFAULT_CHANNEL)
        && default.text().is_empty()
    {
        cx.report(default, "the default channel is empty");
    }
}

pub(super) const CHANNEL_INVALID: Rule = Rule {
    id: "format/channel-invalid",
    summary: "A channel's name is empty, repeated, or has a space or another stray character",
    reason: "The list is split at commas and nothing is trimmed, so users would have to \
             subscribe to that very spelling.",
    help: "write names of letters, digits, `.`, `_` and `-`, with only a comma between them",
    check: Check::Layout(channel_invalid),
    fails: &[
        &[ANNOTATIONS.set(annotations::CHANNELS, "'stable, fast'")],
        &[ANNOTATIONS.set(annotations::CHANNELS, "'stable,'")],
        &[ANNOTATIONS.set(annotations::CHANNELS, "'stable,stable'")],
        &[ANNOTATIONS.set(annotations::DEFAULT_CHANNEL, "'stable,fast'")],
    ],
    passes: &[&[ANNOTATIONS.set(annotations::CHANNELS, "'stable,fast-v1.2'")]],
    ..Rule::OWN_WARNING
};

fn channel_invalid(bundle: &Bundle, cx: &mut Context<'_>) {
    if let Some(channels) = filled_annotation(bundle, annotations::CHANNELS) {
        let names: Vec<&str> = as_typed(channels).split(',').collect();
        check_channel_names(channels, &names, cx);
    }
    if let Some(default) = filled_annotation(bundle, annotations::DEFAULT_CHANNEL) {
        check_channel_names(default, &[as_typed(default)], cx);
    }
}

/// An annotation that is neither absent nor empty.
fn filled_annotation<'a>(bundle: &'a Bundle, key: &str) -> Option<Node<'a>> {
    annotation(bundle, key).filter(|node| !as_typed(*node).is_empty())
}

/// Reports the first fault among the names that one annotation gives.
fn check_channel_names(node: Node<'_>, names: &[&str], cx: &mut Context<'_>) {
    if names.contains(&"") {
        cx.report(node, "the list of channels has a comma too many");
    } else if let Some(name) = names.iter().find(|name| !is_channel_name(name)) {
        let message = format!("{} is not a good name for a channel", quote(name));
        cx.report(node, message);
    } else if let Some(duplicate) = duplicates(names, |name| name).first() {
        let message = format!("the channel {} is listed twice", quote(duplicate.again));
        cx.report(node, message);
    }
}

fn is_channel_name(name: &str) -> bool {
    name.chars()
        .all(|character| character.is_ascii_alphanumeric() || "._-".contains(character))
}

pub(super) const DEFAULT_CHANNEL_UNLISTED: Rule = Rule {
    id: "format/default-channel-unlisted",
    summary: "The default channel is not one of the bundle's channels",
    reason: "That is right if an earlier bundle is in that channel. If none is, the package's \
             catalog is invalid.",
    help: "check the spelling; if an earlier bundle is in that channel, allow this rule",
    yields_to: &["format/channels-empty", "format/annotation-missing"],
    check: Check::Layout(default_channel_unlisted),
    fails: &[&[ANNOTATIONS.set(annotations::DEFAULT_CHANNEL, "stabel")]],
    passes: &[&[ANNOTATIONS.set(annotations::DEFAULT_CHANNEL, "stable")]],
    ..Rule::OWN_WARNING
};

fn default_channel_unlisted(bundle: &Bundle, cx: &mut Context<'_>) {
    let Some(default) = filled_annotation(bundle, annotations::DEFAULT_CHANNEL) else {
        return;
    };

    let name = as_typed(default);
    if !bundle.channels().contains(&name.trim()) {
        let name = quote(name);
        let message = format!("the default channel {name} is not among this bundle's");
        cx.report(default, message);
    }
}
