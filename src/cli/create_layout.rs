//! The directories of `bundle create`: the version that it reads, and the output that may hold an earlier one.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Component, Path, PathBuf};

use super::App;
use crate::author::dockerfile;
use crate::base::error::{Error, Result};
use crate::base::files::{self, Entry, Files};
use crate::disk::{self, Access};
use crate::olm::bundle::{Bundle, CSV_KIND, MANIFESTS, METADATA, Manifest, Metadata, annotations};

pub(super) struct Layout {
    source: PathBuf,
    /// The directory above the source, where a package manifest would be.
    pub(super) parent: PathBuf,
    pub(super) output: PathBuf,
    pub(super) version: Bundle,
    /// What the output directory holds now.
    existing: Files,
}

impl Layout {
    pub(super) const DOCKERFILE: &str = "bundle.Dockerfile";

    pub(super) fn read(source: &Path, output: Option<&Path>, app: &App) -> Result<Self> {
        let version = Bundle::parse_flat(disk::read_flat(source, app.limits)?, None)?;
        if version.files().is_directory(MANIFESTS) && version.csv().is_none() {
            return Err(Error::invalid(format!(
                "{} holds manifests/, so it is a bundle already",
                source.display()
            ))
            .with_help("build it with `bundle build`"));
        }
        let parent = match source.parent().filter(|_| source.file_name().is_some()) {
            Some(parent) if parent.as_os_str().is_empty() => PathBuf::from("."),
            Some(parent) => parent.to_owned(),
            None => source.join(".."),
        };
        let output = output.map_or(parent.clone(), Path::to_owned);
        if disk::is_within(&output, source) {
            return Err(Error::invalid(format!(
                "{} lies in {}, which is only to be read",
                output.display(),
                source.display()
            ))
            .with_help("choose another `--output-dir`"));
        }
        let existing = if output.is_dir() {
            disk::read_bundle(&output, app.limits)?
        } else {
            Files::default()
        };
        Ok(Self {
            source: source.to_owned(),
            parent,
            output,
            version,
            existing,
        })
    }

    pub(super) fn has_manifests(&self) -> bool {
        self.existing.under(MANIFESTS).next().is_some()
    }

    pub(super) fn origins(&self) -> Vec<(String, PathBuf)> {
        let own = self
            .version
            .files()
            .iter()
            .map(|(name, _)| (files::join(MANIFESTS, name), self.source.join(name)));
        [(String::new(), self.output.clone())]
            .into_iter()
            .chain(own)
            .collect()
    }

    /// The new bundle's files, and the files of an earlier version that must leave the output.
    pub(super) fn merged(
        &self,
        may_replace: bool,
        writes: bool,
        app: &App,
    ) -> Result<(Files, Vec<String>)> {
        let own = self.version.files();
        let mut old = self
            .existing
            .children(MANIFESTS)
            .map(|(path, entry)| (files::file_name(path), entry));
        if !may_replace && self.has_manifests() && !old.by_ref().eq(own.iter()) {
            return Err(Error::invalid(format!(
                "{} holds other manifests than {}",
                self.output.join(MANIFESTS).display(),
                self.source.display()
            ))
            .with_help("pass `--overwrite` to replace them, or choose another `--output-dir`"));
        }
        let scorecard = files::join(&Metadata::read(&self.existing)?.scorecard_directory(), "");
        let (mut merged, mut stale) = (Files::new(app.limits), Vec::new());
        for (path, entry) in self.existing.iter() {
            let is_extra_manifest =
                files::parent(path) == MANIFESTS && own.get(files::file_name(path)).is_none();
            if is_extra_manifest && writes && self.is_stale(path, entry, app)? {
                stale.push(path.to_owned());
            } else if is_extra_manifest && writes {
                app.terminal.warn(&format!(
                    "{} is not from any version, so it stays in the bundle",
                    self.output.join(path).display()
                ));
                merged.insert(path, entry.clone())?;
            } else if path.starts_with("metadata/") || path.starts_with(&scorecard) {
                merged.insert(path, entry.clone())?;
            }
        }
        own.iter().try_for_each(|(name, entry)| {
            merged.insert(&files::join(MANIFESTS, name), entry.clone())
        })?;
        Ok((merged, stale))
    }

