//! What every step of a mirror run has at hand.

use super::formats::Record;
use super::options::MirrorOptions;
use super::record_file;
use crate::base::error::Result;
use crate::base::limits::Limits;
use crate::base::observer::Observer;
use crate::oci::client::Client;

/// Enough for the manifests, configs and bundle layers between looking into images and copying
/// them.
const RECENT_BYTES: usize = 24 << 20;

/// The options of one run, and a client for each side.
pub(super) struct MirrorContext {
    pub(super) options: MirrorOptions,
    pub(super) source_client: Client,
    pub(super) target_client: Client,
    /// What the far side of an air gap has, if the options name its record.
    pub(super) since: Option<Record>,
}

impl MirrorContext {
    /// A client remembers what registries have answered, and that may have changed since another
    /// run. So each side gets a new client, which has only the settings of the given one.
    pub(super) fn new(options: MirrorOptions, client: &Client) -> Result<Self> {
        let since = options
            .since
            .as_deref()
            .map(record_file::read)
            .transpose()?;

        let mut source_settings = client.settings().clone();
        source_settings.recent_bytes = RECENT_BYTES;

        let for_target = options.destination_client.as_ref().unwrap_or(client);
        let target_settings = for_target.settings().clone();

        Ok(Self {
            since,
            options,
            source_client: Client::with_settings(source_settings),
            target_client: Client::with_settings(target_settings),
        })
    }

    pub(super) fn limits(&self) -> &Limits {
        &self.source_client.settings().limits
    }

    pub(super) fn observer(&self) -> &Observer {
        &self.source_client.settings().observer
    }
}
