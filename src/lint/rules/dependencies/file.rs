//! Files of dependencies that no tool reads.

use crate::lint::rules::shared::metadata::{MetadataList, check_ignored_files};
use crate::lint::rules::shared::prelude::*;

pub(super) const FILE_IGNORED: Rule = Rule {
    id: "dependencies/file-ignored",
    summary: "A file of dependencies is malformed, or is not the first",
    reason: "Every tool skips it without a word, so the operator installs without what it \
             depends on.",
    help: "keep one `dependencies:` list of `type` and `value` mappings; as it is, every tool \
           skips this file",
    fix: Some(
        "Unsafe: a range such as `>=1.0.0`, which is not YAML without quotes, is put in \
         quotes, so that the file is read.",
    ),
    check: Check::Layout(file_ignored),
    fails: &[
        &[DEPENDENCIES.write("dependencies:\n- type: olm.label\n value: {label: gears}\n")],
        &[DEPENDENCIES.write("dependencies:\n  type: olm.label\n  value: {label: gears}\n")],
        &[DEPENDENCIES.write("dependency:\n- {type: olm.label, value: {label: gears}}\n")],
        &[
            DEPENDENCIES.write("dependencies:\n- {type: olm.label, value: {label: a}}\n"),
            Edit::Copy(DEPENDENCIES.file, "metadata/more.yaml"),
        ],
        &[file("metadata/annotations.yaml")
            .set("dependencies", "[{type: olm.label, value: {label: gears}}]")],
        &[DEPENDENCIES.write(
            "dependencies:\n- type: olm.package\n  value:\n    packageName: gears\n    \
             version: >=1.0.0 <2.0.0\n",
        )],
    ],
    passes: &[
        &[DEPENDENCIES.write("dependencies:\n- {type: olm.label, value: {label: gears}}\n")],
        &[DEPENDENCIES.write("dependencies: []\n")],
    ],
    ..Rule::OWN_WARNING
};

fn file_ignored(bundle: &Bundle, cx: &mut Context<'_>) {
    check_ignored_files(bundle, MetadataList::Dependencies, cx);
}
