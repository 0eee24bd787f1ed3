//! The old and the new version of an operator.

use std::borrow::Cow;
use std::collections::BTreeSet;

use super::fields::{self, FieldChange};
use crate::olm::bundle::{Api, Bundle, Crd, Csv};

/// One of the two versions.
#[derive(Clone, Copy)]
pub(crate) struct Side<'a> {
    pub(crate) bundle: &'a Bundle,
    pub(crate) csv: Csv<'a>,
}

/// The step from one version to the next.
pub(crate) struct Upgrade<'a> {
    pub(crate) old: Side<'a>,
    pub(crate) new: Side<'a>,
    /// The changes to the schemas, worked out once for all the rules that read them.
    pub(crate) fields: Vec<FieldChange<'a>>,
}

/// A CRD that both versions have.
#[derive(Clone, Copy)]
pub(crate) struct CrdPair<'a> {
    pub(crate) old: Crd<'a>,
    pub(crate) new: Crd<'a>,
}

impl<'a> Side<'a> {
    /// `None` if the bundle has no CSV.
    pub(crate) fn of(bundle: &'a Bundle) -> Option<Self> {
        let csv = bundle.csv()?;
        Some(Self { bundle, csv })
    }

    /// The served versions of its CRDs, and its API services.
    pub(crate) fn served_apis(self) -> BTreeSet<Api> {
        let mut served: BTreeSet<Api> = self.bundle.crds().flat_map(Crd::served_apis).collect();
        served.extend(self.csv.owned_api_services().map(Api::of_fields));
        served
    }
}

impl<'a> CrdPair<'a> {
    /// The versions that the old CRD lists without serving them, and the new one lacks.
    pub(crate) fn dropped_unserved_versions(self) -> impl Iterator<Item = Cow<'a, str>> {
        self.old
            .version_names()
            .map(|name| name.text())
            .filter(move |name| !self.old.serves(name) && !self.new.has_version(name))
    }
}

impl<'a> Upgrade<'a> {
    pub(crate) fn new(old: Side<'a>, new: Side<'a>) -> Self {
        let fields = shared_crds(old.bundle, new.bundle)
            .flat_map(|pair| fields::between(pair.old, pair.new))
            .collect();
        Self { old, new, fields }
    }

    /// The CRDs that both versions have.
    pub(crate) fn crds(&self) -> impl Iterator<Item = CrdPair<'a>> + use<'a> {
        shared_crds(self.old.bundle, self.new.bundle)
    }
}

fn shared_crds<'a>(old: &'a Bundle, new: &'a Bundle) -> impl Iterator<Item = CrdPair<'a>> {
    new.crds().filter_map(move |new| {
        let old = old.crd(&new.name().text())?;
        Some(CrdPair { old, new })
    })
}
