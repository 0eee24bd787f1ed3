//! Flags that several commands share.

use std::path::PathBuf;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, ColorChoice, ValueEnum};

use crate::kube::names::Form;
use crate::oci::overrides::Overrides;

#[derive(Args)]
pub(super) struct GlobalFlags {
    /// When to use colour
    #[arg(
        long,
        global = true,
        value_name = "WHEN",
        default_value = "auto",
        help_heading = "Output"
    )]
    pub(super) color: ColorChoice,
    /// Print only results and errors
    #[arg(short, long, global = true, help_heading = "Output")]
    pub(super) quiet: bool,
    /// Also print each request to a registry
    #[arg(short, long, global = true, help_heading = "Output")]
    pub(super) verbose: bool,

    /// Speak plain HTTP (loopback hosts need no flag)
    #[arg(
        long,
        global = true,
        conflicts_with = "skip_tls_verify",
        help_heading = "Registries"
    )]
    pub(super) use_http: bool,
    /// Speak HTTPS, but do not check certificates
    #[arg(long, global = true, help_heading = "Registries")]
    pub(super) skip_tls_verify: bool,
    /// Also trust the certificates in this file, in PEM or DER
    #[arg(
        long,
        global = true,
        value_name = "FILE",
        alias = "root-ca",
        help_heading = "Registries"
    )]
    pub(super) ca_file: Vec<PathBuf>,
    /// Look for credentials in this file alone
    #[arg(long, global = true, value_name = "FILE", help_heading = "Registries")]
    pub(super) authfile: Option<PathBuf>,
    /// Credentials for one host, ahead of any file
    #[arg(
        long,
        global = true,
        value_name = "HOST=USER:PASSWORD",
        env = "OLM_BUNDLE_CREDS",
        hide_env_values = true,
        help_heading = "Registries"
    )]
    pub(super) creds: Vec<String>,
    /// How often to repeat a request that meets a passing fault
    #[arg(
        long,
        global = true,
        value_name = "N",
        default_value_t = 4,
        help_heading = "Registries"
    )]
    pub(super) retries: u32,
    /// Give up on a connection that makes no progress for this long
    #[arg(long, global = true, value_name = "SECONDS", default_value = "30", value_parser = seconds, help_heading = "Registries")]
    pub(super) stall_timeout: std::time::Duration,
    /// The request that carries a blob's content
    #[arg(
        long,
        global = true,
        value_name = "METHOD",
        default_value = "put",
        help_heading = "Registries"
    )]
    pub(super) upload_with: UploadMethod,
    /// Upload blobs in chunks of this size, such as 1M
    #[arg(long, global = true, value_name = "SIZE", conflicts_with = "upload_with", value_parser = size, help_heading = "Registries")]
    pub(super) chunk_size: Option<u64>,

    /// Change a limit on input, such as bundle-bytes=512M
    #[arg(
        long,
        global = true,
        value_name = "NAME=NUMBER",
        env = "OLM_BUNDLE_LIMITS",
        value_delimiter = ',',
        help_heading = "Limits"
    )]
    pub(super) limit: Vec<String>,
}

#[derive(Clone, Copy, ValueEnum)]
pub(super) enum UploadMethod {
    Put,
    Post,
    Patch,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(super) enum Output {
    Text,
    Json,
}

#[derive(Args)]
pub(super) struct OutputFlag {
    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Output,
}

impl OutputFlag {
    pub(super) fn is_json(&self) -> bool {
        self.output == Output::Json
    }
}

#[derive(Args)]
pub(super) struct OverrideFlag {
    /// Read the images under NAME from OTHER, and keep their names
    #[arg(long = "override", value_name = "NAME=OTHER")]
    overrides: Vec<String>,
}

impl OverrideFlag {
    pub(super) fn parse(&self) -> crate::base::error::Result<Overrides> {
        Overrides::parse(&self.overrides)
    }
}

pub(super) fn namespace(text: &str) -> Result<String, String> {
    Form::Label
        .fault(text)
        .map_or_else(|| Ok(text.to_owned()), |fault| Err(format!("it {fault}")))
}

/// For a `-o` that names a directory, where the other commands' names a format.
pub(super) fn directory() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| match path.as_os_str() == "json" {
        true => Err("here it is a directory; write `--output json` for the format, or `./json`"),
        false => Ok(path),
    })
}

pub(super) fn key_value(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text
        .split_once('=')
        .filter(|(key, _)| !key.is_empty())
        .ok_or("write KEY=VALUE")?;
    Ok((key.to_owned(), value.to_owned()))
}

pub(super) fn seconds(text: &str) -> Result<std::time::Duration, &'static str> {
    let seconds = text
        .trim_end_matches('s')
        .parse()
        .ok()
        .filter(|seconds| *seconds > 0.0 && *seconds <= 86_400.0);
    seconds
        .map(std::time::Duration::from_secs_f64)
        .ok_or("give a number of seconds above 0, and at most a day")
}

fn size(text: &str) -> Result<u64, &'static str> {
    crate::base::limits::parse_amount(text)
        .filter(|&size| size > 0)
        .ok_or("write it as 500000, 512K or 4M")
}

/// For results that people also paste into a page.
#[derive(Clone, Copy, ValueEnum)]
pub(super) enum PageFormat {
    Text,
    Json,
    Markdown,
}
