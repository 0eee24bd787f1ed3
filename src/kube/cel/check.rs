//! Finds the type of an expression, or the first reason that it has none.

use std::collections::BTreeMap;

use ::cel::IdedExpr;
use ::cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, ListExpr, LiteralValue, MapExpr, SelectExpr,
};

use super::library::{self, CallStyle, DatedFunction, Library};
use super::types::{self, Type};
use super::{Declarations, Refusal};
use crate::base::go::pattern;

/// As in the Go implementation.
const DEEPEST: usize = 250;

/// The type of each part of an expression, by the id that the parser gave it.
pub(super) type PartTypes = BTreeMap<u64, Type>;

/// One walk over an expression.
pub(super) struct Checker<'a> {
    library: &'a Library,
    /// Present for a CRD's rule, to which Kubernetes' stricter checks apply.
    declarations: Option<&'a dyn Declarations>,
    /// The innermost variable is last.
    variables: Vec<TypedVariable<'a>>,
    depth: usize,
    pub(super) types: PartTypes,
    pub(super) newest_function: Option<DatedFunction>,
}

struct TypedVariable<'a> {
    name: &'a str,
    value_type: Type,
}

impl<'a> Checker<'a> {
    pub(super) fn for_constraint() -> Self {
        Self::new(&library::CONSTRAINT, None)
    }

    pub(super) fn for_crd_rule(declarations: &'a dyn Declarations) -> Self {
        Self::new(&library::KUBERNETES, Some(declarations))
    }

    fn new(library: &'a Library, declarations: Option<&'a dyn Declarations>) -> Self {
        Self {
            library,
            declarations,
            variables: Vec::new(),
            depth: 0,
            types: PartTypes::new(),
            newest_function: None,
        }
    }

    /// Adds a variable, which hides any earlier one of its name.
    pub(super) fn declare(&mut self, name: &'a str, value_type: Type) {
        self.variables.push(TypedVariable { name, value_type });
    }

    fn is_crd_rule(&self) -> bool {
        self.declarations.is_some()
    }

    /// Finds the expression's type, and records it and those of its parts in `types`.
    pub(super) fn type_of(&mut self, expression: &'a IdedExpr) -> Result<Type, Refusal> {
        if self.depth > DEEPEST {
            let cause = format!("it is nested more than {DEEPEST} levels deep");
            return Err(Refusal::Invalid(cause));
        }

        self.depth += 1;
        let found = self.type_by_form(expression);
        self.depth -= 1;

        let found = found?;
        self.types.insert(expression.id, found.clone());
        Ok(found)
    }

    fn type_by_form(&mut self, expression: &'a IdedExpr) -> Result<Type, Refusal> {
        match &expression.expr {
            Expr::Literal(literal) => Ok(literal_type(literal)),
            Expr::Ident(name) => self
                .identifier(name)
                .ok_or_else(|| Refusal::Invalid(format!("`{name}` is not declared"))),
            Expr::Select(select) => self.select(expression, select),
            Expr::Call(call) => self.call(call),
            Expr::List(list) => self.list(list),
            Expr::Map(map) => self.map(map),
            Expr::Comprehension(comprehension) => self.comprehension(comprehension),
            Expr::Struct(message) => {
                let cause = format!("`{}` is not a known type", message.type_name);
                Err(Refusal::Invalid(cause))
            }
            Expr::Unspecified => Err(Refusal::Invalid("the expression is empty".into())),
        }
    }

    /// A variable, or else the name of a type.
    fn identifier(&self, name: &str) -> Option<Type> {
        if let Some(variable) = self.variables.iter().rfind(|known| known.name == name) {
            return Some(variable.value_type.clone());
        }
        let named = library::type_named(name)?;
        Some(Type::named("type", [named]))
    }

    /// `a.b`, or `has(a.b)`.
    fn select(&mut self, whole: &IdedExpr, select: &'a SelectExpr) -> Result<Type, Refusal> {
        // `google.protobuf.Duration` looks like a selection, but is one name.
        if let Some(name) = qualified_name(whole)
            && let Some(named) = self.identifier(&name)
        {
            return Ok(named);
        }

        let operand = self.type_of(&select.operand)?;
        let field = self.field(&operand, &select.field)?;
        Ok(if select.test { Type::Bool } else { field })
    }

