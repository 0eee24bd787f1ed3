//! How new values are written.

use crate::yaml::node::Node;
use crate::yaml::write;

/// In double quotes, which suit YAML and JSON alike.
pub(super) fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string()
}

/// A string in block style: as it is if it reads back so, and else in quotes.
pub(super) fn string(text: &str) -> String {
    write::one_line(text).unwrap_or_else(|_| quoted(text))
}

/// Whether a text reads as itself with no quotes.
pub(super) fn is_plain(text: &str, is_in_flow: bool) -> bool {
    let ends_in_flow = text.contains([',', '?', '[', ']', '{', '}']);
    string(text) == text && !(is_in_flow && ends_in_flow)
}

/// A value on one line, as JSON.
pub(super) fn in_flow(value: Node<'_>) -> String {
    if value.is_list() {
        return format!("[{}]", items_in_flow(value));
    }
    if value.is_map() {
        let entries: Vec<String> = value
            .entries()
            .map(|(key, value)| format!("{}: {}", quoted(key), in_flow(value)))
            .collect();
        return format!("{{{}}}", entries.join(", "));
    }

    match value.as_str() {
        Some(text) => quoted(text),
        None => value.as_written().unwrap_or("null").to_owned(),
    }
}

/// A list's items on one line, without the brackets.
pub(super) fn items_in_flow(list: Node<'_>) -> String {
    let items: Vec<String> = list.items().map(in_flow).collect();
    items.join(", ")
}

/// A list's items or a mapping's entries as lines, with their dashes or keys at `column`.
pub(super) fn in_block(collection: Node<'_>, column: usize) -> String {
    let margin = " ".repeat(column);

    // What cannot be written is missed when the result is compared.
    let text = write::struct_to_yaml(&collection).unwrap_or_default();
    text.split_inclusive('\n')
        .map(|line| match line {
            "\n" => line.to_owned(),
            _ => format!("{margin}{line}"),
        })
        .collect()
}

/// A value as JSON with a line for each item and entry. It starts where it is put, and its other
/// lines are indented from `column`, by `step` for each level.
pub(super) fn in_json_lines(value: Node<'_>, column: usize, step: usize) -> String {
    if value.is_empty() {
        return in_flow(value);
    }

    let inner = |child| in_json_lines(child, column + step, step);
    let entries = value
        .entries()
        .map(|(key, child)| format!("{}: {}", quoted(key), inner(child)));
    let children: Vec<String> = value.items().map(inner).chain(entries).collect();

    let (open, close) = if value.is_list() {
        ('[', ']')
    } else {
        ('{', '}')
    };
    let (margin, inner_margin) = (" ".repeat(column), " ".repeat(column + step));
    let children = children.join(&format!(",\n{inner_margin}"));
    format!("{open}\n{inner_margin}{children}\n{margin}{close}")
}

/// A scalar, or a collection with nothing in it.
pub(super) fn on_one_line(value: Node<'_>) -> String {
    match value.as_str() {
        Some(text) => string(text),
        None => in_flow(value),
    }
}
