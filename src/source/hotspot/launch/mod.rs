//! How a JVM was started: its program, its options, and what they say of it.
//!
//! Options count in this order, so that of two that disagree the later wins:
//!
//! ```text
//! -XX:Flags file, JAVA_TOOL_OPTIONS, JDK_JAVA_OPTIONS, command line, _JAVA_OPTIONS
//! ```
//!
//! An `@` file and a `-XX:VMOptionsFile` count where they are named. All of this is secret. What
//! leaves here is a name, the known [`Flags`] and the log's [`Outlets`].

mod arguments;
mod flags;
mod name;
mod outlets;
mod program;
mod record;
mod split;
#[cfg(test)]
mod tests;

use std::time::Duration;

use super::perfdata::Facts;
use crate::host::process::MAX_WORDS;
use crate::host::{Environment, Process, read_as};
use arguments::Arguments;
pub use flags::Flags;
pub use outlets::Outlets;
use program::Program;

const MAX_FILES: usize = 32;
/// For all of a JVM's files together.
const MAX_FILES_LEN: u64 = 2 << 20;
/// A file that changed this long after the JVM began no longer says what the JVM read.
const FILES_READ_WITHIN: Duration = Duration::from_secs(1);
/// A script may write such a file first and then `exec` the JVM, which is younger than its process.
const WRAPPER_RUNS_FOR: Duration = Duration::from_secs(30);

/// Gives the text of a file that an option names.
pub type ReadFile<'a> = dyn FnMut(&str) -> Option<String> + 'a;

/// Holds secrets, so it has no `Debug`.
pub struct Launch {
    program: Program,
    jar_path: Option<String>,
    class_path: Option<String>,
    environment: Environment,
    /// The program's own.
    arguments: Vec<String>,
    options: Vec<String>,
    /// No option is missing.
    is_whole: bool,
}

impl Launch {
    /// May block for as long as the process, or a file system under it, likes.
    pub fn read(process: &Process, facts: Option<&Facts>) -> Self {
        let began = facts.and_then(|facts| facts.started).map(|at| at + FILES_READ_WITHIN);
        let began = began.or_else(|| Some(process.started()? + WRAPPER_RUNS_FOR));
        let (mut files_left, mut bytes_left) = (MAX_FILES, MAX_FILES_LEN);
        let mut read_file = |path: &str| {
            files_left = files_left.checked_sub(1)?;
            let (bytes, changed) = read_as(process, path.as_ref(), bytes_left)?;
            bytes_left -= bytes.len() as u64;
            (changed <= began?).then(|| String::from_utf8_lossy(&bytes).into_owned())
        };
        let (launcher, command_line) = (process.program(), process.strings("cmdline"));
        Self::new(&launcher, &command_line, Environment::of(process), facts, &mut read_file)
    }

    /// From what has been read of a process already.
    pub fn new(
        launcher: &str,
        command_line: &[String],
        environment: Environment,
        facts: Option<&Facts>,
        read_file: &mut ReadFile,
    ) -> Self {
        let inherited =
            |name| split::options(environment.get(name).unwrap_or_default()).take(MAX_WORDS);
        let typed = command_line.get(1..).unwrap_or_default();
        // Another launcher's arguments mean whatever it likes.
        let mut arguments = Arguments::default();
        if launcher == "java" {
            let is_jdk_8 = facts
                .is_some_and(|facts| facts.feature_release.is_some_and(|release| release <= 8));
            let first = inherited("JDK_JAVA_OPTIONS").filter(|_| !is_jdk_8);
            arguments = Arguments::parse(first.chain(typed.iter().cloned()), read_file);
        }

        let mut is_whole = arguments.program.is_some() && environment.is_known();
        let mut options = Vec::new();
        let given = inherited("JAVA_TOOL_OPTIONS").chain(arguments.options);
        for option in given.chain(inherited("_JAVA_OPTIONS")) {
            match option.strip_prefix("-XX:VMOptionsFile=").map(&mut *read_file) {
                Some(Some(text)) => {
                    let room = MAX_WORDS.saturating_sub(options.len());
                    options.extend(split::options(&text).take(room));
                }
                Some(None) => is_whole = false,
                None => options.push(option),
            }
        }
        is_whole &= options.len() < MAX_WORDS;
        // A JVM whose counters have overflowed has an empty record, and no command either.
        if let Some(facts) =
            facts.filter(|facts| !(facts.options.is_empty() && facts.command.is_empty()))
        {
            options = record::complete(&facts.options, options, typed);
            is_whole |= record::is_whole(&facts.options);
        }
        let flags_file = options.iter().rev().find_map(|option| option.strip_prefix("-XX:Flags="));
        match flags_file.map(read_file) {
            Some(Some(text)) => _ = options.splice(..0, split::flags_file(&text).take(MAX_WORDS)),
            Some(None) => is_whole = false,
            None => {}
        }

        let program = (arguments.program)
            .or_else(|| Program::from_command(&facts?.command))
            .unwrap_or_else(|| Program::Launcher(launcher.to_owned()));
        let Arguments { jar_path, class_path, rest: arguments, .. } = arguments;
        Self { program, jar_path, class_path, environment, arguments, options, is_whole }
    }

    pub fn flags(&self) -> Flags {
        Flags::among(self.options.iter().map(String::as_str), self.is_whole)
    }

    pub fn outlets(&self) -> Outlets {
        Outlets::among(self.options.iter().map(String::as_str))
    }

    fn property(&self, name: &str) -> Option<&str> {
        let mut definitions =
            self.options.iter().rev().filter_map(|option| option.strip_prefix("-D"));
        definitions.find_map(|definition| definition.strip_prefix(name)?.strip_prefix('='))
    }
}
