//! Small helpers for the words of messages, and for the marks that pasted text carries.

use std::borrow::Cow;
use std::fmt::Display;

/// In characters.
const LONGEST_QUOTE: usize = 120;

/// A user's value in backticks.
///
/// It is shortened if it is long, and the spaces that cannot be seen are written as escapes.
pub(crate) fn quote(text: &str) -> String {
    if text.is_empty() {
        return "\"\"".to_owned();
    }

    let (shown, ellipsis) = match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => (&text[..end], "…"),
        None => (text, ""),
    };
    let shown = escaped(shown, |character| UNSEEN_SPACES.contains(&character));
    format!("`{shown}{ellipsis}`")
}

/// "a", "a or b", "a, b or c", with the given last word.
pub(crate) fn list<T: Display>(items: impl IntoIterator<Item = T>, last_word: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.as_slice() {
        [] => String::new(),
        [only] => only.clone(),
        [others @ .., last] => format!("{} {last_word} {last}", others.join(", ")),
    }
}

/// The first few items and, if there are others, how many.
pub(crate) fn first_few<T: Display>(
    items: impl IntoIterator<Item = T>,
    shown: usize,
) -> Vec<String> {
    let mut few = Vec::new();
    let mut others = 0;
    for item in items {
        if few.len() < shown {
            few.push(item.to_string());
        } else {
            others += 1;
        }
    }

    if others > 0 {
        few.push(format!("{others} more"));
    }
    few
}

/// "1 error", "2 errors".
pub(crate) fn count(number: usize, noun: &str) -> String {
    let ending = if number == 1 { "" } else { "s" };
    format!("{number} {noun}{ending}")
}

/// The candidate that `word` most likely misspells.
pub(crate) fn closest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let word = word.to_lowercase();
    let tolerance = (word.len() / 4).clamp(1, 3);

    let (edits, nearest) = candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= tolerance)
        .map(|candidate| (candidate.to_lowercase(), candidate))
        .filter(|(lower, _)| fewest_edits(&word, lower) <= tolerance)
        .map(|(lower, candidate)| (strsim::osa_distance(&word, &lower), candidate))
        .min()?;
    (edits <= tolerance).then_some(nearest)
}

/// A lower bound of the distance, which is far quicker to find. Each ASCII letter that `from` has
/// more often than `to` takes an edit.
fn fewest_edits(from: &str, to: &str) -> usize {
    let mut unmatched = [0_usize; 256];
    for byte in to.bytes() {
        unmatched[usize::from(byte)] += 1;
    }

    let mut edits = 0;
    for byte in from.bytes().filter(u8::is_ascii) {
        match &mut unmatched[usize::from(byte)] {
            0 => edits += 1,
            left => *left -= 1,
        }
    }
    edits
}

/// Whether a character could move a terminal's cursor, start a line or reorder the text around it.
pub(crate) fn is_unsafe_to_show(character: char) -> bool {
    if character.is_ascii() {
        return character.is_ascii_control();
    }

    let breaks_line = matches!(character, '\u{2028}' | '\u{2029}');
    let sets_direction = matches!(
        character,
        '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200e}' | '\u{200f}' | '\u{61c}'
    );
    let is_not_text = matches!(character, '\u{feff}' | '\u{fffe}' | '\u{ffff}');

    character.is_control() || breaks_line || sets_direction || is_not_text
}

/// The text on one line, with every character that could drive a terminal written as an escape.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    escaped(text, is_unsafe_to_show)
}

fn escaped(text: &str, needs_escape: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&needs_escape) {
        return Cow::Borrowed(text);
    }

    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if needs_escape(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}

// What text brings along when it is copied from a page, or merged by git. This is the one list.

/// A space that looks like an ordinary one, or like nothing.
pub(crate) struct UnseenSpace {
    character: char,
    pub(crate) name: &'static str,
    /// What YAML makes of it. It completes "which …".
    pub(crate) in_yaml: &'static str,
}

