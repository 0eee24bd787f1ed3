//! How the CSV and the other manifests fit together, and the bundle's size.

use std::collections::BTreeSet;

use crate::base::go::version::Version;
use crate::base::reference::Reference;
use crate::kube::decode::Difference;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::{Api, size};

pub(crate) const RULES: &[Rule] = &[
    CRD_DUPLICATE,
    OWNED_CRD_MISSING,
    CRD_NOT_OWNED,
    SERVICE_ACCOUNT_DUPLICATE,
    SIZE_EXCEEDED,
    SIZE_NEAR_LIMIT,
    RELEASE_NAME_MISMATCH,
    RELATED_IMAGE_EMPTY,
    RELATED_IMAGE_INVALID,
];

/// With these, what a CRD or an owned entry stands for is in doubt.
const IDENTITY_IN_DOUBT: &[&str] = &[
    "load/csv-multiple",
    "load/manifest-unreadable",
    "csv/owned-name-invalid",
];

fn defined_apis(bundle: &Bundle) -> Vec<(Api, Node<'_>)> {
    bundle.crds().flat_map(Crd::apis).collect()
}

const CRD_DUPLICATE: Rule = Rule {
    id: "bundle/crd-duplicate",
    summary: "Two CRDs define the same group, version and kind",
    reason: "operator-sdk refuses the bundle; on a cluster one would overwrite the other.",
    help: "keep one of them",
    check: Check::Bundle(crd_duplicate),
    fails: &[&[Edit::Copy(CRD.file, "manifests/widgets.crd.yaml")]],
    passes: &[&[Edit::Move(CRD.file, "manifests/widgets.crd.yaml")]],
    ..Rule::ERROR
};

fn crd_duplicate(bundle: &Bundle, cx: &mut Context<'_>) {
    for ((api, node), (_, first)) in repeats(&defined_apis(bundle), |(api, _)| api) {
        // Within one CRD, `crd/version-duplicate` says it.
        if cx.as_operator_sdk() || node.document().path() != first.document().path() {
            cx.report(*node, format!("`{api}` is defined twice"))
                .related(*first, "first defined here");
        }
    }
}

const OWNED_CRD_MISSING: Rule = Rule {
    id: "bundle/owned-crd-missing",
    summary: "The CSV owns a CRD version that the bundle does not define",
    reason: "The CSV would stay Pending, waiting for it. operator-sdk also refuses an entry that is listed twice.",
    help: "add the CRD to the manifests, or list it under `required` if another operator provides it",
    yields_to: IDENTITY_IN_DOUBT,
    check: Check::Content(owned_crd_missing),
    fails: &[
        &[CRD.delete()],
        &[CRD_VERSION.set("name", "v2")],
        &[CSV.set(
            "/spec/customresourcedefinitions/owned/-",
            "{name: widgets.acme.example, version: v1, kind: Widget}",
        )],
    ],
    passes: &[
        &[OWNED.set("version", "v1")],
        &[CRD.write("name: widgets.acme.example\n kind: Widget")],
    ],
    ..Rule::ERROR
};

fn owned_crd_missing(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let defined = defined_apis(bundle);
    for entry in csv.owned_crds() {
        let owned = Api::of_described_crd(entry);
        if defined.iter().any(|(api, _)| *api == owned)
            || bundle.broken_file_mentions(&entry.field("name").text())
        {
            continue;
        }
        let message = format!("the CSV owns `{owned}`, but no CRD in the bundle defines it");
        let near = |same: fn(&Api, &Api) -> bool| defined.iter().find(|(api, _)| same(api, &owned));
        let other_version =
            near(|a, b| a.group == b.group && a.kind == b.kind).map(|found| (found, "version"));
        match other_version
            .or(near(|a, b| a.kind.eq_ignore_ascii_case(&b.kind)).map(|found| (found, "name")))
        {
            Some(((api, node), field)) => cx
                .report(entry.field(field), message)
                .related(*node, &format!("this defines `{api}`"))
                .help("make the two agree"),
            None => cx.report(entry.field("name"), message),
        };
    }
    for (entry, first) in repeats(csv.owned_crds(), Api::of_described_crd) {
        cx.report(
            entry.field("name"),
            format!(
                "`{}` is owned twice, which installs, but operator-sdk refuses it",
                Api::of_described_crd(entry)
            ),
        )
        .related(first.field("name"), "first listed here")
        .help("remove one of the entries");
    }
}

