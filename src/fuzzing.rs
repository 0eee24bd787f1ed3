//! What must hold for any input. Property tests and the fuzzer in `.fuzz` both call these.

use std::sync::Arc;

use serde::de::IgnoredAny;

use crate::author::dockerfile;
use crate::author::pin;
use crate::base::files::{self, Entry, Files};
use crate::base::go::range::Range;
use crate::base::go::{email, time, url, version};
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::base::reference::Reference;
use crate::kube::selector::Selector;
use crate::lint::config::Config;
use crate::oci::image::{Flattener, sha256};
use crate::olm::bundle::{Csv, Manifest};
use crate::olm::catalog::split::{Piece, Pieces};
use crate::olm::catalog::write::{self, Changes};
use crate::olm::catalog::{Catalog, Filter, Object, PackageFilter, Versions, entry};
use crate::olm::install::footprint;
use crate::olm::upgrade::{Side, Upgrade};
use crate::workflow::mirror::formats::{ImageSet, list};
use crate::yaml::{Document, Node};
use crate::{Bundle, Validator};

fn small_limits() -> Limits {
    let mut limits = Limits::default();
    for setting in [
        "bundle-bytes=1M",
        "files=200",
        "yaml-nodes=20K",
        "yaml-depth=64",
    ] {
        assert!(limits.set(setting).is_ok());
    }
    limits
}

/// A reference reads back from its own display.
pub fn reference(bytes: &[u8]) {
    if let Ok(reference) = Reference::parse(&String::from_utf8_lossy(bytes)) {
        assert_eq!(Reference::parse(&reference.to_string()), Ok(reference));
    }
}

/// A range means the same when it is joined to itself, and the other small parsers do not panic.
pub fn range(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    if let (Ok(range), Ok(twice)) = (
        Range::parse(&text),
        Range::parse(&format!("{text} || {text}")),
    ) {
        let versions = ["0.0.0", "1.0.0-0", "1.2.3", "2.0.0"]
            .into_iter()
            .filter_map(version::strict);
        versions.for_each(|version| assert_eq!(range.contains(&version), twice.contains(&version)));
    }
    let _ = (
        version::lenient(&text),
        email::is_address(&text),
        url::Url::parse(&text),
        time::parse_timestamp(&text),
    );
    let _ = (
        crate::kube::quantity::Quantity::parse(&text),
        crate::kube::cel::constraint_type(&text),
    );
}

/// A further term never makes a selector match more.
pub fn selector(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    if let (Ok(selector), Ok(narrower)) = (
        Selector::parse(&text),
        Selector::parse(&format!("{text},a")),
    ) {
        for labels in [&[][..], &[("a", "1")], &[("a", "b"), ("b", "2")]] {
            assert!(selector.matches(labels) || !narrower.matches(labels));
        }
    }
}

/// Every place is inside the file, and no rule panics on the text, in whichever role.
pub fn yaml(bytes: &[u8]) {
    fn visit(node: Node<'_>, lines: usize) {
        assert!(
            (1..=lines).contains(&node.location().line()),
            "{}",
            node.path()
        );
        node.items()
            .chain(node.entries().map(|(_, value)| value))
            .for_each(|child| visit(child, lines));
    }
    let Ok(document) = Document::parse(
        Arc::new(Source::new("f", bytes.to_vec().into())),
        &small_limits(),
    ) else {
        return;
    };
    assert!(document.syntax_error().is_some() != document.root().is_present());
    visit(
        document.root(),
        1 + bytes
            .iter()
            .filter(|byte| matches!(byte, b'\n' | b'\r'))
            .count(),
    );
    let mut files = Files::new(small_limits());
    let inserted = [
        "manifests/f",
        "metadata/annotations.yaml",
        "metadata/dependencies.yaml",
    ]
    .iter()
    .try_for_each(|path| files.insert(path, Entry::File(bytes.to_vec().into())));
    if let (Ok(bundle), Ok(validator)) = (
        inserted.and_then(|()| Bundle::parse(files, None)),
        Validator::new().select_optional("name"),
    ) {
        assert!(
            validator
                .validate(&bundle)
                .findings()
                .iter()
                .all(|finding| !finding.message().is_empty())
        );
        if let Some(side) = Side::of(&bundle) {
            assert_eq!(Upgrade::new(side, side).changes().len(), 0);
            let _ = (
                entry::render(&bundle, "localhost/bundle", true),
                footprint::expected(&bundle, side.csv, "a"),
            );
            pinning_settles(side.csv);
        }
    }
}

