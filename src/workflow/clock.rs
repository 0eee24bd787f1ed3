//! The times that go into what is built. `SOURCE_DATE_EPOCH` fixes them all.

use std::env;
use std::num::ParseIntError;
use std::time::{SystemTime, UNIX_EPOCH};

use crate::base::error::{Error, Result};
use crate::base::go::time::format_timestamp;

/// Seconds since 1970 for an image. It is never the clock's, so that digests repeat.
pub(super) fn image_time() -> Result<u32> {
    Ok(fixed_time()?.unwrap_or(0))
}

/// The time in UTC, for people to read.
pub(super) fn timestamp() -> Result<String> {
    let now = SystemTime::now().duration_since(UNIX_EPOCH);
    let now = u32::try_from(now.unwrap_or_default().as_secs()).unwrap_or(u32::MAX);
    Ok(format_timestamp(fixed_time()?.unwrap_or(now)))
}

fn fixed_time() -> Result<Option<u32>> {
    let text = env::var_os("SOURCE_DATE_EPOCH").unwrap_or_default();
    if text.is_empty() {
        return Ok(None);
    }

    let seconds = text.to_string_lossy().trim().parse();
    seconds.map(Some).map_err(|cause: ParseIntError| {
        Error::invalid(format!("SOURCE_DATE_EPOCH is `{}`", text.display()))
            .with_help("set it to a whole number of seconds since 1970, or unset it")
            .with_source(cause)
    })
}