const CRD_NOT_OWNED: Rule = Rule {
    id: "bundle/crd-not-owned",
    summary: "The bundle holds a CRD that the CSV does not own",
    reason: "It installs, but OLM would not tie it to the operator. operator-sdk refuses the bundle.",
    help: "list it under `spec.customresourcedefinitions.owned` in the CSV, or remove it",
    yields_to: IDENTITY_IN_DOUBT,
    check: Check::Content(crd_not_owned),
    fails: &[&[
        CSV.set("/spec/customresourcedefinitions/owned", "[]"),
        CSV_ANNOTATIONS.set("alm-examples", "'[]'"),
    ]],
    passes: &[&[CRD.set(
        "/spec/versions/-",
        "{name: v2, served: true, schema: {openAPIV3Schema: {type: object}}}",
    )]],
    ..Rule::ERROR
};

fn crd_not_owned(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let owned: BTreeSet<Api> = csv.owned_crds().map(Api::of_described_crd).collect();
    let matched: Vec<Api> = defined_apis(bundle)
        .into_iter()
        .map(|(api, _)| api)
        .filter(|api| owned.contains(api))
        .collect();
    let list_is_unreadable = csv.manifest.differences().any(|(node, found)| {
        found.is_mismatch() && "spec.customresourcedefinitions.owned".starts_with(&node.path())
    });
    for crd in bundle
        .crds()
        .filter(|crd| crd.version_names().next().is_some() && !list_is_unreadable)
    {
        let is_this_crd = |api: &Api| api.group == crd.group() && api.kind == crd.kind();
        // An entry that nearly matches is reported from the CSV's side.
        let told = !cx.as_operator_sdk()
            && owned
                .iter()
                .any(|api| api.kind.eq_ignore_ascii_case(&crd.kind()) && !matched.contains(api));
        if !matched.iter().any(is_this_crd) && !told {
            cx.report(
                crd.name(),
                format!(
                    "the CSV does not own the CRD {}; operator-sdk refuses that",
                    quote(&crd.name().text())
                ),
            );
        }
    }
}

const SERVICE_ACCOUNT_DUPLICATE: Rule = Rule {
    id: "bundle/service-account-duplicate",
    summary: "A ServiceAccount manifest repeats a deployment's account",
    reason: "OLM creates the account from the CSV's permissions. The bundle installs, but operator-sdk refuses it.",
    help: "delete the manifest, and name the account in the CSV's `permissions` or `clusterPermissions`",
    check: Check::Content(service_account_duplicate),
    fails: &[&[
        EXTRA.write("apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: widget-operator\n")
    ]],
    passes: &[&[
        EXTRA.write("apiVersion: v1\nkind: ServiceAccount\nmetadata:\n  name: widget-worker\n")
    ]],
    ..Rule::ERROR
};

fn service_account_duplicate(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let decodes = |account: &Manifest| {
        !account
            .differences()
            .any(|(_, found)| found.is_mismatch() || found == Difference::Converted)
    };
    for account in bundle.objects().filter(|object| {
        object.kind() == "ServiceAccount" && object.api_version() == "v1" && decodes(object)
    }) {
        let name = account.metadata().name();
        if let Some(used) = csv
            .pods()
            .map(|pod| pod.field("serviceAccountName"))
            .find(|used| !name.is_empty() && used.text() == name)
        {
            let message = format!(
                "the account {} is also a deployment's; that installs, but operator-sdk refuses it",
                quote(&name)
            );
            cx.report(account.metadata().get("name"), message)
                .related(used, "used here");
        }
    }
}

/// 85% of the limit.
const NEAR_LIMIT: u64 = 891_290;

fn report_size(bundle: &Bundle, size: u64, cx: &mut Context<'_>) {
    let Some(largest) = bundle
        .sized_manifests()
        .max_by_key(|manifest| manifest.stored_size())
    else {
        return;
    };
    let caveat = if size.abs_diff(size::LIMIT) < size::LIMIT / 100 {
        " (to within 1%, so the verdict is approximate)"
    } else {
        ""
    };
    let message = format!(
        "the manifests take {size} bytes as OLM stores them{caveat}, {}% of its limit of {}; this file takes {}",
        size * 100 / size::LIMIT,
        size::LIMIT,
        largest.stored_size()
    );
    cx.report(
        crate::base::location::Location::whole_file(largest.path()),
        message,
    );
}

const SIZE_EXCEEDED: Rule = Rule {
    id: "bundle/size-exceeded",
    summary: "The manifests exceed 1 MiB as OLM stores them",
    reason: "OLM unpacks a bundle into one ConfigMap, each file gzipped and in base64, and fails if it does not fit.",
    help: "shrink the largest files; descriptions in CRD schemas are usually most of them",
    check: Check::Bundle(|bundle, cx| {
        if let Some(size) = bundle.stored_size_from(size::LIMIT + 1) {
            report_size(bundle, size, cx);
        }
    }),
    fails: &[&[Edit::RandomData(1_100_000)]],
    passes: &[&[Edit::RandomData(950_000)]],
    ..Rule::ERROR
};

