//! Each edit in each style of writing, and what is refused.

use serde::Serialize;

use super::{EditError, Editor};
use crate::base::limits::Limits;
use crate::yaml::{Document, Node};

#[derive(Serialize)]
struct NamedImage {
    name: &'static str,
    image: &'static str,
}

const NEW_ITEM: NamedImage = NamedImage {
    name: "on",
    image: "h.io/a:v1",
};

/// The text after an edit, which is given the document's root.
fn edited(
    text: &str,
    edit: impl for<'a> FnOnce(&mut Editor<'a>, Node<'a>) -> Result<(), EditError>,
) -> Result<String, EditError> {
    let document = Document::of(text);
    let mut editor = Editor::new(&document);
    edit(&mut editor, document.root())?;

    let bytes = editor.finish(&Limits::default())?;
    Ok(String::from_utf8(bytes).unwrap())
}

#[test]
fn a_string_keeps_its_style() {
    for text in [
        "a: old # old-fashioned\n",
        "a: 'old'\r\nb: 1\r\n",
        "\u{feff}a: !!str &x \"old\"\nb: *x",
        "a: >-\n  old\n\nb: 1\n",
        "a: |-\n  old",
        "{\n  \"a\": \"old\"\n}\n",
    ] {
        let result = edited(text, |editor, root| {
            editor.replace_text(root.get("a"), "new")
        });
        assert_eq!(result.unwrap(), text.replacen("old", "new", 1));
    }
}

#[test]
fn a_string_is_quoted_where_its_style_cannot_hold_it() {
    for (text, new, expected) in [
        ("a: old\n", "yes", "a: \"yes\"\n"),
        ("a: 'old'\n", "it's", "a: \"it's\"\n"),
        ("a: ''\n", "x", "a: 'x'\n"),
        ("a: old\n", "x,y z", "a: x,y z\n"),
        ("a: old\n", "2026-01-02", "a: \"2026-01-02\"\n"),
        ("a: |\n  old\nb: 1\n", "x", "a: \"x\"\nb: 1\n"),
        ("{a: old}", "x,y", "{a: \"x,y\"}"),
        ("a: \"\\x6fld\"\n", "x", "a: \"x\"\n"),
        ("a: |\n  p\n  q\nb: 1\n", "x", "a: \"x\"\nb: 1\n"),
        ("b: &x old\na: *x\n", "x", "b: &x old\na: \"x\"\n"),
    ] {
        let result = edited(text, |editor, root| editor.replace_text(root.get("a"), new));
        assert_eq!(result.unwrap(), expected);
    }
}

#[test]
fn any_value_can_be_set() {
    for (text, expected) in [
        ("a: 'x' # why\n", "a: [1] # why\n"),
        ("a:\nb: 2\n", "a: [1]\nb: 2\n"),
        ("{a: , b: 2}", "{a: [1], b: 2}"),
        ("a:\n- x\n- z\n# next\nb: 2\n", "a: [1]\n# next\nb: 2\n"),
        ("{\"a\": {\"b\": 2}}", "{\"a\": [1]}"),
    ] {
        let result = edited(text, |editor, root| editor.set(root.get("a"), "[1]"));
        assert_eq!(result.unwrap(), expected);
    }
}

#[test]
fn new_keys_go_first_in_their_order() {
    for (text, expected) in [
        (
            "a:\r\n   c: 3\r\n",
            "a:\r\n   p: 1\r\n   q: 2\r\n   c: 3\r\n",
        ),
        ("a: { c: 3 }", "a: { p: 1, q: 2, c: 3 }"),
    ] {
        let result = edited(text, |editor, root| {
            editor.insert(root.get("a"), "p", "1")?;
            editor.insert(root.get("a"), "q", "2")
        });
        assert_eq!(result.unwrap(), expected);
    }
}

#[test]
fn a_mapping_in_a_list_is_extended_at_its_own_column() {
    let result = edited("- b: 2\n", |editor, root| {
        let map = root.items().next().unwrap();
        editor.insert(map, "a", "1")?;
        editor.append(map, "c", &[3])
    });
    assert_eq!(result.unwrap(), "- a: 1\n  b: 2\n  c:\n  - 3\n");
}

#[test]
fn items_follow_the_style_around_them() {
    let block = "- name: \"on\"\n  image: h.io/a:v1\n";
    let indented = "  - name: \"on\"\n    image: h.io/a:v1\n";
    let flow = r#"{"name": "on", "image": "h.io/a:v1"}"#;

    for (text, expected) in [
        ("m:\n  - x # last", format!("m:\n  - x # last\n{indented}")),
        ("m: [] # none\n", format!("m: # none\n{block}")),
        ("m:\r\n", format!("m:\n{block}").replace('\n', "\r\n")),
        (
            "a:\n  - x\nz: 1\n",
            format!("a:\n  - x\nm:\n{indented}z: 1\n"),
        ),
        ("a: |+\n  x\n\n", format!("a: |+\n  x\n\nm:\n{block}")),
        ("m: [x]\n", format!("m: [x, {flow}]\n")),
        ("{\"a\": 1}", format!("{{\"m\": [{flow}], \"a\": 1}}")),
        ("{}", format!("{{\"m\": [{flow}]}}")),
    ] {
        let result = edited(text, |editor, root| editor.append(root, "m", &[NEW_ITEM]));
        assert_eq!(result.unwrap(), expected);
    }
}

