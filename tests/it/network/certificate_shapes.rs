//! Which certificates are accepted and which are refused. Each verdict is also Go's.

use rcgen::{
    BasicConstraints, CertificateParams, CustomExtension, ExtendedKeyUsagePurpose, GeneralSubtree,
    IsCa, KeyUsagePurpose, NameConstraints, date_time_ymd,
};

use super::{push, serving};
use crate::support::pki::{self, Authority, Identity};
use crate::support::{Run, User};

const UNTRUSTED: &str = "an authority that is not trusted";
const NO_AUTHORITY: &str = "its issuer is not allowed to sign certificates";

fn push_trusting(trusted: &str, server: &Identity) -> Run {
    let user = User::new();
    user.write("trusted.pem", trusted);
    push(&user, &serving(server), "--ca-file trusted.pem")
}

/// A server's certificate without the mark of a CA, and with it. The two must fare alike.
fn plain_and_marked(names: &[&str]) -> [CertificateParams; 2] {
    let plain = pki::parameters(names, false);
    let mut marked = plain.clone();
    marked.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
    [plain, marked]
}

fn authority_with(change: impl FnOnce(&mut CertificateParams)) -> Authority {
    let mut parameters = pki::parameters(&[], true);
    change(&mut parameters);
    Authority::with(parameters)
}

/// Pushes to a registry whose self-signed certificate the user trusts.
///
/// First it checks that a twin, which differs only in its key, does not stand in for it.
#[track_caller]
fn push_trusting_self_signed(parameters: &CertificateParams) -> Run {
    let user = User::new();
    let identity = pki::self_signed(parameters);
    let registry = serving(&identity);
    user.write("own.pem", &identity.certificate);
    user.write("twin.pem", pki::self_signed(parameters).certificate);

    push(&user, &registry, "--ca-file twin.pem").fails("certificate");
    push(&user, &registry, "--ca-file own.pem")
}

#[test]
fn a_self_signed_certificate_is_trusted_whether_or_not_it_is_an_authority() {
    for is_ca in [true, false] {
        let parameters = pki::parameters(&["127.0.0.1"], is_ca);

        push_trusting_self_signed(&parameters).ok();
    }
}

#[test]
fn a_self_signed_certificate_has_its_name_checked() {
    let parameters = pki::parameters(&["other.example"], true);

    push_trusting_self_signed(&parameters).fails("not valid for name");
}

#[test]
fn a_self_signed_certificate_has_its_dates_checked() {
    let mut parameters = pki::parameters(&["127.0.0.1"], true);
    parameters.not_after = rcgen::date_time_ymd(2001, 1, 1);

    push_trusting_self_signed(&parameters).fails("expired");
}

#[test]
fn an_issued_certificate_may_be_marked_as_an_authority() {
    let root = Authority::new();
    let intermediate = root.intermediate(pki::parameters(&[], true));

    for parameters in plain_and_marked(&["127.0.0.1"]) {
        push_trusting(&root.certificate, &root.sign(&parameters)).ok();
        push_trusting(&root.certificate, &intermediate.sign(&parameters)).ok();
    }
}

#[test]
fn an_issued_certificate_is_held_to_its_name_dates_and_purpose() {
    let root = Authority::new();
    let push_with = |parameters| push_trusting(&root.certificate, &root.sign(&parameters));

    for parameters in plain_and_marked(&["other.example"]) {
        push_with(parameters).fails("not valid for name");
    }
    for mut parameters in plain_and_marked(&["127.0.0.1"]) {
        parameters.not_after = date_time_ymd(2001, 1, 1);
        push_with(parameters).fails("expired at 2001-01-01");
    }
    for mut parameters in plain_and_marked(&["127.0.0.1"]) {
        parameters.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
        push_with(parameters.clone()).fails("not meant for TLS servers");

        parameters.extended_key_usages = vec![ExtendedKeyUsagePurpose::Any];
        push_with(parameters).ok();
    }
}

#[test]
fn an_issuer_with_the_right_name_and_another_key_is_refused() {
    for parameters in plain_and_marked(&["127.0.0.1"]) {
        let forged = Authority::new().sign(&parameters);

        push_trusting(&Authority::new().certificate, &forged).fails(UNTRUSTED);
    }
}

