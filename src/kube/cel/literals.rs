//! What the API server refuses in the literals and constants of an expression that has its types.

use ::cel::IdedExpr;
use ::cel::common::ast::{CallExpr, Expr, ListExpr, MapExpr};

use super::CelRefusal;
use super::check::Typing;
use super::run::{self, CelValue, RunBudget};
use super::syntax::{self, string_literal};
use super::template::{self, TemplatePiece};
use super::types::Type;
use crate::base::go::pattern;
use crate::base::wording::{count, quote};

/// The server works these out at once if their operand is constant.
const CONVERSIONS: [&str; 10] = [
    "bool",
    "bytes",
    "double",
    "duration",
    "dyn",
    "int",
    "string",
    "timestamp",
    "type",
    "uint",
];

/// The name that a loop's accumulator once had.
const RESERVED: &str = "__result__";

pub(super) fn check(expression: &IdedExpr, typing: &Typing) -> Result<(), CelRefusal> {
    let mut literals = LiteralCheck {
        typing,
        budget: RunBudget::default(),
    };
    literals.visit(expression, Mixing::Refused)
}

/// Whether a list or a map may hold values of several types.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Mixing {
    Refused,
    /// Anywhere inside a call of `format`.
    Allowed,
}

struct LiteralCheck<'a> {
    typing: &'a Typing,
    budget: RunBudget,
}

