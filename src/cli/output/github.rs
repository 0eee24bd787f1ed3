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
    let text = format!(
        "{}%0Ahelp: {}",
        data(finding.message()),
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

    // There is no file to annotate, so the text says where the fault is.
    let place = data(&outcome.place_of(finding));
    writeln!(out, "::{severity} title={title}::{place}: {text}")
}

/// With no line break left in it, text cannot start a command of its own.
fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
