//! The steps of `generate`: make every file in memory, check the CSV, and write.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde_json::Value;

use super::check::errors_in_csv;
use super::project::{self, ProjectFile};
use super::request::{GenerateRequest, ManifestSource};
use crate::author::generate::{
    self, CsvSettings, MetadataSettings, Permissions, Remarks, SCORECARD_FILE,
};
use crate::base::error::{Error, Result};
use crate::base::hint::BuildHint;
use crate::base::wording::quote;
use crate::disk::{self, WantedFile};
use crate::kube::encode::untyped;
use crate::olm::bundle::{Csv, MANIFESTS, Manifest, annotations};
use crate::workflow::check::Outcome;
use crate::workflow::session::Session;
use crate::workflow::{clock, pin};
use crate::yaml::write::to_yaml;

const BUILDER: &str = concat!("olm-bundle-v", env!("CARGO_PKG_VERSION"));
const DOCKERFILE: &str = "bundle.Dockerfile";

/// What came of a run. Files are written only if it is `Done`.
pub(crate) enum Generation {
    Done {
        /// The paths of the files that are new or different.
        changed: Vec<PathBuf>,
        /// The manifests as YAML documents, the CSV first, if they were to be printed.
        printed: Vec<String>,
        /// What the input has and the bundle lacks.
        losses: Vec<String>,
    },
    BadInput(Vec<Error>),
    InvalidCsv(Box<Outcome>),
}

/// A file of the bundle, by its path from the bundle's root.
struct GeneratedFile {
    path: String,
    text: String,
}

/// What all steps of a run need.
struct Generator<'a> {
    session: &'a Session,
    request: &'a GenerateRequest,
    package: &'a str,
    project_layout: &'a str,
    output: &'a Path,
}

pub(crate) fn generate(session: &Session, request: &GenerateRequest) -> Result<Generation> {
    let project = ProjectFile::read(&session.limits)?;
    let generator = Generator {
        session,
        request,
        package: package_name(request, &project)?,
        project_layout: &project.layout,
        output: Path::new(&request.output),
    };

    let mut remarks = Remarks::default();
    let mut files = match &request.manifests {
        Some(source) => match generator.manifests(source, &mut remarks)? {
            Ok(files) => files,
            Err(refusal) => return Ok(refusal),
        },
        None => Vec::new(),
    };

    let mut printed = Vec::new();
    if request.prints_manifests {
        let manifests = files.drain(..).filter(|file| file.path != SCORECARD_FILE);
        printed.extend(manifests.map(|file| file.text));
    } else if request.manifests.is_some() {
        generator.tell_of_other_manifests(&files, &mut remarks)?;
    }

    let writes_scorecard = files.iter().any(|file| file.path == SCORECARD_FILE);
    let mut contents: Vec<WantedFile> = files
        .into_iter()
        .map(|file| WantedFile {
            path: generator.output.join(file.path),
            bytes: file.text.into(),
        })
        .collect();
    if request.wants_metadata {
        contents.extend(generator.metadata(writes_scorecard)?);
    }

    let changed = disk::write_together(&contents)?;
    Ok(Generation::Done {
        changed: changed.into_iter().map(Path::to_owned).collect(),
        printed,
        losses: remarks.losses,
    })
}

fn package_name<'a>(request: &'a GenerateRequest, project: &'a ProjectFile) -> Result<&'a str> {
    let Some(package) = request.package.as_ref().or(project.name.as_ref()) else {
        let message =
            "the package has no name, since there is no file PROJECT with a `projectName`";
        return Err(Error::invalid(message).with_hint(BuildHint::GivePackage));
    };

    if package.contains(['/', '\\']) || package.contains(char::is_control) {
        let message = format!("{} cannot be the name of a package", quote(package));
        return Err(Error::invalid(message).with_help("use lower-case letters, digits and `-`"));
    }
    Ok(package)
}