const NO_BREAK_SPACE: UnseenSpace = UnseenSpace {
    character: '\u{a0}',
    name: "a no-break space (U+00A0)",
    in_yaml: "YAML does not take for a space",
};
const ZERO_WIDTH_SPACE: UnseenSpace = UnseenSpace {
    character: '\u{200b}',
    name: "a zero-width space (U+200B)",
    in_yaml: "YAML takes for text",
};
pub(crate) const UNSEEN_SPACES: [char; 2] = [NO_BREAK_SPACE.character, ZERO_WIDTH_SPACE.character];

const CURLY_QUOTES: [char; 4] = ['“', '”', '‘', '’'];
/// Opens and closes code in Markdown.
pub(crate) const CODE_FENCE: &str = "```";
pub(crate) const CONFLICT_START: &str = "<<<<<<< ";
const CONFLICT_MIDDLE: &str = "=======";
const CONFLICT_END: &str = ">>>>>>> ";

/// Which of the unseen spaces a character is, if any.
pub(crate) fn unseen_space(character: char) -> Option<UnseenSpace> {
    [NO_BREAK_SPACE, ZERO_WIDTH_SPACE]
        .into_iter()
        .find(|space| space.character == character)
}

/// Whether there is any unseen space: a quick look at a whole file, before its words get one.
pub(crate) fn has_unseen_space(bytes: &[u8]) -> bool {
    UNSEEN_SPACES.iter().any(|space| {
        let mut buffer = [0; 4];
        let encoded = space.encode_utf8(&mut buffer);
        memchr::memmem::find(bytes, encoded.as_bytes()).is_some()
    })
}

/// Whether an unseen space is in a single word or opens a line, and so is not part of prose.
pub(crate) fn has_stray_space(text: &str) -> bool {
    if !text.contains(UNSEEN_SPACES) || text.contains('\n') {
        return false;
    }
    !text.contains(' ') || text.starts_with(UNSEEN_SPACES)
}

/// The message for a word that [`has_stray_space`].
pub(crate) fn stray_space_in(word: &str) -> String {
    let word = quote(word);
    format!("{word} has a no-break or zero-width space, which counts as a letter")
}

/// Advice for a line that does not parse, if it has the marks of having been pasted.
pub(crate) fn pasting_advice(line: &str) -> Option<&'static str> {
    if line.contains(UNSEEN_SPACES) {
        Some("the line has a no-break or zero-width space; type it again")
    } else if line.contains(CURLY_QUOTES) {
        Some("the line has curly quotes; use straight ones")
    } else if is_conflict_marker(line) {
        Some("resolve the merge conflict")
    } else if line.starts_with(CODE_FENCE) {
        Some("remove the Markdown code fence")
    } else {
        None
    }
}

fn is_conflict_marker(line: &str) -> bool {
    line.starts_with(CONFLICT_START)
        || line.starts_with(CONFLICT_END)
        || line.trim_end() == CONFLICT_MIDDLE
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suggests_only_near_words() {
        let known = ["relatedImages", "replaces", "name"];
        assert_eq!(closest("relatedImage", known), Some("relatedImages"));
        assert_eq!(closest("nmae", known), Some("name"));
        assert_eq!(closest("size", known), None);
    }

    proptest::proptest! {
        #[test]
        fn the_quick_bound_is_never_above_the_distance(from in "[abé]{0,6}", to in "[abé]{0,6}") {
            assert!(fewest_edits(&from, &to) <= strsim::osa_distance(&from, &to));
        }
    }

    #[test]
    fn escapes_what_drives_a_terminal() {
        assert_eq!(printable("a\x1b[2J\n\u{202e}é"), "a\\u{1b}[2J\\n\\u{202e}é");
    }

    #[test]
    fn joins_lists() {
        assert_eq!(list(["a"], "or"), "a");
        assert_eq!(list(["a", "b", "c"], "or"), "a, b or c");
    }
}
