//! The fixture with a rule's example applied to it, and what the validator finds there.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::{Value, json};

use super::cluster::{ExampleCluster, NAMESPACE};
use super::{catalog, pointer};
use crate::base::files::{Entry, Files};
use crate::base::limits::Limits;
use crate::base::location::{Location, Source};
use crate::lint::facts::{
    DockerfileLabel, ExternalRun, Facts, ImageFact, ImageFacts, PackageDirectory,
};
use crate::lint::report::Report;
use crate::lint::rule::IndexFile;
use crate::lint::rule::Rule;
use crate::lint::rule::example::{CSV, CSV_ANNOTATIONS, EXTRA, Edit, Part};
use crate::lint::validator::{Subject, Validator};
use crate::olm::bundle::PrivatePath;
use crate::olm::bundle::{Bundle, ImageInfo, PackageManifest, Summary};
use crate::olm::catalog::CatalogOutline;
use crate::olm::catalog::template::Template;
use crate::olm::install::{Answers, Install};
use crate::yaml::Document;

/// Why a file that an option names cannot be read.
const ABSENT: &str = "it is absent";

/// The fixture under edit.
#[derive(Default)]
pub(crate) struct Case {
    entries: BTreeMap<String, Entry>,
    /// Applied once the files are final, since an image's labels come from them.
    image_edits: Vec<Edit>,
    dockerfile_labels: Vec<DockerfileLabel>,
    external_runs: Vec<ExternalRun>,
    other_versions: Vec<&'static str>,
    pub(super) previous: Option<Bundle>,
    siblings: Vec<Bundle>,
    /// What registries say of every image.
    image_fact: Option<ImageFact>,
    catalog: Option<CatalogOutline>,
    cluster: Option<ExampleCluster>,
    pub(crate) validator: Validator,
}

impl Case {
    pub(crate) fn new(example: &[Edit]) -> Self {
        let fixture = Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/widget");
        let files = crate::disk::read_bundle(&fixture, Limits::default()).unwrap();

        let mut case = Self::default();
        for (path, entry) in files.iter() {
            case.entries.insert(path.to_owned(), entry.clone());
        }
        for edit in example {
            case.apply(*edit);
        }
        case
    }

    /// An example that selects no optional validator gets the one that its rule belongs to.
    pub(crate) fn of_rule(rule: &Rule, example: &[Edit]) -> Self {
        let mut case = Self::new(example);
        let selected = &mut case.validator.options.selected;
        if selected.is_empty() {
            selected.extend(rule.validators().first());
        }
        if rule.check.needs_v1() {
            case.apply(Edit::OlmV1);
        }
        case
    }

