//! The flags and commands for next steps in mirroring.

use crate::base::hint::MirrorHint;

pub(super) fn words(hint: &MirrorHint) -> String {
    let words = match hint {
        MirrorHint::GiveDestination => "add `--to HOST[/PREFIX]` or `--to oci:DIR`",
        MirrorHint::DropScheme => "leave it out; for plain HTTP, pass `--dest-use-http`",
        MirrorHint::AllowMoreComponents => {
            "allow more path components, shorten the prefix, or pass `--single-repository`"
        }
        MirrorHint::KeepHost => "`--keep-host` keeps them apart",
        MirrorHint::SeparateClaimants => {
            "nothing was written; keep them apart with `--keep-host` or a deeper path, leave out \
             the tags of NAME:TAG@DIGEST with `--drop-pinned-tags`, or `--exclude` one"
        }
        MirrorHint::NameOnImport => {
            "give the flags for names and cluster files when you mirror it to a registry"
        }
        MirrorHint::NameEachCatalog => "write `--catalog-name OLD=NEW`, where OLD is one of those",
        MirrorHint::KeepCatalogName => "`--catalog-name` keeps the old name",
        MirrorHint::DropOlderPolicy => "for OpenShift 4.13 and later, leave out `--icsp`",

        MirrorHint::GiveAsImageSet => "give an ImageSetConfiguration with `--config`",
        MirrorHint::CarryInDirectory => {
            "map between registries; `--to oci:DIR` carries images on disk"
        }
        MirrorHint::SkipUnsupported => {
            "`--skip-unsupported` mirrors the rest, and leaves this to oc-mirror"
        }
        MirrorHint::AddAsPlainImage => "list other images under `additionalImages`",
        MirrorHint::AddImageAsSource => "if it is needed, add it as a SOURCE",
        MirrorHint::AddBundleAsSource => "add the bundle as a SOURCE",
        MirrorHint::NarrowExclusions => {
            "narrow `--exclude`; a bundle that it covers is not read, so its images are left out \
             too"
        }

        MirrorHint::FixBundleOrExclude => {
            "fix the bundle, or leave that image out with `--exclude`"
        }
        MirrorHint::FixNeedOrExclude => {
            "fix that and run the command again, or leave out what failed with `--exclude`"
        }
        MirrorHint::RetryOrStartAfresh => {
            "run the command again once it can be read; `--no-upgrade-paths` goes on without it, \
             and may leave installed operators with no upgrade"
        }
        MirrorHint::ExportSinceRecord => {
            "export again with `--since` and this import's record.json, which keeps a path if the \
             source has one"
        }
        MirrorHint::FixOrFilterCatalog => {
            "nothing was copied; `bundle validate` shows the catalog's faults, and `--package` \
             can leave a broken one out"
        }

        MirrorHint::CompleteImport => {
            "finish the run that made the directory; name the directories of all shards together, \
             or each with its `--shard`"
        }
        MirrorHint::CompleteDirectory => {
            "finish the run that made it; if the directory is one shard's, pass that `--shard`"
        }
        MirrorHint::ExportAgain => {
            "if an earlier export was skipped, import that first; or export again, with `--since` \
             the record.json that this import writes into a new `--manifests-dir`"
        }
        MirrorHint::ExportAndRecheck => {
            "export again, with `--since` the record.json of this import, and import that with \
             `--recheck`"
        }
        MirrorHint::SeparateFileDirectories => "give each selection its own `--manifests-dir`",
        MirrorHint::NameRecord => "name the record.json that `--manifests-dir` wrote, or oci:DIR",
        MirrorHint::RewriteRecord => "write it again with `--manifests-dir`",
        MirrorHint::Recheck => "run the mirror again, with `--recheck`",
    };
    words.to_owned()
}
