//! Finds the programs that tests need, and says so loudly when one is missing.

use std::env;
use std::io::{self, Write};
use std::path::PathBuf;

/// Unwraps an `Option` from [`tool`] or `Jdk::find`, or ends the test as skipped.
#[macro_export]
macro_rules! need {
    ($found:expr) => {
        match $found {
            Some(found) => found,
            None => return,
        }
    };
}

/// Where `cargo xtask check` installs what the system's packages lack.
pub fn tools_dir() -> PathBuf {
    env::var_os("TENURED_TOOLS_DIR")
        .map_or_else(|| env::home_dir().unwrap_or_default().join(".cache/tenured"), PathBuf::from)
}

/// Looks for a program on `PATH`, then among the tools that the project installs.
pub fn tool(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let ours = ["tools/bin", "venv/bin"].map(|dir| tools_dir().join(dir));
    let mut candidates = env::split_paths(&path).chain(ours).map(|dir| dir.join(name));
    candidates.find(|candidate| candidate.is_file()).or_else(|| missing(name))
}

/// Reports that the running test is skipped for want of `what`. Under `CI=true` it fails instead.
pub fn missing<T>(what: &str) -> Option<T> {
    assert!(env::var("CI").as_deref() != Ok("true"), "{what} is missing, and CI=true");
    let thread = std::thread::current();
    // Not `eprintln!`, which the harness swallows for a test that passes.
    let _ =
        writeln!(io::stderr(), "SKIPPED {}: {what} is missing", thread.name().unwrap_or("a test"));
    None
}
