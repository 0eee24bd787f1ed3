//! Finds the type of an expression, or the first reason that it has none.

use std::collections::BTreeMap;

use ::cel::IdedExpr;
use ::cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue, MapExpr, SelectExpr,
};

use super::library::{self, Library};
use super::types::{self, Bindings, Type};
use super::{Declarations, Refusal};
use crate::base::go::pattern;

/// As in the Go implementation.
const DEEPEST: usize = 250;

type Checked = Result<Type, Refusal>;

pub(super) struct Checker<'a> {
    library: &'a Library,
    /// The innermost variable is last.
    variables: Vec<(String, Type)>,
    depth: usize,
    /// Present for a CRD's rule, to which Kubernetes' stricter checks apply.
    declarations: Option<&'a dyn Declarations>,
    /// By the id of each part of the expression.
    pub(super) types: BTreeMap<u64, Type>,
    pub(super) newest_function: Option<(&'static str, u64)>,
}

impl<'a> Checker<'a> {
    pub(super) fn new(
        library: &'a Library,
        declarations: Option<&'a dyn Declarations>,
        variables: Vec<(String, Type)>,
    ) -> Self {
        Self {
            library,
            variables,
            depth: 0,
            declarations,
            types: BTreeMap::new(),
            newest_function: None,
        }
    }

    pub(super) fn type_of(&mut self, expression: &IdedExpr) -> Checked {
        if self.depth > DEEPEST {
            return Err(format!("it is nested more than {DEEPEST} levels deep").into());
        }
        self.depth += 1;
        let found = self.type_by_form(expression);
        self.depth -= 1;
        found.inspect(|found| _ = self.types.insert(expression.id, found.clone()))
    }

    fn type_by_form(&mut self, expression: &IdedExpr) -> Checked {
        match &expression.expr {
            Expr::Literal(literal) => Ok(literal_type(literal)),
            Expr::Ident(name) => self
                .identifier(name)
                .ok_or_else(|| format!("`{name}` is not declared").into()),
            Expr::Select(select) => {
                match qualified_name(expression).and_then(|name| self.identifier(&name)) {
                    Some(named) => Ok(named),
                    None => self.select(select),
                }
            }
            Expr::Call(call) => self.call(call),
            Expr::List(list) if !list.optional_indices.is_empty() => {
                Err(Refusal::Undecided("it has an optional item".into()))
            }
            Expr::List(list) => self.common_type(&list.elements).map(Type::list),
            Expr::Map(map) => self.map(map),
            Expr::Comprehension(comprehension) => self.comprehension(comprehension),
            Expr::Struct(message) => {
                Err(format!("`{}` is not a known type", message.type_name).into())
            }
            Expr::Unspecified => Err(Refusal::Invalid("the expression is empty".into())),
        }
    }

    fn identifier(&self, name: &str) -> Option<Type> {
        let variable = self
            .variables
            .iter()
            .rfind(|(declared, _)| declared == name)
            .map(|(_, kind)| kind.clone());
        variable.or_else(|| library::type_named(name).map(|named| Type::named("type", [named])))
    }

    fn select(&mut self, select: &SelectExpr) -> Checked {
        let operand = self.type_of(&select.operand)?;
        let field = self.field(&operand, &select.field)?;
        Ok(if select.test { Type::Bool } else { field })
    }

    fn field(&self, operand: &Type, name: &str) -> Checked {
        let found = match operand {
            Type::Named("optional", inner) => {
                return Ok(Type::named("optional", [self.field(&inner[0], name)?]));
            }
            Type::Named("map", arguments) => Some(arguments[1].clone()),
            Type::Named("metadata", _) => {
                matches!(name, "name" | "generateName").then_some(Type::String)
            }
            Type::Object(object) => self
                .declarations
                .and_then(|known| known.field(*object, name))
                .map(|(kind, _)| kind),
            Type::Dyn | Type::Open => Some(Type::Dyn),
            _ => {
                return Err(
                    format!("a value of type {operand} has no fields, so `.{name}` fails").into(),
                );
            }
        };
        Ok(found.ok_or_else(|| format!("the schema declares no field `{name}` with a type"))?)
    }

