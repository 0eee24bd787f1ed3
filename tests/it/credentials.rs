//! Credential files, helpers, `login` and `logout`, against a registry with a password file.

use serde_json::{Value, json};

use crate::support::registry::{PASSWORD, Registry, USER};
use crate::support::tokens::basic;
use crate::support::{Run, User};

pub(crate) const DOCKER: &str = ".docker/config.json";
const PODMAN: &str = "run/containers/auth.json";

/// A Docker configuration that leaves every login to `docker-credential-test`.
pub(crate) const USES_HELPER: &str = r#"{"credsStore": "test"}"#;

/// A credential file with one entry.
pub(crate) fn auths(key: &str, entry: Value) -> String {
    json!({"auths": {key: entry}}).to_string()
}

/// An entry that the registry accepts.
pub(crate) fn right() -> Value {
    json!({"auth": basic(USER, PASSWORD)})
}

fn wrong() -> Value {
    json!({"auth": basic(USER, "wrong-password")})
}

/// A user whose helper knows the login, and logs its calls in the file `calls`.
fn user_with_helper() -> User {
    let user = User::new();
    let answer = json!({"Username": USER, "Secret": PASSWORD});
    let script = format!(r#"echo "$1 $(cat)" >> calls; echo '{answer}'"#);
    user.install("docker-credential-test", &script);
    user
}

/// Writes the files for a new user, who must then be able to push without showing the secret.
#[track_caller]
fn assert_login_is_found(registry: &Registry, files: &[(&str, &str)]) {
    let user = user_with_helper().with("REGISTRY_AUTH_FILE", "named.json");
    for (path, content) in files {
        user.write(path, content);
    }

    user.run(&format!("build --push -v -t {}", registry.image("v1")))
        .ok()
        .never_shows(PASSWORD)
        .never_shows(&basic(USER, PASSWORD));

    if user.path("calls").exists() {
        assert_eq!(user.read("calls"), format!("get {}\n", registry.host));
    }
}

#[test]
fn a_key_with_a_namespace_wins_over_the_bare_host() {
    let registry = Registry::with_password();
    let host = &registry.host;
    let config = json!({"auths": {host: wrong(), format!("{host}/acme"): right()}});

    assert_login_is_found(&registry, &[(DOCKER, &config.to_string())]);
}

#[test]
fn a_malformed_entry_for_another_host_does_no_harm() {
    let registry = Registry::with_password();
    let config = json!({"auths": {&registry.host: right(), "a.example": {"auth": "!!!"}}});

    assert_login_is_found(&registry, &[(DOCKER, &config.to_string())]);
}

#[test]
fn an_entry_may_spell_out_its_username_and_password() {
    let registry = Registry::with_password();
    let entry = json!({"username": USER, "password": PASSWORD});

    assert_login_is_found(&registry, &[(DOCKER, &auths(&registry.host, entry))]);
}

#[test]
fn the_file_that_the_environment_names_is_searched() {
    let registry = Registry::with_password();
    let login = auths(&registry.host, right());

    assert_login_is_found(&registry, &[(DOCKER, "{}"), ("named.json", &login)]);
}

#[test]
fn podmans_file_is_searched() {
    let registry = Registry::with_password();
    let login = auths(&registry.host, right());

    assert_login_is_found(&registry, &[(DOCKER, "{}"), (PODMAN, &login)]);
}

#[test]
fn the_default_helper_is_asked() {
    let registry = Registry::with_password();
    let config = json!({"credsStore": "test", "auths": {&registry.host: {}}});

    assert_login_is_found(&registry, &[(DOCKER, &config.to_string())]);
}

#[test]
fn a_hosts_own_helper_wins_over_the_default_helper_and_the_entry() {
    let registry = Registry::with_password();
    let config = json!({
        "credHelpers": {&registry.host: "test"},
        "credsStore": "absent",
        "auths": {&registry.host: wrong()},
    });

    assert_login_is_found(&registry, &[(DOCKER, &config.to_string())]);
}

#[test]
fn an_empty_entry_gives_way_to_a_url_key_in_a_file_saved_on_windows() {
    let registry = Registry::with_password();
    let empty = auths(&registry.host, json!({}));
    let by_url = auths(&format!("https://{}/v1/", registry.host), right());
    let saved = format!("\u{feff}{by_url}\r\n");

    assert_login_is_found(
        &registry,
        &[(PODMAN, &empty), (".config/containers/auth.json", &saved)],
    );
}

#[test]
fn an_empty_file_gives_way_to_dockers_legacy_file() {
    let registry = Registry::with_password();
    let legacy = json!({&registry.host: right()}).to_string();

    assert_login_is_found(&registry, &[(DOCKER, ""), (".dockercfg", &legacy)]);
}

#[test]
fn a_refusal_without_a_login_names_the_files_searched() {
    let user = User::new();
    let registry = Registry::with_password();

    user.run(&format!("pull {}", registry.image("v1")))
        .fails("missing or not permitted")
        .tells(PODMAN)
        .tells(DOCKER)
        .tells(&format!("bundle login {}", registry.host));
}

#[test]
fn a_refused_login_is_named_by_its_file_and_key() {
    let user = User::new();
    let registry = Registry::with_password();
    let host = &registry.host;
    user.write(DOCKER, auths(host, wrong()));

    let file = user.path(DOCKER);
    user.run(&format!("pull {} -v", registry.image("v1")))
        .fails(&format!("the key `{host}` in {}", file.display()))
        .never_shows("wrong-password");
}

/// A user who has logged in and pushed `v1`.
fn user_who_published(registry: &Registry) -> User {
    let user = User::new();
    user.write(DOCKER, auths(&registry.host, right()));
    user.publish(&registry.image("v1"));
    user
}

#[test]
fn an_authfile_is_the_only_file_searched() {
    let registry = Registry::with_password();
    let user = user_who_published(&registry);
    let pull = format!("pull {}", registry.image("v1"));
    user.write("only.json", "{}");

    user.run(&format!("{pull} --authfile only.json"))
        .fails("are in only.json;");
    user.run(&format!("{pull} --authfile absent.json"))
        .fails("absent.json does not exist");
}

#[test]
fn a_login_on_the_command_line_must_name_its_host() {
    let registry = Registry::with_password();
    let user = user_who_published(&registry);
    let pull = format!("pull {}", registry.image("v1"));
    user.write("only.json", "{}");

    let creds = format!("{}={USER}:{PASSWORD}", registry.host);
    user.run(&format!("{pull} --authfile only.json --creds {creds}"))
        .ok();

    user.run(&format!("{pull} --creds {USER}:{PASSWORD}"))
        .fails("HOST=USER:PASSWORD")
        .never_shows(PASSWORD);
}

#[test]
fn a_malformed_file_is_named_with_its_line_and_not_quoted() {
    let registry = Registry::with_password();
    let user = user_who_published(&registry);
    user.write(DOCKER, format!("{{\n\"auths\": {PASSWORD}}}"));

    user.run(&format!("pull {}", registry.image("v1")))
        .fails("config.json:2: ")
        .never_shows(PASSWORD);
}

#[test]
fn a_helper_that_misses_fails_or_hangs_is_passed_over() {
    let user = User::new();
    let registry = Registry::with_password();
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
        let config = json!({"credsStore": helper, "auths": {&registry.host: right()}});
        user.write(DOCKER, config.to_string());

        user.run(&push)
            .ok()
            .tells(told)
            .never_shows("leaked-secret");
    }
}