impl Generator<'_> {
    /// The CSV and then the other objects, or else the refusal of the input.
    fn manifests(
        &self,
        source: &ManifestSource,
        remarks: &mut Remarks,
    ) -> Result<Result<Vec<GeneratedFile>, Generation>> {
        let (request, limits) = (self.request, &self.session.limits);

        let mut input = project::read_manifests(source, limits, remarks)?;
        if input.is_empty() && remarks.faults.is_empty() {
            remarks.faults.push(no_objects(source));
        }
        if !input.has_csv() {
            let directory = &request.kustomize_directory;
            project::add_base_file(&mut input, directory, self.package, limits, remarks)?;
        }

        let settings = CsvSettings {
            package: self.package,
            version: request.version.as_deref(),
            builder: BUILDER,
            project_layout: self.project_layout,
        };
        let base = generate::choose_base(&input, self.package, remarks);
        let permissions = Permissions::divide(&input, &request.extra_accounts, remarks);
        let csv = generate::make_csv(&input, base, &permissions, &settings, remarks);
        let objects = generate::object_files(&input, &permissions, remarks);
        if !remarks.faults.is_empty() {
            let faults = std::mem::take(&mut remarks.faults);
            return Ok(Err(Generation::BadInput(faults)));
        }

        let csv = self.csv_file(csv)?;
        let report = errors_in_csv(
            &csv.path,
            &csv.text,
            base.map(|base| &base.manifest),
            limits,
        )?;
        if !report.passed() {
            let outcome = Outcome::of_files("the generated CSV", report);
            return Ok(Err(Generation::InvalidCsv(Box::new(outcome))));
        }

        let mut files = vec![csv];
        for object in objects {
            files.push(GeneratedFile {
                text: to_yaml(&object.value)?,
                path: object.path,
            });
        }
        Ok(Ok(files))
    }

    /// Pins the CSV if that is wanted, and dates it.
    fn csv_file(&self, mut csv: Value) -> Result<GeneratedFile> {
        let limits = &self.session.limits;
        let package = self.package.to_lowercase();
        let path = format!("{MANIFESTS}/{package}.clusterserviceversion.yaml");

        if let Some(overrides) = &self.request.pinning {
            let unpinned = Manifest::parse(&path, to_yaml(&csv)?.into(), limits)?;
            let pinned = pin::pinned_csv(self.session, Csv::new(&unpinned), overrides)?;
            csv = untyped(Manifest::parse(&path, pinned.into(), limits)?.root());
        }

        let earlier = project::read_document(&self.output.join(&path), limits)?;
        let earlier = earlier.map(|document| untyped(document.root()));
        generate::set_creation_time(&mut csv, earlier.as_ref(), &clock::timestamp()?);

        let text = to_yaml(&csv)?;
        Ok(GeneratedFile { path, text })
    }

    /// Such a file stays, and so it is part of the bundle.
    fn tell_of_other_manifests(
        &self,
        files: &[GeneratedFile],
        remarks: &mut Remarks,
    ) -> Result<()> {
        let directory = self.output.join(MANIFESTS);
        if !disk::is_directory(&directory)? {
            return Ok(());
        }

        let generated = files.iter().map(|file| self.output.join(&file.path));
        let generated: BTreeSet<PathBuf> = generated.collect();
        for entry in disk::list(&directory)? {
            if !generated.contains(&entry.path()) {
                remarks.losses.push(format!(
                    "{} does not come from this input; it stays in the bundle until you delete it",
                    entry.path().display()
                ));
            }
        }
        Ok(())
    }

    /// The annotations and the Dockerfile, unless they are to stay as they are.
    fn metadata(&self, writes_scorecard: bool) -> Result<Vec<WantedFile>> {
        let request = self.request;
        let annotations_path = self.output.join(annotations::FILE);
        let earlier = project::read_document(&annotations_path, &self.session.limits)?;
        if earlier.is_some() && !request.overwrites_metadata {
            return Ok(Vec::new());
        }

        let settings = MetadataSettings {
            package: self.package,
            channels: &request.channels,
            default_channel: request.default_channel.as_deref(),
            builder: BUILDER,
            project_layout: self.project_layout,
            has_scorecard: writes_scorecard || disk::is_file(&self.output.join(SCORECARD_FILE))?,
        };
        let annotations = generate::annotations_file(&settings, earlier.as_ref())?;

        let dockerfile_path = Path::new(DOCKERFILE);
        let earlier = if disk::exists(dockerfile_path)? {
            disk::read_text(dockerfile_path)?
        } else {
            String::new()
        };
        let dockerfile = generate::dockerfile(&settings, &request.output, DOCKERFILE, &earlier)?;

        Ok(vec![
            WantedFile {
                path: annotations_path,
                bytes: annotations.into(),
            },
            WantedFile {
                path: dockerfile_path.to_owned(),
                bytes: dockerfile.into(),
            },
        ])
    }
}

fn no_objects(source: &ManifestSource) -> Error {
    match source {
        ManifestSource::Stdin(_) => Error::invalid("stdin holds no Kubernetes object")
            .with_help("check that the command before the pipe has succeeded"),
        ManifestSource::Directory { path, .. } => {
            Error::invalid(format!("{} holds no Kubernetes object", path.display()))
                .with_help("name the directory of the operator's manifests")
        }
    }
}
