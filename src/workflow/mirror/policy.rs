//! Works out which signatures a cluster can demand of a mirror's catalogs.

use std::collections::BTreeMap;

use super::context::MirrorContext;
use super::formats::ImageRole;
use super::formats::policy_files::SignatureDemand;
use super::job::Job;

/// By the mirror's repository. One is left out unless the same demand fits all its catalogs.
pub(super) fn demands(jobs: &[Job], context: &MirrorContext) -> BTreeMap<String, SignatureDemand> {
    let options = &context.options;
    if options.signing_key.is_none() && options.trusted_keys.is_empty() {
        return BTreeMap::new();
    }

    let mut by_repository: BTreeMap<String, Option<SignatureDemand>> = BTreeMap::new();
    for job in jobs.iter().filter(|job| job.role() == ImageRole::Catalog) {
        let own = demand_for(job, context);
        let entry = by_repository.entry(job.placement.repository.name());
        let shared = entry.or_insert_with(|| own.clone());
        shared.take_if(|shared| Some(&*shared) != own.as_ref());
    }

    let mut demands = BTreeMap::new();
    for (repository, demand) in by_repository {
        match demand {
            Some(demand) => drop(demands.insert(repository, demand)),
            None => context.observer().warn(&format!(
                "no signature policy is written for {repository}, since no one key of this run has \
                 signed each of its catalogs as clusters need: under its tag, and for every platform"
            )),
        }
    }
    demands
}

fn demand_for(job: &Job, context: &MirrorContext) -> Option<SignatureDemand> {
    let image = &job.image;
    if image.signed_attachments.is_some() {
        return Some(SignatureDemand {
            key: context.options.signing_key.as_ref()?.public.to_pem(),
            signed_as: None,
        });
    }
    if !context.options.with_attachments {
        return None;
    }

    // A cluster compares the tag too, unless it pulls by digest.
    let is_pinned = image.reference.digest().is_some();
    let tag = job.placement.tags.first().map(String::as_str);
    let signer = image.notes.signers.iter().flatten().find(|signer| {
        let signed_tag = signer.identity.tag();
        signed_tag.is_some() && (is_pinned || signed_tag == tag)
    })?;
    Some(SignatureDemand {
        key: signer.key.clone(),
        signed_as: Some(signer.identity.name()),
    })
}
