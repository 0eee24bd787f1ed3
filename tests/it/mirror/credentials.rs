//! A mirror's logins, for its source and for its target.

use serde_json::json;

use crate::credentials::auths;
use crate::support::User;
use crate::support::operator::image_at;
use crate::support::registry::{PASSWORD, Registry, USER};

#[test]
fn each_side_has_its_own_credentials() {
    let user = User::new();
    let source = Registry::plain();
    let target = Registry::with_password();
    image_at(&source.image("v1"), "one");
    let login = json!({"username": USER, "password": PASSWORD});
    user.write("auth.json", auths(&target.host, login));
    let command = format!("mirror {} --to {}", source.image("v1"), target.host);

    user.run(&format!("{command} --src-authfile auth.json"))
        .fails("not permitted");
    user.run(&format!("{command} --dest-authfile auth.json"))
        .ok()
        .never_shows(PASSWORD);
}
