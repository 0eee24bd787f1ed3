//! Whether the API server takes a schema's `x-kubernetes-validations`: each entry's fields, the
//! types of its expressions, and their costs.

use super::analysis::{Analysis, RefusedExpression, Topic, VersionNeed};
use super::cel_types::{self, SchemaDeclarations};
use super::keywords::Schema;
use super::structure::PlacedSchema;
use crate::base::wording::{list, quote};
use crate::kube::cel::{self, CelRefusal, Compiled, OldSelf, SelfDeclaration, Type};
use crate::yaml::Node;

const BUDGET_FOR_A_RULE: u64 = 10_000_000;
const BUDGET_FOR_A_SCHEMA: u64 = 100_000_000;

/// Only a size that the server does not know makes a cost so high.
const BOUNDLESS: u64 = u64::MAX / 20;

const REASONS: [&str; 4] = [
    "FieldValueInvalid",
    "FieldValueForbidden",
    "FieldValueRequired",
    "FieldValueDuplicate",
];

/// Adds what is wrong with the rules of `holders`, which are schemas under `root`.
pub(super) fn check(root: Node<'_>, holders: &[PlacedSchema<'_>], analysis: &mut Analysis) {
    analysis.total_cost = 0;
    let mut compiler = RuleCompiler {
        analysis,
        declarations: SchemaDeclarations::of(root),
        has_costly_rule: false,
    };
    for holder in holders {
        let entries = holder.node.get("x-kubernetes-validations");
        if entries.is_empty() {
            continue;
        }

        let runs = match holder.position.occurrences {
            Some(occurrences) => occurrences,
            None => cel_types::most_occurrences(holder.node),
        };
        for entry in entries.items() {
            compiler.check_entry(entry, holder, runs);
        }
    }

    // One rule that is over its own budget explains the sum as well.
    let total = compiler.analysis.total_cost;
    if total > BUDGET_FOR_A_SCHEMA && !compiler.has_costly_rule {
        let message = format!(
            "the rules' estimated costs add up to {total}, but the maximum is {BUDGET_FOR_A_SCHEMA}"
        );
        analysis.fault(Topic::CelCost, root, message);
    }
}

/// What `oldSelf` holds in the expressions of an entry.
pub(super) fn old_self_of(entry: Node<'_>) -> OldSelf {
    if entry.get("optionalOldSelf").is_true() {
        OldSelf::Optional
    } else {
        OldSelf::Required
    }
}

/// Goes through the rules of one root, and adds up their costs.
struct RuleCompiler<'a> {
    analysis: &'a mut Analysis,
    declarations: SchemaDeclarations<'a>,
    has_costly_rule: bool,
}

