//! The structure of a pattern: alternatives, repeats and groups.
//!
//! Go bounds how often nested repeats can copy one thing: `(a{100}){11}` makes 1,100 copies of
//! `a`. So each function returns the most *copies* that anything it read makes.

use super::error::PatternError;
use super::translator::Translator;

const MOST_COPIES: u32 = 1000;
const MOST_NESTING: usize = 1000;

/// The dot and the assertions, as Go and as `regex` write them. Go's word boundaries are ASCII.
const FIXED_ATOMS: [(&str, &str); 7] = [
    ("\\A", "\\A"),
    ("\\z", "\\z"),
    ("\\b", "(?-u:\\b)"),
    ("\\B", "(?-u:\\B)"),
    ("^", "^"),
    ("$", "$"),
    (".", "."),
];

impl<'a> Translator<'a> {
    /// Reads up to a `)` or the end.
    pub(super) fn alternatives(&mut self, depth: usize) -> Result<u32, PatternError> {
        if depth > MOST_NESTING {
            return Err(PatternError::TooDeep);
        }

        let mut most_copies = 1;
        // The copies of what a repeat would apply to, if there is anything.
        let mut operand: Option<u32> = None;
        let mut follows_repeat = false;

        while !self.rest.is_empty() && !self.rest.starts_with(')') {
            if let Some(count) = self.repeat()? {
                let copies = operand.ok_or(PatternError::RepeatOfNothing)? * count;
                if follows_repeat {
                    return Err(PatternError::RepeatOfRepeat);
                }
                if copies > MOST_COPIES {
                    return Err(PatternError::RepeatProductTooLarge);
                }

                operand = Some(copies);
                follows_repeat = true;
                continue;
            }

            follows_repeat = false;
            most_copies = most_copies.max(operand.unwrap_or(1));

            if self.eat("|") {
                self.output.push('|');
                operand = None;
            } else if let Some(copies) = self.atom(depth)? {
                operand = Some(copies);
            }
        }
        Ok(most_copies.max(operand.unwrap_or(1)))
    }

    /// Reads a repeat such as `*`, `+?` or `{2,5}` if one comes next, and returns its count.
    fn repeat(&mut self) -> Result<Option<u32>, PatternError> {
        let (length, count) = if self.rest.starts_with(['*', '+', '?']) {
            (1, 1)
        } else if let Some(counted) = CountedRepeat::parse(self.rest) {
            (counted.length, counted.count()?)
        } else {
            return Ok(None);
        };

        let operator = self.take(length);
        self.output.push_str(operator);
        if self.eat("?") {
            self.output.push('?');
        }
        Ok(Some(count))
    }

    /// Reads one thing that a repeat can follow. `None` for what adds nothing to repeat.
    fn atom(&mut self, depth: usize) -> Result<Option<u32>, PatternError> {
        if self.eat("\\Q") {
            return Ok(self.quoted_text());
        }
        if self.eat("(") {
            return self.group(depth);
        }

        for (written, translated) in FIXED_ATOMS {
            if self.eat(written) {
                self.output.push_str(translated);
                return Ok(Some(1));
            }
        }

        if self.eat("[") {
            self.class()?;
        } else if !self.class_escape()? {
            let character = self.character()?;
            self.write_literal(character);
        }
        Ok(Some(1))
    }

    /// Reads the literal text after a `\Q`, up to `\E` or the end.
    fn quoted_text(&mut self) -> Option<u32> {
        let text = match self.take_until("\\E") {
            Some(text) => text,
            None => self.take(self.rest.len()),
        };

        for character in text.chars() {
            self.write_literal(character);
        }
        if text.is_empty() { None } else { Some(1) }
    }

    /// Reads what follows a `(`. `None` if that only sets flags, as `(?i)` does.
    fn group(&mut self, depth: usize) -> Result<Option<u32>, PatternError> {
        let mut flags = "";
        if self.eat("?P<") || self.eat("?<") {
            let name = self.take_until(">");
            if !name.is_some_and(is_group_name) {
                return Err(PatternError::GroupUnsupported);
            }
        } else if self.eat("?") {
            flags = self.flags()?;
            if self.eat(")") {
                if !flags.is_empty() {
                    self.output += &format!("(?{flags})");
                }
                return Ok(None);
            }
            if !self.eat(":") {
                return Err(PatternError::GroupUnsupported);
            }
        }

        // Only whether a text matches is asked, so no group needs to capture.
        self.output += &format!("(?{flags}:");
        let copies = self.alternatives(depth + 1)?;
        if !self.eat(")") {
            return Err(PatternError::GroupNotClosed);
        }
        self.output.push(')');
        Ok(Some(copies))
    }

    /// Reads flags such as `i` or `s-m`, where a dash turns off those after it.
    fn flags(&mut self) -> Result<&'a str, PatternError> {
        let end = self.rest.find(|flag| !"imsU-".contains(flag));
        let flags = self.take(end.unwrap_or(self.rest.len()));

        if flags.ends_with('-') || flags.matches('-').count() > 1 {
            return Err(PatternError::GroupUnsupported);
        }
        Ok(flags)
    }
}

fn is_group_name(name: &str) -> bool {
    !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// `{3}`, `{3,}` or `{3,5}`.
struct CountedRepeat {
    /// In bytes, with the braces.
    length: usize,
    least: u32,
    most: Option<u32>,
}

impl CountedRepeat {
    /// Reads one from the start of a text. A `{` that starts no count is a plain character.
    fn parse(text: &str) -> Option<Self> {
        let opened = text.strip_prefix('{')?;
        let end = opened.find(|next: char| !next.is_ascii_digit() && next != ',')?;
        let (inside, rest) = opened.split_at(end);
        if !rest.starts_with('}') {
            return None;
        }

        let (least, most) = inside.split_once(',').unwrap_or((inside, inside));

        let most = match most {
            "" => None,
            digits => Some(parse_count(digits)?),
        };
        Some(Self {
            length: inside.len() + "{}".len(),
            least: parse_count(least)?,
            most,
        })
    }

    /// The copies that it makes. With no upper bound, Go counts the lower one.
    fn count(&self) -> Result<u32, PatternError> {
        let count = self.most.unwrap_or(self.least.max(1));
        if count < self.least || count > MOST_COPIES {
            return Err(PatternError::RepeatCountInvalid);
        }
        Ok(count)
    }
}

/// Digits with no leading zero. A number that overflows is still a count, and too high.
fn parse_count(text: &str) -> Option<u32> {
    let is_digits = !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit());
    let has_leading_zero = text.len() > 1 && text.starts_with('0');

    if !is_digits || has_leading_zero {
        return None;
    }
    Some(text.parse().unwrap_or(u32::MAX))
}
