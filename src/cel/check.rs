//! Finds the type of an expression, or the first reason that it has none.

use ::cel::IdedExpr;
use ::cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, MapExpr, SelectExpr};

use super::library::{self, Library};
use super::types::{self, Bindings, Type};

/// As in the Go implementation.
const DEEPEST: usize = 250;

type Checked = Result<Type, String>;

pub(super) struct Checker<'a> {
    library: &'a Library,
    /// The innermost variable is last.
    variables: Vec<(String, Type)>,
    depth: usize,
}

impl<'a> Checker<'a> {
    pub(super) fn new(library: &'a Library, variables: Vec<(String, Type)>) -> Self {
        Self { library, variables, depth: 0 }
    }

    pub(super) fn type_of(&mut self, expression: &IdedExpr) -> Checked {
        if self.depth > DEEPEST {
            return Err(format!("it is nested more than {DEEPEST} levels deep"));
        }
        self.depth += 1;
        let found = self.type_by_form(expression);
        self.depth -= 1;
        found
    }

    fn type_by_form(&mut self, expression: &IdedExpr) -> Checked {
        match &expression.expr {
            Expr::Literal(literal) => Ok(literal_type(literal)),
            Expr::Ident(name) => self.identifier(name).ok_or_else(|| format!("`{name}` is not declared")),
            Expr::Select(select) => match qualified_name(expression).and_then(|name| self.identifier(&name)) {
                Some(named) => Ok(named),
                None => self.select(select),
            },
            Expr::Call(call) => self.call(call),
            Expr::List(list) => self.common_type(&list.elements).map(Type::list),
            Expr::Map(map) => self.map(map),
            Expr::Comprehension(comprehension) => self.comprehension(comprehension),
            Expr::Struct(message) => Err(format!("`{}` is not a known type", message.type_name)),
            Expr::Unspecified => Err("the expression is empty".into()),
        }
    }

    fn identifier(&self, name: &str) -> Option<Type> {
        let variable = self.variables.iter().rfind(|(declared, _)| declared == name).map(|(_, kind)| kind.clone());
        variable.or_else(|| library::type_named(name).map(|named| Type::named("type", [named])))
    }

    fn select(&mut self, select: &SelectExpr) -> Checked {
        let operand = self.type_of(&select.operand)?;
        let field = match (&operand, operand.arguments_of("map")) {
            (_, Some([_, value])) => value.clone(),
            (Type::Dyn | Type::Open, _) => Type::Dyn,
            _ => return Err(format!("a value of type {operand} has no fields, so `.{}` fails", select.field)),
        };
        Ok(if select.test { Type::Bool } else { field })
    }

    fn call(&mut self, call: &CallExpr) -> Checked {
        let operands = call.target.as_deref().into_iter().chain(&call.args);
        let given = operands.map(|operand| self.type_of(operand)).collect::<Result<Vec<_>, _>>()?;
        self.resolve(&call.func_name, call.target.is_some(), &given)
    }

    /// The result of the overloads that fit: `dyn` if they disagree.
    fn resolve(&self, name: &str, is_method: bool, given: &[Type]) -> Checked {
        let overloads = self.library.overloads(name);
        if overloads.is_empty() {
            return Err(format!("there is no function `{name}`"));
        }
        let candidates = overloads
            .iter()
            .filter(|overload| overload.is_method == is_method && overload.arguments.len() == given.len());
        let results = candidates.filter_map(|overload| {
            let mut bindings = Bindings::default();
            let fits = overload.arguments.iter().zip(given).all(|(wanted, given)| wanted.accepts(given, &mut bindings));
            fits.then(|| overload.result.substituted(&bindings))
        });
        results
            .reduce(|first, second| if first == second { first } else { Type::Dyn })
            .ok_or_else(|| format!("`{}` does not take ({})", name.replace(['_', '@'], ""), types::joined(given)))
    }

    fn common_type<'e>(&mut self, expressions: impl IntoIterator<Item = &'e IdedExpr>) -> Checked {
        expressions.into_iter().try_fold(Type::Open, |common, expression| {
            Ok(common.unite(&self.type_of(expression)?).unwrap_or(Type::Dyn))
        })
    }

    fn map(&mut self, map: &MapExpr) -> Checked {
        let entries = map.entries.iter().filter_map(|entry| match &entry.expr {
            EntryExpr::MapEntry(entry) => Some(entry),
            EntryExpr::StructField(_) => None,
        });
        let key = self.common_type(entries.clone().map(|entry| &entry.key))?;
        Ok(Type::map(key, self.common_type(entries.map(|entry| &entry.value))?))
    }

    fn comprehension(&mut self, comprehension: &ComprehensionExpr) -> Checked {
        let range = self.type_of(&comprehension.iter_range)?;
        let item = match (&range, range.arguments_of("list").or_else(|| range.arguments_of("map"))) {
            (_, Some([first, ..])) => first.clone(),
            (Type::Dyn | Type::Open, _) => Type::Dyn,
            _ => return Err(format!("a value of type {range} cannot be iterated")),
        };
        let start = self.type_of(&comprehension.accu_init)?;
        let outer = self.variables.len();
        self.variables
            .extend([(comprehension.accu_var.clone(), start.clone()), (comprehension.iter_var.clone(), item)]);
        let step = self.type_of(&comprehension.loop_step)?;
        self.variables.truncate(outer);
        self.variables.push((comprehension.accu_var.clone(), start.unite(&step).unwrap_or(Type::Dyn)));
        let result = self.type_of(&comprehension.result);
        self.variables.truncate(outer);
        result
    }
}

fn literal_type(literal: &LiteralValue) -> Type {
    match literal {
        LiteralValue::Null => Type::Null,
        LiteralValue::Boolean(_) => Type::Bool,
        LiteralValue::Int(_) => Type::Int,
        LiteralValue::UInt(_) => Type::Uint,
        LiteralValue::Double(_) => Type::Double,
        LiteralValue::String(_) => Type::String,
        LiteralValue::Bytes(_) => Type::Bytes,
    }
}

/// `a.b.c` as text, if the expression is nothing more.
fn qualified_name(expression: &IdedExpr) -> Option<String> {
    let (mut parts, mut rest) = (Vec::new(), &expression.expr);
    while let Expr::Select(SelectExpr { operand, field, test: false }) = rest {
        parts.push(field.as_str());
        rest = &operand.expr;
    }
    let Expr::Ident(root) = rest else { return None };
    Some(parts.into_iter().rfold(root.clone(), |name, part| name + "." + part))
}
