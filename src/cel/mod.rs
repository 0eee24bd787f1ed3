//! Compiles CEL expressions. The `cel` crate parses; types are ours.

mod check;
mod library;
mod types;

use ::cel::IdedExpr;
use ::cel::parser::pratt_parser::{Lexer, PrattParser, TokenKind};

pub(crate) use types::Type;

/// The parser does not bound the depth of a chain such as `1 + 1 + …`, and dropping its tree recurses.
const MOST_TOKENS: usize = 5_000;

fn parse(source: &str) -> Result<IdedExpr, String> {
    let mut lexer = Lexer::new(source);
    let mut tokens = std::iter::repeat_with(|| lexer.lex().kind).take_while(|kind| *kind != TokenKind::TokEnd);
    if source.len() > MOST_TOKENS && tokens.nth(MOST_TOKENS).is_some() {
        return Err(format!("it has more than {MOST_TOKENS} tokens"));
    }
    PrattParser::new().parse(source).map_err(|errors| {
        errors.errors.first().map_or_else(String::new, |first| format!("{} (at column {})", first.msg, first.pos.1))
    })
}

/// The type of an `olm.constraint` rule, which sees the `properties` of a candidate bundle.
pub(crate) fn constraint_type(source: &str) -> Result<Type, String> {
    let properties = Type::list(Type::map(Type::String, Type::Dyn));
    check::Checker::new(&library::CONSTRAINT, vec![("properties".into(), properties)]).type_of(&parse(source)?)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn types_constraint_rules() {
        for (source, expected) in [
            ("properties.exists(p, p.type == 'a' && semver_compare(p.value, '1.0.0') >= 0)", "bool"),
            ("properties.filter(p, has(p.value)).map(p, size(p))", "list(int)"),
            ("properties[0].value", "dyn"),
            ("'a' in ['a', 1] ? {'k': 1.5} : {}", "map(string, double)"),
            ("type(1) == int && timestamp('x') - duration('1s') < timestamp('y')", "bool"),
        ] {
            assert_eq!(constraint_type(source).unwrap().to_string(), expected, "{source}");
        }
    }

    #[test]
    fn says_why_a_rule_does_not_compile() {
        for (source, cause) in [
            ("properties.exists(p,", "column"),
            ("props.size() > 0", "`props` is not declared"),
            ("properties.length() > 0", "no function `length`"),
            ("1 == 'a'", "`==` does not take (int, string)"),
            ("1 < 2.0", "`<` does not take"),
            ("properties.type", "has no fields"),
            ("properties.all(p, 1)", "`&&` does not take"),
            (&"1+".repeat(50_000), "tokens"),
            (&format!("{}1", "1+".repeat(2_400)), "nested"),
            (&"(".repeat(2_400), "column"),
        ] {
            let error = constraint_type(source).unwrap_err();
            assert!(error.contains(cause), "{error}");
        }
    }
}
