//! A blob that this process holds itself.

use std::io::Read;
use std::iter;

use bytes::Bytes;
use futures_util::{StreamExt, stream};

use crate::disk::Spool;
use crate::oci::registry::BlobStream;

const MEMORY_PIECE: usize = 64 << 10;
const SPOOL_PIECE: usize = 256 << 10;

pub(super) enum HeldBlob {
    InMemory(Bytes),
    /// In a temporary file, if it is large.
    Spooled(Spool),
}

impl HeldBlob {
    /// Small pieces let an upload show its progress, and so not be taken for stalled.
    pub(super) fn pieces(&self) -> BlobStream {
        match self {
            Self::InMemory(bytes) => pieces_of_bytes(bytes.clone()),
            Self::Spooled(spool) => pieces_of_spool(spool),
        }
    }
}

fn pieces_of_bytes(mut rest: Bytes) -> BlobStream {
    let pieces = iter::from_fn(move || {
        if rest.is_empty() {
            return None;
        }
        let length = rest.len().min(MEMORY_PIECE);
        Some(Ok(rest.split_to(length)))
    });
    stream::iter(pieces).boxed()
}

fn pieces_of_spool(spool: &Spool) -> BlobStream {
    let mut reader = spool.reader(0..spool.len());
    let pieces = iter::from_fn(move || {
        let mut piece = vec![0; SPOOL_PIECE];
        match reader.read(&mut piece) {
            Ok(0) => None,
            Ok(length) => Some(Ok(Bytes::from(piece).slice(..length))),
            Err(cause) => Some(Err(Spool::error(&cause))),
        }
    });
    stream::iter(pieces).boxed()
}
