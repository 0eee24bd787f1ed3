//! What `bundle pin` prints.
