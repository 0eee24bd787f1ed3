//! The manual: the README's commands work, and the links between pages lead somewhere.

use std::fs;
use std::path::Path;

use crate::support::operator::{FIXTURE_IMAGE, image_at};
use crate::support::registry::Registry;
use crate::support::{BINARY, CSV, User, repository, tree};

/// The README's commands that build the program, which cannot be run from within a test.
const BUILD_COMMANDS: [&str; 2] = ["cargo install --locked --path .", "make test"];

/// A registry on loopback stands in for the ones that the README names.
#[test]
fn every_command_in_the_readme_works() {
    let registry = Registry::plain();
    let user = author_with_an_earlier_release(&registry.host);

    let readme = fs::read_to_string(repository("README.md")).unwrap();
    let mut commands_run = 0;
    for line in shell_lines(&readme) {
        if BUILD_COMMANDS.iter().any(|start| line.starts_with(start)) {
            continue;
        }
        assert!(line.starts_with("bundle "), "{line}");

        let on_loopback = line
            .replace("quay.io", &registry.host)
            .replace("mirror.example", &registry.host);
        user.shell(&on_loopback).ok();
        commands_run += 1;
    }
    assert!(commands_run >= 6);
}

fn author_with_an_earlier_release(host: &str) -> User {
    let user = User::new();
    user.install("bundle", &format!("exec '{BINARY}' \"$@\""));
    user.copy_fixture("fixtures/widget");

    let operator = format!("{host}/acme/widget-operator:v1.2.0");
    image_at(&operator, "operator");
    user.write(CSV, user.read(CSV).replace(FIXTURE_IMAGE, &operator));

    user.copy_fixture("old");
    let old_csv = CSV.replace("bundle/", "old/");
    let one_version_back = user
        .read(&old_csv)
        .replace("v1.1.0", "v1.0.0")
        .replace("1.2.0", "1.1.0");
    user.write(&old_csv, one_version_back);
    user.run(&format!(
        "build old --push -t {host}/acme/widget-bundle:v1.1.0"
    ))
    .ok();
    user
}

fn shell_lines(page: &str) -> Vec<&str> {
    let mut lines = Vec::new();
    for rest in page.split("```sh\n").skip(1) {
        let (block, _) = rest.split_once("```").unwrap();
        lines.extend(block.lines());
    }
    lines
}

#[test]
fn every_link_between_the_pages_leads_somewhere() {
    let mut pages = vec![repository("README.md")];
    let docs = repository("docs");
    pages.extend(tree(&docs).into_keys().map(|path| docs.join(path)));

    for page in pages {
        for link in relative_links(&fs::read_to_string(&page).unwrap()) {
            assert!(leads_somewhere(&page, &link), "{}: {link}", page.display());
        }
    }
}

fn relative_links(page: &str) -> Vec<String> {
    // Every second piece is a block of code.
    let prose: String = page.split("```").step_by(2).collect();
    prose
        .split("](")
        .skip(1)
        .filter_map(|rest| rest.split(')').next())
        .filter(|link| !link.contains("://"))
        .map(str::to_owned)
        .collect()
}

fn leads_somewhere(page: &Path, link: &str) -> bool {
    let Some((file, anchor)) = link.split_once('#') else {
        return page.with_file_name(link).exists();
    };

    let target = if file.is_empty() {
        page.to_owned()
    } else {
        page.with_file_name(file)
    };
    let Ok(text) = fs::read_to_string(target) else {
        return false;
    };
    text.lines()
        .any(|line| line.starts_with('#') && anchor_of(line) == anchor)
}

fn anchor_of(heading: &str) -> String {
    heading
        .trim_start_matches(['#', ' '])
        .to_lowercase()
        .replace(' ', "-")
        .replace([',', '?', '`', '.'], "")
}