    fn apply(&mut self, edit: Edit) {
        let options = &mut self.validator.options;
        match edit {
            Edit::Set(part, pointer, yaml) => self.edit_value(part, pointer, Some(yaml)),
            Edit::Remove(part, pointer) => self.edit_value(part, pointer, None),
            Edit::Write(path, text) => self.write(path, text.to_owned()),
            Edit::Example(spec) => self.set_example(spec),
            Edit::Delete(path) => self.delete(path),
            Edit::Copy(from, to) => self.copy(from, to),
            Edit::Move(from, to) => {
                self.copy(from, to);
                self.delete(from);
            }
            Edit::RandomData(length) => self.write(EXTRA.file, random_config_map(length)),
            Edit::Padding(part, pointer, length) => {
                self.edit_value(part, pointer, Some(&"x".repeat(length)));
            }
            Edit::DanglingLink(path) => {
                let link = Entry::Unreadable("is a link to nothing".into());
                self.entries.insert(path.into(), link);
            }

            Edit::Image | Edit::Label(..) | Edit::Mode(..) | Edit::Index(_) | Edit::Artifact(_) => {
                self.image_edits.push(edit);
            }
            Edit::DockerfileLabel(key, value) => self.dockerfile_labels.push(DockerfileLabel {
                key: key.into(),
                value: value.into(),
                location: Location::whole_file("bundle.Dockerfile"),
            }),

            Edit::OperatorSdkProfile => {
                self.validator = self.validator.clone().operator_sdk_profile();
            }
            Edit::OlmV1 => self.validator = self.validator.clone().olm_v1(),
            Edit::WatchNamespace(name) => {
                self.validator = self.validator.clone().watch_namespace(name).unwrap();
            }
            Edit::Select(selector) => {
                self.validator = self.validator.clone().select_optional(selector).unwrap();
            }
            Edit::K8sVersion(version) => options.k8s_version = Some(version.into()),
            Edit::ContainerTool(tool) => options.container_tool = Some(tool.into()),
            Edit::IndexFile(text) => {
                let text = text.map(str::to_owned).ok_or(ABSENT.to_owned());
                options.index_file = Some(IndexFile {
                    path: "Dockerfile".into(),
                    text,
                });
            }
            Edit::Categories(names) => {
                options.categories = Some(names.map(owned).ok_or(ABSENT.to_owned()));
            }

            Edit::External(output) => self.external_runs.push(ExternalRun {
                program: "check".into(),
                output: Ok(output.into()),
            }),
            Edit::OtherVersion(name) => self.other_versions.push(name),
            Edit::Previous(edits) => self.previous = Some(previous_version(edits)),
            Edit::Sibling(edits) => self.siblings.push(Self::new(edits).bundle()),
            Edit::Platforms(platforms) => {
                self.image_fact = Some(ImageFact::Found(owned(platforms)))
            }
            Edit::RegistryAnswers(status) => self.image_fact = Some(refusal(status)),

            Edit::Catalog(document) => self.catalog = Some(catalog::with_document(document)),
            Edit::CatalogProperty(property) => {
                self.catalog = Some(catalog::with_property(property));
            }
            Edit::Template(text) => {
                let source = Source::new("template.yaml", text.into());
                self.catalog = Some(
                    Template::parse(source, &Limits::default())
                        .unwrap()
                        .outline(),
                );
            }
            Edit::CatalogCacheMissing(directory) => {
                let mut outline = catalog::with_document("");
                outline.missing_cache = Some(directory.into());
                self.catalog = Some(outline);
            }

            Edit::Cluster(object) => self.cluster().objects.push(object),
            Edit::ByHand => self.cluster().by_hand = true,
            Edit::Unserved(plural) => self.cluster().unserved.push(plural),
            Edit::Forbidden(plural) => self.cluster().forbidden.push(plural),
        }
    }

    fn cluster(&mut self) -> &mut ExampleCluster {
        self.cluster.get_or_insert_default()
    }

    pub(super) fn write(&mut self, path: &str, text: String) {
        self.entries.insert(path.into(), Entry::File(text.into()));
    }

    fn delete(&mut self, file_or_directory: &str) {
        self.entries
            .retain(|path, _| !Path::new(path).starts_with(file_or_directory));
    }

    fn copy(&mut self, from: &str, to: &str) {
        for (path, entry) in self.entries.clone() {
            if Path::new(&path).starts_with(from) {
                self.entries.insert(path.replacen(from, to, 1), entry);
            }
        }
    }

    /// Sets the value at a pointer to some YAML, or removes it.
    pub(crate) fn edit_value(&mut self, part: Part, pointer: &str, yaml: Option<&str>) {
        let Entry::File(bytes) = &self.entries[part.file] else {
            panic!("{} is no file", part.file)
        };
        let text = str::from_utf8(bytes).unwrap();
        self.write(part.file, pointer::edited(text, &part.steps(pointer), yaml));
    }

    fn set_example(&mut self, spec: &str) {
        let examples = json!([{
            "apiVersion": "acme.example/v1",
            "kind": "Widget",
            "metadata": {"name": "sample"},
            "spec": pointer::parse(spec),
        }]);

        // The annotation holds JSON in a string.
        let quoted = Value::from(examples.to_string()).to_string();
        self.edit_value(CSV_ANNOTATIONS, "alm-examples", Some(&quoted));
    }

    pub(crate) fn bundle(&self) -> Bundle {
        let mut files = Files::default();
        for (path, entry) in &self.entries {
            files.insert(path, entry.clone()).unwrap();
        }

        let bundle = Bundle::parse(files, None).unwrap();
        if self.image_edits.is_empty() {
            return bundle;
        }
        let image = self.image_of(&bundle);
        bundle.with_image(image)
    }

    fn image_of(&self, bundle: &Bundle) -> ImageInfo {
        let mut image = ImageInfo::default();
        if let Some(annotations) = bundle.annotations() {
            image.labels = annotations.labels();
        }

        for edit in &self.image_edits {
            match *edit {
                Edit::Label(key, Some(value)) => {
                    image.labels.insert(key.into(), value.into());
                }
                Edit::Label(key, None) => {
                    image.labels.remove(key);
                }
                Edit::Mode(path, mode) => image.private_paths.push(PrivatePath {
                    path: path.into(),
                    mode,
                }),
                Edit::Index(platforms) => image.index_platforms = Some(owned(platforms)),
                Edit::Artifact(media_type) => image.artifact_type = Some(media_type.into()),
                _ => {}
            }
        }
        image
    }

