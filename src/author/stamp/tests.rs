//! Stamping CSVs of each shape.

use super::{CsvStamp, ImageChoice, stamp_csv};
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::olm::bundle::{Csv, Manifest};

const TWO_CONTAINERS: &str = "\
metadata:
  annotations:
    containerImage: h.io/app:1
spec:
  relatedImages:
  - {name: app, image: 'h.io/app:1'}
  - {name: db, image: 'h.io/db:1'}
  install:
    spec:
      deployments:
      - name: app
        spec:
          template:
            spec:
              containers:
              - name: proxy
                image: h.io/proxy:1
              - name: manager
                image: h.io/app:1
                env:
                - name: RELATED_IMAGE_DB
                  value: h.io/db:1
                - name: POD
                  valueFrom: {fieldRef: {fieldPath: metadata.name}}
";

fn stamped(text: &str, stamp: &CsvStamp) -> Result<String> {
    let limits = Limits::default();
    let manifest = Manifest::parse("csv.yaml", text.to_owned().into(), &limits)?;
    let bytes = stamp_csv(Csv::new(&manifest), stamp, &limits)?;
    Ok(String::from_utf8(bytes).unwrap())
}

fn image(container: Option<&str>, image: &str) -> CsvStamp {
    let choice = ImageChoice {
        container: container.map(str::to_owned),
        image: image.to_owned(),
    };
    CsvStamp {
        images: vec![choice],
        ..CsvStamp::default()
    }
}

fn variable(name: &str, value: &str) -> CsvStamp {
    CsvStamp {
        variables: vec![(name.to_owned(), value.to_owned())],
        ..CsvStamp::default()
    }
}

#[test]
fn the_name_keeps_its_form_with_a_new_version() {
    for (name, version, expected) in [
        ("app.v1.0.0", "1.0.0", "app.v2.0.0-b.1"),
        ("app.1.0.0", "1.0.0", "app.2.0.0-b.1"),
        ("app-v1.0.0", "1.0.0", "app-v2.0.0-b.1"),
        ("app.v11.0.0", "1.0.0", "app.v2.0.0-b.1"),
        ("my.app.vX.Y.Z", "0.0.0", "my.app.v2.0.0-b.1"),
        ("app", "1.0", "app.v2.0.0-b.1"),
    ] {
        let csv =
            |name, version| format!("metadata:\n  name: {name}\nspec:\n  version: {version}\n");
        let stamp = CsvStamp {
            version: Some("2.0.0+B.1".to_owned()),
            ..CsvStamp::default()
        };
        let result = stamped(&csv(name, version), &stamp).unwrap();
        assert_eq!(result, csv(expected, "2.0.0+B.1"));
    }
}

#[test]
fn an_image_changes_wherever_it_stands_for_that_container() {
    for (container, old) in [("manager", "h.io/app:1"), ("app/proxy", "h.io/proxy:1")] {
        let result = stamped(TWO_CONTAINERS, &image(Some(container), "h.io/new:2"));
        assert_eq!(result.unwrap(), TWO_CONTAINERS.replace(old, "h.io/new:2"));
    }
}

#[test]
fn an_image_that_is_still_run_stays_among_the_related_ones() {
    let shared = TWO_CONTAINERS.replace("h.io/proxy:1", "h.io/app:1");
    let result = stamped(&shared, &image(Some("proxy"), "h.io/proxy:1")).unwrap();

    let added = "  - name: proxy\n    image: h.io/proxy:1\n  install:";
    assert_eq!(result, TWO_CONTAINERS.replace("  install:", added));
}

#[test]
fn a_container_must_be_named_where_there_are_several() {
    for container in [None, Some("absent")] {
        let error = stamped(TWO_CONTAINERS, &image(container, "h.io/new:2")).unwrap_err();
        assert!(error.message().ends_with("`app/proxy` and `app/manager`"));
    }
}

#[test]
fn a_variable_is_changed_or_added_but_never_loses_its_source() {
    let changed = stamped(TWO_CONTAINERS, &variable("RELATED_IMAGE_DB", "h.io/db:2"));
    assert_eq!(changed.unwrap(), TWO_CONTAINERS.replace("db:1", "db:2"));

    let added = stamped(TWO_CONTAINERS, &variable("DEBUG", "true")).unwrap();
    let lines = "                - name: DEBUG\n                  value: \"true\"\n";
    assert_eq!(added, format!("{TWO_CONTAINERS}{lines}"));

    let error = stamped(TWO_CONTAINERS, &variable("POD", "a")).unwrap_err();
    assert!(error.message().contains("`valueFrom`"));
}
