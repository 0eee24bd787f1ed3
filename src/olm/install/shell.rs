//! Commands for people to paste into a POSIX shell.

use serde_json::Value;

use crate::base::wording::printable;

/// One word, whatever it holds.
pub(crate) fn word(text: &str) -> String {
    if !text.is_empty() && text.chars().all(needs_no_quotes) {
        return text.to_owned();
    }
    format!("'{}'", printable(text).replace('\'', "'\\''"))
}

fn needs_no_quotes(character: char) -> bool {
    character.is_ascii_alphanumeric() || "-_./=,:@+".contains(character)
}

/// Applies these objects. `kubectl` is the start of a command that reaches the cluster.
pub(crate) fn apply(kubectl: &str, objects: &[Value]) -> String {
    let documents: Vec<String> = objects
        .iter()
        .map(|object| word(&object.to_string()))
        .collect();
    let documents = documents.join(" ");
    format!("printf '%s\\n' {documents} | {kubectl} apply -f -")
}

#[cfg(test)]
mod tests {
    use super::word;

    #[test]
    fn nothing_in_a_word_is_syntax() {
        assert_eq!(word("a.b/c"), "a.b/c");
        assert_eq!(word(""), "''");
        assert_eq!(word("$(x) 'y'\n"), r"'$(x) '\''y'\''\n'");
    }
}
