//! The macros that Kubernetes adds. The parser takes them for calls, so they become loops here, as
//! the standard ones already have.

use std::mem;

use ::cel::IdedExpr;
use ::cel::common::ast::{
    CallExpr, ComprehensionExpr, EntryExpr, Expr, ListExpr, LiteralValue, MapExpr,
};

use super::CelRefusal;
use super::library::DatedFunction;
use super::syntax::{ACCUMULATOR, OPTIONAL_TARGET};

/// Above any id that the parser gives.
const FIRST_ID: u64 = 1 << 32;

/// The variable that holds the target of `sortBy`.
const UNSORTED: &str = "@unsorted";

/// A name, the counts of arguments that make a call of it a macro, and its first minor version.
const MACROS: [(&str, &[usize], u64); 10] = [
    ("optMap", &[2], 29),
    ("optFlatMap", &[2], 29),
    ("all", &[3], 33),
    ("exists", &[3], 33),
    ("exists_one", &[3], 33),
    ("existsOne", &[3], 33),
    ("transformList", &[3, 4], 33),
    ("transformMap", &[3, 4], 33),
    ("transformMapEntry", &[3, 4], 33),
    ("sortBy", &[2], 35),
];

/// Expands every macro, and returns the newest of them.
pub(super) fn expand(expression: &mut IdedExpr) -> Result<Option<DatedFunction>, CelRefusal> {
    let mut expander = MacroExpander {
        next_id: FIRST_ID,
        newest: None,
    };
    expander.expand(expression)?;
    Ok(expander.newest)
}

struct MacroExpander {
    next_id: u64,
    newest: Option<DatedFunction>,
}

/// What a loop goes through, and what it calls each item.
struct LoopHead {
    range: IdedExpr,
    first: String,
    second: Option<String>,
}

impl MacroExpander {
    fn expand(&mut self, expression: &mut IdedExpr) -> Result<(), CelRefusal> {
        for part in parts_to_expand(expression) {
            self.expand(part)?;
        }

        // A leading dot leaves a namespace, and there is none to leave.
        if let Expr::Ident(name)
        | Expr::Call(CallExpr {
            func_name: name, ..
        }) = &mut expression.expr
            && name.starts_with('.')
        {
            name.remove(0);
        }

        if let Expr::Call(call) = &mut expression.expr
            && let Some(dated) = macro_of(call)
            && let Some(target) = call.target.take()
        {
            self.newest = self.newest.max(Some(dated));
            *expression = self.expansion(dated.name, *target, mem::take(&mut call.args))?;
        }
        Ok(())
    }

    fn expansion(
        &mut self,
        name: &str,
        target: IdedExpr,
        mut arguments: Vec<IdedExpr>,
    ) -> Result<IdedExpr, CelRefusal> {
        let body = arguments.pop().unwrap_or_default();
        let first = variable_name(name, &arguments[0])?;
        match name {
            "optMap" | "optFlatMap" => return Ok(self.on_optional(name, target, &first, body)),
            "sortBy" => return Ok(self.sort_by(target, first, body)),
            _ => {}
        }

        let second = variable_name(name, &arguments[1])?;
        if first == second {
            let cause = format!("`{name}` has two variables named `{first}`");
            return Err(CelRefusal::Invalid(cause));
        }
        let head = LoopHead {
            range: target,
            first,
            second: Some(second),
        };
        let filter = arguments.into_iter().nth(2);

        Ok(match name {
            "all" => self.quantifier(head, body, false),
            "exists" => self.quantifier(head, body, true),
            "transformList" => self.build_list(head, filter, body),
            "transformMap" => {
                let key = self.variable(&head.first);
                self.build_map(head, filter, vec![key, body])
            }
            "transformMapEntry" => self.build_map(head, filter, vec![body]),
            _ => self.exists_one(head, body),
        })
    }

    /// `all` or `exists`, which stops at the first item that has the deciding value.
    fn quantifier(&mut self, head: LoopHead, test: IdedExpr, deciding: bool) -> IdedExpr {
        let mut is_open = self.variable(ACCUMULATOR);
        if deciding {
            is_open = self.call("!_", vec![is_open]);
        }

        let so_far = self.variable(ACCUMULATOR);
        let operator = if deciding { "_||_" } else { "_&&_" };
        let step = self.call(operator, vec![so_far, test]);
        let start = self.boolean(!deciding);

        let mut fold = self.fold(head, start, step);
        fold.loop_cond = self.call("@not_strictly_false", vec![is_open]);
        self.comprehension(fold)
    }

    fn exists_one(&mut self, head: LoopHead, test: IdedExpr) -> IdedExpr {
        let operands = vec![self.variable(ACCUMULATOR), self.integer(1)];
        let counted = self.call("_+_", operands);
        let step = self.filtered(Some(test), counted);
        let start = self.integer(0);

        let mut fold = self.fold(head, start, step);
        let operands = vec![self.variable(ACCUMULATOR), self.integer(1)];
        fold.result = self.call("_==_", operands);
        self.comprehension(fold)
    }

    fn build_list(&mut self, head: LoopHead, filter: Option<IdedExpr>, item: IdedExpr) -> IdedExpr {
        let operands = vec![self.variable(ACCUMULATOR), self.list(vec![item])];
        let appended = self.call("_+_", operands);
        let step = self.filtered(filter, appended);
        let start = self.list(Vec::new());

        let fold = self.fold(head, start, step);
        self.comprehension(fold)
    }

    /// `added` is a key and a value, or else a map.
    fn build_map(
        &mut self,
        head: LoopHead,
        filter: Option<IdedExpr>,
        mut added: Vec<IdedExpr>,
    ) -> IdedExpr {
        added.insert(0, self.variable(ACCUMULATOR));
        let inserted = self.call("@insert", added);
        let step = self.filtered(filter, inserted);
        let start = self.part(Expr::Map(MapExpr::default()));

        let fold = self.fold(head, start, step);
        self.comprehension(fold)
    }

