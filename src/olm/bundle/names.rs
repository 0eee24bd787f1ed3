//! Finds a bundle's manifests by what they are called, since rules ask for each of many names.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use super::{CRD_KIND, CSV_KIND, Crd, Manifest};

/// A longer list of words would take much more room than their text.
const MOST_WORDS: usize = 200_000;

/// The positions of manifests in a list. Of several with one name, the first is meant.
#[derive(Clone, Debug, Default)]
pub(super) struct ManifestNames {
    pub(super) csv: Option<usize>,
    pub(super) crds: BTreeMap<String, usize>,
    /// Every CRD of each group and kind.
    pub(super) crds_by_kind: BTreeMap<(String, String), Vec<usize>>,
    /// The other objects, by kind and name.
    pub(super) objects: BTreeMap<(String, String), usize>,
}

impl ManifestNames {
    pub(super) fn of(manifests: &[Arc<Manifest>]) -> Self {
        let mut names = Self::default();
        for (position, manifest) in manifests.iter().enumerate() {
            names.add(position, manifest);
        }
        names
    }

    fn add(&mut self, position: usize, manifest: &Manifest) {
        if let Some(crd) = Crd::new(manifest) {
            self.crds
                .entry(crd.name().text().into())
                .or_insert(position);
            let kind = (crd.group().into(), crd.kind().into());
            self.crds_by_kind.entry(kind).or_default().push(position);
        } else if manifest.kind() == CSV_KIND {
            self.csv.get_or_insert(position);
        } else if !matches!(manifest.kind(), "" | CRD_KIND) {
            let name = (manifest.kind().into(), manifest.metadata().name().into());
            self.objects.entry(name).or_insert(position);
        }
    }
}

/// The text of files that cannot be read as objects.
#[derive(Clone, Debug)]
pub(super) struct BrokenText {
    /// Each word once, so that a name which stands alone is found at once.
    words: BTreeSet<String>,
    whole: String,
}

impl BrokenText {
    pub(super) fn of<'a>(manifests: impl Iterator<Item = &'a Manifest>) -> Option<Self> {
        let texts: Vec<String> = manifests
            .map(|manifest| manifest.document().source().searchable_text())
            .collect();
        if texts.is_empty() {
            return None;
        }

        let whole = texts.join("\0");
        let words = whole.split(|next: char| !next.is_alphanumeric() && !".-".contains(next));
        let mut distinct = BTreeSet::new();
        for word in words {
            if distinct.len() < MOST_WORDS && !distinct.contains(word) {
                distinct.insert(word.to_owned());
            }
        }
        Some(Self {
            words: distinct,
            whole,
        })
    }

    pub(super) fn mentions(&self, text: &str) -> bool {
        self.words.contains(text)
            || memchr::memmem::find(self.whole.as_bytes(), text.as_bytes()).is_some()
    }
}
