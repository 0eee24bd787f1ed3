//! Volumes that name a storage system directly, with no claim.

use crate::lint::rules::shared::demands::is_blank;
use crate::lint::rules::shared::demands::words::*;
use crate::lint::rules::shared::prelude::*;

pub(super) const VOLUME_OF_A_DRIVER: &[Demand] = &[
    IfSet(
        "awsElasticBlockStore",
        Fields(&[needs("volumeID"), PARTITION]),
    ),
    IfSet("azureDisk", Fields(AZURE_DISK)),
    IfSet(
        "azureFile",
        Fields(&[needs("secretName"), needs("shareName")]),
    ),
    IfSet("cephfs", Fields(&[needs("monitors")])),
    IfSet("cinder", Fields(&[needs("volumeID"), NAMED_SECRET])),
    IfSet("csi", Fields(CSI)),
    IfSet("fc", Fields(FIBRE_CHANNEL)),
    IfSet(
        "flexVolume",
        Fields(&[needs("driver"), Optional("options", Checked(check_options))]),
    ),
    IfSet("flocker", Fields(FLOCKER)),
    IfSet("gcePersistentDisk", Fields(&[needs("pdName"), PARTITION])),
    IfSet("glusterfs", Fields(&[needs("endpoints"), needs("path")])),
    IfSet("iscsi", Fields(ISCSI)),
    IfSet("nfs", Fields(NFS)),
    IfSet("photonPersistentDisk", Fields(&[needs("pdID")])),
    IfSet("portworxVolume", Fields(&[needs("volumeID")])),
    IfSet("quobyte", Fields(QUOBYTE)),
    IfSet("rbd", Fields(&[needs("monitors"), needs("image")])),
    IfSet(
        "scaleIO",
        Fields(&[needs("gateway"), needs("system"), needs("volumeName")]),
    ),
    IfSet("storageos", Fields(STORAGE_OS)),
    IfSet("vsphereVolume", Fields(&[needs("volumePath")])),
    Relation(check_iscsi_interface),
];

const fn needs(field: &'static str) -> Demand {
    Required(field, Anything)
}

const PARTITION: Demand = Optional("partition", Between(0, 255));
const NAMED_SECRET: Demand = IfSet("secretRef", Fields(&[needs("name")]));

const AZURE_DISK: &[Demand] = &[
    needs("diskName"),
    needs("diskURI"),
    IfSet("cachingMode", OneOf(&["None", "ReadOnly", "ReadWrite"])),
    IfSet("kind", OneOf(&["Shared", "Dedicated", "Managed"])),
    Relation(check_azure_address),
];

const CSI: &[Demand] = &[
    Required(
        "driver",
        Text(is_driver_name, "a domain name of at most 63 characters"),
    ),
    IfSet(
        "nodePublishSecretRef",
        Fields(&[Required("name", Name(Form::Subdomain))]),
    ),
];

const FIBRE_CHANNEL: &[Demand] = &[
    AtMostOne(&["targetWWNs", "wwids"]),
    Relation(|disk, cx| {
        if !is_blank(disk.field("targetWWNs")) {
            check_demands(disk, &[Required("lun", Between(0, 255))], cx);
        } else if is_blank(disk.field("wwids")) {
            cx.report(disk, "the disk needs `targetWWNs` or `wwids`");
        }
    }),
];

const FLOCKER: &[Demand] = &[
    AtMostOne(&["datasetName", "datasetUUID"]),
    Optional(
        "datasetName",
        Text(|name| !name.contains('/'), "free of `/`"),
    ),
    Relation(|volume, cx| {
        if is_blank(volume.field("datasetName")) && is_blank(volume.field("datasetUUID")) {
            cx.report(volume, "the volume needs `datasetName` or `datasetUUID`");
        }
    }),
];

const ISCSI_NAME: Allowed = Text(is_iscsi_name, "such as `iqn.2024-05.example.acme:disk`");