impl RuleCompiler<'_> {
    fn check_entry(&mut self, entry: Node<'_>, holder: &PlacedSchema<'_>, runs: u64) {
        self.check_fields(entry, holder.node);

        if let Some(rule) = self.compile(entry, "rule", &Type::Bool, holder.node) {
            self.check_old_self(entry, &rule, holder);

            // A rule runs for every value that its schema describes.
            let cost = rule.cost(&self.declarations);
            self.charge(entry.get("rule"), cost.saturating_mul(runs));
        }

        let field = "messageExpression";
        if let Some(message) = self.compile(entry, field, &Type::String, holder.node) {
            self.charge(entry.get(field), message.cost(&self.declarations));
        }
    }

    /// Compiles one expression of an entry. `None` if it is blank, or if a fault was recorded.
    fn compile(
        &mut self,
        entry: Node<'_>,
        field: &str,
        wanted: &Type,
        holder: Node<'_>,
    ) -> Option<Compiled> {
        let node = entry.get(field);
        let expression = node.id();
        if node.str().trim().is_empty() {
            return None;
        }

        let compiled = match compile(entry, field, holder, &self.declarations) {
            Ok(compiled) => compiled,
            Err(refusal) => {
                self.analysis.has_invalid_expression |= matches!(refusal, CelRefusal::Invalid(_));
                self.analysis.refusals.push(RefusedExpression {
                    expression,
                    refusal,
                });
                return None;
            }
        };

        let result = compiled.result();
        if result != wanted {
            let message = format!("the `{field}` gives {result}, where {wanted} is needed");
            self.analysis.fault(Topic::CelCompile, node, message);
            return None;
        }

        if let Some(function) = compiled.newest_function {
            self.analysis.needs.push(VersionNeed {
                expression,
                function,
            });
        }
        Some(compiled)
    }

    fn check_old_self(&mut self, entry: Node<'_>, rule: &Compiled, holder: &PlacedSchema<'_>) {
        if rule.uses_old_self && holder.position.is_uncorrelated {
            let message = "`oldSelf` is used under a list whose items cannot be matched with their \
                           old versions";
            self.analysis
                .fault(Topic::CelOldSelf, entry.get("rule"), message);
        }

        let flag = entry.get("optionalOldSelf");
        if flag.is_set() && !rule.uses_old_self {
            let message = "`optionalOldSelf` is set on a rule that does not use `oldSelf`";
            self.analysis.fault(Topic::CelOldSelf, flag, message);
        }
    }

    fn charge(&mut self, expression: Node<'_>, cost: u64) {
        self.analysis.total_cost = self.analysis.total_cost.saturating_add(cost);
        if cost <= BUDGET_FOR_A_RULE {
            return;
        }

        let message = if cost >= BOUNDLESS {
            "the expression's estimated cost has no bound".to_owned()
        } else {
            format!("the rule's estimated cost is {cost}, but the maximum is {BUDGET_FOR_A_RULE}")
        };
        self.has_costly_rule = true;
        self.analysis.fault(Topic::CelCost, expression, message);
    }

    /// What can be said of an entry without compiling it.
    fn check_fields(&mut self, entry: Node<'_>, holder: Node<'_>) {
        let rule = entry.get("rule").str();
        let message = entry.get("message").str();
        if rule.trim().is_empty() {
            self.field_fault(entry, "rule", "is blank");
        }
        if has_line_break(rule) && message.trim().is_empty() {
            self.field_fault(entry, "rule", "has a line break, and so needs a `message`");
        }

        if is_only_white_space(message) || has_line_break(message) {
            self.field_fault(entry, "message", "is blank, or has a line break");
        }
        if is_only_white_space(entry.get("messageExpression").str()) {
            self.field_fault(entry, "messageExpression", "is blank");
        }

        let reason = entry.get("reason");
        if reason.is_set() && !REASONS.contains(&reason.str()) {
            let fault = format!("must be {}", list(REASONS.map(quote), "or"));
            self.field_fault(entry, "reason", &fault);
        }

        if schema_at(holder, entry.get("fieldPath").str()).is_none() {
            self.field_fault(entry, "fieldPath", "names no field of this schema");
        }
    }

    fn field_fault(&mut self, entry: Node<'_>, field: &str, fault: &str) {
        let message = format!("the `{field}` {fault}");
        self.analysis
            .fault(Topic::CelFields, entry.get(field), message);
    }
}

/// Compiles the expression in one field of an entry of the schema `holder`.
pub(super) fn compile(
    entry: Node<'_>,
    field: &str,
    holder: Node<'_>,
    declarations: &SchemaDeclarations<'_>,
) -> Result<Compiled, CelRefusal> {
    let Some(self_type) = cel_types::type_of(holder) else {
        return Err(CelRefusal::Invalid("its schema has no type".into()));
    };
    let own = SelfDeclaration {
        self_type,
        schema: holder.id(),
        old_self: old_self_of(entry),
    };
    cel::compile_rule(entry.get(field).str(), own, declarations)
}

fn is_only_white_space(text: &str) -> bool {
    !text.is_empty() && text.trim().is_empty()
}

fn has_line_break(text: &str) -> bool {
    text.trim().contains(['\n', '\r'])
}

/// Follows a `fieldPath` from a schema down. An empty one leads to the schema itself.
fn schema_at<'a>(mut schema: Node<'a>, mut path: &str) -> Option<Node<'a>> {
    while !path.is_empty() {
        let (name, rest) = split_first_step(path)?;
        if name.is_empty() {
            return None;
        }
        schema = Schema::of(schema).field_schema(name)?;
        path = rest;
    }
    Some(schema)
}

/// The name in a leading `.a` or `['a.b']`, and the rest of the path.
fn split_first_step(path: &str) -> Option<(&str, &str)> {
    if let Some(quoted) = path.strip_prefix("['") {
        return quoted.split_once("']");
    }
    let path = path.strip_prefix('.')?;
    let end = path.find(['.', '[']).unwrap_or(path.len());
    Some(path.split_at(end))
}
