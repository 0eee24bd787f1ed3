//! Writes YAML byte for byte as the Go tools do, since authors commit it and compare it with theirs.

use std::borrow::Cow;
use std::fmt::Write;

use serde::Serialize;
use serde_json::value::RawValue;
use serde_json::{Number, Value};

use super::emitter::{Emitter, Folding, ScalarStyle};
use super::json;
use super::key_order::sorted_entries;
use super::quoting::style_of;
use crate::base::error::{Error, Result};
use crate::yaml::scalar::shortest_float;

/// The columns that an escape such as `\U0001F680` takes.
const LONG_ESCAPE_WIDTH: usize = 10;

/// A value as YAML in block style, with sorted keys, ending in a line break.
pub(crate) fn to_yaml(value: &Value) -> Result<String> {
    let mut emitter = Emitter::new(Folding::AfterColumn80);
    emit_value(&mut emitter, value);
    finish(emitter)
}

/// As [`to_yaml`], after a `---` line, so that documents can follow each other in one file.
pub(crate) fn to_document(value: &Value) -> Result<String> {
    Ok(format!("---\n{}", to_yaml(value)?))
}

/// As [`to_yaml`], but the fields of a struct keep their order.
pub(crate) fn struct_to_yaml(value: &impl Serialize) -> Result<String> {
    let mut emitter = Emitter::new(Folding::AfterColumn80);
    emit_in_order(&mut emitter, &json::to_raw(value));
    finish(emitter)
}

/// A string as a key or a value on one line: as it is if it reads back so, and else in double
/// quotes.
pub(crate) fn one_line(text: &str) -> Result<String> {
    let written = |style| {
        let mut emitter = Emitter::new(Folding::Never);
        emit_string(&mut emitter, text, style);
        finish(emitter).map(|line| line.trim_end_matches('\n').to_owned())
    };

    let usual = written(style_of(text))?;
    if usual == text {
        return Ok(usual);
    }
    written(ScalarStyle::DoubleQuoted)
}

fn emit_value(emitter: &mut Emitter, value: &Value) {
    match value {
        Value::Null => emitter.scalar("null", ScalarStyle::Plain),
        Value::Bool(true) => emitter.scalar("true", ScalarStyle::Plain),
        Value::Bool(false) => emitter.scalar("false", ScalarStyle::Plain),
        Value::Number(number) => emitter.scalar(&spelt(number), ScalarStyle::Plain),
        Value::String(text) => emit_string(emitter, text, style_of(text)),
        Value::Array(items) => {
            emitter.start_list();
            for item in items {
                emit_value(emitter, item);
            }
            emitter.end_list();
        }
        Value::Object(map) => {
            emitter.start_map();
            for (key, value) in sorted_entries(map) {
                emit_key(emitter, key);
                emit_value(emitter, value);
            }
            emitter.end_map();
        }
    }
}

fn emit_in_order(emitter: &mut Emitter, text: &RawValue) {
    if let Some(fields) = json::fields_of(text) {
        emitter.start_map();
        for (key, value) in fields {
            emit_key(emitter, &key);
            emit_in_order(emitter, value);
        }
        emitter.end_map();
    } else if let Some(items) = json::items_of(text) {
        emitter.start_list();
        for item in items {
            emit_in_order(emitter, item);
        }
        emitter.end_list();
    } else {
        let scalar = serde_json::from_str(text.get()).expect("serde_json has written it");
        emit_value(emitter, &scalar);
    }
}

fn emit_key(emitter: &mut Emitter, key: &str) {
    // Without quotes, this key would merge its value into the mapping.
    let style = match key {
        "<<" => ScalarStyle::DoubleQuoted,
        _ => style_of(key),
    };
    emit_string(emitter, key, style);
}

fn spelt(number: &Number) -> String {
    match number.as_f64() {
        Some(float) if number.is_f64() => shortest_float(float),
        _ => number.to_string(),
    }
}

/// Go escapes the characters above U+FFFF, and libyaml does not. So each is handed over as often as
/// its escape is wide, which makes lines fold where Go folds them. `finish` writes the escapes.
fn emit_string(emitter: &mut Emitter, text: &str, style: ScalarStyle) {
    if !has_long_escape(text) {
        return emitter.scalar(text, style);
    }

    let mut widened = String::new();
    for character in text.chars() {
        let width = if needs_long_escape(character) {
            LONG_ESCAPE_WIDTH
        } else {
            1
        };
        widened.extend(std::iter::repeat_n(character, width));
    }
    emitter.scalar(&widened, ScalarStyle::DoubleQuoted);
}

fn finish(emitter: Emitter) -> Result<String> {
    let Some(text) = emitter.finish() else {
        return Err(Error::invalid("a value is too long to be written as YAML"));
    };
    Ok(match with_long_escapes(&text) {
        Cow::Owned(escaped) => escaped,
        Cow::Borrowed(_) => text,
    })
}

fn with_long_escapes(text: &str) -> Cow<'_, str> {
    if !has_long_escape(text) {
        return Cow::Borrowed(text);
    }

    let mut escaped = String::with_capacity(text.len());
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        if needs_long_escape(character) {
            let _ = write!(escaped, "\\U{:08X}", u32::from(character));
            characters.nth(LONG_ESCAPE_WIDTH - 2);
        } else {
            escaped.push(character);
        }
    }
    Cow::Owned(escaped)
}

fn has_long_escape(text: &str) -> bool {
    !text.is_ascii() && text.contains(needs_long_escape)
}

fn needs_long_escape(character: char) -> bool {
    character > '\u{ffff}'
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use serde_json::json;

    use super::*;
    use crate::yaml::Document;

    #[test]
    fn collections_are_blocks_unless_they_are_empty() {
        let value = json!({"b": [1, {"c": null, "a": []}], "a": {}, "d": [[true]]});
        let expected = "a: {}\nb:\n- 1\n- a: []\n  c: null\nd:\n- - true\n";
        assert_eq!(to_yaml(&value).unwrap(), expected);
    }

    #[test]
    fn scalars_take_the_style_that_go_gives_them() {
        for (value, expected) in [
            (json!("plain words"), "plain words"),
            (json!(""), "\"\""),
            (json!("4.10"), "\"4.10\""),
            (json!("*"), "'*'"),
            (json!("a: b"), "'a: b'"),
            (json!("a\tb"), r#""a\tb""#),
            (json!("one\ntwo"), "|-\n  one\n  two"),
            (json!("kept\n\n"), "|+\n  kept\n"),
            (json!("space \nbefore"), r#""space \nbefore""#),
            (json!("é🚀🚀"), r#""é\U0001F680\U0001F680""#),
            (json!(1_234_567.5), "1.2345675e+06"),
            (json!(0.00001), "1e-05"),
            (json!(12_345_678), "12345678"),
        ] {
            let written = to_yaml(&json!({"key": value})).unwrap();
            assert_eq!(written, format!("key: {expected}\n"));
        }
    }

    #[test]
    fn an_escape_counts_in_full_towards_the_fold() {
        let written = to_yaml(&json!({"key": format!("{} end", "🚀".repeat(8))})).unwrap();
        assert!(written.ends_with("\\U0001F680\n  end\"\n"), "{written}");
    }

    proptest! {
        #[test]
        fn what_is_written_reads_back(key in "\\PC{0,8}|<<", text in "(?s).{0,12}|[ \n\ta:#'\"0-9.-]{0,120}") {
            let value = json!({key: [text]});
            let document = Document::of(&to_yaml(&value).unwrap());
            prop_assert_eq!(serde_json::to_value(document.root()).unwrap(), value);
        }
    }
}
