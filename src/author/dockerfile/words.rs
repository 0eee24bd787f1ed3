//! Splits a Dockerfile's arguments into words, with Docker's quotes, escapes and variables.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Chars;

use super::refusal::{LineRefusal, MOST_EXPANDED_BYTES};
use crate::base::wording::{UNSEEN_SPACES, pasting_advice};

/// The value of each ARG, by its name.
pub(super) type Variables = BTreeMap<String, String>;

/// `VALUE` or `KEY=VALUE`.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Word {
    /// What stands before the first `=` outside quotes, if there is one.
    pub(super) key: Option<String>,
    pub(super) value: String,
}

impl Word {
    /// The word as one text, for where `=` means nothing.
    pub(super) fn whole(self) -> String {
        match self.key {
            Some(key) => format!("{key}={}", self.value),
            None => self.value,
        }
    }
}

/// `expanded` counts the bytes that variables have stood for, over the whole file.
pub(super) fn split(
    text: &str,
    variables: &Variables,
    expanded: &Cell<usize>,
) -> Result<Vec<Word>, LineRefusal> {
    let mut reader = WordReader {
        characters: text.chars().peekable(),
        variables,
        expanded,
    };

    let mut words = Vec::new();
    loop {
        reader.take_while(char::is_ascii_whitespace);
        if reader.characters.peek().is_none() {
            return Ok(words);
        }
        words.push(reader.word()?);
    }
}

struct WordReader<'a> {
    characters: Peekable<Chars<'a>>,
    variables: &'a Variables,
    expanded: &'a Cell<usize>,
}

impl WordReader<'_> {
    /// Reads up to white space outside quotes.
    fn word(&mut self) -> Result<Word, LineRefusal> {
        let mut word = Word::default();
        while let Some(character) = self.characters.next_if(|next| !next.is_ascii_whitespace()) {
            refuse_pasted(character, &word)?;

            match character {
                '\'' => word.value += &self.single_quoted()?,
                '"' => word.value += &self.double_quoted()?,
                '$' => word.value += &self.variable()?,
                '=' if word.key.is_none() => word.key = Some(std::mem::take(&mut word.value)),
                '\\' => {
                    if let Some(escaped) = self.characters.next() {
                        word.value.push(escaped);
                    }
                }
                other => word.value.push(other),
            }
        }
        Ok(word)
    }

    /// Reads what follows a `'`, in which nothing is special.
    fn single_quoted(&mut self) -> Result<String, LineRefusal> {
        let text = self.take_while(|next| *next != '\'');
        match self.characters.next() {
            Some(_) => Ok(text),
            None => Err(LineRefusal::QuoteNotClosed('\'')),
        }
    }

    /// Reads what follows a `"`, in which variables are filled in.
    fn double_quoted(&mut self) -> Result<String, LineRefusal> {
        let mut text = String::new();
        while let Some(character) = self.characters.next() {
            match character {
                '"' => return Ok(text),
                '$' => text += &self.variable()?,
                '\\' => {
                    // Before any other character, a backslash is itself.
                    let escaped = self.characters.next_if(|next| "\"$\\".contains(*next));
                    text.push(escaped.unwrap_or('\\'));
                }
                other => text.push(other),
            }
        }
        Err(LineRefusal::QuoteNotClosed('"'))
    }

    /// Reads what follows a `$`, and returns its value. A variable that is not set is empty.
    fn variable(&mut self) -> Result<String, LineRefusal> {
        let is_braced = self.characters.next_if_eq(&'{').is_some();
        let name = self.take_while(|next| next.is_ascii_alphanumeric() || *next == '_');
        let value = self.variables.get(&name).map_or("", String::as_str);

        self.expanded
            .set(self.expanded.get().saturating_add(value.len()));
        if self.expanded.get() > MOST_EXPANDED_BYTES {
            return Err(LineRefusal::TooMuchExpanded);
        }

        if !is_braced {
            return Ok(if name.is_empty() { "$" } else { value }.to_owned());
        }

        let modifier = self.take_while(|next| *next != '}');
        if self.characters.next().is_none() {
            return Err(LineRefusal::BraceNotClosed);
        }
        match modified(value, &modifier) {
            Some(result) => Ok(result.to_owned()),
            None => Err(LineRefusal::Expansion(name + &modifier)),
        }
    }

    fn take_while(&mut self, is_wanted: impl Fn(&char) -> bool) -> String {
        let mut taken = String::new();
        while let Some(character) = self.characters.next_if(&is_wanted) {
            taken.push(character);
        }
        taken
    }
}

/// Outside quotes, an unseen space is a mistake anywhere, and a curly quote where it opens a value.
fn refuse_pasted(character: char, word: &Word) -> Result<(), LineRefusal> {
    let is_suspect = word.value.is_empty() || UNSEEN_SPACES.contains(&character);
    if is_suspect && let Some(advice) = pasting_advice(character.encode_utf8(&mut [0; 4])) {
        return Err(LineRefusal::Pasted(advice));
    }
    Ok(())
}

/// The result of `${NAME}`, `${NAME:-IF_EMPTY}` or `${NAME:+IF_SET}`. `None` for other forms.
fn modified<'a>(value: &'a str, modifier: &'a str) -> Option<&'a str> {
    if modifier.is_empty() {
        return Some(value);
    }
    if modifier.contains('$') {
        return None;
    }

    match modifier.split_at_checked(2)? {
        (":-", if_empty) if value.is_empty() => Some(if_empty),
        (":+", if_set) if !value.is_empty() => Some(if_set),
        (":-" | ":+", _) => Some(value),
        _ => None,
    }
}

/// Whether a text is one word as it stands.
pub(super) fn is_plain(text: &str) -> bool {
    !text.is_empty()
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"+,-./:@_".contains(&byte))
}

/// The text as one word.
pub(super) fn quoted(text: &str) -> String {
    if is_plain(text) {
        return text.to_owned();
    }

    let escaped = text
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('$', "\\$");
    format!("\"{escaped}\"")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Result<Vec<String>, LineRefusal> {
        let variables = Variables::from([("V".into(), "1 2".into())]);
        Ok(split(text, &variables, &Cell::default())?
            .into_iter()
            .map(|word| format!("{}|{}", word.key.unwrap_or_default(), word.value))
            .collect())
    }

    #[test]
    fn reads_quotes_escapes_and_variables() {
        assert_eq!(
            words(r#"a==v4.6  "b=c"='$V' d="\"\n$V" e= f\ g"#).unwrap(),
            ["a|=v4.6", "b=c|$V", r#"d|"\n1 2"#, "e|", "|f g"]
        );
        assert_eq!(
            words("a=${V}x b=${W:-y} c=${V:+z} d=$W e=$").unwrap(),
            ["a|1 2x", "b|y", "c|z", "d|", "e|$"]
        );
        for text in ["a=\"b", "a=${V", "a=${V%x}"] {
            assert!(words(text).is_err(), "{text}");
        }
    }

    #[test]
    fn quoting_survives_splitting() {
        for text in ["", "plain/1.0", "=v4.6", r#"a "b" \ $V 'c'"#] {
            assert_eq!(
                words(&format!("k={}", quoted(text))).unwrap(),
                [format!("k|{text}")]
            );
        }
    }
}
