//! Makes a pair of keys, and signs and verifies the image at a location.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use super::session::Session;
use crate::base::error::{Error, Result};
use crate::base::hint::Hint;
use crate::base::reference::{Digest, Reference};
use crate::base::wording::quote;
use crate::disk::{self, Access};
use crate::oci::registry::ManifestName;
use crate::oci::signing::{
    self, LockedKey, PrivateKey, PublicKey, SignatureForm, SignaturePlace, Verification,
    WantedSignatures, manifests_of,
};
use crate::oci::store::{Address, Layout, Resolved};

/// Where a new pair of keys goes.
pub(crate) struct KeyPaths {
    pub(crate) private: PathBuf,
    pub(crate) public: PathBuf,
}

/// How to sign.
pub(crate) struct SigningOptions {
    pub(crate) forms: Vec<SignatureForm>,
    /// With none, the image's own name.
    pub(crate) identities: Vec<Reference>,
    pub(crate) annotations: BTreeMap<String, String>,
}

/// An image and its signatures.
pub(crate) struct VerifiedImage {
    pub(crate) digest: Digest,
    pub(crate) verification: Verification,
    /// Why a cluster with a policy for the key would refuse the image, if it would.
    pub(crate) refusal: Option<String>,
}

/// An image whose name has been resolved once.
struct OpenedImage {
    image: Resolved,
    place: SignaturePlace,
    /// What a cluster would pull, if that is known.
    name: Option<Reference>,
}

impl KeyPaths {
    /// Fails if either file is there, since a key that is written over is lost for good.
    pub(crate) fn unused(prefix: &Path) -> Result<Self> {
        let paths = Self {
            private: prefix.with_added_extension("key"),
            public: prefix.with_added_extension("pub"),
        };
        for path in [&paths.private, &paths.public] {
            if disk::own_type(path)?.is_some() {
                return Err(Error::invalid(format!("{} exists", path.display()))
                    .with_help("move it away, or give the new pair another name"));
            }
        }
        Ok(paths)
    }

    pub(crate) fn write_new_pair(&self, password: &str) -> Result<()> {
        let key = PrivateKey::generate()?;
        let private = LockedKey::lock(&key, password)?.to_pem();

        for (path, text, access) in [
            (&self.private, private, Access::OwnerOnly),
            (&self.public, key.public.to_pem(), Access::Usual),
        ] {
            let staged = disk::stage(path, text.as_bytes(), access)?;
            let placed = staged.persist_noclobber(path);
            placed.map_err(|failed| disk::write_error(path, &failed.error))?;
        }
        Ok(())
    }
}

/// Returns the digest that was signed.
pub(crate) fn sign(
    session: &Session,
    address: &Address,
    key: &PrivateKey,
    options: &SigningOptions,
) -> Result<Digest> {
    let signed = session.block_on(async {
        let opened = open_for_signing(session, address).await?;
        let claims = claims_for(opened.name.as_ref(), options, session)?;
        let image = &opened.image;
        let is_new = signing::sign(image, &opened.place, &claims, key, &session.limits).await?;
        Ok((image.root.digest().clone(), is_new))
    });
    let (digest, is_new) =
        signed.map_err(|error| error.about(format_args!("signing {address}")))?;

    session.observer.note(&match is_new {
        true => format!("Signed {address}"),
        false => format!("{address} has this signature already"),
    });
    Ok(digest)
}

/// Fails unless a signature can be stored at one of the destinations, so that nothing is pushed
/// in vain.
pub(crate) fn check_signable(destinations: &[Address], names: &[Reference]) -> Result<()> {
    for destination in destinations {
        match destination {
            Address::Registry(_) | Address::Local(_) => {}
            Address::Layout(_, name) => {
                if names.is_empty() && name.as_ref().is_none_or(|name| !name.contains('/')) {
                    return Err(nameless().about(destination));
                }
            }
            _ => return Err(holds_no_signatures().about(destination)),
        }
    }

    if destinations
        .iter()
        .all(|one| matches!(one, Address::Local(_)))
    {
        return Err(holds_no_signatures().about("the local store"));
    }
    Ok(())
}

/// Signs an image that has just been stored. It goes by its digest, since a tag may have moved.
pub(crate) fn sign_stored(
    session: &Session,
    digest: &Digest,
    destinations: &[Address],
    names: &[Reference],
    key: &PrivateKey,
) -> Result<()> {
    for destination in destinations {
        let (pinned, identities) = match destination {
            Address::Registry(name) => {
                (Address::Registry(name.clone().with_digest(digest)), &[][..])
            }
            Address::Layout(path, name) => {
                let name = name.clone().unwrap_or_else(|| digest.to_string());
                (Address::Layout(path.clone(), Some(name)), names)
            }
            _ => continue,
        };

        let options = SigningOptions {
            forms: vec![SignatureForm::Tag],
            identities: identities.to_vec(),
            annotations: BTreeMap::new(),
        };
        sign(session, &pinned, key, &options)?;
    }
    Ok(())
}

