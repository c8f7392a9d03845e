//! Why a process ended, from its wait status and its last collections.

use crate::event::{Ending, ExitReason, LiveDataFrom};
use crate::policy::Model;

/// These ask a program to stop. One that handles them exits with 128 more than the signal.
const STOP_SIGNALS: [i32; 3] = [libc::SIGTERM, libc::SIGINT, libc::SIGHUP];
/// Metaspace is committed in small steps, so it fails only when nearly all of it is.
const METASPACE_FULL: f64 = 0.97;
/// A concurrent collector runs out without any full pause, Shenandoah at 89% of a small heap.
const HEAP_FULL: f64 = 0.85;

pub fn exit_reason(ending: Ending, model: &Model) -> ExitReason {
    let Ending { code, signal, follows_oom_kill } = ending;
    let is_asked = |signal: i32| STOP_SIGNALS.contains(&signal);
    match (code, signal) {
        (Some(code), _) if code == 0 || is_asked(code - 128) => ExitReason::Clean,
        (_, Some(signal)) if is_asked(signal) => ExitReason::Clean,
        (None, None | Some(libc::SIGKILL)) if follows_oom_kill => ExitReason::OomKilled,
        (_, Some(libc::SIGKILL)) => ExitReason::Killed,
        (None, None) => shortage(model).unwrap_or(ExitReason::Unknown),
        _ => shortage(model).unwrap_or(ExitReason::Error),
    }
}

/// A runtime that runs out of memory exits as it does for any other error.
fn shortage(model: &Model) -> Option<ExitReason> {
    let reaches = |bytes: Option<u64>, share: f64, max: Option<u64>| {
        bytes.zip(max).is_some_and(|(bytes, max)| bytes as f64 >= share * max as f64)
    };
    if reaches(model.metaspace_committed, METASPACE_FULL, model.tuning.metaspace_max) {
        return Some(ExitReason::MetaspaceFull);
    }
    let heap = model.heap.sizes;
    let is_crowded = model.traits.live_data == LiveDataFrom::Cycles
        && reaches(heap.heap_used, HEAP_FULL, heap.heap_max);
    (model.exhaustion.has_run_out() || is_crowded).then_some(ExitReason::HeapFull)
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::ExitReason::*;
    use super::*;
    use crate::event::{Event, Kind, Pause, Sizes, Tuning};

    const NO_STATUS: Ending = Ending { code: None, signal: None, follows_oom_kill: false };
    const FAILED: Ending = Ending { code: Some(1), ..NO_STATUS };

    /// Each pause has a kind, a start in milliseconds, and the percentage of the heap that it left.
    fn after(pauses: &[(Kind, u64, u64)]) -> Model {
        let mut model = Model::new(Default::default());
        for &(kind, start, used) in pauses {
            let (start, duration) = (Duration::from_millis(start), Duration::from_millis(50));
            let after = Sizes { heap_used: Some(used), heap_max: Some(100), ..Sizes::default() };
            let pause = Pause { kind, start: Some(start), duration, after, ..Pause::default() };
            model.record(&Event::Pause(pause), start);
        }
        model
    }

    #[test]
    fn the_wait_status_decides_while_there_was_room() {
        let reason = |code, signal, follows_oom_kill| {
            exit_reason(Ending { code, signal, follows_oom_kill }, &after(&[(Kind::Full, 0, 40)]))
        };
        assert_eq!([0, 143, 130].map(|code| reason(Some(code), None, true)), [Clean; 3]);
        assert_eq!([1, 3, 137].map(|code| reason(Some(code), None, true)), [Error; 3]);
        assert_eq!(
            [15, 9, 11].map(|signal| reason(None, Some(signal), false)),
            [Clean, Killed, Error]
        );
        assert_eq!(reason(None, Some(9), true), OomKilled);
        assert_eq!([true, false].map(|oom| reason(None, None, oom)), [OomKilled, Unknown]);
    }

    #[test]
    fn a_full_heap_is_told_from_the_last_collections_with_or_without_a_status() {
        let left_full = after(&[(Kind::Full, 0, 95), (Kind::Young, 900, 10)]);
        let one_huge_array = after(&[(Kind::Full, 0, 40), (Kind::Full, 51, 40)]);
        for model in [left_full, one_huge_array] {
            assert_eq!(
                [FAILED, NO_STATUS].map(|ending| exit_reason(ending, &model)),
                [HeapFull; 2]
            );
            assert_eq!(exit_reason(Ending { code: Some(143), ..NO_STATUS }, &model), Clean);
        }
    }

    #[test]
    fn routine_full_collections_and_a_shortage_that_was_survived_explain_nothing() {
        let routine = after(&[(Kind::Full, 0, 40), (Kind::Full, 700, 40)]);
        let survived = after(&[(Kind::Full, 0, 95), (Kind::Young, 60_000, 10)]);
        assert_eq!([routine, survived].map(|model| exit_reason(FAILED, &model)), [Error; 2]);
    }

    #[test]
    fn metaspace_is_judged_by_what_is_committed() {
        let mut model = after(&[(Kind::Full, 0, 10), (Kind::Full, 51, 10)]);
        model.warm(&Event::Tuning(Tuning { metaspace_max: Some(32 << 20), ..Tuning::default() }));
        model.warm(&Event::Metaspace { committed: 32 << 20 });
        assert_eq!(exit_reason(FAILED, &model), MetaspaceFull);
    }
}
