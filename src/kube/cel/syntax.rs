//! Parsing, and questions about the tree that it gives.

use std::borrow::Cow;

use ::cel::IdedExpr;
use ::cel::common::ast::{EntryExpr, Expr, LiteralValue, MapEntryExpr, MapExpr};
use ::cel::parser::pratt_parser::{Lexer, PrattParser, TokenKind};

use super::CelRefusal;
use crate::base::wording::quote;

/// The parser does not bound the depth of a chain such as `1 + 1 + …`, and dropping its tree
/// recurses.
const MOST_TOKENS: usize = 5_000;

/// As in the Go implementation.
const DEEPEST: usize = 250;

/// From about this depth of brackets, the parser may give up on what Go's takes.
const DEEPEST_PARSED: usize = 30;

/// The parser expands this with one variable, which Go's does not. A call that is in the text but
/// not in the tree was such a one.
const NEWER_MACRO: &str = "existsOne";

/// The variable in which a loop builds its result. No rule can spell this name.
pub(super) const ACCUMULATOR: &str = "@result";

/// The variable that holds the target of `optMap` or `optFlatMap`.
pub(super) const OPTIONAL_TARGET: &str = "@optional";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum CelSyntax {
    Standard,
    /// With `a.?b` and `a[?b]`, which Kubernetes turns on.
    WithOptionals,
}

/// The tree is shallow enough for any walk to recurse.
pub(super) fn parse(source: &str, syntax: CelSyntax) -> Result<IdedExpr, CelRefusal> {
    let tokens = tokens(source);
    if tokens.len() > MOST_TOKENS {
        let why = format!("it has more than {MOST_TOKENS} tokens");
        return Err(CelRefusal::Undecided(why));
    }

    let source = without_lone_commas(&tokens).map_or(Cow::Borrowed(source), Cow::Owned);
    let parsed = PrattParser::new()
        .enable_optional_syntax(syntax == CelSyntax::WithOptionals)
        .parse(&source);
    let expression = parsed.map_err(|failure| {
        if (DEEPEST_PARSED..=DEEPEST).contains(&bracket_depth(&tokens)) {
            return CelRefusal::Undecided("its brackets are nested too deeply".into());
        }
        CelRefusal::Invalid(match failure.errors.first() {
            Some(first) => format!("{} (at column {})", first.msg, first.pos.1),
            None => "it does not parse".into(),
        })
    })?;

    if is_deeper_than(&expression, DEEPEST) {
        let cause = format!("it is nested more than {DEEPEST} levels deep");
        return Err(CelRefusal::Invalid(cause));
    }
    match fault_that_go_finds(&tokens, &expression) {
        Some(cause) => Err(CelRefusal::Invalid(cause)),
        None => Ok(expression),
    }
}

/// The text of each token, up to one too many.
fn tokens(source: &str) -> Vec<&str> {
    let mut lexer = Lexer::new(source);
    let mut tokens = Vec::new();
    while tokens.len() <= MOST_TOKENS {
        let token = lexer.lex();
        match token.kind {
            TokenKind::TokEnd => break,
            TokenKind::TokWhitespace | TokenKind::TokComment => {}
            _ => tokens.push(source.get(token.start..token.end).unwrap_or_default()),
        }
    }
    tokens
}

fn bracket_depth(tokens: &[&str]) -> usize {
    let mut depth = 0_usize;
    let mut deepest = 0;
    for token in tokens {
        match *token {
            "(" | "[" | "{" => depth += 1,
            ")" | "]" | "}" => depth = depth.saturating_sub(1),
            _ => {}
        }
        deepest = deepest.max(depth);
    }
    deepest
}

/// The server's parser takes `[,]` and `{,}`, which ours does not. `None` if there is neither.
fn without_lone_commas(tokens: &[&str]) -> Option<String> {
    let mut kept = Vec::new();
    for token in tokens {
        if let ([.., "[", ","], "]") | ([.., "{", ","], "}") = (&kept[..], *token) {
            kept.pop();
        }
        kept.push(*token);
    }
    (kept.len() < tokens.len()).then(|| kept.join(" "))
}

