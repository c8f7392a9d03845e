//! `tenured` with no command: the daemon.

use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::Context;
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use sd_notify::NotifyState;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tracing::{debug, info, warn};

use super::{logging, reload};
use crate::collector::Collector;
use crate::config::Config;
use crate::export::Exporter;
use crate::http::Server;
use crate::source::area::AreaFinder;
use crate::source::{Finder, ProcessFinder};

const WATCHDOG_INTERVAL: Duration = Duration::from_secs(3);
/// Idle threads take work in turn, so a longer life would let frequent scrapes keep them all.
const RENDERER_IDLE_LIMIT: Duration = Duration::from_millis(100);

/// Serves until SIGTERM or SIGINT, and calls `load_again` at each SIGHUP. `companion` is started
/// once the daemon is sure to run, and what it returns is dropped at the end.
pub fn run<T>(
    config: Config,
    load_again: impl Fn() -> anyhow::Result<Config>,
    companion: impl FnOnce(&Config) -> anyhow::Result<T>,
) -> anyhow::Result<()> {
    let logger = logging::start(&config.log);
    raise_open_file_limit();
    // One thread serves a host's scrapes with time to spare, and each further one costs memory.
    let runtime = tokio::runtime::Builder::new_current_thread()
        .thread_keep_alive(RENDERER_IDLE_LIMIT)
        .enable_all()
        .build()?;
    let outcome = runtime.block_on(async {
        let shutdown = shutdown_signal()?;
        let hangup = signal(SignalKind::hangup())?;
        let server = Server::bind(&config.web).await?;
        let area = AreaFinder::new(config.area.dir.clone()).with_namer(&config.namer());
        let finders: Vec<Box<dyn Finder>> = vec![
            Box::new(area.with_linger(config.collector.linger)),
            Box::new(ProcessFinder::new(&config.sources())),
        ];
        let collector = Collector::start(&config.collector, &config.policy, finders)
            .context("cannot start the collector")?;
        let fleet = collector.fleet();
        let _companion = companion(&config)?;
        let exporter = watch::Sender::new(Arc::new(Exporter::new(&config.metrics)));
        let reconfigure = collector.reconfigurer();
        let apply = |new: &Config| {
            logger.set_level(new.log.level);
            reconfigure(&new.collector, &new.policy, &new.rules);
            exporter.send_replace(Arc::new(Exporter::new(&new.metrics)));
        };

        for url in server.urls()? {
            info!(url, version = env!("CARGO_PKG_VERSION"), "serving");
        }
        notify_systemd(NotifyState::Ready);
        tokio::select! {
            () = server.run(fleet, exporter.subscribe(), shutdown) => Ok(()),
            () = reload::on_each(hangup, &config, load_again, apply) => unreachable!("signals never end"),
            () = collector.run(watchdog()) => unreachable!("the collector task never ends"),
        }
    });
    runtime.shutdown_background();
    outcome
}

fn shutdown_signal() -> anyhow::Result<impl Future<Output = ()>> {
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
        info!("shutting down");
        notify_systemd(NotifyState::Stopping);
    })
}

fn watchdog() -> impl FnMut() {
    let mut last = Instant::now();
    move || {
        if last.elapsed() >= WATCHDOG_INTERVAL {
            last = Instant::now();
            notify_systemd(NotifyState::Watchdog);
        }
    }
}

fn notify_systemd(state: NotifyState) {
    if let Err(error) = sd_notify::notify(false, &[state]) {
        debug!(%error, "cannot notify systemd");
    }
}

/// Each runtime holds a few descriptors, and the usual soft limit is 1,024.
pub(super) fn raise_open_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    if let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: limit.maximum, ..limit }) {
        warn!(%error, "cannot raise the open-file limit");
    }
}
