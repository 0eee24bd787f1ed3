//! What fixes have done or would do, and how many findings have one.

use std::io::{self, Write};

use similar::TextDiff;

use crate::base::wording::{count, printable};
use crate::lint::fix::Safety;
use crate::workflow::check::{BundleFixes, FileChange, Outcome};

/// A line for each finding that is gone.
pub(crate) fn write_fixed(bundle: &BundleFixes, out: &mut dyn Write) -> io::Result<()> {
    for finding in &bundle.fixed {
        if let (Some(location), Some(fix)) = (finding.location(), &finding.fix) {
            let path = bundle.directory.join(location.file());
            let place = format!("{}:{}", path.display(), location.line());
            let line = format!("fixed[{}]: {place}: {}", finding.rule(), fix.description);
            writeln!(out, "{}", printable(&line))?;
        }
    }
    Ok(())
}

/// A unified diff, which `patch -p0` applies.
pub(crate) fn write_diff(change: &FileChange, out: &mut dyn Write) -> io::Result<()> {
    let path = change.path.display().to_string();
    let old_path = change.old.as_ref().map_or("/dev/null", |_| &path);

    let old = String::from_utf8_lossy(change.old.as_deref().unwrap_or_default());
    let new = String::from_utf8_lossy(&change.new);
    TextDiff::from_lines(&old, &new)
        .unified_diff()
        .header(old_path, &path)
        .to_writer(out)
}

/// Says how many findings in directories have a fix, if any has.
pub(crate) fn write_fixable(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    let on_disk = outcomes.iter().filter(|outcome| outcome.is_on_disk());
    let fixes = on_disk
        .flat_map(Outcome::findings)
        .filter_map(|finding| finding.fix.as_ref());
    let (safe, others): (Vec<_>, Vec<_>) = fixes.partition(|fix| fix.safety == Safety::Safe);

    match (safe.len(), others.len()) {
        (0, 0) => Ok(()),
        (safe, 0) => writeln!(out, "{} can be fixed with --fix.", count(safe, "finding")),
        (0, others) => writeln!(
            out,
            "{} can be fixed with --fix --unsafe-fixes.",
            count(others, "finding")
        ),
        (safe, others) => writeln!(
            out,
            "{} can be fixed with --fix, and {others} more with --unsafe-fixes.",
            count(safe, "finding")
        ),
    }
}
