//! Explains a server's error response. The status decides; the body adds the server's own words.

use std::fmt;
use std::time::{Duration, SystemTime};

use reqwest::header::RETRY_AFTER;
use reqwest::{Response, StatusCode};
use serde_json::Value;

use super::{Failure, FailureKind};
use crate::base::error::{Error, ErrorKind};
use crate::base::hint::RegistryHint;
use crate::oci::registry::request::header_of;
use crate::oci::registry::urls::authority;

/// An error response as data, and the source of the `Error` that explains it.
///
/// It holds no text of the server's, which could repeat a secret.
#[derive(Clone, Debug)]
pub(in crate::oci::registry) struct ErrorResponse {
    pub(super) status: StatusCode,
    pub(super) codes: Vec<ErrorCode>,
}

impl fmt::Display for ErrorResponse {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "HTTP status {}", self.status)
    }
}

impl std::error::Error for ErrorResponse {}

/// The distribution protocol's error codes, as far as anything is decided by them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::oci::registry) enum ErrorCode {
    BlobUnknown,
    DigestInvalid,
    ManifestBlobUnknown,
    /// The repository does not exist.
    NameUnknown,
}

impl ErrorCode {
    fn parse(code: &str) -> Option<Self> {
        match code {
            "BLOB_UNKNOWN" => Some(Self::BlobUnknown),
            "DIGEST_INVALID" => Some(Self::DigestInvalid),
            "MANIFEST_BLOB_UNKNOWN" => Some(Self::ManifestBlobUnknown),
            "NAME_UNKNOWN" => Some(Self::NameUnknown),
            _ => None,
        }
    }
}

/// What the body of an error response says.
#[derive(Default)]
pub(in crate::oci::registry) struct ErrorBody {
    /// The errors' texts, on one line.
    pub(in crate::oci::registry) words: String,
    codes: Vec<ErrorCode>,
}

impl ErrorBody {
    pub(in crate::oci::registry) fn parse(body: &[u8]) -> Self {
        if let Ok(json) = serde_json::from_slice(body) {
            return Self::of_json(&json);
        }
        // Pages meant for browsers say nothing useful.
        if body.trim_ascii_start().starts_with(b"<") {
            return Self::default();
        }
        Self {
            words: on_one_line(&String::from_utf8_lossy(body)),
            codes: Vec::new(),
        }
    }

    /// Registries give a list of `errors`, and token services one error at the top.
    fn of_json(json: &Value) -> Self {
        let errors = match json["errors"].as_array() {
            Some(errors) if !errors.is_empty() => errors.as_slice(),
            _ => std::slice::from_ref(json),
        };

        let mut texts: Vec<String> = errors.iter().map(words_of).collect();
        texts.dedup();
        let codes = errors
            .iter()
            .filter_map(|error| ErrorCode::parse(error["code"].as_str()?));

        Self {
            words: on_one_line(&texts.join("; ")),
            codes: codes.collect(),
        }
    }
}

/// One error's code, message and detail, with no part said twice.
fn words_of(error: &Value) -> String {
    let fields = [
        "code",
        "error",
        "message",
        "error_description",
        "detail",
        "details",
    ];
    // With these, a detail that is no sentence only repeats the request.
    let is_routine = matches!(
        error["code"].as_str(),
        Some("UNAUTHORIZED" | "MANIFEST_UNKNOWN" | "NAME_UNKNOWN")
    );

    let mut parts: Vec<String> = Vec::new();
    for field in fields {
        let value = &error[field];
        let part = if is_routine && value["message"].is_null() && !value.is_string() {
            String::new()
        } else {
            in_plain_words(value)
        };
        if !parts.iter().any(|earlier| earlier.contains(&part)) && !part.is_empty() {
            parts.push(part);
        }
    }
    parts.join(": ")
}

/// `detail` may be any JSON. Quay gives its reason there as `{"message": "…"}`.
fn in_plain_words(value: &Value) -> String {
    let parts: Vec<String> = match value {
        Value::Null => return String::new(),
        Value::String(text) => return text.clone(),
        Value::Bool(_) | Value::Number(_) => return value.to_string(),
        Value::Array(items) => items.iter().map(in_plain_words).collect(),
        Value::Object(fields) => fields.iter().map(field_in_plain_words).collect(),
    };

    let said: Vec<String> = parts.into_iter().filter(|part| !part.is_empty()).collect();
    said.join(", ")
}