#[test]
fn a_marked_certificate_that_was_changed_after_it_was_signed_is_refused() {
    let root = Authority::new();
    let mut parameters = pki::parameters(&["127.0.0.1"], false);
    parameters.is_ca = IsCa::Ca(BasicConstraints::Constrained(7));
    let mut server = root.sign(&parameters);

    // The mark's last three bytes are the number of authorities that may stand below.
    let mark = [0x01, 0x01, 0xff, 0x02, 0x01, 7];
    let mut der = pki::to_der(&server.certificate);
    let position = der.windows(6).position(|bytes| bytes == mark).unwrap();
    der[position + 5] = 8;
    server.certificate = pki::to_pem(&der);

    push_trusting(&root.certificate, &server).fails(UNTRUSTED);
}

#[test]
fn an_authority_is_held_to_the_names_that_it_may_certify() {
    let root = authority_with(|parameters| {
        parameters.name_constraints = Some(NameConstraints {
            permitted_subtrees: vec![GeneralSubtree::DnsName("corp.example".to_owned())],
            excluded_subtrees: Vec::new(),
        });
    });

    for parameters in plain_and_marked(&["127.0.0.1", "a.corp.example"]) {
        push_trusting(&root.certificate, &root.sign(&parameters)).ok();
    }
    for parameters in plain_and_marked(&["127.0.0.1", "other.example"]) {
        push_trusting(&root.certificate, &root.sign(&parameters)).fails("may not certify");
    }
}

#[test]
fn a_trusted_authority_is_held_to_its_own_dates_and_purposes() {
    let expired = authority_with(|own| own.not_after = date_time_ymd(2001, 1, 1));
    let for_signatures = authority_with(|own| {
        own.key_usages = vec![KeyUsagePurpose::DigitalSignature];
    });
    let for_clients = authority_with(|own| {
        own.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
    });
    let otherwise_bound = authority_with(|own| {
        let mut extension = CustomExtension::from_oid_content(&[1, 2, 3, 4], vec![5, 0]);
        extension.set_criticality(true);
        own.custom_extensions.push(extension);
    });

    for (root, why) in [
        (otherwise_bound, "an unsupported critical extension"),
        (expired, "its issuer is expired"),
        (for_signatures, NO_AUTHORITY),
        (for_clients, "its issuer is not meant for TLS servers"),
    ] {
        push_trusting(&root.certificate, &root.issue("127.0.0.1")).fails(why);
    }
}

#[test]
fn a_trusted_authority_is_held_to_the_depth_that_it_allows() {
    let root = authority_with(|own| own.is_ca = IsCa::Ca(BasicConstraints::Constrained(0)));
    let intermediate = root.intermediate(pki::parameters(&[], true));

    push_trusting(&root.certificate, &root.issue("127.0.0.1")).ok();
    push_trusting(&root.certificate, &intermediate.issue("127.0.0.1"))
        .fails("so many authorities below it");
}

#[test]
fn a_servers_own_certificate_is_enough_to_trust_that_server_alone() {
    let root = Authority::new();
    let server = root.issue("127.0.0.1");

    push_trusting(&server.certificate, &server).ok();
    push_trusting(&server.certificate, &root.issue("127.0.0.1")).fails(UNTRUSTED);
}

#[test]
fn a_servers_certificate_vouches_for_nothing_that_it_signed() {
    let root = Authority::new();

    for is_ca in [IsCa::NoCa, IsCa::ExplicitNoCa] {
        let mut parameters = pki::parameters(&["other.example"], false);
        parameters.is_ca = is_ca;
        let other_server = root.intermediate(parameters);
        let signed = other_server.issue("127.0.0.1");

        push_trusting(&other_server.certificate, &signed).fails(NO_AUTHORITY);
        push_trusting(&root.certificate, &signed).fails(NO_AUTHORITY);
    }
}

#[test]
fn a_version_1_certificate_serves_only_with_the_check_off() {
    let user = User::new();
    let root = Authority::new();
    let registry = serving(&root.issue_version_1());
    user.write("ca.pem", &root.certificate);

    push(&user, &registry, "--ca-file ca.pem").fails("older than X.509 version 3");
    push(&user, &registry, "--skip-tls-verify").ok();
}
