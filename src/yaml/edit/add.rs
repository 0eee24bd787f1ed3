//! The splices that add an entry to a mapping, or items to a list.

use super::layout;
use super::spelling;
use super::splice::Splice;
use crate::yaml::node::Node;

/// Puts `entry`, which is `key: value` on one line, before a mapping's first key.
pub(super) fn first_entry(map: Node<'_>, entry: &str) -> Splice {
    let Some(first_value) = map.children().next() else {
        return Splice::insert(layout::content_start(map) + 1, entry);
    };
    let first_key = layout::entry_start(first_value);

    if layout::is_flow(map) {
        return Splice::insert(first_key, format!("{entry}, "));
    }

    let line_break = layout::line_break_in(layout::file(map));
    let margin = " ".repeat(layout::key_column(map).unwrap_or_default());
    Splice::insert(first_key, format!("{entry}{line_break}{margin}"))
}

/// Adds the items of `new` to the end of a list that has some.
pub(super) fn further_items(list: Node<'_>, last: Node<'_>, new: Node<'_>) -> Splice {
    if layout::is_flow(list) {
        return Splice::insert(layout::content_end(last), items_after(last, new));
    }

    let file = layout::file(list);
    let column = layout::dash_column(list).unwrap_or_default();
    let line = layout::next_line(file, layout::content_end(list));
    insert_lines(file, line, &spelling::in_block(new, column))
}

/// Further items of a list in flow style. They get lines of their own if `last` has one.
fn items_after(last: Node<'_>, new: Node<'_>) -> String {
    let Some(column) = layout::own_line_column(last) else {
        return format!(", {}", spelling::items_in_flow(new));
    };
    let inner_column = last.children().next().and_then(layout::own_line_column);

    let mut text = String::new();
    for item in new.items() {
        let written = match inner_column {
            Some(inner) => spelling::in_json_lines(item, column, inner.saturating_sub(column)),
            None => spelling::in_flow(item),
        };
        text += &format!(",\n{}{written}", " ".repeat(column));
    }
    text.replace('\n', layout::line_break_in(layout::file(last)))
}

/// Puts the list `new` in place of `empty`, a value of `map` that has no items.
pub(super) fn first_items(map: Node<'_>, empty: Node<'_>, new: Node<'_>) -> Vec<Splice> {
    let span = layout::span(empty);
    if layout::is_flow(map) {
        let list = spelling::in_flow(new);
        return vec![Splice::replace(span, format!(" {list}"))];
    }

    // The items go below the key's line, which may end in a comment.
    let file = layout::file(map);
    let lines = spelling::in_block(new, usual_dash_column(map));
    vec![
        Splice::delete(layout::gap_start(empty)..span.end),
        insert_lines(file, layout::next_line(file, span.end), &lines),
    ]
}

/// Adds `key` to a mapping, with `new` as its value.
pub(super) fn new_entry(map: Node<'_>, key: &str, new: Node<'_>) -> Splice {
    if layout::is_flow(map) {
        let entry = format!("{}: {}", spelling::quoted(key), spelling::in_flow(new));
        if let Some(first) = map.children().next()
            && let Some(column) = layout::own_line_column(first)
        {
            let line_break = layout::line_break_in(layout::file(map));
            let line = format!("{entry},{line_break}{}", " ".repeat(column));
            return Splice::insert(layout::entry_start(first), line);
        }

        let comma = if map.is_empty() { "" } else { ", " };
        return Splice::insert(layout::content_start(map) + 1, entry + comma);
    }

    let column = layout::key_column(map).unwrap_or_default();
    let value = if new.is_empty() {
        format!(" {}\n", spelling::on_one_line(new))
    } else if new.is_list() {
        format!("\n{}", spelling::in_block(new, usual_dash_column(map)))
    } else {
        format!("\n{}", spelling::in_block(new, column + 2))
    };

    let lines = format!("{}{}:{value}", " ".repeat(column), spelling::string(key));
    insert_lines(layout::file(map), line_for_key(map, key), &lines)
}

/// Where the mapping's other lists have their dashes, or else where it has its keys.
fn usual_dash_column(map: Node<'_>) -> usize {
    map.children()
        .find_map(layout::dash_column)
        .or_else(|| layout::key_column(map))
        .unwrap_or_default()
}

/// Generated files have their keys in order, so a new one goes after those that sort before it.
fn line_for_key(map: Node<'_>, key: &str) -> usize {
    let last_before = map.entries().take_while(|(other, _)| *other < key).last();
    let end = match last_before.or_else(|| map.entries().last()) {
        Some((_, value)) => layout::content_end(value),
        None => layout::content_end(map),
    };

    // Blank lines can belong to a block scalar.
    let file = layout::file(map);
    layout::skip_blank_lines(file, layout::next_line(file, end))
}

/// Inserts whole lines, which end as the file's first line does.
fn insert_lines(file: &[u8], offset: usize, lines: &str) -> Splice {
    let mut text = String::new();
    if !file[..offset].ends_with(b"\n") {
        text.push('\n');
    }
    text.push_str(lines);

    let first_line = &file[..layout::next_line(file, 0)];
    let line_break = layout::line_break_in(first_line);
    Splice::insert(offset, text.replace('\n', line_break))
}
