//! The API server's estimate of an expression's worst cost. Where a size is unknown here it counts as zero, and the
//! estimate is marked as uncertain, so it is never above the server's.

use std::collections::BTreeMap;

use ::cel::IdedExpr;
use ::cel::common::ast::{CallExpr, ComprehensionExpr, EntryExpr, Expr, LiteralValue};

use super::{Declarations, Type};
use crate::yaml::NodeId;

/// What is known of a value's greatest size.
#[derive(Clone, Copy, Default)]
struct Extent {
    size: Option<u64>,
    /// The schema that it comes from, through which its parts' sizes are found.
    schema: Option<NodeId>,
    /// The size of a literal list's items.
    item_size: Option<u64>,
}

fn sized(size: u64) -> Extent {
    Extent {
        size: Some(size),
        ..Extent::default()
    }
}

/// Walking a string costs a tenth for each character.
fn traversal(size: u64) -> u64 {
    (size as f64 * 0.1).ceil() as u64
}

pub(super) fn estimate(
    expression: &IdedExpr,
    types: &BTreeMap<u64, Type>,
    declarations: &dyn Declarations,
    own: NodeId,
) -> (u64, bool) {
    let mut estimator = Estimator {
        types,
        declarations,
        variables: Vec::new(),
        is_certain: true,
    };
    estimator.variables = vec![
        ("self", estimator.of_schema(Some(own))),
        ("oldSelf", estimator.of_schema(Some(own))),
    ];
    (estimator.visit(expression).0, estimator.is_certain)
}

struct Estimator<'a> {
    types: &'a BTreeMap<u64, Type>,
    declarations: &'a dyn Declarations,
    variables: Vec<(&'a str, Extent)>,
    is_certain: bool,
}

impl<'a> Estimator<'a> {
    fn of_schema(&self, schema: Option<NodeId>) -> Extent {
        Extent {
            size: schema.map(|schema| self.declarations.greatest_size(schema)),
            schema,
            item_size: None,
        }
    }

    fn element(&self, collection: Extent) -> Extent {
        collection.item_size.map_or_else(
            || {
                self.of_schema(
                    collection
                        .schema
                        .and_then(|schema| self.declarations.element(schema)),
                )
            },
            sized,
        )
    }

    fn size(&mut self, extent: Extent) -> u64 {
        self.is_certain &= extent.size.is_some();
        extent.size.unwrap_or(0)
    }

