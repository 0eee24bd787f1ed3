//! A bundle's size as OLM stores it in a ConfigMap.

use std::cmp::Reverse;

use super::compression::StoredSize;
use super::{Bundle, Manifest};

/// The most bytes that a ConfigMap holds.
pub(crate) const LIMIT: u64 = 1 << 20;

/// A file, and a size that it does not exceed.
struct SizeBound<'a> {
    manifest: &'a Manifest,
    size: u64,
}

impl Manifest {
    /// What the file takes of the ConfigMap.
    pub(crate) fn stored_size(&self) -> u64 {
        self.size.close(bytes_of(self))
    }
}

impl Bundle {
    /// The files that go into the ConfigMap.
    pub(crate) fn sized_manifests(&self) -> impl Iterator<Item = &Manifest> + Clone {
        self.manifests_under(self.declared_directory())
    }

    pub(crate) fn stored_size(&self) -> u64 {
        self.sized_manifests().map(Manifest::stored_size).sum()
    }

    /// The size, if it reaches `threshold`. Compresses no more files than it takes to tell.
    pub(crate) fn stored_size_from(&self, threshold: u64) -> Option<u64> {
        let mut bounds: Vec<SizeBound<'_>> = self
            .sized_manifests()
            .map(|manifest| SizeBound {
                manifest,
                size: manifest.size.known_bound(bytes_of(manifest)),
            })
            .collect();
        bounds.sort_by_key(|bound| Reverse(bound.size));
        let mut total: u64 = bounds.iter().map(|bound| bound.size).sum();

        // Each pass tightens the bounds, the largest files first, until the total is too small.
        for estimate in [StoredSize::quick_bound, StoredSize::close] {
            for bound in &mut bounds {
                if total < threshold {
                    return None;
                }
                let tighter = estimate(&bound.manifest.size, bytes_of(bound.manifest));
                total = total - bound.size + tighter;
                bound.size = tighter;
            }
        }
        (total >= threshold).then_some(total)
    }
}

fn bytes_of(manifest: &Manifest) -> &[u8] {
    manifest.document().source().bytes()
}