/// Our parser takes a little more than the server's.
fn fault_that_go_finds(tokens: &[&str], expression: &IdedExpr) -> Option<String> {
    for token in tokens {
        let start = token.get(..3).unwrap_or_default().to_ascii_lowercase();
        if token.starts_with("0X") || start == "rb'" || start == "rb\"" {
            return Some(format!("{} has a prefix that CEL lacks", quote(token)));
        }
    }

    let calls = tokens.windows(2).filter(|pair| *pair == [NEWER_MACRO, "("]);
    let calls = calls.count();
    if calls > 0 && calls > calls_in_tree(expression) {
        return Some(format!(
            "`{NEWER_MACRO}` needs two variables; with one, it is `exists_one`"
        ));
    }
    None
}

fn calls_in_tree(expression: &IdedExpr) -> usize {
    let is_call = matches!(&expression.expr, Expr::Call(call) if call.func_name == NEWER_MACRO);
    let inner: usize = parts(expression).into_iter().map(calls_in_tree).sum();
    inner + usize::from(is_call)
}

fn is_deeper_than(expression: &IdedExpr, levels: usize) -> bool {
    let mut inner = parts(expression).into_iter();
    inner.any(|part| levels == 0 || is_deeper_than(part, levels - 1))
}

/// The expressions directly inside one.
pub(super) fn parts(expression: &IdedExpr) -> Vec<&IdedExpr> {
    match &expression.expr {
        Expr::Select(select) => vec![&select.operand],
        Expr::Call(call) => call
            .target
            .as_deref()
            .into_iter()
            .chain(&call.args)
            .collect(),
        Expr::List(list) => list.elements.iter().collect(),
        Expr::Map(map) => entries(map)
            .flat_map(|entry| [&entry.key, &entry.value])
            .collect(),
        Expr::Comprehension(comprehension) => vec![
            &comprehension.iter_range,
            &comprehension.accu_init,
            &comprehension.loop_cond,
            &comprehension.loop_step,
            &comprehension.result,
        ],
        Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => Vec::new(),
    }
}

pub(super) fn entries(map: &MapExpr) -> impl Iterator<Item = &MapEntryExpr> {
    map.entries.iter().filter_map(|entry| match &entry.expr {
        EntryExpr::MapEntry(entry) => Some(entry),
        EntryExpr::StructField(_) => None,
    })
}

/// `a.b.c` as text, if the expression is nothing more.
pub(super) fn qualified_name(expression: &IdedExpr) -> Option<String> {
    let mut parts = Vec::new();
    let mut rest = &expression.expr;
    while let Expr::Select(select) = rest
        && !select.test
    {
        parts.push(select.field.as_str());
        rest = &select.operand.expr;
    }

    let Expr::Ident(root) = rest else { return None };
    parts.push(root);
    parts.reverse();
    Some(parts.join("."))
}

pub(super) fn string_literal(expression: &IdedExpr) -> Option<&str> {
    match &expression.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}

pub(super) fn int_literal(expression: &IdedExpr) -> Option<i64> {
    match &expression.expr {
        Expr::Literal(LiteralValue::Int(number)) => Some(*number.inner()),
        _ => None,
    }
}

/// What `a.b`, `a.?b`, `a[b]` or `a[?b]` looks into.
pub(super) fn looked_into(expression: &IdedExpr) -> Option<&IdedExpr> {
    match &expression.expr {
        Expr::Select(select) => Some(&select.operand),
        Expr::Call(call) if matches!(&*call.func_name, "_?._" | "_[_]" | "_[?_]") => {
            call.args.first()
        }
        _ => None,
    }
}

pub(super) fn is_empty_list(expression: &IdedExpr) -> bool {
    matches!(&expression.expr, Expr::List(list) if list.elements.is_empty())
}

pub(super) fn is_accumulator(expression: &IdedExpr) -> bool {
    matches!(&expression.expr, Expr::Ident(name) if name == ACCUMULATOR)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_is_too_deep_for_our_parser_alone_is_undecided() {
        let source = format!("{}true{}", "(true && ".repeat(100), ")".repeat(100));

        let parsed = parse(&source, CelSyntax::Standard);
        assert!(matches!(parsed, Err(CelRefusal::Undecided(_))));
    }
}
