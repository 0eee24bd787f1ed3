//! `bundle sign`.

use clap::{Args, ValueEnum};

use crate::base::error::Result;
use crate::cli::flags::{KeyValue, by_key, key_value};
use crate::cli::{App, ExitStatus, keys};
use crate::oci::signing::SignatureForm;
use crate::workflow::signing::{self, SigningOptions};

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// Images in a registry, or in oci:DIR
    #[arg(value_name = "IMAGE", required = true)]
    images: Vec<String>,
    /// The private key: a file, or env://VARIABLE
    #[arg(long, value_name = "KEY", allow_hyphen_values = true)]
    key: Option<String>,
    /// Clusters accept only `tag`; `bundle` is what cosign 3 writes by default
    #[arg(long, value_name = "FORM", default_value = "tag")]
    signature_format: FormFlag,
    /// A name that clusters will pull the image by; may be repeated [default: IMAGE]
    #[arg(long, value_name = "REF")]
    identity: Vec<String>,
    /// A further fact to sign; may be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = key_value)]
    annotation: Vec<KeyValue>,
}

#[derive(Clone, Copy, ValueEnum)]
enum FormFlag {
    Tag,
    Bundle,
    Both,
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let session = &app.session;
    let options = arguments.options()?;
    let addresses = arguments.images.iter().map(|image| session.source(image));
    let addresses: Vec<_> = addresses.collect::<Result<_>>()?;
    let key = keys::private_key(arguments.key.as_deref().ok_or_else(keys::keyless)?)?;

    for address in &addresses {
        let digest = signing::sign(session, address, &key, &options)?;
        app.terminal.print(|out| writeln!(out, "{digest}"))?;
    }
    Ok(ExitStatus::Done)
}

impl Arguments {
    fn options(&self) -> Result<SigningOptions> {
        let identities = self.identity.iter().map(|name| name.parse());
        Ok(SigningOptions {
            forms: match self.signature_format {
                FormFlag::Tag => vec![SignatureForm::Tag],
                FormFlag::Bundle => vec![SignatureForm::Bundle],
                FormFlag::Both => vec![SignatureForm::Tag, SignatureForm::Bundle],
            },
            identities: identities.collect::<Result<_>>()?,
            annotations: by_key(&self.annotation),
        })
    }
}
