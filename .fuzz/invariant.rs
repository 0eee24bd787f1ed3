//! Fuzzes the invariant that `INVARIANT` names. `make fuzz` runs each in turn.
#![no_main]

use std::sync::LazyLock;

use olm_bundle::invariants;

static CHECK: LazyLock<fn(&[u8])> = LazyLock::new(|| match std::env::var("INVARIANT").as_deref() {
    Ok("reference") => invariants::reference,
    Ok("range") => invariants::range,
    Ok("selector") => invariants::selector,
    Ok("yaml") => invariants::yaml,
    Ok("layer") => invariants::layer,
    Ok("catalog") => invariants::catalog,
    Ok("authored") => invariants::authored,
    _ => panic!("set INVARIANT to one of those that the Makefile lists"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| CHECK(bytes));
