//! `bundle verify`.

use std::io::{self, Write};

use clap::Args;
use serde_json::{Value, json};

use crate::base::error::{Error, Result};
use crate::base::wording::printable;
use crate::cli::flags::OutputFlag;
use crate::cli::{App, ExitStatus, hints, keys};
use crate::oci::signing::{NotSigned, SignatureForm};
use crate::workflow::signing::{self, VerifiedImage};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// Images in a registry, or in oci:DIR
    #[arg(value_name = "IMAGE", required = true)]
    images: Vec<String>,
    /// A public key: a file, or env://VARIABLE. With several, one signature by any is enough
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    key: Vec<String>,
    /// Count only the signatures that name the image so
    #[arg(long, value_name = "REF")]
    identity: Option<String>,
    #[command(flatten)]
    output: OutputFlag,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    if arguments.key.is_empty() {
        return Err(keys::keyless());
    }
    let session = &app.session;
    let terminal = &app.terminal;
    let keys = keys::public_keys(&arguments.key)?;
    let identity = arguments.identity.as_deref().map(str::parse).transpose()?;

    let mut status = ExitStatus::Done;
    let mut results = Vec::new();
    for location in &arguments.images {
        let found = session
            .source(location)
            .and_then(|address| signing::verify(session, &address, &keys, identity.as_ref()));
        let fault = match &found {
            Ok(image) => image.verification.require_good(&image.digest).err(),
            Err(error) => Some(error.clone()),
        };

        if let Some(fault) = &fault {
            terminal.error(&fault.clone().about(location));
            status = status.max(ExitStatus::after(fault));
        } else if let Ok(image) = &found {
            if let Some(refusal) = &image.refusal {
                terminal.warn(&format!("a cluster may refuse {location}: {refusal}"));
            }
            if !arguments.output.is_json() {
                terminal.print(|out| write_text(location, image, out))?;
            }
        }
        results.push(as_json(location, found.ok().as_ref(), fault.as_ref()));
    }

    if arguments.output.is_json() {
        terminal.print_json(&json!({"passed": status == ExitStatus::Done, "images": results}))?;
    }
    Ok(status)
}

fn write_text(location: &str, image: &VerifiedImage, out: &mut dyn Write) -> io::Result<()> {
    writeln!(out, "{}: verified {}", printable(location), image.digest)?;
    for signature in &image.verification.good {
        match signature.form {
            SignatureForm::Tag => {
                writeln!(
                    out,
                    "  signed as {}",
                    printable(&signature.statement.identity)
                )?;
            }
            SignatureForm::Bundle => writeln!(out, "  signed in a Sigstore bundle")?,
        }
    }
    Ok(())
}

fn as_json(location: &str, image: Option<&VerifiedImage>, fault: Option<&Error>) -> Value {
    let good = image.iter().flat_map(|image| &image.verification.good);
    let signatures = good.map(|signature| {
        let is_tagged = signature.form == SignatureForm::Tag;
        json!({
            "format": if is_tagged { "tag" } else { "bundle" },
            "identity": is_tagged.then_some(&signature.statement.identity),
            "annotations": signature.statement.annotations,
        })
    });

    let is_known = fault.is_none_or(NotSigned::is_cause_of);
    json!({
        "image": location,
        "digest": image.map(|image| image.digest.to_string()),
        "verified": is_known.then_some(fault.is_none()),
        "signatures": signatures.collect::<Vec<_>>(),
        "cluster_warning": image.and_then(|image| image.refusal.as_ref()),
        "error": fault.map(hints::one_line),
    })
}