/// An image with no good signature is no error here.
pub(crate) fn verify(
    session: &Session,
    address: &Address,
    keys: &[PublicKey],
    identity: Option<&Reference>,
) -> Result<VerifiedImage> {
    session.block_on(async {
        let limits = &session.limits;
        let OpenedImage { image, place, name } = open(session, address).await?;
        let manifests = manifests_of(&image, limits).await?;
        let attached = place.attached_to(&manifests, limits).await?;

        let store = &image.store;
        let mut verification = signing::verify(&manifests, &attached, store, keys, limits).await;
        if let Some(identity) = identity {
            verification.demand_identity(identity);
        }
        Ok(VerifiedImage {
            digest: image.root.digest().clone(),
            refusal: refusal_by_clusters(&verification, identity.or(name.as_ref())),
            verification,
        })
    })
}

fn refusal_by_clusters(verification: &Verification, name: Option<&Reference>) -> Option<String> {
    let good = &verification.good;
    if good.is_empty() || name.is_some_and(|name| good.iter().any(|one| one.admits(name))) {
        return None;
    }

    let mut tagged = good.iter().filter(|one| one.form == SignatureForm::Tag);
    let Some(first) = tagged.clone().next() else {
        return Some("it is signed only as a Sigstore bundle, which clusters do not read".into());
    };
    if !tagged.any(|one| one.covers_children) {
        return Some(match &verification.doubt_of_child {
            Some(doubt) => format!("its index is signed, but {}", doubt.message()),
            None => "its index is signed, but not the image of each platform".into(),
        });
    }
    Some(format!(
        "it is signed as {}, so a pull of {} needs a policy with `matchRepository` or `remapIdentity`",
        quote(&first.statement.identity),
        name?
    ))
}

fn claims_for(
    name: Option<&Reference>,
    options: &SigningOptions,
    session: &Session,
) -> Result<WantedSignatures> {
    let identities = match options.identities.as_slice() {
        _ if !options.forms.contains(&SignatureForm::Tag) => Vec::new(),
        [] => vec![name.ok_or_else(nameless)?.clone()],
        given => given.to_vec(),
    };
    for identity in identities.iter().filter(|one| one.tag().is_none()) {
        session.observer.warn(&format!(
            "the signature names {} with no tag, which a cluster accepts only with \
             `matchRepository`",
            identity.name()
        ));
    }

    let annotations = options.annotations.iter();
    Ok(WantedSignatures {
        identities,
        has_bundle_form: options.forms.contains(&SignatureForm::Bundle),
        annotations: annotations
            .map(|(key, value)| (key.clone(), value.as_str().into()))
            .collect(),
    })
}

/// A mirror that `registries.conf` names is not asked, since the signature does not go there.
async fn open_for_signing(session: &Session, address: &Address) -> Result<OpenedImage> {
    let Address::Registry(name) = address else {
        return open(session, address).await;
    };

    let repository = session.client.network().for_push(name)?;
    let root = repository.get_manifest(ManifestName::of(name)).await?;
    let place = SignaturePlace::Registry(repository);
    Ok(OpenedImage {
        image: Resolved {
            store: place.store(),
            root,
            tag: None,
        },
        place,
        name: Some(name.clone()),
    })
}

async fn open(session: &Session, address: &Address) -> Result<OpenedImage> {
    let resolve = || session.client.resolve_without_subject(address);
    match address {
        Address::Registry(name) => {
            let image = resolve().await?;
            let repository = image.store.repository().ok_or_else(holds_no_signatures)?;
            Ok(OpenedImage {
                place: SignaturePlace::Registry(repository.clone()),
                image,
                name: Some(name.clone()),
            })
        }
        Address::Layout(path, wanted) => {
            let layout = Layout::open(path)?;
            let name = layout.index()?.find(wanted.as_deref())?.reference();
            Ok(OpenedImage {
                image: resolve().await?,
                name: name.clone(),
                place: SignaturePlace::Layout { layout, name },
            })
        }
        _ => Err(holds_no_signatures()),
    }
}

fn holds_no_signatures() -> Error {
    Error::invalid("signatures are kept only in registries and in oci:DIR")
        .with_hint(Hint::PushToSign)
}

fn nameless() -> Error {
    Error::invalid("it has no name that a cluster would pull, and a signature needs one")
        .with_hint(Hint::GiveIdentity)
}
