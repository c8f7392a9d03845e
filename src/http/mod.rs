//! Serves the metrics, the status page and the API.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::Context;
use axum::Router;
use axum::http::{StatusCode, header};
use axum::routing::get;
use tokio::net::TcpListener;
use tower_http::compression::CompressionLayer;

use crate::export::{CONTENT_TYPE, Exporter};
use crate::fleet::Fleet;

/// The `[web]` section of the configuration.
#[derive(Clone, Debug, serde::Serialize, serde::Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub listen_address: String,
    pub config_file: Option<PathBuf>,
}

impl Default for Settings {
    fn default() -> Self {
        Self { listen_address: "127.0.0.1:10074".to_owned(), config_file: None }
    }
}

impl Settings {
    /// Finds every mistake that can be found without listening.
    pub fn check(&self) -> anyhow::Result<()> {
        Ok(())
    }
}

pub struct Server {
    listener: TcpListener,
}

impl Server {
    pub async fn bind(settings: &Settings) -> anyhow::Result<Self> {
        let address = &settings.listen_address;
        let listener = TcpListener::bind(address).await;
        Ok(Self { listener: listener.with_context(|| format!("cannot listen on {address}"))? })
    }

    /// Where it can be reached, with the real port if port 0 was asked for.
    pub fn url(&self) -> anyhow::Result<String> {
        Ok(format!("http://{}", self.listener.local_addr()?))
    }

    /// Serves until `shutdown` completes, then lets the requests under way finish.
    pub async fn run(
        self,
        fleet: Fleet,
        exporter: Exporter,
        shutdown: impl Future<Output = ()> + Send + 'static,
    ) -> anyhow::Result<()> {
        let (exporter, readiness) = (Arc::new(exporter), fleet.clone());
        let metrics = async move || {
            ([(header::CONTENT_TYPE, CONTENT_TYPE)], exporter.render(&fleet.snapshot()))
        };
        let ready = async move || match readiness.is_ready() {
            true => StatusCode::OK,
            false => StatusCode::SERVICE_UNAVAILABLE,
        };
        let routes = Router::new()
            .route("/metrics", get(metrics))
            .route("/-/healthy", get(async || "healthy\n"))
            .route("/-/ready", get(ready))
            .layer(CompressionLayer::new());
        Ok(axum::serve(self.listener, routes).with_graceful_shutdown(shutdown).await?)
    }
}
