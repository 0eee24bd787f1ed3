use super::*;

fn parse(version: &str, rest: &str, parts: UnsupportedParts) -> Result<ImageSet, Vec<String>> {
    let text = format!("kind: {KIND}\napiVersion: {version}\n{rest}");
    ImageSet::parse("set.yaml", text, parts, &Limits::default())
        .map_err(|errors| errors.iter().map(|it| it.message().to_owned()).collect())
}

fn with_operator(version: &str, fields: &str) -> Result<CatalogRequest, Vec<String>> {
    let rest = format!("mirror: {{operators: [{{catalog: 'q.io/team/index:v1', {fields}}}]}}");
    let mut set = parse(version, &rest, UnsupportedParts::Refuse)?;
    Ok(set.catalogs.remove(0).request)
}

#[track_caller]
fn assert_refused_once(outcome: Result<CatalogRequest, Vec<String>>, words: &str) {
    let refusals = outcome.unwrap_err();
    assert_eq!(refusals.len(), 1, "{refusals:?}");
    assert!(refusals[0].contains(words), "{refusals:?}");
}

#[test]
fn every_fault_is_named_in_the_order_of_the_file() {
    let rest = "mirror:
  additionalImages: [{name: 'Not An Image'}]
  blockedImages: [{name: '*'}]
  operators:
  - full: maybe
    packages:
    - {name: a, minVersion: new}
    - {name: a}
    - b
  helm: {local: [{name: chart}]}
archiveSize: 4G
";

    let refusals = parse(API_VERSION, rest, UnsupportedParts::Refuse)
        .err()
        .unwrap();

    let lines: Vec<&str> = refusals
        .iter()
        .map(|it| it.split(':').nth(1).unwrap())
        .collect();
    assert_eq!(lines.join(" "), "4 5 7 7 9 10 11 12 13", "{refusals:#?}");
}

#[test]
fn skipping_does_not_cover_a_key_that_changes_what_is_selected() {
    let rest = "mirror: {operators: [{catalog: q.io/a, packages: [{name: a, minBundle: a.v1}]}]}";

    let refusals = parse(API_VERSION, rest, UnsupportedParts::Skip)
        .err()
        .unwrap();

    assert!(refusals[0].contains("minBundle"), "{refusals:?}");
}

#[test]
fn an_archive_size_is_in_gibibytes() {
    let size_of = |text: &str| {
        let rest = format!("archiveSize: {text}\nmirror: {{additionalImages: [{{name: q.io/a}}]}}");
        parse(API_VERSION, &rest, UnsupportedParts::Refuse).map(|set| set.archive_size)
    };

    assert_eq!(size_of("4"), Ok(Some(4 << 30)));
    assert_eq!(size_of("'4'"), Ok(Some(4 << 30)));
    assert_eq!(size_of("0"), Ok(None));
    for text in ["-1", "1.5", "4G", "[4]", "99999999999999"] {
        assert!(size_of(text).is_err(), "{text}");
    }
}

#[test]
fn keys_are_read_whatever_their_case_but_only_once() {
    let request = with_operator(API_VERSION, "TargetTag: v2").unwrap();
    assert_eq!(request.tag.as_deref(), Some("v2"));

    let twice = with_operator(API_VERSION, "targetTag: v2, targettag: v3");
    assert_refused_once(twice, "appears twice");
}

#[test]
fn a_channel_may_stand_twice_only_with_the_same_versions() {
    let same = "packages: [{name: a, channels: [{name: s}, {name: s}]}]";
    let request = with_operator(API_VERSION, same).unwrap();
    assert_eq!(request.filter.packages[0].channels.len(), 1);

    let different = "packages: [{name: a, channels: [{name: s}, {name: s, minVersion: 3}]}]";
    assert_refused_once(with_operator(API_VERSION, different), "`s` appears twice");
}

#[test]
fn a_range_that_holds_nothing_is_refused() {
    let reversed = "packages: [{name: a, minVersion: 2.0.0, maxVersion: 1.9.0}]";
    assert_refused_once(with_operator(API_VERSION, reversed), "is above");

    let within_short = "packages: [{name: a, minVersion: 1.1.5, maxVersion: 1.1}]";
    assert!(with_operator(API_VERSION, within_short).is_ok());
}

#[test]
fn the_older_version_is_read_where_it_means_the_same() {
    let renamed = with_operator(OLDER_API_VERSION, "targetName: ours").unwrap();
    assert_eq!(renamed.path.as_deref(), Some("team/ours"));

    let full = "full: true, packages: [{name: a, minVersion: 1.0.0}]";
    assert!(with_operator(OLDER_API_VERSION, full).is_ok());

    let beside = "packages: [{name: a, minVersion: 1.0.0, channels: [{name: s}]}]";
    assert!(with_operator(API_VERSION, beside).is_ok());
    assert_refused_once(with_operator(OLDER_API_VERSION, beside), "in v1alpha2");
}
