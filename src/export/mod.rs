//! Turns a snapshot into a scrape, and the same declarations into the reference.
//!
//! ```text
//! runtime, model ──samples──> declared ──> text | protobuf
//! the families                the preset
//!                             and the limit
//! ```

mod allowance;
mod applications;
mod daemon;
mod declared;
mod family;
mod format;
mod lean;
mod model;
mod protobuf;
mod reference;
mod runtime;
mod settings;
pub mod text;

use std::io::{self, Write};

use prometheus::Registry;
use prometheus::proto::MetricFamily;

use crate::collector::{Runtime, Snapshot};
use crate::event::Name;
use crate::metric::Metric;
use crate::own::guarded;
use allowance::Allowance;
use declared::Exported;
pub use declared::metrics;
use family::labels_of;
pub use family::{Family, Sample, Series, Value};
pub use format::Format;
use protobuf::Protobuf;
pub use reference::reference;
pub use settings::{Preset, Settings};
use text::Text;

/// How many metrics are read from one runtime before the next. A runtime is then fetched into the
/// processor's cache once for them all, and only their part of the page is held uncompressed.
const METRICS_AT_ONCE: usize = 12;

/// Writes samples in one format, a family at a time.
trait Encoder: Default {
    /// The labels that many series begin with, encoded once.
    type Labels;

    fn labels<'a>(labels: impl Iterator<Item = (&'a str, &'a str)>) -> Self::Labels;

    fn add(&mut self, common: &Self::Labels, sample: &Sample);

    /// Writes nothing for a family that had no sample.
    fn end_family(&mut self, metric: &Metric, page: &mut dyn Write) -> io::Result<()>;

    /// Writes the daemon's own counters and gauges, which the `prometheus` crate keeps.
    fn write_gathered(families: &[MetricFamily], page: &mut dyn Write) -> io::Result<()>;
}

pub struct Exporter {
    exported: Vec<Exported>,
    allowance: Allowance,
    offers_protobuf: bool,
    own: Registry,
}

impl Exporter {
    pub fn new(settings: &Settings) -> Self {
        Self {
            exported: Exported::all(settings),
            allowance: Allowance::new(settings.max_series_per_runtime),
            offers_protobuf: settings.protobuf,
            own: daemon::registry(),
        }
    }

    /// The format for a request with this `Accept` header.
    pub fn format_for(&self, accept: &str) -> Format {
        if self.offers_protobuf { Format::accepted_by(accept) } else { Format::Text }
    }

    /// Writes the whole `/metrics` page. It waits for no runtime.
    pub fn write(
        &self,
        snapshot: &Snapshot,
        format: Format,
        page: &mut dyn Write,
    ) -> io::Result<()> {
        match format {
            Format::Text => self.encode::<Text>(snapshot, page),
            Format::Protobuf => self.encode::<Protobuf>(snapshot, page),
        }
    }

    /// The text of the page, without the daemon's own metrics.
    pub fn write_runtimes(&self, snapshot: &Snapshot, page: &mut dyn Write) -> io::Result<()> {
        self.encode_runtimes::<Text>(snapshot, page)
    }

    /// Gives each sample that a scrape would have of one runtime.
    pub fn samples(&self, runtime: &Runtime, emit: &mut dyn FnMut(&Sample)) {
        let mut allowance = self.allowance.clone();
        self.exported.iter().for_each(|exported| exported.read(runtime, &mut allowance, emit));
    }

    fn encode<E: Encoder>(&self, snapshot: &Snapshot, page: &mut dyn Write) -> io::Result<()> {
        self.encode_runtimes::<E>(snapshot, page)?;
        daemon::describe(snapshot);
        E::write_gathered(&self.own.gather(), page)
    }

    /// Both formats want each metric's series together, so it goes through the runtimes many times.
    fn encode_runtimes<E: Encoder>(
        &self,
        snapshot: &Snapshot,
        page: &mut dyn Write,
    ) -> io::Result<()> {
        let mut runtimes = Vec::from_iter(snapshot.runtimes.iter().map(|runtime| {
            (runtime, E::labels(labels_of(&runtime.identity)), self.allowance.clone())
        }));
        let applications = Vec::from_iter(
            snapshot
                .applications
                .iter()
                .map(|application| (application, E::labels(applications::labels_of(application)))),
        );
        let mut encoders: [E; METRICS_AT_ONCE] = Default::default();
        for band in self.exported.chunks(METRICS_AT_ONCE) {
            for (runtime, common, allowance) in &mut runtimes {
                let identity = &runtime.identity;
                for (exported, encoder) in band.iter().zip(&mut encoders) {
                    let others =
                        without_own::<E>(exported.metric(), &identity.labels, labels_of(identity));
                    let common = others.as_ref().unwrap_or(common);
                    guarded(|| {
                        exported.read(runtime, allowance, &mut |sample| encoder.add(common, sample))
                    });
                }
            }
            for (exported, encoder) in band.iter().zip(&mut encoders) {
                for (application, common) in &applications {
                    let all = applications::labels_of(application);
                    let others = without_own::<E>(exported.metric(), &application.key.labels, all);
                    let common = others.as_ref().unwrap_or(common);
                    exported
                        .read_application(application, &mut |sample| encoder.add(common, sample));
                }
                encoder.end_family(exported.metric(), page)?;
            }
        }
        Ok(())
    }
}

/// Where the operator's rules have `added` a label that `metric` has too, `all` without that one.
fn without_own<'a, E: Encoder>(
    metric: &Metric,
    added: &[(Name, Name)],
    all: impl Iterator<Item = (&'a str, &'a str)>,
) -> Option<E::Labels> {
    let is_own = |name: &str| metric.labels.contains(&name);
    let has_clash = added.iter().any(|(name, _)| is_own(name));
    has_clash.then(|| E::labels(all.filter(|(name, _)| !is_own(name))))
}
