//! What every command gets: the flags resolved into settings, and a client whose runtime starts on first use.

use std::sync::OnceLock;

use tokio::runtime::Runtime;

use super::flags::{GlobalFlags, UploadMethod};
use super::terminal::Terminal;
use crate::bundle::Bundle;
use crate::catalog_store::{CatalogImage, Reading, Stored, holds_catalog, is_catalog};
use crate::client::Client;
use crate::disk;
use crate::error::{Error, Result};
use crate::limits::{Limit, Limits};
use crate::overrides::Overrides;
use crate::reference::{Digest, Reference, canonical_host, is_host, split_host};
use crate::registry::credentials::{Credential, Secret};
use crate::registry::{Observer, Settings, UploadForm};
use crate::store::{Address, Resolved, blocking};

pub(super) struct Context {
    pub(super) terminal: Terminal,
    pub(super) limits: Limits,
    pub(super) client: Client,
    runtime: OnceLock<Result<Runtime>>,
}

pub(super) enum Loaded {
    Bundle(Box<Bundle>),
    Catalog(Stored),
}

impl Context {
    pub(super) fn new(flags: &GlobalFlags, terminal: Terminal) -> Result<Self> {
        let mut limits = Limits::default();
        flags
            .limit
            .iter()
            .filter(|setting| !setting.is_empty())
            .try_for_each(|setting| limits.set(setting))?;
        let observing = terminal.clone();
        let settings = Settings {
            use_http: flags.use_http,
            skip_tls_verify: flags.skip_tls_verify,
            ca_files: flags.ca_file.clone(),
            auth_file: flags.authfile.clone(),
            credentials: flags
                .creds
                .iter()
                .filter(|text| !text.is_empty())
                .map(|text| credentials(text))
                .collect::<Result<_>>()?,
            retries: flags.retries,
            stall_timeout: flags.stall_timeout,
            upload_form: flags
                .chunk_size
                .map_or(upload_form(flags.upload_with), UploadForm::Chunks),
            recent_bytes: 0,
            limits,
            observer: Observer::new(move |event| observing.observe(&event)),
        };
        Ok(Self {
            terminal,
            limits,
            client: Client::with_settings(settings),
            runtime: OnceLock::new(),
        })
    }

    /// May be called from several threads at once.
    pub(super) fn block_on<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        let start = || {
            tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .thread_stack_size(self.stack_size())
                .build()
        };
        let runtime = self.runtime.get_or_init(|| {
            start().map_err(|cause| Error::io("start the network runtime", &cause))
        });
        runtime.as_ref().map_err(Error::clone)?.block_on(work)
    }

    /// As `block_on`, with a progress bar for the bytes that move.
    pub(super) fn transfer<T>(
        &self,
        verb: &'static str,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let _progress = self.terminal.transfer_progress(verb);
        self.block_on(work)
    }

    /// Stores an image, and says so.
    pub(super) fn store(
        &self,
        image: &Resolved,
        destination: &Address,
        names: &[Reference],
    ) -> Result<()> {
        let is_registry = matches!(destination, Address::Registry(_));
        let (doing, done) = if is_registry {
            ("Pushing", "Pushed")
        } else {
            ("Storing", "Stored")
        };
        self.transfer(doing, self.client.store(image, destination, names))?;
        self.terminal.note(&format!("{done} {destination}"));
        Ok(())
    }

    /// Enough for a walk over the deepest document that the limits allow.
    pub(super) fn stack_size(&self) -> usize {
        (2 << 20) + self.limits.get(Limit::YamlDepth) as usize * (8 << 10)
    }

    /// Reads a location that must exist.
    pub(super) fn source(&self, text: &str) -> Result<Address> {
        Address::parse_existing(text).inspect(|address| self.warn_of_short_name(text, address))
    }

    /// Threads that wait for registries need no core of their own.
    pub(super) fn threads(&self, waits: bool, most: usize) -> Result<rayon::ThreadPool> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if waits { cores.max(8) } else { cores }.min(most);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(self.stack_size())
            .build();
        pool.map_err(|cause| Error::io("start threads", &std::io::Error::other(cause)))
    }

    /// What an image holds, and its digest.
    pub(super) async fn load(&self, address: &Address) -> Result<(Loaded, Digest)> {
        let loaded = async {
            let image = self.client.find(address).await?;
            let (unpacked, digest) = (
                self.client.unpack(&image, true).await?,
                image.root.digest().clone(),
            );
            Ok(match is_catalog(&unpacked.info.labels)? {
                true => (
                    Loaded::Catalog(
                        CatalogImage::read(&self.client, image, Reading::Thorough)
                            .await?
                            .1,
                    ),
                    digest,
                ),
                false => (
                    Loaded::Bundle(Box::new(blocking(move || unpacked.into_bundle()).await?)),
                    digest,
                ),
            })
        };
        loaded.await.map_err(|error: Error| error.about(address))
    }

    /// The bundle at a location. Files that `earlier` has too are not parsed again.
    pub(super) fn bundle(&self, text: &str, earlier: Option<&Bundle>) -> Result<Bundle> {
        match self.source(text)? {
            Address::Directory(directory)
                if !disk::looks_like_bundle(&directory)
                    && disk::holds_csv(&directory, self.limits)? =>
            {
                Bundle::parse_flat(disk::read_flat(&directory, self.limits)?, earlier)
                    .map_err(|error| error.about(text))
            }
            Address::Directory(directory)
                if !disk::looks_like_bundle(&directory) && holds_catalog(&directory) =>
            {
                Err(
                    Error::invalid(format!("{text} is a catalog, and a bundle is needed here"))
                        .with_help("name one of its bundles' images, which `bundle render` lists"),
                )
            }
            Address::Directory(directory) => {
                Bundle::parse(disk::read_bundle(&directory, self.limits)?, earlier)
                    .map_err(|error| error.about(text))
            }
            image => self.block_on(self.client.load(&image)),
        }
    }

    pub(super) fn warn_of_unused<'a>(
        &self,
        overrides: &Overrides,
        images: impl Iterator<Item = &'a Reference> + Clone,
    ) {
        for prefix in overrides.unused(images) {
            self.terminal
                .warn(&format!("the override of `{prefix}` matches no image"));
        }
    }

    pub(super) fn warn_of_short_name(&self, text: &str, address: &Address) {
        if matches!(address, Address::Registry(_))
            && split_host(text.trim_start_matches("docker://")).0.is_none()
        {
            self.terminal.warn(&format!(
                "`{text}` names no registry, so it means {address} here; a cluster's nodes may look elsewhere"
            ));
        }
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // A name lookup that has hung must not hold up the exit.
        if let Some(Ok(runtime)) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}

fn upload_form(method: UploadMethod) -> UploadForm {
    match method {
        UploadMethod::Put => UploadForm::Put,
        UploadMethod::Post => UploadForm::Post,
        UploadMethod::Patch => UploadForm::Patch,
    }
}

/// Parsed here and not by clap, whose error would repeat the password.
fn credentials(text: &str) -> Result<(String, Credential)> {
    let parts = text
        .split_once('=')
        .filter(|(host, _)| is_host(host))
        .and_then(|(host, login)| Some((host, login.split_once(':')?)));
    let (host, (user, password)) = parts.ok_or_else(|| {
        Error::invalid("`--creds` is malformed").with_help("write HOST=USER:PASSWORD")
    })?;
    Ok((
        canonical_host(host).to_owned(),
        Credential::Password {
            user: user.to_owned(),
            password: Secret::new(password),
        },
    ))
}
