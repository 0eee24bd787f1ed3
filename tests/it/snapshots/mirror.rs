//! `mirror`, of bundles and of catalogs, with the files that it writes for a cluster.

use super::samples::add_catalog;
use super::transcript::Transcript;

const IMAGE_SET: &str = "\
kind: ImageSetConfiguration
apiVersion: mirror.openshift.io/v2alpha1
mirror:
  operators:
    - catalog: registry.example/acme/index:v1
      packages: [{name: db, minVersion: 2.0.0}]
";

#[test]
fn refusals() {
    let mut transcript = Transcript::new();
    transcript.run("mirror bundle");
    transcript.run("mirror bundle --to out");
    transcript.run("mirror bundle --to oci:bundle");
    transcript.run("mirror --to oci:out");
    transcript.run("mirror bundle --to oci:out --exclude registry.example");
    transcript.run("mirror bundle --to oci:out --package app --exclude registry.example");
    transcript.run_with_input("mirror - --to oci:out -o json", "# none\n");
    transcript.run("mirror --verify nowhere");
    transcript.run("mirror --verify oci:bundle -o json");

    add_catalog(&mut transcript);
    transcript.run("mirror catalog --to oci:out --package ap");
    transcript.run("mirror catalog --to oci:out --package app --channel fest");
    transcript.run("mirror catalog --to oci:out --package app --min-version 4.0.0");
    transcript.run("mirror catalog --to oci:out --package db --min-version 9");

    transcript.write(
        "set.yaml",
        &format!("{IMAGE_SET}  platform: {{graph: true}}\n"),
    );
    transcript.run("mirror -c set.yaml --to oci:out");
    transcript.run("mirror set.yaml --to oci:out");

    transcript.check("mirror_refusals");
}

#[test]
fn between_directories() {
    let mut transcript = Transcript::new();
    transcript.prepare("build -t registry.example/acme/bundle:v1");
    transcript
        .run("mirror local:registry.example/acme/bundle:v1 --no-related --to oci:usb --dry-run");
    transcript.run("mirror local:registry.example/acme/bundle:v1 --no-related --to oci:usb");
    transcript.run("mirror oci:usb --to oci:copy -o json");
    transcript.run("mirror --verify oci:copy");

    transcript.check("mirror_local");
}

mod with_registry {
    use super::*;
    use crate::snapshots::samples::{publish_catalog, publish_operator};
    use crate::support::registry::Registry;
    use crate::support::tree;

    /// Shows each file in a directory that `--manifests-dir` named.
    fn show_cluster_files(transcript: &mut Transcript, directory: &str) {
        for (name, bytes) in tree(&transcript.user.path(directory)) {
            // The name of a mirror set holds a hash of the destination, and so of the port.
            let text = String::from_utf8(bytes).unwrap();
            if let Some((_, rest)) = text.split_once("mirror-") {
                let (hash, _) = rest.split_once('-').unwrap();
                transcript.mask(&format!("mirror-{hash}-"), "mirror-[hash]-");
            }

            transcript.show(&format!("{directory}/{}", name.display()));
        }
    }

    #[test]
    fn a_bundle() {
        let registry = Registry::plain();
        let mut transcript = Transcript::with_registry(&registry);
        publish_operator(&mut transcript, &registry);
        transcript.run("mirror registry.example/acme/bundle:v1.2.0 --to [registry]/m --dry-run");
        transcript
            .run("mirror registry.example/acme/bundle:v1.2.0 --to [registry]/m --dry-run -o json");
        transcript.run(
            "mirror registry.example/acme/bundle:v1.2.0 --to [registry]/m --manifests-dir out",
        );
        show_cluster_files(&mut transcript, "out");
        transcript.run("mirror registry.example/acme/bundle:v1.2.0 --to [registry]/m -o json");
        transcript.run("mirror --verify out");
        transcript.run("mirror --verify out -o json");

        transcript.prepare("pin bundle");
        transcript.run("mirror bundle --to [registry]/p --never-contact-source --manifests-dir p");
        show_cluster_files(&mut transcript, "p");
        transcript.run(
            "mirror bundle --to [registry]/old --icsp \
             --manifests-dir old",
        );
        show_cluster_files(&mut transcript, "old");

        transcript.run(
            "mirror registry.example/acme/bundle:v1.2.0 --to [registry]/part \
             --exclude */widget-operator --exclude typo",
        );
        transcript.run("mirror [registry]/acme/bundle --tags v9* --to [registry]/m");
        transcript.run("mirror registry.example/acme/bundle:v2 --to [registry]/m");
        transcript.run("mirror registry.example/acme/bundle:v2 --to [registry]/m -o json");

        let record = transcript
            .user
            .read("out/record.json")
            .replace("/m/", "/lost/");
        transcript.user.write("lost.json", record);
        transcript.note("lost.json is a record of images that were never copied.");
        transcript.run("mirror --verify lost.json");

        transcript.check("mirror_bundle");
    }

    #[test]
    fn through_a_directory() {
        let registry = Registry::plain();
        let mut transcript = Transcript::with_registry(&registry);
        publish_operator(&mut transcript, &registry);
        transcript.run("mirror registry.example/acme/bundle:v1.2.0 --to oci:usb");
        transcript.show("usb/olm-bundle-mirror.json");
        transcript.run("mirror registry.example/acme/bundle:v1.2.0 --to oci:usb");
        transcript.run("mirror --verify oci:usb");
        transcript.run("mirror oci:usb --to [registry]/far --manifests-dir out");
        show_cluster_files(&mut transcript, "out");
        transcript.run("mirror oci:usb --to [registry]/shard --shard 1/2 --dry-run");

        transcript.check("mirror_directory");
    }

    #[test]
    fn a_catalog() {
        let registry = Registry::plain();
        let mut transcript = Transcript::with_registry(&registry);
        publish_catalog(&registry);
        transcript
            .note("registry.example/acme/index:v1 holds the packages app, certs, db and other.");
        let plan = "mirror registry.example/acme/index:v1 --to [registry]/m --dry-run";
        transcript.run(plan);
        transcript.run(&format!("{plan} --package app --heads-only"));
        transcript.run(&format!("{plan} --package app --max-version 2.0.0"));
        transcript.run(&format!(
            "{plan} --package app --heads-only --no-dependencies"
        ));
        transcript.run(&format!(
            "{plan} --package app --channel fast --default-channel fast"
        ));
        transcript.run(&format!("{plan} --package other -o json"));
        transcript.write("set.yaml", IMAGE_SET);
        transcript.run("mirror -c set.yaml --to [registry]/m --dry-run");

        transcript.run(
            "mirror registry.example/acme/index:v1 --package db --to [registry]/m \
             --manifests-dir out",
        );
        show_cluster_files(&mut transcript, "out");
        transcript.run("render [registry]/m/acme/index:v1 -o yaml");
        transcript.run("validate [registry]/m/acme/index:v1");
        transcript.run("mirror --verify out");

        transcript.check("mirror_catalog");
    }
}
