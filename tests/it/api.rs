//! Each public item, as a program uses it. Released items stay here for good.

use olm_bundle::{Bundle, Client, ErrorKind, Image, Reference, Severity, Validator};

use crate::support::registry::Registry;
use crate::support::{CSV, User, tree};

#[test]
fn validates_a_directory_and_the_same_files_from_memory() {
    let user = User::new();
    user.edit(CSV, "minKubeVersion: 1.21.0", "minKubeVersion: soon");
    let bundle = Bundle::from_dir(user.path("bundle")).unwrap();
    assert_eq!(
        (bundle.package(), bundle.name(), bundle.version()),
        (
            Some("widget-operator"),
            Some("widget-operator.v1.2.0"),
            Some("1.2.0")
        )
    );
    assert_eq!(bundle.channels(), ["stable"]);

    let report = Validator::new().validate(&bundle);
    let [finding] = report.findings() else {
        panic!("{report:?}")
    };
    let location = finding.location().unwrap();
    assert_eq!(
        (finding.rule(), finding.severity(), report.passed()),
        ("csv/min-kube-version-invalid", Severity::Error, false)
    );
    assert_eq!(
        (location.file(), location.line(), location.column()),
        (CSV.trim_start_matches("bundle/"), 23, 19)
    );
    assert!(
        finding.message().contains("`soon`")
            && finding.help().contains("1.30.0")
            && report.not_run().next().is_none()
    );

    let files = tree(&user.path("bundle"))
        .into_iter()
        .map(|(path, bytes)| (path.to_string_lossy().replace('\\', "/"), bytes));
    let from_memory = Bundle::from_files(files).unwrap();
    assert_eq!(
        Validator::new()
            .validate_upgrade(&bundle, &from_memory)
            .findings()[0]
            .rule(),
        "upgrade/version-not-rising"
    );
    assert_eq!(
        Validator::new()
            .operator_sdk_profile()
            .validate(&from_memory),
        report
    );
    from_memory.write_to(user.path("written")).unwrap();
    assert_eq!(tree(&user.path("written")), tree(&user.path("bundle")));
}

#[test]
fn errors_have_a_kind() {
    assert_eq!(
        Bundle::from_dir("no/such/directory").unwrap_err().kind(),
        ErrorKind::NotFound
    );
    assert_eq!(
        Bundle::from_files([("../outside", "")]).unwrap_err().kind(),
        ErrorKind::InvalidInput
    );
    assert_eq!(
        Bundle::from_files([("manifests/a", "[".repeat(1000))])
            .unwrap_err()
            .kind(),
        ErrorKind::Limit
    );
    assert_eq!(
        "Not A Name".parse::<Reference>().unwrap_err().kind(),
        ErrorKind::InvalidInput
    );
}

#[test]
fn rules_describe_themselves() {
    let rule = olm_bundle::rules()
        .find(|rule| rule.id() == "csv/examples-missing")
        .unwrap();
    assert!(
        rule.severity() == Severity::Warning
            && rule.summary().contains("example")
            && rule.reason().ends_with('.')
    );
}

#[test]
fn a_client_pushes_and_pulls_from_a_spawned_task() {
    let (user, registry) = (User::new(), Registry::plain());
    let image = Image::build(&Bundle::from_dir(user.path("bundle")).unwrap()).unwrap();
    assert_eq!(image.digest(), user.run("build --to oci:out").digest());
    let reference: Reference = registry.image("v1").parse().unwrap();
    user.write("ca.pem", crate::support::pki::Authority::new().certificate);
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
        assert_eq!(
            client.pull(&reference).await.unwrap_err().kind(),
            ErrorKind::NotFound
        );
        client.push(&image, &reference).await?;
        client.pull(&reference).await
    });
    assert!(
        Validator::new()
            .validate(&runtime.block_on(task).unwrap().unwrap())
            .passed()
    );
}

#[test]
fn values_can_cross_threads() {
    fn shared<T: Send + Sync + 'static>() -> &'static str {
        std::any::type_name::<T>()
    }
    let names = [
        shared::<Bundle>(),
        shared::<Validator>(),
        shared::<olm_bundle::Report>(),
        shared::<olm_bundle::Error>(),
        shared::<Client>(),
        shared::<Image>(),
    ];
    assert!(names.iter().all(|name| name.starts_with("olm_bundle::")));
}
