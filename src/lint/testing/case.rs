//! The fixture with a rule's example applied to it, and what the validator finds there.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::Value;

use super::example_cluster::{NAMESPACE, answer};
use crate::base::files::{Entry, Files};
use crate::base::limits::Limits;
use crate::base::location::{Location, Source};
use crate::lint::facts::{DockerfileLabel, ExternalRun, Facts, ImageFact, PackageDirectory};
use crate::lint::report::Report;
use crate::lint::rule::Rule;
use crate::lint::rule::example::{CSV, CSV_ANNOTATIONS, EXTRA, Edit, Part};
use crate::lint::validator::Validator;
use crate::olm::bundle::{Bundle, ImageInfo, PackageManifest, Summary};
use crate::olm::catalog::split::Piece;
use crate::olm::catalog::{Catalog, Object};
use crate::olm::install::Install;
use crate::yaml::Document;

/// The fixture under edit.
pub(crate) struct Case {
    entries: BTreeMap<String, Entry>,
    image_edits: Vec<Edit>,
    dockerfile_labels: Vec<DockerfileLabel>,
    external_runs: Vec<ExternalRun>,
    other_versions: Vec<&'static str>,
    previous: Option<Bundle>,
    siblings: Vec<Bundle>,
    image_fact: Option<ImageFact>,
    catalog: Option<Catalog>,
    cluster_edits: Vec<Edit>,
    pub(crate) validator: Validator,
}

impl Case {
    pub(crate) fn new(example: &[Edit]) -> Self {
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/widget");
        let files = crate::disk::read_bundle(&fixture, Limits::default()).unwrap();
        let entries = files
            .iter()
            .map(|(path, entry)| (path.to_owned(), entry.clone()))
            .collect();
        let mut case = Self {
            entries,
            image_edits: Vec::new(),
            dockerfile_labels: Vec::new(),
            external_runs: Vec::new(),
            other_versions: Vec::new(),
            previous: None,
            siblings: Vec::new(),
            image_fact: None,
            catalog: None,
            cluster_edits: Vec::new(),
            validator: Validator::new(),
        };
        example.iter().for_each(|edit| case.apply(*edit));
        case
    }

    /// An example that selects no optional validator gets the one that its rule belongs to.
    pub(crate) fn of_rule(rule: &Rule, example: &[Edit]) -> Self {
        let mut case = Self::new(example);
        if case.validator.options.selected.is_empty() {
            case.validator
                .options
                .selected
                .extend(rule.validators().first());
        }
        case
    }

