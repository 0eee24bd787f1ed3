//! Where and why JSON text does not parse.

/// The offset of the fault, and its cause without the place.
pub(crate) fn fault(text: &[u8], error: &serde_json::Error) -> (usize, String) {
    (offset_of(text, error), cause_of(error))
}

/// An error at the end of the text points at its last visible character.
fn offset_of(text: &[u8], error: &serde_json::Error) -> usize {
    let lines_before = error.line().saturating_sub(1);
    let line_start: usize = text
        .split_inclusive(|&byte| byte == b'\n')
        .take(lines_before)
        .map(<[u8]>::len)
        .sum();

    let offset = line_start + error.column().saturating_sub(1);
    let last_visible = text.trim_ascii_end().len().saturating_sub(1);
    offset.min(last_visible)
}

/// serde_json gives its words only with the place after them.
fn cause_of(error: &serde_json::Error) -> String {
    let message = error.to_string();
    let cause = match message.split_once(" at line ") {
        Some((cause, _)) => cause,
        None => &message,
    };
    cause.replace("EOF", "it ends")
}
