//! Every metric of a runtime, in the page's order, and which of its series are exported.

use super::allowance::{Allowance, DROPPED};
use super::lean::Queried;
use super::{Family, Sample, Series, Settings, applications, model, runtime};
use crate::collector::{Application, Runtime};
use crate::metric::{Metric, Shape};
use crate::source;

/// A metric, and where its values come from.
#[derive(Clone, Copy)]
enum Declared {
    Computed(&'static Family),
    PassedOn(&'static Metric),
    /// An application's, of which a runtime has no series.
    Exits,
    /// The last, since it tells of the others.
    Dropped,
}

impl Declared {
    fn all() -> impl Iterator<Item = Self> {
        let computed = [runtime::FAMILIES].into_iter().chain(model::FAMILIES.iter().copied());
        let passed_on = source::metrics().map(Self::PassedOn);
        computed.flatten().map(Self::Computed).chain(passed_on).chain([Self::Exits, Self::Dropped])
    }

    fn metric(self) -> &'static Metric {
        match self {
            Self::Computed(family) => &family.metric,
            Self::PassedOn(metric) => metric,
            Self::Exits => &applications::EXITS,
            Self::Dropped => &DROPPED,
        }
    }
}

/// All of them, whether or not they are exported by default.
pub fn metrics() -> impl Iterator<Item = &'static Metric> {
    Declared::all().map(Declared::metric)
}

/// A metric that the settings let through, wholly or in part.
pub(super) struct Exported {
    declared: Declared,
    queried: Queried,
    is_whole: bool,
}

impl Exported {
    pub fn all(settings: &Settings) -> Vec<Self> {
        let choose = |declared: Declared| {
            let metric = declared.metric();
            let (queried, is_whole) =
                (Queried::of(metric), !settings.exports_only_queried(metric.group));
            let is_wanted = settings.exports(metric.group) && (is_whole || !queried.is_empty());
            is_wanted.then_some(Self { declared, queried, is_whole })
        };
        Declared::all().filter_map(choose).collect()
    }

    pub fn metric(&self) -> &'static Metric {
        self.declared.metric()
    }

    pub fn read_application(&self, application: &Application, emit: &mut dyn FnMut(&Sample)) {
        let mut emit_if_wanted = |sample: &Sample| {
            if self.is_whole || self.queried.includes(sample) {
                emit(sample);
            }
        };
        applications::read(
            application,
            &mut Series { metric: self.metric(), emit: &mut emit_if_wanted },
        );
    }

    pub fn read(
        &self,
        runtime: &Runtime,
        allowance: &mut Allowance,
        emit: &mut dyn FnMut(&Sample),
    ) {
        let (metric, dropped) = (self.metric(), allowance.dropped);
        if runtime.exited.is_some() && metric.shape == Shape::Gauge {
            return;
        }
        let mut emit_if_wanted = |sample: &Sample| {
            let is_queried = self.queried.includes(sample);
            if (is_queried || self.is_whole) && allowance.admits(sample, is_queried) {
                emit(sample);
            }
        };
        let mut series = Series { metric, emit: &mut emit_if_wanted };
        match self.declared {
            Declared::Computed(family) => (family.read)(runtime, &mut series),
            Declared::PassedOn(_) => {
                let readings = runtime.counters.readings.iter();
                for reading in readings.filter(|reading| std::ptr::eq(reading.metric, metric)) {
                    series.put(reading.label.as_deref().as_slice(), reading.value);
                }
                let histograms = runtime.counters.histograms.iter();
                for reading in histograms.filter(|reading| std::ptr::eq(reading.metric, metric)) {
                    series.put_histogram(&[&reading.label], &reading.buckets);
                }
            }
            Declared::Exits => {}
            Declared::Dropped => {
                Series { metric, emit }.put(&[], (dropped > 0).then_some(dropped as f64));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_help_text_needs_escaping_or_has_a_link() {
        for Metric { name, help, .. } in metrics() {
            assert!(!help.contains(['\\', '\n']) && !help.contains("]("), "{name}");
        }
    }
}
