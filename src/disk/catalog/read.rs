//! Parses a catalog's files into its outline, on all cores and a few megabytes at a time.

use std::io::BufReader;
use std::mem;

use rayon::prelude::*;

use super::file::CatalogFile;
use crate::base::error::Result;
use crate::base::limits::{Limit, Limits};
use crate::olm::catalog::split::{Piece, Pieces};
use crate::olm::catalog::{CatalogOutline, ReadDepth, read_piece};

const BATCH_BYTES: usize = 8 << 20;
const READ_BUFFER_BYTES: usize = 256 << 10;

pub(super) fn read_outline(
    files: &[CatalogFile],
    depth: ReadDepth,
    limits: &Limits,
) -> Result<CatalogOutline> {
    let longest_piece = usize::try_from(limits.get(Limit::BundleBytes)).unwrap_or(usize::MAX);
    let mut parser = BatchParser {
        files,
        depth,
        limits,
        batch: Vec::new(),
        batch_bytes: 0,
        outline: CatalogOutline::default(),
    };

    for (number, file) in files.iter().enumerate() {
        let pieces = file
            .open_at(0)
            .map(|reader| BufReader::with_capacity(READ_BUFFER_BYTES, reader))
            .and_then(|reader| Pieces::new(reader, longest_piece))
            .map_err(|cause| file.unreadable(&cause))?;

        for piece in pieces.each() {
            let piece = piece.map_err(|cause| file.unreadable(&cause))?;
            parser.add(number, piece)?;
        }
    }

    parser.parse_batch()?;
    Ok(parser.outline)
}

/// Gathers pieces until there are enough to share among threads.
struct BatchParser<'a> {
    files: &'a [CatalogFile],
    depth: ReadDepth,
    limits: &'a Limits,
    batch: Vec<PendingPiece>,
    batch_bytes: usize,
    outline: CatalogOutline,
}

struct PendingPiece {
    /// The position of its file in `files`.
    file: usize,
    piece: Piece,
}

impl BatchParser<'_> {
    fn add(&mut self, file: usize, piece: Piece) -> Result<()> {
        self.batch_bytes += piece.bytes.len();
        self.batch.push(PendingPiece { file, piece });

        if self.batch_bytes > BATCH_BYTES {
            self.parse_batch()?;
        }
        Ok(())
    }

    fn parse_batch(&mut self) -> Result<()> {
        let batch = mem::take(&mut self.batch);
        self.batch_bytes = 0;

        let parsed: Vec<_> = batch
            .into_par_iter()
            .map(|PendingPiece { file, piece }| {
                read_piece(&self.files[file].path, file, piece, self.depth, self.limits)
            })
            .collect();
        for contents in parsed {
            self.outline.add(contents?);
        }

        let count = self.outline.objects.len() + self.outline.faults.len();
        self.limits.check(Limit::CatalogObjects, count as u64)
    }
}
