//! The size of the manifests, against what fits in the ConfigMap that OLM unpacks them into, and
//! what the API server stores.

use crate::base::location::Location;
use crate::kube::MOST_OBJECT_BYTES;
use crate::lint::rules::shared::bases::{ERROR_UNLESS_CHART, WARNING_UNLESS_CHART};
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::size::LIMIT;
use crate::olm::bundle::{CRD_KIND, CSV_KIND};

/// 85% of the limit.
const NEAR_LIMIT: u64 = 891_290;

pub(super) const SIZE_EXCEEDED: Rule = Rule {
    id: "bundle/size-exceeded",
    summary: "The manifests exceed 1 MiB as OLM stores them",
    reason: "OLM unpacks a bundle into one ConfigMap, each file gzipped and in base64, and fails \
             if it does not fit.",
    help: "shrink the largest files; descriptions in CRD schemas are usually most of them",
    check: Check::Bundle(size_exceeded),
    for_v1: ForV1::Silent,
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
    for_v1: ForV1::Silent,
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

/// The largest request that the API server reads.
const LARGEST_REQUEST: usize = 3 << 20;

const MONITORING_RULE: Edit = EXTRA.write(
    "apiVersion: monitoring.coreos.com/v1\nkind: PrometheusRule\nmetadata: {name: widgets}\n\
     spec: {groups: [{name: widgets}]}\n",
);

const THREE_VERSIONS: Edit = CRD.set(
    "/spec/versions",
    "[{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}, \
     {name: v2, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}, \
     {name: v3, served: false, storage: false, schema: {openAPIV3Schema: {type: object}}}]",
);

pub(super) const MANIFEST_TOO_LARGE: Rule = Rule {
    id: "bundle/manifest-too-large",
    since: "0.1.1",
    summary: "A manifest is larger than the API server reads, however well it compresses",
    reason: "The API server refuses a request above 3 MiB, even for a CRD whose versions share \
             one schema. Other objects above etcd's default of 1.5 MiB get a warning.",
    help: "shrink or split it; in a CRD, shorten the descriptions or drop an old version",
    yields_to: &["object/size", "object/spec"],
    check: Check::File(manifest_too_large),
    for_v1: ForV1::OnLoadedObjects,
    fails: &[
        &[
            THREE_VERSIONS,
            Edit::Padding(
                CRD,
                "/spec/versions/0/schema/openAPIV3Schema/description",
                1_100_000,
            ),
            Edit::Padding(
                CRD,
                "/spec/versions/1/schema/openAPIV3Schema/description",
                1_100_000,
            ),
            Edit::Padding(
                CRD,
                "/spec/versions/2/schema/openAPIV3Schema/description",
                1_100_000,
            ),
        ],
        &[
            MONITORING_RULE,
            Edit::Padding(EXTRA, "/spec/groups/0/name", 1_600_000),
        ],
    ],
    passes: &[&[
        MONITORING_RULE,
        Edit::Padding(EXTRA, "/spec/groups/0/name", 1_500_000),
    ]],
    ..Rule::OWN_ERROR
};

fn manifest_too_large(manifest: &Manifest, cx: &mut Context<'_>) {
    // JSON is at most a little longer than the YAML, and few files come near the limits.
    if manifest.document().source().bytes().len() < MOST_OBJECT_BYTES / 2 {
        return;
    }
    // OLM v1 never sends the CSV.
    if cx.is_for_v1() && manifest.kind() == CSV_KIND {
        return;
    }
    let Ok(json) = serde_json::to_vec(&manifest.root()) else {
        return;
    };

    let size = json.len();
    let found = format!("as JSON the object takes {size} bytes");
    let place = Location::whole_file(manifest.path());
    // `object/size` knows how these two are stored.
    let is_stored_as_sent = !matches!(manifest.kind(), CRD_KIND | CSV_KIND);

    if size > LARGEST_REQUEST {
        let message = format!("{found}, and the API server reads {LARGEST_REQUEST}");
        cx.report(place, message).ends_in(Fate::PlanFails);
    } else if size > MOST_OBJECT_BYTES && is_stored_as_sent {
        let message = format!("{found}, and etcd by default stores {MOST_OBJECT_BYTES}");
        cx.report(place, message).error_if(false);
    }
}