    fn field(&self, operand: &Type, name: &str) -> Result<Type, Refusal> {
        let found = match operand {
            Type::Named("optional", inner) => Some(Type::optional(self.field(&inner[0], name)?)),
            Type::Named("map", key_and_value) => Some(key_and_value[1].clone()),
            // A rule sees only these two fields of a resource's metadata.
            Type::Named("metadata", _) => {
                matches!(name, "name" | "generateName").then_some(Type::String)
            }
            Type::Object(object) => self
                .declarations
                .and_then(|declarations| declarations.field(*object, name))
                .map(|field| field.field_type),
            Type::Dyn | Type::Open => Some(Type::Dyn),
            _ => {
                let cause = format!("a value of type {operand} has no fields, so `.{name}` fails");
                return Err(Refusal::Invalid(cause));
            }
        };
        found.ok_or_else(|| {
            Refusal::Invalid(format!("the schema declares no field `{name}` with a type"))
        })
    }

    /// A function, a method or an operator.
    fn call(&mut self, call: &'a CallExpr) -> Result<Type, Refusal> {
        let name = call.func_name.as_str();
        if self.is_crd_rule() && is_unexpanded_macro(call) {
            return Err(Refusal::Undecided(format!("it uses the macro `{name}`")));
        }

        if let Some(qualified) = self.qualified_function(call) {
            let given = self.operand_types(name, &call.args)?;
            return self.resolve(&qualified, CallStyle::Function, &given);
        }

        let target = call.target.as_deref();
        let given = self.operand_types(name, target.into_iter().chain(&call.args))?;
        let literal = call.args.iter().find_map(string_literal);

        if name == "_?._"
            && let [operand, _] = &given[..]
            && let Some(field) = literal
        {
            return self.optional_select(operand, field);
        }
        if target.is_none() {
            return self.resolve(name, CallStyle::Function, &given);
        }

        if self.is_crd_rule()
            && matches!(name, "matches" | "find" | "findAll")
            && literal.is_some_and(|written| pattern::translate(written).is_err())
        {
            let cause = format!("the pattern of `{name}` is not a Go regular expression");
            return Err(Refusal::Invalid(cause));
        }
        self.resolve(name, CallStyle::Method, &given)
    }

    /// The whole name in a call such as `sets.contains(a, b)`, where `sets` is no value.
    fn qualified_function(&self, call: &CallExpr) -> Option<String> {
        let prefix = qualified_name(call.target.as_deref()?)?;
        let name = format!("{prefix}.{}", call.func_name);
        let exists = !self.library.overloads(&name).is_empty();
        exists.then_some(name)
    }

    fn operand_types(
        &mut self,
        function: &str,
        operands: impl IntoIterator<Item = &'a IdedExpr>,
    ) -> Result<Vec<Type>, Refusal> {
        let mut types = Vec::new();
        for operand in operands {
            match &operand.expr {
                // The list that `format` takes may mix types.
                Expr::List(list) if function == "format" => {
                    for item in &list.elements {
                        self.type_of(item)?;
                    }
                    types.push(Type::list(Type::Dyn));
                }
                _ => types.push(self.type_of(operand)?),
            }
        }
        Ok(types)
    }

    /// `a.?b`, where `a` may be an optional itself.
    fn optional_select(&mut self, operand: &Type, name: &str) -> Result<Type, Refusal> {
        let owner = match operand.arguments_of("optional") {
            Some([inner]) => inner,
            _ => operand,
        };
        let field = self.field(owner, name)?;

        // The syntax came to Kubernetes with this function, so the call dates the rule too.
        self.resolve("optional.of", CallStyle::Function, &[field])
    }

