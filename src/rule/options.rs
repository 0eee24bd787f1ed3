//! The settings that rules may read.

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Profile {
    #[default]
    Default,
    /// Only operator-sdk's rules, with its verdicts.
    OperatorSdk,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Options {
    pub(crate) profile: Profile,
}
