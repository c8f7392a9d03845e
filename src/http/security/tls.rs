//! The TLS handshake, and the checks on a client's certificate.

use std::net::IpAddr;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail, ensure};
use rustls::crypto::{CryptoProvider, ring};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::server::danger::ClientCertVerifier;
use rustls::server::{NoServerSessionStorage, WebPkiClientVerifier};
use rustls::version::{TLS12, TLS13};
use rustls::{RootCertStore, ServerConfig, SupportedCipherSuite};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;
use tracing::debug;
use webpki::EndEntityCert;

use super::file::{ClientAuth, Curve, TlsConfig, Version};
use crate::http::Refusal;
use crate::http::connection::BUFFER_LEN;

pub struct Tls {
    acceptor: TlsAcceptor,
    client_auth: ClientAuth,
    allowed_names: Vec<String>,
}

impl Tls {
    pub fn new(config: &TlsConfig) -> anyhow::Result<Self> {
        let chain = certificates(config.cert.as_deref().context("cert_file is missing")?)
            .context("cert_file")?;
        let key = config.key.as_deref().context("key_file is missing")?;
        // The parser's own message could quote a line of the key.
        let key = PrivateKeyDer::from_pem_slice(key.as_bytes())
            .map_err(|_| anyhow!("key_file: expected a private key in PEM, with no passphrase"))?;
        check_allowed_names(config)?;

        let provider = Arc::new(provider(config)?);
        let mut server = ServerConfig::builder_with_provider(provider.clone())
            .with_protocol_versions(&versions(config)?)?
            .with_client_cert_verifier(client_verifier(config, provider)?)
            .with_single_cert(chain, key)
            .map_err(|error| match error {
                rustls::Error::InconsistentKeys(_) => {
                    anyhow!("key_file is not the key of the first certificate in cert_file")
                }
                other => anyhow!("cannot serve with cert_file and key_file: {other}"),
            })?;
        server.ignore_client_order = config.prefer_server_cipher_suites.unwrap_or(true);
        server.alpn_protocols = vec![b"http/1.1".to_vec(), b"http/1.0".to_vec()];
        // Scrapers keep their connections, and a resumed session would skip the certificate check.
        server.session_storage = Arc::new(NoServerSessionStorage {});
        server.send_tls13_tickets = 0;
        Ok(Self {
            acceptor: Arc::new(server).into(),
            client_auth: config.client_auth_type,
            allowed_names: config.client_allowed_sans.clone(),
        })
    }

    pub fn requires_certificate(&self) -> bool {
        self.client_auth == ClientAuth::RequireAndVerifyClientCert
    }

    pub fn restricts_names(&self) -> bool {
        !self.allowed_names.is_empty()
    }

    pub async fn accept<S>(&self, socket: S) -> Result<TlsStream<S>, Refusal>
    where
        S: AsyncRead + AsyncWrite + Unpin,
    {
        let mut stream = self.acceptor.accept(socket).await.map_err(|error| {
            debug!(%error, "a TLS handshake failed");
            Refusal::Tls
        })?;
        let (_, session) = stream.get_mut();
        session.set_buffer_limit(Some(2 * BUFFER_LEN));
        let certificate = session.peer_certificates().and_then(<[_]>::first);
        if self.restricts_names() && !certificate.is_some_and(|presented| self.allows(presented)) {
            debug!("a client's certificate has no name in client_allowed_sans");
            return Err(Refusal::Tls);
        }
        Ok(stream)
    }

    /// Names match exactly: a certificate for `*.example.org` is not one for `a.example.org`.
    fn allows(&self, certificate: &CertificateDer) -> bool {
        let Ok(certificate) = EndEntityCert::try_from(certificate) else { return false };
        self.allowed_names.iter().any(|allowed| match allowed.parse::<IpAddr>() {
            Ok(address) => certificate.verify_is_valid_for_subject_name(&address.into()).is_ok(),
            Err(_) => {
                let mut names = certificate.valid_dns_names().chain(certificate.valid_uri_names());
                names.any(|name| name == allowed)
            }
        })
    }
}

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but is small and builds anywhere"
)]
pub fn cryptography() -> CryptoProvider {
    ring::default_provider()
}

