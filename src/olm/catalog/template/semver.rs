//! `olm.semver`: images in tiers of stability. Channels and edges follow from their versions.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::json;

use super::faults::TemplateFaults;
use super::pulled::{PulledBundle, PulledBundles, RenderedTemplate};
use crate::base::wording::{closest, quote};
use crate::olm::catalog::addition::NewEntry;
use crate::olm::catalog::names::schema;
use crate::olm::catalog::object::CatalogFault;
use crate::yaml::write::json as go_json;
use crate::yaml::{Node, same_ignoring_case};

/// From the least stable to the most.
pub(crate) const TIERS: [&str; 3] = ["candidate", "fast", "stable"];

const WANTS_MAJOR: &str = "generateMajorChannels";
const WANTS_MINOR: &str = "generateMinorChannels";
const PREFERENCE: &str = "defaultChannelTypePreference";

/// How many versions share a channel.
#[derive(Clone, Copy, PartialEq, Eq)]
enum ChannelSpan {
    /// `stable-v1`
    Major,
    /// `stable-v1.2`
    Minor,
}

/// Which channels are generated.
struct ChannelChoice {
    spans: Vec<ChannelSpan>,
    preferred: ChannelSpan,
}

impl ChannelChoice {
    fn of(root: Node<'_>) -> Self {
        let mut spans = Vec::new();
        if root.field(WANTS_MINOR).is_true() || !root.field(WANTS_MAJOR).is_true() {
            spans.push(ChannelSpan::Minor);
        }
        if root.field(WANTS_MAJOR).is_true() {
            spans.push(ChannelSpan::Major);
        }

        let preferred = match root.field(PREFERENCE).str() {
            "major" => ChannelSpan::Major,
            "minor" => ChannelSpan::Minor,
            _ => spans[0],
        };
        Self { spans, preferred }
    }
}

/// Returns the images.
pub(super) fn check<'a>(root: Node<'a>, faults: &mut TemplateFaults) -> Vec<Node<'a>> {
    let settings = ["schema", WANTS_MAJOR, WANTS_MINOR, PREFERENCE];
    check_keys(root, &[&settings[..], &TIERS].concat(), faults);
    check_settings(root, faults);

    let mut images = Vec::new();
    for tier in TIERS {
        check_keys(root.field(tier), &["bundles"], faults);

        let mut in_tier = BTreeSet::new();
        for bundle in faults.items(root.field(tier), "bundles") {
            check_keys(bundle, &["image"], faults);
            let Some(image) = faults.image(bundle, "image") else {
                continue;
            };
            if !in_tier.insert(image.str()) {
                faults.add(image, format!("this image is in `{tier}` twice"));
            }
            images.push(image);
        }
    }

    if images.is_empty() && faults.found.is_empty() {
        faults.add(
            root.field("schema"),
            "the template has no bundle in any tier",
        );
    }
    images
}

fn check_keys(map: Node<'_>, known: &[&str], faults: &mut TemplateFaults) {
    if map.is_set() && !map.is_map() {
        faults.add(map, format!("this must be a mapping with `{}`", known[0]));
    }

    for (key, value) in map.entries() {
        if !known.iter().any(|name| same_ignoring_case(key, name)) {
            let mut message = format!("a semver template has no key {} here", quote(key));
            if let Some(meant) = closest(key, known.iter().copied()) {
                message += &format!("; did you mean `{meant}`?");
            }
            faults.add(value.key(), message);
        }
    }
}

fn check_settings(root: Node<'_>, faults: &mut TemplateFaults) {
    for key in [WANTS_MAJOR, WANTS_MINOR] {
        if root.field(key).is_set() && root.field(key).as_bool().is_none() {
            let message = format!("`{key}` must be `true` or `false`, without quotes");
            faults.add(root.field(key), message);
        }
    }

    let preference = root.field(PREFERENCE);
    let choice = ChannelChoice::of(root);
    if preference.is_set() && !matches!(preference.as_str(), Some("" | "major" | "minor")) {
        faults.add(preference, format!("`{PREFERENCE}` is `major` or `minor`"));
    } else if !choice.spans.contains(&choice.preferred) {
        let message = format!(
            "no {} channel is generated to be preferred",
            preference.str()
        );
        faults.add(preference, message);
    }
}

/// A bundle, and where a tier names it.
#[derive(Clone, Copy)]
struct Listed<'a> {
    bundle: &'a PulledBundle,
    node: Node<'a>,
}

/// A generated channel. Its bundles are in the order of their versions.
struct GeneratedChannel<'a> {
    name: String,
    span: ChannelSpan,
    bundles: Vec<&'a PulledBundle>,
}

pub(super) fn render(
    root: Node<'_>,
    bundles: &PulledBundles,
) -> Result<RenderedTemplate, Vec<CatalogFault>> {
    let tiers = TIERS.map(|tier| in_order_of_versions(root.field(tier), bundles));
    let distinct = distinct_bundles(&tiers)?;
    let choice = ChannelChoice::of(root);

    let mut rendered = RenderedTemplate::default();
    let mut of_most_stable = Vec::new();
    for (tier, listed) in std::iter::zip(TIERS, &tiers) {
        let bundles: Vec<&PulledBundle> = listed.iter().map(|one| one.bundle).collect();
        let channels = channels_of(tier, &bundles, &choice);
        let entries = entries_of(&bundles);

        let objects = channels.iter().map(|one| channel_object(one, &entries));
        rendered.objects.extend(objects);
        if !channels.is_empty() {
            of_most_stable = channels;
        }
    }

    if let Some(default) = default_channel(&of_most_stable, choice.preferred) {
        if default.span != choice.preferred {
            rendered.warnings.push(format!(
                "the default channel is `{}`, though major channels are preferred: the channel \
                 whose lowest version is highest wins, and the preference only breaks a tie",
                default.name
            ));
        }
        rendered.objects.extend(package_object(default));
    }

    let entries = distinct
        .iter()
        .map(|bundle| go_json::compact(&bundle.entry));
    rendered.objects.extend(entries);
    Ok(rendered)
}

