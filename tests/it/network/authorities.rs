//! The ways in which a user says whom to trust, other than `certs.d`.

use super::{CONF, INSECURE_ENTRY, push, serving};
use crate::support::pki::{self, Authority};
use crate::support::{ANNOTATIONS, User};

#[test]
fn a_private_authority_is_trusted_only_when_given() {
    let user = User::new();
    let authority = Authority::new();
    let registry = serving(&authority.issue("127.0.0.1"));
    user.write("ca.pem", authority.certificate.replace('\n', "\r\n"));
    user.write("other.pem", Authority::new().certificate);

    push(&user, &registry, "")
        .fails("an authority that is not trusted")
        .tells("--ca-file");
    push(&user, &registry, "--ca-file other.pem").fails("127.0.0.1");
    push(&user, &registry, &format!("--ca-file {ANNOTATIONS}")).fails("holds no whole certificate");
    push(&user, &registry, "--use-http").exits(2);

    push(&user, &registry, "--ca-file ca.pem").ok();
}

#[test]
fn an_authority_is_read_however_its_file_was_saved() {
    let user = User::new();
    let authority = Authority::new();
    let registry = serving(&authority.issue("127.0.0.1"));
    let own = &authority.certificate;
    let other = Authority::new().certificate;

    let der = pki::to_der(own);
    let joined_with_byte_order_marks = format!("\u{feff}{other}\u{feff}{own}");
    let joined_without_a_line_break = format!("{}{own}", other.trim_end());
    let indented_in_yaml = format!("ca: |\n  {}", own.replace('\n', "\n  "));
    let after_a_latin_1_comment = [b"# Soci\xe9t\xe9\n", own.as_bytes()].concat();
    let after_a_damaged_block = format!("{}{own}", other.replacen("MII", "M!I", 1));
    let utf_16 = own.encode_utf16().flat_map(u16::to_le_bytes).collect();

    for saved in [
        der,
        joined_with_byte_order_marks.into_bytes(),
        joined_without_a_line_break.into_bytes(),
        indented_in_yaml.into_bytes(),
        after_a_latin_1_comment,
        after_a_damaged_block.into_bytes(),
        utf_16,
    ] {
        user.write("saved.cer", saved);
        push(&user, &registry, "--ca-file saved.cer").ok();
    }
}

#[test]
fn an_authority_may_come_from_the_environment() {
    let authority = Authority::new();
    let registry = serving(&authority.issue("127.0.0.1"));
    let user = User::new();
    let file = user.path("ca.pem");
    user.write(&file, authority.certificate.replace('\n', "\r\n"));

    let user = user.with("SSL_CERT_FILE", file);
    push(&user, &registry, "").ok();
}

#[test]
fn a_flag_or_registries_conf_turns_verification_off() {
    let user = User::new();
    let registry = serving(&Authority::new().issue("127.0.0.1"));

    push(&user, &registry, "--skip-tls-verify").ok();

    user.write(CONF, INSECURE_ENTRY.replace("$HOST", &registry.host));
    push(&user, &registry, "").ok();
}
