//! Reading documents as Kubernetes does, and finding their nodes and places.

use std::sync::Arc;

use serde_json::{Value, json};

use super::Document;
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::{Error, ErrorKind};

fn try_parse(bytes: &[u8]) -> Result<Document, Error> {
    let source = Source::new("f", bytes.to_vec().into());
    Document::parse(Arc::new(source), &Limits::default())
}

impl Document {
    /// A document in a file named `f`, for tests.
    pub(crate) fn of(text: &str) -> Self {
        try_parse(text.as_bytes()).unwrap()
    }
}

fn value(text: &str) -> Value {
    let document = Document::of(text);
    assert_eq!(document.syntax_error(), None, "{text}");
    serde_json::to_value(document.root()).unwrap()
}

#[test]
fn reads_only_the_first_piece() {
    for (text, expected, follows) in [
        ("---\na: 1\n---\nb: [", json!({"a": 1}), Some(4)),
        (
            "\u{feff}--- # c\r\na: 1\r\n---\r\n# end\r\n",
            json!({"a": 1}),
            None,
        ),
        ("a: 1\n...\nb: 2\n", json!({"a": 1}), Some(3)),
        ("# licence\n---\na: 1\n", Value::Null, Some(3)),
        ("\n---\na: 1\n", Value::Null, Some(3)),
        ("---\n---\na: 1\n", Value::Null, Some(3)),
        ("# nothing", Value::Null, None),
        ("a: |\n  x", json!({"a": "x\n"}), None),
        ("{\n\t\"a\": [1]\n}", json!({"a": [1]}), None),
        (
            "a: \"x\ny\"\nb: [1,\n2]",
            json!({"a": "x y", "b": [1, 2]}),
            None,
        ),
    ] {
        assert_eq!(value(text), expected, "{text}");

        let following = Document::of(text).following_content();
        assert_eq!(following.map(|place| place.line()), follows, "{text}");
    }
}

