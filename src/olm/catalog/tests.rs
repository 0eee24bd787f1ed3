//! Monthly rounds over generated channels. The model of OLM here shares no code with the product.

use std::collections::BTreeSet;

use proptest::prelude::*;
use serde_json::{Value, json};

use super::split::Pieces;
use super::{CatalogFilter, CatalogOutline, EarlierOffer, Lineup, Losses, ReadDepth};
use crate::base::limits::Limits;

/// The release `N.0.0`, which is called `vN`. Its `skipRange` reaches from `range_from` up to it.
#[derive(Clone, Debug)]
struct ModelRelease {
    number: usize,
    replaces: Option<usize>,
    skips: Vec<usize>,
    range_from: Option<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum ModelOlm {
    V0,
    V1,
}

impl ModelRelease {
    fn upgrades(&self, installed: usize) -> bool {
        let in_range = self
            .range_from
            .is_some_and(|from| (from..self.number).contains(&installed));
        in_range || self.replaces == Some(installed) || self.skips.contains(&installed)
    }
}

fn is_skipped(channel: &[ModelRelease], number: usize) -> bool {
    channel.iter().any(|it| it.skips.contains(&number))
}

/// From the newest release down, as far as the first that is skipped.
fn chain_of(channel: &[ModelRelease]) -> Vec<usize> {
    let mut chain = Vec::new();
    let mut next = channel.last();
    while let Some(release) = next.filter(|it| !is_skipped(channel, it.number)) {
        chain.push(release.number);
        next = channel
            .iter()
            .find(|it| Some(it.number) == release.replaces);
    }
    chain
}

/// Whether the strictest opm serves it, with the newest release as its only head.
fn is_served(channel: &[ModelRelease]) -> bool {
    let chain = chain_of(channel);
    let mut numbers = channel.iter().map(|release| release.number);
    numbers.all(|number| chain.contains(&number) || is_skipped(channel, number))
}

/// Upgrades as a cluster does, each time to the newest release that it may.
fn gets_to_head(channel: &[ModelRelease], mut installed: usize, olm: ModelOlm) -> bool {
    let chain = chain_of(channel);
    loop {
        let mut allowed = channel
            .iter()
            .filter(|it| olm == ModelOlm::V1 || chain.contains(&it.number));
        match allowed.rfind(|it| it.upgrades(installed)) {
            Some(next) => installed = next.number,
            None => return installed == chain[0],
        }
    }
}

/// Whether a served channel of fewer than `size` releases lets OLM v0 get from there to the head.
fn has_shorter_path(source: &[ModelRelease], installed: usize, size: usize) -> bool {
    let (head, others) = source.split_last().unwrap();
    (0..1_usize << others.len()).any(|members| {
        let mut part = Vec::new();
        for (position, release) in others.iter().enumerate() {
            if members & (1 << position) != 0 {
                part.push(release.clone());
            }
        }
        part.push(head.clone());
        part.len() < size && is_served(&part) && gets_to_head(&part, installed, ModelOlm::V0)
    })
}

/// A channel's history, oldest first. Each stretch of it is a valid channel.
fn history() -> impl Strategy<Value = Vec<ModelRelease>> {
    let step = (0..8, proptest::option::weighted(0.3, 1..6_usize));
    proptest::collection::vec(step, 3..11).prop_map(|steps| {
        let mut releases: Vec<ModelRelease> = Vec::new();
        for (number, (manner, range_length)) in steps.into_iter().enumerate() {
            let (replaces, skips) = match (releases.last(), manner) {
                (None, _) => (None, Vec::new()),
                // It takes the place of a bad release, alone or with what that one skipped.
                (Some(last), 0) => (last.replaces, vec![last.number]),
                (Some(last), 1) => (last.replaces, [&last.skips[..], &[last.number]].concat()),
                // It starts a new chain.
                (Some(_), 2) => (None, chain_of(&releases)),
                (Some(last), _) => (Some(last.number), Vec::new()),
            };
            releases.push(ModelRelease {
                number,
                replaces,
                skips,
                range_from: range_length.map(|length| number.saturating_sub(length)),
            });
        }
        releases
    })
}

fn name_of(number: usize) -> String {
    format!("v{number}")
}

fn outline_of(channel: &[ModelRelease]) -> CatalogOutline {
    let mut objects = vec![json!({"schema": "olm.package", "name": "a", "defaultChannel": "c"})];
    let mut entries = Vec::new();
    for release in channel {
        let number = release.number;
        let skips: Vec<String> = release.skips.iter().copied().map(name_of).collect();
        entries.push(json!({
            "name": name_of(number),
            "replaces": release.replaces.map(name_of),
            "skips": skips,
            "skipRange": release.range_from.map(|from| format!(">={from}.0.0 <{number}.0.0")),
        }));

        let version = json!({"packageName": "a", "version": format!("{number}.0.0")});
        objects.push(json!({
            "schema": "olm.bundle",
            "package": "a",
            "name": name_of(number),
            "image": "localhost/a:v1",
            "properties": [{"type": "olm.package", "value": version}],
        }));
    }
    objects.push(json!({"schema": "olm.channel", "package": "a", "name": "c", "entries": entries}));

    let lines: Vec<String> = objects.iter().map(Value::to_string).collect();
    let text = lines.join("\n");
    let mut outline = CatalogOutline::default();
    for piece in Pieces::new(text.as_bytes(), text.len()).unwrap().each() {
        outline
            .add_piece("c", piece.unwrap(), ReadDepth::Thorough, &Limits::default())
            .unwrap();
    }
    outline
}

/// One run of a mirror: what it stores of its catalog, and what it says is lost.
fn refresh(source: &[ModelRelease], filter: &CatalogFilter, before: &Lineup) -> (Lineup, Losses) {
    let mut earlier = EarlierOffer::default();
    earlier.add(before);

    let outline = outline_of(source);
    let choice = filter.choose_after(&earlier, &outline.packages()).unwrap();
    let mut lineup = Lineup::of(&outline.narrowed(&choice).packages());
    lineup.remember(earlier.heads_before(&lineup));

    let losses = earlier.losses_in(&lineup);
    (lineup, losses)
}

fn kept_of(source: &[ModelRelease], lineup: &Lineup) -> Vec<ModelRelease> {
    let names = lineup.bundle_names();
    let mut kept = source.to_vec();
    kept.retain(|release| names.contains(name_of(release.number).as_str()));
    kept
}

fn is_named(losses: &Losses, number: usize, olm: ModelOlm) -> bool {
    losses.stranded.iter().any(|group| {
        let applies = olm == ModelOlm::V0 || !group.olm_v1_upgrades;
        applies && group.bundles.contains(&name_of(number))
    })
}

proptest! {
    /// Each month, the source gains up to three releases, may drop its oldest, and is mirrored
    /// with heads only or from a minimum version.
    #[test]
    fn every_earlier_head_keeps_its_way_up_or_is_named(
        releases in history(),
        months in proptest::collection::vec((1..4_usize, 0..8, proptest::option::weighted(0.3, 0..3_usize)), 2..7),
    ) {
        let mut mirrored = Lineup::default();
        let mut heads = BTreeSet::new();
        let mut oldest = 0;
        let mut published = 0;

        for (gained, dropping, versions_below_head) in months {
            published = releases.len().min(published + gained);
            let head = published - 1;
            if dropping == 0 {
                oldest = head.min(oldest + 3);
            }
            let source = &releases[oldest..published];
            let filter = match versions_below_head {
                Some(depth) => {
                    let least = head.saturating_sub(depth).to_string();
                    CatalogFilter::new().min_version(&least).unwrap()
                }
                None => CatalogFilter::new().heads_only(),
            };

            let (lineup, losses) = refresh(source, &filter, &mirrored);
            let kept = kept_of(source, &lineup);
            prop_assert!(is_served(&kept), "{kept:?}");
            prop_assert_eq!(chain_of(&kept)[0], head);
            prop_assert_eq!(&refresh(source, &filter, &lineup).0, &lineup);

            for &installed in &heads {
                for olm in [ModelOlm::V0, ModelOlm::V1] {
                    let has_way = gets_to_head(&kept, installed, olm);
                    prop_assert_eq!(has_way, gets_to_head(source, installed, olm), "{}", installed);
                    prop_assert_eq!(is_named(&losses, installed, olm), !has_way, "{}", installed);
                }
            }
            heads.insert(head);
            mirrored = lineup;
        }
    }

    #[test]
    fn no_valid_channel_has_a_shorter_path(releases in history(), earlier_head in 0..3_usize) {
        let filter = CatalogFilter::new().heads_only();
        let (first, _) = refresh(&releases[..=earlier_head], &filter, &Lineup::default());
        let (second, _) = refresh(&releases, &filter, &first);

        let kept = kept_of(&releases, &second);
        prop_assert!(!has_shorter_path(&releases, earlier_head, kept.len()), "{kept:?}");
    }
}
