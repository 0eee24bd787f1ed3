//! What must hold for any input. Property tests and the fuzzer in `.fuzz` both call these.
//!
//! Each public function takes any bytes, and panics if what its comment says is not so. Where a
//! result is dropped, all that is asked is that the call does not panic.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::de::IgnoredAny;

use crate::author::{dockerfile, pin};
use crate::base::error::Result;
use crate::base::files::{self, Entry, Files};
use crate::base::go::range::Range;
use crate::base::go::{email, time, url, version};
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::base::reference::Reference;
use crate::kube::cel;
use crate::kube::quantity::Quantity;
use crate::kube::selector::Selector;
use crate::lint::config::Config;
use crate::lint::validator::Subject;
use crate::oci::image::{Flattener, sha256};
use crate::olm::bundle::{Csv, Manifest};
use crate::olm::catalog::split::Pieces;
use crate::olm::catalog::write::Migration;
use crate::olm::catalog::{CatalogFilter, CatalogOutline, ReadDepth, Versions};
use crate::olm::install::v0::footprint;
use crate::olm::upgrade::{Side, Upgrade};
use crate::workflow::mirror::formats::{ImageSet, UnsupportedParts, list};
use crate::yaml::{Document, Node};
use crate::{Bundle, Validator};

/// Limits that keep each run short.
fn small_limits() -> Limits {
    let mut limits = Limits::default();
    for setting in [
        "bundle-bytes=1M",
        "files=200",
        "yaml-nodes=20K",
        "yaml-depth=64",
    ] {
        limits.set(setting).unwrap();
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

    if let Ok(once) = Range::parse(&text)
        && let Ok(twice) = Range::parse(&format!("{text} || {text}"))
    {
        for written in ["0.0.0", "1.0.0-0", "1.2.3", "2.0.0"] {
            let version = version::strict(written).unwrap();
            assert_eq!(once.contains(&version), twice.contains(&version));
        }
    }

    let _ = version::lenient(&text);
    let _ = email::is_address(&text);
    let _ = url::Url::parse(&text);
    let _ = time::parse_timestamp(&text);
    let _ = Quantity::parse(&text);
    let _ = cel::constraint_type(&text);
}

/// A further term never makes a selector match more.
pub fn selector(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);

    if let Ok(selector) = Selector::parse(&text)
        && let Ok(narrower) = Selector::parse(&format!("{text},a"))
    {
        for labels in [&[][..], &[("a", "1")], &[("a", "b"), ("b", "2")]] {
            assert!(selector.matches(labels) || !narrower.matches(labels));
        }
    }
}

/// Every place is inside the file, and no rule panics on the text, in whichever role.
pub fn yaml(bytes: &[u8]) {
    let source = Arc::new(Source::new("f", bytes.to_vec().into()));
    let Ok(document) = Document::parse(source, &small_limits()) else {
        return;
    };
    assert!(document.syntax_error().is_some() != document.root().is_present());

    let line_breaks = memchr::memchr2_iter(b'\n', b'\r', bytes).count();
    assert_places_within(document.root(), line_breaks + 1);

    if let Ok(bundle) = bundle_with_each_file(bytes) {
        exercise_bundle(&bundle);
    }
}

fn assert_places_within(node: Node<'_>, lines: usize) {
    let line = node.location().line();
    assert!((1..=lines).contains(&line), "{}", node.path());

    for child in node.children() {
        assert_places_within(child, lines);
    }
}

/// A bundle whose manifest, annotations and dependencies are all these bytes.
fn bundle_with_each_file(bytes: &[u8]) -> Result<Bundle> {
    let mut files = Files::new(small_limits());
    for path in [
        "manifests/f",
        "metadata/annotations.yaml",
        "metadata/dependencies.yaml",
    ] {
        files.insert(path, Entry::File(bytes.to_vec().into()))?;
    }
    Bundle::parse(files, None)
}

