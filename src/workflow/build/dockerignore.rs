//! Warns where `docker build` would leave out a file that is copied here.

use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::draft::Draft;
use crate::base::error::{Error, Result};
use crate::base::observer::Observer;
use crate::disk;
use crate::disk::catalog::compile_ignore_patterns;

/// `root` is a build context. Its `.dockerignore` is not obeyed, so that no manifest is lost unseen.
pub(super) fn warn_of_copied(root: &Path, draft: &Draft, observer: &Observer) -> Result<()> {
    let file = root.join(".dockerignore");
    if !disk::is_file(&file)? {
        return Ok(());
    }

    match first_named(&file, root, draft) {
        Ok(None) => {}
        Ok(Some(path)) => observer.warn(&format!(
            "{} names {}, which is copied all the same; move it away if the image should not have it",
            file.display(),
            path.display()
        )),
        Err(error) => observer.warn(&format!("{}; what it names is copied too", error.message())),
    }
    Ok(())
}

fn first_named(file: &Path, root: &Path, draft: &Draft) -> Result<Option<PathBuf>> {
    let text = disk::read_text(file)?;
    let lines: Vec<String> = text.lines().filter_map(as_in_gitignore).collect();
    let patterns = compile_ignore_patterns(&lines.join("\n"))
        .map_err(|cause| Error::invalid(format!("{}: {cause}", file.display())))?;

    let sources = draft.origins.iter().map(|origin| &origin.on_disk);
    for entry in sources.flat_map(WalkDir::new) {
        let entry = entry.map_err(|cause| Error::io("list the copied files", &cause.into()))?;
        if !entry.file_type().is_dir()
            && let Ok(path) = entry.path().strip_prefix(root)
            && patterns
                .matched_path_or_any_parents(path, false)
                .is_ignore()
        {
            return Ok(Some(path.to_owned()));
        }
    }
    Ok(None)
}

/// Docker's patterns all start at the root, and fit files and directories alike.
fn as_in_gitignore(line: &str) -> Option<String> {
    let line = line.trim();
    if line.is_empty() || line.starts_with('#') {
        return None;
    }

    let (negation, pattern) = match line.strip_prefix('!') {
        Some(pattern) => ("!", pattern),
        None => ("", line),
    };
    let pattern = pattern.trim_start_matches("./").trim_matches('/');
    Some(format!("{negation}/{pattern}"))
}
