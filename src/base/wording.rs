//! Small helpers for the words of messages.

use std::borrow::Cow;
use std::fmt::Display;

const LONGEST_QUOTE: usize = 120;
/// What text that was copied from a page brings along: no-break and zero-width spaces, and Markdown.
pub(crate) const UNSEEN_SPACES: [char; 2] = ['\u{a0}', '\u{200b}'];
pub(crate) const CODE_FENCE: &str = "```";

/// A user's value in backticks, shortened if it is long, with the spaces that cannot be seen written as escapes.
pub(crate) fn quote(text: &str) -> String {
    let (shown, ellipsis) = match text.char_indices().nth(LONGEST_QUOTE) {
        Some((end, _)) => (&text[..end], "…"),
        None if text.is_empty() => return "\"\"".to_owned(),
        None => (text, ""),
    };
    format!(
        "`{}{ellipsis}`",
        escaped(shown, |character| UNSEEN_SPACES.contains(&character))
    )
}

/// "a", "a or b", "a, b or c", with the given last word.
pub(crate) fn list<T: Display>(items: impl IntoIterator<Item = T>, last_word: &str) -> String {
    let items: Vec<String> = items.into_iter().map(|item| item.to_string()).collect();
    match items.split_last() {
        Some((last, rest)) if !rest.is_empty() => format!("{} {last_word} {last}", rest.join(", ")),
        _ => items.concat(),
    }
}

/// The first few items and, if there are others, how many.
pub(crate) fn first_few<T: Display>(
    items: impl IntoIterator<Item = T>,
    shown: usize,
) -> Vec<String> {
    let mut items = items.into_iter();
    let mut few: Vec<String> = items
        .by_ref()
        .take(shown)
        .map(|item| item.to_string())
        .collect();
    few.extend(
        Some(items.count())
            .filter(|rest| *rest > 0)
            .map(|rest| format!("{rest} more")),
    );
    few
}

/// "1 error", "2 errors".
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The candidate that `word` most likely misspells.
pub(crate) fn closest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let word = word.to_lowercase();
    let tolerance = (word.len() / 4).clamp(1, 3);
    candidates
        .into_iter()
        .filter(|candidate| candidate.len().abs_diff(word.len()) <= tolerance)
        .map(|candidate| (distance(&word, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= tolerance)
        .min()
        .map(|(_, candidate)| candidate)
}

/// Edits from one word to another. Annotation keys have long starts in common, which need not be compared.
fn distance(from: &str, to: &str) -> usize {
    let shared = from
        .chars()
        .zip(to.chars())
        .take_while(|(a, b)| a == b)
        .map(|(letter, _)| letter.len_utf8())
        .sum();
    strsim::osa_distance(&from[shared..], &to[shared..])
}

/// Whether a character could move a terminal's cursor, start a new line or reorder the text around it.
pub(crate) fn is_unsafe_to_show(character: char) -> bool {
    character.is_control()
        || matches!(character, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{200e}' | '\u{200f}' | '\u{61c}')
        || matches!(character, '\u{feff}' | '\u{fffe}' | '\u{ffff}')
}

/// The text on one line, with every character that could drive a terminal written as an escape.
pub(crate) fn printable(text: &str) -> Cow<'_, str> {
    escaped(text, is_unsafe_to_show)
}

fn escaped(text: &str, is_hidden: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&is_hidden) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_hidden(character) {
            shown.extend(character.escape_default())
        } else {
            shown.push(character)
        }
    }
    shown.into()
}

/// A quick look at a whole file, before its words are.
pub(crate) fn has_unseen_space(bytes: &[u8]) -> bool {
    UNSEEN_SPACES.iter().any(|space| {
        memchr::memmem::find(bytes, space.encode_utf8(&mut [0; 4]).as_bytes()).is_some()
    })
}

/// Whether such a space is in a single word or opens a line, and so is not one that a writer put into prose.
pub(crate) fn has_stray_space(text: &str) -> bool {
    text.contains(UNSEEN_SPACES)
        && (!text.contains([' ', '\n'])
            || (text.starts_with(UNSEEN_SPACES) && !text.contains('\n')))
}

pub(crate) fn stray_space_in(word: &str) -> String {
    format!(
        "{} has a no-break or zero-width space, which counts as a letter",
        quote(word)
    )
}

fn is_conflict_marker(line: &str) -> bool {
    line.starts_with("<<<<<<< ") || line.starts_with(">>>>>>> ") || line.trim_end() == "======="
}

/// Advice for a line that does not parse, if it has the marks of having been copied from a page.
pub(crate) fn pasting_advice(line: &str) -> Option<&'static str> {
    match line {
        _ if line.contains(UNSEEN_SPACES) => {
            Some("the line has a no-break or zero-width space; type it again")
        }
        _ if line.contains(['“', '”', '‘', '’']) => {
            Some("the line has curly quotes; use straight ones")
        }
        _ if is_conflict_marker(line) => Some("resolve the merge conflict"),
        _ => line
            .starts_with(CODE_FENCE)
            .then_some("remove the Markdown code fence"),
    }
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
        fn a_common_start_does_not_change_the_distance(from in "[abé]{0,6}", to in "[abé]{0,6}") {
            assert_eq!(distance(&from, &to), strsim::osa_distance(&from, &to));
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
