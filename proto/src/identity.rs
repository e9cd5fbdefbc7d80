//! A coordinator's secrets: the key behind its certificate, and the token that it asks for.

use std::io::ErrorKind;
use std::path::Path;

use anyhow::{Context, Result, anyhow};
use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use ring::rand::{SystemRandom, generate};
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use tonic::service::Interceptor;
use tonic::transport::ServerTlsConfig;
use tonic::{Request, Status};

use crate::access::{Access, Phase};
use crate::secret::{read_secret, write_secret};

/// Workers trust one certificate, whatever host presents it, so the name in it is a constant.
pub(crate) const SERVER_NAME: &str = "statemill";

#[derive(Clone, Serialize, Deserialize)]
pub struct Identity {
    certificate: String,
    key: String,
    token: String,
}

impl Identity {
    pub fn generate() -> Result<Self> {
        let certified = rcgen::generate_simple_self_signed([SERVER_NAME.to_owned()])?;
        let token: [u8; 32] = generate(&SystemRandom::new())
            .map_err(|_| anyhow!("the system gives no random numbers"))?
            .expose();
        Ok(Self {
            certificate: certified.cert.pem(),
            key: certified.signing_key.serialize_pem(),
            token: BASE64_URL_SAFE_NO_PAD.encode(token),
        })
    }

    pub fn read(path: &Path) -> Result<Self> {
        read_secret(path).with_context(|| format!("cannot read {}", path.display()))
    }

    /// Keeps the identity in `path`, so that workers outlive a restart. A damaged one is replaced.
    pub fn read_or_create(path: &Path) -> Result<Self> {
        use ErrorKind::{InvalidData, NotFound, UnexpectedEof};
        match read_secret(path) {
            Err(error) if matches!(error.kind(), NotFound | InvalidData | UnexpectedEof) => {
                let identity = Self::generate()?;
                write_secret(path, &identity)
                    .with_context(|| format!("cannot write {}", path.display()))?;
                Ok(identity)
            }
            read => read.with_context(|| format!("cannot read {}", path.display())),
        }
    }

    pub fn access(&self, addresses: Vec<String>) -> Access {
        let (certificate, token) = (self.certificate.clone(), self.token.clone());
        Access { addresses, certificate, token, phase: Phase::Serving }
    }

    pub fn tls(&self) -> ServerTlsConfig {
        let identity = tonic::transport::Identity::from_pem(&self.certificate, &self.key);
        ServerTlsConfig::new().identity(identity).timeout(crate::connect::TIMEOUT)
    }

    /// Turns away a call without the token, before any of its body is read.
    pub fn guard(&self) -> impl Interceptor + Clone + Send + Sync + use<> {
        let expected = format!("Bearer {}", self.token);
        move |request: Request<()>| match request.metadata().get("authorization") {
            Some(given) if given.as_bytes().ct_eq(expected.as_bytes()).into() => Ok(request),
            _ => Err(Status::unauthenticated("wrong token")),
        }
    }
}
