//! `x-kubernetes-validations`: compiled with their schema, and run on values.

use std::collections::HashMap;

use ::cel::Value;

use super::instance::Instance;
use super::keywords::Schema;
use super::structure::{Position, Topic};
use super::typing::{self, Typing};
use super::{Analysis, Undecided};
use crate::base::wording::quote;
use crate::kube::cel::{self, Refusal, Type};
use crate::kube::metadata::FaultPair;
use crate::yaml::{Node, NodeKind};

const BUDGET_FOR_A_RULE: u64 = 10_000_000;
const BUDGET_FOR_A_SCHEMA: u64 = 100_000_000;

impl Analysis {
    pub(super) fn compile_rules(&mut self, root: Node<'_>, holders: &[(Node<'_>, Position)]) {
        let (mut total, mut has_costly_rule) = (0_u64, false);
        for &(holder, position) in holders {
            for entry in holder.get("x-kubernetes-validations").items() {
                self.check_fields(entry, holder);
                for (field, wanted) in [("rule", Type::Bool), ("messageExpression", Type::String)] {
                    let Some(cost) = self.compile(root, holder, position, entry, (field, wanted))
                    else {
                        continue;
                    };
                    let times = if field == "rule" {
                        position
                            .occurrences
                            .unwrap_or_else(|| Typing::most_occurrences(holder))
                    } else {
                        1
                    };
                    let cost = cost.saturating_mul(times);
                    total = total.saturating_add(cost);
                    if cost > BUDGET_FOR_A_RULE {
                        has_costly_rule = true;
                        self.fault(
                            Topic::CelCost,
                            entry.get(field),
                            format!("the rule's estimated cost is {cost}, where the most is {BUDGET_FOR_A_RULE}"),
                        );
                    }
                }
            }
        }
        if total > BUDGET_FOR_A_SCHEMA && !has_costly_rule {
            self.fault(
                Topic::CelCost,
                root,
                format!("the rules' estimated costs add up to {total}, where the most is {BUDGET_FOR_A_SCHEMA}"),
            );
        }
    }

    /// Returns what the expression costs at least, if it compiles.
    fn compile(
        &mut self,
        root: Node<'_>,
        holder: Node<'_>,
        position: Position,
        entry: Node<'_>,
        (field, wanted): (&str, Type),
    ) -> Option<u64> {
        let (node, is_optional) = (entry.get(field), entry.get("optionalOldSelf"));
        let source = Some(node.str()).filter(|source| !source.trim().is_empty())?;
        let compiled = match Typing::type_of(holder) {
            Some(own) => cel::compile_rule(
                source,
                &Typing(root),
                (own, holder.id()),
                is_optional.is_true(),
            ),
            None => Err(Refusal::Invalid("its schema has no type".into())),
        };
        let compiled = match compiled {
            Ok(compiled) if compiled.result == wanted => compiled,
            Ok(compiled) => {
                self.fault(
                    Topic::CelCompile,
                    node,
                    format!(
                        "the `{field}` gives {}, where {wanted} is needed",
                        compiled.result
                    ),
                );
                return None;
            }
            Err(refusal) => {
                self.refusals.push((node.id(), refusal));
                return None;
            }
        };
        self.needs.extend(
            compiled
                .newest_function
                .map(|(name, minor)| (node.id(), name, minor)),
        );
        self.uncertain_costs
            .extend((!compiled.cost_is_certain).then(|| node.id()));
        if field == "rule" && compiled.uses_old_self && position.is_uncorrelated {
            self.fault(
                Topic::CelOldSelf,
                node,
                "`oldSelf` is used under a list whose items cannot be matched with their old versions",
            );
        } else if field == "rule" && !compiled.uses_old_self && is_optional.is_set() {
            self.fault(
                Topic::CelOldSelf,
                is_optional,
                "`optionalOldSelf` is set on a rule that does not use `oldSelf`",
            );
        }
        Some(compiled.cost)
    }

    fn check_fields(&mut self, entry: Node<'_>, holder: Node<'_>) {
        let text = |field| entry.get(field).str();
        let is_blank = |field| !text(field).is_empty() && text(field).trim().is_empty();
        let has_break = |field| text(field).trim().contains(['\n', '\r']);
        let reasons = [
            "FieldValueInvalid",
            "FieldValueForbidden",
            "FieldValueRequired",
            "FieldValueDuplicate",
        ];
        let faults = [
            ("rule", text("rule").trim().is_empty(), "is blank"),
            (
                "rule",
                has_break("rule") && text("message").trim().is_empty(),
                "has a line break, and so needs a `message`",
            ),
            (
                "message",
                is_blank("message") || has_break("message"),
                "is blank, or has a line break",
            ),
            (
                "messageExpression",
                is_blank("messageExpression"),
                "is blank",
            ),
            (
                "reason",
                entry.get("reason").is_set() && !reasons.contains(&text("reason")),
                "is none of FieldValueInvalid, -Forbidden, -Required and -Duplicate",
            ),
            (
                "fieldPath",
                !text("fieldPath").is_empty() && field_at(holder, text("fieldPath")).is_none(),
                "names no field of this schema",
            ),
        ];
        for (field, _, fault) in faults.into_iter().filter(|(_, holds, _)| *holds) {
            self.fault(
                Topic::CelFields,
                entry.get(field),
                format!("the `{field}` {fault}"),
            );
        }
    }
}

