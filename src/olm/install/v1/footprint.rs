//! What an install by OLM v1 creates. Deleting the ClusterExtension takes nearly all of it away.

use std::collections::BTreeSet;

use super::release::HelmRelease;
use super::{CertificateProvider, EXTENSION_KIND, EXTENSIONS, Extension, installer};
use crate::olm::bundle::{Api, CRD_KIND};
use crate::olm::install::footprint_item::{FootprintItem, FoundBy, RemovedWith};
use crate::olm::install::footprint_search::found_or_unknown;
use crate::olm::install::removal::{UninstallCommand, deletion};
use crate::olm::install::{CRDS, Install, Known, served_versions, text};

pub(crate) const CRDS_GO_TOO: &str = "Deleting the ClusterExtension deletes its CRDs, and with \
                                      them every custom resource. Back those up first";

/// What an install creates, going by the bundle alone.
pub(crate) fn expected(extension: &Extension<'_>) -> Vec<FootprintItem> {
    let name = extension.usual_name();
    let mut items = BTreeSet::from([cluster_extension(name)]);

    for object in &extension.objects {
        let mut item =
            FootprintItem::new(RemovedWith::Extension, &object.api_version, &object.kind);
        item.namespace = object.namespace.clone();
        items.insert(item.named(&object.name));
    }
    for crd in extension.loaded.bundle().crds() {
        let version = crd.storage_version().unwrap_or_default();
        let api = Api::new(&crd.group(), &version, &crd.kind());
        let crd_name = crd.name().text();
        items.insert(FootprintItem::of_users(
            RemovedWith::Extension,
            &crd_name,
            &api,
        ));
    }

    items.extend(leftovers(extension, name));
    items.into_iter().collect()
}

/// Stands for an install whose ClusterExtension the cluster would not show.
pub(crate) fn unknown_extension(why: String) -> FootprintItem {
    FootprintItem {
        unknown: Some(why),
        ..FootprintItem::new(RemovedWith::Extension, EXTENSIONS, EXTENSION_KIND)
    }
}

fn cluster_extension(name: &str) -> FootprintItem {
    FootprintItem::new(RemovedWith::Extension, EXTENSIONS, EXTENSION_KIND).named(name)
}

/// What the ClusterExtension does not own: the installer, and the Secrets that cert-manager issues.
fn leftovers(extension: &Extension<'_>, name: &str) -> Vec<FootprintItem> {
    let mut items = Vec::new();
    for object in installer::Installer::new(name, &[extension]).objects() {
        let api = text(&object["apiVersion"]);
        let mut item = FootprintItem::new(RemovedWith::Nothing, api, text(&object["kind"]));
        item.namespace = object["metadata"]["namespace"].as_str().map(str::to_owned);
        items.push(item.named(text(&object["metadata"]["name"])));
    }

    if extension.settings.certificates == CertificateProvider::CertManager {
        for certificate in extension.objects_of_kind("Certificate") {
            let secret = FootprintItem::new(RemovedWith::Nothing, "v1", "Secret");
            let namespace = extension.settings.install_namespace();
            items.push(secret.inside(namespace).named(&certificate.name));
        }
    }
    items
}

/// What is really there. `None` if no ClusterExtension has installed the package.
pub(crate) fn live(
    extension: &Extension<'_>,
    install: &Install<'_>,
) -> Known<Option<Vec<FootprintItem>>> {
    let release = HelmRelease::find(install)?;
    if release.extension.is_none() {
        return Ok(None);
    }

    // By label, since the installed version may name its objects otherwise than this one.
    let mut kinds = BTreeSet::from([(CRDS, CRD_KIND)]);
    let objects = extension.objects.iter();
    kinds.extend(objects.map(|object| (&*object.api_version, &*object.kind)));

    let mut sought = leftovers(extension, release.name);
    sought.push(cluster_extension(release.name));
    for (api, kind) in kinds {
        let item = FootprintItem::new(RemovedWith::Extension, api, kind);
        sought.push(item.found_by(FoundBy::Labels(release.selector())));
    }
    for crd in release.crds()? {
        sought.extend(custom_resources(text(&crd["metadata"]["name"]), install)?);
    }

    let found = sought
        .into_iter()
        .flat_map(|item| found_or_unknown(item, install));
    Ok(Some(BTreeSet::from_iter(found).into_iter().collect()))
}

fn custom_resources(crd_name: &str, install: &Install<'_>) -> Known<Option<FootprintItem>> {
    let Some(crd) = install.live_crd(crd_name)? else {
        return Ok(None);
    };
    let spec = &crd["spec"];
    Ok(served_versions(crd).first().map(|version| {
        let api = Api::new(text(&spec["group"]), version, text(&spec["names"]["kind"]));
        FootprintItem::of_users(RemovedWith::Extension, crd_name, &api)
    }))
}

/// The commands for a clean uninstall, in the safe order.
pub(crate) fn commands(items: &[FootprintItem], kubectl: &str) -> Vec<UninstallCommand> {
    let has_crds = items.iter().any(|item| item.kind == CRD_KIND);

    let mut commands = Vec::new();
    let mut add_stage = |purpose, destroys_data, deletes: fn(&FootprintItem) -> bool| {
        let deleted = items.iter().filter(|item| deletes(item));
        let lines = BTreeSet::from_iter(deleted.filter_map(|item| deletion(item, kubectl)));
        commands.extend(lines.into_iter().map(|command| UninstallCommand {
            purpose,
            command,
            destroys_data,
            is_gate: destroys_data,
        }));
    };

    let purpose = "The custom resources, while the operator still runs to clear their finalizers";
    add_stage(purpose, true, |item| item.is_data);
    let purpose = "The ClusterExtension, with all that it has installed";
    add_stage(purpose, has_crds, |item| item.kind == EXTENSION_KIND);
    let purpose = "What nothing else removes";
    add_stage(purpose, false, |item| {
        item.removed_with == RemovedWith::Nothing
    });
    commands
}