#[test]
fn follows_kubernetes_on_keys_merges_and_tags() {
    for (text, expected) in [
        (
            "on: 1\nn: 2\n1.10: 3\n'y': 4",
            json!({"true": 1, "false": 2, "1.1": 3, "y": 4}),
        ),
        ("a: {x: 1}\na: {z: 2}", json!({"a": {"z": 2}})),
        (
            "b: &b {p: 1, q: 1}\nm: {p: 0, <<: *b, q: 2}",
            json!({"b": {"p": 1, "q": 1}, "m": {"p": 1, "q": 2}}),
        ),
        ("<<: [{p: 1}, {p: 2, q: 2}]", json!({"p": 1, "q": 2})),
        ("'<<': 1", json!({"<<": 1})),
        ("a: &k on\n*k : 1", json!({"a": true, "true": 1})),
        (
            "a: !!binary aGk=\nb: !custom 1\nc: !!str 1\nd: !!int '1'",
            json!({"a": "hi", "b": "1", "c": "1", "d": 1}),
        ),
        (r#"a: "it\'s \\' \'""#, json!({"a": r"it's \' '"})),
        ("{a:, b:}", json!({"a:": null, "b:": null})),
        (r#"a: "\\/""#, json!({"a": r"\/"})),
    ] {
        assert_eq!(value(text), expected, "{text}");
    }
}

#[test]
fn names_the_cause_and_line_of_a_syntax_error() {
    for (text, line, cause) in [
        (&b""[..], 1, "empty"),
        (b"a: 1\n--- {b: 1}\n", 2, "after `---`"),
        (b"%YAML 1.1\n---\na: 1\n", 1, "directives"),
        (b"\xFF\xFEa\0", 1, "UTF-16"),
        (b"a: 1\nb: \xE9\n", 2, "not UTF-8"),
        (b"a: 1\nb: \x07\n", 2, "control character"),
        (b"a:\n\tb: 1\n", 2, "tab"),
        (b"a:\n  b: 1\n   c: 2\n", 3, "indentation"),
        (b"a:\n  b: 1\n c: 2\n", 3, "indentation"),
        (b"a: 1\nb: 'x\nc: 2\n", 2, "never closed"),
        (b"a: 1\nb\nc: 2\n", 2, "neither"),
        (b"```yaml\na: 1\n```\n", 1, "code fence"),
        (b"a: 1\nb:\xC2\xA02\nc: 3\n", 2, "no-break space"),
        (b"a:\xC2\xA01\nb: 2\n", 1, "no-break space"),
        (b"a: .inf", 1, "JSON cannot hold"),
        (b"a: *b", 1, "no anchor"),
        (b"a: &a [*a]", 1, "contains itself"),
        (b"~: 1", 1, "null"),
        (b"a: {{ .Values.a }}", 1, "template"),
        (b"<<: 1", 1, "merges"),
        (br#"{"a": "\/"}"#, 1, "escape"),
        (br#"{"a": "\ud83d\ude00"}"#, 1, "half a character"),
        (b"a: [x?y]", 1, "`?`"),
    ] {
        let document = try_parse(text).unwrap();
        let shown = String::from_utf8_lossy(text);
        let (location, message) = document
            .syntax_error()
            .unwrap_or_else(|| panic!("{shown} parsed"));
        assert!(
            message.contains(cause) && location.line() == line,
            "{shown}: {location}: {message}"
        );
        assert!(!document.root().get("a").is_present());
    }
}

#[test]
fn an_absent_node_keeps_its_nearest_parent() {
    let document = Document::of("spec:\n  modes:\n  - type: x\n");
    let absent = document.root().fields("spec.install.strategy");
    assert!(!absent.is_present());
    assert_eq!(absent.location().to_string(), "f:1:1");
    assert_eq!(absent.path(), "spec");

    let mode = document.root().fields("SPEC.modes").items().next().unwrap();
    assert_eq!(mode.get("type").location().to_string(), "f:3:11");
    assert_eq!(mode.get("type").path(), "spec.modes[0].type");
}

#[test]
fn the_accessors_differ_as_the_guide_on_node_says() {
    let document = Document::of("spec:\n  Version: 4.10\n  replaces:\n  skips: [a, b]\n");
    let spec = document.root().field("spec");
    assert!(!spec.get("version").is_present());

    let version = document.root().fields("spec.version");
    assert_eq!(version.id(), spec.field("version").id());
    assert_eq!(version.as_str(), None);
    assert_eq!(version.str(), "");
    assert_eq!(version.text(), "4.1");
    assert_eq!(version.as_written(), Some("4.10"));

    assert!(spec.field("replaces").is_present());
    assert!(!spec.field("replaces").is_set());
    assert!(spec.field("skips").lists("a"));
    assert_eq!(spec.fields("no.such.list").items().len(), 0);
}

#[test]
fn an_alias_has_its_own_place_and_its_anchors_content() {
    let document = Document::of("a: &x [1]\nb: *x\n");
    let alias = document.root().get("b");
    assert_eq!(alias.path(), "b");
    assert_eq!(alias.location().line(), 2);

    let paths: Vec<String> = alias.items().map(|item| item.path()).collect();
    assert_eq!(paths, ["a[0]"]);
}

#[test]
fn the_greatest_spelling_of_a_field_wins() {
    let with_capital = Document::of("kind: a\nKind: b");
    assert_eq!(with_capital.root().field("kind").str(), "a");

    let with_kelvin_sign = Document::of("kind: a\n\u{212a}ind: b");
    assert_eq!(with_kelvin_sign.root().field("kind").str(), "b");
}

#[test]
fn notes_repeated_keys_in_maps_of_any_size_but_not_overridden_merges() {
    let many: String = (0..40).map(|number| format!("k{number}: 1\n")).collect();
    for text in [
        "k3: 1\nk3: 2\n<<: {k3: 3}\nk3: 4".to_owned(),
        format!("{many}k3: 2\nk3: 4"),
    ] {
        let document = Document::of(&text);
        assert_eq!(document.repeated_keys().count(), 2);
        assert_eq!(document.root().get("k3").as_i64(), Some(4));
    }
    assert_eq!(Document::of("<<: {a: 1}\na: 2").repeated_keys().count(), 0);
}

#[test]
fn places_in_embedded_json_point_into_the_file() {
    for text in [
        "a: |-\n  [\n    {\"it's\": 1,\n     \"x\": 777}\n  ]\n",
        "a: >\r\n  [{\"it's\": 1,\r\n  \"x\": 777}]\r\n",
        "a: '[{\"it''s\": 1,\n  \"x\": 777}]'\n",
        "a: \"[\\n {\\\"\\u00e9\\\": 1,\\\n  \\ \\\"x\\\": 777}]\"\n",
    ] {
        let host = Document::of(text);
        let embedded = Document::parse_embedded(host.root().get("a"), &Limits::default()).unwrap();

        let object = embedded.root().items().next().unwrap();
        let span = object.get("x").span_in_file();
        assert_eq!(&text[span], "777", "{text}");
    }
}

#[test]
fn depth_and_alias_expansion_meet_limits() {
    let mut laughs = String::from("a0: &a0 [x, x, x, x, x, x, x, x, x]\n");
    let mut tower = String::from("a0: &a0 []\n");
    for level in 1..300 {
        let below = format!("*a{}", level - 1);
        let nine_times = format!("{below}, ").repeat(9);
        laughs += &format!("a{level}: &a{level} [{nine_times}]\n");
        tower += &format!("a{level}: &a{level} [{below}]\n");
    }

    for (text, limit) in [
        ("[".repeat(100_000), "yaml-depth"),
        (tower, "yaml-depth"),
        (laughs, "yaml-nodes"),
    ] {
        let error = try_parse(text.as_bytes()).unwrap_err();
        assert_eq!(error.kind(), ErrorKind::Limit);
        assert!(
            error.to_string().contains(&format!("the limit `{limit}`")),
            "{error}"
        );
    }
}

#[test]
fn refuses_the_share_of_aliases_that_kubernetes_refuses() {
    let text = format!("a: &a [{}]\nb: [{}]", "x, ".repeat(300), "*a, ".repeat(300));
    let document = Document::of(&text);

    let (_, message) = document.syntax_error().unwrap();
    assert!(message.contains("aliases"));
}

#[test]
fn long_collections_answer_as_short_ones_do() {
    for padding in [0, 100] {
        let keys: String = (0..padding)
            .map(|number| format!("key{number}: 0, "))
            .collect();
        let items = "{name: other}, ".repeat(padding);
        let document = Document::of(&format!(
            "map: &map {{{keys}<<: {{merged: 1}}, Kind: upper, kind: lower, \u{212a}ey: kelvin}}\n\
alias: *map\n\
list: [{items}{{Name: 1.0, at: first}}, {{name: '1', at: second}}, 4.10]\n"
        ));

        let map = document.root().get("alias");
        assert_eq!(map.get("Kind").str(), "upper");
        assert_eq!(map.field("KIND").str(), "lower");
        assert_eq!(map.field("key").str(), "kelvin");
        assert_eq!(map.get("merged").as_i64(), Some(1));
        assert!(!map.get("KIND").is_present());

        let list = document.root().get("list");
        assert_eq!(
            list.item_with("name", "1").unwrap().get("at").str(),
            "first"
        );
        assert_eq!(list.items_with("name", "1").len(), 2);
        assert!(list.item_with("name", "2").is_none());
        assert!(list.lists("4.1") && !list.lists("4.10"));
    }
}
