//! Lists what an install of a bundle creates, and how to remove it.

use super::ClusterAccess;
use crate::base::error::Result;
use crate::olm::bundle::{Bundle, CRD_KIND, Csv};
use crate::olm::install::footprint_item::FootprintItem;
use crate::olm::install::removal::{ANY_NAMESPACE, UninstallCommand};
use crate::olm::install::v0::cautions;
use crate::olm::install::v0::footprint::expected;
use crate::olm::install::v0::live;
use crate::olm::install::v0::uninstall::{CsvRemoval, SafeExtent, Uninstall};
use crate::olm::install::v1::{self, Extension, InstallSettings, LoadedBundle};
use crate::olm::install::{Answers, Install, OlmVersion};
use crate::workflow::input;
use crate::workflow::session::Session;

pub(crate) struct FootprintOptions {
    /// The bundle's directory or image.
    pub(crate) target: String,
    /// Where the operator is installed. With none, no cluster is read.
    pub(crate) namespace: Option<String>,
    pub(crate) cluster: ClusterAccess,
    pub(crate) olm: OlmVersion,
    /// How OLM v1 has installed it.
    pub(crate) settings: InstallSettings,
}

/// The objects of an install, and the way to remove them.
pub(crate) struct Footprint {
    pub(crate) olm: OlmVersion,
    /// Whether the objects were read from a cluster. If not, they are what the bundle implies.
    pub(crate) is_live: bool,
    pub(crate) objects: Vec<FootprintItem>,
    /// What someone about to uninstall should know.
    pub(crate) cautions: Vec<String>,
    pub(crate) commands: Vec<UninstallCommand>,
}

pub(crate) fn footprint(session: &Session, options: &FootprintOptions) -> Result<Footprint> {
    let bundle = input::load_bundle(session, &options.target, None)?;
    let csv = bundle
        .readable_csv()
        .map_err(|error| error.about(&options.target))?;
    let kubectl = options.cluster.kubectl();

    let mut footprint = match &options.namespace {
        None if options.olm == OlmVersion::V1 => {
            v1_from_bundle(&bundle, &options.settings, &kubectl)
        }
        None => from_bundle(&bundle, csv, &kubectl),
        Some(namespace) => {
            let install = Install {
                bundle: &bundle,
                csv,
                facts: &Answers::default(),
                olm: options.olm,
                namespace,
                by_hand: false,
                kubectl: &kubectl,
            };
            let look = |answers: &Answers| match options.olm {
                OlmVersion::V0 => from_cluster(&install.knowing(answers)),
                OlmVersion::V1 => v1_from_cluster(&install.knowing(answers), &options.settings),
            };
            let answers = options.cluster.read(session, &bundle, |answers| {
                look(answers);
            })?;
            look(&answers)
        }
    };

    for manifest in bundle.manifests() {
        if manifest.decode_fault().is_some() {
            let file = manifest.path();
            let caution = format!("{file} cannot be read, so its object is not listed");
            footprint.cautions.push(caution);
        }
    }
    Ok(footprint)
}

fn from_bundle(bundle: &Bundle, csv: Csv<'_>, kubectl: &str) -> Footprint {
    let objects = expected(bundle, csv, ANY_NAMESPACE);
    let uninstall = Uninstall {
        items: &objects,
        csvs: CsvRemoval::Unseen(&csv.name().text()),
        namespace: ANY_NAMESPACE,
        extent: SafeExtent::All,
        kubectl,
    };

    Footprint {
        olm: OlmVersion::V0,
        is_live: false,
        cautions: Vec::new(),
        commands: uninstall.commands(),
        objects,
    }
}

fn from_cluster(install: &Install<'_>) -> Footprint {
    let objects = live::objects(install);
    let advice = cautions::advise(install, &objects);
    let uninstall = Uninstall {
        items: &objects,
        csvs: CsvRemoval::InOrder(&advice.csvs),
        namespace: install.namespace,
        extent: advice.extent,
        kubectl: install.kubectl,
    };

    Footprint {
        olm: OlmVersion::V0,
        is_live: true,
        cautions: advice.cautions,
        commands: uninstall.commands(),
        objects,
    }
}

fn v1_from_bundle(bundle: &Bundle, settings: &InstallSettings, kubectl: &str) -> Footprint {
    let settings = InstallSettings {
        namespace: Some(ANY_NAMESPACE.to_owned()),
        ..settings.clone()
    };
    let loaded = LoadedBundle::of(bundle);
    let extension = Extension::new(&loaded, &settings);

    let mut footprint = v1_footprint(v1::footprint::expected(&extension), kubectl);
    if let Some(refusal) = extension.refusals.first() {
        let caution = format!("OLM v1 would not install this bundle: {}", refusal.message);
        footprint.cautions.push(caution);
    }
    footprint
}

fn v1_from_cluster(install: &Install<'_>, settings: &InstallSettings) -> Footprint {
    let settings = settings.on_cluster(install);
    let loaded = LoadedBundle::of(install.bundle);
    let extension = Extension::new(&loaded, &settings);

    let (objects, caution) = match v1::footprint::live(&extension, install) {
        Ok(Some(objects)) => (objects, None),
        Ok(None) => {
            let absent = format!(
                "No ClusterExtension has installed this package in {}",
                install.namespace
            );
            (Vec::new(), Some(absent))
        }
        Err(why) => (vec![v1::footprint::unknown_extension(why)], None),
    };

    let mut footprint = v1_footprint(objects, install.kubectl);
    footprint.is_live = true;
    footprint.cautions.extend(caution);
    footprint
}

fn v1_footprint(objects: Vec<FootprintItem>, kubectl: &str) -> Footprint {
    let mut cautions = Vec::new();
    if objects.iter().any(|item| item.kind == CRD_KIND) {
        cautions.push(v1::footprint::CRDS_GO_TOO.to_owned());
    }

    Footprint {
        olm: OlmVersion::V1,
        is_live: false,
        cautions,
        commands: v1::footprint::commands(&objects, kubectl),
        objects,
    }
}
