//! Finds and changes values in a file by JSON pointer.

use serde_json::Value;

use crate::yaml::Document;

/// Stands for a new value until the file is text again.
const PLACEHOLDER: &str = "@new@";

pub(super) fn parse(yaml: &str) -> Value {
    serde_json::to_value(Document::of(yaml).root()).unwrap()
}

/// The text with the value at `steps` set to `yaml`, or removed.
///
/// The result is written as JSON. That is YAML too, so the new value is put in as text and keeps
/// its spelling.
pub(super) fn edited(text: &str, steps: &[String], yaml: Option<&str>) -> String {
    let mut root = parse(text);
    let (last, route) = steps.split_last().unwrap();

    let mut parent = &mut root;
    for step in route {
        parent = match step.parse::<usize>() {
            Ok(position) => &mut parent[position],
            Err(_) => &mut parent[step],
        };
    }

    let Some(yaml) = yaml else {
        parent.as_object_mut().unwrap().remove(last);
        return format!("{root:#}");
    };

    let placeholder = Value::from(PLACEHOLDER);
    match parent {
        Value::Array(items) if last == "-" => items.push(placeholder),
        Value::Array(items) => items[last.parse::<usize>().unwrap()] = placeholder,
        _ => parent[last] = placeholder,
    }
    format!("{root:#}").replace(&format!("\"{PLACEHOLDER}\""), yaml)
}

/// The pointer of everything below `value`, parents first.
pub(super) fn all_below(value: &Value) -> Vec<String> {
    let mut found = Vec::new();
    collect(value, "", &mut found);
    found
}

fn collect(value: &Value, pointer: &str, found: &mut Vec<String>) {
    match value {
        Value::Object(map) => {
            for (key, child) in map {
                collect_child(
                    child,
                    format!("{pointer}/{}", key.replace('/', "~1")),
                    found,
                );
            }
        }
        Value::Array(items) => {
            for (position, child) in items.iter().enumerate() {
                collect_child(child, format!("{pointer}/{position}"), found);
            }
        }
        _ => {}
    }
}

fn collect_child(child: &Value, pointer: String, found: &mut Vec<String>) {
    found.push(pointer.clone());
    collect(child, &pointer, found);
}