    /// The result of the overloads that fit: `dyn` if they disagree.
    fn resolve(&mut self, name: &str, style: CallStyle, given: &[Type]) -> Result<Type, Refusal> {
        let overloads = self.library.overloads(name);
        if overloads.is_empty() {
            return Err(Refusal::UnknownFunction(name.to_owned()));
        }

        let mut fitting = overloads
            .iter()
            .filter_map(|overload| Some((overload, overload.result_for(style, given)?)));
        let Some((mut oldest, mut result)) = fitting.next() else {
            let shown = name.replace(['_', '@'], "");
            let cause = format!("`{shown}` does not take ({})", types::joined(given));
            return Err(Refusal::Invalid(cause));
        };
        for (overload, other_result) in fitting {
            if other_result != result {
                result = Type::Dyn;
            }
            if overload.since < oldest.since {
                oldest = overload;
            }
        }

        if let Some(since) = oldest.since
            && self
                .newest_function
                .is_none_or(|newest| newest.since < since)
        {
            let name = oldest.name;
            self.newest_function = Some(DatedFunction { name, since });
        }
        Ok(result)
    }

    fn list(&mut self, list: &'a ListExpr) -> Result<Type, Refusal> {
        if !list.optional_indices.is_empty() {
            return Err(Refusal::Undecided("it has an optional item".into()));
        }
        Ok(Type::list(self.common_type(&list.elements)?))
    }

    fn map(&mut self, map: &'a MapExpr) -> Result<Type, Refusal> {
        let entries = map.entries.iter().filter_map(|entry| match &entry.expr {
            EntryExpr::MapEntry(entry) => Some(entry),
            EntryExpr::StructField(_) => None,
        });
        if entries.clone().any(|entry| entry.optional) {
            return Err(Refusal::Undecided("it has an optional entry".into()));
        }

        let key = self.common_type(entries.clone().map(|entry| &entry.key))?;
        let value = self.common_type(entries.map(|entry| &entry.value))?;
        Ok(Type::map(key, value))
    }

    /// The type of a literal's items, keys or values. Kubernetes forbids a mix.
    fn common_type(
        &mut self,
        parts: impl IntoIterator<Item = &'a IdedExpr>,
    ) -> Result<Type, Refusal> {
        let mut common = Type::Open;
        for part in parts {
            let next = self.type_of(part)?;
            common = match common.unite(&next) {
                Some(united) => united,
                None if self.is_crd_rule() => {
                    let cause = format!("a literal mixes {common} and {next}");
                    return Err(Refusal::Invalid(cause));
                }
                None => Type::Dyn,
            };
        }
        Ok(common)
    }

    /// The loop that the parser makes of a macro such as `all` or `map`. An accumulator has a first
    /// value, a step changes it for each item, and the result is worked out from it.
    fn comprehension(&mut self, comprehension: &'a ComprehensionExpr) -> Result<Type, Refusal> {
        let range = self.type_of(&comprehension.iter_range)?;
        let item = match &range {
            // A loop over a map visits its keys.
            Type::Named("list" | "map", arguments) => arguments[0].clone(),
            Type::Dyn | Type::Open => Type::Dyn,
            _ => {
                let cause = format!("a value of type {range} cannot be iterated");
                return Err(Refusal::Invalid(cause));
            }
        };
        let start = self.type_of(&comprehension.accu_init)?;
        let outer_scope = self.variables.len();

        self.declare(&comprehension.accu_var, start.clone());
        self.declare(&comprehension.iter_var, item);
        let step = self.type_of(&comprehension.loop_step)?;
        self.variables.truncate(outer_scope);

        let accumulated = start.unite(&step).unwrap_or(Type::Dyn);
        self.declare(&comprehension.accu_var, accumulated);
        let result = self.type_of(&comprehension.result);
        self.variables.truncate(outer_scope);
        result
    }
}

/// Whether this is a macro of Kubernetes that the parser took for a call, so that the variables
/// which it binds are unknown.
fn is_unexpanded_macro(call: &CallExpr) -> bool {
    match call.func_name.as_str() {
        // The forms with two variables.
        "all" | "exists" | "exists_one" | "existsOne" => call.args.len() == 3,
        "transformList" | "transformMap" | "transformMapEntry" => true,
        "sortBy" | "optMap" | "optFlatMap" => true,
        _ => false,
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

fn string_literal(expression: &IdedExpr) -> Option<&str> {
    match &expression.expr {
        Expr::Literal(LiteralValue::String(text)) => Some(text.inner()),
        _ => None,
    }
}
