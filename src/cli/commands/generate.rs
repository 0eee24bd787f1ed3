//! `bundle generate`: a bundle from a project's manifests, with the flags of operator-sdk.

use std::io::{self, IsTerminal};
use std::path::PathBuf;

use clap::{Arg, ArgAction, Args};

use crate::base::error::{Error, Result};
use crate::base::wording::count;
use crate::cli::flags::{self, OverrideFlag};
use crate::cli::verdict::tell_findings;
use crate::cli::{App, ExitStatus, stdin};
use crate::workflow::generate::{self, GenerateRequest, Generation, ManifestSource};

#[derive(Args)]
#[command(mut_args(without_short_verbose))]
pub(in crate::cli) struct Arguments {
    /// The package's name [default: `projectName` in ./PROJECT]
    #[arg(long, value_name = "NAME", value_parser = flags::not_empty)]
    package: Option<String>,
    /// The operator's version, such as 1.2.0 [default: that of the base CSV]
    #[arg(short, long, value_parser = flags::semantic_version)]
    version: Option<String>,
    /// The bundle's channels, with commas between them
    #[arg(long, value_name = "NAMES", default_value = "alpha", value_parser = flags::channels)]
    channels: String,
    /// The package's default channel
    #[arg(long, value_name = "NAME")]
    default_channel: Option<String>,
    /// Also put the roles of these service accounts into the CSV
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    extra_service_accounts: Vec<String>,
    /// Pin the images to their digests, as `pin` does
    #[arg(long)]
    use_image_digests: bool,
    #[command(flatten)]
    overrides: OverrideFlag,

    /// Read every file below this directory, and not stdin
    #[arg(long, value_name = "DIR", conflicts_with = "deploy_dir")]
    input_dir: Option<PathBuf>,
    /// The same, under its older name
    #[arg(long, value_name = "DIR")]
    deploy_dir: Option<PathBuf>,
    /// Take the CRDs from this directory alone
    #[arg(long, value_name = "DIR", requires = "deploy_dir")]
    crds_dir: Option<PathBuf>,
    /// If the input has no CSV, look for a base in DIR/bases
    #[arg(long, value_name = "DIR", default_value = "config/manifests")]
    kustomize_dir: PathBuf,

    /// Where to write the bundle. bundle.Dockerfile goes into the working directory
    #[arg(long, value_name = "DIR", default_value = "bundle", value_parser = flags::not_empty)]
    output_dir: String,
    /// Generate only the manifests
    #[arg(long)]
    manifests: bool,
    /// Generate only the metadata and the Dockerfile
    #[arg(long)]
    metadata: bool,
    /// Print the manifests, and do not write them
    #[arg(long, conflicts_with = "output_dir")]
    stdout: bool,
    /// With =false, keep the metadata and the Dockerfile if the bundle has them
    #[arg(
        long,
        value_name = "BOOL",
        action = ArgAction::Set,
        num_args = 0..=1,
        require_equals = true,
        default_value = "true",
        default_missing_value = "true",
        overrides_with = "overwrite"
    )]
    overwrite: bool,
}

/// As in operator-sdk, `-v` is the version here.
fn without_short_verbose(flag: Arg) -> Arg {
    if flag.get_id() == "verbose" {
        flag.short(None)
    } else {
        flag
    }
}

pub(in crate::cli) fn run(arguments: &Arguments, app: &App) -> Result<ExitStatus> {
    let terminal = &app.terminal;
    match generate::generate(&app.session, &arguments.request(app)?)? {
        Generation::Done {
            changed,
            printed,
            losses,
        } => {
            // Scaffolded Makefiles pass `-q`, and their authors must learn of these all the same.
            for loss in losses {
                terminal.warn_even_if_quiet(&loss);
            }
            terminal.print(|out| out.write_all(printed.join("---\n").as_bytes()))?;
            tell_changes(&changed, printed.is_empty(), app);
            return Ok(ExitStatus::Done);
        }
        Generation::BadInput(faults) => {
            for fault in &faults {
                terminal.error(fault);
            }
        }
        Generation::InvalidCsv(outcome) => tell_findings(&outcome, terminal),
    }

    terminal.note("Nothing was written.");
    Ok(ExitStatus::Invalid)
}

fn tell_changes(changed: &[PathBuf], is_only_result: bool, app: &App) {
    for path in changed {
        app.terminal.note(&format!("Wrote {}", path.display()));
    }
    if is_only_result {
        let files = count(changed.len(), "file");
        app.terminal.note(&match changed {
            [] => "The bundle is up to date.".to_owned(),
            _ => format!("Changed {files}. Check the bundle with `bundle validate`."),
        });
    }
}

impl Arguments {
    fn request(&self, app: &App) -> Result<GenerateRequest> {
        let wants_both = !self.manifests && !self.metadata;
        let manifests = if self.manifests || wants_both {
            Some(self.source(app)?)
        } else {
            None
        };
        let overrides = self.overrides.parse()?;

        Ok(GenerateRequest {
            manifests,
            wants_metadata: self.metadata || wants_both,
            overwrites_metadata: self.overwrite,
            prints_manifests: self.stdout,
            output: self.output_dir.clone(),
            kustomize_directory: self.kustomize_dir.clone(),
            package: self.package.clone(),
            version: self.version.clone(),
            channels: self.channels.clone(),
            default_channel: self.default_channel.clone().filter(|name| !name.is_empty()),
            extra_accounts: self.extra_service_accounts.clone(),
            pinning: self.use_image_digests.then_some(overrides),
        })
    }

    fn source(&self, app: &App) -> Result<ManifestSource> {
        if let Some(path) = self.input_dir.as_ref().or(self.deploy_dir.as_ref()) {
            return Ok(ManifestSource::Directory {
                path: path.clone(),
                crds: self.crds_dir.clone(),
            });
        }

        if io::stdin().is_terminal() || stdin::is_device() {
            return Err(Error::invalid("there are no manifests to read").with_help(
                "run `kustomize build config/manifests | bundle generate`, or give `--input-dir`",
            ));
        }
        stdin::bytes(&app.session.limits).map(ManifestSource::Stdin)
    }
}