/// Follows `.a.b` and `['a.b']`.
fn field_at<'a>(mut schema: Node<'a>, mut path: &str) -> Option<Node<'a>> {
    while !path.is_empty() {
        let (name, rest) = match path.strip_prefix("['") {
            Some(quoted) => quoted.split_once("']")?,
            None => path
                .strip_prefix('.')
                .map(|rest| rest.split_at(rest.find(['.', '[']).unwrap_or(rest.len())))?,
        };
        let keywords = Schema::of(schema);
        (schema, path) = (
            keywords
                .property(name)
                .or(keywords.value_schema())
                .filter(|_| !name.is_empty())?,
            rest,
        );
    }
    Some(schema)
}

/// Runs the rules that apply when the value is created.
pub(crate) fn run<'a>(
    instance: &Instance<'a>,
    node: Node<'a>,
    failed: &mut Vec<FaultPair<'a>>,
    undecided: &mut Vec<Undecided<'a>>,
) {
    let schema = Schema::of(node);
    let mut own = None;
    for entry in schema
        .validations
        .into_iter()
        .flat_map(Node::items)
        .filter(|_| instance.value.is_set())
    {
        let rule = entry.get("rule");
        match cel::holds_on_create(
            rule.str(),
            || {
                own.get_or_insert_with(|| value(instance, Some(node)))
                    .clone()
            },
            entry.get("optionalOldSelf").is_true(),
        ) {
            Ok(true) => {}
            Ok(false) => failed.push((
                instance.place,
                format!(
                    "it breaks the rule {}",
                    quote(entry.get("message").as_str().unwrap_or(rule.str()))
                ),
            )),
            Err(why) => undecided.push((rule, why)),
        }
    }
    let items = instance
        .items
        .iter()
        .map(|item| (item, schema.item_schema()));
    for (inner, declared) in items.chain(
        instance
            .fields
            .iter()
            .map(|(name, field)| (field, schema.property(name).or(schema.value_schema()))),
    ) {
        declared
            .into_iter()
            .for_each(|declared| run(inner, declared, failed, undecided));
    }
}

fn value(instance: &Instance<'_>, schema: Option<Node<'_>>) -> Value {
    let (node, schema) = (instance.value, schema.map(Schema::of));
    match node.kind() {
        None | Some(NodeKind::Null) => Value::Null,
        Some(NodeKind::Bool) => Value::Bool(node.is_true()),
        Some(NodeKind::Integer | NodeKind::Float) => {
            match node
                .as_i64()
                .filter(|_| schema.is_none_or(|schema| schema.type_name() != "number"))
            {
                Some(whole) => Value::Int(whole),
                None => Value::Float(node.as_f64().unwrap_or_default()),
            }
        }
        Some(NodeKind::String) => match schema.and_then(|schema| Typing::type_of(schema.node)) {
            Some(Type::Bytes) => crate::kube::decode::decode_base64(node.str())
                .unwrap_or_default()
                .into(),
            // The interpreter is built without times. No operator takes this value, so a rule that uses it is undecided.
            Some(Type::Named(..)) => cel::unsupported_value(),
            _ => node.str().into(),
        },
        Some(NodeKind::List) => instance
            .items
            .iter()
            .map(|item| value(item, schema.and_then(|schema| schema.item_schema())))
            .collect::<Vec<_>>()
            .into(),
        Some(NodeKind::Map) => {
            let mut fields = HashMap::new();
            for (name, field) in &instance.fields {
                match schema.and_then(|schema| schema.value_schema()) {
                    Some(values) => {
                        _ = fields.insert((*name).to_owned(), value(field, Some(values)))
                    }
                    // A null field of an object counts as absent.
                    None if field.value.is_null() => {}
                    None => fields.extend(typing::spellings(name).map(|spelling| {
                        (
                            spelling,
                            value(field, schema.and_then(|schema| schema.property(name))),
                        )
                    })),
                }
            }
            fields.into()
        }
    }
}
