//! Breaks lines between words, where a terminal would break them anywhere.

use textwrap::core::display_width;
use textwrap::{Options, WordSplitter};

/// What follows this is a command, which must be copied as one line.
const COMMAND: &str = "run: ";

pub(crate) fn wrapped(text: &str, width: usize) -> String {
    let lines: Vec<String> = text
        .split('\n')
        .map(|line| wrapped_line(line, width))
        .collect();
    lines.join("\n")
}

fn wrapped_line(line: &str, width: usize) -> String {
    if display_width(line) <= width || line.contains(COMMAND) {
        return line.to_owned();
    }

    let without_colours = anstream::adapter::strip_str(line).to_string();
    let indent = " ".repeat(hanging_column(&without_colours, width));
    let options = Options::new(width)
        .subsequent_indent(&indent)
        .break_words(false)
        .word_splitter(WordSplitter::NoHyphenation);
    textwrap::fill(line, options)
}

/// Where the rest of a line goes on: under the start of a help or of a table's last column, if
/// that leaves room, and otherwise a little in.
fn hanging_column(line: &str, width: usize) -> usize {
    let margin = line.len() - line.trim_start().len();
    let deepest = width / 3;

    for mark in ["help: ", "  "] {
        if let Some(start) = line.rfind(mark) {
            let column = start + mark.len();
            if margin < column && column <= deepest {
                return column;
            }
        }
    }
    deepest.min(margin + 2)
}

#[cfg(test)]
mod tests {
    use super::wrapped;

    #[test]
    fn lines_break_between_words_and_keep_their_column() {
        assert_eq!(
            wrapped("one two three four\nshort\n", 12),
            "one two\n  three four\nshort\n"
        );
        let row = "Name    one two three four five six";
        assert_eq!(
            wrapped(row, 27),
            "Name    one two three four\n        five six"
        );
        assert_eq!(
            wrapped("  help: one two three four five", 27),
            "  help: one two three four\n        five"
        );
    }

    #[test]
    fn colours_take_no_room_and_what_is_copied_stays_whole() {
        for whole in [
            "\x1b[1mone\x1b[0m two",
            "run: kubectl create namespace a",
            "quay.io/acme/widget-bundle",
        ] {
            assert_eq!(wrapped(whole, 8), whole);
        }
    }
}
