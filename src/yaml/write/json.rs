//! JSON as text, byte for byte as Go writes it. Text keeps what a parsed value loses: `4.10`, and the order of keys.

use std::collections::BTreeMap;
use std::fmt::Write;

use serde_json::value::RawValue;

use crate::yaml::{Node, NodeKind};

/// An object's fields, each as JSON.
pub(crate) type Fields = BTreeMap<String, Box<RawValue>>;

pub(crate) fn string(text: &str) -> String {
    serde_json::Value::from(text)
        .to_string()
        .replace('\u{2028}', "\\u2028")
        .replace('\u{2029}', "\\u2029")
}

pub(crate) fn object<'a>(fields: impl IntoIterator<Item = (&'a str, String)>) -> String {
    format!(
        "{{{}}}",
        Vec::from_iter(
            fields
                .into_iter()
                .map(|(key, value)| format!("{}:{value}", string(key)))
        )
        .join(",")
    )
}

pub(crate) fn array(items: impl IntoIterator<Item = String>) -> String {
    format!("[{}]", Vec::from_iter(items).join(","))
}

/// Compact, with sorted keys.
pub(crate) fn of_node(node: Node<'_>) -> String {
    let mut text = String::new();
    write_node(node, &mut text);
    text
}

fn write_node(node: Node<'_>, text: &mut String) {
    match node.kind() {
        Some(NodeKind::Map) => {
            let mut entries = Vec::from_iter(node.entries());
            entries.sort_by_key(|(key, _)| *key);
            text.push('{');
            for (position, (key, value)) in entries.into_iter().enumerate() {
                text.extend([if position > 0 { "," } else { "" }, &string(key), ":"]);
                write_node(value, text);
            }
            text.push('}');
        }
        Some(NodeKind::List) => {
            text.push('[');
            for (position, item) in node.items().enumerate() {
                text.extend((position > 0).then_some(','));
                write_node(item, text);
            }
            text.push(']');
        }
        Some(NodeKind::String) => text.push_str(&string(node.str())),
        Some(NodeKind::Bool) => text.push_str(if node.is_true() { "true" } else { "false" }),
        // Writing to a string cannot fail.
        _ => {
            _ = match (
                node.as_i64(),
                node.as_f64().filter(|number| number.is_finite()),
            ) {
                (Some(whole), _) => write!(text, "{whole}"),
                (_, Some(number)) if number.abs() >= 1e21 => {
                    write!(text, "{}", format!("{number:e}").replace('e', "e+"))
                }
                (_, Some(number)) if number.abs() < 1e-6 => write!(text, "{number:e}"),
                (_, Some(number)) => write!(text, "{number}"),
                _ => write!(text, "null"),
            }
        }
    }
}

/// These characters stand only inside strings.
pub(crate) fn with_html_escapes(json: &str) -> String {
    json.replace('<', "\\u003c")
        .replace('>', "\\u003e")
        .replace('&', "\\u0026")
}

/// Valid JSON in pieces, without white space: each string whole, and any other character alone.
fn tokens(json: &str) -> impl Iterator<Item = &str> {
    let mut rest = json;
    std::iter::from_fn(move || {
        rest = rest.trim_start();
        let mut end = rest.chars().next()?.len_utf8();
        while rest.starts_with('"') {
            end += memchr::memchr2(b'"', b'\\', rest.as_bytes().get(end..)?)? + 1;
            if rest.as_bytes()[end - 1] == b'"' {
                break;
            }
            end += 1;
        }
        let token;
        (token, rest) = rest.split_at(end);
        Some(token)
    })
}

pub(crate) fn compact(json: &str) -> String {
    tokens(json).collect()
}

/// By four spaces, with a final newline.
pub(crate) fn indented(json: &str) -> String {
    let (mut text, mut depth, mut has_opened) =
        (String::with_capacity(json.len() * 2), 0_usize, false);
    let new_line = |text: &mut String, depth| {
        text.extend(["\n"].into_iter().chain(std::iter::repeat_n("    ", depth)))
    };
    for token in tokens(json) {
        let closes = matches!(token, "}" | "]");
        depth = depth.saturating_sub(closes.into());
        if has_opened != closes {
            new_line(&mut text, depth);
        }
        text.push_str(token);
        has_opened = matches!(token, "{" | "[");
        depth += usize::from(has_opened);
        match token {
            "," => new_line(&mut text, depth),
            ":" => text.push(' '),
            _ => {}
        }
    }
    text + "\n"
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::yaml::Document;

    #[test]
    fn numbers_keys_and_escapes_are_gos() {
        let node = Document::of(
            "{b: [1.0, 1e21, 1e-7, 0.5, 18446744073709551615, ~, on], a: \"<\\L\\e\"}",
        );
        let expected =
            r#"{"a":"\u003c\u2028\u001b","b":[1,1e+21,1e-7,0.5,18446744073709552000,null,true]}"#;
        assert_eq!(with_html_escapes(&of_node(node.root())), expected);
    }

    #[test]
    fn spacing_changes_and_nothing_else() {
        let text =
            "{\n    \"z\": [\n        4.10,\n        {}\n    ],\n    \"a\": \"{ \\\" é\\\\\"\n}\n";
        assert_eq!(compact(text), r#"{"z":[4.10,{}],"a":"{ \" é\\"}"#);
        assert_eq!(indented(&compact(text)), text);
    }
}
