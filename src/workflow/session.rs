//! What the workflows of one run share: limits, a client, an observer, and threads.

use std::sync::OnceLock;

use tokio::runtime::Runtime;

use crate::base::error::{Error, Result};
use crate::base::limits::{Limit, Limits};
use crate::base::observer::Observer;
use crate::base::reference::{Digest, Reference, split_host};
use crate::oci::client::Client;
use crate::oci::overrides::Overrides;
use crate::oci::registry::Settings;
use crate::oci::store::{Address, Resolved};
use crate::olm::bundle::Bundle;
use crate::workflow::input;

pub(crate) struct Session {
    pub(crate) limits: Limits,
    pub(crate) client: Client,
    pub(crate) observer: Observer,
    /// Started on first use, since validating a directory needs none.
    runtime: OnceLock<Result<Runtime>>,
}

pub(crate) use input::Loaded;

impl Session {
    pub(crate) fn new(settings: Settings) -> Self {
        Self {
            limits: settings.limits,
            observer: settings.observer.clone(),
            client: Client::with_settings(settings),
            runtime: OnceLock::new(),
        }
    }

    /// May be called from several threads at once.
    pub(crate) fn block_on<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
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
    pub(crate) fn transfer<T>(
        &self,
        verb: &'static str,
        work: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        let _progress = self.observer.transfer_stage(verb);
        self.block_on(work)
    }

    /// Stores an image, and says so.
    pub(crate) fn store(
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
        self.observer.note(&format!("{done} {destination}"));
        Ok(())
    }

    /// Enough for a walk over the deepest document that the limits allow.
    pub(crate) fn stack_size(&self) -> usize {
        (2 << 20) + self.limits.get(Limit::YamlDepth) as usize * (8 << 10)
    }

    /// Reads a location that must exist.
    pub(crate) fn source(&self, text: &str) -> Result<Address> {
        Address::parse_existing(text).inspect(|address| self.warn_of_short_name(text, address))
    }

    /// Threads that wait for registries need no core of their own.
    pub(crate) fn threads(&self, waits: bool, most: usize) -> Result<rayon::ThreadPool> {
        let cores = std::thread::available_parallelism().map_or(1, usize::from);
        let threads = if waits { cores.max(8) } else { cores }.min(most);
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .stack_size(self.stack_size())
            .build();
        pool.map_err(|cause| Error::io("start threads", &std::io::Error::other(cause)))
    }

    #[deprecated(note = "use workflow::input::load(session, address)")]
    pub(crate) async fn load(&self, address: &Address) -> Result<(Loaded, Digest)> {
        let loaded = input::load_image(&self.client, address).await;
        let loaded = loaded.map_err(|error| error.about(address))?;
        Ok((
            loaded.content,
            loaded.digest.expect("an image has a digest"),
        ))
    }

    #[deprecated(note = "use workflow::input::load_bundle(session, location, earlier)")]
    pub(crate) fn bundle(&self, text: &str, earlier: Option<&Bundle>) -> Result<Bundle> {
        input::load_bundle(self, text, earlier)
    }

    pub(crate) fn warn_of_unused<'a>(
        &self,
        overrides: &Overrides,
        images: impl Iterator<Item = &'a Reference> + Clone,
    ) {
        for prefix in overrides.unused(images) {
            self.observer
                .warn(&format!("the override of `{prefix}` matches no image"));
        }
    }

    pub(crate) fn warn_of_short_name(&self, text: &str, address: &Address) {
        if matches!(address, Address::Registry(_))
            && split_host(text.trim_start_matches("docker://")).0.is_none()
        {
            self.observer.warn(&format!(
                "`{text}` names no registry, so it means {address} here; a cluster's nodes may look elsewhere"
            ));
        }
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // A name lookup that has hung must not hold up the exit.
        if let Some(Ok(runtime)) = self.runtime.take() {
            runtime.shutdown_background();
        }
    }
}
