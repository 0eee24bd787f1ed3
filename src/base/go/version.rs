//! Semantic versions, strict and lenient.

pub(crate) use semver::Version;

/// Exactly what Semantic Versioning allows, as in `1.2.0-rc.1+build`.
pub(crate) fn strict(text: &str) -> Option<Version> {
    Version::parse(text).ok()
}

/// Also takes surrounding space, a leading `v`, leading zeros and fewer than three parts.
pub(crate) fn lenient(text: &str) -> Option<Version> {
    let text = text.trim();
    let text = text.strip_prefix('v').unwrap_or(text);
    let mut parts: Vec<&str> = text.splitn(3, '.').map(without_leading_zeros).collect();

    // Only a version of three parts may have a pre-release or build metadata.
    if parts.len() < 3 && parts.last()?.contains(['-', '+']) {
        return None;
    }

    parts.resize(3, "0");
    strict(&parts.join("."))
}

fn without_leading_zeros(mut part: &str) -> &str {
    while let [b'0', b'0'..=b'9', ..] = part.as_bytes() {
        part = &part[1..];
    }
    part
}

/// Whether `version` has reached release `major.minor`. A pre-release of it has not.
pub(crate) fn reaches(version: &Version, major: u64, minor: u64) -> bool {
    version
        .cmp_precedence(&Version::new(major, minor, 0))
        .is_ge()
}

/// A CSV's `spec.release`: dot-separated pre-release identifiers.
pub(crate) fn is_release(text: &str) -> bool {
    !text.is_empty() && semver::Prerelease::new(text).is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lenient_versions_are_normalised() {
        for (text, expected) in [
            (" v1.2 ", "1.2.0"),
            ("1", "1.0.0"),
            ("01.002.00-rc.1", "1.2.0-rc.1"),
            ("1.2.3+b.01", "1.2.3+b.01"),
        ] {
            assert_eq!(lenient(text).unwrap().to_string(), expected);
        }
        for text in [
            "", "v", "1.2-rc", "1.x", "vv1", "1.2.3.4", "1..2", "latest", "1.2.3-01",
        ] {
            assert_eq!(lenient(text), None, "{text}");
        }
    }

    #[test]
    fn a_pre_release_is_below_its_release() {
        assert!(!reaches(&strict("1.25.0-0").unwrap(), 1, 25));
        assert!(reaches(&strict("1.25.0+k3s").unwrap(), 1, 25));
    }
}