    fn type_of(&self, expression: &IdedExpr) -> &'a Type {
        self.types.get(&expression.id).unwrap_or(&Type::Dyn)
    }

    fn visit(&mut self, expression: &'a IdedExpr) -> (u64, Extent) {
        let (cost, extent) = match &expression.expr {
            Expr::Literal(LiteralValue::String(text)) => {
                (0, sized(text.inner().chars().count() as u64))
            }
            Expr::Literal(LiteralValue::Bytes(bytes)) => (0, sized(bytes.inner().len() as u64)),
            Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => (0, sized(1)),
            Expr::Ident(name) => (
                1,
                self.variables
                    .iter()
                    .rfind(|(declared, _)| declared == name)
                    // The server takes any other name, such as the type `string`, to be as large as `self`.
                    .unwrap_or(&self.variables[0])
                    .1,
            ),
            Expr::Select(select) => {
                let (cost, operand) = self.visit(&select.operand);
                let (step, extent) =
                    self.field(self.type_of(&select.operand), operand, &select.field);
                if select.test {
                    (cost, sized(1))
                } else {
                    (cost.saturating_add(step), extent)
                }
            }
            Expr::List(list) => {
                let items: Vec<_> = list.elements.iter().map(|item| self.visit(item)).collect();
                let item_size = items
                    .iter()
                    .try_fold(0, |most, (_, item)| Some(item.size?.max(most)));
                (
                    items
                        .iter()
                        .fold(10, |sum, (cost, _)| cost.saturating_add(sum)),
                    Extent {
                        item_size,
                        ..sized(items.len() as u64)
                    },
                )
            }
            Expr::Map(map) => {
                let parts = map.entries.iter().filter_map(|entry| {
                    if let EntryExpr::MapEntry(entry) = &entry.expr {
                        Some([&entry.key, &entry.value])
                    } else {
                        None
                    }
                });
                (
                    parts
                        .flatten()
                        .fold(30, |sum, part| self.visit(part).0.saturating_add(sum)),
                    sized(map.entries.len() as u64),
                )
            }
            Expr::Call(call) => self.call(call),
            Expr::Comprehension(comprehension) => self.comprehension(comprehension),
        };
        let is_scalar = matches!(
            self.type_of(expression),
            Type::Bool
                | Type::Int
                | Type::Uint
                | Type::Double
                | Type::Named("duration" | "timestamp", _)
        );
        (
            cost,
            if is_scalar && extent.size.is_none() {
                sized(1)
            } else {
                extent
            },
        )
    }

    fn field(&self, owner: &Type, extent: Extent, name: &str) -> (u64, Extent) {
        match owner {
            Type::Object(object) => (
                1,
                self.of_schema(
                    self.declarations
                        .field(*object, name)
                        .and_then(|(_, schema)| schema),
                ),
            ),
            Type::Named("map" | "metadata", _) => (1, Extent::default()),
            _ => (
                0,
                Extent {
                    size: None,
                    ..extent
                },
            ),
        }
    }

    fn comprehension(&mut self, comprehension: &'a ComprehensionExpr) -> (u64, Extent) {
        let (range_cost, range) = self.visit(&comprehension.iter_range);
        let start_cost = self.visit(&comprehension.accu_init).0;
        // The server takes the keys of a schema's map for empty.
        let is_map = self
            .type_of(&comprehension.iter_range)
            .arguments_of("map")
            .is_some();
        let item = if is_map {
            range.schema.map_or(Extent::default(), |_| sized(0))
        } else {
            self.element(range)
        };
        self.variables.extend([
            (comprehension.accu_var.as_str(), sized(0)),
            (comprehension.iter_var.as_str(), item),
        ]);
        let round = self
            .visit(&comprehension.loop_cond)
            .0
            .saturating_add(self.visit(&comprehension.loop_step).0);
        let result_cost = self.visit(&comprehension.result).0;
        self.variables.truncate(self.variables.len() - 2);
        let cost = round
            .saturating_mul(self.size(range))
            .saturating_add(range_cost)
            .saturating_add(start_cost + result_cost);
        (
            cost,
            if matches!(comprehension.accu_init.expr, Expr::List(_)) {
                Extent {
                    size: range.size,
                    ..Extent::default()
                }
            } else {
                sized(1)
            },
        )
    }

    fn call(&mut self, call: &'a CallExpr) -> (u64, Extent) {
        // A target with no type is the first part of the function's name.
        let target = call
            .target
            .as_deref()
            .filter(|target| self.types.contains_key(&target.id));
        let operands: Vec<&IdedExpr> = target.into_iter().chain(&call.args).collect();
        let (costs, extents): (Vec<u64>, Vec<Extent>) =
            operands.iter().map(|operand| self.visit(operand)).unzip();
        if let ("_?_:_", &[condition, yes, no], &[_, first, second]) =
            (&*call.func_name, &costs[..], &extents[..])
        {
            return (
                condition.saturating_add(yes.max(no)),
                Extent {
                    size: first.size.zip(second.size).map(|(a, b)| a.max(b)),
                    ..Extent::default()
                },
            );
        }
        let first_type = operands
            .first()
            .map_or(&Type::Dyn, |first| self.type_of(first));
        let (own, extent) = self.function(
            &call.func_name,
            first_type,
            &extents,
            call.target.is_some() && target.is_none(),
        );
        (costs.into_iter().fold(own, u64::saturating_add), extent)
    }

    fn function(
        &mut self,
        name: &str,
        first_type: &Type,
        operands: &[Extent],
        is_qualified: bool,
    ) -> (u64, Extent) {
        let (is_text, is_list) = (
            matches!(first_type, Type::String | Type::Bytes),
            first_type.arguments_of("list").is_some(),
        );
        let unknown = Extent::default();
        match (name, operands) {
            ("_&&_" | "_||_", _) => (0, unknown),
            ("type", _) => (1, sized(u64::MAX)),
            ("_==_" | "_!=_", _)
                if matches!(
                    first_type,
                    Type::Named("quantity" | "ip" | "cidr" | "semver" | "format" | "url", _)
                ) =>
            {
                (1, unknown)
            }
            ("_==_" | "_!=_" | "_<_" | "_<=_" | "_>_" | "_>=_", &[a, b])
                if is_text || matches!(name, "_==_" | "_!=_") =>
            {
                // With one side short and known, the other's size hardly matters.
                let shorter = a
                    .size
                    .into_iter()
                    .chain(b.size)
                    .min()
                    .filter(|&size| size <= 1000 || a.size.and(b.size).is_some());
                (
                    traversal(self.size(Extent {
                        size: shorter,
                        ..unknown
                    }))
                    .min(if a.size.and(b.size).is_some() {
                        u64::MAX
                    } else {
                        1
                    }),
                    unknown,
                )
            }
            ("_+_", &[a, b]) if is_text || is_list => {
                let size = a.size.zip(b.size).map(|(a, b)| a.saturating_add(b));
                (
                    if is_text {
                        traversal(self.size(Extent { size, ..unknown }))
                    } else {
                        1
                    },
                    Extent { size, ..unknown },
                )
            }
            ("_[_]", &[collection, _]) => (1, self.element(collection)),
            ("@in", &[_, collection])
                if collection.item_size.is_some()
                    || collection
                        .schema
                        .is_some_and(|schema| self.declarations.is_list(schema)) =>
            {
                (self.size(collection), unknown)
            }
            ("contains" | "equivalent" | "intersects", &[a, b]) if is_qualified => (
                self.size(a)
                    .saturating_mul(self.size(b))
                    .saturating_mul(if name == "equivalent" { 2 } else { 1 })
                    .saturating_add(1),
                unknown,
            ),
            ("contains", &[text, part]) => (
                traversal(self.size(text)).saturating_mul(traversal(self.size(part))),
                unknown,
            ),
            ("startsWith" | "endsWith", &[_, part]) => (traversal(self.size(part)), unknown),
            ("matches" | "find" | "findAll", &[text, pattern, ..]) => (
                traversal(self.size(text).saturating_add(1))
                    .saturating_mul(self.size(pattern).div_ceil(4)),
                Extent {
                    size: text.size.filter(|_| name != "matches"),
                    ..unknown
                },
            ),
            ("isSorted" | "sum" | "min" | "max" | "indexOf" | "lastIndexOf", &[list, ..])
                if is_list =>
            {
                let has_text = matches!(
                    first_type.arguments_of("list"),
                    Some([Type::String | Type::Bytes])
                );
                let each = if has_text {
                    1 + traversal(self.size(self.element(list)))
                } else {
                    1
                };
                (self.size(list).saturating_mul(each), unknown)
            }
            ("lowerAscii" | "upperAscii" | "substring" | "trim" | "url", &[text, ..]) => (
                traversal(self.size(text)),
                Extent {
                    size: text.size,
                    ..unknown
                },
            ),
            ("split", &[text, _]) => (
                traversal(self.size(text).saturating_mul(2)),
                Extent {
                    size: text.size,
                    ..unknown
                },
            ),
            ("replace" | "split", &[text, ..]) => {
                (traversal(self.size(text).saturating_mul(2)), unknown)
            }
            (
                "indexOf" | "lastIndexOf" | "quantity" | "isQuantity" | "ip" | "isIP" | "cidr"
                | "isCIDR" | "semver" | "isSemver",
                &[text, ..],
            ) if is_text => (traversal(self.size(text)), unknown),
            ("join" | "validate" | "format" | "quote" | "isCanonical", _) => {
                (self.size(unknown), unknown)
            }
            _ => (1, unknown),
        }
    }
}
