//! What `bundle render` prints.
