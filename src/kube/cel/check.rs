//! Finds the type of an expression, or the first reason that it has none.

use std::collections::BTreeMap;

use ::cel::IdedExpr;
use ::cel::common::ast::{
    CallExpr, ComprehensionExpr, Expr, ListExpr, LiteralValue, MapExpr, SelectExpr,
};

use super::inference::Inference;
use super::library::{self, CallStyle, DatedFunction, Library, Overload};
use super::syntax::{self, qualified_name};
use super::types::{self, Type};
use super::{CelRefusal, Declarations};

/// Macros deepen the tree that the parser gave, and every walk over it recurses.
const DEEPEST: usize = 260;

/// What the checker found out about each part of an expression, by the part's id.
#[derive(Default)]
pub(super) struct Typing {
    types: BTreeMap<u64, Type>,
    /// The overloads that may take a call. With `dyn` operands, there are several.
    overloads: BTreeMap<u64, Vec<&'static Overload>>,
}

impl Typing {
    pub(super) fn type_of(&self, part: &IdedExpr) -> &Type {
        self.types.get(&part.id).unwrap_or(&Type::Dyn)
    }

    /// False for the start of a longer name, such as the `sets` of `sets.contains`.
    pub(super) fn is_value(&self, part: &IdedExpr) -> bool {
        self.types.contains_key(&part.id)
    }

    /// Empty if the part is no call.
    pub(super) fn overloads(&self, part: &IdedExpr) -> &[&'static Overload] {
        self.overloads.get(&part.id).map_or(&[], Vec::as_slice)
    }

    /// With its prefix, if it has one.
    pub(super) fn function_name(&self, call: &IdedExpr) -> &'static str {
        self.overloads(call).first().map_or("", |first| first.name)
    }

    /// A method's target comes first.
    pub(super) fn operands<'a>(
        &self,
        call: &'a CallExpr,
    ) -> impl Iterator<Item = &'a IdedExpr> + use<'a> {
        let target = call.target.as_deref().filter(|part| self.is_value(part));
        target.into_iter().chain(&call.args)
    }

    /// A call is as old as the oldest overload that takes it. One that a macro made has no date.
    pub(super) fn newest_function(&self) -> Option<DatedFunction> {
        let mut newest = None;
        for overloads in self.overloads.values() {
            if let Some(oldest) = overloads.iter().min_by_key(|overload| overload.since)
                && let Some(since) = oldest.since
                && !oldest.name.starts_with('@')
            {
                let name = oldest.name.trim_matches('_');
                newest = newest.max(Some(DatedFunction { since, name }));
            }
        }
        newest
    }
}

