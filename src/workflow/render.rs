//! Reads bundles and catalogs as catalog objects.
