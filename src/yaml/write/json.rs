//! Writes JSON byte for byte as Go does, since catalogs are held to the output of opm.

use std::fmt;
use std::io::{self, Write};

use serde::de::{MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_json::ser::{CompactFormatter, Formatter, PrettyFormatter};
use serde_json::value::RawValue;

use crate::yaml::{Node, NodeKind};

/// Deeper values get no new white space. Indenting them would make the text hundreds of times
/// longer, and no catalog's object is half as deep.
const DEEPEST_SPACED: usize = 32;

/// A value with no white space.
pub(crate) fn compact(value: &impl Serialize) -> String {
    written_with(value, CompactFormatter)
}

/// A value indented by four spaces, with a final line break.
pub(crate) fn indented(value: &impl Serialize) -> String {
    written_with(value, PrettyFormatter::with_indent(b"    ")) + "\n"
}

/// A value indented by two spaces, with no final line break.
pub(crate) fn indented_by_two(value: &impl Serialize) -> String {
    written_with(value, PrettyFormatter::new())
}

/// As [`compact`], for use inside another value.
pub(crate) fn to_raw(value: &impl Serialize) -> Box<RawValue> {
    RawValue::from_string(compact(value)).expect("serde_json writes JSON")
}

fn written_with(value: &impl Serialize, layout: impl Formatter) -> String {
    let mut serializer =
        serde_json::Serializer::with_formatter(Vec::new(), GoFormatter { layout, depth: 0 });
    value
        .serialize(&mut serializer)
        .expect("every key is a string, and writing to memory cannot fail");
    String::from_utf8(serializer.into_inner()).expect("serde_json writes UTF-8")
}

/// Escapes what Go's `json.Marshal` escapes for HTML. These characters stand only inside strings.
pub(crate) fn with_html_escapes(json: &str) -> String {
    json.replace('<', "\\u003c")
        .replace('>', "\\u003e")
        .replace('&', "\\u0026")
}

impl Node<'_> {
    /// A text that nodes share if they have the [same value](Self::same_value), for use in a set.
    pub(crate) fn fingerprint(self) -> String {
        compact(&Sorted(self))
    }
}

/// A node as Go writes it after decoding it with no type: keys are sorted, and `1.0` is `1`.
pub(crate) struct Sorted<'a>(pub(crate) Node<'a>);

impl Serialize for Sorted<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self(node) = *self;
        match node.kind() {
            Some(NodeKind::Map) => {
                let mut entries: Vec<_> = node.entries().collect();
                entries.sort_by_key(|(key, _)| *key);
                serializer.collect_map(entries.into_iter().map(|(key, value)| (key, Self(value))))
            }
            Some(NodeKind::List) => serializer.collect_seq(node.items().map(Self)),
            Some(NodeKind::Integer | NodeKind::Float) => match node.as_i64() {
                Some(whole) => whole.serialize(serializer),
                None => node.as_f64().serialize(serializer),
            },
            Some(NodeKind::String | NodeKind::Bool | NodeKind::Null) | None => {
                node.serialize(serializer)
            }
        }
    }
}

/// JSON text that takes on the spacing of what is written around it.
///
/// It keeps what a parsed value loses: the order of keys, a string's escapes, and `4.10`.
pub(crate) struct Verbatim<'a> {
    text: &'a RawValue,
    depth: usize,
}

impl<'a> Verbatim<'a> {
    pub(crate) fn new(text: &'a RawValue) -> Self {
        Self { text, depth: 0 }
    }

    fn child(&self, text: &'a RawValue) -> Self {
        Self {
            text,
            depth: self.depth + 1,
        }
    }
}

impl Serialize for Verbatim<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        // Anything deeper keeps its own spacing, so that no text can exhaust the stack.
        if self.depth < DEEPEST_SPACED {
            if let Some(fields) = fields_of(self.text) {
                let fields = fields.iter().map(|(key, value)| (key, self.child(value)));
                return serializer.collect_map(fields);
            }
            if let Some(items) = items_of(self.text) {
                return serializer.collect_seq(items.iter().map(|item| self.child(item)));
            }
        }
        self.text.serialize(serializer)
    }
}

/// An object's keys and values in the order of the text; `None` for any other value.
pub(crate) fn fields_of(text: &RawValue) -> Option<Vec<(String, &RawValue)>> {
    if !text.get().starts_with('{') {
        return None;
    }
    let mut deserializer = serde_json::Deserializer::from_str(text.get());
    deserializer.deserialize_map(FieldsVisitor).ok()
}

/// A list's items; `None` for any other value.
pub(crate) fn items_of(text: &RawValue) -> Option<Vec<&RawValue>> {
    if !text.get().starts_with('[') {
        return None;
    }
    Vec::deserialize(text).ok()
}

struct FieldsVisitor;

