//! `bundle build` on a catalog.

use serde_json::{Value, json};

use crate::support::User;
use crate::support::catalogs::{LABEL, as_text, objects};
use crate::support::proxy::Server;
use crate::support::registry::Registry;
use crate::support::versions::publish_base;

const PROGRAMS: &[&str] = &["opm", "grpc_health_probe"];

fn user_with_catalog() -> User {
    let user = User::new();
    user.write("catalog/all.json", as_text(&objects("registry.example")));
    user
}

/// An image as skopeo has copied it.
struct Copied {
    config: Value,
    /// What `tar tv` says of all its layers.
    listing: String,
}

#[track_caller]
fn copy(user: &User, image: &str, architecture: &str) -> Copied {
    user.skopeo(&format!(
        "--override-arch {architecture} copy --src-tls-verify=false docker://{image} dir:copy"
    ))
    .ok();
    let read = |path: &str| serde_json::from_str::<Value>(&user.read(path)).unwrap();
    let path = |blob: &Value| blob["digest"].as_str().unwrap().replace("sha256:", "copy/");

    let manifest = read("copy/manifest.json");
    let layers = manifest["layers"].as_array().unwrap().iter();
    Copied {
        config: read(&path(&manifest["config"])),
        listing: layers
            .map(|layer| user.shell(&format!("tar tvf {}", path(layer))).ok().stdout)
            .collect(),
    }
}

impl Copied {
    /// The mode and the owner.
    fn access_to(&self, path: &str) -> Option<String> {
        let mut lines = self.listing.lines();
        let line = lines.rfind(|line| line.ends_with(&format!(" {path}")))?;
        Some(line.split(' ').take(2).collect::<Vec<_>>().join(" "))
    }
}

#[test]
fn without_a_base_the_image_has_only_the_catalog_and_anyone_can_read_it() {
    let user = user_with_catalog();
    let registry = Registry::plain();
    let image = registry.image("v1");
    user.write("catalog/README.md", "No catalog");
    user.write("catalog/.indexignore", "README.md");
    user.shell("chmod -R go= catalog").ok();

    user.run(&format!("build catalog -t {image} --push"))
        .ok()
        .tells("extractContent");

    let copied = copy(&user, &image, "s390x");
    assert_eq!(copied.config["config"]["Labels"][LABEL], "/configs");
    assert_eq!(copied.access_to("configs/").unwrap(), "drwxr-xr-x 0/0");
    assert_eq!(
        copied.access_to("configs/all.json").unwrap(),
        "-rw-r--r-- 0/0"
    );
    assert_eq!(copied.access_to("configs/README.md"), None);
    assert_eq!(
        user.run(&format!("render {image}")).ok().stdout,
        user.run("render catalog").ok().stdout
    );
}

#[test]
fn each_platform_of_the_base_serves_the_catalog_as_its_own_user() {
    let user = user_with_catalog();
    let registry = Registry::plain();
    let base = publish_base(&registry.host, PROGRAMS);
    let image = registry.image("v1");

    user.run(&format!("build catalog --base {base} -t {image} --push"))
        .ok()
        .never_shows("grpc_health_probe");

    for architecture in ["amd64", "arm64"] {
        let copied = copy(&user, &image, architecture);
        assert_eq!(copied.config["architecture"], architecture);
        assert_eq!(
            copied.config["config"],
            json!({
                "User": "1001",
                "Env": ["PATH=/bin"],
                "Entrypoint": ["/bin/opm"],
                "Cmd": ["serve", "/configs"],
                "Labels": {LABEL: "/configs"},
            })
        );
        assert_eq!(copied.access_to("tmp/").unwrap(), "drwxrwxrwt 0/0");
    }
}

#[test]
fn the_same_catalog_gives_the_same_digest() {
    let registry = Registry::plain();
    let base = publish_base(&registry.host, PROGRAMS);
    let command = format!("build catalog --base {base} -t registry.example/index:v1");
    let (first, second) = (user_with_catalog(), user_with_catalog());
    second
        .shell("touch -t 200001010000 catalog/*; chmod 600 catalog/*")
        .ok();

    assert_eq!(first.run(&command).digest(), second.run(&command).digest());
}

