//! Fuzzes the invariant that `INVARIANT` names. `make fuzz` runs each in turn.
#![no_main]

use std::sync::LazyLock;

use olm_bundle::fuzzing;

static CHECK: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("INVARIANT").as_deref() {
    Ok("reference") => fuzzing::reference,
    Ok("range") => fuzzing::range,
    Ok("selector") => fuzzing::selector,
    Ok("yaml") => fuzzing::yaml,
    Ok("layer") => fuzzing::layer,
    Ok("catalog") => fuzzing::catalog,
    Ok("authored") => fuzzing::authored,
    _ => panic!("set INVARIANT to one of those that the Makefile lists"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| CHECK(bytes));