/// One walk over an expression.
pub(super) struct Checker<'a> {
    library: &'static Library,
    /// Present for a CRD's rule.
    declarations: Option<&'a dyn Declarations>,
    /// The innermost variable is last.
    variables: Vec<TypedVariable<'a>>,
    depth: usize,
    inference: Inference,
    typing: Typing,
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

    fn new(library: &'static Library, declarations: Option<&'a dyn Declarations>) -> Self {
        Self {
            library,
            declarations,
            variables: Vec::new(),
            depth: 0,
            inference: Inference::default(),
            typing: Typing::default(),
        }
    }

    /// Adds a variable, which hides any earlier one of its name.
    pub(super) fn declare(&mut self, name: &'a str, value_type: Type) {
        self.variables.push(TypedVariable { name, value_type });
    }

    pub(super) fn check(mut self, expression: &'a IdedExpr) -> Result<Typing, CelRefusal> {
        let outcome = self.type_of(expression);

        self.inference.close();
        for part_type in self.typing.types.values_mut() {
            *part_type = self.inference.current(part_type);
        }

        if self.inference.is_exhausted() {
            return Err(CelRefusal::Undecided("its types are very large".into()));
        }
        outcome.and(Ok(self.typing))
    }

    /// Finds the expression's type, and records it and those of its parts.
    fn type_of(&mut self, expression: &'a IdedExpr) -> Result<Type, CelRefusal> {
        if self.depth > DEEPEST {
            return Err(CelRefusal::Undecided(
                "its macros are nested very deeply".into(),
            ));
        }

        self.depth += 1;
        let found = self.type_by_form(expression);
        self.depth -= 1;

        let found = self.inference.current(&found?);
        self.typing.types.insert(expression.id, found.clone());
        Ok(found)
    }

    fn type_by_form(&mut self, expression: &'a IdedExpr) -> Result<Type, CelRefusal> {
        match &expression.expr {
            Expr::Literal(literal) => Ok(literal_type(literal)),
            Expr::Ident(name) => self.identifier(name).ok_or_else(|| undeclared(name)),
            Expr::Select(select) => self.select(expression, select),
            Expr::Call(call) => self.call(expression, call),
            Expr::List(list) => self.list(list),
            Expr::Map(map) => self.map(map),
            Expr::Comprehension(comprehension) => self.comprehension(comprehension),
            Expr::Struct(message) => Err(undeclared(&message.type_name)),
            Expr::Unspecified => Err(CelRefusal::Invalid("the expression is empty".into())),
        }
    }

    /// A variable, or else the name of a type.
    fn identifier(&self, name: &str) -> Option<Type> {
        if let Some(variable) = self.variables.iter().rfind(|known| known.name == name) {
            return Some(variable.value_type.clone());
        }
        let (_, named) = Type::of_name(name)?;
        Some(Type::named("type", [named]))
    }

    /// `a.b`, or `has(a.b)`.
    fn select(&mut self, whole: &IdedExpr, select: &'a SelectExpr) -> Result<Type, CelRefusal> {
        // `google.protobuf.Duration` looks like a selection, but is one name.
        if let Some(name) = qualified_name(whole)
            && (name.starts_with("google.protobuf.") || name.starts_with("net."))
        {
            match self.identifier(&name) {
                Some(named) => return Ok(named),
                None if name.starts_with("google.") => return Err(undeclared(&name)),
                None => {}
            }
        }

        let operand = self.type_of(&select.operand)?;
        let field = match operand.arguments_of("optional") {
            Some([inner]) => Type::optional(self.field(inner, &select.field)?),
            _ => self.field(&operand, &select.field)?,
        };
        Ok(if select.test { Type::Bool } else { field })
    }

    fn field(&mut self, operand: &Type, name: &str) -> Result<Type, CelRefusal> {
        let found = match operand {
            Type::Named("map", key_and_value) => Some(key_and_value[1].clone()),
            // A rule sees only these two fields of a resource's metadata.
            Type::Named("metadata", _) => {
                matches!(name, "name" | "generateName").then_some(Type::String)
            }
            Type::Object(object) => self
                .declarations
                .and_then(|declarations| declarations.field_type(*object, name)),
            Type::Dyn | Type::Open(_) => {
                self.inference.fit(&Type::Dyn, operand);
                Some(Type::Dyn)
            }
            _ => {
                let cause = format!("a value of type {operand} has no fields, so `.{name}` fails");
                return Err(CelRefusal::Invalid(cause));
            }
        };
        found.ok_or_else(|| {
            CelRefusal::Invalid(format!("the schema declares no field `{name}` with a type"))
        })
    }

    /// A function, a method or an operator.
    fn call(&mut self, whole: &IdedExpr, call: &'a CallExpr) -> Result<Type, CelRefusal> {
        let qualified = self.qualified_function(call);
        let target = match qualified {
            Some(_) => None,
            None => call.target.as_deref(),
        };
        let name = qualified.as_deref().unwrap_or(&call.func_name);

        let mut given = Vec::new();
        for operand in target.into_iter().chain(&call.args) {
            given.push(self.type_of(operand)?);
        }

        let style = match target {
            Some(_) => CallStyle::Method,
            None => CallStyle::Function,
        };
        let result = self.resolve(whole, name, style, &given)?;
        match (name, &call.args[..]) {
            ("_?._", [_, field]) => self.optional_select(&given[0], field),
            _ => Ok(result),
        }
    }

    /// The whole name in a call such as `sets.contains(a, b)`, where `sets` is no value.
    fn qualified_function(&self, call: &CallExpr) -> Option<String> {
        let prefix = qualified_name(call.target.as_deref()?)?;
        let name = format!("{prefix}.{}", call.func_name);
        let exists = !self.library.overloads(&name).is_empty();
        exists.then_some(name)
    }

    /// `a.?b`, where `a` may be an optional itself.
    fn optional_select(&mut self, operand: &Type, field: &IdedExpr) -> Result<Type, CelRefusal> {
        let owner = match operand.arguments_of("optional") {
            Some([inner]) => inner,
            _ => operand,
        };
        let name = syntax::string_literal(field).unwrap_or_default();
        Ok(Type::optional(self.field(owner, name)?))
    }

    /// The result of the overloads that fit: `dyn` if they disagree.
    fn resolve(
        &mut self,
        call: &IdedExpr,
        name: &str,
        style: CallStyle,
        given: &[Type],
    ) -> Result<Type, CelRefusal> {
        let overloads = self.library.overloads(name);
        if overloads.is_empty() {
            return Err(CelRefusal::UnknownFunction(name.to_owned()));
        }

        let mut fitting = Vec::new();
        let mut result = None;
        for overload in overloads {
            if let Some(found) = overload.result_for(style, given, &mut self.inference) {
                fitting.push(overload);
                result = match result {
                    Some(earlier) if earlier != found => Some(Type::Dyn),
                    _ => Some(found),
                };
            }
        }

        self.typing.overloads.insert(call.id, fitting);
        result.ok_or_else(|| CelRefusal::Invalid(mismatch(overloads, style, given)))
    }

    fn list(&mut self, list: &'a ListExpr) -> Result<Type, CelRefusal> {
        let mut items = Vec::new();
        for (position, item) in list.elements.iter().enumerate() {
            if list.optional_indices.contains(&position) {
                items.push(self.content_type(item)?);
            } else {
                items.push(self.type_of(item)?);
            }
        }
        Ok(Type::list(self.common_type(items)))
    }

    fn map(&mut self, map: &'a MapExpr) -> Result<Type, CelRefusal> {
        let mut keys = Vec::new();
        let mut values = Vec::new();
        for entry in syntax::entries(map) {
            keys.push(self.type_of(&entry.key)?);
            if entry.optional {
                values.push(self.content_type(&entry.value)?);
            } else {
                values.push(self.type_of(&entry.value)?);
            }
        }
        Ok(Type::map(self.common_type(keys), self.common_type(values)))
    }

    /// The type of what `?a` adds to a literal.
    fn content_type(&mut self, optional: &'a IdedExpr) -> Result<Type, CelRefusal> {
        match self.type_of(optional)? {
            Type::Named("optional", inner) => Ok(inner[0].clone()),
            Type::Dyn => Ok(Type::Dyn),
            other => {
                let cause = format!("`?` in a literal needs an optional, and is given {other}");
                Err(CelRefusal::Invalid(cause))
            }
        }
    }

    /// The type of a literal's items, keys or values.
    fn common_type(&mut self, parts: Vec<Type>) -> Type {
        let common = parts.into_iter().reduce(|common, next| {
            if self.inference.fit(&common, &next) {
                common.or_wider(&next).clone()
            } else {
                Type::Dyn
            }
        });
        common.unwrap_or_else(|| self.inference.open_type())
    }

    /// The loop that is made of a macro such as `all` or `map`. An accumulator has a first value, a
    /// step changes it for each item, and the result is worked out from it.
    fn comprehension(&mut self, comprehension: &'a ComprehensionExpr) -> Result<Type, CelRefusal> {
        let range = self.type_of(&comprehension.iter_range)?;
        let start = self.type_of(&comprehension.accu_init)?;

        let outer_scope = self.variables.len();
        self.declare(&comprehension.accu_var, start.clone());
        self.declare_loop_variables(comprehension, &range)?;
        self.type_of(&comprehension.loop_cond)?;
        let step = self.type_of(&comprehension.loop_step)?;
        self.inference.fit(&start, &step);

        self.variables.truncate(outer_scope + 1);
        let result = self.type_of(&comprehension.result);
        self.variables.truncate(outer_scope);
        result
    }

    /// A single variable takes the items of a list, but the keys of a map.
    fn declare_loop_variables(
        &mut self,
        comprehension: &'a ComprehensionExpr,
        range: &Type,
    ) -> Result<(), CelRefusal> {
        let (key, element) = match range {
            Type::Named("list", item) => (Type::Int, item[0].clone()),
            Type::Named("map", entry) => (entry[0].clone(), entry[1].clone()),
            Type::Dyn | Type::Open(_) => {
                self.inference.fit(&Type::Dyn, range);
                (Type::Dyn, Type::Dyn)
            }
            _ => {
                let cause = format!("a value of type {range} cannot be iterated");
                return Err(CelRefusal::Invalid(cause));
            }
        };

        match &comprehension.iter_var2 {
            Some(second) => {
                self.declare(&comprehension.iter_var, key);
                self.declare(second, element);
            }
            None if range.is_list() => self.declare(&comprehension.iter_var, element),
            None => self.declare(&comprehension.iter_var, key),
        }
        Ok(())
    }
}

fn undeclared(name: &str) -> CelRefusal {
    if name.starts_with("google.protobuf.") {
        return CelRefusal::Undecided(format!("it uses the message type `{name}`"));
    }
    CelRefusal::Invalid(format!("`{name}` is not declared"))
}

/// Why none of a function's overloads takes a call.
fn mismatch(overloads: &[Overload], style: CallStyle, given: &[Type]) -> String {
    let name = overloads[0].name.replace(['_', '@'], "");
    if overloads.iter().any(|overload| overload.style == style) {
        return format!("`{name}` does not take ({})", types::joined(given));
    }

    match style {
        CallStyle::Method => format!("`{name}` is no method, so write `{name}(a)`"),
        CallStyle::Function => format!("`{name}` is a method, so write `a.{name}()`"),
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
