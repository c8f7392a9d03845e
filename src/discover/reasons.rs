//! What can keep a JVM from being found or read.

use std::io::{self, ErrorKind};

use crate::problem::{Problem, Reason, Severity};

pub static REASONS: &[&Reason] = &[
    &PERMISSION_DENIED,
    &PERFDATA_DISABLED,
    &PERFDATA_HIDDEN,
    &MEMORY_UNREADABLE,
    &FILE_REFUSED,
    &NOT_HOTSPOT,
    &NEVER_STARTED,
    &READ_FAILED,
    &LOG_ONLY,
    &NAME_TOO_LONG,
    &PROCESSES_HIDDEN,
    &OWN_PID_NAMESPACE,
];

pub static PERMISSION_DENIED: Reason = Reason {
    label: "permission_denied",
    severity: Severity::Unreadable,
    meaning: "The daemon may not read this JVM.",
    fix: "Give tenured CAP_DAC_READ_SEARCH and CAP_SYS_PTRACE, as its systemd unit does. If it has \
          them, look for a denial by AppArmor or SELinux.",
};
pub static PERFDATA_DISABLED: Reason = Reason {
    label: "perfdata_disabled",
    severity: Severity::Unreadable,
    meaning: "The JVM keeps no counters.",
    fix: "Replace -XX:-UsePerfData with -XX:+PerfDisableSharedMem, which writes no file either.",
};
pub static PERFDATA_HIDDEN: Reason = Reason {
    label: "perfdata_hidden",
    severity: Severity::Unreadable,
    meaning: "The JVM's counters are only in its memory, and reading that is switched off.",
    fix: "Set `jvm.read_memory = true`, or start the JVM without -XX:+PerfDisableSharedMem, as a \
          user with a passwd entry and a writable /tmp.",
};
pub static MEMORY_UNREADABLE: Reason = Reason {
    label: "memory_unreadable",
    severity: Severity::Unreadable,
    meaning: "The JVM has no perfdata file, and its counters were not found in its memory.",
    fix: "Start it without -XX:+PerfDisableSharedMem, as a user with a passwd entry and a \
          writable /tmp.",
};
pub static FILE_REFUSED: Reason = Reason {
    label: "file_refused",
    severity: Severity::Unreadable,
    meaning: "A perfdata file or log is not a plain file of the JVM's own user, or is too large.",
    fix: "Find out what replaced the file. A log must belong to the user that the JVM runs as.",
};
pub static NOT_HOTSPOT: Reason = Reason {
    label: "not_hotspot",
    severity: Severity::Unreadable,
    meaning: "This JVM is not HotSpot, and has neither its counters nor its logs.",
    fix: "Run it on a HotSpot build of the JDK, or leave it out with a rule.",
};
pub static NEVER_STARTED: Reason = Reason {
    label: "jvm_not_started",
    severity: Severity::Unreadable,
    meaning: "The JVM has not marked its counters as ready, long after it was found.",
    fix: "See whether it is stopped, waiting for a debugger, or still touching a large heap.",
};
pub static READ_FAILED: Reason = Reason {
    label: "proc_read_failed",
    severity: Severity::Unreadable,
    meaning: "A read under /proc, or of a file reached through it, failed.",
    fix: "See the error. For too many open files, raise the daemon's hard limit.",
};
pub static LOG_ONLY: Reason = Reason {
    label: "log_only",
    severity: Severity::Partial,
    meaning: "Pauses come from the GC log, but the JVM's counters cannot be read.",
    fix: "`tenured list` says why not, and what would help.",
};
pub static NAME_TOO_LONG: Reason = Reason {
    label: "name_too_long",
    severity: Severity::Advice,
    meaning: "The application's name was cut short.",
    fix: "Give it a shorter one, with TENURED_APPLICATION or a rule.",
};
pub static PROCESSES_HIDDEN: Reason = Reason {
    label: "processes_hidden",
    severity: Severity::Partial,
    meaning: "/proc is mounted with hidepid, so other users' JVMs cannot be seen.",
    fix: "Give tenured CAP_SYS_PTRACE.",
};
pub static OWN_PID_NAMESPACE: Reason = Reason {
    label: "own_pid_namespace",
    severity: Severity::Advice,
    meaning: "The daemon is in a container, and sees only the JVMs in it.",
    fix: "To watch the whole host, run the container with --pid=host or `hostPID: true`.",
};

/// The problem with an attempt to read `what`, such as "its memory".
pub fn cannot_read(what: &str, error: impl Into<io::Error>) -> Problem {
    let error = error.into();
    let denied = error.kind() == ErrorKind::PermissionDenied;
    let reason = if denied { &PERMISSION_DENIED } else { &READ_FAILED };
    reason.because(format!("cannot read {what}: {error}"))
}
