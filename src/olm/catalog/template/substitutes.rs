//! `olm.template.substitutes`: a whole catalog, and rebuilt bundles that take the place of some.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::{Value, json};

use super::faults::TemplateFaults;
use super::pulled::{PulledBundle, PulledBundles, RenderedTemplate};
use crate::base::wording::quote;
use crate::kube::encode::untyped;
use crate::olm::bundle::Rank;
use crate::olm::catalog::addition::NewEntry;
use crate::olm::catalog::object::{CatalogFault, Channel, Content};
use crate::olm::catalog::read::read_node;
use crate::yaml::Node;
use crate::yaml::write::json::{self as go_json, Sorted};

/// Returns the images.
pub(super) fn check<'a>(root: Node<'a>, faults: &mut TemplateFaults) -> Vec<Node<'a>> {
    faults.items(root, "entries");

    let mut images = Vec::new();
    let mut used = BTreeSet::new();
    for substitution in faults.items(root, "substitutions") {
        let image = faults.image(substitution, "name");
        let base = faults.required(substitution, "base");

        for node in image.into_iter().chain(base) {
            if !used.insert(node.str()) {
                let message = format!("{} is in an earlier substitution", quote(node.str()));
                faults.add(node, message);
            }
        }
        images.extend(image);
    }
    images
}

/// A channel of the template, while its entries change.
struct ChannelDraft<'a> {
    node: Node<'a>,
    package: Option<String>,
    entries: Vec<NewEntry>,
}

/// The template's entries must be a valid catalog.
pub(super) fn render(
    root: Node<'_>,
    bundles: &PulledBundles,
) -> Result<RenderedTemplate, Vec<CatalogFault>> {
    let mut rendered = RenderedTemplate::default();
    let mut channels = Vec::new();
    // By package and name.
    let mut ranks: BTreeMap<(String, String), Rank> = BTreeMap::new();

    for node in root.field("entries").items() {
        let Some(object) = read_node(node).object else {
            continue;
        };
        match object.content {
            Content::Channel(channel) => {
                channels.push(ChannelDraft::of(node, object.package, channel));
                continue;
            }
            Content::Bundle(bundle) => {
                let key = (object.package.unwrap_or_default(), bundle.name.text.clone());
                ranks.extend(bundle.rank.clone().map(|rank| (key, rank)));
            }
            _ => {}
        }
        rendered.objects.push(go_json::compact(&Sorted(node)));
    }

    let mut faults = TemplateFaults::default();
    for substitution in root.field("substitutions").items() {
        let substitute = &bundles[substitution.field("name").str()];
        let base = substitution.field("base");
        let package = &substitute.entry.package;

        let base_rank = ranks.get(&(package.clone(), base.str().to_owned()));
        if let Some(message) = refusal(substitute, base.str(), base_rank) {
            faults.add(base, message);
            continue;
        }

        for channel in &mut channels {
            if channel.package.as_ref() == Some(package) {
                channel.substitute(base.str(), substitute.name());
            }
        }
        let key = (package.clone(), substitute.name().to_owned());
        ranks.insert(key, substitute.rank_as_substitute());
        rendered.objects.push(go_json::compact(&substitute.entry));
    }

    rendered
        .objects
        .extend(channels.iter().map(ChannelDraft::to_json));
    faults.or(rendered)
}

fn refusal(substitute: &PulledBundle, base: &str, base_rank: Option<&Rank>) -> Option<String> {
    let (name, base) = (quote(substitute.name()), quote(base));
    let Some((base_version, base_release)) = base_rank else {
        let package = quote(&substitute.entry.package);
        return Some(format!(
            "the package {package} has no bundle {base} to substitute"
        ));
    };

    let (version, release) = substitute.rank_as_substitute();
    let order = version
        .cmp_precedence(base_version)
        .then(release.cmp(base_release));
    order.is_le().then(|| {
        format!("{name} cannot stand in for {base}, since its version and release are not higher")
    })
}

impl<'a> ChannelDraft<'a> {
    fn of(node: Node<'a>, package: Option<String>, channel: Channel) -> Self {
        Self {
            node,
            package,
            entries: channel.entries.iter().map(NewEntry::like).collect(),
        }
    }

    /// The substitute takes over the edges from and to its base, and skips it.
    fn substitute(&mut self, base: &str, substitute: &str) {
        let mut added = None;
        for entry in &mut self.entries {
            if entry.name == base {
                let mut taken_over = std::mem::replace(entry, NewEntry::named(base));
                taken_over.name = substitute.to_owned();
                taken_over.skips.push(base.to_owned());
                added = Some(taken_over);
            } else if entry.replaces.as_deref() == Some(base) {
                entry.replaces = Some(substitute.to_owned());
                entry.skips.push(base.to_owned());
            } else if entry.skips.iter().any(|skipped| skipped == base) {
                entry.skips.retain(|skipped| skipped != base);
                entry.skips.push(substitute.to_owned());
            }
        }
        self.entries.extend(added);
    }

    fn to_json(&self) -> String {
        let mut object: Value = untyped(self.node);
        object[self.node.field("entries").key().str()] = json!(self.entries);
        go_json::compact(&object)
    }
}
