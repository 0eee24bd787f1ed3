//! Reads a Dockerfile, and the files that it copies, into a draft.

use std::collections::BTreeMap;
use std::path::Path;

use super::dockerignore;
use super::draft::{Draft, IncludedFiles};
use crate::author::dockerfile::{self, CopyStep};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::files::{self, Entry, Files};
use crate::base::hint::BuildHint;
use crate::disk;
use crate::workflow::check::FileOrigin;
use crate::workflow::session::Session;

/// The directories that `COPY` takes files from.
struct BuildContext<'a> {
    /// Tried first.
    main: &'a Path,
    /// The Dockerfile's directory, if the user named no context.
    fallback: Option<&'a Path>,
}

/// What a `COPY` copies: the file or directory at `path` in `root`.
struct CopySource<'a> {
    root: &'a Path,
    path: &'a str,
}

pub(super) fn read(
    session: &Session,
    path: &Path,
    context: Option<&Path>,
    arguments: &BTreeMap<String, String>,
) -> Result<Draft> {
    let name = path.display().to_string();
    let recipe = dockerfile::parse(&name, &disk::read_text(path)?, arguments)?;

    let context = BuildContext::new(path, context);

    let labels = recipe
        .labels
        .into_iter()
        .map(|label| (label.key, label.value));
    let mut draft = Draft {
        name,
        files: Files::new(session.limits),
        included: IncludedFiles::All,
        labels: labels.collect(),
        user: recipe.user,
        ..Draft::default()
    };
    for step in &recipe.copies {
        let at = &step.location;
        copy(session, step, &context, &mut draft)
            .map_err(|error| error.about(format_args!("{}:{}", at.file(), at.line())))?;
    }

    for root in context.roots() {
        dockerignore::warn_of_copied(root, &draft, &session.observer)?;
    }
    Ok(draft)
}

impl<'a> BuildContext<'a> {
    fn new(dockerfile: &'a Path, named: Option<&'a Path>) -> Self {
        match named {
            Some(main) => Self {
                main,
                fallback: None,
            },
            None => Self {
                main: Path::new("."),
                fallback: Some(disk::directory_of(dockerfile)),
            },
        }
    }

    fn roots(&self) -> impl Iterator<Item = &'a Path> {
        [self.main].into_iter().chain(self.fallback)
    }

    fn find(&self, path: &'a str) -> Result<Option<CopySource<'a>>> {
        for root in self.roots() {
            let source = CopySource { root, path };
            if source.exists()? {
                return Ok(Some(source));
            }
        }
        self.find_shortened(path)
    }

    /// Published Dockerfiles mostly name paths in their author's repository, such as
    /// `bundle/manifests`, so this drops the leading directories one by one.
    fn find_shortened(&self, written: &'a str) -> Result<Option<CopySource<'a>>> {
        // The working directory may hold another bundle, so only the last root is tried.
        let root = self.fallback.unwrap_or(self.main);

        let mut path = written;
        while let Some((_, shorter)) = path.split_once('/') {
            path = shorter;
            let source = CopySource { root, path };
            if source.exists()? {
                return Ok(Some(source));
            }
        }
        Ok(None)
    }
}

impl CopySource<'_> {
    fn exists(&self) -> Result<bool> {
        Ok(disk::own_type(&self.root.join(self.path))?.is_some())
    }
}

/// Adds the files of one `COPY` to the draft.
fn copy(
    session: &Session,
    step: &CopyStep,
    context: &BuildContext<'_>,
    draft: &mut Draft,
) -> Result<()> {
    let written = step.source.as_str();
    let Some(source) = context.find(written)? else {
        let context = context.main.display();
        let message = format!("`{written}` is not in the build context {context}");
        return Err(Error::new(ErrorKind::NotFound, message).with_hint(BuildHint::GiveContext));
    };
    if source.path != written {
        session.observer.warn(&format!(
            "`{written}` does not exist in the build context {}, so its `{}` is copied instead",
            source.root.display(),
            source.path
        ));
    }

    let found = disk::read_part(source.root, source.path, session.limits)?;
    let part = if found.is_directory(source.path) {
        copy_directory(&found, source.path, step, &mut draft.files)?
    } else {
        copy_file(&found, source.path, step, &mut draft.files)?
    };
    draft.origins.push(FileOrigin {
        part,
        on_disk: source.root.join(source.path),
    });
    Ok(())
}

/// Returns the directory's path in the image.
fn copy_directory(
    found: &Files,
    source: &str,
    step: &CopyStep,
    image: &mut Files,
) -> Result<String> {
    let prefix = files::join(source, "");
    for (path, entry) in found.under(source) {
        let destination = files::join(&step.destination, &path[prefix.len()..]);
        image.insert(&destination, entry.clone())?;
    }
    Ok(step.destination.clone())
}

/// Returns the file's path in the image.
fn copy_file(found: &Files, source: &str, step: &CopyStep, image: &mut Files) -> Result<String> {
    let destination = if step.into_directory || image.is_directory(&step.destination) {
        files::join(&step.destination, files::file_name(source))
    } else {
        step.destination.clone()
    };
    let entry = match found.get(source) {
        Some(entry) => entry.clone(),
        None => Entry::Unreadable("lies behind a link to a directory".into()),
    };

    image.insert(&destination, entry)?;
    Ok(destination)
}
