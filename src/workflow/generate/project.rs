//! Reads a project: its file `PROJECT`, its manifests, and the base of its CSV.

use std::path::Path;
use std::sync::Arc;

use super::request::ManifestSource;
use crate::author::generate::{ProjectInput, Remarks};
use crate::base::error::{Error, Result};
use crate::base::files::{self, Entry, Files};
use crate::base::limits::Limits;
use crate::base::location::Source;
use crate::disk;
use crate::yaml::{Document, Node};

const PROJECT_FILE: &str = "PROJECT";

/// What kubebuilder and operator-sdk note of a project.
pub(super) struct ProjectFile {
    pub(super) name: Option<String>,
    /// The plugins that scaffolded it, with commas between them.
    pub(super) layout: String,
}

impl ProjectFile {
    /// The one in the working directory. A project need not have it.
    pub(super) fn read(limits: &Limits) -> Result<Self> {
        let document = read_document(Path::new(PROJECT_FILE), limits)?;
        if let Some((location, message)) = document.as_ref().and_then(Document::syntax_error) {
            return Err(Error::invalid(message).about(location));
        }
        let field = |name| document.as_ref().map(|found| found.root().get(name));

        // Older projects have one plugin, and no list.
        let layout = field("layout").into_iter();
        let plugins: Vec<&str> = layout
            .flat_map(|layout| layout.items().chain([layout]))
            .filter_map(Node::as_str)
            .collect();

        let name = field("projectName").map(|name| name.text().into_owned());
        Ok(Self {
            name: name.filter(|name| !name.is_empty()),
            layout: if plugins.is_empty() {
                "unknown".to_owned()
            } else {
                plugins.join(",")
            },
        })
    }
}

/// The first document of a file. `None` if there is no such file.
pub(super) fn read_document(path: &Path, limits: &Limits) -> Result<Option<Document>> {
    match read_source(path)? {
        Some(source) => Document::parse(Arc::new(source), limits).map(Some),
        None => Ok(None),
    }
}

fn read_source(path: &Path) -> Result<Option<Source>> {
    if !disk::exists(path)? {
        return Ok(None);
    }
    let bytes = disk::read_bytes(path)?;
    Ok(Some(Source::new(&path.to_string_lossy(), bytes.into())))
}

pub(super) fn read_manifests(
    source: &ManifestSource,
    limits: &Limits,
    remarks: &mut Remarks,
) -> Result<ProjectInput> {
    match source {
        ManifestSource::Stdin(bytes) => {
            ProjectInput::read(Source::new("stdin", bytes.clone().into()), limits, remarks)
        }
        ManifestSource::Directory { path, crds } => {
            let tree = disk::read_part(path, "", *limits)?;
            let mut input = read_files(path, &tree, remarks)?;

            if let Some(crds) = crds {
                let flat = disk::read_flat(crds, *limits)?;
                input.replace_crds(read_files(crds, &flat, remarks)?);
            }
            Ok(input)
        }
    }
}

/// Adds the base that a project keeps for kustomize, if it has one.
pub(super) fn add_base_file(
    input: &mut ProjectInput,
    kustomize_directory: &Path,
    package: &str,
    limits: &Limits,
    remarks: &mut Remarks,
) -> Result<()> {
    let name = format!("bases/{package}.clusterserviceversion.yaml");
    if let Some(source) = read_source(&kustomize_directory.join(name))? {
        input.add(ProjectInput::read(source, limits, remarks)?);
    }
    Ok(())
}

/// Depth first, and by name within a directory.
fn read_files(directory: &Path, files: &Files, remarks: &mut Remarks) -> Result<ProjectInput> {
    let mut entries: Vec<(&str, &Entry)> = files.iter().collect();
    entries.sort_by_key(|(path, _)| Path::new(*path));

    let mut input = ProjectInput::default();
    for (path, entry) in entries {
        let shown = directory.join(path).display().to_string();
        let bytes = match entry {
            Entry::File(bytes) => bytes.clone(),
            Entry::Directory => continue,
            Entry::Unreadable(why) => {
                let help = "put the file itself there, or move it out of the directory";
                return Err(Error::invalid(format!("{shown} {why}")).with_help(help));
            }
        };

        let mut of_file = Remarks::default();
        let objects = ProjectInput::read(Source::new(&shown, bytes), files.limits(), &mut of_file)?;

        // A README among the manifests is no fault.
        if objects.is_empty() && !of_file.faults.is_empty() && !is_named_as_manifest(path) {
            let message = format!("{shown} is left out, since it is not YAML");
            remarks.losses.push(message);
        } else {
            remarks.faults.extend(of_file.faults);
            remarks.losses.extend(of_file.losses);
            input.add(objects);
        }
    }
    Ok(input)
}

fn is_named_as_manifest(path: &str) -> bool {
    let ending = files::file_name(path).rsplit('.').next();
    matches!(ending, Some("yaml" | "yml" | "json"))
}
