//! What `bundle inspect` prints.
