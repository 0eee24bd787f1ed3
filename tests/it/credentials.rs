//! Credential files, helpers, `login` and `logout`, against a registry with a password file.

use serde_json::{Value, json};

use crate::support::User;
use crate::support::registry::{PASSWORD, Registry, USER};
use crate::support::tokens::basic;

pub(crate) const DOCKER: &str = ".docker/config.json";
const PODMAN: &str = "run/containers/auth.json";

pub(crate) fn auths(key: &str, entry: Value) -> String {
    json!({"auths": {key: entry}}).to_string()
}

pub(crate) fn right() -> Value {
    json!({"auth": basic(USER, PASSWORD)})
}

fn wrong() -> Value {
    json!({"auth": basic(USER, "wrong-password")})
}

/// A helper that knows one login, and logs its calls.
fn install_helper(user: &User) {
    let answer = json!({"Username": USER, "Secret": PASSWORD});
    user.install(
        "docker-credential-test",
        &format!("echo \"$1 $(cat)\" >> calls; echo '{answer}'"),
    );
}

#[test]
fn credentials_are_found_wherever_docker_or_podman_keep_them() {
    let registry = Registry::with_password();
    let host = registry.host.as_str();
    let empty_docker = (DOCKER, "{}".to_owned());
    let cases = [
        vec![(DOCKER, json!({"auths": {host: wrong(), format!("{host}/acme"): right()}}).to_string())],
        vec![(DOCKER, json!({"auths": {host: right(), "a.example": {"auth": "!!!"}}}).to_string())],
        vec![(DOCKER, auths(host, json!({"username": USER, "password": PASSWORD})))],
        vec![empty_docker.clone(), ("named.json", auths(host, right()))],
        vec![empty_docker, (PODMAN, auths(host, right()))],
        vec![(DOCKER, json!({"credsStore": "test", "auths": {host: {}}}).to_string())],
        vec![(
            DOCKER,
            json!({"credHelpers": {host: "test"}, "credsStore": "absent", "auths": {host: wrong()}}).to_string(),
        )],
        vec![
            (PODMAN, auths(host, json!({}))),
            (".config/containers/auth.json", format!("\u{feff}{}\r\n", auths(&format!("https://{host}/v1/"), right()))),
        ],
        vec![(DOCKER, String::new()), (".dockercfg", json!({host: right()}).to_string())],
    ];
    for (number, files) in cases.iter().enumerate() {
        let user = User::new().with("REGISTRY_AUTH_FILE", "named.json");
        install_helper(&user);
        files
            .iter()
            .for_each(|(path, content)| user.write(path, content));
        user.run(&format!(
            "build --push -v -t {}",
            registry.image(&number.to_string())
        ))
        .ok()
        .never_shows(PASSWORD)
        .never_shows(&basic(USER, PASSWORD));
        if user.path("calls").exists() {
            assert_eq!(user.read("calls"), format!("get {host}\n"));
        }
    }
}

#[test]
fn a_refusal_names_the_file_and_key_or_the_files_searched() {
    let (user, registry) = (User::new(), Registry::with_password());
    let (host, pull) = (&registry.host, format!("pull {}", registry.image("v1")));
    user.run(&pull)
        .fails("missing or not permitted")
        .tells(PODMAN)
        .tells(DOCKER)
        .tells(&format!("bundle login {host}"));
    user.write(DOCKER, auths(host, wrong()));
    user.run(&format!("{pull} -v"))
        .fails(&format!(
            "the key `{host}` in {}",
            user.path(DOCKER).display()
        ))
        .never_shows("wrong-password");

    user.write(DOCKER, auths(host, right()));
    user.publish(&registry.image("v1"));
    user.write("only.json", "{}");
    user.run(&format!("{pull} --authfile only.json"))
        .fails("are in only.json;");
    user.run(&format!("{pull} --authfile absent.json"))
        .fails("absent.json does not exist");
    user.run(&format!(
        "{pull} --authfile only.json --creds {host}={USER}:{PASSWORD}"
    ))
    .ok();
    user.run(&format!("{pull} --creds {USER}:{PASSWORD}"))
        .fails("HOST=USER:PASSWORD")
        .never_shows(PASSWORD);
    user.write(DOCKER, format!("{{\n\"auths\": {PASSWORD}}}"));
    user.run(&pull)
        .fails("config.json:2: ")
        .never_shows(PASSWORD);
}