impl LiteralCheck<'_> {
    fn visit(&mut self, expression: &IdedExpr, mut mixing: Mixing) -> Result<(), CelRefusal> {
        if self.typing.function_name(expression) == "format" {
            mixing = Mixing::Allowed;
        }
        for part in syntax::parts(expression) {
            self.visit(part, mixing)?;
        }

        match &expression.expr {
            Expr::Map(map) if self.is_constant(expression) && self.has_bytes_for_a_key(map) => Err(
                CelRefusal::Invalid("bytes cannot be the key of a map".into()),
            ),
            Expr::Comprehension(fold)
                if fold.iter_var == RESERVED || fold.iter_var2.as_deref() == Some(RESERVED) =>
            {
                Err(CelRefusal::Invalid(format!(
                    "a variable cannot be named `{RESERVED}`"
                )))
            }
            Expr::List(list) if mixing == Mixing::Refused => self.list(list),
            Expr::Map(map) if mixing == Mixing::Refused => self.map(map),
            Expr::Call(call) => self.call(expression, call),
            _ => Ok(()),
        }
    }

    fn list(&self, list: &ListExpr) -> Result<(), CelRefusal> {
        let mut types = Vec::new();
        for (position, item) in list.elements.iter().enumerate() {
            if list.optional_indices.contains(&position) {
                types.push(self.content_type(item)?);
            } else {
                types.push(self.typing.type_of(item));
            }
        }
        require_one_type(&types)
    }

    fn map(&self, map: &MapExpr) -> Result<(), CelRefusal> {
        let mut keys = Vec::new();
        let mut values = Vec::new();
        for entry in syntax::entries(map) {
            keys.push(self.typing.type_of(&entry.key));
            if entry.optional {
                values.push(self.content_type(&entry.value)?);
            } else {
                values.push(self.typing.type_of(&entry.value));
            }
        }
        require_one_type(&keys).and(require_one_type(&values))
    }

    fn has_bytes_for_a_key(&self, map: &MapExpr) -> bool {
        syntax::entries(map).any(|entry| *self.typing.type_of(&entry.key) == Type::Bytes)
    }

    fn content_type(&self, optional: &IdedExpr) -> Result<&Type, CelRefusal> {
        match self.typing.type_of(optional).arguments_of("optional") {
            Some([inner]) => Ok(inner),
            _ => Err(CelRefusal::Invalid(
                "`?` in a literal needs an optional, and is given dyn".into(),
            )),
        }
    }

    fn call(&mut self, whole: &IdedExpr, call: &CallExpr) -> Result<(), CelRefusal> {
        let name = self.typing.function_name(whole);
        let operands: Vec<&IdedExpr> = self.typing.operands(call).collect();

        match (name, &operands[..]) {
            ("matches" | "find" | "findAll", [text, written, ..]) => {
                // In `matches(a, b)`, the server takes a literal `a` for a pattern as well.
                if call.target.is_none()
                    && let Some(text) = string_literal(text)
                {
                    check_pattern(name, text)?;
                }
                match self.constant(written)? {
                    Some(CelValue::String(written)) => check_pattern(name, &written),
                    _ => Ok(()),
                }
            }
            ("format", [written, arguments]) => match (string_literal(written), &arguments.expr) {
                (Some(written), Expr::List(list)) => self.template(written, &list.elements),
                _ => Ok(()),
            },
            ("_[_]" | "_[?_]", [_, key]) => self.index(key),
            _ if CONVERSIONS.contains(&name) => self.constant(whole).and(Ok(())),
            _ => Ok(()),
        }
    }

    fn index(&mut self, key: &IdedExpr) -> Result<(), CelRefusal> {
        if self
            .constant(key)?
            .is_some_and(|key| !key.can_be_an_index())
        {
            let cause = format!("an index cannot be of type {}", self.typing.type_of(key));
            return Err(CelRefusal::Invalid(cause));
        }
        Ok(())
    }

    /// The value of a part that the server works out at once. It refuses one that fails.
    fn constant(&mut self, part: &IdedExpr) -> Result<Option<CelValue>, CelRefusal> {
        if !self.is_constant(part) {
            return Ok(None);
        }

        match run::run_constant(part, self.typing, &mut self.budget) {
            Some(CelValue::Unknown(why)) => Err(CelRefusal::Undecided(why.into())),
            Some(value) => Ok(Some(value)),
            None => {
                let name = self.typing.function_name(part);
                let literal = syntax::parts(part).into_iter().find_map(string_literal);
                let shown = literal.map_or("its constant".into(), quote);
                Err(CelRefusal::Invalid(format!(
                    "`{name}` cannot convert {shown}"
                )))
            }
        }
    }

    fn is_constant(&self, part: &IdedExpr) -> bool {
        match &part.expr {
            Expr::Literal(_) => return true,
            Expr::List(_) | Expr::Map(_) => {}
            Expr::Call(_) if CONVERSIONS.contains(&self.typing.function_name(part)) => {}
            _ => return false,
        }
        let mut inner = syntax::parts(part).into_iter();
        inner.all(|inner| self.is_constant(inner))
    }

    fn template(&self, written: &str, arguments: &[IdedExpr]) -> Result<(), CelRefusal> {
        let Some(pieces) = template::pieces(written) else {
            let cause = format!(
                "{} has a clause that `format` does not know",
                quote(written)
            );
            return Err(CelRefusal::Invalid(cause));
        };

        let mut verbs = Vec::new();
        for piece in pieces {
            if let TemplatePiece::Clause { verb, .. } = piece {
                verbs.push(verb);
            }
        }
        if verbs.len() != arguments.len() {
            let clauses = count(verbs.len(), "clause");
            let given = count(arguments.len(), "argument");
            return Err(CelRefusal::Invalid(format!(
                "`format` has {clauses}, and {given}"
            )));
        }

        for (verb, argument) in verbs.into_iter().zip(arguments) {
            if !self.suits(verb, argument) {
                let given = self.typing.type_of(argument);
                return Err(CelRefusal::Invalid(format!(
                    "`%{verb}` does not take {given}"
                )));
            }
        }
        Ok(())
    }

    fn suits(&self, verb: char, argument: &IdedExpr) -> bool {
        if verb == 's' && matches!(argument.expr, Expr::List(_) | Expr::Map(_)) {
            let mut inner = syntax::parts(argument).into_iter();
            return inner.all(|inner| self.suits(verb, inner));
        }

        let verbs = match self.typing.type_of(argument) {
            Type::Dyn => return true,
            Type::Int | Type::Uint => "sdbxXo",
            Type::Double => "sfe",
            Type::String => "sfexX",
            Type::Bytes => "sxX",
            Type::Bool => "sb",
            Type::Null | Type::Named("list" | "map" | "type" | "duration" | "timestamp", _) => "s",
            _ => "",
        };
        verbs.contains(verb)
    }
}

/// Even `dyn` does not go with another type.
fn require_one_type(types: &[&Type]) -> Result<(), CelRefusal> {
    match types.iter().find(|other| **other != types[0]) {
        Some(other) => Err(CelRefusal::Invalid(format!(
            "a literal mixes {} and {other}",
            types[0]
        ))),
        None => Ok(()),
    }
}

fn check_pattern(function: &str, written: &str) -> Result<(), CelRefusal> {
    if pattern::translate(written).is_err() {
        let cause = format!("the pattern of `{function}` is not a Go regular expression");
        return Err(CelRefusal::Invalid(cause));
    }
    Ok(())
}
