//! Where a volume's content comes from: the pod's own files, the node, or a claim.

use super::downward::{FIELD_FOR_FILE, RESOURCE_FIELD};
use super::paths::{FILE_IN_VOLUME, INSIDE, NO_STEP_UP};
use super::{claim_template, storage_drivers};
use crate::kube::quantity::Quantity;
use crate::kube::types::Struct;
use crate::lint::rules::shared::demands::words::*;
use crate::lint::rules::shared::prelude::*;

pub(super) const VOLUME: &[Demand] = &[
    Required("name", Name(Form::Label)),
    Relation(check_one_source),
    IfSet(
        "emptyDir",
        Fields(&[IfSet("sizeLimit", Checked(check_not_negative))]),
    ),
    IfSet(
        "configMap",
        Fields(&[
            Required("name", Anything),
            Also(FILES_OF_KEYS),
            DEFAULT_MODE,
        ]),
    ),
    IfSet(
        "secret",
        Fields(&[
            Required("secretName", Anything),
            Also(FILES_OF_KEYS),
            DEFAULT_MODE,
        ]),
    ),
    IfSet(
        "downwardAPI",
        Fields(&[Also(FILES_ABOUT_POD), DEFAULT_MODE]),
    ),
    IfSet("projected", Fields(PROJECTED)),
    IfSet("hostPath", Fields(HOST_PATH)),
    IfSet(
        "gitRepo",
        Fields(&[
            Required("repository", Anything),
            Optional("directory", INSIDE),
        ]),
    ),
    IfSet(
        "persistentVolumeClaim",
        Fields(&[Required("claimName", Anything)]),
    ),
    IfSet("ephemeral", Fields(claim_template::EPHEMERAL)),
    Also(storage_drivers::VOLUME_OF_A_DRIVER),
];

const FILE_MODE: Allowed = Checked(check_file_mode);
const DEFAULT_MODE: Demand = IfSet("defaultMode", FILE_MODE);

const ANY_FILE: &[Demand] = &[Required("path", FILE_IN_VOLUME), IfSet("mode", FILE_MODE)];

const FILES_OF_KEYS: &[Demand] = &[Optional(
    "items",
    Items(&[Required("key", Anything), Also(ANY_FILE)]),
)];

const FILES_ABOUT_POD: &[Demand] = &[Optional("items", Items(FILE_ABOUT_POD))];

const FILE_ABOUT_POD: &[Demand] = &[
    Also(ANY_FILE),
    ExactlyOne(&["fieldRef", "resourceFieldRef"]),
    IfSet("fieldRef", Fields(FIELD_FOR_FILE)),
    IfSet(
        "resourceFieldRef",
        Fields(&[Required("containerName", Anything), Also(RESOURCE_FIELD)]),
    ),
];

const PROJECTED: &[Demand] = &[
    DEFAULT_MODE,
    Optional("sources", Items(PROJECTION)),
    Optional("sources", Checked(check_paths_differ)),
];

/// Trust bundles and pod certificates need features that are off by default, and are dropped.
const PROJECTION: &[Demand] = &[
    AtMostOne(&["configMap", "secret", "downwardAPI", "serviceAccountToken"]),
    IfSet(
        "configMap",
        Fields(&[Required("name", Anything), Also(FILES_OF_KEYS)]),
    ),
    IfSet(
        "secret",
        Fields(&[Required("name", Anything), Also(FILES_OF_KEYS)]),
    ),
    IfSet("downwardAPI", Fields(FILES_ABOUT_POD)),
    IfSet("serviceAccountToken", Fields(TOKEN)),
];

const TOKEN: &[Demand] = &[
    Required("path", FILE_IN_VOLUME),
    IfSet("expirationSeconds", Between(600, 1 << 32)),
];

const HOST_PATH: &[Demand] = &[
    Required("path", NO_STEP_UP),
    Optional("type", OneOf(&HOST_PATH_TYPES)),
];

const HOST_PATH_TYPES: [&str; 7] = [
    "Directory",
    "DirectoryOrCreate",
    "File",
    "FileOrCreate",
    "Socket",
    "CharDevice",
    "BlockDevice",
];

/// A volume with no source at all is an empty directory.
fn check_one_source(volume: Node<'_>, cx: &mut Context<'_>) {
    let mut sources = volume
        .entries()
        .filter(|(field, value)| value.is_map() && Struct::named("Volume").has_field(field));
    if let Some((_, second)) = sources.nth(1) {
        cx.report(second, "the volume has more than one source");
    }
}

fn check_not_negative(size: Node<'_>, cx: &mut Context<'_>) {
    if Quantity::of(size).is_some_and(Quantity::is_negative) {
        cx.report(size, "the quantity is negative");
    }
}

fn check_paths_differ(projections: Node<'_>, cx: &mut Context<'_>) {
    let mut paths = Vec::new();
    for projection in projections.items() {
        for source in ["configMap", "secret", "downwardAPI"] {
            let files = projection.field(source).field("items").items();
            paths.extend(files.filter_map(|file| file.field("path").set()));
        }
    }

    for Duplicate { first, again } in duplicates(paths, Node::text) {
        cx.report(
            again,
            format!("two files have the path {}", quote(&again.text())),
        )
        .related(first, "the other one");
    }
}

fn check_file_mode(value: Node<'_>, cx: &mut Context<'_>) {
    let Some(mode) = value.as_i64() else {
        return;
    };
    if !(0..=0o777).contains(&mode) {
        let message = format!("the file mode {mode} is not from 0 to 511, which is 0777 in octal");
        cx.report(value, message)
            .help("write the mode in octal with a leading zero, as in 0644");
    }
}
