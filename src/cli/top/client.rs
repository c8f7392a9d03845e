//! Asks a daemon for its API.
//!
//! Every string that leaves this module is printable, so no name, and no server posing as a
//! daemon, can send the terminal an escape code.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use serde::de::DeserializeOwned;
use serde_json::Value;
use ureq::Agent;
use ureq::http::{StatusCode, Uri, header};
use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};

use crate::http::cryptography;
use crate::report::{Detail, Listing};
use crate::text::{is_unprintable, read_text};

const TIMEOUT: Duration = Duration::from_secs(10);
const MAX_BODY_LEN: u64 = 64 << 20;
const PASSWORD_VARIABLE: &str = "TENURED_PASSWORD";

#[derive(clap::Args)]
#[command(next_help_heading = "TLS and basic auth")]
pub struct Access {
    /// User for basic auth; the password comes from --password-file or $TENURED_PASSWORD
    #[arg(long)]
    user: Option<String>,
    /// File whose first line is the password
    #[arg(long, value_name = "FILE", requires = "user")]
    password_file: Option<PathBuf>,
    /// Authorities to trust, in PEM, instead of the public ones
    #[arg(long, value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Client certificate, in PEM
    #[arg(long, value_name = "FILE", requires = "key_file")]
    cert_file: Option<PathBuf>,
    /// The client certificate's key, in PEM
    #[arg(long, value_name = "FILE", requires = "cert_file")]
    key_file: Option<PathBuf>,
    /// Do not verify the daemon's certificate
    #[arg(long, conflicts_with = "ca_file")]
    insecure: bool,
}

impl Access {
    fn implies_tls(&self) -> bool {
        self.ca_file.is_some() || self.cert_file.is_some() || self.insecure
    }

    fn authorization(&self) -> anyhow::Result<Option<String>> {
        let Some(user) = &self.user else { return Ok(None) };
        let password = match &self.password_file {
            Some(path) => read(path)?.lines().next().unwrap_or_default().to_owned(),
            None => std::env::var(PASSWORD_VARIABLE)
                .map_err(|_| anyhow!("--user needs --password-file or ${PASSWORD_VARIABLE}"))?,
        };
        Ok(Some(format!("Basic {}", BASE64_STANDARD.encode(format!("{user}:{password}")))))
    }

    fn tls(&self) -> anyhow::Result<TlsConfig> {
        let mut tls = TlsConfig::builder()
            .unversioned_rustls_crypto_provider(cryptography().into())
            .disable_verification(self.insecure);
        if let Some(path) = &self.ca_file {
            tls = tls.root_certs(RootCerts::new_with_certs(&certificates(path)?));
        }
        if let (Some(chain), Some(path)) = (&self.cert_file, &self.key_file) {
            let key = PrivateKey::from_pem(read(path)?.as_bytes()).map_err(|_| {
                anyhow!("{}: expected a private key in PEM, with no passphrase", path.display())
            })?;
            tls = tls.client_cert(Some(ClientCert::new_with_certs(&certificates(chain)?, key)));
        }
        Ok(tls.build())
    }
}

fn read(path: &Path) -> anyhow::Result<String> {
    read_text(path).with_context(|| format!("cannot read {}", path.display()))
}

fn certificates(path: &Path) -> anyhow::Result<Vec<Certificate<'static>>> {
    let pem = read(path)?;
    let found = parse_pem(pem.as_bytes()).map_while(Result::ok).filter_map(|item| match item {
        PemItem::Certificate(certificate) => Some(certificate),
        _ => None,
    });
    let found: Vec<_> = found.collect();
    ensure!(!found.is_empty(), "{}: expected certificates in PEM", path.display());
    Ok(found)
}

pub struct Client {
    /// With no slash at the end.
    pub url: String,
    agent: Agent,
    authorization: Option<String>,
}

