//! Each public item, as a program uses it. Released items stay here for good.

use std::panic::{RefUnwindSafe, UnwindSafe};

use olm_bundle::{Bundle, Client, Error, ErrorKind, Image, Reference, Report, Severity, Validator};

use crate::support::pki::Authority;
use crate::support::registry::Registry;
use crate::support::{CSV, User, tree};

// The compiler checks these: a type that loses one of its bounds breaks programs.
const _: () = {
    const fn crosses_threads<T: Send + Sync + 'static>() {}
    crosses_threads::<Bundle>();
    crosses_threads::<Client>();
    crosses_threads::<Error>();
    crosses_threads::<Image>();
    crosses_threads::<Report>();
    crosses_threads::<Validator>();

    const fn outlives_a_caught_panic<T: UnwindSafe + RefUnwindSafe>() {}
    outlives_a_caught_panic::<Error>();
    outlives_a_caught_panic::<Report>();
    outlives_a_caught_panic::<Validator>();
};

fn user_with_one_fault() -> User {
    let user = User::new();
    user.edit(CSV, "minKubeVersion: 1.21.0", "minKubeVersion: soon");
    user
}

#[test]
fn a_bundle_describes_itself() {
    let bundle = Bundle::from_dir(User::new().path("bundle")).unwrap();

    assert_eq!(bundle.package(), Some("widget-operator"));
    assert_eq!(bundle.name(), Some("widget-operator.v1.2.0"));
    assert_eq!(bundle.version(), Some("1.2.0"));
    assert_eq!(bundle.channels(), ["stable"]);
}

#[test]
fn a_finding_has_its_rule_place_and_remedy() {
    let user = user_with_one_fault();
    let report = Validator::new().validate(&Bundle::from_dir(user.path("bundle")).unwrap());
    assert!(!report.passed());
    assert_eq!(report.not_run().next(), None);

    let [finding] = report.findings() else {
        panic!("{report:?}")
    };
    assert_eq!(finding.rule(), "csv/min-kube-version-invalid");
    assert_eq!(finding.severity(), Severity::Error);
    assert!(finding.message().contains("`soon`"));
    assert!(finding.help().contains("1.30.0"));

    let location = finding.location().unwrap();
    assert_eq!(location.file(), CSV.trim_start_matches("bundle/"));
    assert_eq!(location.line(), 23);
    assert_eq!(location.column(), 19);
}

#[test]
fn files_in_memory_are_the_same_bundle_as_their_directory() {
    let user = user_with_one_fault();
    let from_disk = Bundle::from_dir(user.path("bundle")).unwrap();
    let files = tree(&user.path("bundle"))
        .into_iter()
        .map(|(path, bytes)| (path.to_string_lossy().replace('\\', "/"), bytes));
    let from_memory = Bundle::from_files(files).unwrap();

    let report = Validator::new()
        .operator_sdk_profile()
        .validate(&from_memory);
    assert_eq!(report, Validator::new().validate(&from_disk));

    let upgrade = Validator::new().validate_upgrade(&from_disk, &from_memory);
    assert_eq!(upgrade.findings()[0].rule(), "upgrade/version-not-rising");

    from_memory.write_to(user.path("written")).unwrap();
    assert_eq!(tree(&user.path("written")), tree(&user.path("bundle")));
}

#[test]
fn errors_have_a_kind() {
    let absent = Bundle::from_dir("no/such/directory").unwrap_err();
    assert_eq!(absent.kind(), ErrorKind::NotFound);

    let outside = Bundle::from_files([("../outside", "")]).unwrap_err();
    assert_eq!(outside.kind(), ErrorKind::InvalidInput);

    let malformed = "Not A Name".parse::<Reference>().unwrap_err();
    assert_eq!(malformed.kind(), ErrorKind::InvalidInput);
}

#[test]
fn an_error_keeps_its_source() {
    let absent = Bundle::from_dir("no/such/directory").unwrap_err();

    let source = std::error::Error::source(&absent).unwrap();
    let cause = source.downcast_ref::<std::io::Error>().unwrap();
    assert_eq!(cause.kind(), std::io::ErrorKind::NotFound);
}

#[test]
fn a_program_is_told_of_a_limit_and_not_of_its_flag() {
    let too_deep = Bundle::from_files([("manifests/a", "[".repeat(1000))]).unwrap_err();

    assert_eq!(too_deep.kind(), ErrorKind::Limit);
    assert!(!too_deep.to_string().contains("--"), "{too_deep}");
}

#[test]
fn rules_describe_themselves() {
    let rule = olm_bundle::rules()
        .find(|rule| rule.id() == "csv/examples-missing")
        .unwrap();

    assert_eq!(rule.severity(), Severity::Warning);
    assert!(rule.summary().contains("example"));
    assert!(rule.reason().ends_with('.'));
}

#[test]
fn a_client_pushes_and_pulls_from_a_spawned_task() {
    let user = User::new();
    let image = Image::build(&Bundle::from_dir(user.path("bundle")).unwrap()).unwrap();
    assert_eq!(image.digest(), user.run("build --to oci:out").digest());

    let registry = Registry::plain();
    let reference: Reference = registry.image("v1").parse().unwrap();
    user.write("ca.pem", Authority::new().certificate);
    let client = Client::new()
        .use_http()
        .skip_tls_verify()
        .ca_file(user.path("ca.pem"))
        .auth_file(user.path("auth.json"));

    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()
        .unwrap();
    let task = runtime.spawn(async move {
        let before = client.pull(&reference).await.unwrap_err();
        assert_eq!(before.kind(), ErrorKind::NotFound);

        client.push(&image, &reference).await?;
        client.pull(&reference).await
    });

    let pulled = runtime.block_on(task).unwrap().unwrap();
    assert!(Validator::new().validate(&pulled).passed());
}
