//! Whom a `wss` client believes, and what a `wss` listener shows.

use std::sync::{Arc, LazyLock};

use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName};
use rustls::{ClientConfig, ClientConnection, Connection, RootCertStore, ServerConfig, ServerConnection};
use tickwire_transport::TransportError;

/// The authorities that a client believes: by default, the public ones of `webpki-roots`.
#[derive(Clone, Debug)]
pub struct Trust(Arc<ClientConfig>);

impl Default for Trust {
    fn default() -> Self {
        static PUBLIC: LazyLock<Trust> = LazyLock::new(|| Trust::in_roots(public_roots()));
        PUBLIC.clone()
    }
}

impl Trust {
    /// The public authorities, and the certificates in this PEM text. Blank text adds none.
    pub fn with_pem(pem: &str) -> Result<Self, TransportError> {
        if pem.trim().is_empty() {
            return Ok(Self::default());
        }
        let mut roots = public_roots();
        for certificate in certificates(pem)? {
            roots.add(certificate).map_err(|error| unusable("certificate", error))?;
        }
        Ok(Self::in_roots(roots))
    }

    fn in_roots(roots: RootCertStore) -> Self {
        let builder = ClientConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let builder = builder.expect("ring supports the default versions");
        Self(Arc::new(builder.with_root_certificates(roots).with_no_client_auth()))
    }

    pub(crate) fn begin(&self, host: &str) -> Result<Connection, rustls::Error> {
        let name = ServerName::try_from(host.to_owned()).map_err(|_| rustls::Error::UnsupportedNameType)?;
        ClientConnection::new(Arc::clone(&self.0), name).map(Connection::from)
    }
}

/// A listener's certificate chain and private key.
#[derive(Clone, Debug)]
pub struct Certificate(Arc<ServerConfig>);

impl Certificate {
    /// Reads PEM text: the chain, with the server's own certificate first, and that certificate's key.
    pub fn from_pem(chain: &str, key: &str) -> Result<Self, TransportError> {
        let chain = certificates(chain)?;
        let key = PrivateKeyDer::from_pem_slice(key.trim().as_bytes())
            .map_err(|_| unusable("private key", "it must be unencrypted PEM text with a PRIVATE KEY section"))?;
        let builder = ServerConfig::builder_with_provider(provider()).with_safe_default_protocol_versions();
        let builder = builder.expect("ring supports the default versions").with_no_client_auth();
        match builder.with_single_cert(chain, key) {
            Ok(config) => Ok(Self(Arc::new(config))),
            Err(rustls::Error::InconsistentKeys(_)) => Err(unusable("private key", "it is not the certificate's")),
            Err(error) => Err(unusable("certificate", error)),
        }
    }

    pub(crate) fn begin(&self) -> Result<Connection, rustls::Error> {
        ServerConnection::new(Arc::clone(&self.0)).map(Connection::from)
    }
}

#[allow(deprecated, reason = "it has no post-quantum exchange, but the provider that does is a large C library")]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(ring::default_provider())
}

fn public_roots() -> RootCertStore {
    RootCertStore { roots: webpki_roots::TLS_SERVER_ROOTS.to_vec() }
}

fn certificates(pem: &str) -> Result<Vec<CertificateDer<'static>>, TransportError> {
    let all = CertificateDer::pem_slice_iter(pem.trim().as_bytes()).collect::<Result<Vec<_>, _>>();
    let all = all.ok().filter(|all| !all.is_empty());
    all.ok_or_else(|| unusable("certificate", "it must be PEM text with a CERTIFICATE section"))
}

fn unusable(what: &str, why: impl std::fmt::Display) -> TransportError {
    TransportError::Other(format!("Cannot use the TLS {what}: {why}."))
}
