//! One bundle, as OLM v1 would install it.

use super::render::{self, InstallSettings, Rendered};
use super::{LoadedBundle, Refusal, support};

/// What the rules judge, and what `bundle manifests` prints.
pub(crate) struct Extension<'a> {
    pub(crate) loaded: &'a LoadedBundle<'a>,
    pub(crate) settings: &'a InstallSettings,
    pub(crate) refusals: Vec<Refusal>,
    /// In an order that applies. They are made in spite of refusals, so that one fault does not
    /// hide the next.
    pub(crate) objects: Vec<Rendered<'a>>,
}

impl<'a> Extension<'a> {
    pub(crate) fn new(loaded: &'a LoadedBundle<'a>, settings: &'a InstallSettings) -> Self {
        let mut refusals = loaded.refusals.clone();
        refusals.extend(support::refusals(loaded, settings));

        Self {
            loaded,
            settings,
            refusals,
            objects: render::render(loaded, settings),
        }
    }

    /// Whether OLM v1 gets as far as making the objects.
    pub(crate) fn renders(&self) -> bool {
        !self.refusals.iter().any(Refusal::stops_rendering)
    }

    pub(crate) fn objects_of_kind(&self, kind: &str) -> impl Iterator<Item = &Rendered<'a>> {
        self.objects
            .iter()
            .filter(move |object| object.kind == kind)
    }

    /// Its package, or else the name of its CSV.
    pub(crate) fn usual_name(&self) -> &'a str {
        let bundle = self.loaded.written();
        bundle.package().or(bundle.name()).unwrap_or_default()
    }
}