    /// Validates whatever the edits have made: a catalog, a package, an install or a bundle.
    pub(crate) fn report(&self) -> Report {
        if let Some(catalog) = &self.catalog {
            return self.validator.run(&Subject::catalog(catalog));
        }

        let bundle = self.bundle();
        if let Some((manifest, rivals)) = package_manifests(&bundle).split_first() {
            return self.validator.run(&Subject::Package(&PackageDirectory {
                manifest,
                rivals,
                versions: &self.versions_of_package(&bundle),
                is_incomplete: false,
            }));
        }

        match &self.cluster {
            Some(cluster) => self.preflight(&bundle, cluster),
            None => self.validate(&bundle),
        }
    }

    fn versions_of_package(&self, bundle: &Bundle) -> Vec<Summary> {
        let own = Summary::of(bundle, "").unwrap();

        let mut versions = Vec::new();
        for name in &self.other_versions {
            versions.push(Summary {
                name: name.to_string(),
                replaces: None,
                ..own.clone()
            });
        }
        versions.push(own);
        versions
    }

    fn preflight(&self, bundle: &Bundle, cluster: &ExampleCluster) -> Report {
        let look = |answers: &Answers| {
            self.validator.preflight(&Install {
                bundle,
                csv: bundle.csv().unwrap(),
                facts: answers,
                olm: self.validator.options.olm,
                namespace: NAMESPACE,
                by_hand: cluster.by_hand,
                kubectl: "kubectl",
            })
        };

        let settled = Answers::default().settle(look, |queries| {
            let answers = queries.iter().map(|query| cluster.answer(query, bundle));
            Ok(answers.collect())
        });
        settled.unwrap()
    }

    fn validate(&self, bundle: &Bundle) -> Report {
        let images = self.image_facts(bundle);
        let facts = Facts {
            dockerfile_labels: &self.dockerfile_labels,
            external_runs: &self.external_runs,
            images: images.as_ref(),
            previous: self.previous.as_ref(),
        };
        let mut report = self.validator.run(&Subject::bundle(bundle, facts));

        let summaries: Vec<Summary> = self
            .siblings
            .iter()
            .chain([bundle])
            .filter_map(|bundle| Summary::of(bundle, ""))
            .collect();
        let versions: Vec<&Summary> = summaries.iter().collect();
        for history in self.validator.validate_history(&versions) {
            report.absorb(history);
        }
        report
    }

    fn image_facts(&self, bundle: &Bundle) -> Option<ImageFacts> {
        let usual = self.image_fact.as_ref()?;

        let mut facts = ImageFacts::new();
        for used in bundle.csv().into_iter().flat_map(|csv| csv.images()) {
            let fact = if used.reference.contains("amd64-only") {
                ImageFact::Found(owned(&["linux/amd64"]))
            } else {
                usual.clone()
            };
            facts.insert(used.reference.to_string(), fact);
        }
        Some(facts)
    }
}

fn owned<T: FromIterator<String>>(texts: &[&str]) -> T {
    texts.iter().map(|text| text.to_string()).collect()
}

fn previous_version(edits: &[Edit]) -> Bundle {
    let older = [
        CSV.set("/metadata/name", "widget-operator.v1.1.0"),
        CSV.set("/spec/version", "1.1.0"),
        CSV.remove("/spec/replaces"),
    ];
    Case::new(&[&older, edits].concat()).bundle()
}

fn refusal(status: u16) -> ImageFact {
    match status {
        404 => ImageFact::Missing(status.to_string()),
        401 => ImageFact::Denied(status.to_string()),
        _ => ImageFact::Unreachable(status.to_string()),
    }
}

fn random_config_map(length: usize) -> String {
    let mut random = fastrand::Rng::with_seed(1);
    let data: String = (0..length).map(|_| random.alphanumeric()).collect();
    format!("apiVersion: v1\nkind: ConfigMap\nmetadata: {{name: data}}\ndata:\n  a: x{data}\n")
}

/// Those among the files in the bundle's root.
fn package_manifests(bundle: &Bundle) -> Vec<PackageManifest> {
    let mut manifests = Vec::new();
    for (path, entry) in bundle.files().children("") {
        if let Entry::File(bytes) = entry {
            let source = Source::new(path, bytes.clone());
            let document = Document::parse(source.into(), &Limits::default()).unwrap();
            manifests.extend(PackageManifest::recognise(document));
        }
    }
    manifests
}
