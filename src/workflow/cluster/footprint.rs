//! Lists what an install of a bundle creates, and how to remove it.

use super::ClusterAccess;
use crate::base::error::Result;
use crate::olm::bundle::{Bundle, Csv};
use crate::olm::install::v0::cautions;
use crate::olm::install::v0::footprint::{FootprintItem, expected};
use crate::olm::install::v0::live;
use crate::olm::install::v0::uninstall::{
    ANY_NAMESPACE, CsvRemoval, SafeExtent, Uninstall, UninstallCommand,
};
use crate::olm::install::{Answers, Install};
use crate::workflow::input;
use crate::workflow::session::Session;

pub(crate) struct FootprintOptions {
    /// The bundle's directory or image.
    pub(crate) target: String,
    /// Where the operator is installed. With none, no cluster is read.
    pub(crate) namespace: Option<String>,
    pub(crate) cluster: ClusterAccess,
}

/// The objects of an install, and the way to remove them.
pub(crate) struct Footprint {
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
        None => from_bundle(&bundle, csv, &kubectl),
        Some(namespace) => {
            let install = Install {
                bundle: &bundle,
                csv,
                facts: &Answers::default(),
                namespace,
                by_hand: false,
                kubectl: &kubectl,
            };
            let answers = options.cluster.read(session, &bundle, |answers| {
                from_cluster(&install.knowing(answers));
            })?;
            from_cluster(&install.knowing(&answers))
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
        is_live: true,
        cautions: advice.cautions,
        commands: uninstall.commands(),
        objects,
    }
}
