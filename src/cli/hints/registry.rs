//! The flags and commands for next steps in reaching registries and stores.

use crate::base::hint::RegistryHint;
use crate::base::wording::list;

pub(super) fn words(hint: &RegistryHint) -> String {
    match hint {
        RegistryHint::AllowLongerStall => {
            "run the command again, or allow longer with `--stall-timeout`".to_owned()
        }
        RegistryHint::UseHttp => "if it serves plain HTTP, pass `--use-http`".to_owned(),
        RegistryHint::TrustAuthority { directory } => format!(
            "give the CA with `--ca-file`, or as ca.crt in {directory}; `--skip-tls-verify` turns \
             the check off"
        ),
        RegistryHint::ReplaceCertificate => {
            "have it replaced; `--skip-tls-verify` turns the check off".to_owned()
        }
        RegistryHint::SendSmallerRequests => String::from(
            "a proxy in front of the registry limits request bodies: raise that limit, or pass \
             `--chunk-size 1M`",
        ),
        RegistryHint::SendSmallerChunks => {
            "if this repeats, pass a `--chunk-size` under 4M, or none".to_owned()
        }
        RegistryHint::BuildOtherFormat => String::from(
            "the registry refuses this image format: build with the other `--format`, `oci` or \
             `docker`",
        ),
        RegistryHint::SeeRequests => {
            "run the command with `--verbose` to see the requests".to_owned()
        }

        RegistryHint::CheckCredentials { host, origin } => format!(
            "the credentials came from {origin}; check them and their rights, or run \
             `bundle login {host}`"
        ),
        RegistryHint::LogIn { host, searched } => format!(
            "no credentials for {host} are in {}; if it needs a login, run `bundle login {host}`",
            list(searched, "or")
        ),
        RegistryHint::ReplaceLogin { host } => format!("run `bundle login {host}` to replace it"),
        RegistryHint::FixAuthFile => {
            "check the commas and quotes there, or name another with `--authfile`".to_owned()
        }
        RegistryHint::NameAuthFile => "name a file with `--authfile`".to_owned(),

        RegistryHint::GiveImageArchive => {
            "give a file from `docker save`, `podman save`, skopeo or `bundle build --to`"
                .to_owned()
        }
        RegistryHint::BuildIntoStore { reference } => format!(
            "build it with `bundle build -t {reference}`; `bundle store ls` lists what is there"
        ),
        RegistryHint::ListStore => "`bundle store ls` lists what is there".to_owned(),
        RegistryHint::RemoveDamagedImage { name } => {
            format!("run `bundle store rm {name}`, and prune again")
        }
    }
}
