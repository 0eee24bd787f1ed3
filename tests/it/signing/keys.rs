//! Key files and their passwords.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::signer;
use crate::support::User;

const SIGN: &str = "sign oci:out --identity registry.example/widget:v1 --key";

fn signer_with_image() -> User {
    let user = signer();
    user.run("build --to oci:out").ok();
    user
}

#[test]
fn a_private_key_is_for_its_owner_alone_and_is_never_written_over() {
    let user = signer();
    let key = user.read("cosign.key");

    user.shell("ls -l cosign.key").prints("-rw-------");
    user.run("keygen").fails("cosign.key exists");
    assert_eq!(user.read("cosign.key"), key);
}

#[test]
fn a_password_is_needed_and_never_shown() {
    User::new().run("keygen").fails("OLM_BUNDLE_KEY_PASSWORD");

    let user = signer_with_image().with("OLM_BUNDLE_KEY_PASSWORD", "guesswork");
    user.run(&format!("{SIGN} cosign.key -v"))
        .fails("password is wrong")
        .never_shows("guesswork");
}

#[test]
fn keys_may_come_from_variables_or_have_been_saved_on_windows() {
    let user = signer_with_image();
    let public = user.read("cosign.pub");
    user.write(
        "windows.pub",
        format!("\u{feff}{}", public.replace('\n', "\r\n")),
    );
    let private = user.read("cosign.key");
    let user = user.with("KEY", private).with("PUBLIC", public);

    user.run(&format!("{SIGN} env://KEY")).ok();

    user.run("verify oci:out --key env://PUBLIC").ok();
    user.run("verify oci:out --key windows.pub").ok();
    user.run("verify oci:out --key env://UNSET")
        .fails("not set");
}

#[test]
fn a_private_key_in_the_wrong_place_is_not_shown() {
    let user = signer_with_image();
    let key = user.read("cosign.key");
    let secret = key.lines().nth(2).unwrap();

    user.run("verify oci:out --key cosign.key")
        .fails("not a public key")
        .never_shows(secret);
    user.run_words(&["sign", "oci:out", "--key", &key])
        .fails("in place of its name")
        .never_shows(secret);
}

#[test]
fn a_key_file_cannot_ask_for_any_amount_of_work() {
    let user = signer_with_image();
    let key = user.read("cosign.key");
    let lines: Vec<&str> = key.lines().collect();
    let body = BASE64_STANDARD.decode(lines[1..lines.len() - 1].concat());
    let content: Value = serde_json::from_slice(&body.unwrap()).unwrap();

    for parameter in ["N", "r", "p"] {
        let mut absurd = content.clone();
        absurd["kdf"]["params"][parameter] = json!(1_u64 << 40);
        let body = BASE64_STANDARD.encode(absurd.to_string());
        user.write(
            "absurd.key",
            [lines[0], &body, lines[lines.len() - 1]].join("\n"),
        );

        user.run(&format!("{SIGN} absurd.key"))
            .fails("settings that cosign does not use");
    }
}

#[test]
fn what_only_cosign_does_is_refused_by_name() {
    let user = signer_with_image();

    for (command, words) in [
        ("sign oci:out", "keyless"),
        ("verify oci:out", "keyless"),
        ("sign oci:out --key awskms:///alias/ours", "awskms"),
        ("verify oci:out --key pkcs11:token=ours", "pkcs11"),
        (
            "sign oci:out --key cosign.key --tlog-upload",
            "transparency log",
        ),
    ] {
        user.run(command).fails(words).tells("cosign");
    }
}