fn in_order_of_versions<'a>(tier: Node<'a>, bundles: &'a PulledBundles) -> Vec<Listed<'a>> {
    let images = tier.field("bundles").items().map(|one| one.field("image"));
    let mut listed: Vec<Listed<'_>> = images
        .map(|node| Listed {
            bundle: &bundles[node.str()],
            node,
        })
        .collect();
    listed.sort_by(|a, b| a.bundle.version().cmp_precedence(b.bundle.version()));
    listed
}

/// Each bundle once. Fails unless they can stand in one package together.
fn distinct_bundles<'a>(
    tiers: &[Vec<Listed<'a>>],
) -> Result<Vec<&'a PulledBundle>, Vec<CatalogFault>> {
    let mut faults = TemplateFaults::default();

    let mut by_name: BTreeMap<&str, Listed<'a>> = BTreeMap::new();
    let mut package = None;
    for &listed in tiers.iter().flatten() {
        let Listed { bundle, node } = listed;
        let first_package = *package.get_or_insert(&bundle.entry.package);
        let namesake = by_name.entry(bundle.name()).or_insert(listed).node.str();

        if *first_package != bundle.entry.package {
            let own = quote(&bundle.entry.package);
            let message = format!(
                "this bundle is of {own}, and others of {}",
                quote(first_package)
            );
            faults.add(node, message);
        } else if namesake != node.str() {
            let name = quote(bundle.name());
            faults.add(
                node,
                format!("this image holds {name}, and so does {namesake}"),
            );
        }
    }

    for pair in tiers.iter().flat_map(|tier| tier.windows(2)) {
        let (lower, higher) = (pair[0].bundle, pair[1].bundle);
        if lower.version().cmp_precedence(higher.version()).is_eq() && lower.name() != higher.name()
        {
            let message = format!(
                "{} and {} have no order, since a release and build metadata do not count here",
                quote(lower.name()),
                quote(higher.name())
            );
            faults.add(pair[1].node, message);
        }
    }
    faults.or(by_name.values().map(|listed| listed.bundle).collect())
}

fn same_major(a: &&PulledBundle, b: &&PulledBundle) -> bool {
    a.version().major == b.version().major
}

fn same_minor(a: &&PulledBundle, b: &&PulledBundle) -> bool {
    same_major(a, b) && a.version().minor == b.version().minor
}

fn channels_of<'a>(
    tier: &str,
    bundles: &[&'a PulledBundle],
    choice: &ChannelChoice,
) -> Vec<GeneratedChannel<'a>> {
    let mut channels = Vec::new();
    for &span in &choice.spans {
        let together = match span {
            ChannelSpan::Major => same_major,
            ChannelSpan::Minor => same_minor,
        };

        for group in bundles.chunk_by(together) {
            let version = group[0].version();
            let name = match span {
                ChannelSpan::Major => format!("{tier}-v{}", version.major),
                ChannelSpan::Minor => format!("{tier}-v{}.{}", version.major, version.minor),
            };
            let bundles = group.to_vec();
            channels.push(GeneratedChannel {
                name,
                span,
                bundles,
            });
        }
    }
    channels
}

/// The entry of each bundle of a tier, by its name.
///
/// Only the highest bundle of a minor version has edges. It replaces the highest of the minor
/// version before it, and skips every other lower bundle of its major version.
fn entries_of<'a>(bundles: &[&'a PulledBundle]) -> BTreeMap<&'a str, NewEntry> {
    let mut entries = BTreeMap::new();
    for major in bundles.chunk_by(same_major) {
        let mut lower: BTreeSet<&str> = BTreeSet::new();
        let mut replaced = None;

        for minor in major.chunk_by(same_minor) {
            let Some((highest, others)) = minor.split_last() else {
                continue;
            };
            for other in others {
                entries.insert(other.name(), NewEntry::named(other.name()));
                lower.insert(other.name());
            }

            let entry = NewEntry {
                replaces: replaced.map(str::to_owned),
                skips: lower.iter().map(|name| (*name).to_owned()).collect(),
                ..NewEntry::named(highest.name())
            };
            entries.insert(highest.name(), entry);
            lower.extend(replaced.replace(highest.name()));
        }
    }
    entries
}

fn channel_object(channel: &GeneratedChannel<'_>, entries: &BTreeMap<&str, NewEntry>) -> String {
    let own: Vec<&NewEntry> = channel
        .bundles
        .iter()
        .map(|one| &entries[one.name()])
        .collect();
    go_json::compact(&json!({
        "schema": schema::CHANNEL,
        "name": channel.name,
        "package": channel.bundles[0].entry.package,
        "entries": own,
    }))
}

/// The one whose lowest version is highest.
fn default_channel<'c, 'a>(
    channels: &'c [GeneratedChannel<'a>],
    preferred: ChannelSpan,
) -> Option<&'c GeneratedChannel<'a>> {
    channels
        .iter()
        .max_by_key(|channel| (channel.bundles[0].version(), channel.span == preferred))
}

/// The head of the default channel describes the package.
fn package_object(default: &GeneratedChannel<'_>) -> Option<String> {
    let head = default.bundles.last()?;
    Some(go_json::compact(&json!({
        "schema": schema::PACKAGE,
        "name": head.entry.package,
        "defaultChannel": default.name,
        "icon": head.icon,
        "description": head.description,
    })))
}
