//! A bundle's size as OLM stores it in a ConfigMap: each file gzipped, then base64-encoded.

use std::io::Write;
use std::sync::OnceLock;

use flate2::Compression;
use flate2::write::DeflateEncoder;

use super::{Bundle, Manifest};

pub(crate) const LIMIT: u64 = 1 << 20;
const GZIP_FRAME: usize = 18;

#[derive(Debug, Default)]
pub(super) struct Sizes {
    quick: OnceLock<u64>,
    close: OnceLock<u64>,
}

fn stored(deflated: usize) -> u64 {
    (deflated + GZIP_FRAME).div_ceil(3) as u64 * 4
}

impl Manifest {
    /// What the file takes if it does not compress at all.
    fn worst_size(&self) -> u64 {
        let length = self.document().source().bytes().len();
        stored(length + length / 1000 + 64)
    }

    /// The fastest level. On published bundles it gives 1.6 to 1.8 times the true size.
    fn quick_size(&self) -> u64 {
        *self.sizes.quick.get_or_init(|| {
            let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
            let deflated = encoder
                .write_all(self.document().source().bytes())
                .and_then(|()| encoder.finish());
            deflated.map_or_else(|_| self.worst_size(), |deflated| stored(deflated.len()))
        })
    }

    /// Within about 1% of Go's gzip, which `miniz_oxide` tracks best.
    pub(crate) fn stored_size(&self) -> u64 {
        *self.sizes.close.get_or_init(|| {
            stored(miniz_oxide::deflate::compress_to_vec(self.document().source().bytes(), 6).len())
        })
    }
}

impl Bundle {
    pub(crate) fn sized_manifests(&self) -> impl Iterator<Item = &Manifest> + Clone {
        self.manifests_under(self.declared_directory())
    }

    pub(crate) fn stored_size(&self) -> u64 {
        self.sized_manifests().map(Manifest::stored_size).sum()
    }

    /// The size, if it reaches `threshold`. Compresses no more files than it takes to tell.
    pub(crate) fn stored_size_from(&self, threshold: u64) -> Option<u64> {
        let known = |manifest: &Manifest| {
            manifest
                .sizes
                .close
                .get()
                .or(manifest.sizes.quick.get())
                .copied()
        };
        let mut bounds: Vec<(u64, &Manifest)> = self
            .sized_manifests()
            .map(|manifest| (known(manifest).unwrap_or(manifest.worst_size()), manifest))
            .collect();
        bounds.sort_by_key(|&(bound, _)| std::cmp::Reverse(bound));
        let mut total: u64 = bounds.iter().map(|(bound, _)| bound).sum();
        let steps: [fn(&Manifest) -> u64; 2] = [Manifest::quick_size, Manifest::stored_size];
        for tighten in steps {
            for (bound, manifest) in &mut bounds {
                if total < threshold {
                    return None;
                }
                let tighter = manifest
                    .sizes
                    .close
                    .get()
                    .copied()
                    .unwrap_or_else(|| tighten(manifest));
                total = total - *bound + tighter;
                *bound = tighter;
            }
        }
        (total >= threshold).then_some(total)
    }
}