#[test]
fn a_key_is_removed_with_its_value() {
    for (text, expected) in [
        ("a:\r\n- x\r\n# next\r\nb: 2\r\n", "# next\r\nb: 2\r\n"),
        ("{\"a\": 1, \"b\": 2}", "{\"b\": 2}"),
        ("{\n \"b\": 2,\n \"a\": [1]\n}", "{\n \"b\": 2\n}"),
        ("{a: 1}", "{}"),
    ] {
        let result = edited(text, |editor, root| editor.remove(root.get("a")));
        assert_eq!(result.unwrap(), expected);
    }
}

fn without_last_item(text: &str) -> Result<String, EditError> {
    edited(text, |editor, root| {
        editor.remove(root.get("a").items().last().unwrap())
    })
}

#[test]
fn an_item_is_removed_with_its_lines_or_its_comma() {
    for (text, expected) in [
        ("a:\n- x\n- p: 1\n  q: 2\nb: 2\n", "a:\n- x\nb: 2\n"),
        ("a:\n- x\nb: 2\n", "a: []\nb: 2\n"),
        ("a: [x, z]", "a: [x]"),
    ] {
        assert_eq!(without_last_item(text).unwrap(), expected);
    }
}

#[test]
fn comments_and_anchors_are_never_removed() {
    for text in ["a:\n- x\n- z # why\n", "a: [x, &z z]\n"] {
        let result = without_last_item(text);
        assert!(matches!(result, Err(EditError::RemovesMore)), "{text}");
    }
}

#[test]
fn a_collection_that_aliases_share_is_not_edited() {
    for text in [
        "a: &x [1, 2]\nb: *x\n",
        "b: &x [1, 2]\na: *x\n",
        "b: &x {a: [1, 2]}\n<<: *x\n",
    ] {
        let appended = edited(text, |editor, root| editor.append(root, "a", &[3]));
        for result in [appended, without_last_item(text)] {
            assert!(matches!(result, Err(EditError::ReadsDifferently)), "{text}");
        }
    }
}

#[test]
fn a_wrong_node_or_value_is_refused() {
    let absent = edited("a: 1", |editor, root| editor.set(root.get("b"), "2"));
    assert!(matches!(absent, Err(EditError::WrongNode)));

    let unclosed = edited("a: 1", |editor, root| editor.set(root.get("a"), "[2"));
    assert!(matches!(unclosed, Err(EditError::BadValue)));

    let two_values = edited("{a: 1}", |editor, root| editor.set(root.get("a"), "p,q"));
    assert!(matches!(two_values, Err(EditError::ReadsDifferently)));
}

#[test]
fn a_later_document_is_edited_in_its_file() {
    let limits = Limits::default();
    let first = Document::of("a: 1\n---\na: 2\n---\na: 3\n");
    let second = first.parse_following(&limits).unwrap().unwrap();

    let mut editor = Editor::new(&second);
    editor.set(second.root().get("a"), "7").unwrap();
    let bytes = editor.finish(&limits).unwrap();
    assert_eq!(bytes, b"a: 1\n---\na: 7\n---\na: 3\n");
}

#[test]
fn a_document_inside_a_string_is_not_edited() {
    let host = Document::of("a: '[1]'");
    let inner = Document::parse_embedded(host.root().get("a"), &Limits::default()).unwrap();

    let result = Editor::new(&inner).set(inner.root(), "2");
    assert!(matches!(result, Err(EditError::Embedded)));
}

#[test]
fn a_new_key_goes_where_the_alphabet_and_the_style_put_it() {
    for (text, expected) in [
        ("m:\n  a: 1\n  z: 2\n", "m:\n  a: 1\n  k: \"on\"\n  z: 2\n"),
        (
            "m:\r\n  z: 2 # z\r\n",
            "m:\r\n  z: 2 # z\r\n  k: \"on\"\r\n",
        ),
        ("m:\n  k: 1 # one\n", "m:\n  k: \"on\" # one\n"),
        ("m:\nz: 1\n", "m: {\"k\": \"on\"}\nz: 1\n"),
        ("a: 1", "a: 1\nm:\n  k: \"on\"\n"),
        ("{\"m\": {}}", "{\"m\": {\"k\": \"on\"}}"),
    ] {
        let result = edited(text, |editor, root| editor.put_in(root, "m", "k", "on"));
        assert_eq!(result.unwrap(), expected);
    }
}

#[test]
fn a_key_is_renamed_in_its_quotes_unless_the_name_is_taken() {
    let renamed = |text| edited(text, |editor, root| editor.rename(root.get("a"), "b"));

    assert_eq!(renamed("a: 1 # a\n").unwrap(), "b: 1 # a\n");
    assert_eq!(renamed("{\"a\": 1}").unwrap(), "{\"b\": 1}");
    assert!(matches!(renamed("a: 1\nb: 2\n"), Err(EditError::WrongNode)));
}

#[test]
fn a_field_is_removed_from_json_in_a_string_of_any_style() {
    for (text, expected) in [
        (
            "s: |\n  {\"a\": 1,\n   \"b\": \"x\"}\n",
            "s: |\n  {\"a\": 1}\n",
        ),
        (r#"s: '{"b": "x", "a": 1}'"#, r#"s: '{"a": 1}'"#),
        (
            r#"s: "{\"a\": \"y\",\n \"b\": \"x\"}""#,
            r#"s: "{\"a\": \"y\"}""#,
        ),
    ] {
        let result = edited(text, |editor, root| {
            let inner = Document::parse_embedded(root.get("s"), &Limits::default()).unwrap();
            editor.remove_inside(root.get("s"), inner.root().get("b"))
        });
        assert_eq!(result.unwrap(), expected);
    }
}
