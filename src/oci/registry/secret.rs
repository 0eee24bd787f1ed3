//! Passwords and tokens, and how they are kept out of everything that is shown.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::Mutex;

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

use crate::base::sync::lock;

/// Text that must reach no log, error or `Debug` output.
#[derive(Clone, PartialEq, Eq)]
pub(crate) struct Secret(String);

impl Secret {
    pub(crate) fn new(text: impl Into<String>) -> Self {
        Self(text.into())
    }

    pub(super) fn reveal(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("<secret>")
    }
}

/// What a user proves their identity with.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Credential {
    Password {
        user: String,
        password: Secret,
    },
    /// A refresh token, to be exchanged at the token service.
    IdentityToken(Secret),
    /// A bearer token, to be sent as it is.
    RegistryToken(Secret),
}

impl Credential {
    pub(super) fn secret(&self) -> &Secret {
        match self {
            Self::Password { password, .. } => password,
            Self::IdentityToken(token) | Self::RegistryToken(token) => token,
        }
    }

    /// The `Authorization` header, unless the credential must first be exchanged for a token.
    pub(super) fn header(&self) -> Option<Secret> {
        match self {
            Self::Password { user, password } => Some(basic_header(user, password)),
            Self::RegistryToken(token) => Some(bearer_header(token.reveal())),
            Self::IdentityToken(_) => None,
        }
    }
}

/// The user name by which Docker marks a password as an identity token.
pub(super) const IDENTITY_TOKEN_USER: &str = "<token>";

pub(super) fn basic_header(user: &str, password: &Secret) -> Secret {
    let encoded = STANDARD.encode(format!("{user}:{}", password.reveal()));
    Secret::new(format!("Basic {encoded}"))
}

pub(super) fn bearer_header(token: &str) -> Secret {
    Secret::new(format!("Bearer {token}"))
}

/// Every secret that was sent, in case a server repeats one.
#[derive(Default)]
pub(super) struct KnownSecrets(Mutex<BTreeSet<String>>);

impl KnownSecrets {
    pub(super) fn add(&self, secret: &str) {
        // Hiding a very short one would garble messages, and so give it away.
        if secret.len() > 3 {
            lock(&self.0).insert(secret.to_owned());
        }
    }

    pub(super) fn redact(&self, text: &str) -> String {
        let mut text = text.to_owned();
        for secret in lock(&self.0).iter() {
            text = text.replace(secret, "<secret>");
        }
        text
    }
}
