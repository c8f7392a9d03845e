//! What a JVM's logs lack, and the option and the `jcmd` line that would supply it.

use crate::event::Kind;
use crate::problem::{Problem, Reason, Severity};
use crate::source::hotspot::log::parse::{Facts, Gc};

pub static NEEDED: Reason = Reason {
    label: "gc_log_needed",
    severity: Severity::Partial,
    meaning: "Only a GC log can count some or all of this JVM's pauses, and it has none that does.",
    fix: "Switch on a GC log. `tenured list` prints the option and the `jcmd` line.",
};
pub static ABSENT: Reason = Reason {
    label: "gc_log_absent",
    severity: Severity::Advice,
    meaning: "The JVM writes no GC log to a file, so its pauses have no steps, causes or phases.",
    fix: "Switch on a GC log. `tenured list` prints the option and the `jcmd` line.",
};
pub static THIN: Reason = Reason {
    label: "gc_log_thin",
    severity: Severity::Advice,
    meaning: "The JVM's GC log lacks the lines for pauses or for their phases.",
    fix: "Add selectors, or a second log. `tenured list` prints the option and the `jcmd` line.",
};
pub static UNREADABLE: Reason = Reason {
    label: "gc_log_unreadable",
    severity: Severity::Advice,
    meaning: "The JVM's GC log cannot be read, so its pauses have no steps, causes or phases.",
    fix: "Send the log to a file of its own.",
};
pub static SHARED: Reason = Reason {
    label: "gc_log_shared",
    severity: Severity::Advice,
    meaning: "Two JVMs write one GC log, which cannot say whose each pause is, so it is not used.",
    fix: "Give each JVM a file of its own: `%p` in the name stands for the pid.",
};
pub static FLOODED: Reason = Reason {
    label: "gc_log_flooded",
    severity: Severity::Partial,
    meaning: "The JVM's GC log is among so much other output that parts of it are skipped.",
    fix: "Send the GC log to a file of its own, with `-Xlog:gc*:file=gc.log`.",
};

/// G1's cycles and ZGC's overlapping collections take numbers of their own, so a log that has
/// pauses can go through a few without one.
const COLLECTIONS_WITHOUT_PAUSE_MAX: u32 = 2;

pub fn has_pauses(log: &Facts) -> bool {
    log.collections_without_pause <= COLLECTIONS_WITHOUT_PAUSE_MAX
        && (log.has_pauses || !log.has_zgc_cycle)
}

/// Whether it lacks nothing that a richer log would give. It gets the benefit of the doubt until
/// it has had a young pause.
pub fn has_phases(collector: Option<Gc>, log: &Facts) -> bool {
    match collector {
        _ if !log.has_young_pauses => true,
        Some(Gc::G1) => log.has_workers,
        _ => log.has_details,
    }
}

/// The `-Xlog` selectors that give all we can use.
pub fn selectors(collector: Option<Gc>) -> &'static str {
    match collector {
        // Their `gc*` adds kilobytes of tables to each cycle.
        Some(Gc::Z | Gc::Shenandoah) => "gc,gc+init,gc+start,gc+phases",
        // Concurrent mode failure is logged at debug level.
        Some(Gc::Cms) => "gc*,gc=debug,gc+phases=debug",
        _ => "gc*,gc+phases=debug",
    }
}

/// What is known of a JVM, for advising it.
pub struct Subject<'a> {
    pub pid: u32,
    pub collector: Option<Gc>,
    pub is_jdk_8: bool,
    /// The kinds of pause that only a log can count. `None` without perfdata, when that is all.
    pub uncounted: Option<&'a [Kind]>,
}

impl Subject<'_> {
    /// `obstacle` is why a log could not be looked for, opened or believed.
    pub fn problem(&self, logs: &[&Facts], obstacle: Option<&Problem>) -> Option<Problem> {
        let mut useful = logs.iter().filter(|log| has_pauses(log)).peekable();
        if self.collector == Some(Gc::Epsilon) {
            return None;
        }
        if useful.peek().is_some() {
            let thin = THIN.because("its GC log does not have the phases of pauses");
            return (!useful.any(|log| has_phases(self.collector, log)))
                .then(|| thin.with_fix(self.fix()));
        }
        let obstacle = obstacle.filter(|_| logs.is_empty());
        let lack = match obstacle {
            Some(problem) => problem.to_string(),
            None if logs.is_empty() => "it writes no GC log to a file".to_owned(),
            None => "its GC log does not have pauses".to_owned(),
        };
        let problem = match self.uncounted {
            Some(kinds @ [_, ..]) => {
                let kinds: Vec<_> = kinds.iter().map(|kind| kind.label()).collect();
                NEEDED.because(format!(
                    "only a GC log can count its {} pauses, and {lack}",
                    kinds.join(" and ")
                ))
            }
            None if !logs.is_empty() => NEEDED.because(lack),
            _ if obstacle.is_some_and(|obstacle| obstacle.reason == &SHARED) => {
                SHARED.because(lack)
            }
            _ if obstacle.is_some() => UNREADABLE.because(lack),
            _ if logs.is_empty() => ABSENT.because(lack),
            _ => THIN.because(lack),
        };
        let fix = match obstacle {
            Some(obstacle) if obstacle.fix() != UNREADABLE.fix => obstacle.fix().to_owned(),
            _ => self.fix(),
        };
        Some(problem.with_fix(fix))
    }

    fn fix(&self) -> String {
        if self.is_jdk_8 {
            return "Restart it with `-Xloggc:gc.log -XX:+PrintGCDetails -XX:+UseGCLogFileRotation \
                    -XX:NumberOfGCLogFiles=2 -XX:GCLogFileSize=8m`. JDK 8 cannot switch a log on while it runs."
                .to_owned();
        }
        let (pid, selectors) = (self.pid, selectors(self.collector));
        format!(
            "Start it with `-Xlog:{selectors}:file=gc.log::filecount=2,filesize=8m`, or run \
             `jcmd {pid} VM.log output=/tmp/gc-{pid}.log what='{selectors}' \
             output_options=filecount=2,filesize=8m`."
        )
    }
}
