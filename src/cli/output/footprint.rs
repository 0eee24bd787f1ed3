//! What `bundle footprint` prints.
