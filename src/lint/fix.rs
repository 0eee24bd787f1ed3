//! A fix: the edits to a bundle's files that remove one finding.
//!
//! A rule only plans them. `validator/fixing` makes them, and checks that they have helped.

use std::collections::BTreeMap;

use crate::base::location::Position;
use crate::yaml::edit::{EditError, EditPlan, Editor, TextReplacement};
use crate::yaml::{Document, Node};

/// Whether a fix can be made with nobody looking.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Safety {
    /// What a cluster runs does not change, or an error goes in the only possible way.
    Safe,
    /// It is a guess at what the author meant.
    Unsafe,
}

impl Safety {
    pub(crate) fn safe_if(is_safe: bool) -> Self {
        if is_safe { Self::Safe } else { Self::Unsafe }
    }
}

/// The constructors give `None` where a file is written so that it cannot be edited in place.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Fix {
    /// What it does, as in "remove `namespace`".
    pub(crate) description: String,
    pub(crate) safety: Safety,
    pub(crate) edits: Vec<EditPlan>,
    pub(crate) new_file: Option<NewFile>,
    /// Whether the fault kept other rules from looking, so that they may find more afterwards.
    pub(crate) may_reveal_more: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct NewFile {
    pub(crate) path: String,
    pub(crate) text: String,
}

impl Fix {
    /// Any edits to one document.
    pub(crate) fn editing<'a>(
        description: impl Into<String>,
        document: &'a Document,
        edit: impl FnOnce(&mut Editor<'a>) -> Result<(), EditError>,
    ) -> Option<Self> {
        let fix = Self {
            description: description.into(),
            safety: Safety::Unsafe,
            edits: Vec::new(),
            new_file: None,
            may_reveal_more: false,
        };
        fix.and_editing(document, edit)
    }

    /// Adds edits to a second document.
    pub(crate) fn and_editing<'a>(
        mut self,
        document: &'a Document,
        edit: impl FnOnce(&mut Editor<'a>) -> Result<(), EditError>,
    ) -> Option<Self> {
        let mut editor = Editor::new(document);
        edit(&mut editor).ok()?;
        self.edits.push(editor.into_plan().ok()?);
        Some(self)
    }

    pub(crate) fn and_creating(self, path: &str, text: String) -> Self {
        let path = path.to_owned();
        Self {
            new_file: Some(NewFile { path, text }),
            ..self
        }
    }

    pub(crate) fn revealing(self) -> Self {
        Self {
            may_reveal_more: true,
            ..self
        }
    }

    /// Each file that it touches, with what is replaced there. A new file gets its text at the start.
    pub(crate) fn replacements(&self) -> BTreeMap<&str, Vec<TextReplacement>> {
        let mut by_file: BTreeMap<&str, Vec<TextReplacement>> = BTreeMap::new();
        for plan in &self.edits {
            let replacements = by_file.entry(&plan.path).or_default();
            replacements.extend(plan.replacements.iter().cloned());
            replacements.sort_by_key(|one| (one.start.line, one.start.column));
        }

        if let Some(NewFile { path, text }) = &self.new_file {
            let start = Position { line: 1, column: 1 };
            let (end, text) = (start, text.clone());
            by_file.insert(path, vec![TextReplacement { start, end, text }]);
        }
        by_file
    }

    /// Removes an item from its list, or a value with its key.
    pub(crate) fn removing(node: Node<'_>) -> Option<Self> {
        Self::editing("remove it", node.document(), |editor| editor.remove(node))
    }

    pub(crate) fn renaming(value: Node<'_>, key: &str) -> Option<Self> {
        Self::editing(
            format!("rename it to `{key}`"),
            value.document(),
            |editor| editor.rename(value, key),
        )
    }

    /// Puts a string in the place of a value.
    pub(crate) fn writing(node: Node<'_>, text: &str) -> Option<Self> {
        Self::editing(format!("write `{text}`"), node.document(), |editor| {
            editor.set_text(node, text)
        })
    }

    /// Makes a string of a number or a boolean, as it is written.
    pub(crate) fn quoting(node: Node<'_>) -> Option<Self> {
        let written = node.set()?.as_written()?;
        Self::editing("put it in quotes", node.document(), |editor| {
            editor.set_text(node, written)
        })
    }
}
