//! `-o github`: workflow commands, which GitHub Actions shows as annotations on the files.

use std::io::{self, Write};

use super::Outcome;
use crate::base::wording::printable;

pub(crate) fn write(outcomes: &[Outcome], out: &mut dyn Write) -> io::Result<()> {
    for outcome in outcomes {
        if let Err(error) = &outcome.result {
            writeln!(
                out,
                "::error title={}::{}",
                property(&outcome.target),
                data(&crate::cli::hints::one_line(error))
            )?;
        }
        for finding in outcome.findings() {
            let on_disk = finding
                .location()
                .and_then(|location| Some((outcome.path_on_disk(location.file())?, location)));
            let (place, subject) = match on_disk {
                Some((path, location)) => (
                    format!(
                        "file={},line={},col={},",
                        property(&path),
                        location.line(),
                        location.column()
                    ),
                    String::new(),
                ),
                None => (String::new(), format!("{}: ", outcome.place_of(finding))),
            };
            let text = format!(
                "{}{}%0Ahelp: {}",
                data(&subject),
                data(finding.message()),
                data(finding.help())
            );
            writeln!(
                out,
                "::{} {place}title={}::{text}",
                finding.severity(),
                property(finding.rule())
            )?;
        }
    }
    Ok(())
}

/// With no line break left in it, text cannot start a command of its own.
fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
