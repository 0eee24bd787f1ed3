//! `-o github`: workflow commands, which GitHub Actions shows as annotations on the files.

use std::io::{self, Write};

use crate::base::wording::printable;
use crate::cli::hints;
use crate::lint::report::Finding;
use crate::workflow::check::Outcome;

pub(crate) fn write(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    for outcome in outcomes {
        if let Err(error) = &outcome.result {
            let title = property(&outcome.target);
            let text = data(&hints::one_line(error));
            writeln!(out, "::error title={title}::{text}")?;
        }
        for finding in outcome.findings() {
            write_finding(finding, outcome, out)?;
        }
        for (rule, reason) in outcome.not_run() {
            let title = property(rule);
            let text = data(&format!("{}: not run: {reason}", outcome.target));
            writeln!(out, "::notice title={title}::{text}")?;
        }
    }
    Ok(())
}

fn write_finding(finding: &Finding, outcome: &Outcome, out: &mut dyn Write) -> io::Result<()> {
    let severity = finding.severity();
    let title = property(finding.rule());

    // A job's log shows only this text, and only the first ten findings get an annotation.
    let text = format!(
        "{}: {} [{}]%0Ahelp: {}",
        data(&outcome.place_of(finding)),
        data(finding.message()),
        finding.rule(),
        data(finding.help())
    );

    if let Some(location) = finding.location()
        && let Some(path) = outcome.path_on_disk(location.file())
    {
        let file = property(&path);
        let place = format!(
            "file={file},line={},col={}",
            location.line(),
            location.column()
        );
        return writeln!(out, "::{severity} {place},title={title}::{text}");
    }

    writeln!(out, "::{severity} title={title}::{text}")
}

/// With no line break left in it, text cannot start a command of its own.
fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
