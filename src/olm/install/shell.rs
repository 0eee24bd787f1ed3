//! Commands for people to paste into a POSIX shell.

use crate::base::wording::printable;

/// One word, whatever it holds.
pub(crate) fn word(text: &str) -> String {
    let is_plain =
        |character: char| character.is_ascii_alphanumeric() || "-_./=,:@+".contains(character);
    if !text.is_empty() && text.chars().all(is_plain) {
        text.to_owned()
    } else {
        format!("'{}'", printable(text).replace('\'', "'\\''"))
    }
}

/// `kubectl` is the start of a command that reaches the cluster.
pub(crate) fn apply(kubectl: &str, objects: &[serde_json::Value]) -> String {
    let documents = objects.iter().map(|object| word(&object.to_string()));
    format!(
        "printf '%s\\n' {} | {kubectl} apply -f -",
        Vec::from_iter(documents).join(" ")
    )
}

#[cfg(test)]
mod tests {
    #[test]
    fn nothing_in_a_word_is_syntax() {
        assert_eq!(
            ["a.b/c", "", "$(x) 'y'\n"].map(super::word),
            ["a.b/c", "''", r"'$(x) '\''y'\''\n'"]
        );
    }
}
