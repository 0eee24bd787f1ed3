//! The flags of `bundle mirror` that apply to the sources alone, or to the destination alone.

use std::path::PathBuf;

use clap::Args;

use crate::oci::client::Client;

#[derive(Args)]
pub(super) struct SideFlags {
    /// As --use-http, for the sources alone
    #[arg(
        long,
        conflicts_with = "src_skip_tls_verify",
        help_heading = "One side"
    )]
    src_use_http: bool,
    /// As --skip-tls-verify, for the sources alone
    #[arg(long, help_heading = "One side")]
    src_skip_tls_verify: bool,
    /// As --ca-file, for the sources alone
    #[arg(long, value_name = "FILE", help_heading = "One side")]
    src_ca_file: Vec<PathBuf>,
    /// As --authfile, for the sources alone
    #[arg(long, value_name = "FILE", help_heading = "One side")]
    src_authfile: Option<PathBuf>,
    /// As --use-http, for the destination alone
    #[arg(
        long,
        conflicts_with = "dest_skip_tls_verify",
        help_heading = "One side"
    )]
    dest_use_http: bool,
    /// As --skip-tls-verify, for the destination alone
    #[arg(long, help_heading = "One side")]
    dest_skip_tls_verify: bool,
    /// As --ca-file, for the destination alone
    #[arg(long, value_name = "FILE", help_heading = "One side")]
    dest_ca_file: Vec<PathBuf>,
    /// As --authfile, for the destination alone
    #[arg(long, value_name = "FILE", help_heading = "One side")]
    dest_authfile: Option<PathBuf>,
}

/// What the flags say of one side.
struct SideSettings<'a> {
    use_http: bool,
    skip_tls_verify: bool,
    ca_files: &'a [PathBuf],
    auth_file: Option<&'a PathBuf>,
}

impl SideFlags {
    pub(super) fn source_client(&self, for_both: &Client) -> Client {
        let side = SideSettings {
            use_http: self.src_use_http,
            skip_tls_verify: self.src_skip_tls_verify,
            ca_files: &self.src_ca_file,
            auth_file: self.src_authfile.as_ref(),
        };
        side.applied_to(for_both)
    }

    pub(super) fn destination_client(&self, for_both: &Client) -> Client {
        let side = SideSettings {
            use_http: self.dest_use_http,
            skip_tls_verify: self.dest_skip_tls_verify,
            ca_files: &self.dest_ca_file,
            auth_file: self.dest_authfile.as_ref(),
        };
        side.applied_to(for_both)
    }
}

impl SideSettings<'_> {
    fn applied_to(&self, for_both: &Client) -> Client {
        let mut settings = for_both.settings().clone();

        // A side's own choice of transport replaces the one for both.
        if self.use_http || self.skip_tls_verify {
            settings.use_http = self.use_http;
            settings.skip_tls_verify = self.skip_tls_verify;
        }
        settings.ca_files.extend_from_slice(self.ca_files);
        if let Some(auth_file) = self.auth_file {
            settings.auth_file = Some(auth_file.clone());
        }

        Client::with_settings(settings)
    }
}
