//! `push`, `pull`, `unpack`, `store`, `login` and `logout`.

use super::transcript::Transcript;
use crate::support::CSV;
use crate::support::images::{Layer, Shelf};

#[test]
fn store() {
    let mut transcript = Transcript::new();
    transcript.run("store list");
    transcript.prepare("build -t localhost/bundle:v1 -t localhost/bundle:stable");
    transcript.prepare("build -t localhost/other:v1 --format docker");
    transcript.run("store list");
    transcript.run("store ls -o json");
    transcript.run("store remove localhost/bundle:v2");
    transcript.run("store remove localhost/bundle:stable");
    transcript.run("store rm localhost/other:v1 -o json");
    transcript.run("store prune");
    transcript.run("store prune --all -o json");
    transcript.run("store ls -o json");

    transcript.check("store");
}

#[test]
fn unpack() {
    let mut transcript = Transcript::new();
    transcript.prepare("build --to oci:layout:first");
    transcript.run("unpack oci:layout -o out");
    transcript.run("unpack oci:layout -o second --output json");

    transcript.edit(
        CSV.replacen("bundle", "out", 1).as_str(),
        "Acme Widgets",
        "Gears",
    );
    transcript.write("out/manifests/older.yaml", "kind: Service\n");
    transcript.run("unpack oci:layout -o out");

    transcript.prepare("build --to oci:layout:second --format docker");
    transcript.run("unpack oci:layout -o out");
    transcript.run("unpack oci:layout:third -o out --output json");
    transcript.run("unpack oci:bundle -o out");
    transcript.run("unpack local:localhost/absent:v1 -o out");

    let layer = Layer::new().file("manager", "ELF").bytes();
    Shelf::Layout(&transcript.user).image(&serde_json::json!({}), &[layer]);
    transcript.note("made/ holds an image that is no bundle.");
    transcript.run("unpack oci:made -o out");

    transcript.check("unpack");
}

mod with_registry {
    use super::*;
    use crate::support::registry::Registry;
    use crate::support::registry::{PASSWORD, USER};

    #[test]
    fn push_and_pull() {
        let registry = Registry::plain();
        let mut transcript = Transcript::with_registry(&registry);
        transcript.run("push [registry]/acme/bundle:v1.2.0");
        transcript.prepare("build -t [registry]/acme/bundle:v1.2.0");
        transcript.prepare("build --to oci:layout");
        transcript.run("push [registry]/acme/bundle:v1.2.0");
        transcript.run("push [registry]/acme/bundle:v1.2.0 -o json");
        transcript.run("push oci:layout [registry]/acme/copy:v1");
        transcript.run("push oci:layout");
        transcript.run("push bundle [registry]/acme/copy:v2");

        transcript.run("pull [registry]/acme/bundle:v1.2.0");
        transcript.run("pull registry.example/acme/bundle:v1.2.0 -o json");
        transcript.run("pull [registry]/acme/bundle:v1.2.0 oci-archive:bundle.tar");
        transcript.run("pull [registry]/acme/bundle:1.2.0");
        transcript.run("pull [registry]/acme/absent:v1 -o json");
        transcript.run("pull [registry]/Acme/bundle");
        transcript.run("unpack [registry]/acme/bundle:v1.2.0 -o out");

        transcript.check("push_pull");
    }

    #[test]
    fn login_and_logout() {
        let registry = Registry::with_password();
        let mut transcript = Transcript::with_registry(&registry);
        let login = format!("login [registry] -u {USER} --password-stdin");
        transcript.run("pull [registry]/acme/bundle:v1");
        transcript.run("pull [registry]/acme/bundle:v1 --authfile absent.json");
        transcript.run("login [registry]");
        transcript.run_with_input(&login, "wrong");
        transcript.run_with_input(&login, PASSWORD);
        transcript.run(&format!(
            "login [registry] -u {USER} -p {PASSWORD} --authfile auth.json -o json"
        ));
        transcript.show("auth.json");
        transcript.run("build --push -t [registry]/acme/bundle:v1");

        transcript.run("logout [registry]");
        transcript.run("logout [registry] --authfile auth.json -o json");
        transcript.run("logout [registry]");
        transcript.run("logout [registry] -o json");

        transcript.check("login_logout");
    }
}
