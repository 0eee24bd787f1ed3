//! A token service whose tokens the real registry verifies.

use std::time::{SystemTime, UNIX_EPOCH};

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use ring::rand::SystemRandom;
use ring::signature::{ECDSA_P256_SHA256_FIXED_SIGNING, EcdsaKeyPair};
use serde_json::{Value, json};

use super::pki;
use super::proxy::{Message, Server, reply};
use super::registry::{PASSWORD, USER};

pub(crate) const REFRESH_TOKEN: &str = "a-refresh-token";

pub(crate) fn basic(user: &str, password: &str) -> String {
    STANDARD.encode(format!("{user}:{password}"))
}

/// The known user may do anything; others may pull from `public/`.
pub(crate) struct TokenService {
    pub(crate) server: Server,
    pub(crate) certificate: String,
}

impl TokenService {
    pub(crate) fn start() -> Self {
        Self::scripted(|request, answer| answer(request))
    }

    /// The script gets each request, and a function that answers one properly.
    pub(crate) fn scripted(
        script: impl Fn(Message, &dyn Fn(Message) -> Message) -> Message + Send + Sync + 'static,
    ) -> Self {
        let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
        let certificate = pki::parameters(&[], true).self_signed(&key).unwrap();
        let signer = EcdsaKeyPair::from_pkcs8(
            &ECDSA_P256_SHA256_FIXED_SIGNING,
            &key.serialize_der(),
            &SystemRandom::new(),
        )
        .unwrap();
        let header =
            json!({"typ": "JWT", "alg": "ES256", "x5c": [STANDARD.encode(certificate.der())]});

        let server = Server::start(move |request| {
            script(request, &|request| answer(&request, &header, &signer))
        });
        Self {
            server,
            certificate: certificate.pem(),
        }
    }

    pub(crate) fn realm(&self) -> String {
        format!("http://{}/token?tenant=tests", self.server.host)
    }
}

enum Caller {
    Anonymous,
    Known,
    Impostor,
}

fn answer(request: &Message, header: &Value, signer: &EcdsaKeyPair) -> Message {
    let caller = caller_of(request);
    if matches!(caller, Caller::Impostor) {
        return reply(401).with_body(r#"{"details": "incorrect username or password"}"#);
    }

    let scopes = request.parameters("scope").join(" ");
    let grants: Vec<Value> = scopes
        .split(' ')
        .filter_map(|scope| grant(scope, &caller))
        .collect();
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap()
        .as_secs();
    let claims = json!({
        "iss": "tests",
        "aud": "tests",
        "nbf": now - 60,
        "exp": now + 600,
        "access": grants,
    });

    let signed = [header, &claims]
        .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".");
    let signature = signer
        .sign(&SystemRandom::new(), signed.as_bytes())
        .unwrap();
    let token = format!("{signed}.{}", URL_SAFE_NO_PAD.encode(signature));
    reply(200).with_body(json!({"token": token}).to_string())
}

fn caller_of(request: &Message) -> Caller {
    let authorization = request.header("authorization");
    let refresh_token = request.parameters("refresh_token").pop();
    if authorization.is_none() && refresh_token.is_none() {
        return Caller::Anonymous;
    }

    let logins = [basic(USER, PASSWORD), basic("<token>", REFRESH_TOKEN)];
    let has_login = logins
        .iter()
        .any(|login| authorization == Some(&format!("Basic {login}")));
    let has_token = refresh_token.is_some_and(|token| token.starts_with(REFRESH_TOKEN));
    if has_login || has_token {
        Caller::Known
    } else {
        Caller::Impostor
    }
}

/// As much of a scope as the caller may have.
fn grant(scope: &str, caller: &Caller) -> Option<Value> {
    let (name, actions) = scope.strip_prefix("repository:")?.split_once(':')?;

    let mut allowed: Vec<&str> = actions.split(',').collect();
    if !matches!(caller, Caller::Known) {
        allowed.retain(|action| *action == "pull" && name.starts_with("public/"));
    }
    Some(json!({"type": "repository", "name": name, "actions": allowed}))
}