impl<'a> Visitor<'a> for FieldsVisitor {
    type Value = Vec<(String, &'a RawValue)>;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'a>>(self, mut map: A) -> Result<Self::Value, A::Error> {
        let mut fields = Vec::new();
        while let Some(field) = map.next_entry()? {
            fields.push(field);
        }
        Ok(fields)
    }
}

/// Go's numbers and escapes, with the white space of another formatter.
struct GoFormatter<F> {
    layout: F,
    /// The number of lists and objects that are open.
    depth: usize,
}

impl<F: Formatter> Formatter for GoFormatter<F> {
    fn write_f64<W: ?Sized + Write>(&mut self, out: &mut W, number: f64) -> io::Result<()> {
        if number.abs() >= 1e21 {
            out.write_all(format!("{number:e}").replace('e', "e+").as_bytes())
        } else if number.abs() < 1e-6 {
            write!(out, "{number:e}")
        } else {
            write!(out, "{number}")
        }
    }

    /// Go escapes the line and paragraph separators, which JavaScript does not allow in a string.
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        fragment: &str,
    ) -> io::Result<()> {
        if fragment.is_ascii() {
            return out.write_all(fragment.as_bytes());
        }
        let escaped = fragment
            .replace('\u{2028}', "\\u2028")
            .replace('\u{2029}', "\\u2029");
        out.write_all(escaped.as_bytes())
    }

    fn begin_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        if self.depth > DEEPEST_SPACED {
            return CompactFormatter.begin_array(out);
        }
        self.layout.begin_array(out)
    }

    fn end_array<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        if self.depth >= DEEPEST_SPACED {
            return CompactFormatter.end_array(out);
        }
        self.layout.end_array(out)
    }

    fn begin_array_value<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        if self.depth > DEEPEST_SPACED {
            return CompactFormatter.begin_array_value(out, first);
        }
        self.layout.begin_array_value(out, first)
    }

    fn end_array_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        if self.depth > DEEPEST_SPACED {
            return CompactFormatter.end_array_value(out);
        }
        self.layout.end_array_value(out)
    }

    fn begin_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth += 1;
        if self.depth > DEEPEST_SPACED {
            return CompactFormatter.begin_object(out);
        }
        self.layout.begin_object(out)
    }

    fn end_object<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        self.depth -= 1;
        if self.depth >= DEEPEST_SPACED {
            return CompactFormatter.end_object(out);
        }
        self.layout.end_object(out)
    }

    fn begin_object_key<W: ?Sized + Write>(&mut self, out: &mut W, first: bool) -> io::Result<()> {
        if self.depth > DEEPEST_SPACED {
            return CompactFormatter.begin_object_key(out, first);
        }
        self.layout.begin_object_key(out, first)
    }

    fn begin_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        if self.depth > DEEPEST_SPACED {
            return CompactFormatter.begin_object_value(out);
        }
        self.layout.begin_object_value(out)
    }

    fn end_object_value<W: ?Sized + Write>(&mut self, out: &mut W) -> io::Result<()> {
        if self.depth > DEEPEST_SPACED {
            return CompactFormatter.end_object_value(out);
        }
        self.layout.end_object_value(out)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::Document;

    fn verbatim(text: &str) -> Verbatim<'_> {
        Verbatim::new(serde_json::from_str(text).unwrap())
    }

    #[test]
    fn numbers_keys_and_escapes_are_gos() {
        let document = Document::of(
            "{b: [1.0, 1e21, 1e-7, 0.5, 18446744073709551615, ~, on], a: \"<\\L\\e\"}",
        );
        let written = with_html_escapes(&compact(&Sorted(document.root())));

        let expected =
            r#"{"a":"\u003c\u2028\u001b","b":[1,1e+21,1e-7,0.5,18446744073709552000,null,true]}"#;
        assert_eq!(written, expected);
    }

    #[test]
    fn spacing_changes_and_nothing_else() {
        let text =
            "{\n    \"z\": [\n        4.10,\n        {}\n    ],\n    \"a\": \"{ \\\" é\\\\\"\n}\n";
        let compacted = compact(&verbatim(text));

        assert_eq!(compacted, r#"{"z":[4.10,{}],"a":"{ \" é\\"}"#);
        assert_eq!(indented(&verbatim(&compacted)), text);
    }

    #[test]
    fn a_strings_escapes_stay() {
        let text = r#"["\u003e\/\ud83d\ude00"]"#;
        assert_eq!(compact(&verbatim(text)), text);
    }

    #[test]
    fn very_deep_values_are_not_indented() {
        let text = "[".repeat(200) + "1,2" + &"]".repeat(200);
        let parsed: serde_json::Value = serde_json::to_value(Document::of(&text).root()).unwrap();

        for written in [indented(&verbatim(&text)), indented(&parsed)] {
            assert_eq!(written.lines().count(), 2 * DEEPEST_SPACED + 1);
            assert_eq!(written.replace([' ', '\n'], ""), text);
        }
    }

    #[test]
    fn no_depth_exhausts_the_stack() {
        let text = "[".repeat(20_000) + &"]".repeat(20_000);
        assert_eq!(compact(&verbatim(&text)), text);
    }
}