/// Every finding has words, and a bundle does not differ from itself.
fn exercise_bundle(bundle: &Bundle) {
    let validator = Validator::new().select_optional("name").unwrap();
    for finding in validator.validate(bundle).findings() {
        assert!(!finding.message().is_empty());
    }

    let Some(side) = Side::of(bundle) else {
        return;
    };
    assert_eq!(Upgrade::new(side, side).changes().len(), 0);

    let _ = bundle.render(Some("localhost/bundle"), Migration::CsvMetadata);
    let _ = footprint::expected(bundle, side.csv, "a");
    assert_pinning_settles(side.csv);
}

/// Whatever `pin` agrees to write, a second run leaves alone.
fn assert_pinning_settles(csv: Csv<'_>) {
    let limits = small_limits();
    let Ok(unpinned) = pin::unpinned(csv) else {
        return;
    };

    let mut pins = BTreeMap::new();
    for written in unpinned.into_keys() {
        let pinned = pin::with_digest(&written, &sha256(b""));
        pins.insert(written, pinned);
    }

    if let Ok(once) = pin::apply(csv, &pins, &limits)
        && let Ok(edited) = Manifest::parse("f", once.bytes.clone().into(), &limits)
    {
        let twice = pin::apply(Csv::new(&edited), &pins, &limits).unwrap();
        assert_eq!(twice.bytes, once.bytes);
    }
}

/// Skimming finds the objects that reading does, and whatever is chosen of them can be written.
pub fn catalog(bytes: &[u8]) {
    let Some(outline) = read_catalog(bytes, ReadDepth::Thorough) else {
        return;
    };
    let Some(skimmed) = read_catalog(bytes, ReadDepth::Skimming) else {
        return;
    };
    for object in &outline.objects {
        let mut candidates = skimmed.objects.iter();
        assert!(candidates.any(|other| other.order() == object.order()));
    }

    let _ = Validator::new().run(&Subject::catalog(&outline));

    let in_range = CatalogFilter {
        versions: Versions {
            skips_prereleases: false,
            least: version::strict("1.0.0"),
            most: version::strict("2.0.0"),
        },
        ..CatalogFilter::new()
    };
    for filter in [CatalogFilter::new().heads_only(), in_range] {
        if let Ok(choice) = filter.choose(&outline.packages()) {
            assert_each_object_is_written(&outline.narrowed(&choice), bytes);
        }
    }
}

/// `None` at a limit.
fn read_catalog(file: &[u8], depth: ReadDepth) -> Option<CatalogOutline> {
    const LONGEST_PIECE: usize = 1 << 20;

    let mut outline = CatalogOutline::default();
    for piece in Pieces::new(file, LONGEST_PIECE).ok()?.each() {
        let piece = piece.ok()?;
        outline.add_piece("f", piece, depth, &small_limits()).ok()?;
    }
    Some(outline)
}

fn assert_each_object_is_written(outline: &CatalogOutline, file: &[u8]) {
    for object in &outline.objects {
        let range = &object.extent.bytes;
        let text = file[range.start as usize..range.end as usize].to_vec();

        let json = object.to_json(text, Migration::CsvMetadata, &small_limits());
        assert!(serde_json::from_str::<IgnoredAny>(json.unwrap().get()).is_ok());
    }
}

/// No Dockerfile, configuration or list causes a panic.
pub fn authored(bytes: &[u8]) {
    let text = String::from_utf8_lossy(bytes);

    let _ = dockerfile::labels("f", &text);
    let _ = Config::parse("f", &text);
    let _ = list::parse("f", &text);
    let _ = ImageSet::parse(
        "f",
        text.into_owned(),
        UnsupportedParts::Skip,
        &small_limits(),
    );
}

/// Whatever a layer holds, the result has clean paths, no whiteouts, and a directory above each
/// entry.
pub fn layer(bytes: &[u8]) {
    let Ok(files) = flatten_twice(bytes) else {
        return;
    };

    for (path, _) in files.iter() {
        assert_eq!(files::clean(path).as_deref(), Some(path));
        assert!(!files::file_name(path).starts_with(".wh."), "{path}");
        assert!(files.is_directory(files::parent(path)), "{path}");
    }
}