    /// A CSV, an object that this version has too, or a copy from another version. All else may be the only copy.
    fn is_stale(&self, path: &str, entry: &Entry, app: &App) -> Result<bool> {
        let Entry::File(bytes) = entry else {
            return Ok(false);
        };
        let old = Manifest::parse(path, bytes.clone(), &app.limits)?;
        let is_same_object = |new: &Manifest| {
            new.kind() == old.kind() && new.metadata().name() == old.metadata().name()
        };
        let has_copy = |directory: &PathBuf| {
            fs::read(directory.join(files::file_name(path))).is_ok_and(|other| other == *bytes)
        };
        Ok(old.kind() == CSV_KIND
            || self.version.manifests().any(is_same_object)
            || disk::version_directories(&self.parent)?
                .iter()
                .any(has_copy))
    }

    /// Writes only what differs, so a source that is itself the output is never touched.
    pub(super) fn write(&self, files: &Files, stale: &[String], app: &App) -> Result<()> {
        let mut changed = Files::new(app.limits);
        files
            .iter()
            .filter(|(path, entry)| self.existing.get(path) != Some(entry))
            .try_for_each(|(path, entry)| changed.insert(path, entry.clone()))?;
        disk::write(&changed, &self.output)?;
        for path in stale.iter().map(|path| self.output.join(path)) {
            fs::remove_file(&path)
                .map_err(|cause| Error::io(format_args!("remove {}", path.display()), &cause))?;
            app.terminal.note(&format!(
                "Removed {}, which belongs to another version",
                path.display()
            ));
        }
        app.terminal.note(&format!(
            "Wrote manifests/ and metadata/ in {}",
            self.output.display()
        ));
        Ok(())
    }

    pub(super) fn write_dockerfile(&self, files: &Files, app: &App) -> Result<()> {
        let metadata = Metadata::read(files)?;
        let output = from_working_directory(&self.output);
        if output.split('/').next() == Some("..") {
            app.terminal.warn(&format!("{output} is outside the working directory, where no build of {} can copy from; `bundle build {output}` needs no Dockerfile", Self::DOCKERFILE));
        }
        let directories = [
            MANIFESTS.to_owned(),
            METADATA.to_owned(),
            metadata.scorecard_directory(),
        ];
        let copies: Vec<_> = directories
            .into_iter()
            .filter(|name| files.is_directory(name))
            .map(|name| (files::join(&output, &name), name))
            .collect();
        let earlier = disk::read_text(Path::new(Self::DOCKERFILE)).unwrap_or_default();
        let custom = dockerfile::labels(Self::DOCKERFILE, &earlier)
            .into_iter()
            .filter(|label| !label.key.starts_with(annotations::PREFIX));
        let mut labels: BTreeMap<_, _> = custom.map(|label| (label.key, label.value)).collect();
        labels.extend(
            metadata
                .annotations()
                .map(|found| found.labels())
                .unwrap_or_default(),
        );
        let text = dockerfile::write(&labels, &copies);
        disk::write_file(Path::new(Self::DOCKERFILE), text.as_bytes(), Access::Usual)?;
        app.terminal.note(&format!("Wrote {}", Self::DOCKERFILE));
        Ok(())
    }
}

/// A directory that exists, as a relative path with `/` between its parts.
fn from_working_directory(directory: &Path) -> String {
    let [from, to] = [Path::new("."), directory]
        .map(|path| fs::canonicalize(path).unwrap_or_else(|_| path.to_owned()));
    let shared = from
        .components()
        .zip(to.components())
        .take_while(|(a, b)| a == b)
        .count();
    let parts = from
        .components()
        .skip(shared)
        .map(|_| Component::ParentDir)
        .chain(to.components().skip(shared));
    parts
        .map(|part| part.as_os_str().to_string_lossy())
        .collect::<Vec<_>>()
        .join("/")
}