#[test]
fn a_helper_that_misses_fails_or_hangs_is_passed_over() {
    let (user, registry) = (User::new(), Registry::with_password());
    user.install(
        "docker-credential-misses",
        "echo credentials not found in native keychain; exit 1",
    );
    user.install(
        "docker-credential-fails",
        "echo leaked-secret; echo leaked-secret >&2; exit 1",
    );
    user.install("docker-credential-hangs", "exec sleep 20");
    let push = format!("build --push -t {} --stall-timeout 2", registry.image("v1"));
    for (helper, told) in [
        ("misses", "Pushed"),
        ("fails", "docker-credential-fails failed"),
        ("hangs", "gave no answer"),
        ("absent", "cannot be started"),
    ] {
        user.write(
            DOCKER,
            json!({"credsStore": helper, "auths": {&registry.host: right()}}).to_string(),
        );
        user.run(&push)
            .ok()
            .tells(told)
            .never_shows("leaked-secret");
    }
    user.write(DOCKER, json!({"credsStore": "../bin/other"}).to_string());
    user.run(&push).fails("holds a path");
}

#[test]
fn login_checks_then_saves_privately_and_logout_removes() {
    let (user, registry) = (User::new(), Registry::with_password());
    let (host, image) = (&registry.host, registry.image("v1"));
    let login = format!("login {host} -u {USER} --password-stdin");
    let others = json!({"auths": {"a.example": wrong()}, "psFormat": "table"});
    user.write(DOCKER, others.to_string());
    user.run_with_input(&login, "wrong-password\n")
        .fails("nothing was saved")
        .never_shows("wrong-password");
    user.run(&format!("login {host}")).fails("--password-stdin");
    user.run_with_input(&login, &format!("{PASSWORD}\r\n"))
        .ok()
        .tells(DOCKER)
        .never_shows(PASSWORD);
    #[cfg(unix)]
    assert_eq!(
        std::os::unix::fs::MetadataExt::mode(&user.path(DOCKER).metadata().unwrap()) & 0o777,
        0o600
    );
    user.publish(&image);
    user.skopeo(&format!("inspect --tls-verify=false docker://{image}"))
        .ok();

    // A stale entry earlier in the search would hide a new one in Docker's file.
    user.write(PODMAN, auths(host, wrong()));
    user.run_with_input(&login, PASSWORD).ok().tells(PODMAN);
    user.run(&format!("pull {image}")).ok();
    assert_eq!(
        user.run(&format!("logout {host} -o json")).ok().json()["removed_from"]
            .as_array()
            .unwrap()
            .len(),
        2
    );
    assert_eq!(
        serde_json::from_str::<Value>(&user.read(DOCKER)).unwrap(),
        others
    );
    user.run(&format!("validate {image}"))
        .fails("no credentials");
}

#[test]
fn login_and_logout_go_through_a_configured_helper() {
    let (user, registry) = (User::new(), Registry::with_password());
    install_helper(&user);
    user.write(DOCKER, r#"{"credsStore": "test"}"#);
    user.run_with_input(
        &format!(
            "login http://{}/v2/ -u {USER} --password-stdin",
            registry.host
        ),
        PASSWORD,
    )
    .ok();
    user.run(&format!("logout {}", registry.host)).ok();
    let calls = user.read("calls");
    assert!(
        calls.starts_with("store {")
            && calls.contains(PASSWORD)
            && calls.ends_with(&format!("erase {}\n", registry.host)),
        "{calls}"
    );
    assert_eq!(user.read(DOCKER), r#"{"credsStore": "test"}"#);
}

#[test]
fn a_password_that_expires_is_looked_up_again() {
    let (user, registry) = (User::new(), Registry::with_password());
    let answers =
        ["expired-password", PASSWORD].map(|secret| json!({"Username": USER, "Secret": secret}));
    user.install(
        "docker-credential-test",
        &format!(
            "if [ -e asked ]; then echo '{}'; else touch asked; echo '{}'; fi",
            answers[1], answers[0]
        ),
    );
    user.write(DOCKER, r#"{"credsStore": "test"}"#);
    user.publish(&registry.image("v1"));
}