#[test]
fn the_layers_of_a_base_in_the_same_registry_are_mounted() {
    let user = user_with_catalog();
    let registry = Registry::plain();
    publish_base(&registry.host, PROGRAMS);
    let watcher = Server::watching(&registry);
    let host = &watcher.host;

    user.run(&format!(
        "build catalog --base {host}/opm:v1 -t {host}/index:v1 --push"
    ))
    .ok();

    let requests = watcher.take();
    let mounts = requests.iter().filter(|one| one.is("POST", "from=opm"));
    assert_eq!(mounts.count(), 2);
}

#[test]
fn a_platform_narrows_the_base_which_must_have_it() {
    let user = user_with_catalog();
    let registry = Registry::plain();
    let base = publish_base(&registry.host, PROGRAMS);
    let image = registry.image("v1");
    let command = format!("build catalog --base {base} -t {image} --push --platform");

    user.run(&format!("{command} linux/s390x"))
        .fails("it has linux/amd64 and linux/arm64");
    user.run(&format!("{command} linux/arm64")).ok();

    let index = user.skopeo(&format!(
        "inspect --raw --tls-verify=false docker://{image}"
    ));
    let manifests = index.json()["manifests"].as_array().unwrap().clone();
    assert_eq!(manifests.len(), 1);
    assert_eq!(manifests[0]["platform"]["architecture"], "arm64");
}

#[test]
fn a_base_needs_opm_and_should_have_the_probe() {
    let user = user_with_catalog();
    let registry = Registry::plain();
    let build_on = |programs| {
        let base = publish_base(&registry.host, programs);
        let image = registry.image("v1");
        user.run(&format!("build catalog --base {base} -t {image} --push"))
    };

    build_on(&["sh"]).fails("no /bin/opm");
    assert!(registry.tags("acme").is_empty());

    build_on(&["opm"]).ok().tells("no grpc_health_probe");
}

#[test]
fn an_invalid_catalog_is_not_built() {
    let user = user_with_catalog();
    user.edit("catalog/all.json", "\"stable\"", "\"absent\"");

    user.run("build catalog -t registry.example/index:v1")
        .exits(1)
        .tells("absent");

    user.run("inspect local:registry.example/index:v1").exits(2);
}

/// The script stands in for opm, whose cache is a private format.
#[test]
fn the_cache_that_opm_makes_is_writable_for_the_server_and_named_in_its_command() {
    let user = user_with_catalog();
    let temporary = user.path("");
    let user = user.with("TMPDIR", temporary);
    let registry = Registry::plain();
    let base = publish_base(&registry.host, PROGRAMS);
    let image = registry.image("v1");
    let command = format!("build catalog --base {base} -t {image} --push --cache-with opm");

    user.install("opm", "echo 'out of room' >&2; exit 1");
    user.run(&command).fails("out of room");

    user.install(
        "opm",
        r#"cache=${3#--cache-dir=}; mkdir -p "$cache"; cp "$2/all.json" "$cache/digest""#,
    );
    user.run(&command).ok();

    let copied = copy(&user, &image, "amd64");
    assert_eq!(
        copied.config["config"]["Cmd"],
        json!(["serve", "/configs", "--cache-dir=/tmp/cache"])
    );
    assert_eq!(copied.access_to("tmp/cache/").unwrap(), "drwxrwxr-x 0/0");
    assert_eq!(
        copied.access_to("tmp/cache/digest").unwrap(),
        "-rw-rw-r-- 0/0"
    );
    user.run(&format!("validate {image}")).ok();
}

#[test]
fn a_template_is_rendered_into_one_file_for_each_package() {
    let user = User::new();
    let registry = Registry::plain();
    let image = registry.image("v1");
    user.publish_versions(&registry.host, &["1.0.0"]);
    user.write(
        "template.yaml",
        format!(
            "schema: olm.semver\nstable: {{bundles: [{{image: '{}/widget:v1.0.0'}}]}}",
            registry.host
        ),
    );

    user.run(&format!("build template.yaml -t {image} --push"))
        .ok();

    let copied = copy(&user, &image, "amd64");
    let file = copied.access_to("configs/widget-operator/catalog.json");
    assert!(file.is_some(), "{}", copied.listing);
    assert_eq!(
        user.run(&format!("render {image}")).ok().stdout,
        user.run("render template.yaml").ok().stdout
    );
}
