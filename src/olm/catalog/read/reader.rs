//! Reads the fields of one object by their types, and notes each one that is missing or mistyped.

use super::spanned::Spanned;
use crate::base::location::{Location, Source};
use crate::base::wording::quote;
use crate::olm::catalog::object::{CatalogFault, FaultKind, LocatedText};
use crate::yaml::NodeKind;

/// In its methods, `subject` names the owner of a field in a message, as in "the channel `fast`".
pub(super) struct ObjectReader<'a> {
    source: &'a Source,
    faults: Vec<CatalogFault>,
}

impl<'a> ObjectReader<'a> {
    pub(super) fn new(source: &'a Source) -> Self {
        Self {
            source,
            faults: Vec::new(),
        }
    }

    pub(super) fn into_faults(self) -> Vec<CatalogFault> {
        self.faults
    }

    /// The text of the whole piece.
    pub(super) fn bytes(&self) -> &'a [u8] {
        self.source.bytes()
    }

    pub(super) fn locate(&self, value: Spanned<'_>) -> Location {
        value.locate(self.source)
    }

    pub(super) fn note(&mut self, kind: FaultKind, at: Spanned<'_>, message: String) {
        let fault = CatalogFault::new(kind, self.locate(at), message);
        self.faults.push(fault);
    }

    /// Notes a field that is missing or malformed.
    pub(super) fn complain(&mut self, at: Spanned<'_>, message: String) {
        self.note(FaultKind::Field, at, message);
    }

    /// Runs checks that some releases of opm lack, and marks their faults so.
    pub(super) fn overlooked<T>(&mut self, checks: impl FnOnce(&mut Self) -> T) -> T {
        let before = self.faults.len();
        let outcome = checks(self);
        for fault in &mut self.faults[before..] {
            fault.is_overlooked = true;
        }
        outcome
    }

    /// `None` if the field is absent, null or empty.
    ///
    /// A value of another type is a fault, but is given as text, so that no more faults follow.
    pub(super) fn optional_string(
        &mut self,
        owner: Spanned<'_>,
        key: &str,
        subject: &str,
    ) -> Option<String> {
        let value = owner.field(key);
        if matches!(value.kind(), NodeKind::String | NodeKind::Null) {
            return value.as_given_str().map(str::to_owned);
        }

        let message = format!("the `{key}` of {subject} is not a string; put it in quotes");
        self.complain(value, message);
        Some(value.to_value().to_string())
    }

    /// As `optional_string`, but `None` is a fault.
    pub(super) fn required_string(
        &mut self,
        owner: Spanned<'_>,
        key: &str,
        subject: &str,
    ) -> Option<String> {
        let text = self.optional_string(owner, key, subject);
        if text.is_none() {
            self.complain(owner, format!("{subject} has no `{key}`"));
        }
        text
    }

    /// As `required_string`, with the string's place.
    pub(super) fn required_text(
        &mut self,
        owner: Spanned<'_>,
        key: &str,
        subject: &str,
    ) -> Option<LocatedText> {
        Some(LocatedText {
            text: self.required_string(owner, key, subject)?,
            at: self.locate(owner.field(key)),
        })
    }

    /// No items if the field is absent, or is no list, which is a fault.
    pub(super) fn list<'v>(
        &mut self,
        owner: Spanned<'v>,
        key: &str,
        subject: &str,
    ) -> Vec<Spanned<'v>> {
        let value = owner.field(key);
        if !value.is_list() && !value.is_null() {
            self.complain(value, format!("the `{key}` of {subject} are not a list"));
        }
        value.items()
    }
}

/// Names an object in messages, as in "the bundle `widget.v1`".
pub(super) fn subject_of(noun: &str, name: Option<&str>) -> String {
    match name {
        Some(name) => format!("{noun} {}", quote(name)),
        None => noun.to_owned(),
    }
}
