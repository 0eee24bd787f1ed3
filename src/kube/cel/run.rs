//! Runs a CRD's rule on a value. What the interpreter lacks leaves it undecided, never broken.

use std::sync::{Arc, LazyLock};

use ::cel::extractors::This;
use ::cel::objects::{Opaque, OptionalValue};
use ::cel::{Context, Env, ExecutionError, Value};

use super::{CelSyntax, OldSelf, parse, uses_old_self};
use crate::base::go::pattern;

static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib();
    // Without the extension, rules that need it are undecided.
    let _ = environment.add_extension(::cel::extensions::strings);
    Arc::new(environment)
});

/// What running a rule showed.
pub(crate) enum RuleVerdict {
    Holds,
    Broken,
    /// With the reason that there is no answer.
    Undecided(String),
}

/// Runs a rule as the server does when a value is created. `own` makes `self`, if it is needed.
pub(crate) fn run_on_create(
    source: &str,
    own: impl FnOnce() -> Value,
    old_self: OldSelf,
) -> RuleVerdict {
    let expression = match parse(source, CelSyntax::WithOptionals) {
        Ok(expression) => expression,
        Err(refusal) => return RuleVerdict::Undecided(refusal.to_string()),
    };
    // A rule about changes holds on creation, unless it asks to run then too.
    if old_self == OldSelf::Required && uses_old_self(&expression) {
        return RuleVerdict::Holds;
    }

    let mut context = Context::with_env(ENVIRONMENT.clone());
    // Without the function, rules that need it are undecided.
    let _ = context.add_function("matches", matches);
    context.add_variable_from_value("self", own());
    context.add_variable_from_value("oldSelf", Value::Opaque(Arc::new(OptionalValue::none())));

    match context.resolve(&expression) {
        Ok(Value::Bool(true)) => RuleVerdict::Holds,
        Ok(Value::Bool(false)) => RuleVerdict::Broken,
        // The server refuses the value for these as well.
        Err(
            ExecutionError::NoSuchKey(_)
            | ExecutionError::DivisionByZero(_)
            | ExecutionError::IndexOutOfBounds(_),
        ) => RuleVerdict::Broken,
        Err(ExecutionError::UndeclaredReference(name)) => {
            RuleVerdict::Undecided(format!("`{name}` cannot be run offline"))
        }
        _ => RuleVerdict::Undecided("the rule cannot be run offline".into()),
    }
}

/// CEL's `matches`, with Go's regular expressions.
fn matches(This(text): This<Arc<String>>, written: Arc<String>) -> Result<bool, ExecutionError> {
    pattern::is_match(&written, &text)
        .ok_or_else(|| ExecutionError::function_error("matches", "the pattern is too large"))
}

/// Stands for a time or a duration, which the interpreter is built without. No operator takes this
/// value, so a rule that uses it is undecided.
pub(crate) fn unsupported_value() -> Value {
    Value::Opaque(Arc::new(UnsupportedValue))
}

#[derive(Debug, PartialEq, Eq)]
struct UnsupportedValue;

impl Opaque for UnsupportedValue {
    fn runtime_type_name(&self) -> &str {
        "unsupported"
    }
}
