//! The size of one file as OLM stores it: gzipped, then base64-encoded.

use std::io::Write;
use std::sync::OnceLock;

use flate2::Compression;
use flate2::write::DeflateEncoder;

/// The bytes that gzip puts around a deflate stream.
const GZIP_FRAME: usize = 18;
/// The level that Go's gzip uses by default.
const GO_LEVEL: u8 = 6;

/// Estimates of one file's stored size. Compressing is slow, so each is made at most once.
#[derive(Debug, Default)]
pub(super) struct StoredSize {
    quick: OnceLock<u64>,
    close: OnceLock<u64>,
}

impl StoredSize {
    /// The best upper bound that takes no compressing.
    pub(super) fn known_bound(&self, bytes: &[u8]) -> u64 {
        match self.close.get().or(self.quick.get()) {
            Some(size) => *size,
            None => uncompressed(bytes),
        }
    }

    /// An upper bound from the fastest level, unless the close size is known already.
    /// On published bundles that level gives 1.6 to 1.8 times the true size.
    pub(super) fn quick_bound(&self, bytes: &[u8]) -> u64 {
        if let Some(size) = self.close.get() {
            return *size;
        }
        *self.quick.get_or_init(|| {
            let mut encoder = DeflateEncoder::new(Vec::new(), Compression::fast());
            match encoder.write_all(bytes).and_then(|()| encoder.finish()) {
                Ok(deflated) => encoded(deflated.len()),
                Err(_) => uncompressed(bytes),
            }
        })
    }

    /// Within about 1% of Go's gzip, which `miniz_oxide` tracks best.
    pub(super) fn close(&self, bytes: &[u8]) -> u64 {
        *self
            .close
            .get_or_init(|| encoded(miniz_oxide::deflate::compress_to_vec(bytes, GO_LEVEL).len()))
    }
}

/// What a file takes if it does not compress at all.
fn uncompressed(bytes: &[u8]) -> u64 {
    encoded(bytes.len() + bytes.len() / 1000 + 64)
}

/// The length of a deflate stream once it is framed and base64-encoded.
fn encoded(deflated: usize) -> u64 {
    (deflated + GZIP_FRAME).div_ceil(3) as u64 * 4
}
