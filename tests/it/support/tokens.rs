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

fn answer(request: &Message, header: &Value, signer: &EcdsaKeyPair) -> Message {
    let refresh_token = request.parameters("refresh_token").pop();
    let is_known = match (request.header("authorization"), &refresh_token) {
        (None, None) => false,
        (Some(given), _)
            if [basic(USER, PASSWORD), basic("<token>", REFRESH_TOKEN)]
                .iter()
                .any(|known| given == format!("Basic {known}")) =>
        {
            true
        }
        (_, Some(token)) if token.starts_with(REFRESH_TOKEN) => true,
        _ => return reply(401).with_body(r#"{"details": "incorrect username or password"}"#),
    };
    let scopes = request.parameters("scope").join(" ");
    let grants = scopes
        .split(' ')
        .filter_map(|scope| scope.strip_prefix("repository:")?.split_once(':'))
        .map(|(name, actions)| {
            let allowed: Vec<_> = actions
                .split(',')
                .filter(|action| is_known || (*action == "pull" && name.starts_with("public/")))
                .collect();
            json!({"type": "repository", "name": name, "actions": allowed})
        });
    let now = SystemTime::now()
        .duration_since(UNIX_EPOCH)
        .unwrap()
        .as_secs();
    let claims = json!({"iss": "tests", "aud": "tests", "nbf": now - 60, "exp": now + 600, "access": grants.collect::<Vec<_>>()});
    let signed = [header, &claims]
        .map(|part| URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".");
    let signature = URL_SAFE_NO_PAD.encode(
        signer
            .sign(&SystemRandom::new(), signed.as_bytes())
            .unwrap(),
    );
    reply(200).with_body(json!({"token": format!("{signed}.{signature}")}).to_string())
}
