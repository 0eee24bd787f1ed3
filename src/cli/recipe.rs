//! Gathers the files that a Dockerfile copies.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::App;
use super::draft::Draft;
use crate::author::dockerfile::{self, CopyStep};
use crate::base::error::{Error, ErrorKind, Result};
use crate::base::files::{self, Entry, Files};
use crate::disk;

pub(super) fn draft(
    path: &Path,
    context: Option<&Path>,
    arguments: &BTreeMap<String, String>,
    app: &App,
) -> Result<Draft> {
    let target = path.display().to_string();
    let recipe = dockerfile::parse(&target, &disk::read_text(path)?, arguments)?;
    let beside = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty())
        .unwrap_or(Path::new("."));
    let roots = context.map_or(vec![Path::new("."), beside], |context| vec![context]);
    if let Some(ignore_file) = roots
        .iter()
        .map(|root| root.join(".dockerignore"))
        .find(|file| file.is_file())
    {
        app.terminal.warn(&format!(
            "{} is not read, so what it names is copied too",
            ignore_file.display()
        ));
    }
    let labels = recipe
        .labels
        .into_iter()
        .map(|label| (label.key, label.value))
        .collect();
    let mut draft = Draft {
        target,
        files: Files::new(app.limits),
        is_exact: true,
        labels,
        user: recipe.user,
        ..Draft::default()
    };
    for step in &recipe.copies {
        copy(step, &roots, &mut draft, app).map_err(|error| {
            error.about(format_args!(
                "{}:{}",
                step.location.file(),
                step.location.line()
            ))
        })?;
    }
    Ok(draft)
}

fn copy(step: &CopyStep, roots: &[&Path], draft: &mut Draft, app: &App) -> Result<()> {
    // Published Dockerfiles mostly name paths in their author's repository, such as `bundle/manifests`.
    // The working directory may hold another bundle, so a shortened path is tried in the last root alone.
    let endings = std::iter::successors(Some(step.source.as_str()), |source| {
        Some(source.split_once('/')?.1)
    });
    let guesses = endings
        .skip(1)
        .filter_map(|source| Some((*roots.last()?, source)));
    let mut candidates = roots
        .iter()
        .map(|root| (*root, step.source.as_str()))
        .chain(guesses);
    let (root, source) = candidates
        .find(|(root, source)| root.join(source).symlink_metadata().is_ok())
        .ok_or_else(|| {
            Error::new(
                ErrorKind::NotFound,
                format!(
                    "`{}` is not in the build context {}",
                    step.source,
                    roots[0].display()
                ),
            )
            .with_help("give the context as DIR, or mend the path")
        })?;
    if source != step.source {
        app.terminal.warn(&format!(
            "`{}` does not exist, so `{}` is copied instead",
            step.source,
            root.join(source).display()
        ));
    }
    let found = disk::read_part(root, source, app.limits)?;
    let mut origin = |part: &str| {
        draft.origins.push((
            part.to_owned(),
            PathBuf::from_iter([root, Path::new(source)]),
        ))
    };
    if found.is_directory(source) {
        origin(&step.destination);
        let prefix = files::join(source, "");
        return found.under(source).try_for_each(|(path, entry)| {
            draft.files.insert(
                &files::join(&step.destination, &path[prefix.len()..]),
                entry.clone(),
            )
        });
    }
    let into_directory = step.into_directory || draft.files.is_directory(&step.destination);
    let path = if into_directory {
        files::join(&step.destination, files::file_name(source))
    } else {
        step.destination.clone()
    };
    origin(&path);
    draft.files.insert(
        &path,
        found.get(source).cloned().unwrap_or(Entry::Unreadable(
            "lies behind a link to a directory".into(),
        )),
    )
}
