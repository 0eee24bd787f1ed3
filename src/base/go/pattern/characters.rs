//! The parts of a pattern that match one character: classes, escapes and plain characters.

use super::error::PatternError;
use super::translator::Translator;

/// The names in `[:name:]`.
const POSIX_CLASSES: [&str; 14] = [
    "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print", "punct",
    "space", "upper", "word", "xdigit",
];

/// Go takes the number of a surrogate, which is no `char`. The last `char` before them stands in.
const SURROGATE_STAND_IN: char = '\u{d7ff}';

impl<'a> Translator<'a> {
    /// Reads what follows a `[`.
    pub(super) fn class(&mut self) -> Result<(), PatternError> {
        self.output.push('[');
        if self.eat("^") {
            self.output.push('^');
        }

        // A class is never empty, so a `]` that comes first is a member.
        self.class_member()?;
        while !self.eat("]") {
            self.class_member()?;
        }

        self.output.push(']');
        Ok(())
    }

    fn class_member(&mut self) -> Result<(), PatternError> {
        if self.posix_class()? || self.class_escape()? {
            return Ok(());
        }

        let low = self.character()?;
        let mut high = low;
        if !self.rest.starts_with("-]") && self.eat("-") {
            high = self.character()?;
        }
        if low > high {
            return Err(PatternError::RangeBackwards);
        }

        self.write_literal(low);
        self.output.push('-');
        self.write_literal(high);
        Ok(())
    }

    /// Reads `[:name:]` or `[:^name:]` if one comes next, and returns whether it did.
    fn posix_class(&mut self) -> Result<bool, PatternError> {
        let Some(after_opening) = self.rest.strip_prefix("[:") else {
            return Ok(false);
        };
        if !self.may_end_posix_class {
            return Ok(false);
        }
        let Some((name, rest)) = after_opening.split_once(":]") else {
            self.may_end_posix_class = false;
            return Ok(false);
        };

        if !POSIX_CLASSES.contains(&name.strip_prefix('^').unwrap_or(name)) {
            return Err(PatternError::PosixClassUnknown);
        }
        self.rest = rest;
        self.output += &format!("[:{name}:]");
        Ok(true)
    }

    /// Reads `\d`, `\s`, `\w` or `\p` if one comes next, and returns whether it did.
    ///
    /// In Go the first three are ASCII. A capital letter negates the class.
    pub(super) fn class_escape(&mut self) -> Result<bool, PatternError> {
        let [b'\\', letter, ..] = *self.rest.as_bytes() else {
            return Ok(false);
        };
        if !b"dDsSwWpP".contains(&letter) {
            return Ok(false);
        }
        self.take(2);

        let mut is_negated = letter.is_ascii_uppercase();
        let members = match letter.to_ascii_lowercase() {
            b'd' => "0-9".to_owned(),
            b's' => "\\t\\n\\f\\r ".to_owned(),
            b'w' => "0-9A-Za-z_".to_owned(),
            _ => {
                let name = self.unicode_class_name()?;
                if name.starts_with('^') {
                    is_negated = !is_negated;
                }
                self.remembered_unicode_class(name.trim_start_matches('^'))?
            }
        };

        let negation = if is_negated { "^" } else { "" };
        self.output += &format!("[{negation}{members}]");
        Ok(true)
    }

    fn remembered_unicode_class(&mut self, name: &'a str) -> Result<String, PatternError> {
        if !self.unicode_classes.contains_key(name) {
            self.unicode_classes.insert(name, unicode_class(name)?);
        }
        Ok(self.unicode_classes[name].clone())
    }

    /// Reads what follows a `\p`: a name in braces, or one letter.
    fn unicode_class_name(&mut self) -> Result<&'a str, PatternError> {
        if self.rest.starts_with('{')
            && let Some(opened) = self.take_until("}")
        {
            return Ok(&opened[1..]);
        }

        if !self.rest.starts_with(|letter: char| letter.is_ascii()) {
            return Err(PatternError::UnicodeClassUnnamed);
        }
        Ok(self.take(1))
    }

    /// Reads one character, plain or escaped.
    pub(super) fn character(&mut self) -> Result<char, PatternError> {
        match self.take_character() {
            Some('\\') => self.escape().ok_or(PatternError::EscapeUnknown),
            Some(character) => Ok(character),
            // Only a class reads on at the end of the pattern.
            None => Err(PatternError::ClassNotClosed),
        }
    }

    /// Reads what follows a backslash.
    fn escape(&mut self) -> Option<char> {
        if self.eat("x{") {
            return character_numbered(self.take_until("}")?, 16);
        }
        if self.eat("x") {
            let digits = self.rest.get(..2)?;
            self.take(digits.len());
            return character_numbered(digits, 16);
        }

        // One digit alone, other than 0, would be a back-reference.
        let octal_digits = self
            .rest
            .bytes()
            .take(3)
            .take_while(|digit| (b'0'..=b'7').contains(digit))
            .count();
        if octal_digits > 1 || self.rest.starts_with('0') {
            return character_numbered(self.take(octal_digits), 8);
        }

        match self.take_character()? {
            'a' => Some('\x07'),
            'f' => Some('\x0c'),
            'n' => Some('\n'),
            'r' => Some('\r'),
            't' => Some('\t'),
            'v' => Some('\x0b'),
            other if other.is_ascii() && !other.is_ascii_alphanumeric() => Some(other),
            _ => None,
        }
    }
}

/// Go knows general categories (`gc`) and scripts (`sc`), and `regex` knows more.
fn unicode_class(name: &str) -> Result<String, PatternError> {
    for property in ["gc", "sc"] {
        let class = format!("\\p{{{property}={name}}}");
        if regex::Regex::new(&class).is_ok() {
            return Ok(class);
        }
    }
    Err(PatternError::UnicodeClassUnknown)
}

fn character_numbered(digits: &str, radix: u32) -> Option<char> {
    // Rust would take a sign.
    if digits.starts_with('+') {
        return None;
    }

    let number = u32::from_str_radix(digits, radix).ok()?;
    if number > u32::from(char::MAX) {
        return None;
    }
    Some(char::from_u32(number).unwrap_or(SURROGATE_STAND_IN))
}
