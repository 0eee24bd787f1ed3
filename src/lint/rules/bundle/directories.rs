//! Directories where OLM can keep none.

use crate::base::files::Entry;
use crate::lint::rules::shared::prelude::*;
use crate::olm::bundle::METADATA;

pub(crate) const RULES: &[Rule] = &[SUBDIRECTORY];

const SUBDIRECTORY: Rule = Rule {
    id: "bundle/subdirectory",
    summary: "`metadata/` holds a directory",
    reason: "OLM unpacks a bundle into a ConfigMap, which has no directories.",
    fate: Some(Fate::NoPlan),
    help: "move its files up one level, or out of the bundle",
    check: Check::Layout(|bundle, cx| {
        for (path, _) in bundle
            .files()
            .children(METADATA)
            .filter(|(_, entry)| **entry == Entry::Directory)
        {
            cx.report(None, format!("`{path}/` is a directory"));
        }
    }),
    fails: &[&[Edit::Write("metadata/notes/owners", "acme")]],
    passes: &[&[Edit::Write("tests/notes/owners", "acme")]],
    ..Rule::OWN_ERROR
};
