//! Splits a Dockerfile's arguments into words, with quotes, escapes and variables as Docker reads them.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Chars;

use crate::base::wording::{UNSEEN_SPACES, pasting_advice};

pub(super) type Variables = BTreeMap<String, String>;

#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct Word {
    /// What stands before the first `=` outside quotes, if there is one.
    pub(super) key: Option<String>,
    pub(super) value: String,
}

impl Word {
    pub(super) fn whole(self) -> String {
        self.key
            .map_or(self.value.clone(), |key| format!("{key}={}", self.value))
    }
}

pub(super) fn split(text: &str, variables: &Variables) -> Result<Vec<Word>, String> {
    let mut words = Vec::new();
    let mut current: Option<Word> = None;
    let mut quote = None;
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        if quote.is_none() && character.is_ascii_whitespace() {
            words.extend(current.take());
            continue;
        }
        let word = current.get_or_insert_default();
        match (quote, character) {
            (Some(open), _) if open == character => quote = None,
            (None, '"' | '\'') => quote = Some(character),
            (None, _)
                if let Some(advice) = pasting_advice(character.encode_utf8(&mut [0; 4]))
                    .filter(|_| word.value.is_empty() || UNSEEN_SPACES.contains(&character)) =>
            {
                return Err(advice.into());
            }
            (None, '=') if word.key.is_none() => word.key = Some(std::mem::take(&mut word.value)),
            (None, '\\') => word.value.extend(characters.next()),
            (Some('"'), '\\') => word.value.push(
                characters
                    .next_if(|next| matches!(next, '"' | '$' | '\\'))
                    .unwrap_or('\\'),
            ),
            (None | Some('"'), '$') => word.value += &expand(&mut characters, variables)?,
            _ => word.value.push(character),
        }
    }
    words.extend(current);
    quote.map_or(Ok(words), |open| Err(format!("a {open} is never closed")))
}

/// The value of what follows a `$`.
fn expand(characters: &mut Peekable<Chars<'_>>, variables: &Variables) -> Result<String, String> {
    let braced = characters.next_if_eq(&'{').is_some();
    let name: String = std::iter::from_fn(|| {
        characters.next_if(|next| next.is_ascii_alphanumeric() || *next == '_')
    })
    .collect();
    let value = variables.get(&name).cloned().unwrap_or_default();
    if !braced {
        return Ok(if name.is_empty() { "$".into() } else { value });
    }
    let modifier: String = std::iter::from_fn(|| characters.next_if(|next| *next != '}')).collect();
    characters.next().ok_or("a `${` is never closed")?;
    match modifier.split_at_checked(2) {
        None if modifier.is_empty() => Ok(value),
        Some((":-", other)) if !other.contains('$') => Ok(if value.is_empty() {
            other.into()
        } else {
            value
        }),
        Some((":+", other)) if !other.contains('$') => Ok(if value.is_empty() {
            value
        } else {
            other.into()
        }),
        _ => Err(format!("`${{{name}{modifier}}}` is not supported")),
    }
}

/// The text as one word.
pub(super) fn quoted(text: &str) -> String {
    if !text.is_empty()
        && text
            .chars()
            .all(|character| character.is_ascii_alphanumeric() || "+,-./:@_".contains(character))
    {
        return text.to_owned();
    }
    format!(
        "\"{}\"",
        text.replace('\\', "\\\\")
            .replace('"', "\\\"")
            .replace('$', "\\$")
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn words(text: &str) -> Result<Vec<String>, String> {
        let variables = Variables::from([("V".into(), "1 2".into())]);
        Ok(split(text, &variables)?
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
