//! Turns many objects into text on all cores, without ever holding a large catalog whole.

use rayon::prelude::*;

use crate::base::error::Result;

const OBJECTS_AT_ONCE: usize = 32;

/// Converts the objects a few at a time, and hands each batch to `write` in their order.
pub(crate) fn convert_in_batches<O: Sync, T: Send>(
    objects: &[O],
    convert: impl Fn(&O) -> Result<T> + Sync,
    mut write: impl FnMut(&[T]) -> Result<()>,
) -> Result<()> {
    for batch in objects.chunks(OBJECTS_AT_ONCE) {
        let converted: Vec<T> = batch.par_iter().map(&convert).collect::<Result<_>>()?;
        write(&converted)?;
    }
    Ok(())
}
