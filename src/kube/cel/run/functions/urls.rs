//! Kubernetes' functions on URLs.

use std::collections::BTreeMap;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use crate::base::go::url::Url;
use crate::kube::cel::run::budget::{RunBudget, RunFailure, RunResult};
use crate::kube::cel::run::value::{CelMap, CelValue};

const MALFORMED: RunFailure = RunFailure::Error("a text is no absolute URL or path");

/// What Go escapes when it writes a path.
const ESCAPED_IN_PATHS: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'_')
    .remove(b'.')
    .remove(b'~')
    .remove(b'$')
    .remove(b'&')
    .remove(b'+')
    .remove(b',')
    .remove(b'/')
    .remove(b':')
    .remove(b';')
    .remove(b'=')
    .remove(b'@');

pub(super) fn call(
    name: &str,
    operands: &[CelValue],
    budget: &mut RunBudget,
) -> RunResult<CelValue> {
    match (name, operands) {
        ("isURL", [CelValue::String(text)]) => {
            Ok(CelValue::Bool(Url::parse_request_target(text).is_some()))
        }
        ("url", [CelValue::String(text)]) => {
            Url::parse_request_target(text).ok_or(MALFORMED)?;
            let url = Url::parse(text).ok_or(MALFORMED)?;

            // URLs are equal if Go would write them alike.
            let (start, _) = text.split_at(text.find(['?', '#']).unwrap_or(text.len()));
            let between = &start[url.scheme.len()..start.len() - url.path.len()];
            let scheme = url.scheme.to_ascii_lowercase();
            let path = escaped_path(url.path);
            let end = &text[start.len()..];
            let end = end.strip_suffix('#').unwrap_or(end);
            Ok(CelValue::Url(
                format!("{scheme}{between}{path}{end}").into(),
            ))
        }
        (_, [CelValue::Url(text)]) => part(name, &Url::parse(text).ok_or(MALFORMED)?, budget),
        _ => Err(RunFailure::NoOverload),
    }
}

fn part(function: &str, url: &Url<'_>, budget: &mut RunBudget) -> RunResult<CelValue> {
    let (hostname, port) = match url.host.rsplit_once(':') {
        Some((hostname, port)) if !port.contains(']') => (hostname, port),
        _ => (url.host, ""),
    };

    Ok(match function {
        "getScheme" => url.scheme.into(),
        "getHost" => unescaped(url.host)?.into(),
        "getHostname" => unescaped(hostname.trim_matches(['[', ']']))?.into(),
        "getPort" => port.into(),
        "getEscapedPath" => url.path.into(),
        "getQuery" => query(url.query, budget)?.into(),
        _ => return Err(RunFailure::NoOverload),
    })
}

/// A path stays as it is written, unless something in it must be escaped.
fn escaped_path(path: &str) -> String {
    let may_stay =
        |byte: u8| byte.is_ascii_alphanumeric() || b"-_.~!$&'()*+,;=:@[]%/".contains(&byte);
    if path.bytes().all(may_stay) {
        return path.to_owned();
    }

    let bytes: Vec<u8> = percent_decode_str(path).collect();
    percent_encode(&bytes, ESCAPED_IN_PATHS).to_string()
}

fn unescaped(text: &str) -> RunResult<String> {
    match percent_decode_str(text).decode_utf8() {
        Ok(plain) => Ok(plain.into_owned()),
        Err(_) => Err(RunFailure::Unknown("a part of a URL is not UTF-8")),
    }
}

/// A malformed pair is left out.
fn query(text: &str, budget: &mut RunBudget) -> RunResult<CelMap> {
    let mut values: BTreeMap<String, Vec<CelValue>> = BTreeMap::new();
    for pair in text.split('&') {
        budget.spend(5)?;
        if pair.is_empty() || pair.contains(';') || !pair.split('%').skip(1).all(is_escape) {
            continue;
        }

        let pair = pair.replace('+', " ");
        let (key, value) = pair.split_once('=').unwrap_or((&pair, ""));
        let earlier = values.entry(unescaped(key)?).or_default();
        earlier.push(unescaped(value)?.into());
    }

    let mut map = CelMap::default();
    for (key, list) in values {
        map.set_field(&key, list.into());
    }
    Ok(map)
}

fn is_escape(after_percent: &str) -> bool {
    let digits = after_percent.as_bytes().get(..2);
    digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
}
