//! Serves the metrics, the status page and the API.
//!
//! Everything here shares the daemon's one async thread, so whatever takes milliseconds (rendering,
//! gzip, bcrypt, reading certificates) runs beside it, one job of a sort at a time.
//!
//! ```text
//! connection ──> security (TLS, rate limit, password) ──> routes ──> render (once, for all who wait)
//! ```

mod connection;
mod listen;
mod refusal;
mod render;
mod routes;
mod security;
mod status_page;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::ensure;
use tokio::net::TcpListener;

use crate::collector::Fleet;
use crate::export::Exporter;
use connection::Site;
use refusal::Refusal;
use security::Watched;
pub use security::cryptography;

/// The `[web]` section of the configuration.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub listen_address: String,
    pub more_listen_addresses: Vec<String>,
    /// Whether to serve on the sockets that systemd passes, instead of those addresses.
    pub systemd_socket: bool,
    pub config_file: Option<PathBuf>,
    pub max_connections: usize,
    #[serde(with = "humantime_serde")]
    pub read_timeout: Duration,
    #[serde(with = "humantime_serde")]
    pub write_timeout: Duration,
    #[serde(with = "humantime_serde")]
    pub idle_timeout: Duration,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            listen_address: "127.0.0.1:10074".to_owned(),
            more_listen_addresses: Vec::new(),
            systemd_socket: false,
            config_file: None,
            max_connections: 512,
            read_timeout: Duration::from_secs(10),
            write_timeout: Duration::from_secs(30),
            idle_timeout: Duration::from_secs(120),
        }
    }
}

impl Settings {
    /// Finds every mistake that can be found without listening.
    pub fn check(&self) -> anyhow::Result<()> {
        self.check_limits()?;
        self.addresses().try_for_each(|address| listen::resolve(address).map(drop))?;
        Watched::load(self.config_file.as_deref()).map(drop)
    }

    fn addresses(&self) -> impl Iterator<Item = &str> {
        [&self.listen_address].into_iter().chain(&self.more_listen_addresses).map(String::as_str)
    }

    fn check_limits(&self) -> anyhow::Result<()> {
        ensure!(self.max_connections > 0, "web.max_connections must be at least 1");
        for (key, timeout) in [
            ("read_timeout", self.read_timeout),
            ("write_timeout", self.write_timeout),
            ("idle_timeout", self.idle_timeout),
        ] {
            let sensible = Duration::from_millis(100)..=Duration::from_secs(24 * 3600);
            ensure!(sensible.contains(&timeout), "web.{key} must be between 100ms and 24h");
        }
        Ok(())
    }

    /// The host and port at which a program on this host reaches a daemon with these settings.
    pub fn local_authority(&self) -> anyhow::Result<String> {
        listen::local_authority(&self.listen_address)
    }
}

pub struct Server {
    listeners: Vec<TcpListener>,
    security: Watched,
    settings: Settings,
}

impl Server {
    pub async fn bind(settings: &Settings) -> anyhow::Result<Self> {
        let security = Watched::load(settings.config_file.as_deref())?;
        let listeners = match settings.systemd_socket {
            true => listen::from_systemd()?,
            false => settings.addresses().map(listen::bind).collect::<Result<_, _>>()?,
        };
        Ok(Self { listeners, security, settings: settings.clone() })
    }

    /// Where it can be reached, with the real port if port 0 was asked for.
    pub fn urls(&self) -> anyhow::Result<Vec<String>> {
        let scheme = if self.security.last().tls.is_some() { "https" } else { "http" };
        self.listeners
            .iter()
            .map(|listener| Ok(format!("{scheme}://{}", listener.local_addr()?)))
            .collect()
    }

    /// Serves until `shutdown` completes, then gives the requests under way a moment to finish.
    pub async fn run(
        self,
        fleet: Fleet,
        exporter: tokio::sync::watch::Receiver<Arc<Exporter>>,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) {
        Refusal::start_counters();
        let Self { listeners, security, settings } = self;
        let site = Site { routes: routes::all(fleet, exporter), security, settings };
        connection::serve_all(listeners, Arc::new(site), shutdown).await;
    }
}
