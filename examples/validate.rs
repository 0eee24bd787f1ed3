//! Validates bundle directories with the library alone.
//!
//!     cargo run --no-default-features --example validate -- fixtures/widget

use std::process::ExitCode;

use olm_bundle::{Bundle, Error, Validator};

fn main() -> Result<ExitCode, Error> {
    let validator = Validator::new()
        .k8s_version("1.34")?
        .select_optional("suite=operatorframework")?;

    let mut status = ExitCode::SUCCESS;
    for directory in std::env::args().skip(1) {
        let report = validator.validate(&Bundle::from_dir(&directory)?);
        for finding in report.findings() {
            let place = finding
                .location()
                .map(|location| format!("/{location}"))
                .unwrap_or_default();
            println!(
                "{directory}{place}: {}[{}]: {}",
                finding.severity(),
                finding.rule(),
                finding.message()
            );
        }

        if report.passed() {
            println!("{directory}: passed");
        } else {
            println!("{directory}: failed");
            status = ExitCode::FAILURE;
        }
    }
    Ok(status)
}
