//! The catalog interface.

fn main() {}
