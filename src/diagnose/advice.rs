//! Puts advice in the words of the runtime that it is for.

use std::fmt::Display;
use std::time::Duration;

use super::Evidence;
use crate::event::{EPOCH_TIMES_FROM, Knob};
use crate::units::{bytes, seconds};

const MIB: f64 = (1 << 20) as f64;
/// The share of a cgroup's memory limit that a suggested heap leaves free.
pub const MARGIN: f64 = 0.15;

impl Evidence<'_> {
    /// A switch or a command, between backticks. `None` if this runtime has no such knob.
    pub fn spell(&self, knob: Knob) -> Option<String> {
        self.suggest(knob, "")
    }

    /// The knob set to `value`, between backticks, and its present value where that is known.
    pub fn suggest(&self, knob: Knob, value: impl Display) -> Option<String> {
        let spelling = self.model.traits.spelling(knob)?;
        let present = self.present(knob).map(|value| format!(" (it is {value} now)"));
        Some(format!(
            "`{}`{}",
            spelling.replace("{}", &value.to_string()),
            present.unwrap_or_default()
        ))
    }

    /// What the knob was set to, if it was set and that is known.
    pub fn present(&self, knob: Knob) -> Option<&str> {
        let (flag, _) = self.model.traits.spelling(knob)?.split_once("={}")?;
        let name = flag.rsplit(':').next()?;
        let setting = self.model.known_settings.iter().find(|known| known.name == name)?;
        Some(&setting.value)
    }

    /// In bytes: the limit of the process's cgroup.
    pub fn memory_limit(&self) -> Option<f64> {
        Some(self.model.footprint.latest?.limits.memory_bytes? as f64)
    }

    /// A knob that takes a size, set to a round one of at least `bytes`.
    pub fn suggest_size(&self, knob: Knob, bytes: f64) -> Option<String> {
        let least = (bytes / MIB).ceil().max(1.0);
        let step = (least.log2().floor() - 2.0).max(0.0).exp2();
        self.suggest(knob, (least / step).ceil() * step)
    }

    /// Its live data, or what filled the heap of a program that ran out and has since let go of it.
    pub fn needed_bytes(&self) -> Option<u64> {
        let filling = self.model.full_heap(self.now).map(|full| full.latest.used);
        self.model.live_data().map(|live| live.bytes).max(filling)
    }

    /// "give it more heap", with 1.5 times the present size or twice the live data, if that is more.
    /// A heap that outgrows its cgroup gets the process killed, so the advice names a tight limit.
    pub fn more_heap(&self) -> String {
        let (sizes, live) = (&self.model.heap.sizes, self.needed_bytes().unwrap_or(0));
        let wanted = sizes
            .heap_max
            .or(sizes.heap_capacity)
            .map(|size| f64::max(1.5 * size as f64, 2.0 * live as f64));
        let flag = such_as(wanted.and_then(|size| self.suggest_size(Knob::HeapMax, size)));
        match self.memory_limit().filter(|limit| wanted > Some((1.0 - MARGIN) * limit)) {
            Some(limit) => format!(
                "give it more heap{flag}, and a memory limit above its present {}",
                bytes(limit)
            ),
            None => format!("give it more heap{flag}"),
        }
    }
}

/// The end of a sentence of advice, for a runtime that has the knob.
pub fn such_as(setting: Option<String>) -> String {
    setting.map(|setting| format!(", such as {setting}")).unwrap_or_default()
}

pub fn with(setting: Option<String>) -> String {
    setting.map(|setting| format!(" with {setting}")).unwrap_or_default()
}

/// Joins the sentences that there are.
pub fn sentences(all: impl IntoIterator<Item = Option<String>>) -> String {
    Vec::from_iter(all.into_iter().flatten()).join(" ")
}

/// A length of time that needs no more than its round figure.
pub fn period(seconds: f64) -> String {
    match seconds {
        ..100.0 => format!("{:.0} s", seconds.max(1.0)),
        ..6000.0 => format!("{:.0} min", seconds / 60.0),
        ..172_800.0 => format!("{:.0} h", seconds / 3600.0),
        _ => format!("{:.0} days", seconds / 86_400.0),
    }
}

/// A time on the runtime's clock, which in a log that has only dates counts from the Unix epoch.
pub fn moment(time: Duration) -> String {
    let date =
        jiff::Timestamp::UNIX_EPOCH.checked_add(time).ok().filter(|_| time >= EPOCH_TIMES_FROM);
    date.map_or_else(
        || format!("{} of uptime", seconds(time.as_secs_f64())),
        |date| date.strftime("%F %T UTC").to_string(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::stage::{CONCURRENT, Stage, mib};
    use crate::event::{Event, Limits, Vitals};

    #[test]
    fn a_heap_that_would_outgrow_its_cgroup_comes_with_a_higher_limit() {
        for (limit, ending) in [
            (None, "`-Xmx1536m`"),
            (mib(4096.0), "`-Xmx1536m`"),
            (mib(1280.0), "`-Xmx1536m`, and a memory limit above its present 1.25 GiB"),
        ] {
            let mut stage = Stage::new(CONCURRENT).with_limit(1024.0);
            let limits = Limits { memory_bytes: limit, cpu_cores: None };
            stage.event(Event::Vitals(Vitals { limits, ..Vitals::default() }));
            let advice = Evidence::new(&stage.model, stage.now).more_heap();
            assert!(advice.ends_with(ending), "{advice}");
        }
    }
}
