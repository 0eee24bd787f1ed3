//! Pushes, pulls and unpacks images.
