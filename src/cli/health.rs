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
    let (verdict, status) = match request.build().call() {
        Ok(_) => ("ready".to_owned(), ExitCode::SUCCESS),
        Err(error) => (format!("not ready: {url}: {error}"), ExitCode::FAILURE),
    };
    // The status is the answer, whether or not anyone reads the words.
    _ = writeln!(io::stdout(), "{verdict}");
    Ok(status)
}
