//! Runs a CRD's rule on a value. What the interpreter lacks leaves the rule undecided, never failed.

use std::sync::{Arc, LazyLock};

use ::cel::extractors::This;
use ::cel::objects::{Opaque, OptionalValue};
use ::cel::{Context, Env, ExecutionError, Value};

use crate::base::go::pattern;

static ENVIRONMENT: LazyLock<Arc<Env>> = LazyLock::new(|| {
    let mut environment = Env::stdlib();
    // Without the extension, rules that need it are undecided.
    let _ = environment.add_extension(::cel::extensions::strings);
    Arc::new(environment)
});

#[derive(Debug, PartialEq, Eq)]
struct Unsupported;

impl Opaque for Unsupported {
    fn runtime_type_name(&self) -> &str {
        "unsupported"
    }
}

/// Stands for a time or a duration, which the interpreter is built without.
pub(crate) fn unsupported_value() -> Value {
    Value::Opaque(Arc::new(Unsupported))
}

fn matches(This(text): This<Arc<String>>, written: Arc<String>) -> Result<bool, ExecutionError> {
    pattern::is_match(&written, &text)
        .ok_or_else(|| ExecutionError::function_error("matches", "the pattern is too large"))
}

/// A rule about changes holds on creation, unless it asks to run then too. The error says why there is no answer.
pub(crate) fn holds_on_create(
    source: &str,
    own: impl FnOnce() -> Value,
    old_is_optional: bool,
) -> Result<bool, String> {
    let expression = super::parse(source, true).map_err(|refusal| refusal.to_string())?;
    if !old_is_optional && expression.references().has_variable("oldSelf") {
        return Ok(true);
    }
    let mut context = Context::with_env(ENVIRONMENT.clone());
    let _ = context.add_function("matches", matches);
    context.add_variable_from_value("self", own());
    context.add_variable_from_value("oldSelf", Value::Opaque(Arc::new(OptionalValue::none())));
    match context.resolve(&expression) {
        Ok(Value::Bool(holds)) => Ok(holds),
        // The server refuses the value for these as well.
        Err(
            ExecutionError::NoSuchKey(_)
            | ExecutionError::DivisionByZero(_)
            | ExecutionError::IndexOutOfBounds(_),
        ) => Ok(false),
        Err(ExecutionError::UndeclaredReference(name)) => {
            Err(format!("`{name}` cannot be run offline"))
        }
        _ => Err("the rule cannot be run offline".into()),
    }
}
