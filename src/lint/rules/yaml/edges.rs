//! Upgrade edges that are written where nothing reads them.

use crate::base::go::range::Range;
use crate::lint::rules::shared::prelude::*;
use crate::yaml::edit::EditError;

pub(super) const EDGE_IS_LOST: &str =
    "this upgrade edge is lost, and users of those versions stay on them";

/// The ways in which a CSV names the versions that upgrade to it.
#[derive(Clone, Copy)]
pub(super) enum UpgradeEdge {
    Replaces,
    Skips,
    SkipRange,
}

impl UpgradeEdge {
    /// The edge that a key which nothing reads was meant to declare.
    pub(super) fn meant_by(key: &str, value: Node<'_>) -> Option<Self> {
        let key = key.to_lowercase();
        let word = key.rsplit(['.', '/']).next()?;
        let text = value.str().trim();
        let has_value = !value.is_empty() || !text.is_empty();
        if !has_value || matches!(text, "true" | "false") {
            return None;
        }

        let is_range = Range::parse(text).is_ok();
        let is_comparison = text.starts_with(['<', '>']);
        let is_about_skipping = word.starts_with("skip") || key.starts_with("olm.skip");
        match closest(word, ["replaces", "skips", "skiprange"]) {
            Some("replaces") if !is_comparison => Some(Self::Replaces),
            Some("skips") if !is_range => Some(Self::Skips),
            Some(_) => Some(Self::SkipRange),
            None if is_about_skipping && is_range => Some(Self::SkipRange),
            None => None,
        }
    }

    /// Whether the CSV has this value where OLM reads it too.
    pub(super) fn is_declared_as(self, value: Node<'_>, csv: Csv<'_>) -> bool {
        self.declared_in(csv).same_value(value)
    }

    fn declared_in(self, csv: Csv<'_>) -> Node<'_> {
        match self {
            Self::Replaces => csv.spec("replaces"),
            Self::Skips => csv.spec("skips"),
            Self::SkipRange => csv.annotations().get("olm.skipRange"),
        }
    }

    /// Moves a value to where OLM reads it. `None` if that would replace another edge.
    pub(super) fn moving(self, value: Node<'_>, csv: Csv<'_>) -> Option<Fix> {
        let declared = self.declared_in(csv);
        if !declared.str().is_empty() {
            return None;
        }

        let root = csv.root();
        let text = value.as_str();
        let names: Option<Vec<&str>> = match text {
            Some(names) => Some(names.split(',').map(str::trim).collect()),
            None if value.is_list() => value.items().map(Node::as_str).collect(),
            None => None,
        };
        let mut names = names?;
        names.retain(|name| !declared.lists(name));

        let fix = Fix::editing(self.help(), root.document(), |editor| match (self, text) {
            (Self::Skips, _) => editor.append(root.field("spec"), "skips", &names),
            (Self::Replaces, Some(name)) => editor.put(root.field("spec"), "replaces", name),
            (Self::SkipRange, Some(range)) => editor.put_in(
                root.field("metadata"),
                "annotations",
                "olm.skipRange",
                range,
            ),
            (_, None) => Err(EditError::WrongNode),
        })?;
        fix.and_editing(value.document(), |editor| editor.remove(value))
    }

    pub(super) fn help(self) -> &'static str {
        match self {
            Self::Replaces => "move it to the CSV's `spec.replaces`",
            Self::Skips => "move it to the CSV's `spec.skips`, a list of names",
            Self::SkipRange => "move it to the CSV's `metadata.annotations`, as `olm.skipRange`",
        }
    }
}
