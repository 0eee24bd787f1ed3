//! The directories of `create`: the version that it reads, and the output, which may hold an
//! earlier version.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::base::error::{Error, Result};
use crate::base::files::{self, Entry, Files};
use crate::base::hint::BuildHint;
use crate::disk;
use crate::olm::bundle::{Bundle, CSV_KIND, MANIFESTS, Manifest, Metadata};
use crate::workflow::build::directory::refuse_catalog_or_package;
use crate::workflow::check::FileOrigin;
use crate::workflow::session::Session;

/// The source and the output, as they were before anything was written.
pub(super) struct CreateDirectories<'a> {
    session: &'a Session,
    source: PathBuf,
    /// The directory above the source, where a package manifest would be.
    pub(super) parent: PathBuf,
    pub(super) output: PathBuf,
    /// What the source holds.
    pub(super) version: Bundle,
    /// What the output holds.
    existing: Files,
}

/// The bundle that is being made.
pub(super) struct NewBundle {
    pub(super) files: Files,
    /// The files of an earlier version, which must leave the output.
    stale: Vec<String>,
}

impl<'a> CreateDirectories<'a> {
    pub(super) fn read(session: &'a Session, source: &Path, output: Option<&Path>) -> Result<Self> {
        let limits = session.limits;
        let version = Bundle::parse_flat(disk::read_flat(source, limits)?, None)?;
        if version.csv().is_none() {
            if version.files().is_directory(MANIFESTS) {
                let message = format!(
                    "{} holds manifests/, so it is a bundle already",
                    source.display()
                );
                return Err(Error::invalid(message).with_hint(BuildHint::BuildInstead));
            }
            // A CSV that does not parse is for validation to explain.
            if !disk::holds_csv(source, limits)? {
                refuse_catalog_or_package(source, limits)?;
            }
        }

        let parent = match source.file_name() {
            Some(_) => disk::directory_of(source).to_owned(),
            None => source.join(".."),
        };
        let output = output.unwrap_or(&parent).to_owned();
        if disk::is_within(&output, source) {
            let message = format!(
                "{} lies in {}, which is only to be read",
                output.display(),
                source.display()
            );
            return Err(Error::invalid(message).with_hint(BuildHint::OtherOutputDirectory));
        }

        let existing = if disk::is_directory(&output)? {
            disk::read_bundle(&output, limits)?
        } else {
            Files::default()
        };
        Ok(Self {
            session,
            source: source.to_owned(),
            parent,
            output,
            version,
            existing,
        })
    }

    pub(super) fn output_has_manifests(&self) -> bool {
        self.existing.under(MANIFESTS).next().is_some()
    }

    /// Fails if the output has manifests, and they are not this version's.
    pub(super) fn check_output_is_free(&self) -> Result<()> {
        let in_output = self
            .existing
            .children(MANIFESTS)
            .map(|(path, entry)| (files::file_name(path), entry));
        if !self.output_has_manifests() || in_output.eq(self.version.files().iter()) {
            return Ok(());
        }

        let message = format!(
            "{} holds other manifests than {}",
            self.output.join(MANIFESTS).display(),
            self.source.display()
        );
        Err(Error::invalid(message).with_hint(BuildHint::OverwriteManifests))
    }

    /// Where the new bundle's files are: the manifests in the source, and the rest in the output.
    pub(super) fn origins(&self) -> Vec<FileOrigin> {
        let mut origins = vec![FileOrigin::of_bundle(&self.output)];
        for (name, _) in self.version.files().iter() {
            origins.push(FileOrigin {
                part: files::join(MANIFESTS, name),
                on_disk: self.source.join(name),
            });
        }
        origins
    }

    /// The version's manifests, with the metadata and the scorecard tests that the output has.
    pub(super) fn new_bundle(&self) -> Result<NewBundle> {
        let scorecard = files::join(&Metadata::read(&self.existing)?.scorecard_directory(), "");

        let mut files = Files::new(self.session.limits);
        for (path, entry) in self.existing.iter() {
            if path.starts_with("metadata/") || path.starts_with(&scorecard) {
                files.insert(path, entry.clone())?;
            }
        }
        for (name, entry) in self.version.files().iter() {
            files.insert(&files::join(MANIFESTS, name), entry.clone())?;
        }

        Ok(NewBundle {
            files,
            stale: Vec::new(),
        })
    }

    /// Decides on each manifest that the output has and this version lacks: it is either stale, or
    /// becomes part of the new bundle.
    pub(super) fn sort_other_manifests(&self, bundle: &mut NewBundle) -> Result<()> {
        let new_objects: BTreeSet<_> = self.version.manifests().map(identity_of).collect();

        for (path, entry) in self.existing.children(MANIFESTS) {
            if self.version.files().get(files::file_name(path)).is_some() {
                continue;
            }

            if self.is_stale(path, entry, &new_objects)? {
                bundle.stale.push(path.to_owned());
            } else {
                self.session.observer.warn(&format!(
                    "{} is not from any version, so it stays in the bundle",
                    self.output.join(path).display()
                ));
                bundle.files.insert(path, entry.clone())?;
            }
        }
        Ok(())
    }

    /// A CSV, an object that this version has too, or a copy from another version. All else may be
    /// the only copy.
    fn is_stale(
        &self,
        path: &str,
        entry: &Entry,
        new_objects: &BTreeSet<(String, String)>,
    ) -> Result<bool> {
        let Entry::File(bytes) = entry else {
            return Ok(false);
        };

        let old = Manifest::parse(path, bytes.clone(), &self.session.limits)?;
        if old.kind() == CSV_KIND || new_objects.contains(&identity_of(&old)) {
            return Ok(true);
        }

        for directory in disk::version_directories(&self.parent)? {
            let namesake = directory.join(files::file_name(path));
            if fs::read(namesake).is_ok_and(|other| other == *bytes) {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Writes only what differs, so a source that is itself the output is never touched.
    pub(super) fn write(&self, bundle: &NewBundle) -> Result<()> {
        let observer = &self.session.observer;

        let mut changed = Files::new(self.session.limits);
        for (path, entry) in bundle.files.iter() {
            if self.existing.get(path) != Some(entry) {
                changed.insert(path, entry.clone())?;
            }
        }
        disk::write(&changed, &self.output)?;

        for stale in &bundle.stale {
            let path = self.output.join(stale);
            let shown = path.display();
            fs::remove_file(&path)
                .map_err(|cause| Error::io(format_args!("remove {shown}"), &cause))?;
            observer.note(&format!(
                "Removed {shown}, which belongs to another version"
            ));
        }

        observer.note(&format!(
            "Wrote manifests/ and metadata/ in {}",
            self.output.display()
        ));
        Ok(())
    }
}

/// An object's kind and name.
fn identity_of(object: &Manifest) -> (String, String) {
    (
        object.kind().to_owned(),
        object.metadata().name().into_owned(),
    )
}