    fn apply(&mut self, edit: Edit) {
        match edit {
            Edit::Set(part, pointer, yaml) => self.edit_value(part, pointer, Some(yaml)),
            Edit::Remove(part, pointer) => self.edit_value(part, pointer, None),
            Edit::Write(path, text) => self.write(path, text.to_owned()),
            Edit::Example(spec) => self.set_example(spec),
            Edit::Delete(path) => self
                .entries
                .retain(|other, _| !Path::new(other).starts_with(path)),
            Edit::Copy(from, to) => {
                let copied = self
                    .entries
                    .iter()
                    .filter(|(path, _)| Path::new(path).starts_with(from));
                let copies: Vec<_> = copied
                    .map(|(path, entry)| (path.replacen(from, to, 1), entry.clone()))
                    .collect();
                self.entries.extend(copies);
            }
            Edit::Move(from, to) => [Edit::Copy(from, to), Edit::Delete(from)]
                .into_iter()
                .for_each(|edit| self.apply(edit)),
            Edit::RandomData(length) => {
                let mut random = fastrand::Rng::with_seed(1);
                let data: String = (0..length).map(|_| random.alphanumeric()).collect();
                self.write(
                    EXTRA.file,
                    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: data}}\ndata:\n  a: x{data}\n"),
                );
            }
            Edit::DanglingLink(path) => {
                _ = self.entries.insert(
                    path.into(),
                    Entry::Unreadable("is a link to nothing".into()),
                )
            }
            Edit::Image | Edit::Label(..) | Edit::Mode(..) | Edit::Index(_) | Edit::Artifact(_) => {
                self.image_edits.push(edit)
            }
            Edit::DockerfileLabel(key, value) => {
                let location = Location::whole_file("bundle.Dockerfile");
                self.dockerfile_labels.push(DockerfileLabel {
                    key: key.into(),
                    value: value.into(),
                    location,
                });
            }
            Edit::OperatorSdkProfile => {
                self.validator = self.validator.clone().operator_sdk_profile()
            }
            Edit::Select(selector) => {
                self.validator = self.validator.clone().select_optional(selector).unwrap()
            }
            Edit::K8sVersion(version) => self.validator.options.k8s_version = Some(version.into()),
            Edit::IndexFile(text) => {
                self.validator.options.index_file = Some((
                    "Dockerfile".into(),
                    text.map(str::to_owned).ok_or("it is absent".into()),
                ))
            }
            Edit::Categories(names) => {
                self.validator.options.categories = Some(
                    names
                        .map(|names| names.iter().map(|name| name.to_string()).collect())
                        .ok_or("it is absent".into()),
                );
            }
            Edit::External(output) => self.external_runs.push(ExternalRun {
                program: "check".into(),
                output: Ok(output.into()),
            }),
            Edit::OtherVersion(name) => self.other_versions.push(name),
            Edit::Previous(edits) => {
                let older = [
                    CSV.set("/metadata/name", "widget-operator.v1.1.0"),
                    CSV.set("/spec/version", "1.1.0"),
                    CSV.remove("/spec/replaces"),
                ];
                self.previous = Some(Self::new(&[&older, edits].concat()).bundle());
            }
            Edit::Sibling(edits) => self.siblings.push(Self::new(edits).bundle()),
            Edit::Platforms(platforms) => {
                self.image_fact = Some(ImageFact::Found(
                    platforms.iter().map(|name| name.to_string()).collect(),
                ))
            }
            Edit::RegistryAnswers(404) => self.image_fact = Some(ImageFact::Missing("404".into())),
            Edit::RegistryAnswers(401) => self.image_fact = Some(ImageFact::Denied("401".into())),
            Edit::RegistryAnswers(status) => {
                self.image_fact = Some(ImageFact::Unreachable(status.to_string()))
            }
            Edit::Catalog(document) => self.catalog = Some(catalog_with(document, "")),
            Edit::CatalogProperty(property) => self.catalog = Some(catalog_with("", property)),
            Edit::Cluster(_) | Edit::ByHand | Edit::Unserved(_) | Edit::Forbidden(_) => {
                self.cluster_edits.push(edit)
            }
            Edit::ContainerTool(tool) => self.validator.options.container_tool = Some(tool.into()),
        }
    }

    fn set_example(&mut self, spec: &str) {
        let spec = serde_json::to_value(Document::of(spec).root()).unwrap();
        let examples = serde_json::json!([{"apiVersion": "acme.example/v1", "kind": "Widget", "metadata": {"name": "sample"}, "spec": spec}]);
        self.edit_value(
            CSV_ANNOTATIONS,
            "alm-examples",
            Some(&Value::from(examples.to_string()).to_string()),
        );
    }

    fn write(&mut self, path: &str, text: String) {
        self.entries.insert(path.into(), Entry::File(text.into()));
    }

    /// JSON is YAML, so the new value is spliced in as text and keeps its spelling.
    pub(crate) fn edit_value(&mut self, part: Part, pointer: &str, yaml: Option<&str>) {
        let Entry::File(bytes) = &self.entries[part.file] else {
            panic!("{} is no file", part.file)
        };
        let mut root =
            serde_json::to_value(Document::of(str::from_utf8(bytes).unwrap()).root()).unwrap();
        let mut steps = part.steps(pointer);
        let last = steps.pop().unwrap();
        let parent = steps
            .iter()
            .fold(&mut root, |value, step| match step.parse::<usize>() {
                Ok(position) => &mut value[position],
                Err(_) => &mut value[step],
            });
        match (parent, yaml.map(|_| Value::from("@new@"))) {
            (Value::Array(items), Some(new)) if last == "-" => items.push(new),
            (Value::Array(items), Some(new)) => items[last.parse::<usize>().unwrap()] = new,
            (parent, Some(new)) => parent[last] = new,
            (parent, None) => _ = parent.as_object_mut().unwrap().remove(&last),
        }
        self.write(
            part.file,
            format!("{root:#}").replace("\"@new@\"", yaml.unwrap_or_default()),
        );
    }

    pub(crate) fn bundle(&self) -> Bundle {
        let mut files = Files::default();
        self.entries
            .iter()
            .for_each(|(path, entry)| files.insert(path, entry.clone()).unwrap());
        let bundle = Bundle::parse(files, None).unwrap();
        let mut image = ImageInfo {
            labels: bundle
                .annotations()
                .map(|found| found.labels())
                .unwrap_or_default(),
            ..ImageInfo::default()
        };
        for edit in &self.image_edits {
            match *edit {
                Edit::Label(key, Some(value)) => _ = image.labels.insert(key.into(), value.into()),
                Edit::Label(key, None) => _ = image.labels.remove(key),
                Edit::Mode(path, mode) => image.private_paths.push((path.into(), mode)),
                Edit::Index(platforms) => {
                    image.index_platforms = Some(
                        platforms
                            .iter()
                            .map(|platform| platform.to_string())
                            .collect(),
                    )
                }
                Edit::Artifact(media_type) => image.artifact_type = Some(media_type.into()),
                _ => {}
            }
        }
        if self.image_edits.is_empty() {
            bundle
        } else {
            bundle.with_image(image)
        }
    }

    fn report_on(&self, bundle: &Bundle) -> Report {
        if !self.cluster_edits.is_empty() {
            let (csv, by_hand) = (
                bundle.csv().unwrap(),
                self.cluster_edits
                    .iter()
                    .any(|edit| matches!(edit, Edit::ByHand)),
            );
            let look = |facts: &_| {
                self.validator.preflight(&Install {
                    bundle,
                    csv,
                    facts,
                    namespace: NAMESPACE,
                    by_hand,
                    kubectl: "kubectl",
                })
            };
            let fetch = |queries: &[_]| {
                Ok(queries
                    .iter()
                    .map(|query| answer(query, &self.cluster_edits, bundle))
                    .collect())
            };
            return crate::olm::install::Answers::default()
                .settle(look, fetch)
                .unwrap();
        }
        let facts_of = |fact: &ImageFact| {
            let own = |name: &str| {
                if name.contains("amd64-only") {
                    ImageFact::Found(["linux/amd64".into()].into())
                } else {
                    fact.clone()
                }
            };
            bundle
                .csv()
                .into_iter()
                .flat_map(|csv| csv.images())
                .map(|used| (used.reference.to_string(), own(&used.reference)))
                .collect()
        };
        let images = self.image_fact.as_ref().map(facts_of);
        let facts = Facts {
            dockerfile_labels: &self.dockerfile_labels,
            external_runs: &self.external_runs,
            images: images.as_ref(),
            previous: self.previous.as_ref(),
        };
        let mut report = self.validator.validate_with(bundle, facts);
        let versions = Vec::from_iter(
            self.siblings
                .iter()
                .chain([bundle])
                .filter_map(|bundle| Summary::of(bundle, "")),
        );
        self.validator
            .validate_history(&Vec::from_iter(&versions))
            .into_iter()
            .for_each(|found| report.absorb(found));
        report
    }

    pub(crate) fn report(&self) -> Report {
        if let Some(catalog) = &self.catalog {
            return self.validator.validate_catalog(catalog);
        }
        let bundle = self.bundle();
        let in_root = bundle
            .files()
            .children("")
            .filter_map(|(path, _)| Some(Source::new(path, bundle.files().file(path)?.clone())));
        let manifests: Vec<_> = in_root
            .filter_map(|source| {
                PackageManifest::recognise(
                    Document::parse(source.into(), &Limits::default()).unwrap(),
                )
            })
            .collect();
        let Some((manifest, rivals)) = manifests.split_first() else {
            return self.report_on(&bundle);
        };
        let own = Summary::of(&bundle, "").unwrap();
        let others = self.other_versions.iter().map(|name| Summary {
            name: name.to_string(),
            replaces: None,
            ..own.clone()
        });
        let versions: Vec<Summary> = others.chain([own.clone()]).collect();
        self.validator.validate_package(&PackageDirectory {
            manifest,
            rivals,
            versions: &versions,
            is_incomplete: false,
        })
    }
}