/// The second time, the layer's whiteouts have something to hide.
fn flatten_twice(layer: &[u8]) -> Result<Files> {
    let mut flattener = Flattener::new(small_limits());
    flattener.apply(layer)?;
    flattener.apply(layer)?;
    Ok(flattener.into_files()?.files)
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

    /// The same cases in every run, so that a failure is no accident of the day.
    fn config() -> ProptestConfig {
        ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            cases: 500,
            ..ProptestConfig::default()
        }
    }

    /// The files of a bundle, with any bytes and with names long enough to strain a tar header.
    fn bundle_files() -> impl Strategy<Value = BTreeMap<String, Vec<u8>>> {
        let path = r"(manifests|metadata)/(d/){0,2}[a-cé ]{1,120}\.f";
        btree_map(path, vec(any::<u8>(), 0..600), 1..5)
    }

    // Each pattern gives text that is near enough to its format to get past the first checks.
    const REFERENCE: &str = concat!(
        r"((docker\.io|a\.B:1|localhost|\[::1\])/)?",
        r"([a-b0._-]{1,3}/){0,2}[a-b]{1,3}",
        r"(:[aA.+-]{0,3})?(@sha256:[0a]{63,64})?",
    );
    const RANGE: &str = r"(([<>=!^]{0,2} ?[0-2]\.[0-2x](\.[0-3x])?(-a)?|\|\||-) ){1,4}";
    const SELECTOR: &str = r"(!?[ab]( ?(=|!=|>|<) ?[1b]?| (not)?in \([1b,]{0,3}\))?,?){0,3}";
    const YAML: &str =
        r#"( {0,2}(- |kind: |a: |<<: |---|\? |&a |\*a|[\[\]{},"'|>#\\é]|1|\n|\r\n)){0,20}"#;
    const CATALOG: &str = concat!(
        r"(---\nschema: olm\.(package|channel|bundle)\n",
        r"package: a\nname: [ab]\ndefaultChannel: a\n",
        r"(entries: \[(\{name: [ab], (replaces: [ab]|skips: \[[ab]\])\},){0,3}\]\n)?){0,6}",
    );
    const AUTHORED: &str =
        r#"((FROM scratch|LABEL |ARG |allow|kind: |a|[=$\{\}\[\]"'\\é ])*\n){0,4}"#;
    const LAYER_ENTRY: &str = concat!(
        r"/?((a|b|\.\.|\.wh\.a)/){0,2}(a|b|\.wh\.a|\.wh\.\.wh\.\.opq)",
        r"(/|=1|[-=]>/?((a|b|\.\.|\.wh\.a)/){0,2}[ab])",
    );

    proptest! {
        #![proptest_config(config())]

        #[test]
        fn references(text in REFERENCE) {
            reference(text.as_bytes());
        }

        #[test]
        fn ranges(text in RANGE) {
            range(text.as_bytes());
        }

        #[test]
        fn selectors(text in SELECTOR) {
            selector(text.as_bytes());
        }

        #[test]
        fn yaml_like_text(text in YAML) {
            yaml(text.as_bytes());
        }

        #[test]
        fn catalogs(text in CATALOG) {
            catalog(text.as_bytes());
        }

        #[test]
        fn authored_files(text in AUTHORED) {
            authored(text.as_bytes());
        }

        #[test]
        fn json_reads_back_as_itself(value in json()) {
            for text in [format!("{value}"), format!("{value:#}")] {
                let read = serde_json::to_value(Document::of(&text).root()).unwrap();
                prop_assert_eq!(&read, &value);
            }
        }

        #[test]
        fn layers(entries in vec(LAYER_ENTRY, 0..6)) {
            layer(&crate::oci::image::test_layer(&entries));
        }

        #[test]
        fn build_then_unpack_returns_every_byte(content in bundle_files()) {
            let bundle = Bundle::from_files(content).unwrap();
            let image = Image::from_files(bundle.files(), &BuildOptions::default()).unwrap();

            let mut flattener = Flattener::new(Limits::default());
            flattener.apply(&image.blobs[0].1[..]).unwrap();
            let unpacked = flattener.into_files().unwrap();

            prop_assert!(unpacked.files.iter().eq(bundle.files().iter()));
            prop_assert!(unpacked.private_paths.is_empty());
        }
    }
}
