//! Pins a bundle's images to their digests.
