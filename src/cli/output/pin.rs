//! What `bundle pin` prints.

use std::io::{self, Write};

use serde::Serialize;

use crate::base::wording::{count, printable};
use crate::workflow::pin::{PinReport, PinState, TaggedImage};

/// A line for each change that was made or, in a check, is needed.
pub(in crate::cli) fn write_text(out: &mut dyn Write, report: &PinReport) -> io::Result<()> {
    for line in lines(report) {
        writeln!(out, "{}", printable(&line))?;
    }
    Ok(())
}

fn lines(report: &PinReport) -> Vec<String> {
    let mut lines = Vec::new();
    for image in &report.images {
        let written = &image.written;
        lines.push(match &image.pinned {
            Some(pinned) => format!("{written} -> {pinned}"),
            None => {
                let line = image.places[0].line;
                format!("{}:{line}: {written} is not pinned", report.path.display())
            }
        });
    }

    let (gains, loses) = match report.state {
        PinState::Rewritten => ("gains", "loses"),
        PinState::NeedsPinning | PinState::AlreadyPinned => ("lacks", "has"),
    };
    for entry in &report.added {
        lines.push(format!(
            "relatedImages {gains} {}: {}",
            entry.name, entry.image
        ));
    }
    if report.repeats_removed > 0 {
        let repeats = count(report.repeats_removed, "repeat");
        lines.push(format!("relatedImages {loses} {repeats}"));
    }
    lines
}

/// The note that ends the text.
pub(in crate::cli) fn conclusion(report: &PinReport) -> String {
    match report.state {
        PinState::AlreadyPinned => "Every image is pinned and listed".to_owned(),
        PinState::NeedsPinning => "Run the command without `--check` to fix this".to_owned(),
        PinState::Rewritten => format!("Rewrote {}", report.path.display()),
    }
}

/// What `-o json` prints. The fields of each struct are in the order of their names.
#[derive(Serialize)]
pub(in crate::cli) struct PinJson<'a> {
    changed: bool,
    file: &'a str,
    images: Vec<PinImageJson<'a>>,
    passed: bool,
    related_images_added: Vec<PinEntryJson<'a>>,
    repeats_removed: usize,
}

#[derive(Serialize)]
struct PinImageJson<'a> {
    image: &'a str,
    pinned: Option<&'a str>,
    places: Vec<PinPlaceJson<'a>>,
}

#[derive(Serialize)]
struct PinPlaceJson<'a> {
    line: usize,
    place: &'a str,
}

#[derive(Serialize)]
struct PinEntryJson<'a> {
    image: &'a str,
    name: &'a str,
}

impl<'a> PinJson<'a> {
    pub(in crate::cli) fn of(report: &'a PinReport) -> Self {
        let added = report.added.iter().map(|entry| PinEntryJson {
            image: &entry.image,
            name: &entry.name,
        });

        Self {
            changed: report.state == PinState::Rewritten,
            file: &report.file,
            images: report.images.iter().map(PinImageJson::of).collect(),
            passed: report.state != PinState::NeedsPinning,
            related_images_added: added.collect(),
            repeats_removed: report.repeats_removed,
        }
    }
}

impl<'a> PinImageJson<'a> {
    fn of(image: &'a TaggedImage) -> Self {
        let places = image.places.iter().map(|place| PinPlaceJson {
            line: place.line,
            place: &place.description,
        });

        Self {
            image: &image.written,
            pinned: image.pinned.as_deref(),
            places: places.collect(),
        }
    }
}
