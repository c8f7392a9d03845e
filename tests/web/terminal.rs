//! A shell in tmux, on a socket of its own.

use std::path::PathBuf;
use std::process::{Command, Output};

use tempfile::TempDir;
use tenured_testkit::{tool, wait_until};

use crate::said;

pub struct Terminal {
    tmux: PathBuf,
    dir: TempDir,
}

impl Terminal {
    pub fn start() -> Option<Self> {
        let terminal = Self { tmux: tool("tmux")?, dir: TempDir::new().unwrap() };
        terminal.tmux(&["-f", "/dev/null", "new-session", "-d", "-x", "150", "-y", "36", "sh"]);
        Some(terminal)
    }

    fn run(&self, arguments: &[&str]) -> Output {
        let mut tmux = Command::new(&self.tmux);
        tmux.arg("-uS").arg(self.dir.path().join("socket")).args(arguments).output().unwrap()
    }

    #[track_caller]
    pub fn tmux(&self, arguments: &[&str]) -> String {
        let output = self.run(arguments);
        assert!(output.status.success(), "{}", said(&output));
        said(&output)
    }

    /// Each is text, or the name of a key.
    pub fn press(&self, keys: &[&str]) {
        self.tmux(&[&["send-keys"], keys].concat());
    }

    /// Expands a tmux format, such as `#{pane_title}`.
    pub fn state(&self, format: &str) -> String {
        self.tmux(&["display-message", "-p", format]).trim().to_owned()
    }

    /// Waits until the screen meets `condition`, and returns it.
    #[track_caller]
    pub fn wait_until(&self, what: &str, condition: impl Fn(&str) -> bool) -> String {
        wait_until(what, || {
            Some(self.tmux(&["capture-pane", "-p"])).filter(|screen| condition(screen))
        })
    }

    #[track_caller]
    pub fn wait_for(&self, text: &str) -> String {
        self.wait_until(&format!("the screen shows {text:?}"), |screen| screen.contains(text))
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.run(&["kill-server"]);
    }
}
