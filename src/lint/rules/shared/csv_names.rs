//! Finds the version in a CSV's name.

/// The longest name that an object can have.
const LONGEST_NAME: usize = 253;

/// The longest ending of a name that has the shape `N.N.N[-pre][+build]`.
pub(crate) fn version_ending(name: &str) -> Option<&str> {
    name.match_indices(|character: char| character.is_ascii_digit())
        // A longer name is an error anyway, and the search is quadratic.
        .take(LONGEST_NAME)
        .map(|(start, _)| &name[start..])
        .find(|ending| has_version_shape(ending))
}

fn has_version_shape(text: &str) -> bool {
    let (text, build) = text.split_once('+').unwrap_or((text, "0"));
    let (core, pre_release) = text.split_once('-').unwrap_or((text, "0"));

    core.split('.').count() == 3
        && core.split('.').all(is_number)
        && pre_release.split('.').all(is_identifier)
        && build.split('.').all(is_identifier)
}

fn is_number(part: &str) -> bool {
    !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_identifier(part: &str) -> bool {
    !part.is_empty()
        && part
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'-')
}
