//! The Prometheus exporter toolkit's web configuration file. Any key or value that is not declared
//! here is an error, since ignoring one could leave a port less guarded than its owner believes.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, anyhow, bail, ensure};
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use regex_lite::Regex;
use serde::Deserialize;

use crate::text::read_text;

/// The page loads only its own files, so that markup in a name could not run even if it got in.
const CONTENT_SECURITY_POLICY: &str = "default-src 'self'; base-uri 'none'; form-action 'none'";

/// The headers that the file may set, each with its allowed values if it is restricted.
const HEADERS: [(&str, &[&str]); 5] = [
    ("Content-Security-Policy", &[]),
    ("Strict-Transport-Security", &[]),
    ("X-Content-Type-Options", &["nosniff"]),
    ("X-Frame-Options", &["deny", "sameorigin"]),
    ("X-XSS-Protection", &[]),
];

// None of these is `Debug`: they hold a private key and password hashes.
#[derive(Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct WebConfig {
    pub tls_server_config: Option<TlsConfig>,
    pub http_server_config: HttpConfig,
    pub basic_auth_users: BTreeMap<String, String>,
    pub rate_limit: RateConfig,
    /// It has `basic_auth_users`, with nobody under it.
    #[serde(skip)]
    pub names_no_users: bool,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct TlsConfig {
    pub cert: Option<String>,
    pub key: Option<String>,
    pub client_ca: Option<String>,
    cert_file: Option<PathBuf>,
    key_file: Option<PathBuf>,
    client_ca_file: Option<PathBuf>,
    pub client_auth_type: ClientAuth,
    pub client_allowed_sans: Vec<String>,
    pub min_version: Option<Version>,
    pub max_version: Option<Version>,
    pub cipher_suites: Vec<String>,
    pub prefer_server_cipher_suites: Option<bool>,
    pub curve_preferences: Vec<Curve>,
}

/// The toolkit's other two, which take any certificate without verifying it, are refused.
#[derive(Clone, Copy, Default, PartialEq, Deserialize)]
pub enum ClientAuth {
    #[default]
    NoClientCert,
    VerifyClientCertIfGiven,
    RequireAndVerifyClientCert,
}

#[derive(Clone, Copy, PartialEq, PartialOrd, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Version {
    Tls12,
    Tls13,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
pub enum Curve {
    X25519,
    #[serde(rename = "CurveP256")]
    P256,
    #[serde(rename = "CurveP384")]
    P384,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct HttpConfig {
    http2: bool,
    headers: BTreeMap<String, String>,
}

#[derive(Default, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RateConfig {
    #[serde(with = "humantime_serde")]
    pub interval: Duration,
    pub burst: u32,
}

impl WebConfig {
    /// Reads the file, and into `cert`, `key` and `client_ca` the files that it names.
    pub fn read(path: &Path) -> anyhow::Result<Self> {
        let text = read_text(path)?;
        // Only an untyped reading notices a user or header that is given twice.
        let untyped =
            serde_norway::from_str::<serde_norway::Value>(&text).map_err(without_secrets)?;
        let mut config = serde_norway::from_str::<Option<Self>>(&text)
            .map_err(without_secrets)?
            .unwrap_or_default();
        config.names_no_users =
            untyped.get("basic_auth_users").is_some() && config.basic_auth_users.is_empty();
        // As in the toolkit, a section that sets nothing asks for no TLS.
        config.tls_server_config.take_if(|tls| *tls == TlsConfig::default());
        if let Some(tls) = &mut config.tls_server_config {
            tls.read_files(path.parent().unwrap_or(path)).context("tls_server_config")?;
        }
        Ok(config)
    }
}

/// The parser quotes a string that is out of place, and a key that it does not know. Either may be
/// a line of an htpasswd file, which has a colon in it.
fn without_secrets(error: serde_norway::Error) -> anyhow::Error {
    let quoted = Regex::new(r#"string ".*"|`[^`]*:[^`]*`"#).expect("the pattern is valid");
    match quoted.replace_all(&error.to_string(), "text") {
        Cow::Borrowed(_) => error.into(),
        Cow::Owned(message) => anyhow!(
            "{message}. A user is written as `NAME: HASH`, with a space, under `basic_auth_users:`"
        ),
    }
}

impl TlsConfig {
    fn read_files(&mut self, directory: &Path) -> anyhow::Result<()> {
        for (key, inline, file) in [
            ("cert", &mut self.cert, &self.cert_file),
            ("key", &mut self.key, &self.key_file),
            ("client_ca", &mut self.client_ca, &self.client_ca_file),
        ] {
            let Some(file) = file else { continue };
            ensure!(inline.is_none(), "give {key} or {key}_file, not both");
            let path = directory.join(file);
            let blame = || format!("{key}_file: cannot read {}", path.display());
            *inline = Some(read_text(&path).with_context(blame)?);
        }
        Ok(())
    }
}

impl HttpConfig {
    /// The daemon's own response headers, as the file changes them. A blank value removes one.
    pub fn headers(&self) -> anyhow::Result<HeaderMap> {
        ensure!(!self.http2, "http2: tenured speaks only HTTP/1; set it to false or leave it out");
        let ours = [
            (header::CACHE_CONTROL, "no-store"),
            (header::CONTENT_SECURITY_POLICY, CONTENT_SECURITY_POLICY),
            (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        ];
        let mut headers =
            HeaderMap::from_iter(ours.map(|(name, value)| (name, HeaderValue::from_static(value))));
        for (name, value) in &self.headers {
            let Some((_, allowed)) =
                HEADERS.iter().find(|header| header.0.eq_ignore_ascii_case(name))
            else {
                bail!(
                    "headers: {name:?} is not one of {}",
                    HEADERS.map(|header| header.0).join(", ")
                );
            };
            let (header, value) = (HeaderName::try_from(name)?, value.trim());
            if value.is_empty() {
                headers.remove(header);
                continue;
            }
            ensure!(
                allowed.is_empty()
                    || allowed.iter().any(|choice| choice.eq_ignore_ascii_case(value)),
                "headers: {name} is {value:?}, but must be {}",
                allowed.join(" or ")
            );
            let value = value.parse().with_context(|| format!("headers: {name} must be one line"));
            headers.insert(header, value?);
        }
        Ok(headers)
    }
}
