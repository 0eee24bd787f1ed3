//! The README's commands, with a registry on loopback in place of the ones that it names.

use crate::support::operator::{FIXTURE_IMAGE, image_at};
use crate::support::registry::Registry;
use crate::support::{BINARY, CSV, User, repository};

#[test]
fn every_command_in_the_readme_works() {
    let (user, registry) = (User::new(), Registry::plain());
    let operator = format!("{}/acme/widget-operator:v1.2.0", registry.host);
    image_at(&operator, "operator");
    user.write(CSV, user.read(CSV).replace(FIXTURE_IMAGE, &operator));
    user.copy_fixture("fixtures/widget");
    user.copy_fixture("old");
    let old = CSV.replace("bundle/", "old/");
    user.write(
        &old,
        user.read(&old)
            .replace("v1.1.0", "v1.0.0")
            .replace("1.2.0", "1.1.0"),
    );
    user.run(&format!(
        "build old --push -t {}/acme/widget-bundle:v1.1.0",
        registry.host
    ))
    .ok();
    user.install("bundle", &format!("exec '{BINARY}' \"$@\""));

    let readme = std::fs::read_to_string(repository("README.md")).unwrap();
    let lines = readme
        .split("```sh\n")
        .skip(1)
        .flat_map(|block| block.split("```").next().unwrap().lines());
    let (own, others): (Vec<&str>, Vec<&str>) = lines.partition(|line| line.starts_with("bundle "));
    // `.ci/run` runs these two.
    assert!(
        others
            .iter()
            .all(|line| line.starts_with("cargo install --locked --path .")
                || line.starts_with("make test")),
        "{others:?}"
    );
    assert!(own.len() >= 6);
    for line in own {
        user.shell(
            &line
                .replace("quay.io", &registry.host)
                .replace("mirror.example", &registry.host),
        )
        .ok();
    }
}

#[test]
fn every_link_between_the_pages_leads_somewhere() {
    let pages = std::fs::read_dir(repository("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    for page in pages.chain([repository("README.md")]) {
        let text = std::fs::read_to_string(&page).unwrap();
        let prose = text.split("```").step_by(2).collect::<String>();
        for link in prose
            .split("](")
            .skip(1)
            .filter_map(|rest| rest.split(')').next())
            .filter(|link| !link.contains("://"))
        {
            let (file, anchor) = link.split_once('#').unwrap_or((link, ""));
            let target = if file.is_empty() {
                page.clone()
            } else {
                page.with_file_name(file)
            };
            let slug = |line: &str| {
                line.trim_start_matches(['#', ' '])
                    .to_lowercase()
                    .replace(' ', "-")
                    .replace([',', '?', '`'], "")
            };
            let has_anchor = || {
                std::fs::read_to_string(&target)
                    .unwrap()
                    .lines()
                    .any(|line| line.starts_with('#') && slug(line) == anchor)
            };
            assert!(
                target.exists() && (anchor.is_empty() || has_anchor()),
                "{}: {link}",
                page.display()
            );
        }
    }
}
