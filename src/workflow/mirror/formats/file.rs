//! One of the files that point clusters and container tools at a mirror.

/// A cluster file's name and content.
pub(crate) struct ClusterFile {
    pub(crate) name: &'static str,
    pub(crate) text: String,
    /// Whether it leads to no image.
    pub(crate) is_empty: bool,
    /// Whether the options ask for this kind of file.
    pub(crate) is_asked_for: bool,
}

impl ClusterFile {
    /// A file that every run gives.
    pub(crate) fn new(name: &'static str, text: String) -> Self {
        Self {
            name,
            text,
            is_empty: false,
            is_asked_for: true,
        }
    }

    /// A file that is not wanted is only worth writing over an earlier one, which would otherwise
    /// be applied with the rest and lead to that run's mirror.
    pub(crate) fn is_wanted(&self) -> bool {
        self.is_asked_for && !self.is_empty
    }
}