    fn sort_by(&mut self, list: IdedExpr, variable: String, key: IdedExpr) -> IdedExpr {
        let head = LoopHead {
            range: self.variable(UNSORTED),
            first: variable,
            second: None,
        };
        let keys = self.build_list(head, None, key);
        let sorted = self.method(UNSORTED, "@sortBy", vec![keys]);
        self.bind(UNSORTED, list, sorted)
    }

    /// The server writes the target out twice. A variable keeps a chain of these from doubling in
    /// size with each link.
    fn on_optional(
        &mut self,
        name: &str,
        target: IdedExpr,
        variable: &str,
        body: IdedExpr,
    ) -> IdedExpr {
        let content = self.method(OPTIONAL_TARGET, "value", Vec::new());
        let mut present = self.bind(variable, content, body);
        if name == "optMap" {
            present = self.call("optional.of", vec![present]);
        }

        let has_value = self.method(OPTIONAL_TARGET, "hasValue", Vec::new());
        let absent = self.call("optional.none", Vec::new());
        let choice = self.call("_?_:_", vec![has_value, present, absent]);
        self.bind(OPTIONAL_TARGET, target, choice)
    }

    /// Gives a value a name: it is the accumulator of a loop over nothing.
    fn bind(&mut self, name: &str, value: IdedExpr, result: IdedExpr) -> IdedExpr {
        let binding = ComprehensionExpr {
            iter_range: self.list(Vec::new()),
            iter_var: "@unused".into(),
            iter_var2: None,
            accu_var: name.into(),
            accu_init: value,
            loop_cond: self.boolean(false),
            loop_step: self.variable(name),
            result,
        };
        self.comprehension(binding)
    }

    /// A loop that visits every item, and gives its accumulator.
    fn fold(&mut self, head: LoopHead, start: IdedExpr, step: IdedExpr) -> ComprehensionExpr {
        ComprehensionExpr {
            iter_range: head.range,
            iter_var: head.first,
            iter_var2: head.second,
            accu_var: ACCUMULATOR.into(),
            accu_init: start,
            loop_cond: self.boolean(true),
            loop_step: step,
            result: self.variable(ACCUMULATOR),
        }
    }

    fn filtered(&mut self, filter: Option<IdedExpr>, step: IdedExpr) -> IdedExpr {
        let Some(filter) = filter else { return step };
        let unchanged = self.variable(ACCUMULATOR);
        self.call("_?_:_", vec![filter, step, unchanged])
    }

    fn comprehension(&mut self, comprehension: ComprehensionExpr) -> IdedExpr {
        self.part(Expr::Comprehension(Box::new(comprehension)))
    }

    fn call(&mut self, name: &str, args: Vec<IdedExpr>) -> IdedExpr {
        self.part(Expr::Call(CallExpr {
            func_name: name.into(),
            target: None,
            args,
        }))
    }

    fn method(&mut self, variable: &str, name: &str, args: Vec<IdedExpr>) -> IdedExpr {
        let target = self.variable(variable);
        self.part(Expr::Call(CallExpr {
            func_name: name.into(),
            target: Some(Box::new(target)),
            args,
        }))
    }

    fn list(&mut self, items: Vec<IdedExpr>) -> IdedExpr {
        self.part(Expr::List(ListExpr::new(items)))
    }

    fn variable(&mut self, name: &str) -> IdedExpr {
        self.part(Expr::Ident(name.into()))
    }

    fn boolean(&mut self, truth: bool) -> IdedExpr {
        self.part(Expr::Literal(LiteralValue::Boolean(truth.into())))
    }

    fn integer(&mut self, number: i64) -> IdedExpr {
        self.part(Expr::Literal(LiteralValue::Int(number.into())))
    }

    fn part(&mut self, expr: Expr) -> IdedExpr {
        self.next_id += 1;
        let id = self.next_id;
        IdedExpr { id, expr }
    }
}

fn macro_of(call: &CallExpr) -> Option<DatedFunction> {
    let (name, _, since) = MACROS
        .into_iter()
        .find(|(name, counts, _)| *name == call.func_name && counts.contains(&call.args.len()))?;
    Some(DatedFunction { since, name })
}

fn variable_name(macro_name: &str, argument: &IdedExpr) -> Result<String, CelRefusal> {
    match &argument.expr {
        Expr::Ident(name) => Ok(name.clone()),
        _ => {
            let cause = format!("a variable of `{macro_name}` is not a plain name");
            Err(CelRefusal::Invalid(cause))
        }
    }
}

/// Those parts of an expression that a user wrote.
fn parts_to_expand(expression: &mut IdedExpr) -> Vec<&mut IdedExpr> {
    match &mut expression.expr {
        Expr::Select(select) => vec![&mut select.operand],
        Expr::Call(call) => {
            let target = call.target.as_deref_mut();
            target.into_iter().chain(&mut call.args).collect()
        }
        Expr::List(list) => list.elements.iter_mut().collect(),
        Expr::Map(map) => {
            let mut parts = Vec::new();
            for entry in &mut map.entries {
                if let EntryExpr::MapEntry(entry) = &mut entry.expr {
                    parts.extend([&mut entry.key, &mut entry.value]);
                }
            }
            parts
        }
        Expr::Comprehension(fold) => vec![&mut fold.iter_range, &mut fold.loop_step],
        Expr::Ident(_) | Expr::Literal(_) | Expr::Struct(_) | Expr::Unspecified => Vec::new(),
    }
}
