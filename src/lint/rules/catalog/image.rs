//! What the image of a catalog needs in order to serve it.

use super::defaults::CATALOG_ERROR;
use crate::lint::rules::shared::prelude::*;
use crate::olm::catalog::{CatalogOutline, Packages};

pub(super) const RULES: &[Rule] = &[CACHE_MISSING];

const CACHE_MISSING: Rule = Rule {
    id: "catalog/cache-missing",
    since: "0.1.1",
    summary: "A catalog image's command names a cache that the image does not hold",
    reason: "Given `--cache-dir`, opm exits unless the cache is there, so the pod crashes at \
             every start.",
    help: "run `opm serve` with that flag and `--cache-only` as the image is built, or take the \
           flag out of its command",
    check: Check::Catalog(cache_missing),
    fails: &[&[Edit::CatalogCacheMissing("/tmp/cache")]],
    ..CATALOG_ERROR
};

fn cache_missing(catalog: &CatalogOutline, _: &Packages<'_>, cx: &mut Context<'_>) {
    if let Some(directory) = &catalog.missing_cache {
        let directory = quote(directory);
        let message = format!("the image's command needs a cache in {directory}, which has none");
        cx.report(None, message);
    }
}