    fn call(&mut self, call: &CallExpr) -> Checked {
        let (name, is_crd_rule) = (call.func_name.as_str(), self.declarations.is_some());
        let binds_variables =
            matches!(name, "all" | "exists" | "exists_one" | "existsOne") && call.args.len() == 3;
        if is_crd_rule
            && (binds_variables
                || matches!(
                    name,
                    "transformList"
                        | "transformMap"
                        | "transformMapEntry"
                        | "sortBy"
                        | "optMap"
                        | "optFlatMap"
                ))
        {
            return Err(Refusal::Undecided(format!("it uses the macro `{name}`")));
        }
        // In `sets.contains(a, b)`, `sets` is part of the function's name.
        let qualified = call
            .target
            .as_deref()
            .and_then(qualified_name)
            .map(|prefix| format!("{prefix}.{name}"))
            .filter(|name| !self.library.overloads(name).is_empty());
        let target = call.target.as_deref().filter(|_| qualified.is_none());
        let mut given = Vec::new();
        for operand in target.into_iter().chain(&call.args) {
            // The list that `format` takes may mix types.
            let mixed = if let Expr::List(list) = &operand.expr
                && name == "format"
            {
                Some(&list.elements)
            } else {
                None
            };
            given.push(match mixed {
                Some(items) => items
                    .iter()
                    .try_for_each(|item| self.type_of(item).map(drop))
                    .map(|()| Type::list(Type::Dyn))?,
                None => self.type_of(operand)?,
            });
        }
        match (name, &given[..], call.args.iter().find_map(string_literal)) {
            ("_?._", [operand, _], Some(field)) => {
                let field = self.field(
                    operand
                        .arguments_of("optional")
                        .map_or(operand, |inner| &inner[0]),
                    field,
                )?;
                self.resolve("optional.of", false, &[field])
            }
            ("matches" | "find" | "findAll", _, Some(written))
                if is_crd_rule && target.is_some() && pattern::translate(written).is_err() =>
            {
                Err(format!("the pattern of `{name}` is not a Go regular expression").into())
            }
            _ => self.resolve(
                qualified.as_deref().unwrap_or(name),
                target.is_some(),
                &given,
            ),
        }
    }

    /// The result of the overloads that fit: `dyn` if they disagree.
    fn resolve(&mut self, name: &str, is_method: bool, given: &[Type]) -> Checked {
        let overloads = self.library.overloads(name);
        if overloads.is_empty() {
            return Err(Refusal::UnknownFunction(name.to_owned()));
        }
        let candidates = overloads.iter().filter(|overload| {
            overload.is_method == is_method && overload.arguments.len() == given.len()
        });
        let results = candidates.filter_map(|overload| {
            let mut bindings = Bindings::default();
            let fits = overload
                .arguments
                .iter()
                .zip(given)
                .all(|(wanted, given)| wanted.accepts(given, &mut bindings));
            fits.then(|| {
                (
                    overload.result.substituted(&bindings),
                    overload.name,
                    overload.since,
                )
            })
        });
        let merged = results.reduce(|(first, name, since), (second, _, other)| {
            (
                if first == second { first } else { Type::Dyn },
                name,
                since.min(other),
            )
        });
        let (result, name, since) = merged.ok_or_else(|| {
            format!(
                "`{}` does not take ({})",
                name.replace(['_', '@'], ""),
                types::joined(given)
            )
        })?;
        self.newest_function = self
            .newest_function
            .filter(|&(_, newest)| newest >= since)
            .or((since > 0).then_some((name, since)));
        Ok(result)
    }

    fn common_type<'e>(&mut self, expressions: impl IntoIterator<Item = &'e IdedExpr>) -> Checked {
        expressions
            .into_iter()
            .try_fold(Type::Open, |common, expression| {
                let next = self.type_of(expression)?;
                let mixed = || format!("a literal mixes {common} and {next}").into();
                common
                    .unite(&next)
                    .or(self.declarations.is_none().then_some(Type::Dyn))
                    .ok_or_else(mixed)
            })
    }

    fn map(&mut self, map: &MapExpr) -> Checked {
        if map
            .entries
            .iter()
            .any(|entry| matches!(&entry.expr, EntryExpr::MapEntry(entry) if entry.optional))
        {
            return Err(Refusal::Undecided("it has an optional entry".into()));
        }
        let entries = map.entries.iter().filter_map(|entry| match &entry.expr {
            EntryExpr::MapEntry(entry) => Some(entry),
            EntryExpr::StructField(_) => None,
        });
        let key = self.common_type(entries.clone().map(|entry| &entry.key))?;
        Ok(Type::map(
            key,
            self.common_type(entries.map(|entry| &entry.value))?,
        ))
    }

    fn comprehension(&mut self, comprehension: &ComprehensionExpr) -> Checked {
        let range = self.type_of(&comprehension.iter_range)?;
        let item = match (
            &range,
            range
                .arguments_of("list")
                .or_else(|| range.arguments_of("map")),
        ) {
            (_, Some([first, ..])) => first.clone(),
            (Type::Dyn | Type::Open, _) => Type::Dyn,
            _ => return Err(format!("a value of type {range} cannot be iterated").into()),
        };
        let start = self.type_of(&comprehension.accu_init)?;
        let outer = self.variables.len();
        self.variables.extend([
            (comprehension.accu_var.clone(), start.clone()),
            (comprehension.iter_var.clone(), item),
        ]);
        let step = self.type_of(&comprehension.loop_step)?;
        self.variables.truncate(outer);
        self.variables.push((
            comprehension.accu_var.clone(),
            start.unite(&step).unwrap_or(Type::Dyn),
        ));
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
    while let Expr::Select(SelectExpr {
        operand,
        field,
        test: false,
    }) = rest
    {
        parts.push(field.as_str());
        rest = &operand.expr;
    }
    let Expr::Ident(root) = rest else { return None };
    Some(
        parts
            .into_iter()
            .rfold(root.clone(), |name, part| name + "." + part),
    )
}

pub(super) fn string_literal(expression: &IdedExpr) -> Option<&str> {
    match &expression.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}
