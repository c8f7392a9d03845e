//! Real JVMs, running `java/Puppet.java`, which does as it is told and nothing else.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fmt::Display;
use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::process::{ChildStdout, Command, ExitStatus, Stdio};

use tempfile::TempDir;

use crate::tools::tools_dir;
use crate::{Child, missing};

const PUPPET: &str = include_str!("../java/Puppet.java");

/// An installed JDK.
#[derive(Clone, Debug)]
pub struct Jdk {
    /// Its feature release, such as 17.
    pub version: u32,
    /// The directory that holds `bin`.
    pub home: PathBuf,
}

impl Jdk {
    /// The releases that the project tests.
    pub const VERSIONS: [u32; 5] = [8, 11, 17, 21, 25];

    /// Looks among the tools that the project installs, then among Debian's packages.
    pub fn find(version: u32) -> Option<Self> {
        let ours = tools_dir().join(format!("jdk{version}"));
        let debian = ["amd64", "arm64"]
            .map(|arch| PathBuf::from(format!("/usr/lib/jvm/java-{version}-openjdk-{arch}")));
        let mut homes = [ours.join("lib/jvm"), ours].into_iter().chain(debian);
        let home = homes.find(|home| home.join("bin/javac").is_file());
        home.map(|home| Self { version, home }).or_else(|| missing(&format!("JDK {version}")))
    }

    /// The path of one of its programs, such as `jstat`.
    pub fn tool(&self, name: &str) -> PathBuf {
        self.home.join("bin").join(name)
    }

    /// A class path, readable by every user, that holds `source` compiled as `class`.
    pub fn compile(&self, class: &str, source: &str) -> PathBuf {
        use std::hash::{DefaultHasher, Hash, Hasher};
        let mut hasher = DefaultHasher::new();
        (source, self.version, rustix::process::getuid().as_raw()).hash(&mut hasher);
        let classes = std::env::temp_dir().join(format!("tenured-classes-{:x}", hasher.finish()));
        if !classes.join(format!("{class}.class")).exists() {
            let staging = TempDir::new().unwrap();
            let file = staging.path().join(format!("{class}.java"));
            fs::write(&file, source).unwrap();
            let javac = Command::new(self.tool("javac"))
                .arg("-J-XX:TieredStopAtLevel=1")
                .arg(file)
                .status();
            assert!(javac.unwrap().success(), "{class} does not compile");
            fs::set_permissions(&staging, fs::Permissions::from_mode(0o755)).unwrap();
            // Fails when another test has just put the same classes there.
            let _ = fs::rename(&staging, &classes);
        }
        classes
    }

    /// The columns that `jstat -gc` prints for a JVM, or for a `file:` URL.
    pub fn jstat(&self, target: impl Display) -> BTreeMap<String, f64> {
        let output = self.run_jstat(&["-gc", &target.to_string()]);
        let (names, values) = output.split_once('\n').expect("jstat prints two lines");
        let columns = names.split_whitespace().zip(values.split_whitespace());
        columns.filter_map(|(name, value)| Some((name.to_owned(), value.parse().ok()?))).collect()
    }

    /// A JVM's raw numeric counters, as `jstat` reads them.
    pub fn counters(&self, target: impl Display) -> BTreeMap<String, f64> {
        let target = target.to_string();
        let output = self.run_jstat(&["-J-Djstat.showUnsupported=true", "-snap", &target]);
        let counters = output.lines().filter_map(|line| line.split_once('='));
        counters.filter_map(|(name, value)| Some((name.to_owned(), value.parse().ok()?))).collect()
    }

    fn run_jstat(&self, arguments: &[&str]) -> String {
        let mut jstat = Command::new(self.tool("jstat"));
        jstat.args(["-J-XX:TieredStopAtLevel=1", "-J-XX:+UseSerialGC", "-J-Duser.language=en"]);
        let output = jstat.args(arguments).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8_lossy(&output.stdout).into_owned()
    }

    /// A class path that holds the class `Puppet`.
    pub fn puppet_classes(&self) -> PathBuf {
        self.compile("Puppet", PUPPET)
    }

    /// Starts a puppet with these JVM options, in a new working directory.
    pub fn puppet(&self, options: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Jvm {
        let mut command = Command::new(self.tool("java"));
        command.arg("-XX:TieredStopAtLevel=1").args(options);
        Jvm::start(command.arg("-cp").arg(self.puppet_classes()).arg("Puppet"))
    }
}

/// A running puppet. `java/Puppet.java` lists its commands.
pub struct Jvm {
    /// The process that was started, which is the JVM unless a wrapper forked.
    pub process: Child,
    replies: BufReader<ChildStdout>,
    output: String,
    dir: TempDir,
}

impl Jvm {
    /// Starts any command that ends up running `Puppet`, and waits until it takes commands.
    pub fn start(command: &mut Command) -> Self {
        let dir = TempDir::new().unwrap();
        fs::set_permissions(&dir, fs::Permissions::from_mode(0o777)).unwrap();
        let command = command.current_dir(&dir).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = Child::spawn(command);
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut jvm = Self { process, replies, output: String::new(), dir };
        jvm.finish();
        jvm
    }

    /// Its pid.
    pub fn pid(&self) -> u32 {
        self.process.id()
    }

    /// Its perfdata file, if it has one in our /tmp.
    pub fn perfdata(&self) -> PathBuf {
        let maps = fs::read_to_string(format!("/proc/{}/maps", self.pid())).unwrap();
        let path = maps.split_whitespace().find(|word| word.contains("/hsperfdata_"));
        path.expect("the JVM has a perfdata file").into()
    }

    /// Its working directory, where a relative log path ends up.
    pub fn dir(&self) -> &Path {
        self.dir.path()
    }

    /// The content of a file in its working directory.
    pub fn read(&self, name: &str) -> String {
        String::from_utf8_lossy(&fs::read(self.dir().join(name)).unwrap()).into_owned()
    }

    /// Gives it a command, and waits until that is done.
    pub fn run(&mut self, command: &str) {
        self.begin(command);
        self.finish();
    }

    /// Gives it a command without waiting.
    pub fn begin(&mut self, command: &str) {
        writeln!(self.process.stdin.as_mut().unwrap(), "{command}").unwrap();
    }

    /// Waits until the oldest unfinished command is done.
    pub fn finish(&mut self) {
        const READY: &str = "puppet ready\n";
        let mut said = String::new();
        while !said.ends_with(READY) {
            assert_ne!(self.replies.read_line(&mut said).unwrap(), 0, "the JVM exited: {said}");
        }
        self.output += said.trim_end_matches(READY);
    }

    /// All that it has printed besides its replies: a GC log that no daemon can follow.
    pub fn output(&mut self) -> &str {
        self.run("wait");
        &self.output
    }

    /// Lets it exit normally, and waits for that.
    pub fn exit(&mut self) -> ExitStatus {
        drop(self.process.stdin.take());
        self.process.wait().unwrap()
    }
}

impl Drop for Jvm {
    fn drop(&mut self) {
        // An orderly exit removes the perfdata file. One that is busy is killed.
        drop(self.process.stdin.take());
        for _ in 0..50 {
            if !matches!(self.process.try_wait(), Ok(None)) {
                return;
            }
            std::thread::sleep(std::time::Duration::from_millis(10));
        }
    }
}