/// Whatever `pin` agrees to write, a second run leaves alone.
fn pinning_settles(csv: Csv<'_>) {
    let Ok(unpinned) = pin::unpinned(csv) else {
        return;
    };
    let pins = unpinned
        .into_keys()
        .map(|image| (image.clone(), pin::with_digest(&image, &sha256(b""))))
        .collect();
    if let Ok(once) = pin::apply(csv, &pins, &small_limits())
        && let Ok(edited) = Manifest::parse("f", once.bytes.clone().into(), &small_limits())
    {
        assert!(
            pin::apply(Csv::new(&edited), &pins, &small_limits())
                .is_ok_and(|twice| twice.bytes == once.bytes)
        );
    }
}

/// Skimming finds the objects that reading does, and whatever is chosen of them can be written.
pub fn catalog(bytes: &[u8]) {
    let (limits, mut catalog, mut texts) = (small_limits(), Catalog::default(), Vec::new());
    for piece in Pieces::new(bytes, 1 << 20)
        .into_iter()
        .flat_map(Pieces::each)
        .flatten()
    {
        let copy = || Piece {
            bytes: piece.bytes.clone(),
            ..piece
        };
        let (Ok((object, faults)), Ok((skimmed, _))) = (
            Object::read("f", 0, copy(), &limits),
            Object::skim("f", 0, copy(), &limits),
        ) else {
            return;
        };
        assert!(
            object
                .iter()
                .all(|object| skimmed.iter().any(|other| other.order() == object.order()))
        );
        texts.extend(object.is_some().then_some(piece.bytes));
        catalog.objects.extend(object);
        catalog.faults.extend(faults);
    }
    Validator::new().validate_catalog(&catalog);
    let versions = Versions {
        least: version::strict("1.0.0"),
        most: version::strict("2.0.0"),
    };
    let in_range = Filter {
        others: PackageFilter {
            versions,
            ..PackageFilter::default()
        },
        ..Filter::default()
    };
    for filter in [
        Filter {
            heads_only: true,
            ..Filter::default()
        },
        in_range,
    ] {
        let Ok(choice) = filter.choose(&catalog.packages()) else {
            continue;
        };
        for (object, text) in catalog
            .objects
            .iter()
            .zip(&texts)
            .filter(|(object, _)| choice.keeps(object))
        {
            let written = write::object(
                object,
                text.clone(),
                Changes {
                    choice: Some(&choice),
                    migrates: true,
                },
                &limits,
            );
            assert!(written.is_ok_and(|json| {
                json.is_none_or(|json| serde_json::from_str::<IgnoredAny>(&json).is_ok())
            }));
        }
    }
}

/// No Dockerfile, configuration or list causes a panic.
pub fn authored(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);
    let _ = (
        dockerfile::labels("f", &text),
        Config::parse("f", &text),
        list::parse("f", &text),
    );
    let _ = ImageSet::parse("f", text.into_owned(), &small_limits());
}