#[test]
fn a_helper_whose_name_is_a_path_is_refused() {
    let user = User::new();
    let registry = Registry::with_password();
    user.write(DOCKER, r#"{"credsStore": "../bin/other"}"#);

    user.run(&format!("build --push -t {}", registry.image("v1")))
        .fails("holds a path");
}

#[test]
fn a_password_that_expires_is_looked_up_again() {
    let user = User::new();
    let registry = Registry::with_password();
    let expired = json!({"Username": USER, "Secret": "expired-password"});
    let fresh = json!({"Username": USER, "Secret": PASSWORD});
    let script =
        format!("if [ -e asked ]; then echo '{fresh}'; else touch asked; echo '{expired}'; fi");
    user.install("docker-credential-test", &script);
    user.write(DOCKER, USES_HELPER);

    user.publish(&registry.image("v1"));
}

fn log_in(user: &User, registry: &str, typed: &str) -> Run {
    let command = format!("login {registry} -u {USER} --password-stdin");
    user.run_with_input(&command, typed)
}

/// What Docker's file holds that is none of this registry's business.
fn other_settings() -> Value {
    json!({"auths": {"a.example": wrong()}, "psFormat": "table"})
}

#[test]
fn login_saves_nothing_without_the_right_password() {
    let user = User::new();
    let registry = Registry::with_password();
    user.write(DOCKER, other_settings().to_string());

    log_in(&user, &registry.host, "wrong-password\n")
        .fails("nothing was saved")
        .never_shows("wrong-password");
    user.run(&format!("login {}", registry.host))
        .fails("--password-stdin");

    assert_eq!(user.read(DOCKER), other_settings().to_string());
}

#[test]
fn login_saves_privately_in_a_form_that_skopeo_reads() {
    let user = User::new();
    let registry = Registry::with_password();
    user.write(DOCKER, other_settings().to_string());

    log_in(&user, &registry.host, &format!("{PASSWORD}\r\n"))
        .ok()
        .tells(DOCKER)
        .never_shows(PASSWORD);

    #[cfg(unix)]
    {
        use std::os::unix::fs::MetadataExt;

        let mode = user.path(DOCKER).metadata().unwrap().mode();
        assert_eq!(mode & 0o777, 0o600);
    }

    let image = registry.image("v1");
    user.publish(&image);
    user.skopeo(&format!("inspect --tls-verify=false docker://{image}"))
        .ok();
}

#[test]
fn login_replaces_a_stale_entry_and_logout_removes_every_entry() {
    let user = User::new();
    let registry = Registry::with_password();
    let host = &registry.host;
    let image = registry.image("v1");
    user.write(DOCKER, other_settings().to_string());
    log_in(&user, host, PASSWORD).ok();
    user.publish(&image);

    // A stale entry earlier in the search would hide a new one in Docker's file.
    user.write(PODMAN, auths(host, wrong()));
    log_in(&user, host, PASSWORD).ok().tells(PODMAN);
    user.run(&format!("pull {image}")).ok();

    let report = user.run(&format!("logout {host} -o json")).ok().json();
    assert_eq!(report["removed_from"].as_array().unwrap().len(), 2);

    let left: Value = serde_json::from_str(&user.read(DOCKER)).unwrap();
    assert_eq!(left, other_settings());
    user.run(&format!("validate {image}"))
        .fails("no credentials");
}

#[test]
fn login_and_logout_go_through_a_configured_helper() {
    let user = user_with_helper();
    let registry = Registry::with_password();
    let host = &registry.host;
    user.write(DOCKER, USES_HELPER);

    log_in(&user, &format!("http://{host}/v2/"), PASSWORD).ok();
    user.run(&format!("logout {host}")).ok();

    let calls = user.read("calls");
    assert!(calls.starts_with("store {"), "{calls}");
    assert!(calls.contains(PASSWORD), "{calls}");
    assert!(calls.ends_with(&format!("erase {host}\n")), "{calls}");
    assert_eq!(user.read(DOCKER), USES_HELPER);
}

#[test]
fn the_variable_comes_between_podmans_files_and_dockers() {
    let registry = Registry::with_password();
    let host = &registry.host;
    let user = User::new().with("DOCKER_AUTH_CONFIG", auths(host, right()));

    user.write(DOCKER, auths(host, wrong()));
    user.publish(&registry.image("v1"));

    user.write(PODMAN, auths(host, wrong()));
    user.run(&format!("pull {}", registry.image("v1")))
        .fails(PODMAN);
}

#[test]
fn a_malformed_variable_is_passed_over_and_not_quoted() {
    let registry = Registry::with_password();
    let user = user_who_published(&registry).with("DOCKER_AUTH_CONFIG", "{auths: hunter2}");

    user.run(&format!("pull {}", registry.image("v1")))
        .ok()
        .tells("DOCKER_AUTH_CONFIG:1: ")
        .never_shows("hunter2");
}

#[test]
fn login_and_logout_warn_of_the_variable_that_they_cannot_change() {
    let registry = Registry::with_password();
    let host = &registry.host;
    let user = User::new().with("DOCKER_AUTH_CONFIG", auths(host, wrong()));

    log_in(&user, host, PASSWORD).ok().tells("stays in use");
    user.run(&format!("logout {host}"))
        .ok()
        .tells("stays in use");
}

fn name_helpers(user: &User, helpers: &str) {
    let path = ".config/containers/registries.conf.d/helpers.conf";
    user.write(path, format!("credential-helpers = {helpers}"));
}

#[test]
fn registries_conf_orders_helpers_and_files() {
    let user = user_with_helper();
    let registry = Registry::with_password();
    let push = format!("build --push -t {}", registry.image("v1"));
    user.write(DOCKER, auths(&registry.host, wrong()));

    name_helpers(&user, "['containers-auth.json', 'test']");
    user.run(&push).fails(DOCKER);

    name_helpers(&user, "['test', 'containers-auth.json']");
    user.run(&push).ok();
    user.run(&format!("{push} --authfile {DOCKER}"))
        .fails(DOCKER);

    user.write(DOCKER, auths(&registry.host, right()));
    name_helpers(&user, "['absent']");
    user.run(&push).fails("are in docker-credential-absent;");
}

#[test]
fn login_and_logout_go_through_the_helper_of_registries_conf() {
    let user = user_with_helper();
    let registry = Registry::with_password();
    let host = &registry.host;
    name_helpers(&user, "['test']");

    log_in(&user, host, PASSWORD).ok();
    user.run(&format!("logout {host}")).ok();

    let calls = user.read("calls");
    assert!(calls.starts_with("store {"), "{calls}");
    assert!(calls.ends_with(&format!("erase {host}\n")), "{calls}");
    assert!(!user.path(DOCKER).exists());
}

#[test]
fn a_file_that_cannot_be_looked_at_is_not_taken_for_absent() {
    let registry = Registry::with_password();
    let user = user_who_published(&registry);
    let pull = format!("pull {}", registry.image("v1"));
    user.make_unreadable("run/containers");

    user.run(&pull)
        .ok()
        .tells(PODMAN)
        .tells("any login there is passed over");
    user.run(&format!("{pull} --authfile {PODMAN}"))
        .fails(&format!("cannot read {PODMAN}"));
}
