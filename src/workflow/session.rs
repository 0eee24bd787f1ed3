//! What the workflows of one run share: limits, a client, an observer, and threads.

use std::sync::OnceLock;
use std::{io, panic, thread};

use rayon::{ThreadPool, ThreadPoolBuilder};
use tokio::runtime::{self, Runtime};

use crate::base::error::{Error, Result};
use crate::base::limits::{Limit, Limits};
use crate::base::observer::Observer;
use crate::base::reference::{Reference, split_host};
use crate::oci::client::Client;
use crate::oci::overrides::Overrides;
use crate::oci::registry::Settings;
use crate::oci::store::{Address, Resolved};

/// Every workflow takes one of these, beside its own options.
pub(crate) struct Session {
    pub(crate) limits: Limits,
    pub(crate) client: Client,
    pub(crate) observer: Observer,
    /// Started on first use, since validating a directory needs none.
    runtime: OnceLock<Result<Runtime>>,
}

/// What the threads of a pool spend their time on.
#[derive(Clone, Copy)]
pub(crate) enum Workload {
    /// Reading the disk and computing, which needs a core for each thread.
    Local,
    /// Mostly waiting for registries, which does not.
    Network,
}

impl Session {
    pub(crate) fn new(settings: Settings) -> Self {
        Self {
            limits: settings.limits,
            observer: settings.observer.clone(),
            client: Client::with_settings(settings),
            runtime: OnceLock::new(),
        }
    }

    /// Runs asynchronous work to its end. May be called from several threads at once.
    pub(crate) fn block_on<T>(&self, work: impl Future<Output = Result<T>>) -> Result<T> {
        match self.runtime.get_or_init(|| self.start_runtime()) {
            Ok(runtime) => runtime.block_on(work),
            Err(error) => Err(error.clone()),
        }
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

    /// Writes an image to a registry or to disk, and says so.
    ///
    /// `names` are for a layout or an archive whose address has no name.
    pub(crate) fn store(
        &self,
        image: &Resolved,
        destination: &Address,
        names: &[Reference],
    ) -> Result<()> {
        let (doing, done) = match destination {
            Address::Registry(_) => ("Pushing", "Pushed"),
            _ => ("Storing", "Stored"),
        };

        self.transfer(doing, self.client.write_image(image, destination, names))?;
        self.observer.note(&format!("{done} {destination}"));
        Ok(())
    }

    /// Parses a location to read from, which must exist if it is on disk.
    pub(crate) fn source(&self, location: &str) -> Result<Address> {
        let address = Address::parse_existing(location)?;
        self.warn_of_short_name(location, &address);
        Ok(address)
    }

    /// Warns if a location, as typed, is an image with no registry in its name.
    pub(crate) fn warn_of_short_name(&self, location: &str, address: &Address) {
        let (host, _) = split_host(location.trim_start_matches("docker://"));
        if matches!(address, Address::Registry(_)) && host.is_none() {
            self.observer.warn(&format!(
                "`{location}` names no registry, so it means {address} here; \
                 a cluster's nodes may look elsewhere"
            ));
        }
    }

    /// Warns of each override that applies to none of the images.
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

    /// Threads for this many tasks, with stacks that are large enough for the rules.
    pub(crate) fn thread_pool(&self, workload: Workload, tasks: usize) -> Result<ThreadPool> {
        const FEWEST_FOR_NETWORK: usize = 8;

        let cores = thread::available_parallelism().map_or(1, usize::from);
        let useful = match workload {
            Workload::Local => cores,
            Workload::Network => cores.max(FEWEST_FOR_NETWORK),
        };

        ThreadPoolBuilder::new()
            .num_threads(useful.min(tasks))
            .stack_size(self.stack_size())
            .build()
            .map_err(|cause| Error::io("start threads", &io::Error::other(cause)))
    }

    /// Runs `work` on this thread if it can. Rules recurse over documents, so a raised depth limit
    /// needs a larger stack than the main thread has.
    pub(crate) fn with_enough_stack<T: Send>(
        &self,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T> {
        if self.limits.get(Limit::YamlDepth) <= Limits::default().get(Limit::YamlDepth) {
            return work();
        }

        thread::scope(|scope| {
            let worker = thread::Builder::new()
                .stack_size(self.stack_size())
                .spawn_scoped(scope, work)
                .map_err(|cause| Error::io("start a thread", &cause))?;
            worker
                .join()
                .unwrap_or_else(|cause| panic::resume_unwind(cause))
        })
    }

    /// Enough for a walk over the deepest document that the limits allow.
    fn stack_size(&self) -> usize {
        const BASE: usize = 2 << 20;
        const PER_LEVEL: usize = 8 << 10;

        BASE + self.limits.get(Limit::YamlDepth) as usize * PER_LEVEL
    }

    fn start_runtime(&self) -> Result<Runtime> {
        runtime::Builder::new_current_thread()
            .enable_all()
            .thread_stack_size(self.stack_size())
            .build()
            .map_err(|cause| Error::io("start the network runtime", &cause))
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
