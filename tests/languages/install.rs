//! Builds each package as its README says, and installs it in a new folder outside the checkout.
//!
//! The builds are unoptimized and use the workspace's target directory, so a warm one is quick.

use std::ffi::OsStr;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Arc, Mutex, Weak};

use tempfile::TempDir;
use tenured_testkit::tool;

use crate::program::succeed;

/// A Python virtual environment or an npm project, with the package and nothing else in it.
pub struct Install {
    dir: TempDir,
    runtime: PathBuf,
}

impl Install {
    pub fn python() -> Option<Arc<Self>> {
        static SHARED: Mutex<Weak<Install>> = Mutex::new(Weak::new());
        let (python, maturin, pip) = (tool("python3")?, tool("maturin")?, tool("pip")?);
        Some(Self::shared(&SHARED, |dir| {
            let mut build = package_command(&maturin, "python");
            succeed(build.args(["build", "--locked", "--profile=dev", "--out"]).arg(dir));
            succeed(Command::new(python).args(["-m", "venv", "--without-pip"]).arg(dir));
            let runtime = dir.join("bin/python");
            let mut install = Command::new(pip);
            install.arg("--python").arg(&runtime).args(["install", "--no-index", "--find-links"]);
            succeed(install.arg(dir).arg("tenured"));
            runtime
        }))
    }

    pub fn node() -> Option<Arc<Self>> {
        static SHARED: Mutex<Weak<Install>> = Mutex::new(Weak::new());
        let (node, npm) = (tool("node")?, tool("npm")?);
        Some(Self::shared(&SHARED, |dir| {
            let mut pack = package_command(&npm, "node");
            pack.env("TENURED_BUILD_PROFILE", "dev");
            succeed(pack.args(["pack", "--pack-destination"]).arg(dir));
            let tarball = concat!("./tenured-", env!("CARGO_PKG_VERSION"), ".tgz");
            fs::write(dir.join("package.json"), "{}").unwrap();
            succeed(Command::new(npm).current_dir(dir).args(["install", "--offline", tarball]));
            node
        }))
    }

    /// Tests that overlap share one, and the last of them removes it.
    fn shared(slot: &Mutex<Weak<Self>>, install: impl FnOnce(&Path) -> PathBuf) -> Arc<Self> {
        let mut slot =
            slot.lock().expect("the package could not be installed: see the first failure");
        slot.upgrade().unwrap_or_else(|| {
            let dir = TempDir::new().unwrap();
            let new = Arc::new(Self { runtime: install(dir.path()), dir });
            *slot = Arc::downgrade(&new);
            new
        })
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    /// Adds a file to the project.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// The runtime that it was installed for, publishing in `area`.
    pub fn command(&self, area: &Path) -> Command {
        self.command_of(&self.runtime, area)
    }

    /// Any program, in the project's folder and with none of the test's own environment.
    pub fn command_of(&self, program: impl AsRef<OsStr>, area: &Path) -> Command {
        let mut command = Command::new(program);
        command.current_dir(&self.dir).env_clear().env("TENURED_AREA_DIR", area);
        command
    }
}

fn package_command(program: &Path, package: &str) -> Command {
    let mut command = Command::new(program);
    command.current_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("publishers").join(package));
    command
}
