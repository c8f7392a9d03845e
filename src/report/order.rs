//! Which runtime comes first in the table.

use std::cmp::Ordering;
use std::collections::HashSet;

use super::{Listing, Status, Summary};

impl Listing {
    /// The living and the dead, each pid once. Those that died badly follow those in trouble now.
    pub fn every_runtime(&self) -> Vec<Summary> {
        let in_trouble = self.runtimes.iter().filter(|runtime| runtime.status <= Status::Warning);
        let is_reused = |pid| {
            self.runtimes
                .iter()
                .any(|runtime| runtime.pid == pid && runtime.status != Status::Exited)
        };
        let dead = self.post_mortems.iter().filter(|dead| !is_reused(dead.pid.as_str()));
        let mut seen = HashSet::new();
        in_trouble
            .chain(dead)
            .chain(&self.runtimes)
            .filter(|runtime| seen.insert(&runtime.pid))
            .cloned()
            .collect()
    }
}

/// By status, then by the time left until memory runs out, then by cost.
pub fn worst_first(a: &Summary, b: &Summary) -> Ordering {
    let cost = |runtime: &Summary| runtime.cost_ratio.unwrap_or_default();
    (a.status.cmp(&b.status))
        .then_with(|| time_left(a).total_cmp(&time_left(b)))
        .then_with(|| cost(b).total_cmp(&cost(a)))
        .then_with(|| (&a.application, &a.pid).cmp(&(&b.application, &b.pid)))
}

/// A forecast too distant to raise the status does not count.
fn time_left(runtime: &Summary) -> f32 {
    if runtime.status > Status::Warning {
        return f32::INFINITY;
    }
    // A heap that is already full has no forecast.
    if runtime.diagnosis.iter().any(|finding| finding.rule == "heap_full") {
        return 0.0;
    }
    let forecasts = [runtime.heap_exhaustion, runtime.memory_exhaustion].into_iter().flatten();
    forecasts.map(|forecast| forecast.expected_seconds).fold(f32::INFINITY, f32::min)
}

#[cfg(test)]
mod tests {
    use super::super::Forecast;
    use super::*;

    fn runtime(name: &str, status: Status, seconds_left: Option<f32>, cost: f32) -> Summary {
        let forecast = |seconds| Forecast { expected_seconds: seconds, cautious_seconds: 0.0 };
        Summary {
            application: name.into(),
            status,
            heap_exhaustion: seconds_left.map(forecast),
            cost_ratio: Some(cost),
            ..Summary::default()
        }
    }

    #[test]
    fn the_nearest_to_a_full_heap_comes_first_whatever_its_cost() {
        let mut runtimes = [
            runtime("calm for weeks", Status::Ok, Some(3e6), 0.01),
            runtime("busy", Status::Ok, None, 0.05),
            runtime("costly", Status::Critical, None, 0.5),
            runtime("8 min", Status::Critical, Some(480.0), 0.2),
            runtime("22 s", Status::Critical, Some(22.0), 0.01),
        ];
        runtimes.sort_by(worst_first);
        let names = runtimes.map(|runtime| runtime.application);
        assert_eq!(names, ["22 s", "8 min", "costly", "busy", "calm for weeks"]);
    }
}