impl Client {
    pub fn new(address: &str, access: &Access) -> anyhow::Result<Self> {
        let config = Agent::config_builder()
            .tls_config(access.tls()?)
            .timeout_global(Some(TIMEOUT))
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None);
        Ok(Self {
            url: base_url(address, access.implies_tls())?,
            agent: config.build().into(),
            authorization: access.authorization()?,
        })
    }

    pub fn listing(&self) -> anyhow::Result<Listing> {
        self.get("")?
            .with_context(|| format!("{} has no /api/v1/runtimes; is it tenured?", self.url))
    }

    /// `None` when the daemon has no such runtime.
    pub fn detail(&self, pid: &str) -> anyhow::Result<Option<Detail>> {
        self.get(&format!("/{}", utf8_percent_encode(pid, NON_ALPHANUMERIC)))
    }

    fn get<T: DeserializeOwned>(&self, route: &str) -> anyhow::Result<Option<T>> {
        let url = &self.url;
        let mut request = self.agent.get(format!("{url}/api/v1/runtimes{route}"));
        if let Some(authorization) = &self.authorization {
            request = request.header(header::AUTHORIZATION, authorization);
        }
        let mut response = request.call().map_err(|error| self.explain(error))?;
        match response.status() {
            StatusCode::OK => {}
            StatusCode::NOT_FOUND => return Ok(None),
            StatusCode::UNAUTHORIZED if self.authorization.is_some() => {
                bail!("{url} refused the user and password")
            }
            StatusCode::UNAUTHORIZED => bail!("{url} needs a password; give --user"),
            StatusCode::BAD_REQUEST if url.starts_with("http:") => {
                bail!("{url} refused plain HTTP; try {}", url.replacen("http", "https", 1))
            }
            status => bail!("{url} answered {status}"),
        }
        let body = response.body_mut().with_config().limit(MAX_BODY_LEN).read_to_vec();
        let body = body.map_err(|error| self.explain(error))?;
        let parsed = serde_json::from_slice(&body).map(defuse).and_then(serde_json::from_value);
        parsed.with_context(|| format!("{url} did not answer as tenured does"))
    }

    fn explain(&self, error: ureq::Error) -> anyhow::Error {
        let (url, cause) = (&self.url, spelt_out(&error.to_string()));
        let cause = cause.trim_start_matches("io: ");
        match error.into_io() {
            error if error.kind() == std::io::ErrorKind::ConnectionRefused => anyhow!(
                "no daemon answers at {url}; start one with `tenured`, \
                 or with `tenured demo` to have something to look at"
            ),
            error => {
                let hint = match error.get_ref().and_then(|inner| inner.downcast_ref()) {
                    Some(rustls::Error::InvalidCertificate(_)) => "; see --ca-file and --insecure",
                    Some(rustls::Error::AlertReceived(_)) => "; see --cert-file and --key-file",
                    Some(rustls::Error::InvalidMessage(_)) => "; it may not use TLS",
                    _ => "",
                };
                anyhow!("cannot reach {url}: {cause}{hint}")
            }
        }
    }
}

/// Takes an address as people have it to hand: bare, or a URL of the page or of the metrics.
fn base_url(address: &str, prefer_tls: bool) -> anyhow::Result<String> {
    let scheme = if prefer_tls { "https" } else { "http" };
    let url =
        if address.contains("://") { address.into() } else { format!("{scheme}://{address}") };
    let expected = "the daemon's address must look like db7:10074 or https://db7:10074";
    let url: Uri = url.parse().ok().context(expected)?;
    let (Some(scheme @ ("http" | "https")), Some(host)) = (url.scheme_str(), url.authority())
    else {
        bail!(expected)
    };
    ensure!(!host.as_str().contains('@'), "a password in a URL shows in `ps`; give --user instead");
    let is_bare_host = !address.contains('/') && host.port().is_none();
    let port = if is_bare_host { ":10074" } else { "" };
    let prefix = url.path().trim_end_matches('/').trim_end_matches("/metrics");
    Ok(format!("{scheme}://{host}{port}{prefix}"))
}

fn defuse(value: Value) -> Value {
    match value {
        Value::String(text) => spelt_out(&text).into(),
        Value::Array(items) => items.into_iter().map(defuse).collect(),
        Value::Object(fields) => {
            fields.into_iter().map(|(name, value)| (spelt_out(&name), defuse(value))).collect()
        }
        other => other,
    }
}

/// Spells out control codes, and the marks that reorder text.
fn spelt_out(text: &str) -> String {
    let mut printable = String::with_capacity(text.len());
    for code in text.chars() {
        match is_unprintable(code) {
            true => printable.extend(code.escape_unicode()),
            false => printable.push(code),
        }
    }
    printable
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn an_address_is_taken_as_people_have_it() {
        for (address, prefer_tls, expected) in [
            ("db7", false, "http://db7:10074"),
            ("[::1]:80", true, "https://[::1]:80"),
            ("http://db7:10074/metrics", true, "http://db7:10074"),
            ("https://proxy/gc/db7/#pid=12", false, "https://proxy/gc/db7"),
        ] {
            assert_eq!(base_url(address, prefer_tls).unwrap(), expected);
        }
        for address in ["", "ftp://db7", "db 7", "https://ana:hunter2@db7"] {
            assert!(!base_url(address, false).unwrap_err().to_string().contains("hunter2"));
        }
    }

    #[test]
    fn escape_codes_are_spelt_out_wherever_they_are() {
        let hostile = json!({"a\u{9b}": ["\u{1b}[2J\r", {"b": "né\u{202e}x"}], "n": 1});
        let expected = json!({r"a\u{9b}": [r"\u{1b}[2J\u{d}", {"b": r"né\u{202e}x"}], "n": 1});
        assert_eq!(defuse(hostile), expected);
    }
}
