//! `build` and `create`.

use super::samples::add_faults;
use super::transcript::Transcript;
use crate::create::user_with_package;
use crate::support::{ANNOTATIONS, CSV};

#[test]
fn from_a_directory() {
    let mut transcript = Transcript::new();
    transcript.run("build -t registry.example/acme/bundle:v1");
    transcript.run("build bundle -t registry.example/acme/bundle:v1 -t localhost/bundle -o json");
    transcript.run("build --to oci:layout --to oci-archive:bundle.tar --format docker");
    transcript.run("build --to oci:layout --label team=gears --annotation note=first -q");
    transcript.run("build --to oci:layout --channels fast,stable --default-channel fast");

    transcript.run("build");
    transcript.run("build nowhere -t localhost/bundle");
    transcript.run("build nowhere -t localhost/bundle -o json");
    transcript.run("build -t localhost/bundle:1.0.0+b1");
    transcript.run("build --to layout");
    transcript.run("build --to oci:bundle");
    transcript.run("build --to oci:layout --label team");
    transcript.run(
        "build --to oci:layout \
         --label operators.operatorframework.io.bundle.package.v1=gears",
    );

    transcript.write("bundle.Dockerfile", "FROM scratch\nLABEL team=gears\n");
    transcript.run("build -t localhost/bundle");

    add_faults(&mut transcript);
    transcript.run("build -t localhost/bundle");
    transcript.run("build -t localhost/bundle -o json");
    transcript.run("build -t localhost/bundle --no-validate");

    transcript.check("build");
}

#[test]
fn from_a_dockerfile() {
    let mut transcript = Transcript::new();
    transcript.prepare("create -g -d bundle/manifests");
    let generated = transcript.user.read("bundle.Dockerfile");
    transcript.write(
        "bundle.Dockerfile",
        &format!("{generated}ARG TEAM\nLABEL team=$TEAM\n"),
    );
    transcript.run("build -f bundle.Dockerfile --build-arg TEAM=gears -t localhost/bundle");
    transcript.run("build -f bundle.Dockerfile --build-arg OTHER=1 --to oci:layout -o json");
    transcript.run("build bundle -f bundle.Dockerfile --build-arg TEAM=gears -t localhost/bundle");
    transcript.run("build -f absent.Dockerfile -t localhost/bundle");

    transcript.write("run.Dockerfile", "FROM scratch\nRUN make\n");
    transcript.run("build -f run.Dockerfile -t localhost/bundle");
    transcript.write("base.Dockerfile", "FROM localhost/base\n");
    transcript.run("build -f base.Dockerfile -t localhost/bundle");
    transcript.write("copy.Dockerfile", "FROM scratch\nCOPY absent /manifests/\n");
    transcript.run("build -f copy.Dockerfile -t localhost/bundle");

    transcript.check("build_dockerfile");
}

#[test]
fn without_annotations() {
    let mut transcript = Transcript::new();
    std::fs::remove_file(transcript.user.path(ANNOTATIONS)).unwrap();
    transcript.note("bundle/ has no annotations.yaml.");
    transcript.run("build --to oci:layout");
    transcript.run("build --to oci:layout --package widget-operator --channels stable");
    transcript.run("create localhost/bundle -d bundle/manifests -p widget-operator");

    transcript.check("build_without_annotations");
}

#[test]
fn create() {
    let mut transcript = Transcript::of(user_with_package());
    transcript.note("widgets/ is a package directory with the versions 1.2.0 and 1.3.0.");
    transcript.run("create localhost/bundle:v1 -d widgets/1.2.0");
    transcript.run("create localhost/bundle:v1 -d widgets/1.3.0 -b podman --output json");
    transcript.run("create localhost/bundle:v1 -d widgets/1.2.0 -c a,b -e c");
    transcript.run("create localhost/bundle:v1 -d nowhere");
    transcript.run("create localhost/bundle:v1 -d widgets -p widgets");
    transcript.run("create -d widgets/1.2.0");
    transcript.run("create -g -d widgets/1.2.0 -o widgets/1.2.0/out");

    transcript.run("create -g -d widgets/1.2.0");
    transcript.show("bundle.Dockerfile");
    transcript.show("widgets/metadata/annotations.yaml");
    transcript.write(
        "widgets/manifests/own.yaml",
        "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: own}\n",
    );
    transcript.run("create localhost/bundle:v1 -d widgets/1.3.0");
    transcript.run("create -g -d widgets/1.3.0 --output json");

    transcript
        .user
        .write("widgets/1.2.0/second.csv.yaml", transcript.user.read(CSV));
    transcript.note("widgets/1.2.0 has a second CSV.");
    transcript.run("create -g -d widgets/1.2.0 -o generated");

    transcript.check("create");
}

mod with_registry {
    use super::*;
    use crate::support::registry::Registry;

    #[test]
    fn pushed() {
        let registry = Registry::plain();
        let mut transcript = Transcript::with_registry(&registry);
        transcript.run("build --push -t [registry]/acme/bundle:v1");
        transcript
            .run("build --push -t [registry]/acme/bundle:v1 -t [registry]/acme/bundle:v2 -o json");
        transcript.run("build --push");
        transcript.run("create [registry]/acme/created:v1 -d bundle/manifests --push");

        transcript.check("build_push");
    }
}