const ISCSI: &[Demand] = &[
    needs("targetPortal"),
    Required("iqn", ISCSI_NAME),
    IfSet("initiatorName", ISCSI_NAME),
    Optional("lun", Between(0, 255)),
    Relation(|disk, cx| {
        if disk.field("chapAuthDiscovery").is_true() || disk.field("chapAuthSession").is_true() {
            check_demands(disk, &[Required("secretRef", Anything)], cx);
        }
    }),
];

const NFS: &[Demand] = &[
    needs("server"),
    Required("path", Text(|path| path.starts_with('/'), "absolute")),
];

const QUOBYTE: &[Demand] = &[
    Required(
        "registry",
        Text(is_list_of_hosts, "`HOST:PORT`, or several with commas"),
    ),
    Optional(
        "tenant",
        Text(|tenant| tenant.len() <= 64, "at most 64 characters long"),
    ),
    needs("volume"),
];

const STORAGE_OS: &[Demand] = &[
    Required("volumeName", Name(Form::Label)),
    Optional("volumeNamespace", Name(Form::Label)),
    NAMED_SECRET,
];

fn check_azure_address(disk: Node<'_>, cx: &mut Context<'_>) {
    let is_managed = disk.field("kind").str() == "Managed";
    let start = if is_managed {
        "/subscriptions/"
    } else {
        "https://"
    };

    let address = disk.field("diskURI");
    if !is_blank(address) && !address.str().starts_with(start) {
        cx.report(
            address,
            format!("a disk of this kind has an address under `{start}`"),
        );
    }
}

fn is_driver_name(name: &str) -> bool {
    name.len() <= 63 && Form::Subdomain.accepts(&name.to_lowercase())
}

fn check_options(options: Node<'_>, cx: &mut Context<'_>) {
    for (key, value) in options.entries() {
        let domain = key.split('/').next().unwrap_or_default();
        let dotted = format!(".{}", domain.to_lowercase());
        if dotted.ends_with(".kubernetes.io") || dotted.ends_with(".k8s.io") {
            cx.report(
                value.key(),
                "Kubernetes keeps the options of its own domains for itself",
            );
        }
    }
}

/// One of the three forms of RFC 3720 and RFC 3980.
fn is_iscsi_name(name: &str) -> bool {
    let has_digits = |count: usize| {
        let digits = name.get(4..).unwrap_or_default();
        digits.len() == count && digits.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    match name.get(..3) {
        Some("eui") => has_digits(16),
        Some("naa") => has_digits(32),
        Some("iqn") => is_qualified_iscsi_name(name).unwrap_or(false),
        _ => false,
    }
}

/// `iqn.YYYY-MM.DOMAIN:NAME`. `None` if a separator is missing.
fn is_qualified_iscsi_name(name: &str) -> Option<bool> {
    let (date, rest) = name.strip_prefix("iqn.")?.split_once('.')?;
    let (domain, own) = rest.split_once(':')?;

    let is_date = date.replace(|digit: char| digit.is_ascii_digit(), "0") == "0000-00";
    let is_domain = domain
        .bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-.".contains(&byte));
    let is_own = !own.contains(|next: char| next.is_whitespace() || ",;*&$|".contains(next));
    Some(is_date && is_domain && is_own && !domain.is_empty() && !own.is_empty())
}

/// An initiator gets an interface that is named after the volume and the portal.
fn check_iscsi_interface(volume: Node<'_>, cx: &mut Context<'_>) {
    let name = volume.field("name");
    let length = name.text().len() + 1 + volume.fields("iscsi.targetPortal").text().len();
    if volume.fields("iscsi.initiatorName").is_set() && length > 64 {
        cx.report(
            name,
            "with `initiatorName`, the name and the portal may have 63 characters",
        );
    }
}

fn is_list_of_hosts(text: &str) -> bool {
    text.split(',').all(|pair| match pair.rsplit_once(':') {
        Some((host, _)) => !host.contains(':') || (host.starts_with('[') && host.ends_with(']')),
        None => false,
    })
}