fn catalog_with(document: &str, property: &str) -> Catalog {
    let entries = "{name: widget.v1}, {name: widget.v2, replaces: widget.v1}, {name: widget.v3, replaces: widget.v2}";
    let bundles = (1..=3).map(|major| {
        let version = format!("{{type: olm.package, value: {{packageName: widget, version: {major}.0.0}}}}");
        format!("{{schema: olm.bundle, package: widget, name: widget.v{major}, image: registry.example/widget, properties: [{version}, {property}]}}")
    });
    let others = [
        "{schema: olm.package, name: widget, defaultChannel: stable}".to_owned(),
        format!("{{schema: olm.channel, package: widget, name: stable, entries: [{entries}]}}"),
    ];
    let mut catalog = Catalog::default();
    for text in bundles.chain(others).chain([format!("{document}\n")]) {
        let piece = Piece {
            bytes: text.into(),
            offset: 0,
            lines_before: 0,
            is_json: false,
        };
        let (object, faults) = Object::read("catalog.yaml", 0, piece, &Limits::default()).unwrap();
        catalog.objects.extend(object);
        catalog.faults.extend(faults);
    }
    catalog
}

/// Collects the JSON pointer of everything below `value`.
pub(crate) fn pointers(value: &Value, prefix: &str, found: &mut Vec<String>) {
    let children: Vec<(String, &Value)> = match value {
        Value::Object(map) => map
            .iter()
            .map(|(key, child)| (key.replace('/', "~1"), child))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(position, child)| (position.to_string(), child))
            .collect(),
        _ => Vec::new(),
    };
    for (step, child) in children {
        found.push(format!("{prefix}/{step}"));
        pointers(child, &format!("{prefix}/{step}"), found);
    }
}
