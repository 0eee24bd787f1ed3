//! The flags and commands for next steps in reading, filtering and rendering catalogs.

use crate::base::hint::CatalogHint;
use crate::base::wording::{list, quote};

pub(super) fn words(hint: &CatalogHint) -> String {
    match hint {
        CatalogHint::SeeContents => "`bundle inspect` on the catalog shows what it has".to_owned(),
        CatalogHint::ChooseDefaultChannel { kept } => format!(
            "keep that channel, or make {} the default, with `--default-channel` or \
             `defaultChannel`",
            list(kept.iter().map(|name| quote(name)), "or")
        ),
        CatalogHint::SeeEachFault => "`bundle validate` shows each fault and its remedy".to_owned(),
        CatalogHint::BuildToPin => {
            "build it with `bundle build -t REF`, and render local:REF".to_owned()
        }
        CatalogHint::PinToRelate => "`bundle pin` adds it".to_owned(),
        CatalogHint::GiveChannel => "give `--channel`".to_owned(),
        CatalogHint::GiveDefaultChannel => "give `--default-channel`".to_owned(),
        CatalogHint::GiveEdges => "give `--replaces` or `--skips`".to_owned(),
        CatalogHint::OverwriteBundle => {
            "release it under a new version, or pass `--overwrite` if no cluster has the old one"
                .to_owned()
        }
        CatalogHint::BuildToAdd => {
            "build it with `bundle build -t REF`, and add local:REF".to_owned()
        }
        CatalogHint::GiveTier => "give `--channel` with candidate, fast or stable".to_owned(),
        CatalogHint::OtherBase => {
            "give `--base` an image of opm, such as quay.io/operator-framework/opm".to_owned()
        }
        CatalogHint::BuildAfterAdding => {
            "leave out `-t` and `--to`, and run `bundle build` afterwards".to_owned()
        }
        CatalogHint::NameNewImage => "give `-t`, with `--push` to publish it".to_owned(),
        CatalogHint::UseJson => "use `-o json`".to_owned(),
        CatalogHint::NameImage => "name one with `--alpha-image-ref-template`".to_owned(),
    }
}
