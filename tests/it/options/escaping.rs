//! A bundle's text stays text in every output format.

use crate::support::User;

const RIGHT_TO_LEFT_OVERRIDE: char = '\u{202e}';

/// A file whose name and kind hold what a terminal, GitHub, XML, Markdown or SARIF would obey.
fn user_with_markup() -> User {
    let user = User::new();
    let name = "a,b: \x1b[2J\n::error::é<&.yaml";
    let kind = r#""\e[31m\x9b\u202e\n::warning::%0A]]><a href='x'>[b](c){0}\0""#;
    user.write(
        format!("bundle/manifests/{name}"),
        format!("kind: {kind} # {RIGHT_TO_LEFT_OVERRIDE}\n"),
    );
    // The kind's error is then the only finding.
    user.write("olm-bundle.toml", "allow = ['bundle/file-name']");
    user
}

fn steers_a_terminal(character: char) -> bool {
    (character.is_control() && character != '\n') || character == RIGHT_TO_LEFT_OVERRIDE
}

fn workflow_command_count(output: &str) -> usize {
    output
        .lines()
        .filter(|line| line.trim_start().starts_with("::"))
        .count()
}

#[test]
fn no_format_passes_on_a_control_character_or_a_workflow_command() {
    let user = user_with_markup();

    for format in ["text", "json", "json-alpha1", "sarif", "github", "junit"] {
        let run = user
            .run(&format!("validate bundle -o {format} --color never"))
            .exits(1);

        assert!(!run.stdout.contains(steers_a_terminal), "{format}");
        // For GitHub, the finding itself is a command.
        let expected = if format == "github" { 1 } else { 0 };
        assert_eq!(workflow_command_count(&run.stdout), expected, "{format}");
    }
}

#[test]
fn github_escapes_the_file_and_the_message() {
    let file = r"bundle/manifests/a%2Cb%3A \u{1b}[2J\n%3A%3Aerror%3A%3Aé<&.yaml";

    user_with_markup()
        .run("validate bundle -o github")
        .prints(&format!("::error file={file},line=1,col=7,"))
        .prints("%250A");
}

#[test]
fn sarif_escapes_the_uri_links_and_placeholders() {
    let sarif = user_with_markup().run("validate bundle -o sarif").json();

    let result = &sarif["runs"][0]["results"][0];
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "bundle/manifests/a%2Cb%3A%20%1B%5B2J%0A%3A%3Aerror%3A%3A%C3%A9%3C%26.yaml"
    );
    let message = result["message"]["text"].as_str().unwrap();
    assert!(message.contains(r"\[b\](c){{0}}"), "{message}");
}

#[test]
fn junit_stays_well_formed_and_keeps_the_message() {
    let run = user_with_markup().run("validate bundle nowhere -o junit");

    let junit = roxmltree::Document::parse(&run.stdout).unwrap();
    let root = junit.root_element();
    assert_eq!(root.attribute("tests"), Some("2"));
    assert_eq!(root.attribute("failures"), Some("1"));
    assert_eq!(root.attribute("errors"), Some("1"));

    let mut messages = junit
        .descendants()
        .filter(|node| node.has_tag_name("failure"))
        .map(|failure| failure.attribute("message").unwrap());
    assert!(messages.any(|message| message.contains("]]><a href='x'>")));
}
