//! Why Go refuses a pattern.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PatternError {
    TooDeep,
    GroupNotOpened,
    GroupNotClosed,
    GroupUnsupported,
    RepeatOfNothing,
    RepeatOfRepeat,
    RepeatCountInvalid,
    RepeatProductTooLarge,
    ClassNotClosed,
    RangeBackwards,
    PosixClassUnknown,
    UnicodeClassUnnamed,
    UnicodeClassUnknown,
    EscapeUnknown,
}

impl fmt::Display for PatternError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::TooDeep => "it nests too deeply",
            Self::GroupNotOpened => "a `)` closes nothing",
            Self::GroupNotClosed => "a `(` is never closed",
            Self::GroupUnsupported => "Go has no look-around, atomic groups or flags beyond `imsU`",
            Self::RepeatOfNothing => "a repeat has nothing before it",
            Self::RepeatOfRepeat => "a repeat follows a repeat",
            Self::RepeatCountInvalid => "a repeat count is above 1000, or its bounds are reversed",
            Self::RepeatProductTooLarge => "repeat counts multiply to more than 1000",
            Self::ClassNotClosed => "a `[` is never closed",
            Self::RangeBackwards => "a range of characters runs backwards",
            Self::PosixClassUnknown => "a `[:name:]` class is unknown",
            Self::UnicodeClassUnnamed => "a Unicode class has no name",
            Self::UnicodeClassUnknown => "a Unicode class is unknown",
            Self::EscapeUnknown => {
                "it has an escape that Go does not know, such as `\\1`, `\\Z` or `\\u`"
            }
        })
    }
}

impl std::error::Error for PatternError {}
