//! The mirror interface.

fn main() {}
