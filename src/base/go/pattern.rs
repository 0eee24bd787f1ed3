//! Go's regular expressions. They are checked by Go's grammar, and rewritten for the `regex` crate to match with.

use std::fmt::Write;

const MOST_REPEATS: u32 = 1000;

/// The same pattern in the `regex` crate's syntax, or why Go refuses it.
pub(crate) fn translate(pattern: &str) -> Result<String, &'static str> {
    let mut parser = Parser {
        rest: pattern,
        out: String::new(),
    };
    parser.alternatives(0)?;
    if parser.rest.is_empty() {
        Ok(parser.out)
    } else {
        Err("a `)` closes nothing")
    }
}

/// `None` if the pattern is malformed, or too large for the `regex` crate.
pub(crate) fn is_match(pattern: &str, text: &str) -> Option<bool> {
    Some(
        regex::Regex::new(&translate(pattern).ok()?)
            .ok()?
            .is_match(text),
    )
}

struct Parser<'a> {
    rest: &'a str,
    out: String,
}

impl Parser<'_> {
    fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn next(&mut self) -> Option<char> {
        let mut characters = self.rest.chars();
        characters
            .next()
            .inspect(|_| self.rest = characters.as_str())
    }

    fn literal(&mut self, character: char) {
        let _ = write!(self.out, "\\x{{{:x}}}", u32::from(character));
    }

    /// Reads up to a `)` or the end, and returns the greatest product of nested repeat counts.
    fn alternatives(&mut self, depth: usize) -> Result<u32, &'static str> {
        if depth > 1000 {
            return Err("it nests too deeply");
        }
        let (mut greatest, mut last, mut follows_repeat) = (1, None::<u32>, false);
        while !self.rest.is_empty() && !self.rest.starts_with(')') {
            if let Some(count) = self.repeat()? {
                let inner = last.ok_or("a repeat has nothing before it")?;
                if std::mem::replace(&mut follows_repeat, true) {
                    return Err("a repeat follows a repeat");
                }
                last = Some(inner * count)
                    .filter(|&product| product <= MOST_REPEATS)
                    .ok_or("repeat counts multiply to more than 1000")
                    .map(Some)?;
            } else {
                follows_repeat = false;
                greatest = greatest.max(last.unwrap_or(1));
                last = if self.eat("|") {
                    self.out.push('|');
                    None
                } else {
                    self.atom(depth)?.or(last)
                };
            }
        }
        Ok(greatest.max(last.unwrap_or(1)))
    }

    /// A `{` that starts no count is a plain character.
    fn repeat(&mut self) -> Result<Option<u32>, &'static str> {
        let number = |text: &str| {
            let is_number = !text.is_empty()
                && text.bytes().all(|byte| byte.is_ascii_digit())
                && (text == "0" || !text.starts_with('0'));
            is_number.then(|| text.parse().unwrap_or(u32::MAX))
        };
        let counted = self
            .rest
            .strip_prefix('{')
            .and_then(|rest| Some(rest.split_once('}')?.0))
            .and_then(|inside| {
                let (least, most) = inside.split_once(',').unwrap_or((inside, inside));
                Some((
                    inside.len() + 2,
                    number(least)?,
                    number(if most.is_empty() { least } else { most })?,
                    most.is_empty(),
                ))
            });
        let (length, count) = match counted {
            Some((_, least, most, _)) if least > most || most > MOST_REPEATS => {
                return Err("a repeat count is above 1000, or its bounds are reversed");
            }
            Some((length, _, most, is_open)) => (length, most.max(is_open.into())),
            None if self.rest.starts_with(['*', '+', '?']) => (1, 1),
            None => return Ok(None),
        };
        let (operator, rest) = self
            .rest
            .split_at(length + usize::from(self.rest[length..].starts_with('?')));
        self.out.push_str(operator);
        self.rest = rest;
        Ok(Some(count))
    }

    /// `None` for what adds nothing that a repeat could apply to.
    fn atom(&mut self, depth: usize) -> Result<Option<u32>, &'static str> {
        if self.eat("\\Q") {
            let (text, rest) = self.rest.split_once("\\E").unwrap_or((self.rest, ""));
            self.rest = rest;
            text.chars().for_each(|character| self.literal(character));
            return Ok((!text.is_empty()).then_some(1));
        }
        let assertions = [
            ("\\A", "\\A"),
            ("\\z", "\\z"),
            ("\\b", "(?-u:\\b)"),
            ("\\B", "(?-u:\\B)"),
            ("^", "^"),
            ("$", "$"),
            (".", "."),
        ];
        if let Some((_, translated)) = assertions
            .into_iter()
            .find(|(written, _)| self.eat(written))
        {
            self.out.push_str(translated);
        } else if self.eat("(") {
            return self.group(depth);
        } else if self.eat("[") {
            self.class()?;
        } else if !self.class_escape()? {
            let character = self.character()?;
            self.literal(character);
        }
        Ok(Some(1))
    }

    fn group(&mut self, depth: usize) -> Result<Option<u32>, &'static str> {
        const UNSUPPORTED: &str = "Go has no look-around, atomic groups or flags beyond `imsU`";
        let mut flags = "";
        if self.eat("?P<") || self.eat("?<") {
            let is_name = |name: &str| {
                !name.is_empty()
                    && name
                        .bytes()
                        .all(|byte| byte.is_ascii_alphanumeric() || byte == b'_')
            };
            self.rest = self
                .rest
                .split_once('>')
                .filter(|(name, _)| is_name(name))
                .ok_or(UNSUPPORTED)?
                .1;
        } else if self.eat("?") {
            (flags, self.rest) = self.rest.split_at(
                self.rest
                    .find(|flag| !"imsU-".contains(flag))
                    .unwrap_or(self.rest.len()),
            );
            if flags.ends_with('-')
                || flags.matches('-').count() > 1
                || !self.rest.starts_with([':', ')'])
            {
                return Err(UNSUPPORTED);
            }
            if self.next() == Some(')') {
                self.out
                    .extend((!flags.is_empty()).then(|| format!("(?{flags})")));
                return Ok(None);
            }
        }
        let _ = write!(self.out, "(?{flags}:");
        let product = self.alternatives(depth + 1)?;
        self.out.push(')');
        self.eat(")")
            .then_some(Some(product))
            .ok_or("a `(` is never closed")
    }

    fn class(&mut self) -> Result<(), &'static str> {
        const POSIX: [&str; 14] = [
            "alnum", "alpha", "ascii", "blank", "cntrl", "digit", "graph", "lower", "print",
            "punct", "space", "upper", "word", "xdigit",
        ];
        let opening = if self.eat("^") { "[^" } else { "[" };
        self.out.push_str(opening);
        let mut is_first = true;
        while std::mem::take(&mut is_first) || !self.eat("]") {
            if let Some((name, rest)) = self
                .rest
                .strip_prefix("[:")
                .and_then(|rest| rest.split_once(":]"))
            {
                POSIX
                    .contains(&name.strip_prefix('^').unwrap_or(name))
                    .then_some(())
                    .ok_or("a `[:name:]` class is unknown")?;
                let _ = write!(self.out, "[:{name}:]");
                self.rest = rest;
            } else if !self.class_escape()? {
                let low = self.character()?;
                let high = if !self.rest.starts_with("-]") && self.eat("-") {
                    self.character()?
                } else {
                    low
                };
                (low <= high)
                    .then_some(())
                    .ok_or("a range of characters runs backwards")?;
                self.literal(low);
                self.out.push('-');
                self.literal(high);
            }
        }
        self.out.push(']');
        Ok(())
    }

    /// `\d`, `\s` and `\w`, which are ASCII in Go, and Unicode classes.
    fn class_escape(&mut self) -> Result<bool, &'static str> {
        let [b'\\', letter, ..] = *self.rest.as_bytes() else {
            return Ok(false);
        };
        let mut is_negated = letter.is_ascii_uppercase();
        let (members, length) = match letter.to_ascii_lowercase() {
            b'd' => ("0-9".to_owned(), 2),
            b's' => ("\\t\\n\\f\\r ".to_owned(), 2),
            b'w' => ("0-9A-Za-z_".to_owned(), 2),
            b'p' => {
                let braced = self.rest[2..]
                    .strip_prefix('{')
                    .and_then(|rest| rest.split_once('}'))
                    .map(|(name, _)| (name, name.len() + 4));
                let (name, length) = braced
                    .or(self.rest.get(2..3).map(|name| (name, 3)))
                    .ok_or("a Unicode class has no name")?;
                is_negated ^= name.starts_with('^');
                let mut classes = ["gc", "sc"]
                    .into_iter()
                    .map(|property| format!("\\p{{{property}={}}}", name.trim_start_matches('^')));
                (
                    classes
                        .find(|class| regex::Regex::new(class).is_ok())
                        .ok_or("a Unicode class is unknown")?,
                    length,
                )
            }
            _ => return Ok(false),
        };
        let _ = write!(self.out, "[{}{members}]", if is_negated { "^" } else { "" });
        self.rest = &self.rest[length..];
        Ok(true)
    }

    fn character(&mut self) -> Result<char, &'static str> {
        const UNKNOWN: &str =
            "it has an escape that Go does not know, such as `\\1`, `\\Z` or `\\u`";
        let first = self.next().ok_or("a `[` is never closed")?;
        if first != '\\' {
            return Ok(first);
        }
        let octal = self
            .rest
            .bytes()
            .take(3)
            .take_while(|digit| (b'0'..=b'7').contains(digit))
            .count();
        let (digits, radix, length) = match self.rest.strip_prefix('x') {
            Some(rest) => match rest.strip_prefix('{') {
                Some(braced) => braced
                    .split_once('}')
                    .map(|(digits, _)| (digits, 16, digits.len() + 3))
                    .ok_or(UNKNOWN)?,
                None => (rest.get(..2).ok_or(UNKNOWN)?, 16, 3),
            },
            None if octal > 1 || self.rest.starts_with('0') => (&self.rest[..octal], 8, octal),
            None => {
                let escaped = self.next().ok_or(UNKNOWN)?;
                let control = "afnrtv"
                    .find(escaped)
                    .map(|position| char::from(b"\x07\x0c\n\r\t\x0b"[position]));
                return control
                    .or((escaped.is_ascii() && !escaped.is_ascii_alphanumeric()).then_some(escaped))
                    .ok_or(UNKNOWN);
            }
        };
        let code = u32::from_str_radix(digits, radix)
            .ok()
            .filter(|code| *code <= 0x10_ffff && !digits.starts_with('+'))
            .ok_or(UNKNOWN)?;
        self.rest = &self.rest[length..];
        Ok(char::from_u32(code).unwrap_or('\u{d7ff}'))
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use super::*;

    pub(crate) const REFUSED: [&str; 22] = [
        "(?!a)",
        "(?<=a)",
        "(?>a)",
        "(?x)a",
        r"(a)\1",
        r"\Z",
        r"\h",
        r"\e",
        r"\u0041",
        "a++",
        "a**",
        "*a",
        "[^]",
        r"[\b]",
        r"[a-\d]",
        r"\p{Alpha}",
        "a{1001}",
        "(a{100}){11}",
        "(a",
        "a)",
        "[z-a]",
        "a{2,1}",
    ];
    pub(crate) const MATCHING: [(&str, &str); 16] = [
        (r"^\Q.*\E\z", ".*"),
        (r"^\x{41}\x42\012$", "AB\n"),
        ("(?i)^a$", "A"),
        ("^(?P<n>a)(?<m>b)$", "ab"),
        (r"^\p{L}\pN\P{Greek}$", "é1a"),
        ("^[[:alpha:]]+$", "ab"),
        (r"^[\w-.]+$", "a-."),
        ("a{1000}|b", "b"),
        (r"^\/\_\-\<\>$", "/_-<>"),
        ("^{x}a{,3}$", "{x}a{,3}"),
        ("^[[a&&]+$", "[&"),
        (r"^\D\W$", "٣é"),
        ("^[]a]+?$", "]"),
        ("^[a-]$", "-"),
        (r"\bé|^a\b", "a"),
        ("^(|a)*$", ""),
    ];

    #[test]
    fn follows_go() {
        REFUSED
            .iter()
            .for_each(|pattern| assert!(translate(pattern).is_err(), "{pattern}"));
        MATCHING.iter().for_each(|(pattern, text)| {
            assert_eq!(is_match(pattern, text), Some(true), "{pattern}")
        });
        assert_eq!(is_match(r"^\d$", "٣"), Some(false));
    }
}
