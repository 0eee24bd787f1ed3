//! Flags that several commands share, and the parsers of their values.
//!
//! clap shows the doc comments of flags as help. It would show those of the types here too, so
//! these have plain comments.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use clap::builder::{PathBufValueParser, TypedValueParser};
use clap::{Args, ColorChoice, ValueEnum};

use crate::base::error::Result;
use crate::base::go::range::Range;
use crate::base::go::version;
use crate::base::limits::parse_amount;
use crate::disk;
use crate::kube::names::Form;
use crate::oci::overrides::Overrides;
use crate::olm::bundle::MANIFESTS;
use crate::olm::catalog::write::Migration;

// The flags that every command takes.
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
    #[arg(
        long,
        global = true,
        value_name = "SECONDS",
        default_value = "30",
        value_parser = seconds,
        help_heading = "Registries"
    )]
    pub(super) stall_timeout: Duration,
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
    #[arg(
        long,
        global = true,
        value_name = "SIZE",
        conflicts_with = "upload_with",
        value_parser = size,
        help_heading = "Registries"
    )]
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
pub(super) enum OutputFormat {
    Text,
    Json,
}

// For results that people also paste into a page.
#[derive(Clone, Copy, ValueEnum)]
pub(super) enum PageFormat {
    Text,
    Json,
    Markdown,
}

#[derive(Args)]
pub(super) struct OutputFlag {
    /// The form of the result
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: OutputFormat,
}

impl OutputFlag {
    pub(super) fn format(&self) -> OutputFormat {
        self.output
    }

    pub(super) fn is_json(&self) -> bool {
        self.output == OutputFormat::Json
    }
}

#[derive(Args)]
pub(super) struct OverrideFlag {
    /// Read the images under NAME from OTHER, and keep their names
    #[arg(long = "override", value_name = "NAME=OTHER")]
    overrides: Vec<String>,
}

impl OverrideFlag {
    pub(super) fn parse(&self) -> Result<Overrides> {
        Overrides::parse(&self.overrides)
    }
}

/// opm's name for the migration.
const CSV_METADATA_LEVEL: &str = "bundle-object-to-csv-metadata";

#[derive(Args)]
pub(super) struct MigrationFlags {
    /// Give each bundle's metadata in place of its manifests, as newer catalogs do
    #[arg(long, conflicts_with = "migrate_level")]
    migrate: bool,
    /// The same, by name
    #[arg(long, value_name = "LEVEL", value_parser = ["none", CSV_METADATA_LEVEL])]
    migrate_level: Option<String>,
}

impl MigrationFlags {
    pub(super) fn given(&self) -> Option<Migration> {
        match self.migrate_level.as_deref() {
            Some(CSV_METADATA_LEVEL) => Some(Migration::CsvMetadata),
            Some(_) => Some(Migration::None),
            None => self.migrate.then_some(Migration::CsvMetadata),
        }
    }
}

/// The bundle that is meant if none is named: `./bundle`, unless there is none, or the working
/// directory is one itself. Where that is in doubt, reading `./bundle` will say why.
pub(super) fn usual_bundle() -> &'static str {
    let is_directory = |name| disk::is_directory(Path::new(name)).ok();
    if is_directory(MANIFESTS) == Some(true) || is_directory("bundle") == Some(false) {
        "."
    } else {
        "bundle"
    }
}

/// The value of a flag such as `--label team=gears`.
#[derive(Clone)]
pub(super) struct KeyValue {
    pub(super) key: String,
    pub(super) value: String,
}

pub(super) fn key_value(text: &str) -> Result<KeyValue, &'static str> {
    match text.split_once('=') {
        Some((key, value)) if !key.is_empty() => Ok(KeyValue {
            key: key.to_owned(),
            value: value.to_owned(),
        }),
        _ => Err("write KEY=VALUE"),
    }
}

/// Of several values for a key, the last counts.
pub(super) fn by_key(pairs: &[KeyValue]) -> BTreeMap<String, String> {
    pairs
        .iter()
        .map(|pair| (pair.key.clone(), pair.value.clone()))
        .collect()
}

/// An empty value is what a shell makes of a variable that is not set.
pub(super) fn not_empty(text: &str) -> Result<String, String> {
    if text.trim().is_empty() {
        return Err("it is empty; if it comes from a variable, check that this is set".to_owned());
    }
    Ok(text.to_owned())
}

/// A Dockerfile's label cannot hold a line break.
pub(super) fn one_line(text: &str) -> Result<String, String> {
    if text.contains(char::is_control) {
        return Err("it has a line break or another control character".to_owned());
    }
    not_empty(text)
}

pub(super) fn semantic_version(text: &str) -> Result<String, String> {
    let text = not_empty(text)?;
    match (version::strict(&text), version::lenient(&text)) {
        (Some(_), _) => Ok(text),
        (None, Some(meant)) => Err(format!("it is not a semantic version; write {meant}")),
        (None, None) => Err("it is not a semantic version, such as 1.2.0".to_owned()),
    }
}

/// Names of channels, with commas between them.
pub(super) fn channels(text: &str) -> Result<String, String> {
    let text = one_line(text)?;
    if text.split(',').any(|name| name.trim().is_empty()) {
        return Err("one of its names is empty".to_owned());
    }
    Ok(text)
}

/// `widget.v$PREVIOUS` is `widget.v` if the variable is not set.
pub(super) fn csv_name(text: &str) -> Result<String, String> {
    let name = not_empty(text)?;
    if version::lenient(&name).is_some() {
        return Err("it is a version; give the whole name of that version's CSV".to_owned());
    }
    if name.ends_with(".v") {
        return Err("it ends before its version; check that your variable is set".to_owned());
    }
    name_of_form(Form::Subdomain, &name)
}

pub(super) fn version_range(text: &str) -> Result<String, String> {
    let text = not_empty(text)?;
    Range::parse(&text)
        .and_then(Range::unless_misread)
        .map_err(|cause| format!("it is not a range of versions: {cause}"))?;
    Ok(text)
}

pub(super) fn namespace(text: &str) -> Result<String, String> {
    name_of_form(Form::Label, text)
}

pub(super) fn name_of_form(form: Form, text: &str) -> Result<String, String> {
    match form.fault(text) {
        Some(fault) => Err(format!("it {fault}")),
        None => Ok(text.to_owned()),
    }
}

/// For a `-o` that names a directory, where the other commands' names a format.
pub(super) fn directory() -> impl TypedValueParser<Value = PathBuf> {
    PathBufValueParser::new().try_map(|path| {
        if path.as_os_str() == "json" {
            return Err(
                "here it is a directory; write `--output json` for the format, or `./json`",
            );
        }
        Ok(path)
    })
}

pub(super) fn seconds(text: &str) -> Result<Duration, &'static str> {
    const ONE_DAY: f64 = 86_400.0;

    match text.trim_end_matches('s').parse() {
        Ok(seconds) if seconds > 0.0 && seconds <= ONE_DAY => Ok(Duration::from_secs_f64(seconds)),
        _ => Err("give a number of seconds above 0, and at most a day"),
    }
}

fn size(text: &str) -> Result<u64, &'static str> {
    match parse_amount(text) {
        Some(size) if size > 0 => Ok(size),
        _ => Err("write it as 500000, 512K or 4M"),
    }
}
