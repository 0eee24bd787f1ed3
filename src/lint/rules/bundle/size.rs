//! The size of the manifests, against what fits in the ConfigMap that OLM unpacks them into.

use crate::base::location::Location;
use crate::lint::rules::shared::bases::{ERROR_UNLESS_CHART, WARNING_UNLESS_CHART};
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::size::LIMIT;

/// 85% of the limit.
const NEAR_LIMIT: u64 = 891_290;

pub(super) const SIZE_EXCEEDED: Rule = Rule {
    id: "bundle/size-exceeded",
    summary: "The manifests exceed 1 MiB as OLM stores them",
    reason: "OLM unpacks a bundle into one ConfigMap, each file gzipped and in base64, and fails \
             if it does not fit.",
    help: "shrink the largest files; descriptions in CRD schemas are usually most of them",
    check: Check::Bundle(size_exceeded),
    fails: &[&[Edit::RandomData(1_100_000)]],
    passes: &[&[Edit::RandomData(950_000)]],
    ..ERROR_UNLESS_CHART
};

fn size_exceeded(bundle: &Bundle, cx: &mut Context<'_>) {
    if let Some(size) = bundle.stored_size_from(LIMIT + 1) {
        report_size(bundle, size, cx);
    }
}

pub(super) const SIZE_NEAR_LIMIT: Rule = Rule {
    id: "bundle/size-near-limit",
    summary: "The manifests take over 85% of what OLM can store",
    reason: "A little more, and the bundle will not unpack.",
    help: SIZE_EXCEEDED.help,
    check: Check::Bundle(size_near_limit),
    fails: &[&[Edit::RandomData(950_000)]],
    passes: &[&[Edit::RandomData(850_000)]],
    ..WARNING_UNLESS_CHART
};

fn size_near_limit(bundle: &Bundle, cx: &mut Context<'_>) {
    if let Some(size) = bundle.stored_size_from(NEAR_LIMIT)
        && size <= LIMIT
    {
        report_size(bundle, size, cx);
    }
}

/// Reports the size of all manifests, at the largest of them.
fn report_size(bundle: &Bundle, size: u64, cx: &mut Context<'_>) {
    let Some(largest) = bundle
        .sized_manifests()
        .max_by_key(|manifest| manifest.stored_size())
    else {
        return;
    };

    let caveat = if size.abs_diff(LIMIT) < LIMIT / 100 {
        " (to within 1%, so the verdict is approximate)"
    } else {
        ""
    };
    let percent = size * 100 / LIMIT;
    let message = format!(
        "the manifests take {size} bytes as OLM stores them{caveat}, {percent}% of its limit of \
         {LIMIT}; this file takes {}",
        largest.stored_size()
    );
    cx.report(Location::whole_file(largest.path()), message);
}
