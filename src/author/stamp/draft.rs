//! A CSV that is edited in steps. Each step reads what the one before it wrote.

use crate::base::error::{Error, Result};
use crate::base::limits::Limits;
use crate::olm::bundle::{Csv, Manifest};
use crate::yaml::edit::{EditError, Editor};

pub(super) struct CsvDraft {
    manifest: Manifest,
    limits: Limits,
}

impl CsvDraft {
    pub(super) fn of(csv: Csv<'_>, limits: &Limits) -> Result<Self> {
        let bytes = csv.manifest.document().source().bytes().clone();
        Ok(Self {
            manifest: Manifest::parse(csv.manifest.path(), bytes, limits)?,
            limits: *limits,
        })
    }

    pub(super) fn csv(&self) -> Csv<'_> {
        Csv::new(&self.manifest)
    }

    /// Makes one step. `subject` is what an error calls the value that was to change.
    pub(super) fn edit(
        &mut self,
        subject: &str,
        step: impl for<'a> FnOnce(&mut Editor<'a>, Csv<'a>) -> Result<(), EditError>,
    ) -> Result<()> {
        let path = self.manifest.path();

        let mut editor = Editor::new(self.manifest.document());
        let bytes = step(&mut editor, self.csv())
            .and_then(|()| editor.finish(&self.limits))
            .map_err(|cause| cause.about(subject, path))?;

        self.manifest = Manifest::parse(path, bytes.into(), &self.limits)?;
        Ok(())
    }

    /// An error about this file.
    pub(super) fn refusal(&self, message: String) -> Error {
        Error::invalid(message).about(self.manifest.path())
    }

    pub(super) fn into_bytes(self) -> Vec<u8> {
        self.manifest.document().source().bytes().to_vec()
    }
}