/// Whatever a layer holds, the result has clean paths, no whiteouts, and a directory above each entry.
pub fn layer(bytes: &[u8]) {
    let mut flattener = Flattener::new(small_limits());
    let Ok((files, _)) = flattener
        .apply(bytes)
        .and_then(|()| flattener.apply(bytes))
        .and_then(|()| flattener.finish())
    else {
        return;
    };
    for (path, _) in files.iter() {
        assert_eq!(files::clean(path).as_deref(), Some(path));
        assert!(
            !files::file_name(path).starts_with(".wh.") && files.is_directory(files::parent(path)),
            "{path}"
        );
    }
}

#[cfg(test)]
mod tests {
    use proptest::collection::{btree_map, vec};
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::Value;

    use super::*;
    use crate::oci::image::{BuildOptions, Image};

    fn json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i64>().prop_map(Value::from),
            "[ -~é\n\t]{0,8}".prop_map(Value::from)
        ];
        leaf.prop_recursive(4, 30, 4, |inner| {
            prop_oneof![
                vec(inner.clone(), 0..4).prop_map(Value::from),
                btree_map("[a-z<:]{0,3}", inner, 0..4).prop_map(Value::from_iter)
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 500, ..ProptestConfig::default() })]

        #[test]
        fn references(text in r"((docker\.io|a\.B:1|localhost|\[::1\])/)?([a-b0._-]{1,3}/){0,2}[a-b]{1,3}(:[aA.+-]{0,3})?(@sha256:[0a]{63,64})?") {
            reference(text.as_bytes());
        }

        #[test]
        fn ranges(text in r"(([<>=!^]{0,2} ?[0-2]\.[0-2x](\.[0-3x])?(-a)?|\|\||-) ){1,4}") {
            range(text.as_bytes());
        }

        #[test]
        fn selectors(text in r"(!?[ab]( ?(=|!=|>|<) ?[1b]?| (not)?in \([1b,]{0,3}\))?,?){0,3}") {
            selector(text.as_bytes());
        }

        #[test]
        fn yaml_like_text(text in r#"( {0,2}(- |kind: |a: |<<: |---|\? |&a |\*a|[\[\]{},"'|>#\\é]|1|\n|\r\n)){0,20}"#) {
            yaml(text.as_bytes());
        }

        #[test]
        fn catalogs(text in r"(---\nschema: olm\.(package|channel|bundle)\npackage: a\nname: [ab]\ndefaultChannel: a\n(entries: \[(\{name: [ab], (replaces: [ab]|skips: \[[ab]\])\},){0,3}\]\n)?){0,6}") {
            catalog(text.as_bytes());
        }

        #[test]
        fn authored_files(text in r#"((FROM scratch|LABEL |ARG |allow|kind: |a|[=$\{\}\[\]"'\\é ])*\n){0,4}"#) {
            authored(text.as_bytes());
        }

        #[test]
        fn json_reads_back_as_itself(value in json()) {
            for text in [format!("{value}"), format!("{value:#}")] {
                prop_assert_eq!(&serde_json::to_value(Document::of(&text).root()).unwrap(), &value);
            }
        }

        #[test]
        fn layers(entries in vec(r"/?((a|b|\.\.|\.wh\.a)/){0,2}(a|b|\.wh\.a|\.wh\.\.wh\.\.opq)(/|=1|[-=]>/?((a|b|\.\.|\.wh\.a)/){0,2}[ab])", 0..6)) {
            layer(&crate::oci::image::test_layer(&entries));
        }

        #[test]
        fn build_then_unpack_returns_every_byte(content in btree_map(r"(manifests|metadata)/(d/){0,2}[a-cé ]{1,120}\.f", vec(any::<u8>(), 0..600), 1..5)) {
            let bundle = Bundle::from_files(content.clone()).unwrap();
            let image = Image::from_files(bundle.files(), &BuildOptions::default()).unwrap();
            let mut flattener = Flattener::new(Limits::default());
            flattener.apply(&image.blobs[0].1[..]).unwrap();
            let (files, private) = flattener.finish().unwrap();
            prop_assert!(files.iter().eq(bundle.files().iter()) && private.is_empty());
        }
    }
}
