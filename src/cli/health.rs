//! `tenured health`: a container's health check, for an image that has no curl.

use std::io::{self, Write};
use std::process::ExitCode;
use std::time::Duration;

use crate::config::Config;

const TIMEOUT: Duration = Duration::from_secs(3);

/// Needs no credentials, because the daemon answers probes over plain HTTP whatever else it asks.
pub fn run(config: &Config) -> anyhow::Result<ExitCode> {
    let url = format!("http://{}/-/ready", config.web.local_authority()?);
    let request = ureq::get(&url).config().proxy(None).timeout_global(Some(TIMEOUT));
    match request.build().call() {
        Ok(_) => {
            writeln!(io::stdout(), "ready")?;
            Ok(ExitCode::SUCCESS)
        }
        Err(error) => {
            writeln!(io::stdout(), "not ready: {url}: {error}")?;
            Ok(ExitCode::FAILURE)
        }
    }
}
