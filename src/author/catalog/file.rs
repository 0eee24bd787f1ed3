//! Changes and adds objects in one of a catalog's files.

use std::ops::Range;
use std::sync::Arc;

use serde::Serialize;

use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::olm::catalog::{NewEntry, Object};
use crate::yaml::edit::{EditError, Editor};
use crate::yaml::write::{json, to_document};
use crate::yaml::{Document, Node};

/// How a file writes its objects.
#[derive(Clone, Copy, PartialEq, Eq)]
enum FileSyntax {
    Yaml,
    IndentedJson,
    /// One object on each line.
    JsonLines,
}

/// A file, and the changes to it so far. Each of its objects may be changed once.
pub(crate) struct EditedFile {
    path: String,
    original: Vec<u8>,
    syntax: FileSyntax,
    limits: Limits,
    replaced: Vec<(Range<usize>, Vec<u8>)>,
    appended: String,
}

impl EditedFile {
    /// `sample` is one of its objects, whose syntax the new ones get. With none, that is YAML.
    pub(crate) fn new(
        path: &str,
        original: Vec<u8>,
        sample: Option<&Object>,
        limits: Limits,
    ) -> Self {
        let syntax = match sample.filter(|object| object.extent.is_json) {
            None => FileSyntax::Yaml,
            Some(object) => match original.get(range_of(object)).map(<[u8]>::trim_ascii) {
                Some(text) if !text.contains(&b'\n') => FileSyntax::JsonLines,
                _ => FileSyntax::IndentedJson,
            },
        };

        Self {
            path: path.to_owned(),
            original,
            syntax,
            limits,
            replaced: Vec::new(),
            appended: String::new(),
        }
    }

    pub(crate) fn append(&mut self, object: &impl Serialize) -> Result<()> {
        self.appended += &self.written(object)?;
        Ok(())
    }

    pub(crate) fn replace(&mut self, old: &Object, new: &impl Serialize) -> Result<()> {
        let piece = self.piece(old);
        let Some(own) = without_surroundings(piece) else {
            return Err(EditError::WrongNode.about("the bundle", &self.path));
        };

        let text = self.written(new)?;
        let text = match text.strip_prefix("---\n") {
            Some(rest) if !piece[own.start..].starts_with(b"---") => rest,
            _ => &text,
        };
        let text = self.with_own_line_ends(text.trim_end());

        let offset = range_of(old).start;
        self.replaced
            .push((offset + own.start..offset + own.end, text.into()));
        Ok(())
    }

    pub(crate) fn add_entry(&mut self, channel: &Object, entry: &NewEntry) -> Result<()> {
        let is_yaml = self.syntax == FileSyntax::Yaml;
        self.edit(channel, "the channel's entries", |editor, root| {
            // In YAML, opm sorts the keys.
            if is_yaml {
                editor.append(root, "entries", &[serde_json::json!(entry)])
            } else {
                editor.append(root, "entries", &[entry])
            }
        })
    }

    pub(crate) fn set_default_channel(&mut self, package: &Object, channel: &str) -> Result<()> {
        self.edit(package, "the default channel", |editor, root| {
            editor.put_field(root, "defaultChannel", channel)
        })
    }

    fn edit(
        &mut self,
        object: &Object,
        subject: &str,
        step: impl for<'a> FnOnce(&mut Editor<'a>, Node<'a>) -> Result<(), EditError>,
    ) -> Result<()> {
        let source = Source::new(&self.path, self.piece(object).to_vec().into());
        let document = Document::parse(Arc::new(source), &self.limits)?;

        let mut editor = Editor::new(&document);
        let edited = step(&mut editor, document.root())
            .and_then(|()| editor.finish(&self.limits))
            .map_err(|cause| cause.about(subject, &self.path))?;
        self.replaced.push((range_of(object), edited));
        Ok(())
    }

    pub(crate) fn finish(mut self) -> Vec<u8> {
        let appended = self.with_own_line_ends(&self.appended);
        let line_end = self.with_own_line_ends("\n");

        // From the end, so that the places of the others still hold.
        self.replaced.sort_by_key(|(range, _)| range.start);
        let mut bytes = self.original;
        for (range, new) in self.replaced.into_iter().rev() {
            bytes.splice(range, new);
        }

        if !appended.is_empty() && bytes.last().is_some_and(|last| *last != b'\n') {
            bytes.extend(line_end.bytes());
        }
        bytes.extend(appended.bytes());
        bytes
    }

    /// Empty if the file has changed since the object was read, and then no edit succeeds.
    fn piece(&self, object: &Object) -> &[u8] {
        self.original.get(range_of(object)).unwrap_or_default()
    }

    fn written(&self, object: &impl Serialize) -> Result<String> {
        Ok(match self.syntax {
            FileSyntax::Yaml => to_document(&serde_json::json!(object))?,
            FileSyntax::IndentedJson => json::indented(object),
            FileSyntax::JsonLines => json::compact(object) + "\n",
        })
    }

    fn with_own_line_ends(&self, text: &str) -> String {
        let first_line = self.original.split_inclusive(|&byte| byte == b'\n').next();
        match first_line {
            Some(line) if line.ends_with(b"\r\n") => text.replace('\n', "\r\n"),
            _ => text.to_owned(),
        }
    }
}

/// Where an object's own text is, between the comments, markers and white space around it.
fn without_surroundings(piece: &[u8]) -> Option<Range<usize>> {
    let mut own: Option<Range<usize>> = None;
    let mut start = 0;
    for line in piece.split_inclusive(|&byte| byte == b'\n') {
        let is_marker =
            matches!(line.trim_ascii_end(), b"---" | b"...") || line.starts_with(b"--- #");
        // Below the first key, an indented `#` may be a line of a description.
        let is_comment =
            line.starts_with(b"#") || (own.is_none() && line.trim_ascii().starts_with(b"#"));

        if !is_marker && !is_comment && !line.trim_ascii().is_empty() {
            let first = own.map_or(start, |own| own.start);
            own = Some(first..start + line.trim_ascii_end().len());
        }
        start += line.len();
    }
    own
}

fn range_of(object: &Object) -> Range<usize> {
    let bytes = &object.extent.bytes;
    bytes.start as usize..bytes.end as usize
}