const SIZE_NEAR_LIMIT: Rule = Rule {
    id: "bundle/size-near-limit",
    summary: "The manifests take over 85% of what OLM can store",
    reason: "A little more, and the bundle will not unpack.",
    help: SIZE_EXCEEDED.help,
    check: Check::Bundle(|bundle, cx| {
        if let Some(size) = bundle
            .stored_size_from(NEAR_LIMIT)
            .filter(|&size| size <= size::LIMIT)
        {
            report_size(bundle, size, cx);
        }
    }),
    fails: &[&[Edit::RandomData(950_000)]],
    passes: &[&[Edit::RandomData(850_000)]],
    ..Rule::WARNING
};

const RELEASE_NAME_MISMATCH: Rule = Rule {
    id: "bundle/release-name-mismatch",
    summary: "A CSV with `spec.release` is not named `<package>-v<version>-<release>`",
    reason: "Catalogs tell releases of one version apart by that name. operator-sdk refuses every bundle with a release; here the right name passes.",
    help: "rename the CSV",
    check: Check::Content(release_name_mismatch),
    fails: &[&[CSV.set("/spec/release", "'2'")]],
    passes: &[&[
        CSV.set("/spec/release", "'2'"),
        CSV.set("/metadata/name", "widget-operator-v1.2.0-2"),
    ]],
    ..Rule::ERROR
};

fn release_name_mismatch(bundle: &Bundle, csv: Csv<'_>, cx: &mut Context<'_>) {
    let (Some(package), Some(release)) = (bundle.package(), csv.spec("release").as_str()) else {
        return;
    };
    let expected = format!(
        "{package}-v{}-{release}",
        csv.version().unwrap_or(Version::new(0, 0, 0))
    );
    if csv.name().text() != expected {
        cx.report(
            csv.name(),
            format!(
                "with a release, the CSV's name must be {}",
                quote(&expected)
            ),
        )
        .related(csv.spec("release"), "the release");
    }
}

fn related_images(csv: Csv<'_>) -> impl Iterator<Item = Node<'_>> {
    csv.spec("relatedImages")
        .items()
        .map(|entry| entry.field("image"))
}

const RELATED_IMAGE_EMPTY: Rule = Rule {
    id: "bundle/related-image-empty",
    summary: "An entry of `relatedImages` has no image",
    reason: "operator-sdk refuses the bundle, and mirroring tools have nothing to copy.",
    help: "set `image`, or remove the entry",
    check: Check::Csv(|csv, cx| {
        for image in related_images(csv).filter(|image| image.text().is_empty()) {
            cx.report(image, "the related image has no `image`");
        }
    }),
    fails: &[&[CSV.set("/spec/relatedImages/-", "{name: proxy}")]],
    passes: &[&[CSV.set(
        "/spec/relatedImages/-",
        "{name: proxy, image: registry.example/proxy:v1}",
    )]],
    ..Rule::ERROR
};

const RELATED_IMAGE_INVALID: Rule = Rule {
    id: "bundle/related-image-invalid",
    summary: "An entry of `relatedImages` is not an image reference",
    reason: "operator-sdk refuses the bundle, and mirroring a catalog that holds it fails.",
    help: "write HOST/PATH:TAG or HOST/PATH@sha256:DIGEST",
    check: Check::Csv(|csv, cx| related_images(csv).for_each(|image| check_reference(image, cx))),
    fails: &[
        &[CSV.set(
            "/spec/relatedImages/-",
            "{name: proxy, image: registry.example/Proxy:v1}",
        )],
        &[CSV.set(
            "/spec/relatedImages/-",
            "{name: proxy, image: '[::1]:5000/proxy:v1'}",
        )],
    ],
    passes: &[&[CSV.set(
        "/spec/relatedImages/-",
        "{name: proxy, image: registry.example/proxy:v1}",
    )]],
    ..Rule::ERROR
};

pub(crate) fn check_reference(image: Node<'_>, cx: &mut Context<'_>) {
    let text = image.text();
    let fault = if text.starts_with('[') {
        Some("the Go tools take no IPv6 address for a host".into())
    } else {
        Reference::parse(&text).err()
    };
    if let Some(cause) = fault.filter(|_| !text.is_empty()) {
        cx.report(
            image,
            format!("{} is not an image reference: {cause}", quote(&text)),
        );
    }
}
