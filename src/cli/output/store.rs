//! What `bundle store` prints.
