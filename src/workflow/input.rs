//! Decides what a location holds.