fn field_in_plain_words((name, value): (&String, &Value)) -> String {
    let words = in_plain_words(value);
    if name == "message" || words.is_empty() {
        return words;
    }
    format!("{name}={words}")
}

impl Failure {
    pub(in crate::oci::registry) fn of_status(response: &Response, body: ErrorBody) -> Self {
        let status = response.status();
        let pause = retry_after(response);

        let mut message = format!("{} answered {status}", authority(response.url()));
        if !body.words.is_empty() {
            message += &format!(" ({})", body.words);
        }
        if let Some(pause) = pause {
            message += &format!(" and asks for a pause of {} s", pause.as_secs());
        }
        if let Some(quota) = header_of(response, "ratelimit-limit") {
            message += &format!("; its quota is {quota}");
        }

        let source = ErrorResponse {
            status,
            codes: body.codes,
        };
        let pause = pause.or_else(|| window_of_spent_quota(response));
        Self {
            error: error_for(status, message).with_source(source),
            kind: FailureKind::Status { status, pause },
        }
    }
}

/// Whether the same request may succeed a moment later.
pub(in crate::oci::registry) fn is_transient(status: StatusCode) -> bool {
    matches!(status.as_u16(), 408 | 429 | 499 | 500 | 502..=504 | 522)
}

/// Gives a message the kind and the next step that suit its status.
fn error_for(status: StatusCode, message: String) -> Error {
    let kind = match status.as_u16() {
        401 | 403 => ErrorKind::Denied,
        404 => ErrorKind::NotFound,
        _ => ErrorKind::Network,
    };
    let error = Error::new(kind, message);

    match status.as_u16() {
        401 | 403 => error.with_help("check the login and its rights"),
        404 => error.with_help("check the name"),
        413 => error.with_hint(RegistryHint::SendSmallerRequests),
        415 => error.with_hint(RegistryHint::BuildOtherFormat),
        412 => error.with_help(
            "a policy of the registry stands in the way, such as one on signatures or \
             vulnerabilities; ask its administrator",
        ),
        429 => error.with_help("the registry limits requests: wait, or log in for a higher quota"),
        500.. => error.with_help("the fault is the server's; run the command again later"),
        _ => error.with_hint(RegistryHint::SeeRequests),
    }
}

/// `Retry-After` is a number of seconds, or a date.
fn retry_after(response: &Response) -> Option<Duration> {
    let value = header_of(response, RETRY_AFTER.as_str())?.trim();
    if let Ok(seconds) = value.parse() {
        return Some(Duration::from_secs(seconds));
    }

    let date = httpdate::parse_http_date(value).ok()?;
    Some(
        date.duration_since(SystemTime::now())
            .unwrap_or(Duration::ZERO),
    )
}

/// Docker Hub says `RateLimit-Remaining: 0;w=21600` when six hours' pulls are used up.
fn window_of_spent_quota(response: &Response) -> Option<Duration> {
    if response.status() != StatusCode::TOO_MANY_REQUESTS {
        return None;
    }
    let seconds = header_of(response, "ratelimit-remaining")?.strip_prefix("0;w=")?;
    seconds.trim().parse().ok().map(Duration::from_secs)
}

fn on_one_line(text: &str) -> String {
    let words: Vec<&str> = text.split_whitespace().collect();
    words.join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn codes_come_from_every_error_and_never_from_a_message() {
        let body = ErrorBody::parse(
            br#"{"errors": [
                {"code": "DENIED", "message": "not\n NAME_UNKNOWN"},
                {"code": "BLOB_UNKNOWN"}
            ]}"#,
        );

        assert_eq!(body.words, "DENIED: not NAME_UNKNOWN; BLOB_UNKNOWN");
        assert_eq!(body.codes, [ErrorCode::BlobUnknown]);
    }

    #[test]
    fn a_detail_is_shown_whatever_its_shape() {
        for (detail, shown) in [
            (r#"{"message": "no subject"}"#, ": no subject"),
            (r#""sha256:0""#, ": sha256:0"),
            (
                r#"[{"Name": "a/b", "Class": "", "Tries": 2}]"#,
                ": Name=a/b, Tries=2",
            ),
            (r#""invalid""#, ""),
            ("{}", ""),
            ("null", ""),
        ] {
            let body =
                format!(r#"{{"errors": [{{"message": "it is invalid", "detail": {detail}}}]}}"#);

            let words = ErrorBody::parse(body.as_bytes()).words;
            assert_eq!(words, format!("it is invalid{shown}"));
        }
    }
}