fn certificates(pem: &str) -> anyhow::Result<Vec<CertificateDer<'static>>> {
    let parsed: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(pem.as_bytes()).collect();
    parsed.ok().filter(|all| !all.is_empty()).context("expected certificates in PEM")
}

fn check_allowed_names(config: &TlsConfig) -> anyhow::Result<()> {
    for name in &config.client_allowed_sans {
        ensure!(
            config.client_auth_type == ClientAuth::RequireAndVerifyClientCert,
            "client_allowed_sans needs client_auth_type: RequireAndVerifyClientCert"
        );
        ensure!(
            !name.contains('@') || name.contains(':'),
            "client_allowed_sans: {name:?} is an e-mail address; use a DNS name, IP address or URI"
        );
    }
    Ok(())
}

fn versions(config: &TlsConfig) -> anyhow::Result<Vec<&'static rustls::SupportedProtocolVersion>> {
    let wanted =
        config.min_version.unwrap_or(Version::Tls12)..=config.max_version.unwrap_or(Version::Tls13);
    ensure!(!wanted.is_empty(), "min_version is above max_version");
    let known = [(Version::Tls12, &TLS12), (Version::Tls13, &TLS13)].into_iter();
    Ok(known.filter(|(name, _)| wanted.contains(name)).map(|(_, version)| version).collect())
}

fn provider(config: &TlsConfig) -> anyhow::Result<CryptoProvider> {
    let mut provider = cryptography();
    if !config.cipher_suites.is_empty() {
        let named = config.cipher_suites.iter().map(|name| cipher_suite(name));
        let named = named.collect::<anyhow::Result<Vec<_>>>()?;
        // As in Go, the list does not restrict TLS 1.3.
        provider.cipher_suites.retain(|suite| suite.version() == &TLS13);
        provider.cipher_suites.extend(named.iter().filter(|suite| suite.version() == &TLS12));
    }
    if !config.curve_preferences.is_empty() {
        let group = |curve: &Curve| match curve {
            Curve::X25519 => ring::kx_group::X25519,
            Curve::P256 => ring::kx_group::SECP256R1,
            Curve::P384 => ring::kx_group::SECP384R1,
        };
        provider.kx_groups = config.curve_preferences.iter().map(group).collect();
    }
    Ok(provider)
}

fn cipher_suite(name: &str) -> anyhow::Result<SupportedCipherSuite> {
    let iana_name =
        |suite: &SupportedCipherSuite| format!("{:?}", suite.suite()).replace("TLS13_", "TLS_");
    let suites = ring::ALL_CIPHER_SUITES;
    suites.iter().copied().find(|suite| iana_name(suite) == name).with_context(|| {
        let known: Vec<_> = suites.iter().map(iana_name).collect();
        format!("cipher_suites: {name:?} is not one of {}", known.join(", "))
    })
}

fn client_verifier(
    config: &TlsConfig,
    provider: Arc<CryptoProvider>,
) -> anyhow::Result<Arc<dyn ClientCertVerifier>> {
    let authorities = match (config.client_auth_type, &config.client_ca) {
        (ClientAuth::NoClientCert, None) => return Ok(WebPkiClientVerifier::no_client_auth()),
        (ClientAuth::NoClientCert, Some(_)) => {
            bail!("client_ca_file needs client_auth_type: RequireAndVerifyClientCert")
        }
        (_, None) => bail!("client_auth_type needs client_ca_file"),
        (_, Some(pem)) => certificates(pem).context("client_ca_file")?,
    };
    let mut roots = RootCertStore::empty();
    for authority in authorities {
        roots.add(authority).context("client_ca_file")?;
    }
    let mut verifier = WebPkiClientVerifier::builder_with_provider(roots.into(), provider);
    if config.client_auth_type == ClientAuth::VerifyClientCertIfGiven {
        verifier = verifier.allow_unauthenticated();
    }
    Ok(verifier.build()?)
}
