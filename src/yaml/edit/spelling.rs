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

/// A list's items as lines with their dashes at `column`. A mapping takes a line for each key.
pub(super) fn items_in_block(list: Node<'_>, column: usize) -> String {
    let margin = " ".repeat(column);

    let mut lines = String::new();
    for item in list.items() {
        if item.entries().len() == 0 {
            lines += &format!("{margin}- {}\n", on_one_line(item));
        }
        for (position, (key, value)) in item.entries().enumerate() {
            let dash = if position == 0 { '-' } else { ' ' };
            lines += &format!("{margin}{dash} {}: {}\n", string(key), on_one_line(value));
        }
    }
    lines
}

/// A mapping's entries as lines with their keys at `column`.
pub(super) fn entries_in_block(map: Node<'_>, column: usize) -> String {
    let margin = " ".repeat(column);
    map.entries()
        .map(|(key, value)| format!("{margin}{}: {}\n", string(key), on_one_line(value)))
        .collect()
}

pub(super) fn on_one_line(value: Node<'_>) -> String {
    match value.as_str() {
        Some(text) => string(text),
        None => in_flow(value),
    }
}
