//! Faults in JSON text.

/// The offset of the fault, and its cause without the place.
pub(crate) fn fault(text: &[u8], error: &serde_json::Error) -> (usize, String) {
    let earlier_lines = text
        .split_inclusive(|&byte| byte == b'\n')
        .take(error.line().saturating_sub(1));
    let offset = earlier_lines.map(<[u8]>::len).sum::<usize>() + error.column().saturating_sub(1);
    let cause = error
        .to_string()
        .split(" at line ")
        .next()
        .unwrap_or_default()
        .replace("EOF", "it ends");
    (
        offset.min(text.trim_ascii_end().len().saturating_sub(1)),
        cause,
    )
}
